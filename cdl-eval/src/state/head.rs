//! The state's head: a JSON object that says whose state it is and how far it has got.

use std::cell::RefCell;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_128;

use super::agenda::Outlook;
use super::fingerprint::{Hasher, new_secret};
use super::{ItemId, State};
use crate::error::quote;
use crate::{Context, Error, ErrorKind, Plan};

/// The version of the head and of the records. The index needs none: a strange one is rebuilt.
const FORMAT: u32 = 2;
/// Every update writes a head and reads one, so it leaves out what it can.
const USUAL_BYTES: usize = 256;

thread_local! {
    /// The head that this thread wrote last, and its text. The next update nearly always reads it.
    static LAST_WRITTEN: RefCell<Option<(String, Head)>> = const { RefCell::new(None) };
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Head {
    format: u32,
    pub(crate) generation: u64,
    capture: String,
    /// The key's definition, in canonical form.
    key: String,
    secret: [u64; 2],
    pub(crate) items: u64,
    pub(crate) next_id: ItemId,
    /// The digest of the index's blocks, if they describe these items.
    pub(crate) index: Option<u64>,
    /// The columns of the last snapshot, if it was CSV.
    pub(crate) columns: Vec<String>,
    /// Format 1 kept [`Held::keyless`](super::held::Held) here. The next delta moves it out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) keyless: Vec<u64>,
    /// A digest of all the changes so far, which tells two copies of a state apart.
    #[serde(default)]
    history: u64,
    /// Whether it has taken nothing yet, so that a baseline may still come.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_blank: bool,
    /// How many items updates have marked in the index since the last snapshot.
    #[serde(default)]
    pub(crate) amended: u64,
    /// The digest of the stored [`Held`](super::held::Held).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) held: Option<u64>,
    /// The digest of the `ignore` under which the items were last judged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) ignore: Option<u64>,
    /// The last snapshot's own time, in milliseconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) dated: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) lines: Option<Lines>,
    #[serde(default, skip_serializing_if = "Outlook::is_unused")]
    pub(crate) outlook: Outlook,
    /// Whether an observation has given [`Stamps`](crate::Stamps).
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) has_shown_stamps: bool,
    #[serde(skip)]
    pub(crate) was_format_1: bool,
    #[serde(skip)]
    derived: OnceLock<Arc<Derived>>,
}

/// What follows from the secret, and is worked out once for all the updates in a row.
#[derive(Debug, PartialEq)]
struct Derived {
    keys: Hasher,
    side_prefix: String,
}

/// How the last snapshot ended, if it was in a format that can be cut at any line.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lines {
    /// How many items it had, ignored and held ones included.
    pub(crate) count: u64,
    /// The last few of the known ones.
    pub(crate) tail: Vec<ItemId>,
    pub(crate) has_line_end: bool,
}

impl Head {
    /// Reads the head that `plan` is to go on from, or makes the first one.
    pub(crate) fn open(text: Option<&str>, plan: &Plan, context: &Context) -> Result<Head, Error> {
        let Some(text) = text else {
            return Ok(Head::first(plan, new_secret(context)?));
        };
        let head = Head::decode(text)?;
        let difference = if head.capture != plan.name() {
            format!(
                "capture {}, not {}",
                quote(&head.capture),
                quote(plan.name())
            )
        } else if head.key != plan.key_definition() {
            let describe = |key: &str| {
                if key.is_empty() {
                    "no key".into()
                } else {
                    format!("the key {}", quote(key))
                }
            };
            format!(
                "{}, but the capture now has {}",
                describe(&head.key),
                describe(plan.key_definition())
            )
        } else {
            return Ok(head);
        };
        Err(Error::new(ErrorKind::OtherCapture, format!("this state was made with {difference}"))
            .with_hint(
                "change the capture back, or start a new state with the last good snapshot as its baseline",
            ))
    }

    fn first(plan: &Plan, secret: u128) -> Head {
        Head {
            format: FORMAT,
            generation: 0,
            capture: plan.name().to_owned(),
            key: plan.key_definition().to_owned(),
            secret: [secret as u64, (secret >> 64) as u64],
            items: 0,
            next_id: 0,
            index: None,
            columns: Vec::new(),
            keyless: Vec::new(),
            history: 0,
            is_blank: true,
            amended: 0,
            held: None,
            ignore: None,
            dated: None,
            lines: None,
            outlook: Outlook::default(),
            has_shown_stamps: false,
            was_format_1: false,
            derived: OnceLock::new(),
        }
    }

    pub(super) fn decode(text: &str) -> Result<Head, Error> {
        match LAST_WRITTEN.take().filter(|(written, _)| written == text) {
            Some((_, head)) => {
                debug_assert!(
                    Head::parse(text).is_ok_and(|parsed| {
                        parsed.derived() == head.derived() && parsed == head
                    })
                );
                Ok(head)
            }
            None => Head::parse(text),
        }
    }

    fn parse(text: &str) -> Result<Head, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        match serde_json::from_str::<Head>(text) {
            Ok(head) if head.format == FORMAT => Ok(head),
            // Its index has another layout, and hashes keys with their outer spaces.
            Ok(head) if head.format == 1 => Ok(Head {
                format: FORMAT,
                index: None,
                was_format_1: true,
                ..head
            }),
            _ => Err(match serde_json::from_str(text) {
                Ok(Versioned { format }) if format > FORMAT => {
                    let message =
                        format!("the state has format {format}; this version reads up to {FORMAT}");
                    Error::new(ErrorKind::State, message).with_hint("upgrade CDL")
                }
                _ => Error::damaged_state("its head is unreadable"),
            }),
        }
    }

    /// The text of the next generation's head. `changes` is a digest of what that changes.
    pub(crate) fn encode_next(mut self, changes: u64) -> String {
        self.history = XxHash3_128::oneshot_with_seed(self.history, &changes.to_le_bytes()) as u64;
        self.generation += 1;
        self.was_format_1 = false;
        let mut text = Vec::with_capacity(USUAL_BYTES);
        serde_json::to_writer(&mut text, &self).expect("a head is plain data");
        let text = String::from_utf8(text).expect("JSON is text");
        LAST_WRITTEN.set(Some((text.clone(), self)));
        text
    }

    pub(crate) fn secret(&self) -> u128 {
        u128::from(self.secret[1]) << 64 | u128::from(self.secret[0])
    }

    fn derived(&self) -> &Derived {
        self.derived.get_or_init(|| {
            let digest = XxHash3_128::oneshot(&self.secret().to_le_bytes()) as u64;
            Arc::new(Derived {
                keys: Hasher::new(self.secret(), b"key"),
                side_prefix: format!("~{digest:016x}:"),
            })
        })
    }

    /// The hasher of keys, and of all else that needs no purpose of its own.
    pub(crate) fn keys(&self) -> &Hasher {
        &self.derived().keys
    }

    /// A key among the versions for a value of our own. It starts with a digest of the secret, so
    /// no item has it.
    pub(crate) fn side_key(&self, name: &str) -> String {
        [&self.derived().side_prefix, name].concat()
    }

    pub(crate) fn take_id(&mut self) -> ItemId {
        self.next_id += 1;
        self.next_id - 1
    }
}

/// What a state holds, in brief.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The capture that the state belongs to.
    pub capture: String,
    /// How many deltas have been applied.
    pub generation: u64,
    /// How many items are known.
    pub items: u64,
    /// Whether it has taken no snapshot, and no update that changed an item.
    pub is_blank: bool,
}

impl Summary {
    /// Reads a [`State::head`].
    pub fn from_head(head: &str) -> Result<Summary, Error> {
        let Head {
            capture,
            generation,
            items,
            is_blank,
            ..
        } = Head::decode(head)?;
        Ok(Summary {
            capture,
            generation,
            items,
            is_blank,
        })
    }

    /// Describes a state, unless it is empty.
    ///
    /// ```
    /// use cdl_eval::{MemoryState, Summary};
    /// assert_eq!(Summary::of(&MemoryState::new())?, None);
    /// # Ok::<(), cdl_eval::Error>(())
    /// ```
    pub fn of(state: &dyn State) -> Result<Option<Summary>, Error> {
        state
            .head()
            .map_err(Error::state)?
            .as_deref()
            .map(Summary::from_head)
            .transpose()
    }
}

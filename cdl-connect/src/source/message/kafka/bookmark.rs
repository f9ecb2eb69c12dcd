//! How far each partition has been read, as notes in the state.
//!
//! Each partition has a note of its own, so that a message carries little however many there are.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::seam::{Known, Note};
use crate::{Error, ErrorKind};

const TOPIC_NOTE: &str = "source.topic";
const PARTITION_NOTE: &str = "source.partition.";

/// What tells a message from another at the same offset, in a topic that was made anew.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub(super) struct Mark {
    pub(super) offset: i64,
    /// Its timestamp, in milliseconds.
    pub(super) time: Option<i64>,
    pub(super) digest: u64,
}

#[derive(Clone, Copy, PartialEq, Default, Debug, Serialize, Deserialize)]
pub(super) struct Position {
    /// That of the [`Topic`] in which this was reached.
    era: u64,
    /// Each offset before this one was read, held no message, or is reported as dropped.
    pub(super) next: i64,
    /// The last message that was taken.
    pub(super) last: Option<Mark>,
    /// The latest timestamp of any that was.
    pub(super) latest: Option<i64>,
    /// The same, but a timestamp from the future counts as the moment at which it was found.
    pub(super) latest_past: Option<i64>,
    /// Where the baseline ends.
    pub(super) silent_until: i64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) survivors: Option<Survivors>,
}

/// What a partition that is read again may still hold of the messages that were taken.
#[derive(Clone, Copy, PartialEq, Debug, Serialize, Deserialize)]
pub(super) struct Survivors {
    pub(super) before_offset: i64,
    pub(super) up_to_time: i64,
}

/// The topic when it was first seen. One note holds it, so that it commits whole.
#[derive(Serialize, Deserialize)]
struct Topic {
    address: String,
    /// Counts the topics that the state has read. It voids all of an earlier one's notes at once.
    era: u64,
    /// Each partition's first offset, and the end of its baseline.
    starts: BTreeMap<i32, (i64, i64)>,
}

/// As of the last input queued, which is certain to commit before any later one.
pub(super) struct Bookmark {
    topic: Option<Topic>,
    positions: BTreeMap<i32, Position>,
    wants_baseline: bool,
}

impl Bookmark {
    pub(super) fn stored(known: &Known, baseline: bool) -> Result<Bookmark, Error> {
        let mut positions = BTreeMap::new();
        for (name, note) in &known.notes {
            if let Some(partition) = name.strip_prefix(PARTITION_NOTE) {
                positions.insert(parse(partition)?, parse(note)?);
            }
        }
        let topic = known.notes.get(TOPIC_NOTE).map(|note| parse(note));
        Ok(Bookmark {
            topic: topic.transpose()?,
            positions,
            wants_baseline: baseline && known.is_blank,
        })
    }

    /// Where the positions were reached, unless this is the first start.
    pub(super) fn address(&self) -> Option<&str> {
        self.topic.as_ref().map(|topic| &*topic.address)
    }

    /// A partition that was added later starts at 0.
    pub(super) fn position(&self, partition: i32) -> Position {
        let Some(Topic { era, starts, .. }) = &self.topic else {
            return Position::default();
        };
        let known = self.positions.get(&partition).filter(|it| it.era == *era);
        known.copied().unwrap_or_else(|| {
            let (next, silent_until) = starts.get(&partition).copied().unwrap_or_default();
            Position {
                era: *era,
                next,
                silent_until,
                ..Position::default()
            }
        })
    }

    /// Gives the note that commits the new position. `name` is the partition's [`note_name`].
    pub(super) fn set(&mut self, partition: i32, name: &'static str, position: Position) -> Note {
        self.positions.insert(partition, position);
        note(name, &position)
    }

    /// Starts on a topic that has these partitions, each with its first offset and its end.
    pub(super) fn begin(
        &mut self,
        address: &str,
        partitions: impl Iterator<Item = (i32, i64, i64)>,
    ) -> Note {
        let is_baseline = std::mem::take(&mut self.wants_baseline);
        let start =
            |(partition, first, end)| (partition, (first, if is_baseline { end } else { 0 }));
        let topic = Topic {
            address: address.to_owned(),
            era: self.topic.as_ref().map_or(0, |it| it.era.wrapping_add(1)),
            starts: partitions.map(start).collect(),
        };
        note(TOPIC_NOTE, self.topic.insert(topic))
    }

    /// Keeps the positions for the same topic at another address.
    pub(super) fn move_to(&mut self, address: &str) -> Option<Note> {
        let topic = self.topic.as_mut().filter(|it| it.address != address)?;
        address.clone_into(&mut topic.address);
        Some(note(TOPIC_NOTE, topic))
    }
}

pub(super) fn note_name(partition: i32) -> &'static str {
    intern(format!("{PARTITION_NOTE}{partition}"))
}

/// A note's name and a message's noun must last for ever. There are two for each partition number.
pub(super) fn intern(text: String) -> &'static str {
    static TEXTS: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut texts = TEXTS.lock().unwrap_or_else(PoisonError::into_inner);
    let text = texts.get(&*text).copied().unwrap_or_else(|| text.leak());
    texts.insert(text);
    text
}

fn note(name: &'static str, value: &impl Serialize) -> Note {
    let text = serde_json::to_string(value).expect("it is plain data");
    (name, Some(text))
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    serde_json::from_str(text).map_err(|_| {
        let message = "the state is damaged: its position in the topic is unreadable";
        Error::new(ErrorKind::DamagedNote, message).with_hint("restore it from a backup")
    })
}

//! The small values that say where everything stands. A backend may keep each whole, as JSON.

use std::collections::{BTreeMap, BTreeSet};

use cdl_time::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Error, ErrorKind, Gap, GoodSnapshot, LiveStatus, Refusal, SinkFailure};

/// What capturing has done. Only the holder of the lease writes it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Captured {
    /// The [head](cdl_eval::State::head) of the known items.
    pub head: Option<String>,
    /// The number of the newest event, or 0.
    pub last_seq: u64,
    pub(crate) last_good: Option<GoodSnapshot>,
    pub(crate) last_update: Option<Timestamp>,
    pub(crate) last_refusal: Option<Refusal>,
    /// Whether no good snapshot has followed the last refusal.
    pub(crate) stands_refused: bool,
    pub(crate) notes: BTreeMap<String, String>,
    #[serde(default)]
    pub(crate) gaps: Vec<Gap>,
}

/// What has become of the events.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Delivered {
    /// The last event that is no longer in the log.
    pub pruned: u64,
    /// By address.
    pub sinks: BTreeMap<String, SinkRecord>,
    /// It is here since any process may write this document.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) acceptance: Option<Acceptance>,
}

/// A person's word that the standing refusal is mistaken.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Acceptance {
    pub(crate) code: String,
    /// The time of the last good snapshot. A later one ends the refusal that was meant.
    pub(crate) after: Option<Timestamp>,
}

/// How far a sink has got.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SinkRecord {
    /// The last event that the sink has.
    pub position: u64,
    pub(crate) failure: Option<SinkFailure>,
    /// For a sink that started at the newest event, that event. It gets none up to there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) started_after: Option<u64>,
}

impl Delivered {
    pub(crate) fn sink(&mut self, address: &str) -> Result<&mut SinkRecord, Error> {
        if self.sinks.contains_key(address) {
            return Ok(self.sinks.get_mut(address).expect("it is there"));
        }
        let known: Vec<String> = self
            .sinks
            .keys()
            .map(|known| format!("`{known}`"))
            .collect();
        let hint = match known.len() {
            0 => "nothing has been delivered from it yet".to_owned(),
            _ => format!("its sinks are {}", known.join(", ")),
        };
        // A mistaken address may hold a credential, so it is not quoted.
        Err(Error::new(
            ErrorKind::UnknownSink,
            "the state has no such sink",
            hint,
        ))
    }
}

/// What the holder of the lease tells others.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Notice {
    /// The live run that is going on, or that did not stop cleanly.
    pub(crate) live: Option<LiveStatus>,
    /// The addresses that the run delivers to.
    pub(crate) sinks: BTreeSet<String>,
}

impl Notice {
    /// How much of a trouble's code, and of its message, is kept.
    pub(crate) const TROUBLE_CHARS: usize = 600;

    /// What is left of it when its lease has ended.
    #[must_use]
    pub fn orphaned(self) -> Notice {
        Notice {
            live: self.live.map(|live| LiveStatus {
                is_running: false,
                ..live
            }),
            sinks: BTreeSet::new(),
        }
    }
}

//! How a state stands.

use cdl_time::Timestamp;
use serde::{Deserialize, Serialize};

/// How a state stands; see [`Log::status`](crate::Log::status).
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Status {
    /// The capture that the state belongs to, once it has taken something.
    pub capture: Option<String>,
    /// How many items are known.
    pub items: u64,
    /// The number of the newest event, or 0.
    pub last_seq: u64,
    /// The number of the newest event that was pruned, or 0.
    pub pruned_seq: u64,
    /// The last snapshot that was taken.
    pub last_good: Option<GoodSnapshot>,
    /// The last snapshot that was refused, or poll that failed.
    pub last_refusal: Option<Refusal>,
    /// Whether no good snapshot has followed [`last_refusal`](Self::last_refusal).
    pub stands_refused: bool,
    /// The sinks, by address.
    pub sinks: Vec<SinkStatus>,
    /// How many bad messages are kept.
    pub bad_messages: u64,
    /// The newest of them.
    pub last_bad_message: Option<BadMessage>,
}

impl Status {
    /// Whether the last snapshot was taken and no sink is stuck.
    pub fn is_healthy(&self) -> bool {
        !self.stands_refused && self.sinks.iter().all(|sink| sink.failure.is_none())
    }
}

/// A snapshot that was taken.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GoodSnapshot {
    /// Its time.
    pub at: Timestamp,
    /// How many events it gave.
    pub events: u64,
    /// How many invalid items `on_invalid hold` left as they were.
    pub held: u64,
}

/// A snapshot that was refused, or a poll that failed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Refusal {
    /// Its time.
    pub at: Timestamp,
    /// The error's stable code.
    pub code: String,
    /// The cause and the way forward, perhaps on several lines.
    pub message: String,
}

/// How far a sink has got.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct SinkStatus {
    /// See [`Sink::address`](crate::Sink::address).
    pub address: String,
    /// The last event that it has.
    pub position: u64,
    /// How many events wait for it.
    pub backlog: u64,
    /// Why it is stuck, if its last delivery failed.
    pub failure: Option<SinkFailure>,
}

/// Why a sink is stuck.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SinkFailure {
    /// When it first failed at this event.
    pub since: Timestamp,
    /// What it said last.
    pub cause: String,
    /// Whether it rejected the event for good, so that trying again is unlikely to help.
    pub rejected: bool,
}

/// A message from a stream that could not be taken.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct BadMessage {
    /// When it came.
    pub at: Timestamp,
    /// Where it stood in its stream.
    pub position: String,
    /// Why it was not taken.
    pub cause: String,
    /// The message itself.
    pub body: Vec<u8>,
}

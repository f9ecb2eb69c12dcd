//! Events on their way out: numbered, written as JSON or CloudEvents, and handed to a sink.
//!
//! Stores give these and sinks take them, so that neither needs to know the other.

mod entry;
mod sink;

pub use entry::{Entry, EventId, Form};
pub use sink::{History, STANDARD_OUTPUT, Sink, SinkError, SinkErrorKind, Start};

#![doc = include_str!("../README.md")]

#[cfg(feature = "config")]
pub mod config;
mod counted;
#[cfg(feature = "host")]
pub mod host;
#[cfg(feature = "live")]
pub mod live;
#[cfg(feature = "testing")]
pub mod testing;

pub use cdl_connect::{Body, FileSink, StreamSink};
pub use cdl_eval::outbox::{Entry, EventId, Form, History, Sink, SinkError, SinkErrorKind, Start};
pub use cdl_eval::{Context, Plan, Snapshot, Timestamp, Update, parse_capture};
#[cfg(any(feature = "postgres", feature = "sqlite"))]
pub use cdl_store::Location;
#[cfg(feature = "postgres")]
pub use cdl_store::postgres;
pub use cdl_store::{
    BadMessage, Batch, Delivery, Error, ErrorKind, Gap, GoodSnapshot, LiveRun, LiveStatus, Log,
    Outcome, Pruned, Refusal, SinkFailure, SinkStatus, Status, Store, Transaction, Trouble,
    backend,
};
#[doc(hidden)]
pub use counted::counted;

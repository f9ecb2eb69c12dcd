#![doc = include_str!("../README.md")]

#[cfg(feature = "live")]
mod backoff;
#[cfg(feature = "live")]
mod credentials;
#[cfg(feature = "live")]
mod error;
#[cfg(feature = "live")]
mod format;
#[cfg(feature = "live")]
mod net;
#[cfg(feature = "live")]
mod options;
#[cfg(feature = "live")]
pub mod seam;
#[cfg(feature = "live")]
mod settings;
mod sink;
#[cfg(feature = "live")]
pub mod source;
#[cfg(feature = "live")]
mod timing;

// Only for `cdl-runtime`, which says the same of a sink.
#[cfg(feature = "live")]
#[doc(hidden)]
pub use net::kafka::HOW_TO_GET_KAFKA;
#[cfg(any(feature = "http", feature = "nats"))]
pub use net::runtime;
#[cfg(feature = "kafka")]
pub use sink::kafka::KafkaSink;
#[cfg(feature = "nats")]
pub use sink::nats::NatsSink;
pub use sink::{Body, FileSink, StreamSink};
#[cfg(feature = "http")]
pub use sink::{answer::AnswerGuard, http::HttpSink};
#[cfg(feature = "live")]
pub use {
    backoff::Backoff,
    credentials::credential_names,
    error::{Error, ErrorKind},
    format::snapshot,
    options::{Options, Shard},
    settings::{Setting, Settings},
    sink::command::CommandSink,
    timing::Timing,
};

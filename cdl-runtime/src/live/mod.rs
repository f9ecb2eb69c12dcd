//! Joins a source, a state and sinks, on `tokio`: a capture's own `source` as a [`Service`], or
//! named files as a [`Replay`].
//!
//! Each kind of source has [a feature](crate#features).
//!
//! A service logs through `tracing`, and never logs a credential or more of a source's URL than
//! its origin. The network libraries under it do at their `debug` and `trace` levels, so filter
//! those levels by [`LOG_TARGETS`].

mod clock;
mod delivering;
mod driver;
mod error;
mod group_commit;
mod health;
pub(crate) mod hosting;
mod polling;
mod replay;
mod service;
mod target;
mod trail;
mod validator;

#[cfg(feature = "kafka")]
pub use cdl_connect::KafkaSink;
#[cfg(feature = "nats")]
pub use cdl_connect::NatsSink;
#[cfg(any(feature = "http", feature = "nats"))]
pub use cdl_connect::runtime;
pub use cdl_connect::source::{Activity, NamedFile, SteadyFile, check_source, supply_env};
#[cfg(feature = "http")]
pub use cdl_connect::{AnswerGuard, HttpSink};
pub use cdl_connect::{
    CommandSink, Error as SourceError, ErrorKind as SourceErrorKind, Options, Settings, Shard,
    Timing, seam,
};
pub use delivering::deliver;
pub use driver::Totals;
pub use error::{Error, ErrorKind};
pub use replay::Replay;
pub use service::Service;
pub use target::Target;

/// The `tracing` targets of our own lines, which hold no credential.
pub const LOG_TARGETS: [&str; 2] = ["cdl_runtime", "cdl_connect"];

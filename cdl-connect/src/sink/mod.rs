//! Where events go, each kind in a module of its own.

#[cfg(feature = "http")]
pub(crate) mod answer;
mod body;
#[cfg(feature = "live")]
pub(crate) mod command;
mod file;
#[cfg(feature = "http")]
pub(crate) mod http;
#[cfg(feature = "kafka")]
pub(crate) mod kafka;
#[cfg(feature = "nats")]
pub(crate) mod nats;
#[cfg(any(feature = "http", feature = "kafka", feature = "nats"))]
mod network;
mod stream;
mod tail;

pub use body::Body;
pub use file::FileSink;
pub use stream::StreamSink;

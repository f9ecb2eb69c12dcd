//! What the sources and sinks on the network share.

#[cfg(any(feature = "http", feature = "nats"))]
pub(crate) mod address;
#[cfg(feature = "http")]
pub(crate) mod auth;
#[cfg(any(feature = "http", feature = "webhook"))]
pub(crate) mod digest;
#[cfg(feature = "http")]
pub(crate) mod http;
pub(crate) mod kafka;
#[cfg(feature = "webhook")]
pub(crate) mod listen;
#[cfg(feature = "nats")]
pub(crate) mod nats;
#[cfg(feature = "http")]
pub(crate) mod oauth;

/// The one runtime on which the network sinks of this process keep their connections. It starts
/// with its first use and never stops, so a sink works with or without a host's own. A program
/// that has none can run its services here too.
#[cfg(any(feature = "http", feature = "nats"))]
pub fn runtime() -> std::io::Result<&'static tokio::runtime::Runtime> {
    use tokio::runtime::Runtime;
    static RUNTIME: std::sync::LazyLock<std::io::Result<Runtime>> =
        std::sync::LazyLock::new(Runtime::new);
    RUNTIME
        .as_ref()
        .map_err(|cause| std::io::Error::new(cause.kind(), cause))
}

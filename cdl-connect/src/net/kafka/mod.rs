//! What the Kafka source and the Kafka sink share. An address can be checked in any build.

#[cfg_attr(not(feature = "kafka"), allow(dead_code))]
mod address;
#[cfg(feature = "kafka")]
mod client;

pub(crate) use self::address::{Cluster, has_scheme, topic};
#[cfg(feature = "kafka")]
pub(crate) use self::client::{Complaints, NO_TOPIC};

/// The way forward in a build that lacks the feature.
pub const HOW_TO_GET_KAFKA: &str = "install it with `cargo install --locked --path cdl-cli --features kafka`, \
     which needs `make` and OpenSSL's headers; a Rust program switches on the feature `kafka`";

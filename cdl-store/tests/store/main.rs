//! Tests of the state, the log and the sinks' positions, through the public API.

#[cfg(all(unix, feature = "postgres"))]
mod postgres;
mod sqlite;
mod suite;
mod support;

#![doc = include_str!("../README.md")]

mod acceptance;
pub mod backend;
mod copy;
mod delivery;
mod error;
#[cfg(any(feature = "postgres", feature = "sqlite"))]
mod location;
mod log;
#[cfg(feature = "postgres")]
pub mod postgres;
mod side_files;
#[cfg(feature = "sqlite")]
mod sqlite;
mod status;
mod store;

pub use backend::Batch;
pub use delivery::Delivery;
pub use error::{Error, ErrorKind};
#[cfg(any(feature = "postgres", feature = "sqlite"))]
pub use location::Location;
pub use log::{Log, Pruned};
pub use status::{
    BadMessage, Gap, GoodSnapshot, LiveStatus, Refusal, SinkFailure, SinkStatus, Status, Trouble,
};
pub use store::{LiveRun, Outcome, Store, Transaction};

/// No panic leaves what our locks guard half changed.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    (mutex.lock()).unwrap_or_else(std::sync::PoisonError::into_inner)
}

#![doc = include_str!("../README.md")]

mod acceptance;
pub mod backend;
mod delivery;
mod error;
mod log;
mod side_files;
#[cfg(feature = "sqlite")]
mod sqlite;
mod status;
mod store;

pub use backend::Batch;
pub use delivery::Delivery;
pub use error::{Error, ErrorKind};
pub use log::{Log, Pruned};
pub use status::{
    BadMessage, Gap, GoodSnapshot, LiveStatus, Refusal, SinkFailure, SinkStatus, Status, Trouble,
};
pub use store::{LiveRun, Outcome, Store, Transaction};

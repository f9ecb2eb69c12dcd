#![doc = include_str!("../README.md")]

mod convert;
mod duration;
mod error;
#[cfg(feature = "serde")]
#[doc(hidden)]
pub mod marks;
#[cfg(feature = "serde")]
mod serde;
mod timestamp;

pub use duration::Duration;
pub use error::{ErrorKind, ParseError, Place, RangeError};
pub use timestamp::Timestamp;

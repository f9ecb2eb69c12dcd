#![doc = include_str!("../README.md")]
#![doc = ""]
#![doc = include_str!("dialect.md")]

pub mod ast;
#[doc(hidden)]
pub mod audit;
mod charged;
mod error;
pub mod fold;
mod limits;
mod matches;
mod parse;
mod print;
mod regex;
mod scan;
mod translate;

pub use error::{Error, ErrorKind, Place};
pub use limits::Limits;
pub use matches::{Captures, CapturesIter, ExtractAll, FindIter, Match};
pub use parse::{parse, parse_with_limits};
pub use regex::Regex;
// These follow `regex-syntax`'s versions, and so are no part of the stable API.
#[doc(hidden)]
pub use regex_syntax::hir;
#[doc(hidden)]
pub use translate::translate;

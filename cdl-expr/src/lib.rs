#![doc = include_str!("../README.md")]

pub mod json;
mod suggest;
mod value;

pub use cdl_time::{Duration, Timestamp};
pub use suggest::nearest_name;
pub use value::{Map, Number, ParseNumberError, Text, Value, write_json_string};

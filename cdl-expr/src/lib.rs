#![doc = include_str!("../README.md")]

mod allowance;
pub mod ast;
mod check;
mod compile;
mod compiled;
mod environment;
mod error;
mod escape;
mod eval;
mod expression;
mod filters;
mod flaws;
mod interpolation;
pub mod json;
mod kinds;
mod limits;
mod loader;
mod names;
mod operations;
mod parse;
mod path;
mod pattern;
mod print;
mod program;
mod quote;
mod references;
#[cfg(feature = "serde")]
mod serde;
#[doc(hidden)]
pub mod short;
mod source;
mod suggest;
mod template;
mod tokens;
mod type_errors;
mod types;
mod value;
pub mod visit;
pub mod visit_mut;
mod watch;

pub use allowance::Allowance;
pub use ast::Root;
pub use cdl_time::{Duration, Timestamp};
pub use check::Inferred;
pub use compiled::Input;
pub use environment::Environment;
pub use error::{Error, ErrorKind, Errors};
pub use escape::Escape;
pub use eval::Bindings;
#[doc(hidden)]
pub use eval::Supplier;
pub use expression::Expression;
pub use filters::{Data, Example, Filter, FilterArgument, FilterFunction, FilterOutput};
pub use interpolation::Interpolation;
pub use limits::Limits;
pub use loader::Loader;
pub use names::{
    ActionRef, CatalogNamespace, CodePattern, ConnectorCode, ConnectorCodePrefix, Construct,
    DeclaredName, FailureCode, HttpStatusPattern, OperationKey, StandardErrorCode, StepPath,
    StepSegment, VendorAuthScheme,
};
pub use parse::{Dialect, Parser};
pub use path::Segment;
pub use program::Program;
pub use quote::quote;
pub use references::Reference;
#[cfg(feature = "serde")]
pub use serde::ConversionError;
pub use source::{Location, Place, Span};
pub use suggest::nearest_name;
pub use template::{CompiledTemplate, Template};
pub use types::{Field, Mismatch, Schema, Type};
pub use value::{Map, Number, ParseNumberError, Text, Value, write_json_string};

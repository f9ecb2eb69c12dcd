#![doc = include_str!("../README.md")]

pub mod ast;
mod construct;
mod diagnostic;
mod error_kind;
mod format;
mod parse;
mod print;
mod printable;
mod span;
pub mod visit;
pub mod visit_mut;
mod walk;
mod warnings;

pub use ast::{Capture, Document};
pub use diagnostic::{Diagnostic, ParseError, Severity};
pub use error_kind::ErrorKind;
pub use format::{format_document, format_embedded};
pub use parse::{Parsed, parse_capture, parse_document, parse_embedded};
pub use printable::printable;
pub use span::{Span, Spanned};
pub use warnings::warnings;

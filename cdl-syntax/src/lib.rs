//! The syntax of the Change Data Capture Language.

pub mod ast;
mod diagnostic;
mod span;

pub use ast::{Capture, Document};
pub use diagnostic::{Diagnostic, ParseError, Severity};
pub use span::{Span, Spanned};

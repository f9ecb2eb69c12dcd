//! The syntax tree: plain data that keeps what was written, comments included.
//!
//! Text that is called *verbatim* here is exactly the source under its span, on one line, so
//! [`Spanned::subspan`](crate::Spanned::subspan) can place anything inside it.

mod blocks;
mod methods;
mod values;

pub use blocks::*;
pub use values::*;

//! The syntax tree: plain data that keeps what was written, comments included.
//!
//! Text that is called *verbatim* here is exactly the source under its span, on one line, so
//! [`Spanned::subspan`](crate::Spanned::subspan) can place anything inside it.
//!
//! Make a node with its constructor or with `str::parse`, and then change its fields. Parsing reads
//! what printing writes: a whole line with its block, or for [`Key`], [`When`] and [`Tag`] what
//! follows the word. Spans count from the start of the text that was parsed.

mod blocks;
#[cfg(feature = "serde")]
mod json;
mod methods;
mod values;

pub use blocks::*;
pub use values::*;

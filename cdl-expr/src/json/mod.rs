//! A JSON reader that validates text and points into it, copying nothing.
//!
//! [`Value::from_json`] is the usual call. Use [`parse`] to look at a few parts of a large text
//! without building all of it.
//!
//! ```
//! let document = cdl_expr::json::parse(r#"{"id": 7, "amount": 19.90}"#, 128)?;
//! let amount = document.root().get("amount").expect("it is there");
//! assert_eq!(amount.raw(), "19.90");
//! # Ok::<(), cdl_expr::json::Error>(())
//! ```
//!
//! A text of 4 MiB or more takes little memory besides its own, and is slower to walk.
//!
//! It accepts RFC 8259 and no more. Numbers may have any size. Half a surrogate pair reads as
//! U+FFFD. Where an object repeats a name, the last value counts.

mod alike;
mod error;
mod node;
mod number;
mod reader;
mod scan;
mod string;
mod tape;

pub use error::{Error, ErrorKind};
pub use node::{Document, Kind, Node};

use crate::Value;

/// How deep [`Value::from_json`] lets lists and objects nest.
const MAX_DEPTH: usize = 128;

/// Validates `text`, in which lists and objects may nest `max_depth` deep.
///
/// ```
/// use cdl_expr::json::{self, ErrorKind};
///
/// assert_eq!(json::parse("[[1]]", 1).unwrap_err().kind(), ErrorKind::TooDeep);
/// assert_eq!(json::parse("[1,", 1).unwrap_err().kind(), ErrorKind::CutShort);
/// ```
pub fn parse(text: &str, max_depth: usize) -> Result<Document<'_>, Error> {
    let read = if text.len() < scan::LARGE {
        reader::read::<true>(text, max_depth).map(|all| (tape::Tape(all), Box::default()))
    } else {
        reader::read::<false>(text, max_depth).map(|long| (Default::default(), long.into()))
    };
    match read {
        Ok((tokens, long)) => Ok(Document { text, tokens, long }),
        Err(fault) => Err(Error::new(fault, text, max_depth)),
    }
}

/// The `N` bytes from `at` on, if there are so many.
#[inline(always)]
fn window<const N: usize>(bytes: &[u8], at: usize) -> Option<&[u8; N]> {
    // No text is longer, and knowing that the sum cannot overflow spares a test.
    let at = at as u32 as usize;
    bytes.get(at..at + N)?.try_into().ok()
}

impl Value {
    /// Reads JSON text, nested at most 128 deep. Numbers keep their digits.
    ///
    /// ```
    /// let value = cdl_expr::Value::from_json("[ 19.90 ]")?;
    /// assert_eq!(value.to_json(), "[19.90]");
    /// # Ok::<(), cdl_expr::json::Error>(())
    /// ```
    pub fn from_json(text: &str) -> Result<Value, Error> {
        Ok(parse(text, MAX_DEPTH)?.root().to_value())
    }
}

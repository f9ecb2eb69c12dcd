//! Text to tree.
//!
//! [`outline`] cuts the text into indented lines, [`reader`] walks their blocks, and
//! [`structure`], [`map`] and [`append`] say what may stand in each. Within a line a [`cursor`]
//! applies the `nom` parsers of [`tokens`] and [`values`].

mod append;
mod cursor;
mod embedded;
mod map;
mod outline;
mod parts;
mod qualifier;
mod reader;
pub(crate) mod scan;
mod structure;
pub(crate) mod tokens;
mod values;

pub(crate) use cursor::quote;
pub(crate) use embedded::read_embedded;
pub(crate) use structure::{MAX_SCOPE_DEPTH, scopes_too_deep};
pub(crate) use values::{MAX_TEMPLATE_DEPTH, templates_too_deep};

use crate::{Capture, Diagnostic, Document, ErrorKind, ParseError, Span};

/// Parses a text that holds exactly one capture.
///
/// # Errors
///
/// Every syntax error in the text, or that it holds no capture or several.
///
/// ```
/// let error = cdl_syntax::parse_capture("capture Orders\n  apend Shipped").unwrap_err();
/// assert_eq!(error.code(), "capture.unknown_directive");
/// assert_eq!((error.span().line, error.span().column), (2, 3));
/// assert_eq!(error.hint(), Some("did you mean `append`?"));
/// ```
pub fn parse_capture(source: &str) -> Result<Capture, ParseError> {
    let mut parsed = Parsed::document(source);
    parsed.errors.extend(count_error(&parsed));
    let Document {
        numbers,
        mut captures,
        closing,
    } = parsed.into_result()?;
    let mut capture = captures.swap_remove(0).value;
    capture.numbers = numbers;
    capture.trivia.closing.extend(closing);
    Ok(capture)
}

fn count_error(parsed: &Parsed) -> Option<Diagnostic> {
    match parsed.document.captures.as_slice() {
        [] if parsed.errors.is_empty() => Some(
            ErrorKind::Count
                .error(Span::default(), "the text holds no capture")
                .with_hint("start one with `capture Name`"),
        ),
        [first, second, ..] => Some(
            ErrorKind::Count
                .error(second.name.span, "expected one capture, found a second")
                .with_related(first.name.span, "the first")
                .with_hint("`parse_document` reads any number of captures"),
        ),
        _ => None,
    }
}

/// Parses a text that holds any number of captures.
///
/// # Errors
///
/// Every syntax error in the text.
///
/// ```
/// let document = cdl_syntax::parse_document("capture Orders\ncapture Customers")?;
/// assert_eq!(document.captures[1].name.as_str(), "Customers");
/// # Ok::<(), cdl_syntax::ParseError>(())
/// ```
pub fn parse_document(source: &str) -> Result<Document, ParseError> {
    Parsed::document(source).into_result()
}

/// Parses the captures in a `.play` file, and passes over its other constructs and its fenced
/// code. Spans are places in the whole file.
///
/// # Errors
///
/// Every syntax error in the captures, and a fence that is never closed.
///
/// ```
/// let play = "module Sales\n  slice Translate Sync\n    capture Orders\n      key id\n";
/// let document = cdl_syntax::parse_embedded(play)?;
/// assert_eq!(document.captures[0].span.line, 3);
/// # Ok::<(), cdl_syntax::ParseError>(())
/// ```
pub fn parse_embedded(source: &str) -> Result<Document, ParseError> {
    Parsed::embedded(source).into_result()
}

/// As much of a text as parses, with the errors in the rest: what an editor needs.
///
/// ```
/// let parsed = cdl_syntax::Parsed::document("capture Orders\n  append\n  append Shipped");
/// assert_eq!(parsed.errors.len(), 1);
/// assert_eq!(parsed.document.captures[0].appends().count(), 1);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parsed {
    /// The tree, without the blocks that hold an error in their first line.
    pub document: Document,
    /// The errors, in the order of the text.
    pub errors: Vec<Diagnostic>,
}

impl Parsed {
    /// Parses as [`parse_document`] does.
    pub fn document(source: &str) -> Self {
        structure::read_document(source)
    }

    /// Parses as [`parse_embedded`] does.
    pub fn embedded(source: &str) -> Self {
        read_embedded(source).0
    }

    fn new(document: Document, mut errors: Vec<Diagnostic>) -> Self {
        errors.sort_by_key(|error| error.span().start);
        Parsed { document, errors }
    }

    /// The tree, if it is whole.
    ///
    /// # Errors
    ///
    /// The errors, if there are any.
    pub fn into_result(self) -> Result<Document, ParseError> {
        match Parsed::new(self.document, self.errors) {
            Parsed { document, errors } if errors.is_empty() => Ok(document),
            Parsed { errors, .. } => Err(ParseError {
                diagnostics: errors,
            }),
        }
    }
}

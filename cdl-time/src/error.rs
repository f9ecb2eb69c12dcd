use std::ops::Range;

/// Text that is not a duration or a timestamp.
///
/// ```
/// let text = "1h30m2d";
/// let error = text.parse::<cdl_time::Duration>().unwrap_err();
/// assert_eq!(error.code(), "syntax.duration");
/// assert_eq!(&text[error.span()], "2d");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(transparent)]
pub struct ParseError(Box<Details>);

// Both grammars are ASCII without line breaks, so the first error is always on line 1, and its
// column is its byte offset.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message} at line 1, column {}; {hint}", span.start + 1)]
struct Details {
    code: &'static str,
    span: Range<usize>,
    message: String,
    hint: &'static str,
}

impl ParseError {
    #[cold]
    pub(crate) fn duration(span: Range<usize>, message: String, hint: &'static str) -> Self {
        Self::new("syntax.duration", span, message, hint)
    }

    #[cold]
    pub(crate) fn timestamp(span: Range<usize>, message: String, hint: &'static str) -> Self {
        Self::new("syntax.timestamp", span, message, hint)
    }

    fn new(code: &'static str, span: Range<usize>, message: String, hint: &'static str) -> Self {
        Self(Box::new(Details {
            code,
            span,
            message,
            hint,
        }))
    }

    /// The stable code: `syntax.duration` or `syntax.timestamp`.
    pub fn code(&self) -> &'static str {
        self.0.code
    }

    /// The bytes of the text that are at fault; empty where the text ends too early.
    pub fn span(&self) -> Range<usize> {
        self.0.span.clone()
    }

    /// What is wrong, without the position or the hint.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What to write instead.
    pub fn hint(&self) -> Option<&str> {
        Some(self.0.hint)
    }
}

/// The span of the character at `offset`, and a message that `wanted` should be there.
#[cold]
pub(crate) fn expected(text: &str, offset: usize, wanted: &str) -> (Range<usize>, String) {
    match text[offset..].chars().next() {
        Some(found) => (
            offset..offset + found.len_utf8(),
            format!("expected {wanted}, found `{}`", found.escape_debug()),
        ),
        None => (
            offset..offset,
            format!("expected {wanted}, found the end of the text"),
        ),
    }
}

/// A conversion whose result the target type cannot hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the value is out of range for {target}")]
pub struct RangeError {
    target: &'static str,
}

impl RangeError {
    pub(crate) const DURATION: Self = Self::new("a duration (64-bit milliseconds)");
    pub(crate) const TIMESTAMP: Self = Self::new("a timestamp (the years 0000 to 9999)");

    pub(crate) const fn new(target: &'static str) -> Self {
        Self { target }
    }
}

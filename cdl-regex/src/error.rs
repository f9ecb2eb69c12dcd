use std::ops::Range;

/// A pattern that is not in the dialect, or that passes a [limit](crate::Limits).
///
/// ```
/// let pattern = r"id-\x41";
/// let error = cdl_regex::parse(pattern).unwrap_err();
/// assert_eq!(&pattern[error.span()], r"\x41");
/// assert_eq!(
///     error.to_string(),
///     r"`\x` takes 1 to 6 hex digits in braces at line 1, column 4; write `\x{41}`",
/// );
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(transparent)]
pub struct Error(Box<Details>);

// A raw line break is itself an error, so no error starts past line 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message} at line 1, column {column}; {hint}")]
struct Details {
    is_limit: bool,
    span: Range<usize>,
    column: usize,
    message: String,
    hint: String,
}

impl Error {
    pub(crate) fn syntax(pattern: &str, span: Range<usize>, message: String, hint: String) -> Self {
        let column = pattern[..span.start].chars().count() + 1;
        Self(Box::new(Details {
            is_limit: false,
            span,
            column,
            message,
            hint,
        }))
    }

    pub(crate) fn limit(pattern: &str, span: Range<usize>, message: String, hint: &str) -> Self {
        let mut error = Self::syntax(pattern, span, message, hint.into());
        error.0.is_limit = true;
        error
    }

    /// The stable code: `syntax.regex`, or `deployment.limit` if [`is_limit`](Self::is_limit).
    pub fn code(&self) -> &'static str {
        if self.is_limit() {
            "deployment.limit"
        } else {
            "syntax.regex"
        }
    }

    /// Whether the pattern was refused for passing a limit, and not for its syntax.
    pub fn is_limit(&self) -> bool {
        self.0.is_limit
    }

    /// The bytes of the pattern that are at fault.
    pub fn span(&self) -> Range<usize> {
        self.0.span.clone()
    }

    /// What is wrong, without the position or the hint.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What to do instead.
    pub fn hint(&self) -> Option<&str> {
        Some(&self.0.hint)
    }
}

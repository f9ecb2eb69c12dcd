//! Errors and warnings about a capture's text.

use std::fmt;

use crate::{ErrorKind, Span, Spanned};

/// Whether a diagnostic stops a capture from running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// The capture cannot run.
    Error,
    /// The capture runs, but may not mean what its author intended.
    Warning,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
        })
    }
}

/// One error or warning about a capture, from parsing or from compiling.
///
/// ```
/// use cdl_syntax::{Diagnostic, Span};
///
/// let diagnostic = Diagnostic::error("expression.unknown_name", Span::default(), "no filter named `uper`")
///     .with_hint("did you mean `upper`?");
/// assert_eq!(
///     diagnostic.to_string(),
///     "line 1, column 1: no filter named `uper`\nhelp: did you mean `upper`?",
/// );
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    severity: Severity,
    code: &'static str,
    span: Span,
    message: String,
    hint: Option<String>,
    related: Option<Spanned<String>>,
}

impl Diagnostic {
    /// An error with a stable `code`, about the text at `span`.
    pub fn error(code: &'static str, span: Span, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, span, message.into())
    }

    /// A warning with a stable `code`, about the text at `span`.
    pub fn warning(code: &'static str, span: Span, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, span, message.into())
    }

    fn new(severity: Severity, code: &'static str, span: Span, message: String) -> Self {
        Diagnostic(Box::new(Details {
            severity,
            code,
            span,
            message,
            hint: None,
            related: None,
        }))
    }

    /// Adds advice on what to do.
    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Adds a second, labelled place, such as the first of two clashing lines.
    #[must_use]
    pub fn with_related(mut self, span: Span, label: impl Into<String>) -> Self {
        self.0.related = Some(Spanned::new(label.into(), span));
        self
    }

    /// Whether this is an error or a warning.
    pub fn severity(&self) -> Severity {
        self.0.severity
    }

    /// Whether the severity is [`Severity::Error`].
    pub fn is_error(&self) -> bool {
        self.0.severity == Severity::Error
    }

    /// The kind, to match on.
    pub fn kind(&self) -> ErrorKind {
        ErrorKind::of(self.0.code)
    }

    /// The stable name of this kind of problem. Match on it, never on the message.
    pub fn code(&self) -> &'static str {
        self.0.code
    }

    /// The line and column where the fault starts, which its span holds.
    pub fn place(&self) -> Span {
        self.0.span
    }

    /// The text at fault.
    pub fn span(&self) -> Span {
        self.0.span
    }

    /// What is wrong, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What to do about it.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// A second place and its label.
    pub fn related(&self) -> Option<(Span, &str)> {
        self.0
            .related
            .as_ref()
            .map(|related| (related.span, related.as_str()))
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place(), self.message())?;
        self.hint()
            .map_or(Ok(()), |hint| write!(f, "\nhelp: {hint}"))
    }
}

impl ErrorKind {
    pub(crate) fn error(self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.code(), span, message)
    }

    pub(crate) fn warning(self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::warning(self.code(), span, message)
    }
}

/// Every syntax error in a text, in the order of the text. It displays each on a new line.
///
/// There is at least one; [`code`](Self::code) and its neighbours describe the first.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .diagnostics.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))]
pub struct ParseError {
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl From<Diagnostic> for ParseError {
    fn from(error: Diagnostic) -> Self {
        ParseError {
            diagnostics: vec![error],
        }
    }
}

impl ParseError {
    /// All the errors.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The first error's kind.
    pub fn kind(&self) -> ErrorKind {
        self.diagnostics[0].kind()
    }

    /// The first error's code.
    pub fn code(&self) -> &'static str {
        self.diagnostics[0].code()
    }

    /// The first error's line and column.
    pub fn place(&self) -> Span {
        self.diagnostics[0].place()
    }

    /// The first error's text at fault.
    pub fn span(&self) -> Span {
        self.diagnostics[0].span()
    }

    /// The first error's message.
    pub fn message(&self) -> &str {
        self.diagnostics[0].message()
    }

    /// The first error's hint.
    pub fn hint(&self) -> Option<&str> {
        self.diagnostics[0].hint()
    }
}

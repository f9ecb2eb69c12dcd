//! What is wrong with a `cdl.toml`, or with a capture that it lists.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cdl_syntax::{Diagnostic, Span};

/// The kinds of [`Error`]. Each has a stable [code](Error::code).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file could not be read, or a folder or a sink's file not made.
    Io,
    /// The text is not TOML.
    Syntax,
    /// A table has a key that means nothing.
    UnknownKey,
    /// A value is missing or wrong, or does not go with another.
    Value,
    /// A capture, an event type or a sink is named that does not exist.
    UnknownName,
    /// A value reads an `$env.NAME` that is not set.
    MissingValue,
    /// Two captures have one name.
    RepeatedCapture,
    /// A capture does not parse or compile. The code is that of its first error.
    Capture,
}

/// What is wrong with a `cdl.toml`, or with a capture that it lists. It quotes no value that may
/// be secret, but the line at its place may hold one.
#[derive(Debug, Clone)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone)]
struct Details {
    kind: ErrorKind,
    file: PathBuf,
    span: Option<Span>,
    message: String,
    hint: Option<String>,
    diagnostics: Vec<Diagnostic>,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    pub(super) fn new(kind: ErrorKind, file: &Path, message: impl Into<String>) -> Self {
        Error(Box::new(Details {
            kind,
            file: file.to_owned(),
            span: None,
            message: message.into(),
            hint: None,
            diagnostics: Vec::new(),
            source: None,
        }))
    }

    /// `action` is as in "cannot read it".
    pub(super) fn io(file: &Path, action: &str, cause: std::io::Error) -> Self {
        Error::new(ErrorKind::Io, file, format!("cannot {action}: {cause}")).caused_by(cause)
    }

    /// At least one of `diagnostics` is an error.
    pub(super) fn of_capture(file: &Path, diagnostics: Vec<Diagnostic>) -> Self {
        let first = diagnostics.iter().find(|it| it.is_error());
        let first = first.expect("a capture fails for a reason");
        let mut error =
            Error::new(ErrorKind::Capture, file, first.message()).with_hint(first.hint());
        // What `set` adds stands nowhere in the capture's file.
        error.0.span = Some(first.span()).filter(|span| span.end > 0);
        error.0.diagnostics = diagnostics;
        error
    }

    pub(super) fn at(mut self, span: Span) -> Self {
        self.0.span = Some(span);
        self
    }

    pub(super) fn with_hint<'a>(mut self, hint: impl Into<Option<&'a str>>) -> Self {
        self.0.hint = hint.into().map(str::to_owned);
        self
    }

    /// Hints at the nearest of the `known` names, or else lists them.
    pub(super) fn suggesting<'a>(
        self,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        const LISTED: usize = 12;
        let known: Vec<&str> = known.into_iter().collect();
        let hint = match cdl_expr::nearest_name(name, known.iter().copied()) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None if known.is_empty() || known.len() > LISTED => return self,
            None => format!("use one of `{}`", known.join("`, `")),
        };
        self.with_hint(&*hint)
    }

    pub(super) fn caused_by(
        mut self,
        cause: impl std::error::Error + Send + Sync + 'static,
    ) -> Self {
        self.0.source = Some(Arc::new(cause));
        self
    }

    /// What kind of trouble this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The stable name of the trouble, such as `config.unknown_key`.
    pub fn code(&self) -> &'static str {
        match self.0.kind {
            ErrorKind::Io => "config.io",
            ErrorKind::Syntax => "config.syntax",
            ErrorKind::UnknownKey => "config.unknown_key",
            ErrorKind::Value => "config.value",
            ErrorKind::UnknownName => "config.unknown_name",
            ErrorKind::MissingValue => "context.missing",
            ErrorKind::RepeatedCapture => "config.repeated_capture",
            ErrorKind::Capture => (self.0.diagnostics.iter())
                .find(|it| it.is_error())
                .map_or("config.value", Diagnostic::code),
        }
    }

    /// The file at fault.
    pub fn file(&self) -> &Path {
        &self.0.file
    }

    /// The line and column in that file.
    pub fn place(&self) -> Option<Span> {
        self.0.span
    }

    /// The bytes at fault in that file.
    pub fn span(&self) -> Option<Span> {
        self.0.span
    }

    /// The cause.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The way forward.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// Every error and warning of a [capture](ErrorKind::Capture). Other kinds have none.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0.diagnostics
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file().display())?;
        if let Some(span) = self.span() {
            write!(f, ", {span}")?;
        }
        write!(f, ": {}", self.message())?;
        self.hint()
            .map_or(Ok(()), |hint| write!(f, "\nhelp: {hint}"))
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_deref().map(|cause| cause as _)
    }
}

//! Why a source or a sink could not be set up, or a source not read.

use std::fmt;
use std::time::Duration;

use cdl_syntax::{Diagnostic, Span};

/// The kinds of [`Error`]. Each has a stable [code](Error::code).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The `source` block is missing, or has an unknown, missing or wrong setting.
    Setting,
    /// [`Options::apis`](crate::Options::apis) has no URL for the service that the capture names.
    NoBaseUrl,
    /// A setting reads an `$env` value that the host did not supply.
    MissingValue,
    /// A [credential](cdl_eval::Context::with_credential) stands where it could be seen.
    Credential,
    /// The source has no end, so it cannot be run once.
    Endless,
    /// The [`Options`](crate::Options) ask for a baseline that this source cannot give.
    NoBaseline,
    /// The baseline from a pipe was cut short, and this run is not one.
    CutBaseline,
    /// The state was made from a source at another address.
    Moved,
    /// A file's history no longer has the commit that the state took last.
    Rewritten,
    /// The source could not be read, or listened for.
    Unavailable,
    /// A file that was named as a snapshot could not be read.
    NamedFile,
    /// A note that the source committed with the state makes no sense to it.
    DamagedNote,
    /// A sink's URL is wrong.
    SinkAddress,
    /// A sink's header, authorization or guard is wrong.
    SinkSetting,
}

/// Why a source or a sink could not be set up, or a source not read. It is stored and logged, so
/// it never quotes a setting's value.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
    span: Option<Span>,
    retry_delay: Option<Duration>,
    service: Option<String>,
    source: Option<Box<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    /// An error with no hint yet.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Error(Box::new(Details {
            kind,
            message,
            hint: None,
            span: None,
            retry_delay: None,
            service: None,
            source: None,
        }))
    }

    /// The source could not be read, and a later try may work.
    pub fn unavailable(message: impl Into<String>) -> Self {
        Error::new(ErrorKind::Unavailable, message)
    }

    pub(crate) fn setting(span: Option<Span>, message: impl Into<String>) -> Self {
        let mut error = Error::new(ErrorKind::Setting, message);
        error.0.span = span;
        error
    }

    pub(crate) fn unset(cause: cdl_eval::Error) -> Self {
        Error::new(ErrorKind::MissingValue, cause.message())
            .with_hint(cause.hint())
            .caused_by(cause)
    }

    #[cfg(feature = "http")]
    pub(crate) fn lacking_base_url(mut self, service: &str) -> Self {
        (self.0.kind, self.0.service) = (ErrorKind::NoBaseUrl, Some(service.to_owned()));
        self.with_hint("a host gives it in `Options::apis`")
    }

    pub(crate) fn of_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// Gives the way forward.
    #[must_use]
    pub fn with_hint<'a>(mut self, hint: impl Into<Option<&'a str>>) -> Self {
        self.0.hint = hint.into().map(str::to_owned);
        self
    }

    /// Gives the error behind it, which the message should quote.
    #[must_use]
    pub fn caused_by(mut self, cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.0.source = Some(Box::new(cause));
        self
    }

    /// Says how long the source asked to be left alone.
    #[must_use]
    pub fn retry_after(mut self, delay: impl Into<Option<Duration>>) -> Self {
        self.0.retry_delay = delay.into();
        self
    }

    /// What kind of trouble this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The stable name of the trouble, such as `source.unavailable`.
    pub fn code(&self) -> &'static str {
        match self.0.kind {
            ErrorKind::Setting | ErrorKind::NoBaseUrl | ErrorKind::Endless => "source.setting",
            ErrorKind::MissingValue => "context.missing",
            ErrorKind::Credential => "context.credential",
            ErrorKind::NoBaseline => "source.usage",
            ErrorKind::CutBaseline => "source.baseline",
            ErrorKind::Moved => "source.moved",
            ErrorKind::Rewritten => "source.rewritten",
            ErrorKind::Unavailable => "source.unavailable",
            ErrorKind::NamedFile => "snapshot.io",
            ErrorKind::DamagedNote => "state.damaged",
            ErrorKind::SinkAddress => "sink.address",
            ErrorKind::SinkSetting => "sink.setting",
        }
    }

    /// The cause.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The way forward.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// The setting at fault, in the capture's text. Its line may hold a credential.
    pub fn span(&self) -> Option<Span> {
        self.0.span
    }

    /// The line and column of that setting.
    pub fn place(&self) -> Option<Span> {
        self.span()
    }

    /// The name of the service that has [no base URL](ErrorKind::NoBaseUrl).
    pub fn service(&self) -> Option<&str> {
        self.0.service.as_deref()
    }

    /// See [`retry_after`](Self::retry_after).
    pub fn retry_delay(&self) -> Option<Duration> {
        self.0.retry_delay
    }

    /// The same as a diagnostic on the capture's text, where a setting is at fault.
    pub fn diagnostic(&self) -> Option<Diagnostic> {
        let diagnostic = Diagnostic::error(self.code(), self.span()?, self.message());
        Some(
            self.hint()
                .into_iter()
                .fold(diagnostic, Diagnostic::with_hint),
        )
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(span) = self.span() {
            write!(f, "{span}: ")?;
        }
        f.write_str(self.message())?;
        self.hint()
            .map_or(Ok(()), |hint| write!(f, "\nhelp: {hint}"))
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_deref().map(|cause| cause as _)
    }
}

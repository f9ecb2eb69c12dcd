//! Why a run could not start, or ended badly.

use std::fmt;

use cdl_syntax::{Diagnostic, Span};

use super::{SourceError, SourceErrorKind};

/// The kinds of [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// That of the [source's error](Error::of_source).
    Source(SourceErrorKind),
    /// That of the [`runtime`](Error::runtime) error.
    Runtime(crate::ErrorKind),
}

/// Why a run could not start, or ended badly. It never quotes a setting's value.
#[derive(Debug)]
pub struct Error(Cause);

#[derive(Debug)]
enum Cause {
    Source(SourceError),
    Runtime(crate::Error),
}

/// Calls the same method on either cause.
macro_rules! either {
    ($error:expr, $cause:ident => $call:expr) => {
        match &$error.0 {
            Cause::Source($cause) => $call,
            Cause::Runtime($cause) => $call,
        }
    };
}

impl Error {
    pub(crate) const DAMAGE: [&str; 3] = [
        "state.damaged",
        "state.unreadable",
        "state.key_in_two_shards",
    ];

    /// Whether the state itself is unsound, so that trying again could only do harm.
    pub(super) fn is_damage(&self) -> bool {
        Error::DAMAGE.contains(&self.code())
    }

    /// Whether the run cannot go on from what it has in memory.
    pub(super) fn ends_run(&self) -> bool {
        self.is_damage() || self.runtime().is_some_and(ends_run)
    }

    /// Whether one input alone is at fault, so that the next may well be taken.
    pub fn is_refusal(&self) -> bool {
        match &self.0 {
            Cause::Source(error) => error.kind() == SourceErrorKind::NamedFile,
            Cause::Runtime(error) => error.is_refusal(),
        }
    }

    /// What kind of trouble this is.
    pub fn kind(&self) -> ErrorKind {
        match &self.0 {
            Cause::Source(error) => ErrorKind::Source(error.kind()),
            Cause::Runtime(error) => ErrorKind::Runtime(error.kind()),
        }
    }

    /// The stable name of this kind of trouble.
    pub fn code(&self) -> &'static str {
        either!(self, error => error.code())
    }

    /// The cause.
    pub fn message(&self) -> &str {
        either!(self, error => error.message())
    }

    /// The way forward.
    pub fn hint(&self) -> Option<&str> {
        either!(self, error => error.hint())
    }

    /// Where in the input the trouble is, if it is there and has one place.
    pub fn place(&self) -> Option<cdl_eval::Place> {
        self.runtime()?.place()
    }

    /// The setting at fault, in the capture's text. Its line may hold a credential.
    pub fn span(&self) -> Option<Span> {
        self.of_source()?.span()
    }

    /// The same as a diagnostic on the capture's text, where a setting is at fault.
    pub fn diagnostic(&self) -> Option<Diagnostic> {
        self.of_source()?.diagnostic()
    }

    /// The error of the source or its settings, where it was theirs.
    pub fn of_source(&self) -> Option<&SourceError> {
        match &self.0 {
            Cause::Source(error) => Some(error),
            Cause::Runtime(_) => None,
        }
    }

    /// The error of the state, the snapshot or the sink, where it was one of theirs.
    pub fn runtime(&self) -> Option<&crate::Error> {
        match &self.0 {
            Cause::Source(_) => None,
            Cause::Runtime(error) => Some(error),
        }
    }
}

pub(super) fn ends_run(error: &crate::Error) -> bool {
    use crate::ErrorKind::{Damaged, InDoubt, LeaseLost, Missing};
    matches!(error.kind(), Damaged | InDoubt | LeaseLost | Missing)
}

impl From<SourceError> for Error {
    fn from(error: SourceError) -> Self {
        Error(Cause::Source(error))
    }
}

impl From<crate::Error> for Error {
    fn from(error: crate::Error) -> Self {
        Error(Cause::Runtime(error))
    }
}

impl From<cdl_eval::Error> for Error {
    fn from(error: cdl_eval::Error) -> Self {
        crate::Error::from(error).into()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        either!(self, error => fmt::Display::fmt(error, f))
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        either!(self, error => error.source())
    }
}

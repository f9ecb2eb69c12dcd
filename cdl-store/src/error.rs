//! What can go wrong in a run.

use std::path::Path;
use std::{fmt, io};

use cdl_eval::Place;
use cdl_eval::outbox::{STANDARD_OUTPUT, SinkError};

/// The kinds of [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A snapshot or an update was not taken; see [`Error::eval`].
    NotTaken,
    /// There is no state to read.
    Missing,
    /// Another run has the state.
    Locked,
    /// The file is not a state file.
    Foreign,
    /// The state has a newer format.
    Newer,
    /// The state is damaged.
    Damaged,
    /// The state could not be read or written, as when the disk is full or the server is down.
    Storage,
    /// A sink failed or rejected an event; see [`Error::sink`].
    Sink,
    /// The reader of standard output has gone. Any other broken pipe is a failure of its sink.
    ClosedPipe,
    /// The state knows no such sink.
    UnknownSink,
    /// The event to skip is not the one that the sink is stuck on.
    NotStuck,
    /// No refusal stands that could be [accepted](crate::Log::accept).
    NothingToAccept,
    /// A run is delivering to the sink already.
    SinkInUse,
    /// The URL of a database is wrong.
    Url,
    /// Another worker has the state now.
    LeaseLost,
    /// The database was lost during a commit, which it may or may not have. Open the state again,
    /// and go on from what that says.
    InDoubt,
    /// The capture has another number of shards.
    Shards,
    /// One key has come to two shards, so the capture is stopped.
    KeyInTwoShards,
    /// The state to copy into has taken something already.
    NotEmpty,
}

/// What went wrong in a run. Nothing was lost: a commit is whole or absent, and an event that a
/// sink did not take is still in the log.
///
/// `Display` gives the cause and the way forward.
///
/// ```
/// let error = cdl_store::Log::open("no-such-state.db").unwrap_err();
/// assert_eq!(error.code(), "state.missing");
/// ```
#[derive(Debug)]
pub struct Error(Box<Cause>);

#[derive(Debug)]
enum Cause {
    Eval(cdl_eval::Error),
    Own {
        kind: ErrorKind,
        message: String,
        hint: String,
        sink: Option<SinkError>,
    },
}

impl Error {
    /// An error of a host's own [backend](crate::backend). Neither text may hold a credential.
    pub fn new(kind: ErrorKind, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Error(Box::new(Cause::Own {
            kind,
            message: message.into(),
            hint: hint.into(),
            sink: None,
        }))
    }

    #[cfg(feature = "sqlite")]
    pub(crate) fn damaged(what: impl fmt::Display) -> Self {
        Error::new(
            ErrorKind::Damaged,
            format!("the state file is damaged: {what}"),
            "restore it from a backup, or move it away and start a new state with the last good \
             snapshot as its baseline",
        )
    }

    pub(crate) fn storage(cause: impl fmt::Display) -> Self {
        Error::new(
            ErrorKind::Storage,
            format!("cannot use the state file: {cause}"),
            "check the free space and the permissions of its folder, then run again; nothing is lost",
        )
    }

    /// Another error of the same kind and in the same words.
    pub(crate) fn restated(&self) -> Self {
        Error::new(self.kind(), self.message(), self.hint().unwrap_or_default())
    }

    /// What a reader gave as a [`State`](cdl_eval::State).
    pub(crate) fn of_state(error: cdl_eval::StateError) -> Self {
        error.downcast().map_or_else(Error::storage, |own| *own)
    }

    pub(crate) fn at_path(path: &Path, cause: io::Error) -> Self {
        Error::storage(format_args!("{}: {cause}", path.display()))
    }

    pub(crate) fn of_sink(address: &str, next_seq: u64, failure: SinkError) -> Self {
        let cause = failure.cause();
        let kind = if failure.is_broken_pipe() && address == STANDARD_OUTPUT {
            ErrorKind::ClosedPipe
        } else {
            ErrorKind::Sink
        };
        let (message, hint) = if failure.is_rejected() {
            (
                format!("the sink `{address}` rejected event {next_seq}: {cause}"),
                "later events wait behind it; mend the receiver, or skip the event",
            )
        } else {
            (
                format!("cannot deliver to `{address}`: {cause}"),
                "the events wait in the state, and go out when the sink works again",
            )
        };
        Error(Box::new(Cause::Own {
            kind,
            message,
            hint: hint.into(),
            sink: Some(failure),
        }))
    }

    /// What kind of trouble this is.
    pub fn kind(&self) -> ErrorKind {
        match &*self.0 {
            Cause::Eval(_) => ErrorKind::NotTaken,
            Cause::Own { kind, .. } => *kind,
        }
    }

    /// The stable name of the trouble, such as `state.locked` or `snapshot.mass_removal`.
    pub fn code(&self) -> &'static str {
        match self.kind() {
            ErrorKind::NotTaken => self.eval().map_or("", cdl_eval::Error::code),
            ErrorKind::Missing => "state.missing",
            ErrorKind::Locked => "state.locked",
            ErrorKind::Foreign => "state.foreign",
            ErrorKind::Newer => "state.newer",
            ErrorKind::Damaged => "state.damaged",
            ErrorKind::Storage => "state.storage",
            ErrorKind::Sink => self.sink().map_or("sink.failed", SinkError::code),
            ErrorKind::ClosedPipe => "sink.closed_pipe",
            ErrorKind::UnknownSink => "sink.unknown",
            ErrorKind::NothingToAccept => "state.nothing_to_accept",
            ErrorKind::NotStuck => "sink.not_stuck",
            ErrorKind::SinkInUse => "sink.in_use",
            ErrorKind::Url => "state.url",
            ErrorKind::LeaseLost => "state.lease_lost",
            ErrorKind::InDoubt => "state.in_doubt",
            ErrorKind::Shards => "state.shards",
            ErrorKind::KeyInTwoShards => "state.key_in_two_shards",
            ErrorKind::NotEmpty => "state.not_empty",
        }
    }

    /// The cause.
    pub fn message(&self) -> &str {
        match &*self.0 {
            Cause::Eval(error) => error.message(),
            Cause::Own { message, .. } => message,
        }
    }

    /// Where in the input the trouble is, if it is there and has one place.
    pub fn place(&self) -> Option<Place> {
        self.eval()?.place()
    }

    /// The way forward.
    pub fn hint(&self) -> Option<&str> {
        match &*self.0 {
            Cause::Eval(error) => error.hint(),
            Cause::Own { hint, .. } => Some(hint),
        }
    }

    /// Whether the input is at fault, so that the next one may well be taken.
    pub fn is_refusal(&self) -> bool {
        self.eval().is_some_and(cdl_eval::Error::is_refusal)
    }

    /// Whether another commit came between reading the state and committing to it. Nothing was
    /// stored, so observe again.
    pub fn is_stale(&self) -> bool {
        (self.eval()).is_some_and(|error| error.kind() == cdl_eval::ErrorKind::StaleDelta)
    }

    /// Why a snapshot or an update was not taken, with the place and the invalid items.
    pub fn eval(&self) -> Option<&cdl_eval::Error> {
        match &*self.0 {
            Cause::Eval(error) => Some(error),
            Cause::Own { .. } => None,
        }
    }

    /// What a sink said.
    pub fn sink(&self) -> Option<&SinkError> {
        match &*self.0 {
            Cause::Eval(_) => None,
            Cause::Own { sink, .. } => sink.as_ref(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            Cause::Eval(error) => error.fmt(f),
            Cause::Own { message, hint, .. } => write!(f, "{message}\nhelp: {hint}"),
        }
    }
}

impl From<cdl_eval::Error> for Error {
    fn from(error: cdl_eval::Error) -> Self {
        // Trouble in our own file comes back wrapped when an observation meets it.
        match error
            .cause()
            .and_then(|cause| cause.downcast_ref::<Error>())
        {
            Some(own) => own.restated(),
            None => Error(Box::new(Cause::Eval(error))),
        }
    }
}

/// For a sink that cannot be opened.
impl From<SinkError> for Error {
    fn from(failure: SinkError) -> Self {
        Error(Box::new(Cause::Own {
            kind: ErrorKind::Sink,
            message: failure.cause().to_owned(),
            hint: "name a sink that you may write to".into(),
            sink: Some(failure),
        }))
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match &*self.0 {
            Cause::Eval(error) => error.source(),
            Cause::Own { sink, .. } => sink.as_ref().map(|sink| sink as _),
        }
    }
}

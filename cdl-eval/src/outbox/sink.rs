//! Where events go.

use std::time::Duration;
use std::{fmt, io};

use super::{Entry, EventId};

/// The address of standard output.
pub const STANDARD_OUTPUT: &str = "-";

/// A receiver of events. Its calls may block.
///
/// After a kill or a failure it may be sent an event again, with the same `seq` and `id`.
///
/// ```
/// use cdl_eval::outbox::{Entry, Sink, SinkError};
///
/// struct Channel(std::sync::mpsc::Sender<String>);
///
/// impl Sink for Channel {
///     fn address(&self) -> String {
///         "channel:keys".into()
///     }
///
///     fn send(&mut self, events: &[Entry<'_>]) -> Result<(), SinkError> {
///         for (sent, event) in events.iter().enumerate() {
///             self.0.send(event.key().into()).map_err(|gone| SinkError::failed(gone).after(sent))?;
///         }
///         Ok(())
///     }
/// }
/// ```
pub trait Sink: Send {
    /// The name under which the state remembers its position. It is stored and shown, so it must
    /// hold no credential.
    fn address(&self) -> String;

    /// Sends some events, in order. `Ok` means that the receiver has them all, safely.
    fn send(&mut self, events: &[Entry<'_>]) -> Result<(), SinkError>;

    /// The most events that one [`send`](Self::send) should get. The position is stored after
    /// each, so this bounds what a kill can repeat. A batch never has more than a few megabytes.
    fn max_batch(&self) -> usize {
        usize::MAX
    }

    /// The types of event that it gets, if not all. Its position moves past the others.
    fn only(&self) -> Option<&[String]> {
        None
    }

    /// Where it begins in a state that does not know it yet.
    fn start(&self) -> Start {
        Start::Oldest
    }

    /// Gives the `seq` of the last event that the receiver has, where `position` is the last that
    /// it is known to have. It is called before the first send and after a failure. A sink that
    /// can tell gets each event exactly once. With a state in PostgreSQL it is never called.
    fn recover(&mut self, log: &mut dyn History, position: u64) -> Result<u64, SinkError> {
        let _ = log;
        Ok(position)
    }

    /// Whether a run that is ending should wait out a failure. A network may be back in a moment;
    /// a full disk will not.
    fn is_worth_waiting_for(&self) -> bool {
        true
    }
}

/// Where a new [`Sink`] begins.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Start {
    /// At the oldest event that is kept.
    #[default]
    Oldest,
    /// After the newest event that the log has when the sink is first used.
    Now,
}

/// What a sink may ask of the event log, to tell this state's events from others that it holds.
pub trait History {
    /// The number of the newest event, or 0.
    fn last_seq(&mut self) -> Result<u64, SinkError>;

    /// The id of the event with this number, if the log has it. Falling numbers are the fastest.
    fn id(&mut self, seq: u64) -> Result<Option<EventId>, SinkError>;

    /// The number of the first event after `seq` that the sink [gets](Sink::only), or else of the
    /// next that the log will have.
    fn next_after(&mut self, seq: u64) -> Result<u64, SinkError> {
        Ok(seq + 1)
    }
}

/// Why a [`Sink`] did not take all of its events. The cause is stored, so it must hold no secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct SinkError {
    kind: SinkErrorKind,
    cause: String,
    sent: usize,
    retry_delay: Option<Duration>,
}

/// The kinds of [`SinkError`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SinkErrorKind {
    /// See [`SinkError::failed`].
    Failed,
    /// See [`SinkError::rejected`].
    Rejected,
    /// The reader of a pipe has gone.
    BrokenPipe,
}

impl SinkError {
    /// The receiver cannot be reached, and a later try may work.
    pub fn failed(cause: impl fmt::Display) -> Self {
        SinkError {
            kind: SinkErrorKind::Failed,
            cause: cause.to_string(),
            sent: 0,
            retry_delay: None,
        }
    }

    /// The receiver will not take this event, however often it is sent.
    pub fn rejected(cause: impl fmt::Display) -> Self {
        SinkError {
            kind: SinkErrorKind::Rejected,
            ..SinkError::failed(cause)
        }
    }

    /// Says that the first `sent` events did arrive.
    #[must_use]
    pub fn after(self, sent: usize) -> Self {
        SinkError { sent, ..self }
    }

    /// Says how long the receiver asked to be left alone.
    #[must_use]
    pub fn retry_after(self, delay: Duration) -> Self {
        SinkError {
            retry_delay: Some(delay),
            ..self
        }
    }

    /// What kind of trouble this is.
    pub fn kind(&self) -> SinkErrorKind {
        self.kind
    }

    /// The stable name: `sink.rejected` or `sink.failed`.
    pub fn code(&self) -> &'static str {
        match self.kind {
            SinkErrorKind::Rejected => "sink.rejected",
            SinkErrorKind::Failed | SinkErrorKind::BrokenPipe => "sink.failed",
        }
    }

    /// Always `None`: it is about no text.
    pub fn place(&self) -> Option<crate::Place> {
        None
    }

    /// The same as [`cause`](Self::cause).
    pub fn message(&self) -> &str {
        &self.cause
    }

    /// Always `None`: the error of the delivery that it fails has one.
    pub fn hint(&self) -> Option<&str> {
        None
    }

    /// What went wrong.
    pub fn cause(&self) -> &str {
        &self.cause
    }

    /// Whether it was made by [`rejected`](Self::rejected).
    pub fn is_rejected(&self) -> bool {
        self.kind == SinkErrorKind::Rejected
    }

    /// See [`retry_after`](Self::retry_after).
    pub fn retry_delay(&self) -> Option<Duration> {
        self.retry_delay
    }

    /// See [`after`](Self::after).
    pub fn sent(&self) -> usize {
        self.sent
    }

    /// Whether the reader of a pipe has gone.
    pub fn is_broken_pipe(&self) -> bool {
        self.kind == SinkErrorKind::BrokenPipe
    }
}

/// A failure. Only on standard output does a broken pipe mean that the reader has seen enough.
impl From<io::Error> for SinkError {
    fn from(error: io::Error) -> Self {
        let is_broken = error.kind() == io::ErrorKind::BrokenPipe;
        let kind = if is_broken {
            SinkErrorKind::BrokenPipe
        } else {
            SinkErrorKind::Failed
        };
        SinkError {
            kind,
            ..SinkError::failed(error)
        }
    }
}

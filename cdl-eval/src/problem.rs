//! What is wrong with one item.

use std::fmt;

use cdl_syntax::Span;

use crate::error::quote;
use crate::{Error, ErrorKind, Place};

/// What is wrong with one item.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// Whether the data or a limit is to blame.
    pub kind: ProblemKind,
    /// Where the item starts.
    pub place: Place,
    /// The part of the capture that failed on it. There is none where the item is wrong by any
    /// capture, as a ragged row is.
    pub in_capture: Option<Span>,
    /// The item's key, if it has a usable one.
    pub key: Option<String>,
    /// What is wrong.
    pub message: String,
}

/// The kinds of [`Problem`]. A host's filter that fails is no item's fault, so it ends the
/// observation with [`ErrorKind::HostFilter`](crate::ErrorKind::HostFilter).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ProblemKind {
    /// The item is not as the capture expects.
    Data,
    /// The item is past a limit on work or size.
    Limit,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.place)?;
        if let Some(key) = &self.key {
            write!(f, "item {}: ", quote(key))?;
        }
        f.write_str(&self.message)
    }
}

/// A problem that has not yet been given its item. It is boxed, since the hot paths return it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.message)]
pub(crate) struct Flaw(Box<Details>);

#[derive(Debug, Clone, PartialEq, Eq)]
struct Details {
    kind: ProblemKind,
    in_capture: Option<Span>,
    message: String,
}

impl Flaw {
    fn new(kind: ProblemKind, message: String) -> Self {
        Flaw(Box::new(Details {
            kind,
            in_capture: None,
            message,
        }))
    }

    pub(crate) fn data(message: impl Into<String>) -> Self {
        Flaw::new(ProblemKind::Data, message.into())
    }

    pub(crate) fn limit(message: impl Into<String>) -> Self {
        Flaw::new(ProblemKind::Limit, message.into())
    }

    /// Says where in the capture it was, unless a narrower place is known.
    pub(crate) fn at(mut self, span: impl Into<Option<Span>>) -> Self {
        self.0.in_capture = self.0.in_capture.or(span.into());
        self
    }

    /// Puts `context` before the message.
    pub(crate) fn after(mut self, context: &str) -> Self {
        self.0.message.insert_str(0, context);
        self
    }

    /// For a remembered item, which cannot be held.
    pub(crate) fn into_limit(self, doing: &str) -> Error {
        Error::new(ErrorKind::Limit, format!("{doing}: {self}")).due_to(self.0.in_capture)
    }

    pub(crate) fn of_item(self, place: Place, key: Option<&str>) -> Problem {
        let Details {
            kind,
            in_capture,
            message,
        } = *self.0;
        Problem {
            kind,
            place,
            in_capture,
            key: key.map(str::to_owned),
            message,
        }
    }
}

//! What passes between a capture and the code that opens another format for it.

use encoding_rs::Encoding;

use crate::item::names::same_column;
use crate::{Error, ErrorKind, Format, Limits, Place};

/// What the capture says of where the items are. For a draft it says nothing.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Wanted {
    /// The names in its `items` setting.
    pub path: Vec<String>,
    /// The top-level names in its key.
    pub key: Vec<String>,
    /// Its `format`.
    pub format: Option<Format>,
    /// Its `entry`: which file of an archive.
    pub entry: Option<String>,
    /// Its `sheet`: which sheet of a workbook.
    pub sheet: Option<String>,
    /// Its `max_bytes`: how far the input may expand.
    pub max_bytes: u64,
    /// Whether text loses its outer spaces.
    pub trims: bool,
    /// The host's limits.
    pub limits: Limits,
    /// There is no capture yet. [What opens the snapshot](crate::Snapshot::deferred) may choose
    /// `path`, `entry` and `sheet`, and the draft then has them.
    pub is_draft: bool,
    pub(crate) encoding: Option<&'static Encoding>,
    pub(crate) has_header: bool,
}

impl Wanted {
    /// Whether a table with this row among its first is one that the capture could read.
    pub fn may_be_header(&self, row: &[impl AsRef<str>]) -> bool {
        let has = |part: &String| row.iter().any(|cell| same_column(cell.as_ref(), part));
        !self.has_header || self.key.iter().all(has)
    }
}

/// Why input in another format is refused. As the error of [`Items`](crate::Items), a
/// [`Decoder`](crate::Decoder) or a [deferred](crate::Snapshot::deferred) snapshot, it is told
/// just as it is.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct BadInput {
    kind: ErrorKind,
    message: String,
    hint: String,
    place: Option<(u64, u64)>,
}

impl BadInput {
    /// The input is cut, damaged, or not what the capture reads.
    pub fn unreadable(message: impl Into<String>, hint: impl Into<String>) -> Self {
        BadInput {
            kind: ErrorKind::Unreadable,
            message: message.into(),
            hint: hint.into(),
            place: None,
        }
    }

    /// The input is past a limit.
    pub fn over_limit(message: impl Into<String>, hint: impl Into<String>) -> Self {
        BadInput {
            kind: ErrorKind::Limit,
            ..BadInput::unreadable(message, hint)
        }
    }

    /// Says where, counting from 1.
    #[must_use]
    pub fn at(mut self, line: u64, column: u64) -> Self {
        self.place = Some((line, column));
        self
    }

    pub(crate) fn into_error(self, page: u32) -> Error {
        let error = Error::new(self.kind, self.message).with_hint(self.hint);
        match self.place {
            Some((line, column)) => error.at(Place { page, line, column }),
            None => error,
        }
    }
}

//! What SQLite's errors mean for a state.

use std::path::Path;
use std::{fmt, io};

use cdl_eval::StateError;
use rusqlite::ErrorCode;

use crate::ErrorKind;

/// The crate's error, as this module passes it on. Only this one converts from `rusqlite`'s, so that
/// the version of `rusqlite` is no part of our API.
#[derive(Debug)]
pub(crate) struct Error(crate::Error);

impl Error {
    pub(super) fn new(kind: ErrorKind, message: String, hint: &str) -> Self {
        Error(crate::Error::new(kind, message, hint))
    }

    pub(super) fn damaged(what: impl fmt::Display) -> Self {
        Error(crate::Error::damaged(what))
    }

    pub(super) fn at_path(path: &Path, cause: io::Error) -> Self {
        Error(crate::Error::at_path(path, cause))
    }

    pub(super) fn kind(&self) -> ErrorKind {
        self.0.kind()
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Error(match error.sqlite_error_code() {
            // Our statements are fixed, so a missing table or a value of another type is damage.
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown)
            | Some(ErrorCode::ConstraintViolation)
            | None => crate::Error::damaged(error),
            Some(ErrorCode::SystemIoFailure) => {
                crate::Error::storage(format_args!("{error} (is the disk full?)"))
            }
            Some(_) => crate::Error::storage(error),
        })
    }
}

impl From<rusqlite::types::FromSqlError> for Error {
    fn from(error: rusqlite::types::FromSqlError) -> Self {
        Error::damaged(error)
    }
}

impl From<crate::Error> for Error {
    fn from(error: crate::Error) -> Self {
        Error(error)
    }
}

impl From<Error> for crate::Error {
    fn from(error: Error) -> Self {
        error.0
    }
}

impl From<Error> for StateError {
    fn from(error: Error) -> Self {
        Box::new(error.0)
    }
}

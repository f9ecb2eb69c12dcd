//! Why a case could not be run or checked.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::live;

/// The kinds of [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file or a folder cannot be used.
    File,
    /// A snapshot was not taken, for this [reason](Error::snapshot).
    Snapshot(live::ErrorKind),
    /// The case has no `events.jsonl`.
    NoneExpected,
}

/// Why a case could not be run or checked.
#[derive(Debug)]
pub struct Error {
    path: PathBuf,
    message: String,
    cause: Cause,
}

#[derive(Debug)]
enum Cause {
    File(io::Error),
    Snapshot(live::Error),
    NoneExpected,
}

impl Error {
    pub(super) fn of_file(path: PathBuf, cause: io::Error) -> Self {
        Error {
            message: format!("cannot use {}: {cause}", path.display()),
            path,
            cause: Cause::File(cause),
        }
    }

    pub(super) fn of_snapshot(path: PathBuf, cause: live::Error) -> Self {
        Error {
            message: format!("{}: {}", path.display(), cause.message()),
            path,
            cause: Cause::Snapshot(cause),
        }
    }

    pub(super) fn none_expected(path: PathBuf) -> Self {
        Error {
            message: format!("there is no {}", path.display()),
            path,
            cause: Cause::NoneExpected,
        }
    }

    /// What kind of trouble this is.
    pub fn kind(&self) -> ErrorKind {
        match &self.cause {
            Cause::File(_) => ErrorKind::File,
            Cause::Snapshot(cause) => ErrorKind::Snapshot(cause.kind()),
            Cause::NoneExpected => ErrorKind::NoneExpected,
        }
    }

    /// The stable name of this kind of trouble.
    pub fn code(&self) -> &'static str {
        match &self.cause {
            Cause::File(_) => "test.file",
            Cause::Snapshot(cause) => cause.code(),
            Cause::NoneExpected => "test.none_expected",
        }
    }

    /// The file or folder at fault.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where in a snapshot the trouble is, if it has one place.
    pub fn place(&self) -> Option<cdl_eval::Place> {
        self.snapshot()?.place()
    }

    /// The cause.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The way forward.
    pub fn hint(&self) -> Option<&str> {
        self.snapshot()?.hint()
    }

    /// Why a snapshot was not taken, where that is the trouble.
    pub fn snapshot(&self) -> Option<&live::Error> {
        match &self.cause {
            Cause::Snapshot(cause) => Some(cause),
            _ => None,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.snapshot() {
            Some(cause) => write!(f, "{}: {cause}", self.path.display()),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match &self.cause {
            Cause::File(cause) => Some(cause),
            Cause::Snapshot(cause) => Some(cause),
            Cause::NoneExpected => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Case;
    use crate::{Context, Plan, Timestamp, parse_capture};

    #[test]
    fn each_error_has_the_usual_parts() {
        let tests = tempfile::tempdir().unwrap();
        let empty = Case::all_in(tests.path()).unwrap_err();
        assert_eq!((empty.kind(), empty.code()), (ErrorKind::File, "test.file"));

        std::fs::create_dir(tests.path().join("case")).unwrap();
        for (name, text) in [("1.json", "[]"), ("2.json", "[}")] {
            std::fs::write(tests.path().join("case").join(name), text).unwrap();
        }
        let case = &Case::all_in(tests.path()).unwrap()[0];
        assert_eq!(case.compare("").unwrap_err().code(), "test.none_expected");

        let plan = Plan::compile(&parse_capture("capture A\n  key id").unwrap()).unwrap();
        let refused = (case.run(&plan, &Context::at(Timestamp::UNIX_EPOCH))).unwrap_err();
        assert_eq!(refused.code(), "snapshot.unreadable");
        assert!(refused.path().ends_with("2.json") && refused.hint().is_some());
        assert_eq!(refused.place().map(|it| it.column), Some(2));
    }
}

//! The oldest SQLite that will do, for a host that links the system's.

use super::error::Error;
use crate::ErrorKind;

/// 3.36.0 lets connections share a database in memory, and 3.35.0 brought our form of upsert.
const OLDEST: i32 = 3_036_000;

/// An older one would refuse our statements, which would look like a damaged file.
pub(super) fn check() -> Result<(), Error> {
    check_number(rusqlite::version_number())
}

fn check_number(linked: i32) -> Result<(), Error> {
    if linked >= OLDEST {
        return Ok(());
    }
    let dotted = |n: i32| format!("{}.{}.{}", n / 1_000_000, n / 1000 % 1000, n % 1000);
    let (linked, oldest) = (dotted(linked), dotted(OLDEST));
    Err(Error::new(
        ErrorKind::Storage,
        format!("this program has SQLite {linked}, and a state file needs {oldest} or later"),
        "upgrade the system's SQLite, or build with the feature `bundled`",
    ))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_an_older_sqlite_is_refused() {
        assert!(super::check_number(3_036_000).is_ok());
        let error = crate::Error::from(super::check_number(3_035_005).unwrap_err());
        assert_eq!(
            error.message(),
            "this program has SQLite 3.35.5, and a state file needs 3.36.0 or later"
        );
    }
}

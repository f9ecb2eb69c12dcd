//! Where a state is kept.

use std::fmt;
use std::path::Path;
#[cfg(feature = "sqlite")]
use std::path::PathBuf;

#[cfg(feature = "postgres")]
use crate::postgres::Place;
use crate::{Error, Log, Store};

/// Where a state is kept. It displays as its path, or as its capture and database.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Location {
    /// In a state file.
    #[cfg(feature = "sqlite")]
    File(PathBuf),
    /// In PostgreSQL.
    #[cfg(feature = "postgres")]
    Postgres(Place),
}

impl Location {
    /// Opens or creates the state for a run, which has it alone.
    pub fn store(&self) -> Result<Store, Error> {
        match self {
            #[cfg(feature = "sqlite")]
            Location::File(path) => Store::open(path),
            #[cfg(feature = "postgres")]
            Location::Postgres(place) => place.store(),
        }
    }

    /// Works on a copy in memory, and changes nothing. Deliveries get only the new events.
    pub fn dry_run(&self) -> Result<Store, Error> {
        match self {
            #[cfg(feature = "sqlite")]
            Location::File(path) => Store::dry_run(path),
            #[cfg(feature = "postgres")]
            Location::Postgres(place) => place.dry_run(),
        }
    }

    /// Opens the log of a state that must exist.
    pub fn log(&self) -> Result<Log, Error> {
        match self {
            #[cfg(feature = "sqlite")]
            Location::File(path) => Log::open(path),
            #[cfg(feature = "postgres")]
            Location::Postgres(place) => place.log(),
        }
    }

    /// Its file, if it is in one.
    pub fn file(&self) -> Option<&Path> {
        match self {
            #[cfg(feature = "sqlite")]
            Location::File(path) => Some(path),
            #[cfg(feature = "postgres")]
            Location::Postgres(_) => None,
        }
    }

    /// Which of its capture's shards it is, if that has several.
    pub fn shard(&self) -> Option<u32> {
        match self {
            #[cfg(feature = "sqlite")]
            Location::File(_) => None,
            #[cfg(feature = "postgres")]
            Location::Postgres(place) => place.shard(),
        }
    }

    /// The words that name it to a `cdl` command. They hold no password.
    pub fn arguments(&self) -> Vec<String> {
        match self {
            #[cfg(feature = "sqlite")]
            Location::File(path) => vec![path.to_string_lossy().into_owned()],
            #[cfg(feature = "postgres")]
            Location::Postgres(place) => {
                let database = place.database().to_string();
                let mut words = vec![database, "--capture".into(), place.capture().into()];
                if let Some(shard) = place.shard() {
                    words.extend(["--shard".into(), shard.to_string()]);
                }
                words
            }
        }
    }
}

#[cfg(feature = "sqlite")]
impl<P: Into<PathBuf>> From<P> for Location {
    fn from(path: P) -> Self {
        Location::File(path.into())
    }
}

#[cfg(feature = "postgres")]
impl From<Place> for Location {
    fn from(place: Place) -> Self {
        Location::Postgres(place)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            #[cfg(feature = "sqlite")]
            Location::File(path) => path.display().fmt(f),
            #[cfg(feature = "postgres")]
            Location::Postgres(place) => place.fmt(f),
        }
    }
}

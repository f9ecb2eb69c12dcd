//! Finding, recognising, creating and locking a state file.
//!
//! Only SQLite may open an existing state: closing any other handle on it would drop the locks
//! that SQLite holds for this whole process.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;
use std::{io, thread};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::checkpoint::Checkpoint;
use super::error::Error;
use super::files::{private, remove, sync_folder_of};
use super::lock::{self, RunLock};
use super::schema::{self, APPLICATION_ID, FORMAT, PAGE_BYTES};
use super::{documents, version};
use crate::ErrorKind;
use crate::backend::{Lease, Notice};
use crate::side_files::{SIDE_FILES, beside};

/// A writer looks this often for another's commit to end, and gives up after about two minutes.
const BUSY_PAUSE: Duration = Duration::from_micros(500);
const BUSY_TRIES: i32 = 200_000;
/// A commit keeps this much in memory before it writes pages that it may have to write again.
const SPILL_BYTES: i32 = 32 << 20;
/// SQLite's own size for its cache, which is enough for reading.
const CACHE_BYTES: i32 = 2 << 20;
/// The write-ahead log is copied into the file once it is this large.
const CHECKPOINT_BYTES: i32 = 32 << 20;
const FRUGAL_CHECKPOINT_BYTES: i32 = 1 << 20;

/// A connection to a state.
#[derive(Debug)]
pub(crate) struct Database {
    // Declared first, so that they end before the lock goes.
    pub(super) checkpoint: Checkpoint,
    connection: Mutex<Connection>,
    origin: Arc<Origin>,
    /// Whether it keeps its write-ahead log short, and no page or statement between transactions.
    pub(super) is_frugal: bool,
}

#[derive(Debug)]
enum Origin {
    File {
        path: PathBuf,
        lock: Option<Arc<RunLock>>,
    },
    /// A dry run's copy, by its URI.
    Memory(String),
}

impl Database {
    /// Opens a state that must exist, and takes no lock.
    pub(crate) fn open(path: &Path) -> Result<Self, Error> {
        version::check()?;
        let path = existing(path)?.ok_or_else(|| {
            let message = format!("there is no state file at {}", path.display());
            Error::new(
                ErrorKind::Missing,
                message,
                "the state of NAME.cdl is usually NAME.db, and its first run makes it",
            )
        })?;
        Database::connect(Arc::new(Origin::File { path, lock: None }))
    }

    /// Opens or creates a state, and takes the lock that one run at a time may hold.
    pub(crate) fn open_locked(given: &Path) -> Result<Self, Error> {
        version::check()?;
        let path = match existing(given)? {
            Some(path) => path,
            None => std::path::absolute(given).map_err(|cause| Error::at_path(given, cause))?,
        };
        let lock = RunLock::take(&path)?;
        if !path
            .try_exists()
            .map_err(|cause| Error::at_path(&path, cause))?
        {
            lock.announce(&mut |notice| *notice = Notice::default())?;
            create(&path)?;
        }
        let database = Database::connect(Arc::new(Origin::File {
            path,
            lock: Some(Arc::new(lock)),
        }))?;
        // A backup that `VACUUM INTO` made has lost this setting.
        database.sql().pragma_update(None, "journal_mode", "WAL")?;
        Ok(database)
    }

    /// Copies what a state knows into memory. A missing state knows nothing.
    pub(crate) fn copy_of(path: &Path) -> Result<Self, Error> {
        static COPIES: AtomicU64 = AtomicU64::new(0);
        version::check()?;
        let uri = format!(
            "file:/cdl-{}?vfs=memdb",
            COPIES.fetch_add(1, Ordering::Relaxed)
        );
        let copy = Database::connect(Arc::new(Origin::Memory(uri)))?;
        schema::initialise(&copy.sql())?;
        if let Some(path) = existing(path)? {
            schema::copy_known(&Database::open(&path)?.sql(), &copy.sql())?;
        }
        Ok(copy)
    }

    /// Another connection to the same state, which shares the lock.
    pub(super) fn reconnect(&self) -> Result<Self, Error> {
        let mut other = Database::connect(Arc::clone(&self.origin))?;
        other.is_frugal = self.is_frugal;
        Ok(other)
    }

    /// The run lock, if this connection shares it.
    pub(super) fn lock(&self) -> Option<&Arc<RunLock>> {
        match &*self.origin {
            Origin::File { lock, .. } => lock.as_ref(),
            Origin::Memory(_) => None,
        }
    }

    /// What the run that has the state tells others, or what a dead one has left.
    pub(super) fn notice(&self) -> Result<Notice, Error> {
        match &*self.origin {
            Origin::File { path, .. } => {
                lock::probe(path).map_err(|cause| Error::at_path(path, cause))
            }
            Origin::Memory(_) => Ok(Notice::default()),
        }
    }

    pub(super) fn is_copy(&self) -> bool {
        matches!(*self.origin, Origin::Memory(_))
    }

    pub(super) fn folder(&self) -> Option<&Path> {
        match &*self.origin {
            Origin::File { path, .. } => path.parent(),
            Origin::Memory(_) => None,
        }
    }

    /// The threads of an observation take turns with it.
    pub(super) fn sql(&self) -> MutexGuard<'_, Connection> {
        crate::lock(&self.connection)
    }

    /// Runs a statement that has no parameters and gives no rows.
    pub(super) fn execute(&self, statement: &str) -> Result<(), Error> {
        self.sql().prepare_cached(statement)?.execute([])?;
        Ok(())
    }

    /// Says whether this connection's commits also copy a long write-ahead log into the file.
    pub(super) fn set_checkpoints(&self, wanted: bool) -> Result<(), Error> {
        let pages = match (wanted, self.is_frugal) {
            (false, _) => 0,
            (true, false) => CHECKPOINT_BYTES / PAGE_BYTES,
            (true, true) => FRUGAL_CHECKPOINT_BYTES / PAGE_BYTES,
        };
        Ok(self
            .sql()
            .pragma_update(None, "wal_autocheckpoint", pages)?)
    }

    /// The pages that a commit has changed count towards the cache. Once they fill it, any other
    /// page is read anew for each use.
    pub(super) fn make_room_for_commit(&self, wanted: bool) -> Result<(), Error> {
        let bytes = CACHE_BYTES + if wanted { SPILL_BYTES } else { 0 };
        Ok(self
            .sql()
            .pragma_update(None, "cache_size", bytes / PAGE_BYTES)?)
    }

    fn connect(origin: Arc<Origin>) -> Result<Self, Error> {
        #[allow(unused_mut, reason = "only a newer `rusqlite` needs it")]
        let mut connection = match &*origin {
            Origin::File { path, .. } => {
                let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
                Connection::open_with_flags(path, flags)?
            }
            Origin::Memory(uri) => Connection::open(uri)?,
        };
        connection.busy_handler(Some(|tries| {
            thread::sleep(BUSY_PAUSE);
            tries < BUSY_TRIES
        }))?;
        if let Origin::File { path, .. } = &*origin {
            check(&connection, path)?;
        }
        connection.set_prepared_statement_cache_capacity(64);
        connection.execute_batch(&format!(
            "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA cache_spill = {};
             PRAGMA journal_size_limit = {};",
            SPILL_BYTES / PAGE_BYTES,
            CHECKPOINT_BYTES * 2,
        ))?;
        let database = Database {
            checkpoint: Checkpoint::default(),
            connection: Mutex::new(connection),
            origin,
            is_frugal: false,
        };
        database.set_checkpoints(true)?;
        Ok(database)
    }
}

/// The real path of the file, if there is one. It is an error if that is plainly not our state.
fn existing(given: &Path) -> Result<Option<PathBuf>, Error> {
    let failed = |cause| Error::at_path(given, cause);
    // A link to nowhere is an error, not a first run.
    match fs::symlink_metadata(given) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        other => other.map_err(failed)?,
    };
    let path = fs::canonicalize(given).map_err(failed)?;
    let metadata = fs::metadata(&path).map_err(failed)?;
    if !metadata.is_file() {
        return Err(foreign(given));
    }
    if metadata.len() == 0 {
        return Err(Error::damaged(format_args!("{} is empty", given.display())));
    }
    // As immutable, SQLite makes no side file and replays no journal. It also sees a checkpoint
    // that is under way as damage, so damage is left for `check` to judge.
    let encoded = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let probe = Connection::open_with_flags(format!("file:{encoded}?immutable=1"), flags)?;
    match recognise(&probe, given) {
        Err(error) if error.kind() != ErrorKind::Damaged => Err(error),
        _ => Ok(Some(path)),
    }
}

/// Refuses a file that we must not write to, and leaves it as it is.
fn check(db: &Connection, path: &Path) -> Result<(), Error> {
    let checked = recognise(db, path)
        .and_then(|()| documents::captured(db))
        .and_then(|_| documents::delivered(db));
    let has_journal = fs::metadata(beside(path, "-wal")).is_ok_and(|journal| journal.len() > 0);
    if checked.is_err() && has_journal {
        db.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    }
    checked.map(drop)
}

fn recognise(db: &Connection, path: &Path) -> Result<(), Error> {
    let number = |name| db.pragma_query_value(None, name, |row| row.get::<_, i32>(0));
    let application = match number("application_id") {
        Err(error) if error.sqlite_error_code() == Some(ErrorCode::NotADatabase) => 0,
        other => other?,
    };
    if application != APPLICATION_ID {
        return Err(foreign(path));
    }
    match number("user_version")? {
        1..=FORMAT => Ok(()),
        format if format > FORMAT => Err(Error::new(
            ErrorKind::Newer,
            format!(
                "{} has format {format}, and this version reads up to {FORMAT}",
                path.display()
            ),
            "upgrade CDL",
        )),
        format => Err(Error::damaged(format_args!("there is no format {format}"))),
    }
}

fn foreign(path: &Path) -> Error {
    Error::new(
        ErrorKind::Foreign,
        format!("{} is not a CDL state file", path.display()),
        "name another file as the state; if this was one, it is damaged, so restore it from a backup",
    )
}

/// Builds the state aside and renames it, so that a file under the real name is always whole.
fn create(path: &Path) -> Result<(), Error> {
    let failed = |cause| Error::at_path(path, cause);
    // SQLite would replay the journal of a deleted state into the new one.
    for suffix in SIDE_FILES.iter().filter(|&&suffix| suffix != "-lock") {
        remove(&beside(path, suffix)).map_err(failed)?;
    }
    let draft = beside(path, "-new");
    // SQLite gives its side files the permissions of the database.
    let file = private().create_new(true).open(&draft).map_err(failed)?;
    let db = Connection::open(&draft)?;
    db.pragma_update(None, "synchronous", "OFF")?;
    schema::initialise(&db)?;
    db.pragma_update(None, "journal_mode", "WAL")?;
    db.close().map_err(|(_, error)| error)?;
    file.sync_all().map_err(failed)?;
    drop(file);
    fs::rename(&draft, path)
        .and_then(|()| sync_folder_of(path))
        .map_err(failed)
}

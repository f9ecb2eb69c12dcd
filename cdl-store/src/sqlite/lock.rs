//! The lock that one run at a time holds on a state, and what that run tells other processes.
//!
//! What it tells is in a file of its own, not in the database, since it must be written when the
//! disk is full or the database is damaged.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use super::files::{private, remove, sync_folder_of};
use crate::backend::{Lease, Notice};
use crate::side_files::beside;
use crate::{Error, ErrorKind, LiveStatus};

/// Room for a trouble, even if JSON escapes every character.
const RESERVED_BYTES: usize = 8 << 10;
const PAUSE: Duration = Duration::from_millis(1);
/// How often a notice that does not parse is read, since its run may be writing it.
const READS: usize = 20;

/// How things stand for the state at this path, as any process can see.
pub(super) fn probe(state: &Path) -> io::Result<Notice> {
    let Some(lock) = if_present(File::open(beside(state, "-lock")))? else {
        return Ok(read(state)?.orphaned());
    };
    let Some(_shared) = Held::shared(&lock)? else {
        return read(state);
    };
    Ok(read(state)?.orphaned())
}

fn read(state: &Path) -> io::Result<Notice> {
    for _ in 0..READS {
        let Some(text) = if_present(fs::read(beside(state, "-run")))? else {
            break;
        };
        if let Ok(notice) = serde_json::from_slice(&text) {
            return Ok(notice);
        }
        thread::sleep(PAUSE);
    }
    Ok(Notice::default())
}

/// Overwrites the file in place, so that adding a trouble needs no new space.
fn write(notice: &Notice, state: &Path) -> io::Result<()> {
    let path = beside(state, "-run");
    if *notice == Notice::default() {
        return remove(&path);
    }
    let mut text = serde_json::to_vec(notice).expect("a notice is plain data");
    let awaits_trouble = |live: &LiveStatus| live.is_running && live.trouble.is_none();
    let room = match &notice.live {
        Some(live) if awaits_trouble(live) => RESERVED_BYTES,
        _ => 0,
    };
    let mut file = private().create(true).open(&path)?;
    let length = file.metadata()?.len() as usize;
    text.resize(length.max(text.len() + room), b' ');
    file.write_all(&text)?;
    // A power cut ends a live run as a kill does.
    if notice.live.is_some() {
        file.sync_data()?;
        sync_folder_of(&path)?;
    }
    Ok(())
}

fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// A shared lock, which can be had exactly when no run has the state.
struct Held<'a>(&'a File);

impl<'a> Held<'a> {
    fn shared(file: &'a File) -> io::Result<Option<Self>> {
        Ok(is_granted(file.try_lock_shared())?.then(|| Held(file)))
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        self.0.unlock().ok();
    }
}

fn is_granted(attempt: Result<(), TryLockError>) -> io::Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(cause)) => Err(cause),
    }
}

/// The operating system drops this lock when the process ends, however it ends.
#[derive(Debug)]
pub(super) struct RunLock {
    file: File,
    state: PathBuf,
    notice: Mutex<Notice>,
}

impl RunLock {
    pub(super) fn take(state: &Path) -> Result<Self, Error> {
        let failed = |cause| Error::at_path(state, cause);
        let file = private()
            .read(true)
            .create(true)
            .open(beside(state, "-lock"))
            .map_err(failed)?;
        while !is_granted(file.try_lock()).map_err(failed)? {
            if Held::shared(&file).map_err(failed)?.is_none() {
                return Err(Error::new(
                    ErrorKind::Locked,
                    format!("another run is using {}", state.display()),
                    "wait for it to end, or stop it; the lock goes with its process",
                ));
            }
            // Only a probe was in the way.
            thread::sleep(PAUSE);
        }
        let lock = RunLock {
            file,
            state: state.to_owned(),
            notice: Mutex::new(read(state).map_err(failed)?),
        };
        lock.announce(&mut |notice| *notice = std::mem::take(notice).orphaned())?;
        Ok(lock)
    }
}

impl Lease for RunLock {
    /// It writes only if `change` changes something.
    fn announce(&self, change: &mut dyn FnMut(&mut Notice)) -> Result<(), Error> {
        let mut told = crate::lock(&self.notice);
        let mut notice = told.clone();
        change(&mut notice);
        if notice != *told {
            write(&notice, &self.state).map_err(|cause| Error::at_path(&self.state, cause))?;
            *told = notice;
        }
        Ok(())
    }
}

impl Drop for RunLock {
    fn drop(&mut self) {
        // Closing is not enough while a child process that is being started shares the handle.
        self.file.unlock().ok();
    }
}

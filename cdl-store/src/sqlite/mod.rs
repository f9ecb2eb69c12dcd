//! A state in one SQLite file, whose layout `docs/state.md` describes. It is a stored format:
//! whatever an earlier version wrote must stay readable.

mod bad_messages;
mod bytes;
mod checkpoint;
mod directory;
mod documents;
mod error;
mod events;
mod files;
mod index;
mod inputs;
mod items;
mod key_changes;
mod lock;
mod open;
mod places;
mod reading;
mod schema;
mod spread;
mod table;
mod version;
mod writing;

use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use self::open::Database;
use self::reading::Reading;
use self::writing::Writing;
use crate::Error;
use crate::backend::{Backend, Lease, Reader, Writer};

impl Backend for Database {
    fn connect(&self) -> Result<Box<dyn Backend>, Error> {
        Ok(Box::new(self.reconnect()?))
    }

    fn read(&self) -> Result<Box<dyn Reader + '_>, Error> {
        Ok(Box::new(Reading::begin(self, "BEGIN")?))
    }

    fn write(&self) -> Result<Box<dyn Writer + '_>, Error> {
        Ok(Box::new(Writing::begin(self)?))
    }

    fn lease(&self) -> Option<Arc<dyn Lease>> {
        self.lock().map(|lock| Arc::clone(lock) as _)
    }

    fn be_frugal(&mut self) {
        self.is_frugal = true;
    }

    /// Beside the state, since the system's folder may be in memory, or on a disk that is less safe.
    fn spool_folder(&self) -> PathBuf {
        self.folder().map_or_else(std::env::temp_dir, PathBuf::from)
    }
}

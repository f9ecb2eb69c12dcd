//! The state as an observation sees it: the file, under a transaction's pending deltas.

use std::borrow::Cow;
use std::sync::{Mutex, PoisonError};

use cdl_eval::{ItemId, State, StateError};
use rusqlite::Connection;

use super::pending::Pending;
use crate::Error;
use crate::file::directory::{KEYS, VERSIONS, decode_id};
use crate::file::documents::{Captured, Document};
use crate::file::items::Fetched;
use crate::file::{Database, index, places};

#[derive(Debug)]
pub(super) struct View<'a> {
    db: Mutex<&'a mut Database>,
    pub(super) pending: Pending,
}

impl<'a> View<'a> {
    pub(super) fn new(db: &'a mut Database) -> Self {
        View {
            db: Mutex::new(db),
            pending: Pending::default(),
        }
    }

    /// All reads share one SQLite transaction, since starting one costs system calls.
    fn stored<T>(&self, read: impl FnOnce(&Connection) -> Result<T, Error>) -> Result<T, Error> {
        let database = self.db.lock().unwrap_or_else(PoisonError::into_inner);
        let db = &database.connection;
        if db.is_autocommit() {
            db.execute_batch("BEGIN")?;
        }
        read(db)
    }

    /// Ends the reading, and lends the connection for a commit.
    pub(super) fn stop_reading(&mut self) -> Result<&Database, Error> {
        let database = self.db.get_mut().unwrap_or_else(PoisonError::into_inner);
        let db = &database.connection;
        if !db.is_autocommit() {
            db.execute_batch("ROLLBACK")?;
        }
        Ok(database)
    }

    pub(super) fn current_head(&self) -> Result<Option<String>, Error> {
        match self.pending.head() {
            Some(head) => Ok(Some(head.to_owned())),
            None => Ok(self.stored(Captured::load)?.head),
        }
    }
}

impl Drop for View<'_> {
    fn drop(&mut self) {
        // If this fails, the next view tries again.
        self.stop_reading().ok();
    }
}

impl State for View<'_> {
    fn head(&self) -> Result<Option<String>, StateError> {
        Ok(self.current_head()?)
    }

    fn read(&self, ids: &[ItemId], each: &mut dyn FnMut(ItemId, &[u8])) -> Result<(), StateError> {
        let mut stored = Vec::with_capacity(ids.len());
        for &id in ids {
            match self.pending.record(id) {
                Some(record) => each(id, record),
                None => stored.push(id),
            }
        }
        Ok(self
            .stored(|db| Fetched::new(db, &stored))?
            .for_each(each)?)
    }

    fn find(&self, key: &str) -> Result<Option<ItemId>, StateError> {
        if let Some(id) = self.pending.id(key) {
            return Ok(id);
        }
        Ok(self.stored(|db| KEYS.get(db, key)?.as_deref().map(decode_id).transpose())?)
    }

    fn ids(&self) -> Result<Vec<ItemId>, StateError> {
        let mut ids = self.stored(places::all_ids)?;
        self.pending.correct_ids(&mut ids);
        Ok(ids)
    }

    fn index(&self) -> Result<Vec<Cow<'_, [u8]>>, StateError> {
        let (is_cleared, later) = self.pending.index();
        let stored = if is_cleared {
            Vec::new()
        } else {
            self.stored(index::read)?
        };
        Ok(stored
            .into_iter()
            .map(Cow::from)
            .chain(later.map(Cow::from))
            .collect())
    }

    fn version(&self, key: &str) -> Result<Option<String>, StateError> {
        if let Some(version) = self.pending.version(key) {
            return Ok(Some(version.clone()));
        }
        Ok(self
            .stored(|db| VERSIONS.get(db, key))?
            .map(String::from_utf8)
            .transpose()?)
    }
}

//! One moment of the file.

use std::borrow::Cow;
use std::sync::{Mutex, MutexGuard};

use cdl_eval::outbox::EventId;
use cdl_eval::{ItemId, State, StateError};
use rusqlite::Connection;

use super::bytes::malformed;
use super::directory::{KEYS, KeyBlock, VERSIONS, decode_id};
use super::items::Fetched;
use super::{Database, bad_messages, documents, events, index, inputs, places, schema};
use crate::backend::{Batch, Captured, Delivered, EachVersions, Notice, Reader};
use crate::{BadMessage, Error};

/// An SQLite transaction, which is rolled back unless something commits it.
#[derive(Debug)]
pub(super) struct Reading<'a> {
    pub(super) database: &'a Database,
    event_ids: Mutex<events::Ids>,
    places: Mutex<places::ReadRows>,
    last_of_keys: Mutex<Option<KeyBlock>>,
    last_of_versions: Mutex<Option<KeyBlock>>,
}

impl<'a> Reading<'a> {
    pub(super) fn begin(database: &'a Database, statement: &str) -> Result<Self, Error> {
        let reading = Reading {
            database,
            event_ids: Mutex::default(),
            places: Mutex::default(),
            last_of_keys: Mutex::default(),
            last_of_versions: Mutex::default(),
        };
        // In case the last one could not.
        reading.roll_back()?;
        database.execute(statement)?;
        Ok(reading)
    }

    pub(super) fn db(&self) -> MutexGuard<'a, Connection> {
        self.database.sql()
    }

    fn roll_back(&self) -> Result<(), Error> {
        if !self.db().is_autocommit() {
            self.database.execute("ROLLBACK")?;
        }
        Ok(())
    }
}

impl Drop for Reading<'_> {
    fn drop(&mut self) {
        self.roll_back().ok();
        if self.database.is_frugal {
            let db = self.db();
            db.flush_prepared_statement_cache();
            db.execute_batch("PRAGMA shrink_memory").ok();
        }
    }
}

impl State for Reading<'_> {
    fn head(&self) -> Result<Option<String>, StateError> {
        Ok(self.captured()?.head)
    }

    fn read(&self, ids: &[ItemId], each: &mut dyn FnMut(ItemId, &[u8])) -> Result<(), StateError> {
        let fetched = Fetched::new(&self.db(), &mut crate::lock(&self.places), ids)?;
        Ok(fetched.for_each(each)?)
    }

    fn find(&self, key: &str) -> Result<Option<ItemId>, StateError> {
        Ok(self.find_all(&[key])?.pop().flatten())
    }

    fn find_all(&self, keys: &[&str]) -> Result<Vec<Option<ItemId>>, StateError> {
        let last = &mut crate::lock(&self.last_of_keys);
        Ok(KEYS.get_all(&self.db(), keys, last, decode_id)?)
    }

    fn ids(&self) -> Result<Vec<ItemId>, StateError> {
        Ok(places::all_ids(&self.db())?)
    }

    fn index(&self) -> Result<Vec<Cow<'_, [u8]>>, StateError> {
        Ok(index::read(&self.db())?
            .into_iter()
            .map(Cow::from)
            .collect())
    }

    fn version(&self, key: &str) -> Result<Option<String>, StateError> {
        Ok(self.versions(&[key])?.pop().flatten())
    }

    fn versions(&self, keys: &[&str]) -> Result<Vec<Option<String>>, StateError> {
        let last = &mut crate::lock(&self.last_of_versions);
        Ok(VERSIONS.get_all(&self.db(), keys, last, text)?)
    }
}

fn text(bytes: &[u8]) -> Result<String, super::error::Error> {
    String::from_utf8(bytes.to_vec()).map_err(|_| malformed())
}

impl Reader for Reading<'_> {
    fn captured(&self) -> Result<Captured, Error> {
        Ok(documents::captured(&self.db())?)
    }

    fn delivered(&self) -> Result<Delivered, Error> {
        Ok(documents::delivered(&self.db())?)
    }

    fn notice(&self) -> Result<Notice, Error> {
        Ok(self.database.notice()?)
    }

    /// A dry run's events are never stored, so they have no ids.
    fn fill(&self, batch: &mut Batch, last: u64) -> Result<(), Error> {
        Ok(events::fill(
            &self.db(),
            batch,
            last,
            !self.database.is_copy(),
        )?)
    }

    fn event_id(&self, seq: u64) -> Result<Option<EventId>, Error> {
        let mut ids = crate::lock(&self.event_ids);
        Ok(Some(ids.get(&self.db(), seq)?))
    }

    fn all_versions(&self, each: &mut EachVersions<'_>) -> Result<(), Error> {
        const AT_A_TIME: usize = 4096;
        let mut some = Vec::new();
        VERSIONS.scan(&self.db(), |key, value| {
            some.push((text(key)?, text(value)?));
            if some.len() == AT_A_TIME {
                each(std::mem::take(&mut some))?;
            }
            Ok(())
        })?;
        each(some)
    }

    fn inputs(&self) -> Result<Vec<u64>, Error> {
        Ok(inputs::read(&self.db())?)
    }

    fn bad_message_after(&self, after: u64) -> Result<Option<(u64, BadMessage)>, Error> {
        let found = bad_messages::first_from(&self.db(), after.cast_signed() + 1)?;
        Ok(found.map(|(id, message)| (id.cast_unsigned(), message)))
    }

    fn last_bad_message(&self) -> Result<Option<(u64, BadMessage)>, Error> {
        let db = self.db();
        let count = bad_messages::count(&db)?;
        Ok(bad_messages::last(&db)?.map(|last| (count, last)))
    }

    fn verify(&self) -> Result<(), Error> {
        Ok(schema::verify(&self.db())?)
    }
}

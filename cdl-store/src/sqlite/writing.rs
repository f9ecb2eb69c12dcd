//! One commit to the file.

use cdl_eval::ItemWrite;
use cdl_time::Timestamp;

use super::directory::VERSIONS;
use super::items::Items;
use super::key_changes::KeyChanges;
use super::reading::Reading;
use super::{Database, bad_messages, documents, events, index, inputs, schema};
use crate::backend::{Captured, Delivered, Part, Reader, Writer, key_changes};
use crate::{BadMessage, Error};

/// With fewer items and events than this, a commit does its own checkpoint.
const LARGE_COMMIT: usize = 20_000;
/// With fewer than this, the pages that it changes fit the usual cache.
const MIDDLING_COMMIT: usize = 1_000;

#[derive(Debug)]
pub(super) struct Writing<'a> {
    reading: Reading<'a>,
    /// From the first part on.
    items: Option<Items>,
    keys: KeyChanges,
    size: usize,
}

impl<'a> Writing<'a> {
    pub(super) fn begin(database: &'a Database) -> Result<Self, Error> {
        database.checkpoint.wait();
        Ok(Writing {
            reading: Reading::begin(database, "BEGIN IMMEDIATE")?,
            items: None,
            keys: KeyChanges::default(),
            size: 0,
        })
    }
}

impl Drop for Writing<'_> {
    fn drop(&mut self) {
        if self.size >= MIDDLING_COMMIT {
            self.reading.database.make_room_for_commit(false).ok();
        }
    }
}

impl Writer for Writing<'_> {
    fn reader(&self) -> &dyn Reader {
        &self.reading
    }

    fn apply(&mut self, part: Part) -> Result<(), Error> {
        let records: Vec<_> = (part.writes().into_iter())
            .map(|(id, write)| (id, write.map(ItemWrite::record)))
            .collect();
        let was_small = self.size < MIDDLING_COMMIT;
        self.size += records.len() + part.events.len();
        if was_small && self.size >= MIDDLING_COMMIT {
            self.reading.database.make_room_for_commit(true)?;
        }
        let db = &*self.reading.db();
        let items = match &mut self.items {
            Some(items) => items,
            None => {
                schema::upgrade(db)?;
                self.items.insert(Items::new(documents::queue(db)?))
            }
        };
        events::append(db, &part, || {
            items.apply(db, &records)?;
            for delta in &part.deltas {
                key_changes(delta).try_for_each(|(key, id)| self.keys.add(db, key, id))?;
            }
            let versions = part
                .versions()
                .into_iter()
                .map(|(key, text)| (key, Some(text)));
            VERSIONS.apply(db, &versions.collect::<Vec<_>>())?;
            index::apply(db, &part.deltas)
        })?;
        Ok(())
    }

    fn save_captured(&mut self, captured: Captured) -> Result<(), Error> {
        let db = &*self.reading.db();
        let queue = match self.items.take() {
            Some(items) => items.finish(db)?,
            None => documents::queue(db)?,
        };
        self.keys.store(db)?;
        Ok(documents::save_captured(db, &captured, &queue)?)
    }

    fn save_delivered(&mut self, delivered: Delivered) -> Result<(), Error> {
        Ok(documents::save_delivered(&self.reading.db(), &delivered)?)
    }

    fn delete_events(&mut self, seq: u64) -> Result<(), Error> {
        Ok(events::delete_through(&self.reading.db(), seq)?)
    }

    fn add_inputs(&mut self, marks: &[u64]) -> Result<(), Error> {
        Ok(inputs::append(&self.reading.db(), marks)?)
    }

    fn clear_inputs(&mut self) -> Result<(), Error> {
        Ok(inputs::clear(&self.reading.db())?)
    }

    fn add_bad_message(&mut self, message: BadMessage) -> Result<(), Error> {
        Ok(bad_messages::append(&self.reading.db(), &message)?)
    }

    fn delete_bad_messages(&mut self, time: Timestamp) -> Result<u64, Error> {
        Ok(bad_messages::prune(&self.reading.db(), time)?)
    }

    fn commit(self: Box<Self>) -> Result<(), Error> {
        let (database, is_large) = (self.reading.database, self.size >= LARGE_COMMIT);
        database.set_checkpoints(!is_large)?;
        database.execute("COMMIT")?;
        // The commit is durable already, and a later checkpoint makes up for one that fails.
        if is_large && let Ok(own) = database.reconnect() {
            let copy = move || drop(own.sql().query_row("PRAGMA wal_checkpoint", [], |_| Ok(())));
            database.checkpoint.start(copy);
        }
        Ok(())
    }
}

//! The tables whose rows are a number and a sealed body.

use std::ops::ControlFlow;

use rusqlite::Connection;

use super::bytes::{self, Reader};
use super::error::Error;

/// SQLite's integers are signed; ours never reach the sign bit.
pub(super) type RowId = i64;

#[derive(Debug)]
pub(super) struct Table {
    name: &'static str,
    select_one: &'static str,
    select_from: &'static str,
    replace: &'static str,
    delete_range: &'static str,
}

macro_rules! table {
    ($name:literal) => {
        Table {
            name: $name,
            select_one: concat!("SELECT body FROM ", $name, " WHERE id = ?"),
            select_from: concat!("SELECT id, body FROM ", $name, " WHERE id >= ? ORDER BY id"),
            replace: concat!(
                "INSERT INTO ",
                $name,
                " VALUES (?, ?) ON CONFLICT DO UPDATE SET body = excluded.body"
            ),
            delete_range: concat!("DELETE FROM ", $name, " WHERE id BETWEEN ? AND ?"),
        }
    };
}

pub(super) const DOCUMENTS: Table = table!("documents");
pub(super) const ITEMS: Table = table!("items");
pub(super) const PLACES: Table = table!("places");
pub(super) const EVENTS: Table = table!("events");
pub(super) const BAD_MESSAGES: Table = table!("bad_messages");

/// A row that is ready to be stored.
#[derive(Debug)]
pub(super) struct Sealed {
    id: RowId,
    row: Vec<u8>,
}

impl Sealed {
    pub(super) fn new(id: RowId, body: Vec<u8>) -> Self {
        Sealed {
            id,
            row: bytes::seal(&id.to_le_bytes(), body),
        }
    }
}

impl Table {
    /// Gives `read` the row's checked body, if there is such a row.
    pub(super) fn get<T>(
        &self,
        db: &Connection,
        id: RowId,
        read: impl FnOnce(Reader<'_>) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        let mut select = db.prepare_cached(self.select_one)?;
        let mut rows = select.query([id])?;
        let Some(row) = rows.next()? else {
            return Ok(None);
        };
        read(bytes::unseal(
            self.name,
            &id.to_le_bytes(),
            row.get_ref(0)?.as_blob()?,
        )?)
        .map(Some)
    }

    /// Gives `each` the checked rows from `first` on, in order, until it breaks.
    pub(super) fn scan(
        &self,
        db: &Connection,
        first: RowId,
        mut each: impl FnMut(RowId, Reader<'_>) -> Result<ControlFlow<()>, Error>,
    ) -> Result<(), Error> {
        let mut select = db.prepare_cached(self.select_from)?;
        let mut rows = select.query([first])?;
        while let Some(row) = rows.next()? {
            let id: RowId = row.get(0)?;
            let body = bytes::unseal(self.name, &id.to_le_bytes(), row.get_ref(1)?.as_blob()?)?;
            if each(id, body)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    pub(super) fn put(&self, db: &Connection, sealed: &Sealed) -> Result<(), Error> {
        db.prepare_cached(self.replace)?
            .execute((sealed.id, &sealed.row))?;
        Ok(())
    }

    /// Deletes the rows from `first` to `last`, both included.
    pub(super) fn delete(&self, db: &Connection, first: RowId, last: RowId) -> Result<(), Error> {
        db.prepare_cached(self.delete_range)?
            .execute([first, last])?;
        Ok(())
    }

    pub(super) fn missing_row(&self) -> Error {
        bytes::missing_row(self.name)
    }
}

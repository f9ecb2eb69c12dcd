//! The tables: making, copying and checking them all.

use rusqlite::Connection;
use rusqlite::types::ValueRef;

use super::directory::{KEYS, VERSIONS};
use super::error::Error;
use super::items::Queue;
use super::{documents, events, items, places, table};
use crate::backend::{Batch, Captured, Delivered};

/// SQLite's `application_id`: `CDLS` in ASCII.
pub(super) const APPLICATION_ID: i32 = i32::from_be_bytes(*b"CDLS");
/// SQLite's `user_version`. Format 1 has the same tables, so its first new delta makes it format 2.
pub(super) const FORMAT: i32 = 2;
/// Smaller pages slow a large commit down, and larger ones a small commit.
pub(super) const PAGE_BYTES: i32 = 16 << 10;

const SCHEMA: &str = "
    CREATE TABLE documents (id INTEGER PRIMARY KEY, body BLOB NOT NULL);
    CREATE TABLE items (id INTEGER PRIMARY KEY, body BLOB NOT NULL);
    CREATE TABLE places (id INTEGER PRIMARY KEY, body BLOB NOT NULL);
    CREATE TABLE keys (id BLOB NOT NULL UNIQUE, body BLOB NOT NULL);
    CREATE TABLE versions (id BLOB NOT NULL UNIQUE, body BLOB NOT NULL);
    CREATE TABLE index_blocks (id INTEGER PRIMARY KEY, body BLOB NOT NULL);
    CREATE TABLE events (id INTEGER PRIMARY KEY, body BLOB NOT NULL);
    CREATE TABLE bad_messages (id INTEGER PRIMARY KEY, body BLOB NOT NULL);
";

/// The tables that an observation reads.
const OBSERVED_TABLES: [&str; 6] = [
    "documents",
    "items",
    "places",
    "keys",
    "versions",
    "index_blocks",
];

/// Marks a file of an older format as ours.
pub(super) fn upgrade(db: &Connection) -> Result<(), Error> {
    if db.pragma_query_value(None, "user_version", |row| row.get::<_, i32>(0))? < FORMAT {
        db.pragma_update(None, "user_version", FORMAT)?;
    }
    Ok(())
}

/// Turns an empty database into an empty state.
pub(super) fn initialise(db: &Connection) -> Result<(), Error> {
    db.pragma_update(None, "page_size", PAGE_BYTES)?;
    let db = db.unchecked_transaction()?;
    db.pragma_update(None, "application_id", APPLICATION_ID)?;
    db.pragma_update(None, "user_version", FORMAT)?;
    db.execute_batch(SCHEMA)?;
    documents::save_captured(&db, &Captured::default(), &Queue::default())?;
    documents::save_delivered(&db, &Delivered::default())?;
    KEYS.create(&db)?;
    VERSIONS.create(&db)?;
    Ok(db.commit()?)
}

/// Copies what is known into the empty state `copy`, whose log then starts after the last event.
pub(super) fn copy_known(original: &Connection, copy: &Connection) -> Result<(), Error> {
    let (original, copy) = (
        original.unchecked_transaction()?,
        copy.unchecked_transaction()?,
    );
    for table in OBSERVED_TABLES {
        let mut select = original.prepare(&format!("SELECT id, body FROM {table}"))?;
        let mut replace = copy.prepare(&format!("REPLACE INTO {table} VALUES (?, ?)"))?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            let body = row.get_ref(1)?.as_bytes()?;
            match row.get_ref(0)? {
                ValueRef::Integer(id) => replace.execute((id, body))?,
                key => replace.execute((key.as_blob()?, body))?,
            };
        }
    }
    let pruned = documents::captured(&copy)?.last_seq;
    documents::save_delivered(
        &copy,
        &Delivered {
            pruned,
            ..Delivered::default()
        },
    )?;
    Ok(copy.commit()?)
}

/// Reads all that the file holds but the index, which is checked whenever it is used.
pub(super) fn verify(db: &Connection) -> Result<(), Error> {
    let verdict: String = db.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
    if verdict != "ok" {
        return Err(Error::damaged(verdict.lines().last().unwrap_or_default()));
    }
    let captured = documents::captured(db)?;
    let ids = places::all_ids(db)?;
    let summary = captured
        .head
        .as_deref()
        .map(cdl_eval::Summary::from_head)
        .transpose()
        .map_err(crate::Error::from)?;
    if ids.len() as u64 != summary.map_or(0, |summary| summary.items) {
        return Err(table::PLACES.missing_row());
    }
    for ids in ids.chunks(1024) {
        items::Fetched::new(db, &mut Default::default(), ids)?.for_each(&mut |_, _| {})?;
    }
    for table in [table::DOCUMENTS, table::ITEMS, table::BAD_MESSAGES] {
        table.scan(db, 0, |_, _| Ok(std::ops::ControlFlow::Continue(())))?;
    }
    let mut seq = documents::delivered(db)?.pruned;
    while seq < captured.last_seq {
        let mut batch = Batch::after(seq);
        events::fill(db, &mut batch, captured.last_seq, false)?;
        seq = batch.last_seq();
    }
    KEYS.scan(db, |_, _| Ok(()))?;
    VERSIONS.scan(db, |_, _| Ok(()))
}

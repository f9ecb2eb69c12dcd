//! The marks of the inputs that the last command went through.
//!
//! Each commit adds a row of its own to `documents`, so a long list slows no commit down.

use std::ops::ControlFlow;

use rusqlite::Connection;

use super::error::Error;
use super::table::{DOCUMENTS, RowId, Sealed};

const FIRST_ROW: RowId = 1000;

pub(super) fn read(db: &Connection) -> Result<Vec<u64>, Error> {
    let mut marks = Vec::new();
    DOCUMENTS.scan(db, FIRST_ROW, |_, body| {
        marks.extend(body.0.as_chunks().0.iter().copied().map(u64::from_le_bytes));
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(marks)
}

pub(super) fn clear(db: &Connection) -> Result<(), Error> {
    DOCUMENTS.delete(db, FIRST_ROW, RowId::MAX)
}

pub(super) fn append(db: &Connection, marks: &[u64]) -> Result<(), Error> {
    if marks.is_empty() {
        return Ok(());
    }
    let mut select = db.prepare_cached("SELECT max(id) FROM documents")?;
    let last: RowId = select.query_row([], |row| row.get(0))?;
    let body = marks.iter().flat_map(|mark| mark.to_le_bytes()).collect();
    DOCUMENTS.put(db, &Sealed::new(FIRST_ROW.max(last + 1), body))
}

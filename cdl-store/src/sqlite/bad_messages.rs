//! Messages that could not be taken, with their causes.

use std::ops::ControlFlow;

use cdl_time::Timestamp;
use rusqlite::Connection;

use super::bytes::{Reader, put_bytes, put_step};
use super::error::Error;
use super::table::{BAD_MESSAGES, RowId, Sealed};
use crate::BadMessage;

fn last_id(db: &Connection) -> Result<RowId, Error> {
    let mut select = db.prepare_cached("SELECT coalesce(max(id), 0) FROM bad_messages")?;
    Ok(select.query_row([], |row| row.get(0))?)
}

pub(super) fn append(db: &Connection, message: &BadMessage) -> Result<(), Error> {
    let mut body = Vec::new();
    put_step(&mut body, 0, message.at.as_millis());
    put_bytes(&mut body, message.position.as_bytes());
    put_bytes(&mut body, message.cause.as_bytes());
    put_bytes(&mut body, &message.body);
    BAD_MESSAGES.put(db, &Sealed::new(last_id(db)? + 1, body))
}

fn decode(mut body: Reader<'_>) -> Result<BadMessage, Error> {
    Ok(BadMessage {
        at: body.time(Timestamp::UNIX_EPOCH)?,
        position: body.text()?.to_owned(),
        cause: body.text()?.to_owned(),
        body: body.bytes()?.to_vec(),
    })
}

pub(super) fn count(db: &Connection) -> Result<u64, Error> {
    let count: i64 = db.query_row("SELECT count(*) FROM bad_messages", [], |row| row.get(0))?;
    Ok(count.cast_unsigned())
}

pub(super) fn last(db: &Connection) -> Result<Option<BadMessage>, Error> {
    BAD_MESSAGES.get(db, last_id(db)?, decode)
}

/// The first message from `id` on, and its id.
pub(super) fn first_from(db: &Connection, id: RowId) -> Result<Option<(RowId, BadMessage)>, Error> {
    let mut first = None;
    BAD_MESSAGES.scan(db, id, |id, body| {
        first = Some((id, decode(body)?));
        Ok(ControlFlow::Break(()))
    })?;
    Ok(first)
}

/// Deletes the oldest messages, as far as the first that is not from before `time`.
pub(super) fn prune(db: &Connection, time: Timestamp) -> Result<u64, Error> {
    let (mut last, mut count) = (0, 0);
    BAD_MESSAGES.scan(db, 0, |id, mut body| {
        if body.time(Timestamp::UNIX_EPOCH)? >= time {
            return Ok(ControlFlow::Break(()));
        }
        (last, count) = (id, count + 1);
        Ok(ControlFlow::Continue(()))
    })?;
    BAD_MESSAGES.delete(db, 0, last)?;
    Ok(count)
}

//! The event log, in compressed blocks. A block's id is its first event's `seq`.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::thread;

use cdl_eval::Event;
use cdl_eval::outbox::{Entry, EventId};
use cdl_time::Timestamp;
use rusqlite::Connection;

use super::bytes::{Reader, malformed, put_bytes, put_compressed, put_number, put_step, runs};
use super::error::Error;
use super::spread::spread;
use super::table::{EVENTS, RowId, Sealed};
use crate::backend::{Batch, Part};

const BLOCK_BYTES: usize = 48 << 10;
/// How many events a thread cuts into blocks at a time.
const EVENTS_PER_JOB: usize = 2048;

/// Appends a part's events. Runs `meanwhile` while other threads compress them.
pub(super) fn append(
    db: &Connection,
    part: &Part,
    meanwhile: impl FnOnce() -> Result<(), Error>,
) -> Result<(), Error> {
    let (events, seed) = (&part.events, part.seed);
    let firsts = (part.first_seq..).step_by(EVENTS_PER_JOB);
    let jobs: Vec<_> = firsts.zip(events.chunks(EVENTS_PER_JOB)).collect();
    let encode_job = |&(mut first, events): &(u64, &[Event])| {
        let weigh = |event: &Event| Entry::new(event, 0).texts().map(str::len).iter().sum();
        let mut rows = Vec::new();
        for run in runs(events, BLOCK_BYTES, weigh) {
            let entries = (first..)
                .zip(run)
                .map(|(seq, event)| Entry::new(event, seq));
            rows.push(encode(first, seed, entries));
            first += run.len() as u64;
        }
        rows
    };
    thread::scope(|scope| {
        let mut rows = spread(scope, &jobs, 1, encode_job).flatten();
        meanwhile()?;
        rows.try_for_each(|row| EVENTS.put(db, &row))
    })
}

fn encode<'a>(first: u64, seed: u128, entries: impl Iterator<Item = Entry<'a>>) -> Sealed {
    let (mut list, mut text) = (Vec::new(), Vec::with_capacity(BLOCK_BYTES * 2));
    let mut previous = Timestamp::UNIX_EPOCH;
    for entry in entries {
        put_step(
            &mut list,
            previous.as_millis(),
            entry.occurred().as_millis(),
        );
        previous = entry.occurred();
        for part in entry.texts() {
            put_number(&mut list, part.len() as u64);
            text.extend_from_slice(part.as_bytes());
        }
    }
    let mut bytes = Vec::with_capacity(list.len() + text.len() + 8);
    put_bytes(&mut bytes, &list);
    bytes.extend(text);
    let mut body = seed.to_be_bytes().to_vec();
    put_compressed(&mut body, &bytes);
    Sealed::new(first.cast_signed(), body)
}

fn take_seed(body: &mut Reader<'_>) -> Result<u128, Error> {
    Ok(u128::from_be_bytes(
        body.take(16)?.try_into().expect("16 bytes"),
    ))
}

/// A block's seed and its events, which have no ids yet.
fn decode<'a>(
    id: RowId,
    mut body: Reader<'_>,
    buffer: &'a mut Vec<u8>,
) -> Result<(u128, Vec<Entry<'a>>), Error> {
    let seed = take_seed(&mut body)?;
    let mut bytes = body.decompress(buffer)?;
    let mut list = Reader(bytes.bytes()?);
    let mut text = simdutf8::basic::from_utf8(bytes.0).map_err(|_| malformed())?;
    let (mut events, mut occurred) = (Vec::with_capacity(list.0.len() / 6), Timestamp::UNIX_EPOCH);
    while !list.is_empty() {
        occurred = list.time(occurred)?;
        let mut texts = [""; 5];
        for part in &mut texts {
            (*part, text) = text
                .split_at_checked(list.length()?)
                .ok_or_else(malformed)?;
        }
        let seq = id.cast_unsigned() + events.len() as u64;
        events.push(Entry::stored(seq, None, occurred, texts));
    }
    Ok((seed, events))
}

/// The row that holds the event numbered `seq`, if the log has that event.
fn row_of(db: &Connection, seq: u64) -> Result<RowId, Error> {
    let mut select = db.prepare_cached("SELECT max(id) FROM events WHERE id <= ?")?;
    let row: Option<RowId> = select.query_row([seq.cast_signed()], |row| row.get(0))?;
    row.ok_or_else(|| EVENTS.missing_row())
}

/// Reads on from the end of `batch`, at most as far as `last`. The log must hold all of those.
pub(super) fn fill(
    db: &Connection,
    batch: &mut Batch,
    last: u64,
    with_ids: bool,
) -> Result<(), Error> {
    let is_done = |batch: &Batch| batch.last_seq() >= last || batch.is_full();
    let mut buffer = Vec::new();
    EVENTS.scan(db, row_of(db, batch.last_seq() + 1)?, |id, body| {
        let (seed, events) = decode(id, body, &mut buffer)?;
        let skipped = (batch.last_seq() + 1).checked_sub(id.cast_unsigned());
        let wanted = skipped.and_then(|skipped| events.get(skipped as usize..));
        let wanted = wanted
            .filter(|it| !it.is_empty())
            .ok_or_else(|| EVENTS.missing_row())?;
        for event in wanted.iter().take_while(|event| event.seq() <= last) {
            let id = with_ids.then(|| EventId::new(seed, event.seq()));
            batch.push(Entry::stored(
                event.seq(),
                id,
                event.occurred(),
                event.texts(),
            ));
        }
        Ok(if is_done(batch) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        })
    })?;
    if is_done(batch) {
        Ok(())
    } else {
        Err(EVENTS.missing_row())
    }
}

/// Deletes the events up to `seq`, which the log has.
pub(super) fn delete_through(db: &Connection, seq: u64) -> Result<(), Error> {
    let id = row_of(db, seq)?;
    let rest = EVENTS.get(db, id, |body| {
        let mut buffer = Vec::new();
        let (seed, mut events) = decode(id, body, &mut buffer)?;
        events.retain(|event| event.seq() > seq);
        Ok((!events.is_empty()).then(|| encode(seq + 1, seed, events.into_iter())))
    })?;
    EVENTS.delete(db, 0, seq.cast_signed())?;
    rest.flatten().map_or(Ok(()), |rest| EVENTS.put(db, &rest))
}

/// Looks up the ids of many events without unpacking them.
#[derive(Debug, Default)]
pub(super) struct Ids {
    /// By a row's first `seq`: the last that it is known to hold, and its seed.
    rows: BTreeMap<u64, (u64, u128)>,
}

impl Ids {
    pub(super) fn get(&mut self, db: &Connection, seq: u64) -> Result<EventId, Error> {
        if let Some((_, &(last, seed))) = self.rows.range(..=seq).next_back()
            && seq <= last
        {
            return Ok(EventId::new(seed, seq));
        }
        let first = row_of(db, seq)?;
        let seed = EVENTS.get(db, first, |mut body| take_seed(&mut body))?;
        let seed = seed.ok_or_else(|| EVENTS.missing_row())?;
        self.rows.insert(first.cast_unsigned(), (seq, seed));
        Ok(EventId::new(seed, seq))
    }
}

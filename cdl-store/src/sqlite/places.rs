//! Which block holds each item's current record.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::ControlFlow;

use cdl_eval::ItemId;
use foldhash::HashMap;
use rusqlite::Connection;

use super::bytes::{Reader, put_number, put_step};
use super::error::Error;
use super::table::{PLACES, RowId, Sealed};

/// How many consecutive ids share a row.
const IDS_PER_ROW: usize = 256;

#[derive(Debug, Clone, Copy)]
pub(super) struct Place {
    pub(super) block: RowId,
    /// The record's length, which is never 0.
    pub(super) length: u64,
}

const NOWHERE: Place = Place {
    block: 0,
    length: 0,
};

/// The places of one row's ids.
#[derive(Debug)]
struct Row {
    places: Vec<Place>,
    changed: bool,
}

impl Row {
    fn load(db: &Connection, number: RowId) -> Result<Row, Error> {
        let places = PLACES.get(db, number, decode)?.unwrap_or_default();
        Ok(Row {
            places,
            changed: false,
        })
    }

    #[inline]
    fn get(&self, id: ItemId) -> Option<Place> {
        self.places
            .get(slot(id))
            .copied()
            .filter(|place| place.length > 0)
    }
}

fn row_of(id: ItemId) -> RowId {
    (id / IDS_PER_ROW as u64).cast_signed()
}

fn slot(id: ItemId) -> usize {
    (id % IDS_PER_ROW as u64) as usize
}

/// Reads the place that follows one in `block`.
#[inline(always)]
fn next_place(body: &mut Reader<'_>, block: RowId) -> Result<Place, Error> {
    let length = body.number()?;
    let block = if length > 0 { body.step(block)? } else { block };
    Ok(Place { block, length })
}

fn decode(mut body: Reader<'_>) -> Result<Vec<Place>, Error> {
    let (mut places, mut place) = (Vec::with_capacity(IDS_PER_ROW), NOWHERE);
    while !body.is_empty() {
        place = next_place(&mut body, place.block)?;
        places.push(place);
    }
    Ok(places)
}

/// Gives nothing where the row has no item left.
fn encode(places: &[Place]) -> Option<Vec<u8>> {
    let last = places.iter().rposition(|place| place.length > 0)?;
    let mut body = Vec::with_capacity(places.len() * 4);
    let mut block = 0;
    for place in &places[..=last] {
        put_number(&mut body, place.length);
        if place.length > 0 {
            put_step(&mut body, block, place.block);
            block = place.block;
        }
    }
    Some(body)
}

/// The rows that one transaction has read, since the updates of a commit each ask for their own.
#[derive(Debug, Default)]
pub(super) struct ReadRows(HashMap<RowId, Box<[u8]>>);

impl ReadRows {
    /// A megabyte or so.
    const MOST: usize = 1024;

    /// A row that does not exist is empty.
    fn body(&mut self, db: &Connection, number: RowId) -> Result<Reader<'_>, Error> {
        if !self.0.contains_key(&number) {
            if self.0.len() == Self::MOST {
                self.0.clear();
            }
            let body = PLACES.get(db, number, |body| Ok(body.0.into()))?;
            self.0.insert(number, body.unwrap_or_default());
        }
        Ok(Reader(&self.0[&number]))
    }

    /// The block of each of `ids` that has one. Sorted ids walk each row once, as far as they reach.
    pub(super) fn blocks_of(
        &mut self,
        db: &Connection,
        ids: &[ItemId],
    ) -> Result<Vec<(RowId, ItemId)>, Error> {
        let mut blocks = Vec::with_capacity(ids.len());
        'rows: for ids in ids.chunk_by(|&a, &b| a < b && row_of(a) == row_of(b)) {
            let (mut body, mut place, mut passed) = (self.body(db, row_of(ids[0]))?, NOWHERE, 0);
            for &id in ids {
                while passed <= slot(id) {
                    if body.is_empty() {
                        continue 'rows;
                    }
                    (place, passed) = (next_place(&mut body, place.block)?, passed + 1);
                }
                blocks.extend((place.length > 0).then_some((place.block, id)));
            }
        }
        Ok(blocks)
    }
}

pub(super) fn all_ids(db: &Connection) -> Result<Vec<ItemId>, Error> {
    let mut ids = Vec::new();
    PLACES.scan(db, 0, |number, body| {
        let first = number.cast_unsigned().wrapping_mul(IDS_PER_ROW as u64);
        let places = (first..).zip(decode(body)?);
        ids.extend(
            places
                .filter(|(_, place)| place.length > 0)
                .map(|(id, _)| id),
        );
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(ids)
}

/// The places as one commit changes them. Each row is read once and written once.
#[derive(Debug, Default)]
pub(super) struct Places {
    rows: BTreeMap<RowId, Row>,
}

impl Places {
    fn row(&mut self, db: &Connection, id: ItemId) -> Result<&mut Row, Error> {
        Ok(match self.rows.entry(row_of(id)) {
            Entry::Occupied(row) => row.into_mut(),
            Entry::Vacant(gap) => gap.insert(Row::load(db, row_of(id))?),
        })
    }

    pub(super) fn get(&mut self, db: &Connection, id: ItemId) -> Result<Option<Place>, Error> {
        Ok(self.row(db, id)?.get(id))
    }

    /// Gives the length of the record that was there, or 0.
    pub(super) fn replace(
        &mut self,
        db: &Connection,
        id: ItemId,
        place: Option<Place>,
    ) -> Result<u64, Error> {
        let row = self.row(db, id)?;
        row.changed = true;
        row.places.resize(IDS_PER_ROW, NOWHERE);
        Ok(std::mem::replace(&mut row.places[slot(id)], place.unwrap_or(NOWHERE)).length)
    }

    pub(super) fn save(self, db: &Connection) -> Result<(), Error> {
        for (number, row) in self.rows.into_iter().filter(|(_, row)| row.changed) {
            match encode(&row.places) {
                Some(body) => PLACES.put(db, &Sealed::new(number, body))?,
                None => PLACES.delete(db, number, number)?,
            }
        }
        Ok(())
    }
}

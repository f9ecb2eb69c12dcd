//! The items' records, in a queue of compressed blocks.
//!
//! A commit appends the records that it changes and moves their places, so it writes little more
//! than what changed. The old copies stay behind until their block reaches the front of the queue.
//! There a block is dropped, and what is still current in it is appended again.

use std::ops::{ControlFlow, Range};
use std::thread;

use cdl_eval::ItemId;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::bytes::{Reader, put_bytes, put_compressed, put_number, put_step, runs};
use super::error::Error;
use super::places::{Place, Places, ReadRows};
use super::spread::spread;
use super::table::{ITEMS, RowId, Sealed};

/// Reading one record decompresses its whole block, and a smaller block compresses worse.
const BLOCK_BYTES: usize = 6 << 10;
/// How many blocks a thread compresses at a time.
const BLOCKS_PER_SHARE: usize = 40;
/// Old copies up to this size are not worth moving anything for.
const SPARE_BYTES: u64 = 64 << 10;
/// How many bytes a commit may move for each byte that it makes old. The queue then holds at most
/// 1.5 + 1 / `MOVE_RATE` times the current records.
const MOVE_RATE: u64 = 4;
/// How many bytes are moved at a time.
const MOVE_STEP: u64 = 4 << 20;

type Record<'a> = (ItemId, &'a [u8]);
type OwnedRecord = (ItemId, Box<[u8]>);

/// The extent of the queue. Sizes are those of records before compression.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Queue {
    first_block: RowId,
    next_block: RowId,
    stored_bytes: u64,
    current_bytes: u64,
}

/// The queue as one commit changes it.
#[derive(Debug)]
pub(super) struct Items {
    queue: Queue,
    places: Places,
    /// The first block of this commit.
    old_end: RowId,
    /// The size of the records that it has made old.
    outdated: u64,
}

impl Items {
    pub(super) fn new(queue: Queue) -> Self {
        Items {
            old_end: queue.next_block,
            queue,
            places: Places::default(),
            outdated: 0,
        }
    }

    /// Stores and removes records. `changes` is sorted, and names each id once.
    pub(super) fn apply(
        &mut self,
        db: &Connection,
        changes: &[(ItemId, Option<&[u8]>)],
    ) -> Result<(), Error> {
        let mut written = Vec::with_capacity(changes.len());
        for &(id, record) in changes {
            match record {
                Some(record) => written.push((id, record)),
                None => self.outdated += self.place(db, id, None)?,
            }
        }
        self.outdated += self.append(db, &written)?;
        Ok(())
    }

    /// Moves records off the front, as far as the commit has paid for. That waits until now, since
    /// a later part may make them old.
    pub(super) fn finish(mut self, db: &Connection) -> Result<Queue, Error> {
        let mut budget = self.outdated * MOVE_RATE;
        while budget > 0 {
            let moved = self.drop_front(db, budget.min(MOVE_STEP))?;
            if moved.is_empty() {
                break;
            }
            let mut moved: Vec<Record<'_>> =
                moved.iter().map(|(id, bytes)| (*id, &bytes[..])).collect();
            moved.sort_unstable_by_key(|&(id, _)| id);
            budget = budget.saturating_sub(self.append(db, &moved)?);
        }
        self.places.save(db)?;
        Ok(self.queue)
    }

    /// Gives the size of the records that this makes old.
    fn append(&mut self, db: &Connection, records: &[Record<'_>]) -> Result<u64, Error> {
        let runs = runs(records, BLOCK_BYTES, |(_, record)| record.len());
        let numbered = (self.queue.next_block..).zip(runs);
        let blocks: Vec<_> = numbered
            .map(|(number, records)| NewBlock { number, records })
            .collect();
        self.queue.next_block += blocks.len() as RowId;
        thread::scope(|scope| {
            let mut rows = spread(scope, &blocks, BLOCKS_PER_SHARE, encode);
            let mut outdated = 0;
            for &NewBlock {
                number: block,
                records,
            } in &blocks
            {
                for &(id, record) in records {
                    let length = record.len() as u64;
                    outdated += self.place(db, id, Some(Place { block, length }))?;
                }
            }
            // Dropping first lets the new blocks take the pages of the old ones.
            if outdated > 0 {
                self.drop_front(db, 0)?;
            }
            rows.try_for_each(|row| ITEMS.put(db, &row))?;
            Ok(outdated)
        })
    }

    /// Gives the size of the record that this makes old.
    #[inline]
    fn place(&mut self, db: &Connection, id: ItemId, place: Option<Place>) -> Result<u64, Error> {
        let (old, new) = (
            self.places.replace(db, id, place)?,
            place.map_or(0, |it| it.length),
        );
        self.queue.stored_bytes += new;
        self.queue.current_bytes = (self.queue.current_bytes + new).saturating_sub(old);
        Ok(old)
    }

    /// Drops old blocks while that is free, or is needed and within `budget`, and gives their
    /// current records.
    fn drop_front(&mut self, db: &Connection, budget: u64) -> Result<Vec<OwnedRecord>, Error> {
        let Items {
            queue,
            places,
            old_end,
            ..
        } = self;
        let limit = queue.current_bytes + queue.current_bytes / 2 + SPARE_BYTES;
        let (first, mut moved, mut moved_bytes) = (queue.first_block, Vec::new(), 0);
        let (mut current, mut buffer) = (Vec::new(), Vec::new());
        ITEMS.scan(db, first, |number, body| {
            if number != queue.first_block {
                return Err(ITEMS.missing_row());
            }
            if number >= *old_end {
                return Ok(ControlFlow::Break(()));
            }
            let block = ItemBlock::decode(body)?;
            current.clear();
            for (id, range) in &block.records {
                if places
                    .get(db, *id)?
                    .is_some_and(|place| place.block == number)
                {
                    current.push((*id, range.clone()));
                }
            }
            if !current.is_empty() {
                if queue.stored_bytes + moved_bytes <= limit || moved_bytes >= budget {
                    return Ok(ControlFlow::Break(()));
                }
                let bytes = block.decompress(&mut buffer)?;
                for (id, range) in current.drain(..) {
                    moved_bytes += range.len() as u64;
                    moved.push((id, bytes[range].into()));
                }
            }
            queue.stored_bytes -= block.length() as u64;
            queue.first_block += 1;
            Ok(ControlFlow::Continue(()))
        })?;
        ITEMS.delete(db, first, queue.first_block - 1)?;
        Ok(moved)
    }
}

struct NewBlock<'a, 'b> {
    number: RowId,
    records: &'a [Record<'b>],
}

fn encode(block: &NewBlock<'_, '_>) -> Sealed {
    let mut list = Vec::with_capacity(block.records.len() * 4);
    let mut bytes = Vec::with_capacity(BLOCK_BYTES * 2);
    let mut previous = 0;
    for &(id, record) in block.records {
        put_step(&mut list, previous, id.cast_signed());
        put_number(&mut list, record.len() as u64);
        bytes.extend_from_slice(record);
        previous = id.cast_signed();
    }
    let mut body = Vec::new();
    put_bytes(&mut body, &list);
    put_compressed(&mut body, &bytes);
    Sealed::new(block.number, body)
}

struct ItemBlock<'a> {
    /// Sorted by id.
    records: Vec<(ItemId, Range<usize>)>,
    compressed: Reader<'a>,
}

impl<'a> ItemBlock<'a> {
    fn decode(mut body: Reader<'a>) -> Result<Self, Error> {
        let mut list = Reader(body.bytes()?);
        let mut records = Vec::with_capacity(list.0.len() / 2);
        let (mut id, mut start) = (0, 0_usize);
        while !list.is_empty() {
            id = list.step(id)?;
            let end = start.saturating_add(list.length()?);
            records.push((id.cast_unsigned(), start..end));
            start = end;
        }
        Ok(ItemBlock {
            records,
            compressed: body,
        })
    }

    fn length(&self) -> usize {
        self.records.last().map_or(0, |(_, range)| range.end)
    }

    fn decompress<'b>(&self, buffer: &'b mut Vec<u8>) -> Result<&'b [u8], Error> {
        self.compressed.decompress(buffer)?.take(self.length())
    }
}

/// Blocks that were copied out of the file, so that threads can decompress them without its lock.
#[derive(Debug)]
pub(super) struct Fetched {
    wanted: Vec<(RowId, ItemId)>,
    /// The body of each block in `wanted`, with its length before it.
    bodies: Vec<u8>,
}

impl Fetched {
    pub(super) fn new(
        db: &Connection,
        places: &mut ReadRows,
        ids: &[ItemId],
    ) -> Result<Self, Error> {
        let mut wanted = places.blocks_of(db, ids)?;
        if wanted.len() < ids.len() {
            return Err(Error::damaged("a remembered item is missing"));
        }
        wanted.sort_unstable();
        let mut bodies = Vec::new();
        for same_block in wanted.chunk_by(|a, b| a.0 == b.0) {
            let copy = |body: Reader<'_>| {
                put_bytes(&mut bodies, body.0);
                Ok(())
            };
            ITEMS
                .get(db, same_block[0].0, copy)?
                .ok_or_else(|| ITEMS.missing_row())?;
        }
        Ok(Fetched { wanted, bodies })
    }

    pub(super) fn for_each(&self, each: &mut dyn FnMut(ItemId, &[u8])) -> Result<(), Error> {
        let (mut bodies, mut buffer) = (Reader(&self.bodies), Vec::new());
        for same_block in self.wanted.chunk_by(|a, b| a.0 == b.0) {
            let block = ItemBlock::decode(Reader(bodies.bytes()?))?;
            let bytes = block.decompress(&mut buffer)?;
            let mut records = block.records.into_iter();
            for &(_, id) in same_block {
                let found = records.find(|(stored, _)| *stored == id);
                let (_, range) = found.ok_or_else(|| Error::damaged("an item is out of place"))?;
                each(id, &bytes[range]);
            }
        }
        Ok(())
    }
}

//! Spells a snapshot's order, as a patch to the stored one while that is much the shorter.

use super::segment::{Kind, NEW, chain};
use super::stored::BLOCK_OVERHEAD;
use super::{CHUNK, Entry, EntryBytes, Index, Position};
use crate::Error;
use crate::state::ItemId;
use crate::state::head::Head;

/// A patch has one segment for its pieces, which this keeps to a few megabytes.
const MOST_PIECES: usize = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// Positions of the stored order.
    Stored,
    /// Positions that updates have touched since.
    Amended,
    /// Places among the fresh entries.
    Fresh,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Run {
    origin: Origin,
    start: u32,
    length: u32,
}

#[derive(Debug)]
pub(crate) struct NextIndex<'a> {
    old: &'a Index<'a>,
    fresh: &'a [Entry],
    runs: Vec<Run>,
}

impl<'a> NextIndex<'a> {
    pub(crate) fn new(old: &'a Index<'a>, fresh: &'a [Entry]) -> Self {
        NextIndex {
            old,
            fresh,
            runs: Vec::new(),
        }
    }

    /// Keeps the entries of consecutive items whose bytes are as they were.
    #[inline]
    pub(crate) fn keep_matched(&mut self, first: Position, count: usize) {
        self.push(Origin::Stored, first, count);
    }

    /// Keeps any known item's entry.
    pub(crate) fn keep(&mut self, position: Position) {
        match self.old.amended.contains(&position) {
            true => self.push(Origin::Amended, position, 1),
            false => self.push(Origin::Stored, position, 1),
        }
    }

    /// Adds the fresh entry with this number.
    #[inline]
    pub(crate) fn add(&mut self, number: usize) {
        self.push(Origin::Fresh, number, 1);
    }

    #[inline]
    fn push(&mut self, origin: Origin, at: usize, count: usize) {
        match self.runs.last_mut() {
            Some(run) if run.origin == origin && run.start + run.length == at as u32 => {
                run.length += count as u32
            }
            _ => self.runs.push(Run {
                origin,
                start: at as u32,
                length: count as u32,
            }),
        }
    }

    fn entries(&self, run: &Run) -> impl DoubleEndedIterator<Item = Entry> {
        (run.start as usize..(run.start + run.length) as usize).map(|at| match run.origin {
            Origin::Fresh => self.fresh[at],
            _ => self.old.entry(at),
        })
    }

    /// The ids so far, last first.
    pub(crate) fn ids_backwards(&self) -> impl Iterator<Item = ItemId> {
        self.runs
            .iter()
            .rev()
            .flat_map(|run| self.entries(run).rev())
            .map(|entry| entry.id)
    }

    /// Hands over the segments to store and notes them in `head`. It says whether they replace
    /// those before.
    pub(crate) fn write(
        &self,
        head: &mut Head,
        mut store: impl FnMut(Vec<u8>) -> Result<(), Error>,
    ) -> Result<bool, Error> {
        let count = |runs: &mut dyn Iterator<Item = &Run>| {
            runs.map(|run| run.length as usize).sum::<usize>()
        };
        let is_new = |run: &&Run| run.origin != Origin::Stored;
        let (all, new) = (
            count(&mut self.runs.iter()),
            count(&mut self.runs.iter().filter(is_new)),
        );
        let is_same = self.old.amended.is_empty()
            && self.runs.len() <= 1
            && (all, new) == (self.old.len(), 0);
        if is_same && self.old.stored.is_some() && head.amended == 0 {
            return Ok(false);
        }
        let patch_size = self.runs.len() * 8 + new * size_of::<EntryBytes>() + 2 * BLOCK_OVERHEAD;
        let patched = self.old.stored.filter(|(_, cost)| {
            self.runs.len() <= MOST_PIECES
                && cost + patch_size <= all * size_of::<EntryBytes>() * 3 / 2
        });
        let mut digest = patched.map_or(0, |(digest, _)| digest);
        let mut store = |segment: Vec<u8>| {
            digest = chain(digest, &segment);
            store(segment)
        };

        let piece = |run: &Run| [if is_new(&run) { NEW } else { run.start }, run.length];
        let (pieces, mut left): (Vec<_>, _) = match patched {
            Some(_) => (self.runs.iter().map(piece).collect(), new),
            None => (vec![[NEW, all as u32]], all),
        };
        let mut order = Kind::Order.start(pieces.len());
        order.extend(
            pieces
                .as_flattened()
                .iter()
                .flat_map(|number| number.to_le_bytes()),
        );
        store(order)?;
        let spelt_out = self
            .runs
            .iter()
            .filter(|run| patched.is_none() || is_new(run));
        let mut entries = spelt_out.flat_map(|run| self.entries(run));
        while left > 0 {
            let mut segment = Kind::Entries.start(left.min(CHUNK));
            entries
                .by_ref()
                .take(CHUNK)
                .for_each(|entry| segment.extend_from_slice(&entry.encode()));
            store(segment)?;
            left -= left.min(CHUNK);
        }
        (head.index, head.amended) = (Some(digest), 0);
        Ok(patched.is_none())
    }
}

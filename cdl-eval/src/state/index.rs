//! The index: each known item's length and fingerprint, in the order of the last snapshot.
//!
//! It is stored as a chain of blocks. Each block spells a whole order as pieces: runs of the order
//! before it, and new entries. So a poll writes only what changed, and when the later blocks
//! outweigh half the items the chain starts again.
//!
//! A block is the number of pieces, then each piece (where its run starts or `u32::MAX`, and its
//! length), then the new entries. All numbers are little-endian.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use twox_hash::XxHash3_128;

use super::fingerprint::Hasher;
use super::head::Head;
use super::lookup::Lookup;
use super::record::Fetched;
use super::{ItemId, State};
use crate::Error;

/// Where an entry stands in the index.
pub(crate) type Position = usize;

const NEW: u32 = u32::MAX;
/// What keeping one more block is taken to cost a state, in bytes.
const BLOCK_OVERHEAD: usize = 256;

/// The fingerprint (16 bytes), the id (8), the length (4) and the key's hash (4).
type EntryBytes = [u8; 32];

#[derive(Debug, Clone, Copy)]
pub(crate) struct Entry {
    pub(crate) fingerprint: u128,
    pub(crate) id: ItemId,
    /// The length of the fingerprinted bytes; 0 where there is no fingerprint.
    pub(crate) length: u32,
    pub(crate) key_hash: u32,
}

impl Entry {
    #[inline]
    pub(crate) fn matches(self, fingerprint: u128, length: usize) -> bool {
        self.fingerprint == fingerprint && self.length as usize == length
    }

    #[inline]
    fn decode(bytes: &EntryBytes) -> Entry {
        let (halves, _) = bytes.as_chunks();
        let rest = u128::from_le_bytes(halves[1]);
        Entry {
            fingerprint: u128::from_le_bytes(halves[0]),
            id: rest as u64,
            length: (rest >> 64) as u32,
            key_hash: (rest >> 96) as u32,
        }
    }

    #[inline]
    fn encode(self) -> EntryBytes {
        let rest =
            u128::from(self.id) | u128::from(self.length) << 64 | u128::from(self.key_hash) << 96;
        let mut bytes = [0; 32];
        bytes[..16].copy_from_slice(&self.fingerprint.to_le_bytes());
        bytes[16..].copy_from_slice(&rest.to_le_bytes());
        bytes
    }
}

#[derive(Debug)]
pub(crate) struct Index<'a> {
    entries: Cow<'a, [EntryBytes]>,
    /// The digest of the stored blocks, and the cost of all but the first; none after a rebuild.
    stored: Option<(u64, usize)>,
    by_fingerprint: OnceLock<Lookup>,
    by_key: OnceLock<Lookup>,
}

impl<'a> Index<'a> {
    /// Reads the stored blocks or, if they are not those that `head` describes, all the records.
    pub(crate) fn open(
        blocks: &'a [Cow<'a, [u8]>],
        head: &Head,
        state: &dyn State,
    ) -> Result<Self, Error> {
        let digest = blocks.iter().fold(0, |digest, block| chain(digest, block));
        let orders = blocks
            .iter()
            .map(|block| pieces(block))
            .collect::<Option<Vec<_>>>();
        let (entries, stored) = match orders {
            Some(orders) if head.index == Some(digest) && !orders.is_empty() => {
                let cost = blocks[1..]
                    .iter()
                    .map(|block| block.len() + BLOCK_OVERHEAD)
                    .sum();
                (flatten(&compose_all(&orders)), Some((digest, cost)))
            }
            _ => (rebuild(head, state)?.into(), None),
        };
        if entries.len() as u64 != head.items {
            return Err(Error::damaged_state("it holds the wrong number of items"));
        }
        Ok(Index {
            entries,
            stored,
            by_fingerprint: OnceLock::new(),
            by_key: OnceLock::new(),
        })
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    pub(crate) fn get(&self, position: Position) -> Option<Entry> {
        self.entries.get(position).map(Entry::decode)
    }

    #[inline]
    pub(crate) fn entry(&self, position: Position) -> Entry {
        Entry::decode(&self.entries[position])
    }

    #[inline]
    pub(crate) fn find(&self, fingerprint: u128, length: usize) -> Option<Position> {
        let build = || {
            Lookup::new(self.len(), |position| {
                self.entry(position).fingerprint as u32
            })
        };
        let mut near = self
            .by_fingerprint
            .get_or_init(build)
            .near(fingerprint as u32);
        near.find(|&position| self.entry(position).matches(fingerprint, length))
    }

    /// The items whose key has this hash.
    pub(crate) fn candidates(&self, key_hash: u32) -> impl Iterator<Item = Position> {
        let build = || Lookup::new(self.len(), |position| self.entry(position).key_hash);
        let near = self.by_key.get_or_init(build).near(key_hash);
        near.filter(move |&position| self.entry(position).key_hash == key_hash)
    }
}

fn chain(digest: u64, block: &[u8]) -> u64 {
    XxHash3_128::oneshot_with_seed(digest, block) as u64
}

fn rebuild(head: &Head, state: &dyn State) -> Result<Vec<EntryBytes>, Error> {
    let keys = Hasher::for_keys(head.secret());
    let mut ids = state.ids().map_err(Error::state)?;
    ids.sort_unstable();
    let mut entries = Vec::with_capacity(ids.len());
    for chunk in ids.chunks(Fetched::CHUNK) {
        let records = Fetched::read(state, chunk.iter().copied())?;
        for &id in chunk {
            let key_hash = keys.key_hash(records.get(id)?.key);
            // Any distinct value will do for a fingerprint that no length can match.
            let fingerprint = keys.fingerprint(&id.to_le_bytes());
            entries.push(
                Entry {
                    fingerprint,
                    id,
                    length: 0,
                    key_hash,
                }
                .encode(),
            );
        }
    }
    Ok(entries)
}

#[derive(Debug, Clone)]
enum Piece<'a> {
    Kept(Range<Position>),
    New(&'a [EntryBytes]),
}

impl<'a> Piece<'a> {
    fn len(&self) -> usize {
        match self {
            Piece::Kept(run) => run.len(),
            Piece::New(entries) => entries.len(),
        }
    }

    fn part(&self, part: Range<usize>) -> Piece<'a> {
        match self {
            Piece::Kept(run) => Piece::Kept(run.start + part.start..run.start + part.end),
            Piece::New(entries) => Piece::New(&entries[part]),
        }
    }
}

fn pieces(block: &[u8]) -> Option<Vec<Piece<'_>>> {
    let (count, rest) = block.split_first_chunk()?;
    let (table, entries) =
        rest.split_at_checked((u32::from_le_bytes(*count) as usize).checked_mul(8)?)?;
    let mut entries = entries.as_chunks().0;
    let decode = |&piece: &[u8; 8]| {
        let piece = u64::from_le_bytes(piece);
        match (piece as u32, (piece >> 32) as usize) {
            (NEW, length) => entries.split_off(..length).map(Piece::New),
            (start, length) => Some(Piece::Kept(start as usize..start as usize + length)),
        }
    };
    table.as_chunks().0.iter().map(decode).collect()
}

/// Halving keeps the work near the blocks' total size, however many there are.
fn compose_all<'a>(orders: &[Vec<Piece<'a>>]) -> Vec<Piece<'a>> {
    if let [only] = orders {
        return only.clone();
    }
    let (earlier, later) = orders.split_at(orders.len() / 2);
    compose(&compose_all(earlier), compose_all(later))
}

/// Spells `later` in terms of what `earlier` was spelt in.
fn compose<'a>(earlier: &[Piece<'a>], later: Vec<Piece<'a>>) -> Vec<Piece<'a>> {
    let mut end = 0;
    let ends: Vec<usize> = earlier
        .iter()
        .map(|piece| {
            end += piece.len();
            end
        })
        .collect();
    let mut composed = Vec::with_capacity(earlier.len() + later.len());
    for piece in later {
        let Piece::Kept(run) = piece else {
            composed.push(piece);
            continue;
        };
        let first = ends.partition_point(|&end| end <= run.start);
        for (piece, &end) in earlier[first..].iter().zip(&ends[first..]) {
            let start = end - piece.len();
            if start >= run.end {
                break;
            }
            composed.push(piece.part(run.start.saturating_sub(start)..run.end.min(end) - start));
        }
    }
    composed
}

fn flatten<'a>(pieces: &[Piece<'a>]) -> Cow<'a, [EntryBytes]> {
    let runs = pieces.iter().filter_map(|piece| match piece {
        Piece::New(entries) => Some(*entries),
        Piece::Kept(_) => None,
    });
    match runs.collect::<Vec<_>>().as_slice() {
        &[only] => Cow::Borrowed(only),
        runs => Cow::Owned(runs.concat()),
    }
}

/// The next order, being spelt.
#[derive(Debug, Default)]
pub(crate) struct NextIndex {
    /// Where each run starts, or [`NEW`], and its length.
    pieces: Vec<(u32, u32)>,
    entries: Vec<EntryBytes>,
}

/// How the stored blocks change.
#[derive(Debug)]
pub(crate) struct IndexChange {
    pub(crate) clears: bool,
    pub(crate) block: Option<Vec<u8>>,
    pub(crate) digest: u64,
}

impl NextIndex {
    #[inline]
    pub(crate) fn keep(&mut self, position: Position) {
        match self.pieces.last_mut() {
            Some((start, length)) if *start != NEW && *start + *length == position as u32 => {
                *length += 1
            }
            _ => self.pieces.push((position as u32, 1)),
        }
    }

    pub(crate) fn add(&mut self, entry: Entry) {
        self.entries.push(entry.encode());
        match self.pieces.last_mut() {
            Some((NEW, length)) => *length += 1,
            _ => self.pieces.push((NEW, 1)),
        }
    }

    pub(crate) fn finish(self, old: &Index<'_>) -> IndexChange {
        let count: u32 = self.pieces.iter().map(|&(_, length)| length).sum();
        let whole_size = count as usize * size_of::<EntryBytes>();
        let patch_size = self.pieces.len() * 8 + size_of_val(&self.entries[..]) + BLOCK_OVERHEAD;
        let (previous, block) = match old.stored {
            Some((digest, _)) if self.pieces == [(0, old.len() as u32)] => {
                return IndexChange {
                    clears: false,
                    block: None,
                    digest,
                };
            }
            Some((digest, cost)) if cost + patch_size <= whole_size / 2 => {
                let mut block = block_start(&self.pieces, patch_size);
                block.extend_from_slice(self.entries.as_flattened());
                (Some(digest), block)
            }
            _ => {
                let mut block = block_start(&[(NEW, count)], whole_size);
                let mut new = &self.entries[..];
                for &(start, length) in &self.pieces {
                    let run = match start {
                        NEW => new.split_off(..length as usize).unwrap_or_default(),
                        _ => &old.entries[start as usize..][..length as usize],
                    };
                    block.extend_from_slice(run.as_flattened());
                }
                (None, block)
            }
        };
        let digest = chain(previous.unwrap_or(0), &block);
        IndexChange {
            clears: previous.is_none(),
            block: Some(block),
            digest,
        }
    }
}

fn block_start(pieces: &[(u32, u32)], capacity: usize) -> Vec<u8> {
    let mut block = Vec::with_capacity(capacity + 12);
    block.extend((pieces.len() as u32).to_le_bytes());
    for &(start, length) in pieces {
        block.extend(start.to_le_bytes());
        block.extend(length.to_le_bytes());
    }
    block
}

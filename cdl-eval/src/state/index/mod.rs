//! The index: each known item's length and fingerprint, in the order of the last snapshot.

mod lookup;
mod next;
mod segment;
mod stored;

use std::borrow::Cow;
use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};

use self::lookup::Lookup;
pub(crate) use self::next::NextIndex;
pub(crate) use self::segment::{Amendment, amend};
use super::fingerprint::spread;
use super::head::Head;
use super::record::Fetched;
use super::{ItemId, State};
use crate::Error;
use crate::item::Identity;

/// Where an entry stands in the index.
pub(crate) type Position = usize;

/// How many entries are stored, and held in memory, in one piece.
const CHUNK: usize = 1 << 15;
/// The id in the place of an item that an update has removed.
const GONE: ItemId = ItemId::MAX;

/// The fingerprint (16 bytes), the id (8), the length (4) and the key's hash (4).
type EntryBytes = [u8; 32];

#[inline]
fn entries(chunk: &[u8]) -> &[EntryBytes] {
    chunk.as_chunks().0
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Entry {
    pub(crate) fingerprint: u128,
    pub(crate) id: ItemId,
    /// The length of the fingerprinted bytes; 0 where there is no fingerprint.
    pub(crate) length: u32,
    pub(crate) key_hash: u32,
}

impl Entry {
    /// An item whose bytes are not known.
    fn unknown(id: ItemId, key_hash: u32) -> Entry {
        // Any well spread value will do for a fingerprint that no length can match.
        let fingerprint = u128::from(spread(id as u32) >> 32);
        Entry {
            fingerprint,
            id,
            length: 0,
            key_hash,
        }
    }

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

#[derive(Debug, Default)]
pub(crate) struct Index<'a> {
    /// Entries, end to end. All but the last are full.
    chunks: Vec<Cow<'a, [u8]>>,
    /// The positions that updates have touched, which the stored order does not describe.
    amended: HashSet<Position>,
    /// The digest and the cost of what is stored; none after a rebuild.
    stored: Option<(u64, usize)>,
    by_fingerprint: OnceLock<Lookup>,
    by_key: OnceLock<Lookup>,
}

impl<'a> Index<'a> {
    /// Reads the stored blocks or, if they are not those that `head` describes, all the records.
    pub(crate) fn open(
        head: &Head,
        identity: &Identity,
        state: &'a dyn State,
    ) -> Result<Self, Error> {
        let stored = match head.index {
            Some(digest) => stored::read(state.index().map_err(Error::state)?, digest),
            None => None,
        };
        let mut index = Index::default();
        let items = match stored {
            Some(stored) => {
                (index.chunks, index.stored) = (
                    stored.chunks,
                    head.index.map(|digest| (digest, stored.cost)),
                );
                index.apply(stored.amendments)
            }
            None => index.rebuild(head, identity, state)?,
        };
        if items as u64 != head.items {
            return Err(Error::damaged_state("it holds the wrong number of items"));
        }
        Ok(index)
    }

    /// Gives the number of items.
    fn rebuild(
        &mut self,
        head: &Head,
        identity: &Identity,
        state: &dyn State,
    ) -> Result<usize, Error> {
        let keys = head.keys();
        let mut ids = state.ids().map_err(Error::state)?;
        ids.sort_unstable();
        for chunk in ids.chunks(Fetched::CHUNK) {
            let records = Fetched::read(state, chunk.iter().copied())?;
            for &id in chunk {
                self.push(Entry::unknown(
                    id,
                    keys.key_hash(identity, records.get(id)?.key),
                ));
            }
        }
        Ok(ids.len())
    }

    /// Forgets the bytes of the items that updates have touched, and gives the number of items.
    /// No entry moves, so the next order can still be spelt in terms of the stored one.
    fn apply(&mut self, amendments: Vec<Amendment>) -> usize {
        let mut latest: HashMap<ItemId, Amendment> =
            amendments.into_iter().map(|it| (it.id, it)).collect();
        let mut items = self.len();
        for position in 0..if latest.is_empty() { 0 } else { self.len() } {
            if let Some(Amendment {
                id,
                key_hash,
                is_removal,
            }) = latest.remove(&self.entry(position).id)
            {
                let entry = Entry {
                    id: if is_removal { GONE } else { id },
                    ..Entry::unknown(id, key_hash)
                };
                let chunk = self.chunks[position / CHUNK].to_mut().as_chunks_mut().0;
                chunk[position % CHUNK] = entry.encode();
                self.amended.insert(position);
                items -= usize::from(is_removal);
            }
        }
        let mut added: Vec<_> = latest.into_values().filter(|it| !it.is_removal).collect();
        added.sort_unstable_by_key(|it| it.id);
        for amendment in &added {
            self.amended.insert(self.len());
            self.push(Entry::unknown(amendment.id, amendment.key_hash));
        }
        items + added.len()
    }

    fn push(&mut self, entry: Entry) {
        match self.chunks.last_mut() {
            Some(last) if entries(last).len() < CHUNK => last.to_mut().extend(entry.encode()),
            _ => self.chunks.push(entry.encode().to_vec().into()),
        }
    }

    /// The number of positions. A few may be those of items that are [gone](Self::is_gone).
    pub(crate) fn len(&self) -> usize {
        self.chunks.last().map_or(0, |last| {
            (self.chunks.len() - 1) * CHUNK + entries(last).len()
        })
    }

    pub(crate) fn is_gone(&self, position: Position) -> bool {
        self.entry(position).id == GONE
    }

    #[inline]
    pub(crate) fn get(&self, position: Position) -> Option<Entry> {
        entries(self.chunks.get(position / CHUNK)?)
            .get(position % CHUNK)
            .map(Entry::decode)
    }

    #[inline]
    pub(crate) fn entry(&self, position: Position) -> Entry {
        Entry::decode(&entries(&self.chunks[position / CHUNK])[position % CHUNK])
    }

    /// The positions whose fingerprint starts as this one does, and a few others.
    #[inline]
    fn near(&self, fingerprint: u128) -> impl Iterator<Item = Position> {
        let short = |position| self.entry(position).fingerprint as u32;
        let build = || Lookup::new(self.len(), short);
        (self.by_fingerprint.get_or_init(build)).near(fingerprint as u32)
    }

    pub(crate) fn find(&self, fingerprint: u128, length: usize) -> Option<Position> {
        self.near(fingerprint)
            .find(|&position| self.entry(position).matches(fingerprint, length))
    }

    /// Fills each gap in `found` with what [`find`](Self::find) gives. No step of one of these
    /// passes depends on another, so they wait on memory together.
    pub(crate) fn find_each(
        &self,
        wanted: impl Iterator<Item = Option<(u128, usize)>> + Clone,
        found: &mut [Option<Position>],
    ) {
        let guess = |wanted: Option<(u128, usize)>| self.near(wanted?.0).next();
        let guesses: Vec<_> = wanted.clone().map(guess).collect();
        let entry = |&guess: &Option<Position>| Some((guess?, self.entry(guess?)));
        let entries: Vec<_> = guesses.iter().map(entry).collect();
        for ((wanted, entry), found) in wanted.zip(entries).zip(found) {
            if let (Some((fingerprint, length)), Some((guess, entry)), None) =
                (wanted, entry, &found)
            {
                *found = match entry.matches(fingerprint, length) {
                    true => Some(guess),
                    false => self.find(fingerprint, length),
                };
            }
        }
    }

    /// Whether a known item whose key has this hash is there.
    #[inline]
    pub(crate) fn is_candidate(&self, position: Position, key_hash: u32) -> bool {
        self.get(position)
            .is_some_and(|entry| entry.key_hash == key_hash && entry.id != GONE)
    }

    /// The items whose key has this hash.
    pub(crate) fn candidates(&self, key_hash: u32) -> impl Iterator<Item = Position> {
        let build = || Lookup::new(self.len(), |position| self.entry(position).key_hash);
        let near = self.by_key.get_or_init(build).near(key_hash);
        near.filter(move |&position| self.is_candidate(position, key_hash))
    }

    /// Frees the tables that [`find`](Self::find) and [`candidates`](Self::candidates) built.
    pub(crate) fn drop_lookups(&mut self) {
        (self.by_fingerprint, self.by_key) = Default::default();
    }
}

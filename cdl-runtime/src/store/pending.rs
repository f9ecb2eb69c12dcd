//! The deltas of a transaction that is not yet committed.

use std::sync::OnceLock;

use cdl_eval::{Delta, ItemId};
use foldhash::HashMap;
use rusqlite::Connection;

use crate::Error;
use crate::file::directory::{KEYS, VERSIONS, encode_id};
use crate::file::documents::Captured;
use crate::file::index;

#[derive(Debug, Default)]
pub(super) struct Pending {
    deltas: Vec<Delta>,
    /// Built when a second observation first asks, so that a lone snapshot never pays for it.
    lookup: OnceLock<Lookup>,
}

/// The latest word of the deltas on each item. `None` stands for a removal.
#[derive(Debug, Default)]
struct Lookup {
    /// The delta, and the place among its writes.
    records: HashMap<ItemId, Option<(usize, usize)>>,
    ids: HashMap<String, Option<ItemId>>,
    versions: HashMap<String, String>,
}

impl Lookup {
    fn add(&mut self, number: usize, delta: &Delta) {
        self.ids
            .extend(key_changes(delta).map(|(key, id)| (key.to_owned(), id)));
        self.records
            .extend(delta.removals().iter().map(|removal| (removal.id(), None)));
        let writes = delta.writes().iter().enumerate();
        self.records
            .extend(writes.map(|(place, write)| (write.id(), Some((number, place)))));
        self.versions.extend(delta.versions().iter().cloned());
    }
}

fn key_changes(delta: &Delta) -> impl Iterator<Item = (&str, Option<ItemId>)> {
    let added = delta.writes().iter().filter(|write| write.is_new());
    let removed = delta.removals().iter().map(|removal| (removal.key(), None));
    removed.chain(added.map(|write| (write.key(), Some(write.id()))))
}

impl Pending {
    pub(super) fn push(&mut self, delta: Delta) {
        if let Some(lookup) = self.lookup.get_mut() {
            lookup.add(self.deltas.len(), &delta);
        }
        self.deltas.push(delta);
    }

    fn lookup(&self) -> Option<&Lookup> {
        let build = || {
            let mut lookup = Lookup::default();
            self.deltas
                .iter()
                .enumerate()
                .for_each(|(number, delta)| lookup.add(number, delta));
            lookup
        };
        (!self.deltas.is_empty()).then(|| self.lookup.get_or_init(build))
    }

    /// How many records the deltas hold.
    pub(super) fn writes(&self) -> usize {
        self.deltas.iter().map(|delta| delta.writes().len()).sum()
    }

    pub(super) fn head(&self) -> Option<&str> {
        self.deltas.last().map(Delta::head)
    }

    pub(super) fn record(&self, id: ItemId) -> Option<&[u8]> {
        let (delta, place) = (*self.lookup()?.records.get(&id)?)?;
        Some(self.deltas[delta].writes()[place].record())
    }

    /// The outer `None` means that the deltas say nothing about this key.
    pub(super) fn id(&self, key: &str) -> Option<Option<ItemId>> {
        self.lookup()?.ids.get(key).copied()
    }

    pub(super) fn version(&self, key: &str) -> Option<&String> {
        self.lookup()?.versions.get(key)
    }

    /// Brings a list of the stored ids up to date.
    pub(super) fn correct_ids(&self, ids: &mut Vec<ItemId>) {
        if let Some(Lookup { records, .. }) = self.lookup() {
            ids.retain(|id| !records.contains_key(id));
            ids.extend(
                records
                    .iter()
                    .filter(|(_, place)| place.is_some())
                    .map(|(id, _)| id),
            );
        }
    }

    /// Whether the stored blocks of the index are void, and the blocks that follow.
    pub(super) fn index(&self) -> (bool, impl Iterator<Item = &[u8]>) {
        let cleared_by = self.deltas.iter().rposition(Delta::clears_index);
        let since = &self.deltas[cleared_by.unwrap_or(0)..];
        (
            cleared_by.is_some(),
            since.iter().filter_map(Delta::index_block),
        )
    }

    /// Stores the sum of the deltas. The caller saves `captured`.
    pub(super) fn write(&self, db: &Connection, captured: &mut Captured) -> Result<(), Error> {
        let Some(first) = self.deltas.first() else {
            return Ok(());
        };
        first.check(captured.head.as_deref())?;
        captured.head = self.head().map(str::to_owned);

        let (mut written, mut removed) = (Vec::new(), Vec::new());
        for (id, record) in self.latest(record_changes) {
            match record {
                Some(record) => written.push((id, record)),
                None => removed.push(id),
            }
        }
        captured.heap.apply(db, &written, &removed)?;
        let keys =
            self.latest(|delta| key_changes(delta).map(|(key, id)| (key, id.map(encode_id))));
        KEYS.apply(db, &keys)?;
        let versions = self.latest(|delta| {
            delta
                .versions()
                .iter()
                .map(|(key, new)| (&key[..], Some(new)))
        });
        VERSIONS.apply(db, &versions)?;

        let (is_cleared, mut blocks) = self.index();
        if is_cleared {
            index::clear(db)?;
        }
        blocks.try_for_each(|block| index::append(db, block))
    }

    /// The last change to each thing, sorted.
    fn latest<'a, K: Ord, V, I>(&'a self, changes: impl Fn(&'a Delta) -> I) -> Vec<(K, V)>
    where
        I: Iterator<Item = (K, V)>,
    {
        let mut all: Vec<(K, V)> = self.deltas.iter().flat_map(changes).collect();
        all.sort_by(|a, b| a.0.cmp(&b.0));
        all.dedup_by(|later, kept| {
            let is_same = later.0 == kept.0;
            if is_same {
                std::mem::swap(later, kept);
            }
            is_same
        });
        all
    }
}

fn record_changes(delta: &Delta) -> impl Iterator<Item = (ItemId, Option<&[u8]>)> {
    let removed = delta.removals().iter().map(|removal| (removal.id(), None));
    removed.chain(
        delta
            .writes()
            .iter()
            .map(|write| (write.id(), Some(write.record()))),
    )
}

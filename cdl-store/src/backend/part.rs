//! What a commit stores at a time.

use cdl_eval::outbox::{Entry, EventId};
use cdl_eval::{Delta, Event, ItemId, ItemWrite};

/// Some deltas, each of which follows the one before, and their events.
#[derive(Debug)]
#[non_exhaustive]
pub struct Part {
    /// The changes to the items. Their heads have been checked.
    pub deltas: Vec<Delta>,
    /// The events to add to the log.
    pub events: Vec<Event>,
    /// The number of the first of them.
    pub first_seq: u64,
    /// What their [ids](EventId::new) are made from.
    pub seed: u128,
}

impl Part {
    /// The events, with their numbers and ids.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        (self.first_seq..).zip(&self.events).map(|(seq, event)| {
            let id = EventId::new(self.seed, seq);
            Entry::stored(
                seq,
                Some(id),
                event.occurred(),
                Entry::new(event, seq).texts(),
            )
        })
    }

    /// The last write of each item that changes, by id. `None` is a removal.
    pub fn writes(&self) -> Vec<(ItemId, Option<&ItemWrite>)> {
        latest(self.deltas.iter().flat_map(|delta| {
            let removed = delta.removals().iter().map(|it| (it.id(), None));
            removed.chain(delta.writes().iter().map(|it| (it.id(), Some(it))))
        }))
    }

    /// The last text of each version that changes, by key.
    pub fn versions(&self) -> Vec<(&str, &str)> {
        let versions = self.deltas.iter().flat_map(Delta::versions);
        latest(versions.map(|(key, text)| (key.as_str(), text.as_str())))
    }
}

/// The keys that come and go, in the order in which they must.
pub(crate) fn key_changes(delta: &Delta) -> impl Iterator<Item = (&str, Option<ItemId>)> {
    let added = delta.writes().iter().filter(|write| write.is_new());
    let removed = delta.removals().iter().map(|removal| (removal.key(), None));
    removed.chain(added.map(|write| (write.key(), Some(write.id()))))
}

/// Whether the stored blocks of the index are void after `deltas`, and the blocks that follow.
pub(crate) fn index_changes(deltas: &[Delta]) -> (bool, impl Iterator<Item = &[u8]>) {
    let cleared_by = deltas.iter().rposition(Delta::clears_index);
    let since = &deltas[cleared_by.unwrap_or(0)..];
    (
        cleared_by.is_some(),
        since.iter().filter_map(Delta::index_block),
    )
}

/// The same with small blocks joined, since each update has one, and a row for each is dear.
#[cfg(any(feature = "sqlite", feature = "postgres"))]
pub(crate) fn index_rows(deltas: &[Delta]) -> (bool, Vec<std::borrow::Cow<'_, [u8]>>) {
    const MOST_JOINED_BYTES: usize = 64 << 10;
    let (is_cleared, blocks) = index_changes(deltas);
    let mut rows: Vec<std::borrow::Cow<'_, [u8]>> = Vec::new();
    for block in blocks {
        match rows.last_mut() {
            Some(last) if last.len() + block.len() <= MOST_JOINED_BYTES => {
                last.to_mut().extend_from_slice(block);
            }
            _ => rows.push(block.into()),
        }
    }
    (is_cleared, rows)
}

/// The last change to each thing, sorted.
fn latest<K: Ord, V>(changes: impl Iterator<Item = (K, V)>) -> Vec<(K, V)> {
    let mut all: Vec<(K, V)> = changes.collect();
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

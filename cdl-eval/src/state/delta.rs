use super::ItemId;
use super::record::Record;
use super::shared::SharedBytes;
use crate::Error;

/// The change to a state that goes with an observation's events.
///
/// [`MemoryState::apply`](crate::MemoryState::apply) takes it whole. A host's own state calls
/// [`check`](Self::check) and then stores all the parts in one transaction, removals first.
#[derive(Debug, Clone)]
#[must_use = "the same events will come again unless the delta is applied"]
pub struct Delta {
    pub(crate) base: Option<String>,
    pub(crate) head: String,
    pub(crate) writes: Vec<ItemWrite>,
    pub(crate) removals: Vec<Removal>,
    pub(crate) clears_index: bool,
    pub(crate) index_block: Option<Vec<u8>>,
    pub(crate) versions: Vec<(String, String)>,
}

impl Delta {
    pub(crate) fn new(base: Option<String>, head: String) -> Self {
        Delta {
            base,
            head,
            writes: Vec::new(),
            removals: Vec::new(),
            clears_index: false,
            index_block: None,
            versions: Vec::new(),
        }
    }

    /// A part of the state that has `head`, for a store that copies it. The first part goes into
    /// a state with no head, and any other into one that has this.
    #[doc(hidden)]
    pub fn copied(
        is_first: bool,
        head: &str,
        items: &[(ItemId, Vec<u8>)],
        versions: Vec<(String, String)>,
        index_block: Option<Vec<u8>>,
    ) -> Result<Delta, Error> {
        let write = |(id, record): &(ItemId, Vec<u8>)| {
            Record::decode(record).map(|_| ItemWrite {
                id: *id,
                is_new: true,
                record: record[..].into(),
            })
        };
        Ok(Delta {
            writes: items.iter().map(write).collect::<Result<_, _>>()?,
            versions,
            index_block,
            ..Delta::new((!is_first).then(|| head.to_owned()), head.to_owned())
        })
    }

    /// Refuses this delta unless `current`, the state's head now, is the one it was made from.
    pub fn check(&self, current: Option<&str>) -> Result<(), Error> {
        if self.base.as_deref() == current {
            Ok(())
        } else {
            Err(Error::stale())
        }
    }

    /// Takes in a later part of the same observation.
    pub(crate) fn absorb(&mut self, later: Delta) {
        self.writes.extend(later.writes);
        self.removals.extend(later.removals);
        self.versions.extend(later.versions);
        match (&mut self.index_block, later.index_block) {
            (Some(block), Some(more)) => block.extend(more),
            (block, more) => *block = block.take().or(more),
        }
    }

    /// The head that it was made from, or `None` for a state that had none. In SQL, store it with
    /// `UPDATE … SET head = :head WHERE head = :base`, and roll back if no row changes.
    pub fn base(&self) -> Option<&str> {
        self.base.as_deref()
    }

    /// The new head.
    pub fn head(&self) -> &str {
        &self.head
    }

    /// The items to store, each once.
    pub fn writes(&self) -> &[ItemWrite] {
        &self.writes
    }

    /// The items to delete. None of them is among the writes.
    pub fn removals(&self) -> &[Removal] {
        &self.removals
    }

    /// Whether to delete all the index's blocks, before adding [`index_block`](Self::index_block).
    pub fn clears_index(&self) -> bool {
        self.clears_index
    }

    /// A block to add at the end of the index.
    pub fn index_block(&self) -> Option<&[u8]> {
        self.index_block.as_deref()
    }

    /// Keys and the text to store for each. Most are items' versions; the engine also keeps a few
    /// values of its own here, so store them whether or not the capture has `version`.
    pub fn versions(&self) -> &[(String, String)] {
        &self.versions
    }
}

/// An item to store.
#[derive(Debug, Clone)]
pub struct ItemWrite {
    pub(crate) id: ItemId,
    pub(crate) is_new: bool,
    pub(crate) record: SharedBytes,
}

impl ItemWrite {
    /// The item's id.
    pub fn id(&self) -> ItemId {
        self.id
    }

    /// Whether the id and the key are new to the state. Otherwise only the record changes.
    pub fn is_new(&self) -> bool {
        self.is_new
    }

    /// The item's key.
    pub fn key(&self) -> &str {
        Record::key_of(&self.record)
    }

    /// The bytes that [`State::read`](crate::State::read) must give back.
    pub fn record(&self) -> &[u8] {
        &self.record
    }
}

/// An item to delete.
#[derive(Debug, Clone)]
pub struct Removal {
    pub(crate) id: ItemId,
    pub(crate) key: String,
}

impl Removal {
    /// The item's id.
    pub fn id(&self) -> ItemId {
        self.id
    }

    /// The item's key.
    pub fn key(&self) -> &str {
        &self.key
    }
}

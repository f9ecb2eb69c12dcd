//! What is remembered between observations, and how a host keeps it.

pub(crate) mod agenda;
mod delta;
pub(crate) mod extras;
pub(crate) mod fingerprint;
pub(crate) mod head;
pub(crate) mod held;
pub(crate) mod index;
mod memory;
pub(crate) mod pages;
mod partial;
pub(crate) mod record;
mod records;
mod saved;
pub(crate) mod shared;

use std::borrow::Cow;

pub use delta::{Delta, ItemWrite, Removal};
pub use head::Summary;
pub use memory::MemoryState;
pub use partial::PartialState;

use crate::{ItemId, StateError};

/// A read-only view of what a capture has seen. [`MemoryState`] is built in; implement this to
/// keep the state in your own database.
///
/// A state is four collections of opaque values, which only a [`Delta`] changes:
///
/// | collection | shape |
/// | --- | --- |
/// | head | one short text |
/// | items | id, unique key, record |
/// | index | a list of blocks of bytes |
/// | versions | key, text |
///
/// The state must not change while an observation reads it.
pub trait State: Sync {
    /// The last [`Delta::head`], or `None` before the first delta.
    fn head(&self) -> Result<Option<String>, StateError>;

    /// Calls `each` with the record of each of `ids`, in any order. The ids are known and distinct.
    fn read(&self, ids: &[ItemId], each: &mut dyn FnMut(ItemId, &[u8])) -> Result<(), StateError>;

    /// The id of the item with this key. Only updates ask.
    fn find(&self, key: &str) -> Result<Option<ItemId>, StateError>;

    /// The ids of all the items, in any order. It is asked only to rebuild the index, and after an
    /// edit to a timer.
    fn ids(&self) -> Result<Vec<ItemId>, StateError>;

    /// The index's blocks, oldest first.
    ///
    /// The index is a cache that lets unchanged items go unparsed. A missing or wrong one is
    /// noticed and rebuilt, so a state that keeps none is slow but right.
    fn index(&self) -> Result<Vec<Cow<'_, [u8]>>, StateError>;

    /// The last of the [`Delta::versions`] for this key. It outlives the item.
    fn version(&self, key: &str) -> Result<Option<String>, StateError>;

    /// [`find`](Self::find) for each of `keys`, in their order. Observations ask only this, so a
    /// database can answer a whole update with one query.
    fn find_all(&self, keys: &[&str]) -> Result<Vec<Option<ItemId>>, StateError> {
        keys.iter().map(|key| self.find(key)).collect()
    }

    /// The same for [`version`](Self::version).
    fn versions(&self, keys: &[&str]) -> Result<Vec<Option<String>>, StateError> {
        keys.iter().map(|key| self.version(key)).collect()
    }
}

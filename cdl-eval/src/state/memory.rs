use std::borrow::Cow;
use std::sync::OnceLock;

use foldhash::HashMap;

use super::record::Record;
use super::records::Records;
use super::{Delta, ItemId, State};
use crate::{Error, StateError};

/// A [`State`] in memory.
///
/// ```
/// # use cdl_eval::*;
/// # let plan = Plan::compile(&parse_capture("capture Orders\n  key id")?)?;
/// # let context = Context::at("2026-01-05T10:00:00Z".parse()?);
/// let mut state = MemoryState::new();
/// let first = plan.observe(&state, Snapshot::new(r#"[{"id": 1}]"#), &context)?;
/// let rival = plan.observe(&state, Snapshot::new(r#"[{"id": 2}]"#), &context)?;
/// state.apply(first.delta)?;
/// assert_eq!(state.apply(rival.delta).unwrap_err().kind(), ErrorKind::StaleDelta);
/// assert_eq!(state.len(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct MemoryState {
    pub(super) head: Option<String>,
    pub(super) records: Records,
    /// Built when the first update asks, since snapshots find their items through the index.
    pub(super) ids_by_key: OnceLock<HashMap<Box<str>, ItemId>>,
    pub(super) index: Vec<Vec<u8>>,
    pub(super) versions: HashMap<String, String>,
}

impl MemoryState {
    /// A state that has seen nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many items are known.
    pub fn len(&self) -> usize {
        self.records.len()
    }

    /// Whether no item is known.
    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    /// The key and the text of every [version](State::version), in any order.
    pub fn all_versions(&self) -> impl Iterator<Item = (&str, &str)> {
        self.versions.iter().map(|(key, text)| (&**key, &**text))
    }

    /// Moves the state on. Call it once the observation's events are safe.
    ///
    /// A delta that was made from another generation of the state is refused, and changes nothing.
    pub fn apply(&mut self, delta: Delta) -> Result<(), Error> {
        delta.check(self.head.as_deref())?;
        if let Some(ids) = self.ids_by_key.get_mut() {
            for removal in &delta.removals {
                ids.remove(removal.key());
            }
            let added = delta.writes.iter().filter(|write| write.is_new);
            ids.extend(added.map(|write| (write.key().into(), write.id)));
        }
        self.records.change(
            delta.removals.iter().map(|removal| removal.id),
            delta.writes.into_iter().map(|it| (it.id, it.record)),
        );
        if delta.clears_index {
            self.index.clear();
        }
        self.index.extend(delta.index_block);
        self.versions.extend(delta.versions);
        self.head = Some(delta.head);
        Ok(())
    }
}

impl State for MemoryState {
    fn head(&self) -> Result<Option<String>, StateError> {
        Ok(self.head.clone())
    }

    fn read(&self, ids: &[ItemId], each: &mut dyn FnMut(ItemId, &[u8])) -> Result<(), StateError> {
        self.records.read(ids, each);
        Ok(())
    }

    fn find(&self, key: &str) -> Result<Option<ItemId>, StateError> {
        let ids = self.ids_by_key.get_or_init(|| {
            self.records
                .iter()
                .map(|(id, record)| (Record::key_of(record).into(), id))
                .collect()
        });
        Ok(ids.get(key).copied())
    }

    fn ids(&self) -> Result<Vec<ItemId>, StateError> {
        Ok(self.records.iter().map(|(id, _)| id).collect())
    }

    fn index(&self) -> Result<Vec<Cow<'_, [u8]>>, StateError> {
        Ok(self.index.iter().map(Cow::from).collect())
    }

    fn version(&self, key: &str) -> Result<Option<String>, StateError> {
        Ok(self.versions.get(key).cloned())
    }
}

impl std::fmt::Debug for MemoryState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("MemoryState")
            .field("items", &self.len())
            .finish_non_exhaustive()
    }
}

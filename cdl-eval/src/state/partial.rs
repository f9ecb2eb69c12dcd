//! The part of a state that one update needs, fetched before it is observed.

use std::borrow::Cow;
use std::fmt;

use foldhash::{HashMap, HashSet};

use super::record::Record;
use super::{ItemId, State};
use crate::{Error, Needs, StateError};

/// A [`State`] that holds only what a host has fetched, so that observing never waits.
///
/// [`Plan::needs`](crate::Plan::needs) says what to fetch. Whatever was not fetched is unknown, and
/// never taken for absent: the observation fails, and [`Error::needs`] says what to add.
///
/// ```
/// # use cdl_eval::*;
/// # let plan = Plan::compile(&parse_capture("capture Orders\n  key id\n  append Placed")?)?;
/// # let context = Context::at(Timestamp::UNIX_EPOCH);
/// let update = Update::replace(r#"{"id": 7}"#);
/// let needs = plan.needs(update, &context)?;
/// assert_eq!(needs.keys, ["7"]);
///
/// let mut state = PartialState::new();
/// state.fill(&needs, None, [], [])?; // What one query found: nothing yet.
/// assert_eq!(plan.observe_update(&state, update, &context)?.events.len(), 1);
///
/// let error = plan.observe_update(&state, Update::remove_key("8"), &context).unwrap_err();
/// assert_eq!(error.needs().unwrap().keys, ["8"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct PartialState {
    /// The outer `None` is a head that has not been fetched.
    head: Option<Option<String>>,
    fetched_keys: HashSet<String>,
    fetched_ids: HashSet<ItemId>,
    has_all_items: bool,
    records: HashMap<ItemId, Vec<u8>>,
    ids: HashMap<String, ItemId>,
    versions: HashMap<String, String>,
}

impl PartialState {
    /// A state of which nothing has been fetched.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds all that the database has for `needs`: each item's id and record, and each version's
    /// key and text. Read them and the head at one moment, in one query or transaction.
    ///
    /// If the head has moved since the last call, what was fetched before is forgotten.
    pub fn fill(
        &mut self,
        needs: &Needs,
        head: Option<String>,
        items: impl IntoIterator<Item = (ItemId, Vec<u8>)>,
        versions: impl IntoIterator<Item = (String, String)>,
    ) -> Result<(), Error> {
        if self.head.as_ref() != Some(&head) {
            *self = PartialState {
                head: Some(head),
                ..PartialState::default()
            };
        }
        for (id, record) in items {
            self.ids.insert(Record::decode(&record)?.key.to_owned(), id);
            self.records.insert(id, record);
        }
        self.versions.extend(versions);
        self.fetched_keys.extend(needs.keys.iter().cloned());
        self.fetched_ids.extend(&needs.ids);
        self.has_all_items |= needs.all_items;
        Ok(())
    }

    fn check_fetched(&self, keys: &[&str]) -> Result<(), Needs> {
        let lacking = keys.iter().filter(|&&key| !self.fetched_keys.contains(key));
        match Needs::keys(lacking.copied()) {
            needs if needs.keys.is_empty() => Ok(()),
            needs => Err(needs),
        }
    }
}

impl State for PartialState {
    fn head(&self) -> Result<Option<String>, StateError> {
        Ok(self.head.clone().ok_or_else(Needs::default)?)
    }

    fn read(&self, ids: &[ItemId], each: &mut dyn FnMut(ItemId, &[u8])) -> Result<(), StateError> {
        let mut needs = Needs::default();
        for &id in ids {
            match self.records.get(&id) {
                Some(record) => each(id, record),
                // The reader reports it as damage, where asking again would never end.
                None if self.has_all_items || self.fetched_ids.contains(&id) => {}
                None => needs.ids.push(id),
            }
        }
        match needs.ids.is_empty() {
            true => Ok(()),
            false => Err(needs.into()),
        }
    }

    fn find(&self, key: &str) -> Result<Option<ItemId>, StateError> {
        self.check_fetched(&[key])?;
        Ok(self.ids.get(key).copied())
    }

    fn ids(&self) -> Result<Vec<ItemId>, StateError> {
        let needs = Needs {
            all_items: true,
            ..Needs::default()
        };
        match self.has_all_items {
            true => Ok(self.records.keys().copied().collect()),
            false => Err(needs.into()),
        }
    }

    fn index(&self) -> Result<Vec<Cow<'_, [u8]>>, StateError> {
        Ok(Vec::new())
    }

    fn version(&self, key: &str) -> Result<Option<String>, StateError> {
        self.check_fetched(&[key])?;
        Ok(self.versions.get(key).cloned())
    }

    fn find_all(&self, keys: &[&str]) -> Result<Vec<Option<ItemId>>, StateError> {
        self.check_fetched(keys)?;
        keys.iter().map(|key| self.find(key)).collect()
    }

    fn versions(&self, keys: &[&str]) -> Result<Vec<Option<String>>, StateError> {
        self.check_fetched(keys)?;
        keys.iter().map(|key| self.version(key)).collect()
    }
}

impl fmt::Debug for PartialState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PartialState")
            .field("items", &self.records.len())
            .finish_non_exhaustive()
    }
}

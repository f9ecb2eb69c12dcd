//! The state as an observation sees it: what is stored, under a transaction's pending deltas.

use std::borrow::Cow;

use cdl_eval::{ItemId, State, StateError};

use super::pending::Pending;
use crate::backend::Reader;

pub(super) struct View<'a> {
    pub(super) stored: &'a dyn Reader,
    pub(super) pending: &'a Pending,
}

impl State for View<'_> {
    fn head(&self) -> Result<Option<String>, StateError> {
        match self.pending.head() {
            Some(head) => Ok(Some(head.to_owned())),
            None => self.stored.head(),
        }
    }

    fn read(&self, ids: &[ItemId], each: &mut dyn FnMut(ItemId, &[u8])) -> Result<(), StateError> {
        let mut stored = Vec::with_capacity(ids.len());
        for &id in ids {
            match self.pending.record(id) {
                Some(record) => each(id, record),
                None => stored.push(id),
            }
        }
        if stored.is_empty() {
            Ok(())
        } else {
            self.stored.read(&stored, each)
        }
    }

    fn find(&self, key: &str) -> Result<Option<ItemId>, StateError> {
        self.pending
            .id(key)
            .map_or_else(|| self.stored.find(key), Ok)
    }

    fn find_all(&self, keys: &[&str]) -> Result<Vec<Option<ItemId>>, StateError> {
        overlay(
            keys,
            |key| self.pending.id(key),
            |keys| self.stored.find_all(keys),
        )
    }

    fn ids(&self) -> Result<Vec<ItemId>, StateError> {
        let mut ids = self.stored.ids()?;
        self.pending.correct_ids(&mut ids);
        Ok(ids)
    }

    fn index(&self) -> Result<Vec<Cow<'_, [u8]>>, StateError> {
        let (is_cleared, later) = self.pending.index();
        let mut blocks = if is_cleared {
            Vec::new()
        } else {
            self.stored.index()?
        };
        blocks.extend(later.map(Cow::from));
        Ok(blocks)
    }

    fn version(&self, key: &str) -> Result<Option<String>, StateError> {
        Ok(self.versions(&[key])?.pop().flatten())
    }

    fn versions(&self, keys: &[&str]) -> Result<Vec<Option<String>>, StateError> {
        let pending = |key: &str| self.pending.version(key).cloned().map(Some);
        overlay(keys, pending, |keys| self.stored.versions(keys))
    }
}

/// Asks `stored`, at once, about the keys of which `pending` says nothing.
fn overlay<T>(
    keys: &[&str],
    pending: impl Fn(&str) -> Option<T>,
    stored: impl FnOnce(&[&str]) -> Result<Vec<T>, StateError>,
) -> Result<Vec<T>, StateError> {
    let answers: Vec<Option<T>> = keys.iter().map(|key| pending(key)).collect();
    let open = keys
        .iter()
        .zip(&answers)
        .filter(|(_, answer)| answer.is_none());
    let open: Vec<&str> = open.map(|(key, _)| *key).collect();
    let mut rest = if open.is_empty() {
        Vec::new()
    } else {
        stored(&open)?
    }
    .into_iter();
    Ok(answers
        .into_iter()
        .map_while(|answer| answer.or_else(|| rest.next()))
        .collect())
}

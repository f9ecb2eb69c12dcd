//! Finds the keys that an update names, before anything is known of the state.

use std::borrow::Cow;

use crate::{Context, Error, ItemId, Needs, Plan, State, StateError, Update};

impl Plan {
    /// What to fetch into a [`PartialState`](crate::PartialState) before observing `update`.
    ///
    /// That is nearly always all. Timers, a CloudEvent's `id`, and new content at a known version
    /// also read values of the engine's own, which [`Error::needs`] then names.
    pub fn needs(&self, update: Update<'_>, context: &Context) -> Result<Needs, Error> {
        // Nothing is fingerprinted, so no host need supply a secret for this.
        let context = context.clone().with_secret([0; 16]);
        match self.observe_update(&StopAtKeys, update, &context) {
            Ok(_) => Ok(Needs::default()),
            Err(error) => error.needs().cloned().ok_or(error),
        }
    }
}

/// An empty state that ends the observation as soon as it has read the update's keys.
struct StopAtKeys;

impl State for StopAtKeys {
    fn find_all(&self, keys: &[&str]) -> Result<Vec<Option<ItemId>>, StateError> {
        Err(Needs::keys(keys.iter().copied()).into())
    }

    fn find(&self, key: &str) -> Result<Option<ItemId>, StateError> {
        Err(Needs::keys([key]).into())
    }

    fn head(&self) -> Result<Option<String>, StateError> {
        Ok(None)
    }

    fn read(&self, _: &[ItemId], _: &mut dyn FnMut(ItemId, &[u8])) -> Result<(), StateError> {
        Ok(())
    }

    fn ids(&self) -> Result<Vec<ItemId>, StateError> {
        Ok(Vec::new())
    }

    fn index(&self) -> Result<Vec<Cow<'_, [u8]>>, StateError> {
        Ok(Vec::new())
    }

    fn version(&self, _: &str) -> Result<Option<String>, StateError> {
        Ok(None)
    }
}

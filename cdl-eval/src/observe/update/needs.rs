//! Finds the keys that an update needs, before the state is read.

use std::borrow::Cow;

use crate::{Context, Error, ItemId, Needs, Plan, State, StateError, Update};

impl Plan {
    /// What to fetch into a [`PartialState`](crate::PartialState) before observing `update`: the
    /// keys of its items.
    ///
    /// Timers, a CloudEvent's `id`, and new content at a known version also read values of the
    /// engine's own. [`Error::needs`] then names them, and [`needs_with_head`](Self::needs_with_head)
    /// does so at once.
    pub fn needs(&self, update: Update<'_>, context: &Context) -> Result<Needs, Error> {
        self.needs_with_head(None, update, context)
    }

    /// [`needs`](Self::needs) with the engine's own values, whose keys differ from state to state.
    ///
    /// `head` is the last that the host has seen of this state, such as a [`Delta::head`](crate::Delta::head).
    /// It may be out of date, which at worst costs a further query. Only timers can still ask for
    /// more: after an edit to one, and once there are several hundred.
    pub fn needs_with_head(
        &self,
        head: Option<&str>,
        update: Update<'_>,
        context: &Context,
    ) -> Result<Needs, Error> {
        // Nothing is stored, so no host need supply a secret for this.
        let context = context.clone().with_secret([0; 16]);
        match self.observe_update(&StopAtKeys(head), update, &context) {
            Ok(_) => Ok(Needs::default()),
            Err(error) => error.needs().cloned().ok_or(error),
        }
    }
}

/// A state with only a head, which ends the observation as soon as it has read the update's keys.
struct StopAtKeys<'a>(Option<&'a str>);

impl State for StopAtKeys<'_> {
    fn find_all(&self, keys: &[&str]) -> Result<Vec<Option<ItemId>>, StateError> {
        Err(Needs::keys(keys.iter().copied()).into())
    }

    fn find(&self, key: &str) -> Result<Option<ItemId>, StateError> {
        Err(Needs::keys([key]).into())
    }

    fn head(&self) -> Result<Option<String>, StateError> {
        Ok(self.0.map(str::to_owned))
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

    fn version(&self, key: &str) -> Result<Option<String>, StateError> {
        Err(Needs::keys([key]).into())
    }
}

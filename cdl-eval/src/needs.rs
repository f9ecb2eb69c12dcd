//! What an observation lacks of a state, which an error may carry.

/// Names an item for as long as it is known. Ids rise in the order in which items first appear,
/// and are never used again.
pub type ItemId = u64;

/// What to fetch into a [`PartialState`](crate::PartialState), together with the head.
#[derive(Debug, Clone, Default, PartialEq, Eq, thiserror::Error)]
#[error("the observation needs a part of the state that was not fetched")]
#[non_exhaustive]
pub struct Needs {
    /// The item and the version under each of these keys, where there is one.
    pub keys: Vec<String>,
    /// The items with these ids. Only timers ask.
    pub ids: Vec<ItemId>,
    /// Every item. Only a snapshot asks, and the first observation after an edit to a timer.
    pub all_items: bool,
}

impl Needs {
    pub(crate) fn keys<'k>(keys: impl IntoIterator<Item = &'k str>) -> Self {
        Needs {
            keys: keys.into_iter().map(str::to_owned).collect(),
            ..Needs::default()
        }
    }
}

/// All that any of them needs, each once: for a batch of updates, or for a further query.
impl FromIterator<Needs> for Needs {
    fn from_iter<I: IntoIterator<Item = Needs>>(parts: I) -> Self {
        let mut all = Needs::default();
        for part in parts {
            all.keys.extend(part.keys);
            all.ids.extend(part.ids);
            all.all_items |= part.all_items;
        }
        all.keys.sort_unstable();
        all.keys.dedup();
        all.ids.sort_unstable();
        all.ids.dedup();
        all
    }
}

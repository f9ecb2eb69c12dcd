//! What `on_invalid hold` remembers of items that have no record of their own.
//!
//! It can be long, so it stands beside the head and only snapshots read it.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::head::Head;
use super::{ItemId, State};
use crate::Error;
use crate::item::digest;

const NAME: &str = "held";

/// Stored as JSON. Every list is sorted.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Held {
    /// A digest of each of the last snapshot's keyless items.
    pub(crate) keyless: Vec<u64>,
    pub(crate) shields: Vec<Shield>,
    /// Digests by which an item that was held at the baseline is known when it is mended, one for each.
    pub(crate) from_baseline: Vec<u64>,
}

/// Known items that went missing when some keyless items appeared, and so may be those.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shield {
    pub(crate) keyless: Vec<u64>,
    pub(crate) items: Vec<ItemId>,
    /// How many of the keyless ones came on top of those before, and did not just replace one.
    pub(crate) newcomers: usize,
}

impl Held {
    /// Its key among the versions, if it is stored.
    pub(crate) fn key(head: &Head) -> Option<String> {
        head.held.map(|_| head.side_key(NAME))
    }

    pub(crate) fn load(head: &Head, state: &dyn State) -> Result<Held, Error> {
        let Some(wanted) = head.held else {
            return Ok(Held {
                keyless: head.keyless.clone(),
                ..Held::default()
            });
        };
        let text = state.version(&head.side_key(NAME)).map_err(Error::state)?;
        text.filter(|text| digest(text) == wanted)
            .and_then(|text| serde_json::from_str(&text).ok())
            .ok_or_else(|| {
                Error::damaged_state("it lacks the list of held items, which is among its versions")
            })
    }

    /// Takes on what was held before an input that shows only some of the items.
    pub(crate) fn carry_over(&mut self, last: &Held, mended: &HashSet<u64>) {
        (self.keyless, self.shields) = (last.keyless.clone(), last.shields.clone());
        let unmended = last.from_baseline.iter().filter(|it| !mended.contains(it));
        let is_among_those =
            |it: &u64| !mended.contains(it) && last.from_baseline.binary_search(it).is_ok();
        self.from_baseline.retain(|it| !is_among_those(it));
        self.from_baseline.extend(unmended);
        self.from_baseline.sort_unstable();
    }

    /// Notes it in `head`, and gives the key and text to store if they are new.
    pub(crate) fn save(&self, head: &mut Head) -> Option<(String, String)> {
        head.keyless.clear();
        let text = (*self != Held::default())
            .then(|| serde_json::to_string(self).expect("it is plain data"));
        let before = std::mem::replace(&mut head.held, text.as_deref().map(digest));
        (before != head.held).then(|| (head.side_key(NAME), text.unwrap_or_default()))
    }
}

//! What a record remembers besides the source item. It is stored, as JSON.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::record::unreadable;
use crate::Error;

/// By key, what is known of each held child: its last good JSON, or `None` if it has never been good.
pub(crate) type HeldChildren = BTreeMap<String, Option<String>>;

/// By key, what is held in the blocks of each child.
pub(crate) type HeldInside = BTreeMap<String, Extras>;

/// `None` in place of an empty map, which is slow to drop.
type ByLabel<T> = Option<BTreeMap<String, T>>;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Extras {
    /// Whether the item was invalid at the baseline, and has not been valid since.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_invalid: bool,
    /// For each block that has a bad child, by its label.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) children: ByLabel<HeldChildren>,
    /// For each block that has a bad child further down, by its label.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) inside: ByLabel<HeldInside>,
    /// The paths that `omit` had when it was stored, sorted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) omitted: Vec<Vec<String>>,
}

impl Extras {
    #[inline]
    pub(crate) fn decode(text: &str) -> Result<Self, Error> {
        match text {
            "" => Ok(Extras::default()),
            _ => serde_json::from_str(text).map_err(|_| unreadable()),
        }
    }

    #[inline]
    pub(crate) fn encode(&self) -> String {
        match self.holds_something() || !self.omitted.is_empty() {
            true => serde_json::to_string(self).expect("it is plain data"),
            false => String::new(),
        }
    }

    /// Such an item is evaluated every time, so that it is reported every time.
    #[inline]
    pub(crate) fn holds_something(&self) -> bool {
        self.is_invalid || self.children.is_some() || self.inside.is_some()
    }
}

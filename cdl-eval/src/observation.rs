//! What observing gives.

use std::fmt;

use cdl_syntax::printable;

use crate::error::quote;
use crate::{Delta, Event, Problem};

/// The events of one snapshot or update, and the change to the state that goes with them.
///
/// Store or send the events first and apply the delta afterwards, or do both in one transaction.
/// Then a failure in between repeats events and never loses one.
#[derive(Debug, Clone)]
#[non_exhaustive]
#[must_use = "observing changes nothing until the delta is applied"]
pub struct Observation {
    /// The events, in order.
    pub events: Vec<Event>,
    /// The change to the state.
    pub delta: Delta,
    /// What happened to the items.
    pub counts: Counts,
    /// The invalid items and children that `on_invalid hold` left as they were.
    pub held: Vec<Problem>,
    /// What the capture had better `omit`. A state gives this once.
    pub stamps: Option<Stamps>,
}

/// Members that changed in nearly every item of a snapshot, and that the capture does not read. The
/// time of an export is the usual one. It displays as a message for the capture's author.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stamps {
    /// Each is spelt as `omit` takes it.
    pub paths: Vec<String>,
    /// Whether the capture has an `omit`, which cannot be written twice.
    pub(crate) has_setting: bool,
}

impl Stamps {
    /// The code under which the command reports it.
    pub fn code(&self) -> &'static str {
        "snapshot.stamped"
    }

    /// What to do about it.
    pub fn hint(&self) -> String {
        let paths = self.paths.join(", ");
        let edit = match self.has_setting {
            true => format!("add `{paths}` to `omit`"),
            false => format!("write `omit {paths}`"),
        };
        format!(
            "{} under `source`, and items that are otherwise the same will be passed over",
            printable(&edit)
        )
    }
}

impl fmt::Display for Stamps {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let paths: Vec<_> = self.paths.iter().map(|path| quote(path)).collect();
        let them = if paths.len() == 1 { "it" } else { "them" };
        write!(
            f,
            "{} changed in nearly every item, and the capture does not read {them}",
            paths.join(", ")
        )
    }
}

/// What happened to the root items. It displays as `3 items, 1 added, 0 changed, 2 removed`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// The items that are known afterwards.
    pub items: u64,
    /// The items that were not known.
    pub added: u64,
    /// The items whose view changed.
    pub changed: u64,
    /// The items that went.
    pub removed: u64,
    /// The items that `version` showed to be stale.
    pub stale: u64,
    /// The missing items that were kept, since a held item without a key might be any of them.
    pub spared: u64,
    /// The missing items that were kept, since they might have hidden between two pages; see
    /// [`Snapshot::again`](crate::Snapshot::again).
    pub unconfirmed: u64,
    /// The items that `ignore` passed over.
    pub ignored: u64,
    /// The changed items that could not be fully compared, since an expression fails on the old copy.
    pub uncompared: u64,
    /// The items that were parsed. All the others were known by their fingerprints.
    pub parsed: u64,
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Counts {
            items,
            added,
            changed,
            removed,
            ..
        } = self;
        let noun = if *items == 1 { "item" } else { "items" };
        write!(
            f,
            "{items} {noun}, {added} added, {changed} changed, {removed} removed"
        )
    }
}

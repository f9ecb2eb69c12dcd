//! What examining a record finds.

use std::ops::Range;
use std::sync::Arc;

use super::scan::Step;
use crate::compare::{Notes, Verdict};
use crate::event::Drafts;
use crate::guard::cut_row::UnendedRow;
use crate::guard::swallowed_rows::InnerRow;
use crate::state::index::Position;
use crate::{Place, Problem, Removal};

/// Some consecutive steps of a snapshot.
#[derive(Debug, Default)]
pub(super) struct Examined {
    pub(super) steps: Vec<Step<Finding>>,
    pub(super) events: Drafts,
    pub(super) records: Arc<[u8]>,
    pub(super) inner_rows: Vec<InnerRow>,
    pub(super) unended_row: Option<UnendedRow>,
}

#[derive(Debug)]
pub(super) enum Finding {
    Ignored,
    Keyless(Box<Keyless>),
    Keyed(Keyed),
}

/// An item with no usable key, or a row whose cells cannot be told apart.
#[derive(Debug)]
pub(super) struct Keyless {
    pub(super) problem: Problem,
    /// The same however the item is spelt.
    pub(super) digest: u64,
    /// The known items that a ragged row may be.
    pub(super) may_be: Vec<Position>,
    /// Digests of what it would have once it is mended: its key, or all its other members.
    pub(super) clues: Vec<u64>,
}

#[derive(Debug)]
pub(super) struct Keyed {
    pub(super) place: Place,
    pub(super) fingerprint: u128,
    /// 0 if it is to be examined again next time.
    pub(super) length: u32,
    pub(super) key_hash: u32,
    pub(super) which: Which,
    pub(super) verdict: Verdict,
    /// Where its record is among the [others](Examined::records), unless the state has that very one.
    pub(super) record: Option<Range<usize>>,
    /// How many of the events are this item's.
    pub(super) events: u32,
    /// With its key.
    pub(super) notes: Option<Box<(String, Notes)>>,
}

#[derive(Debug)]
pub(super) enum Which {
    Known(Position),
    /// It is stored under its key with other outer spaces, and that record has to go.
    Respaced(Position, Box<Removal>),
    New {
        key_digest: u128,
        /// The clue by which it may be an item that was held at the baseline.
        clue: Option<u64>,
    },
}

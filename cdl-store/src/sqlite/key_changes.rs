//! The keys that a commit adds and removes. They come in any order, and are stored sorted, so that
//! a block of the directory is not written again for each part.

use std::ops::Range;

use cdl_eval::ItemId;
use rusqlite::Connection;

use super::directory::{KEYS, encode_id};
use super::error::Error;

/// The memory that waiting keys may take: this much, and some for each key of the commit.
const SPARE_BYTES: usize = 16 << 20;
const BYTES_PER_KEY: usize = 56;
const KEYS_PER_STEP: usize = 16 << 10;
/// Stands for a removal. Ids never reach the sign bit.
const NO_ID: ItemId = ItemId::MAX;

#[derive(Debug, Default)]
pub(super) struct KeyChanges {
    text: String,
    waiting: Vec<(Range<usize>, ItemId)>,
    total: usize,
}

impl KeyChanges {
    pub(super) fn add(
        &mut self,
        db: &Connection,
        key: &str,
        id: Option<ItemId>,
    ) -> Result<(), Error> {
        let start = self.text.len();
        self.text.push_str(key);
        self.waiting
            .push((start..self.text.len(), id.unwrap_or(NO_ID)));
        self.total += 1;
        let size = self.text.len() + size_of_val(&self.waiting[..]);
        if size > SPARE_BYTES + self.total * BYTES_PER_KEY {
            self.store(db)?;
        }
        Ok(())
    }

    pub(super) fn store(&mut self, db: &Connection) -> Result<(), Error> {
        let KeyChanges { text, waiting, .. } = self;
        let key = |range: &Range<usize>| &text.as_bytes()[range.clone()];
        // Of the changes to one key, the last comes first and is kept.
        waiting.sort_unstable_by(|(a, _), (b, _)| key(a).cmp(key(b)).then(b.start.cmp(&a.start)));
        waiting.dedup_by(|(a, _), (b, _)| key(a) == key(b));
        for step in waiting.chunks(KEYS_PER_STEP) {
            let change = |(range, id): &(Range<usize>, ItemId)| {
                (&text[range.clone()], (*id != NO_ID).then(|| encode_id(*id)))
            };
            KEYS.apply(db, &step.iter().map(change).collect::<Vec<_>>())?;
        }
        text.clear();
        waiting.clear();
        Ok(())
    }
}

//! Records that share an allocation, since making and freeing one for each is slow.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::{Deref, Range};
use std::sync::Arc;

use foldhash::HashMap;

use super::ItemId;

/// A part of a block of bytes, which lives as long as any of its parts.
#[derive(Clone, Default)]
pub(crate) struct SharedBytes {
    block: Arc<[u8]>,
    range: Range<usize>,
}

impl SharedBytes {
    pub(crate) fn part_of(block: &Arc<[u8]>, range: Range<usize>) -> Self {
        SharedBytes {
            block: Arc::clone(block),
            range,
        }
    }

    fn is_shared(&self) -> bool {
        self.range.len() < self.block.len()
    }

    fn block_address(&self) -> usize {
        self.block.as_ptr().addr()
    }
}

impl From<&[u8]> for SharedBytes {
    fn from(bytes: &[u8]) -> Self {
        SharedBytes {
            block: bytes.into(),
            range: 0..bytes.len(),
        }
    }
}

impl Deref for SharedBytes {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.block[self.range.clone()]
    }
}

impl fmt::Debug for SharedBytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

/// The records of a state in memory. The blocks that they keep alive are at most 1.4 times their size.
#[derive(Clone, Default)]
pub(super) struct Records {
    /// Ordered, since neighbours in a snapshot have neighbouring ids.
    by_id: BTreeMap<ItemId, SharedBytes>,
    bytes: usize,
    /// At least the bytes that have come into those blocks, or been left there, as no record's.
    waste: usize,
}

impl Records {
    pub(super) fn change(
        &mut self,
        removals: impl Iterator<Item = ItemId>,
        writes: impl Iterator<Item = (ItemId, SharedBytes)>,
    ) {
        let (mut last_block, mut block_bytes, mut written) = (0, 0, 0);
        let writes = writes.inspect(|(_, record)| {
            if std::mem::replace(&mut last_block, record.block_address()) != last_block {
                block_bytes += record.block.len();
            }
            written += record.len();
        });
        let (mut outdated, mut left_behind) = (0, 0);
        let mut forget = |old: SharedBytes| {
            outdated += old.len();
            left_behind += if old.is_shared() { old.len() } else { 0 };
        };
        removals
            .filter_map(|id| self.by_id.remove(&id))
            .for_each(&mut forget);
        if self.by_id.is_empty() {
            // Building a tree from sorted ids is much quicker than inserting them.
            self.by_id = writes.collect();
        } else {
            writes
                .filter_map(|(id, new)| self.by_id.insert(id, new))
                .for_each(forget);
        }
        self.bytes = self.bytes + written - outdated;
        self.waste += block_bytes - written + left_behind;
        if self.waste > self.bytes / 4 {
            self.leave_sparse_blocks();
        }
    }

    /// Gives each record in a block that is less than seven eighths full a copy of its own.
    fn leave_sparse_blocks(&mut self) {
        let mut used = HashMap::<usize, usize>::default();
        for record in self.by_id.values().filter(|it| it.is_shared()) {
            *used.entry(record.block_address()).or_default() += record.len();
        }
        for record in self.by_id.values_mut().filter(|it| it.is_shared()) {
            if used[&record.block_address()] < record.block.len() - record.block.len() / 8 {
                *record = SharedBytes::from(&**record);
            }
        }
        self.waste = 0;
    }
}

impl Deref for Records {
    type Target = BTreeMap<ItemId, SharedBytes>;

    fn deref(&self) -> &Self::Target {
        &self.by_id
    }
}

impl FromIterator<(ItemId, SharedBytes)> for Records {
    fn from_iter<I: IntoIterator<Item = (ItemId, SharedBytes)>>(records: I) -> Self {
        let mut all = Records::default();
        all.change(std::iter::empty(), records.into_iter());
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_records_do_not_keep_their_blocks_alive() {
        let mut records = Records::default();
        let mut wanted = BTreeMap::new();
        for round in 0..400_u64 {
            // A tenth of each later block was staged and then dropped.
            let count = if round == 0 { 1000 } else { 20 };
            let block: Arc<[u8]> = (0..count * 10).map(|at| (at + round) as u8).collect();
            let taken = (0..count - count / 10 * round.min(1)).map(|at| {
                let record = SharedBytes::part_of(&block, at as usize * 10..at as usize * 10 + 10);
                ((at * 7 + round * 131) % 1000, record)
            });
            let gone = round * 17 % 1000;
            wanted.remove(&gone);
            wanted.extend(taken.clone().map(|(id, record)| (id, record.to_vec())));
            records.change([gone].into_iter(), taken);

            assert!(
                records
                    .iter()
                    .map(|(id, it)| (id, &it[..]))
                    .eq(wanted.iter().map(|(id, it)| (id, &it[..])))
            );
            let blocks = records
                .values()
                .map(|it| (it.block_address(), it.block.len()));
            let alive: usize = blocks.collect::<BTreeMap<_, _>>().values().sum();
            assert!(alive <= wanted.len() * 14, "{alive} bytes in round {round}");
        }
    }
}

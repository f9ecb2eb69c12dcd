//! The records of a state in memory.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::ItemId;
use super::shared::SharedBytes;

/// Neighbours in a snapshot have neighbouring ids, so a page serves many records in a row.
const IDS_PER_PAGE: ItemId = 64;

/// Sorted, and never empty.
type Page = Vec<(ItemId, SharedBytes)>;

/// Where an id is in its page, or else where it belongs.
#[inline]
fn place(page: &Page, id: ItemId) -> Result<usize, usize> {
    let if_full = (id % IDS_PER_PAGE) as usize;
    match (page.get(if_full), page.last()) {
        (Some(&(there, _)), _) if there == id => Ok(if_full),
        (_, Some(&(last, _))) if last < id => Err(page.len()),
        _ => page.binary_search_by_key(&id, |&(id, _)| id),
    }
}

/// The blocks that they keep alive are at most 1.4 times their size.
#[derive(Clone, Default)]
pub(super) struct Records {
    pages: BTreeMap<ItemId, Page>,
    count: usize,
    bytes: usize,
    /// At least the bytes that have come into those blocks, or been left there, as no record's.
    waste: usize,
}

impl Records {
    pub(super) fn len(&self) -> usize {
        self.count
    }

    pub(super) fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// In the order of their ids.
    pub(super) fn iter(&self) -> impl DoubleEndedIterator<Item = (ItemId, &SharedBytes)> {
        self.pages.values().flatten().map(|(id, it)| (*id, it))
    }

    pub(super) fn read(&self, ids: &[ItemId], each: &mut dyn FnMut(ItemId, &[u8])) {
        for ids in ids.chunk_by(|a, b| a / IDS_PER_PAGE == b / IDS_PER_PAGE) {
            if let Some(page) = self.pages.get(&(ids[0] / IDS_PER_PAGE)) {
                let found = ids.iter().filter_map(|&id| place(page, id).ok());
                found.for_each(|at| each(page[at].0, &page[at].1));
            }
        }
    }

    pub(super) fn change(
        &mut self,
        removals: impl Iterator<Item = ItemId>,
        writes: impl Iterator<Item = (ItemId, SharedBytes)>,
    ) {
        let mut left = Left::default();
        removals.for_each(|id| left.add(self.remove(id)));
        let (mut last_block, mut block_bytes, mut written) = (0, 0, 0);
        let mut writes = writes.peekable();
        while let Some(number) = writes.peek().map(|(id, _)| id / IDS_PER_PAGE) {
            let page = self.pages.entry(number).or_default();
            while let Some((id, record)) = writes.next_if(|(id, _)| id / IDS_PER_PAGE == number) {
                if std::mem::replace(&mut last_block, record.block_address()) != last_block {
                    block_bytes += record.block_length();
                }
                written += record.len();
                self.count += 1;
                match place(page, id) {
                    Ok(at) => left.add(Some(std::mem::replace(&mut page[at].1, record))),
                    Err(at) => page.insert(at, (id, record)),
                }
            }
        }
        self.count -= left.count;
        self.bytes = self.bytes + written - left.bytes;
        self.waste += block_bytes - written + left.bytes_in_blocks;
        if self.waste > self.bytes / 4 {
            self.leave_sparse_blocks();
        }
    }

    fn remove(&mut self, id: ItemId) -> Option<SharedBytes> {
        let page = self.pages.get_mut(&(id / IDS_PER_PAGE))?;
        let (_, record) = page.remove(place(page, id).ok()?);
        if page.is_empty() {
            self.pages.remove(&(id / IDS_PER_PAGE));
        } else if page.len() < page.capacity() / 4 {
            page.shrink_to_fit();
        }
        Some(record)
    }

    /// Gives each record in a block that is less than seven eighths full a copy of its own.
    fn leave_sparse_blocks(&mut self) {
        let mut used = HashMap::<usize, usize>::default();
        for (_, record) in self.iter().filter(|(_, it)| it.is_shared()) {
            *used.entry(record.block_address()).or_default() += record.len();
        }
        let records = self.pages.values_mut().flatten().map(|(_, it)| it);
        for record in records.filter(|it| it.is_shared()) {
            let length = record.block_length();
            if used[&record.block_address()] < length - length / 8 {
                *record = SharedBytes::from(&**record);
            }
        }
        self.waste = 0;
    }
}

/// The records that a change has removed or replaced.
#[derive(Default)]
struct Left {
    count: usize,
    bytes: usize,
    bytes_in_blocks: usize,
}

impl Left {
    #[inline]
    fn add(&mut self, record: Option<SharedBytes>) {
        let Some(record) = record else { return };
        self.count += 1;
        self.bytes += record.len();
        self.bytes_in_blocks += if record.is_shared() { record.len() } else { 0 };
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
    use std::sync::Arc;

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
            let gone =
                (0..if round % 50 == 9 { 400 } else { 1 }).map(|at| (round * 17 + at) % 1000);
            gone.clone().for_each(|id| _ = wanted.remove(&id));
            wanted.extend(taken.clone().map(|(id, record)| (id, record.to_vec())));
            records.change(gone, taken);

            assert!(
                records
                    .iter()
                    .map(|(id, it)| (id, &it[..]))
                    .eq(wanted.iter().map(|(&id, it)| (id, &it[..])))
            );
            assert_eq!(records.len(), wanted.len());
            let mut read = BTreeMap::new();
            let ids: Vec<ItemId> = (0..1100).map(|at| at * 3 % 1100).collect();
            records.read(&ids, &mut |id, record| _ = read.insert(id, record.to_vec()));
            assert_eq!(read, wanted);
            let blocks = records
                .iter()
                .map(|(_, it)| (it.block_address(), it.block_length()));
            let alive: usize = blocks.collect::<BTreeMap<_, _>>().values().sum();
            assert!(alive <= wanted.len() * 14, "{alive} bytes in round {round}");
        }
    }
}

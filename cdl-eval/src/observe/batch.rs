//! Some of a snapshot's changes, as they are staged.

use std::sync::Arc;

use super::staging::Fate;
use crate::event::{Drafts, Parts};
use crate::state::shared::SharedBytes;
use crate::{Delta, ItemWrite, Place, Removal};

/// Events are handed on once they take this much, since a small item can give large ones.
pub(super) const MOST_EVENT_BYTES: usize = 1 << 20;

/// Some of a snapshot's writes and events, for a [`Staging`](crate::Staging) to keep.
#[derive(Debug, Clone, Default)]
pub struct Batch {
    /// Those of `items`, or else of `removals`.
    pub(super) events: Drafts,
    pub(super) items: Vec<StagedItem>,
    pub(super) removals: Vec<Removal>,
    /// Segments of the index.
    pub(super) index: Vec<u8>,
    /// Pages of the agenda.
    pub(super) versions: Vec<(String, String)>,
}

/// One copy of an item, whose [`Fate`] is not known yet.
#[derive(Debug, Clone)]
pub(super) struct StagedItem {
    /// Its number among the snapshot's keyed findings.
    pub(super) finding: u32,
    pub(super) place: Place,
    pub(super) events: u32,
    pub(super) write: ItemWrite,
    /// The record that has it under another key.
    pub(super) replaces: Option<Box<Removal>>,
}

impl Batch {
    /// Moves what counts into `delta`, and gives the events that count.
    pub(super) fn unpack(self, fates: &[Fate], delta: &mut Delta) -> Drafts {
        let Batch {
            mut events,
            items,
            removals,
            index,
            versions,
        } = self;
        delta.versions = versions;
        let fate = |item: &StagedItem| fates[item.finding as usize];
        if items.iter().any(|item| fate(item) != Fate::Taken) {
            let mut counts = items.iter().flat_map(|item| {
                std::iter::repeat_n(fate(item) == Fate::Taken, item.events as usize)
            });
            events.parts.retain(|_| counts.next() == Some(true));
        }
        (delta.removals, delta.index_block) = (removals, (!index.is_empty()).then_some(index));
        delta.writes.reserve(items.len());
        for item in items.into_iter().filter(|item| fate(item) != Fate::Dropped) {
            delta.removals.extend(item.replaces.map(|removal| *removal));
            delta.writes.push(item.write);
        }
        events
    }

    /// About how much memory it takes.
    pub fn size(&self) -> usize {
        let records = self
            .items
            .iter()
            .map(|item| size_of::<StagedItem>() + item.write.record.len());
        let keys = self
            .removals
            .iter()
            .map(|removal| size_of::<Removal>() + removal.key.len());
        let pages = self
            .versions
            .iter()
            .map(|(key, text)| key.len() + text.len());
        self.events.size() + self.index.len() + records.chain(keys).chain(pages).sum::<usize>()
    }

    /// Appends a form that only this process need read back. It is no stored format.
    pub fn write(&self, out: &mut Vec<u8>) {
        out.reserve(self.size());
        let mut out = Writer(out);
        out.bytes(self.events.text.as_bytes());
        out.list(
            &self.events.parts,
            |out,
             &Parts {
                 name,
                 key,
                 tags,
                 data,
                 end,
             }| {
                [name, key, tags, data, end]
                    .into_iter()
                    .for_each(|number| out.number(number as u64));
            },
        );
        let records = self.items.iter().map(|item| &item.write.record[..]);
        out.number(records.clone().map(<[u8]>::len).sum::<usize>() as u64);
        records.for_each(|record| out.0.extend_from_slice(record));
        out.list(&self.items, |out, item| {
            let (Place { page, line, column }, ItemWrite { id, is_new, .. }) =
                (item.place, &item.write);
            let numbers = [
                item.finding.into(),
                page.into(),
                line,
                column,
                item.events.into(),
                *id,
                u64::from(*is_new),
            ];
            numbers.into_iter().for_each(|number| out.number(number));
            out.number(item.write.record.len() as u64);
            out.list(item.replaces.as_slice(), |out, removal| {
                out.removal(removal)
            });
        });
        out.list(&self.removals, Writer::removal);
        out.bytes(&self.index);
        out.list(&self.versions, |out, (key, text)| {
            out.bytes(key.as_bytes());
            out.bytes(text.as_bytes());
        });
    }

    /// Reads what [`write`](Self::write) wrote. `None` is anything that is cut short.
    pub fn read(bytes: &[u8]) -> Option<Batch> {
        let mut input = Reader(bytes);
        let text = input.text()?;
        let parts = input.list(|input| {
            let [name, key, tags, data, end] = input.numbers()?.map(|number| number as usize);
            Some(Parts {
                name,
                key,
                tags,
                data,
                end,
            })
        })?;
        let (records, mut start): (Arc<[u8]>, usize) = (input.bytes()?.into(), 0);
        let items = input.list(|input| {
            let [finding, page, line, column, events, id, is_new, length] = input.numbers()?;
            let end = start
                .checked_add(length as usize)
                .filter(|&end| end <= records.len())?;
            Some(StagedItem {
                finding: finding as u32,
                place: Place {
                    page: page as u32,
                    line,
                    column,
                },
                events: events as u32,
                write: ItemWrite {
                    id,
                    is_new: is_new != 0,
                    record: SharedBytes::part_of(&records, std::mem::replace(&mut start, end)..end),
                },
                replaces: input.list(Reader::removal)?.pop().map(Box::new),
            })
        })?;
        Some(Batch {
            events: Drafts { text, parts },
            items,
            removals: input.list(Reader::removal)?,
            index: input.bytes()?.into(),
            versions: input.list(|input| Some((input.text()?, input.text()?)))?,
        })
    }
}

struct Writer<'a>(&'a mut Vec<u8>);

impl Writer<'_> {
    fn number(&mut self, number: u64) {
        self.0.extend_from_slice(&number.to_le_bytes());
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.number(bytes.len() as u64);
        self.0.extend_from_slice(bytes);
    }

    fn list<T>(&mut self, list: &[T], mut write: impl FnMut(&mut Self, &T)) {
        self.number(list.len() as u64);
        list.iter().for_each(|element| write(self, element));
    }

    fn removal(&mut self, removal: &Removal) {
        self.number(removal.id);
        self.bytes(removal.key.as_bytes());
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn numbers<const N: usize>(&mut self) -> Option<[u64; N]> {
        let numbers = self.0.split_off(..N * 8)?.as_chunks().0;
        Some(std::array::from_fn(|at| u64::from_le_bytes(numbers[at])))
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let [length] = self.numbers()?;
        self.0.split_off(..length as usize)
    }

    fn text(&mut self) -> Option<String> {
        simdutf8::basic::from_utf8(self.bytes()?)
            .ok()
            .map(str::to_owned)
    }

    fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let [count] = self.numbers()?;
        let mut list = Vec::with_capacity((count as usize).min(self.0.len()));
        for _ in 0..count {
            list.push(read(self)?);
        }
        Some(list)
    }

    fn removal(&mut self) -> Option<Removal> {
        let [id] = self.numbers()?;
        Some(Removal {
            id,
            key: self.text()?,
        })
    }
}

//! What waits on time: each item's timers, and the items that the source has stopped showing.
//!
//! Each fact is one number in a [set](super::pages), so the layouts below are stored.
//!
//! | kind, from bit 124 | then |
//! | --- | --- |
//! | a timer | item from bit 68, slot from 52, status from 50, time |
//! | a running timer | time from bit 72, item from 16, slot |
//! | absences | item / 64 from bit 64, a bit for each of those items |
//! | a lacked item | item from bit 68, time |

use std::ops::Range;

use cdl_time::Timestamp;
use serde::{Deserialize, Serialize};

use super::head::Head;
use super::pages::{Pages, Tree, damaged};
use super::{ItemId, State};
use crate::Error;

const NAME: &str = "agenda ";

const TIMER: u128 = 0;
const RUNNING: u128 = 1 << 124;
const ABSENT: u128 = 2 << 124;
const LACKED: u128 = 3 << 124;

/// Names a timer rule for as long as the capture has it, through edits.
pub(crate) type RuleSlot = u16;

/// The part of the head that is about time. Times are in milliseconds since 1970.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Outlook {
    tree: Tree,
    /// The rules that the timers were set by, in the capture's order, each with its digests.
    pub(crate) rules: Vec<(RuleSlot, [u64; 3])>,
    /// A digest of the `map` and the host's values under which they were read.
    pub(crate) map: u64,
    pub(crate) next_due: Option<i64>,
    /// No item has been lacked since before this.
    pub(crate) first_lacked: Option<i64>,
}

impl Outlook {
    pub(crate) fn is_unused(&self) -> bool {
        *self == Outlook::default()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Timer {
    pub(crate) item: ItemId,
    pub(crate) slot: RuleSlot,
    pub(crate) due: Timestamp,
    pub(crate) status: Status,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    Running = 0,
    /// It came due while its item was absent.
    Waiting = 1,
    Fired = 2,
    /// Its deadline was past when it was set. It has not fired, so an edit may start it.
    Passed = 3,
}

fn bits(key: u128, range: Range<u32>) -> u64 {
    (key >> range.start & ((1 << range.len()) - 1)) as u64
}

fn time_bits(time: Timestamp) -> u128 {
    (time.as_millis() - Timestamp::MIN.as_millis()) as u128
}

fn time_at(key: u128, start: u32) -> Result<Timestamp, Error> {
    let millis = bits(key, start..start + 50) as i64 + Timestamp::MIN.as_millis();
    Timestamp::from_millis(millis).ok_or_else(damaged)
}

fn all(kind: u128) -> Range<u128> {
    kind..kind + (1 << 124)
}

fn of_item(kind: u128, item: ItemId) -> Range<u128> {
    let start = kind | u128::from(item) << 68;
    start..start + (1 << 68)
}

impl Timer {
    fn keys(self) -> impl Iterator<Item = u128> {
        let (item, slot) = (u128::from(self.item), u128::from(self.slot));
        let due = time_bits(self.due);
        let own = TIMER | item << 68 | slot << 52 | (self.status as u128) << 50 | due;
        let running = RUNNING | due << 72 | item << 16 | slot;
        std::iter::once(own).chain((self.status == Status::Running).then_some(running))
    }
}

/// 64 neighbouring items, by the first one's id / 64, with a bit for each that is absent.
type Word = (u64, u64);

fn word_key((number, absent): Word) -> u128 {
    ABSENT | u128::from(number) << 64 | u128::from(absent)
}

pub(crate) struct Agenda<'a> {
    pages: Pages<'a>,
    pub(crate) outlook: Outlook,
}

impl<'a> Agenda<'a> {
    pub(crate) fn open(head: &Head, state: &'a dyn State) -> Self {
        Agenda {
            pages: Pages::new(state, head.side_key(NAME), head.outlook.tree),
            outlook: head.outlook.clone(),
        }
    }

    /// The keys of the pages that are worth fetching before any is asked for.
    pub(crate) fn first_keys(head: &Head) -> impl Iterator<Item = String> {
        head.outlook.tree.first_keys(head.side_key(NAME))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.pages.is_empty()
    }

    /// In the order of their slots.
    pub(crate) fn timers_of(&mut self, item: ItemId) -> Result<Vec<Timer>, Error> {
        let keys = self.pages.range(of_item(TIMER, item), usize::MAX)?;
        let timer = |key| {
            Ok(Timer {
                item,
                slot: bits(key, 52..68) as RuleSlot,
                due: time_at(key, 0)?,
                status: match bits(key, 50..52) {
                    0 => Status::Running,
                    1 => Status::Waiting,
                    2 => Status::Fired,
                    _ => Status::Passed,
                },
            })
        };
        keys.into_iter().map(timer).collect()
    }

    pub(crate) fn replace(&mut self, old: Option<Timer>, new: Option<Timer>) -> Result<(), Error> {
        if old == new {
            return Ok(());
        }
        for key in old.into_iter().flat_map(Timer::keys) {
            self.pages.remove(key)?;
        }
        for key in new.into_iter().flat_map(Timer::keys) {
            self.pages.insert(key)?;
        }
        Ok(())
    }

    /// The running timers that are due by `time`, earliest first.
    pub(crate) fn due_by(&mut self, time: Timestamp, most: usize) -> Result<Vec<Timer>, Error> {
        let end = RUNNING | (time_bits(time) + 1) << 72;
        let timer = |key| {
            Ok(Timer {
                item: bits(key, 16..72),
                slot: bits(key, 0..16) as RuleSlot,
                due: time_at(key, 72)?,
                status: Status::Running,
            })
        };
        let keys = self.pages.range(RUNNING..end, most)?;
        keys.into_iter().map(timer).collect()
    }

    fn word_of(&mut self, item: ItemId) -> Result<Word, Error> {
        let start = word_key((item / 64, 0));
        let keys = self.pages.range(start..start + (1 << 64), 1)?;
        Ok((item / 64, keys.first().map_or(0, |&key| key as u64)))
    }

    /// Whether the item was missing or held when the source last spoke of it.
    pub(crate) fn is_absent(&mut self, item: ItemId) -> Result<bool, Error> {
        Ok(self.word_of(item)?.1 >> (item % 64) & 1 == 1)
    }

    pub(crate) fn set_absent(&mut self, item: ItemId, is_absent: bool) -> Result<(), Error> {
        let (word, bit) = (self.word_of(item)?, 1 << (item % 64));
        let absent = word.1 & !bit | if is_absent { bit } else { 0 };
        self.change_word(word, absent)
    }

    /// Makes these the only absent items. Of `unchanged`, those that were absent stay so.
    pub(crate) fn set_absences(
        &mut self,
        absent: impl Iterator<Item = ItemId>,
        unchanged: impl Iterator<Item = ItemId>,
    ) -> Result<(), Error> {
        let before = self.pages.range(all(ABSENT), usize::MAX)?.into_iter();
        let before: Vec<Word> = before.map(|key| (bits(key, 64..124), key as u64)).collect();
        let absent = words(absent);
        let unchanged = words(unchanged.take_while(|_| !before.is_empty()));
        let find = |words: &[Word], number| {
            let place = words.binary_search_by_key(&number, |word| word.0);
            place.map_or(0, |place| words[place].1)
        };
        for &(number, was) in &before {
            let now = find(&absent, number) | was & find(&unchanged, number);
            self.change_word((number, was), now)?;
        }
        for &(number, now) in absent.iter().filter(|word| find(&before, word.0) == 0) {
            self.change_word((number, 0), now)?;
        }
        Ok(())
    }

    /// The timers that waited for an item run again once it is back.
    fn change_word(&mut self, (number, was): Word, now: u64) -> Result<(), Error> {
        if was == now {
            return Ok(());
        }
        if was != 0 {
            self.pages.remove(word_key((number, was)))?;
        }
        if now != 0 {
            self.pages.insert(word_key((number, now)))?;
        }
        let first = number.checked_mul(64).ok_or_else(damaged)?;
        for bit in (0..64).filter(|bit| (was & !now) >> bit & 1 == 1) {
            for timer in self.timers_of(first + bit)? {
                if timer.status == Status::Waiting {
                    let status = Status::Running;
                    self.replace(Some(timer), Some(Timer { status, ..timer }))?;
                }
            }
        }
        Ok(())
    }

    /// Each item that every snapshot has lacked since some time, by id, and that time.
    pub(crate) fn lacked(&mut self) -> Result<Vec<(ItemId, Timestamp)>, Error> {
        if self.outlook.first_lacked.is_none() {
            return Ok(Vec::new());
        }
        let keys = self.pages.range(all(LACKED), usize::MAX)?.into_iter();
        keys.map(|key| Ok((bits(key, 68..124), time_at(key, 0)?)))
            .collect()
    }

    pub(crate) fn set_lacked(
        &mut self,
        item: ItemId,
        since: Option<Timestamp>,
    ) -> Result<(), Error> {
        let range = of_item(LACKED, item);
        for key in self.pages.range(range.clone(), 1)? {
            self.pages.remove(key)?;
        }
        since.map_or(Ok(()), |since| {
            self.pages.insert(range.start | time_bits(since))
        })
    }

    /// Notes it in `head`, and gives the keys and texts to store.
    pub(crate) fn save(
        mut self,
        head: &mut Head,
    ) -> Result<impl Iterator<Item = (String, String)> + use<>, Error> {
        let next = self.due_by(Timestamp::MAX, 1)?.pop();
        let (tree, changed) = self.pages.finish();
        head.outlook = Outlook {
            tree,
            next_due: next.map(|timer| timer.due.as_millis()),
            ..self.outlook
        };
        Ok(changed)
    }
}

/// Sorted. Neighbours in a snapshot mostly have neighbouring ids, so few words are made twice.
fn words(items: impl Iterator<Item = ItemId>) -> Vec<Word> {
    let mut words: Vec<Word> = Vec::new();
    for item in items {
        match words.last_mut() {
            Some((number, absent)) if *number == item / 64 => *absent |= 1 << (item % 64),
            _ => words.push((item / 64, 1 << (item % 64))),
        }
    }
    words.sort_unstable();
    let equal = words.chunk_by(|a, b| a.0 == b.0);
    equal
        .map(|equal| (equal[0].0, equal.iter().fold(0, |all, word| all | word.1)))
        .collect()
}

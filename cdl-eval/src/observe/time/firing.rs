//! Turns the timers that are due into events: by due time, then key, then the capture's order.

use foldhash::HashMap;

use super::Timers;
use crate::compare::{Comparer, Work};
use crate::observe::batch::{Batch, MOST_EVENT_BYTES};
use crate::observe::over_limit::OverLimit;
use crate::observe::staging::{Batches, Fate};
use crate::state::agenda::{Status, Timer};
use crate::state::pages::damaged;
use crate::state::record::{Fetched, Record};
use crate::{Error, ItemId, ItemWrite};

/// Staged records can only be found by a pass over them all. One pass picks up this much.
const STAGED_BYTES_AT_ONCE: usize = 32 << 20;

struct Due {
    timer: Timer,
    key: Box<str>,
    rule: u32,
    /// The size of its record if the snapshot writes one, and else 0.
    staged_bytes: u32,
}

impl Timers<'_> {
    /// `fates` are those of the items in `batches`, whose records count before the state's.
    pub(in crate::observe) fn fire(
        &mut self,
        batches: &mut Batches<'_>,
        fates: &[Fate],
    ) -> Result<(), Error> {
        let (due, start) = (self.list_due(batches, fates)?, self.start);
        let (work, mut over_limit) = (Work::new(&start.setup), OverLimit::default());
        let mut comparer = Comparer::new(&start.setup, &work, false);
        let flush = |comparer: &mut Comparer<'_>, batches: &mut Batches<'_>| {
            batches.push(Batch {
                events: std::mem::take(&mut comparer.events),
                ..Batch::default()
            })
        };
        let mut bytes = 0;
        let groups = due.split_inclusive(|due| {
            bytes += due.staged_bytes as usize;
            let is_full = bytes >= STAGED_BYTES_AT_ONCE;
            bytes = if is_full { 0 } else { bytes };
            is_full
        });
        for group in groups {
            let staged = staged_records(group, batches, fates)?;
            for chunk in group.chunks(Fetched::CHUNK) {
                let stored = chunk.iter().filter(|due| due.staged_bytes == 0);
                let stored = Fetched::read(start.state, stored.map(|due| due.timer.item))?;
                for &Due { timer, rule, .. } in chunk {
                    let record = match staged.get(&timer.item) {
                        Some(record) => Record::decode(record)?,
                        None => stored.get(timer.item)?,
                    };
                    let (record, rule) = (
                        start.omitting.remembered(record, None)?,
                        &self.rules[rule as usize],
                    );
                    // Updates forget no item that a new `ignore` matches, but pass its news over.
                    if comparer.would_ignore(record.record())? {
                        let status = Status::Waiting;
                        self.agenda.set_absent(timer.item, true)?;
                        self.agenda
                            .replace(Some(timer), Some(Timer { status, ..timer }))?;
                        continue;
                    }
                    let next = comparer.fire(record.record(), rule.append, rule.timer, timer)?;
                    self.agenda.replace(Some(timer), next)?;
                    if work.is_over_limit() {
                        over_limit.add(None)?;
                    }
                    if comparer.events.size() >= MOST_EVENT_BYTES {
                        flush(&mut comparer, batches)?;
                    }
                }
            }
        }
        match comparer.events.len() {
            0 => Ok(()),
            _ => flush(&mut comparer, batches),
        }
    }

    /// Those of absent items are set aside instead.
    fn list_due(&mut self, batches: &mut Batches<'_>, fates: &[Fate]) -> Result<Vec<Due>, Error> {
        let timers = self
            .agenda
            .due_by(self.start.setup.context.occurred, usize::MAX)?;
        let mut list = Vec::with_capacity(timers.len());
        for timer in timers {
            if self.agenda.is_absent(timer.item)? {
                let status = Status::Waiting;
                self.agenda
                    .replace(Some(timer), Some(Timer { status, ..timer }))?;
                continue;
            }
            let rule = self.rules.iter().position(|rule| rule.slot == timer.slot);
            list.push(Due {
                timer,
                key: Box::default(),
                rule: rule.ok_or_else(damaged)? as u32,
                staged_bytes: 0,
            });
        }
        if list.is_empty() {
            return Ok(list);
        }
        list.sort_unstable_by_key(|due| due.timer.item);
        each_write(batches, fates, |write| {
            let first = list.partition_point(|due| due.timer.item < write.id);
            for due in list[first..]
                .iter_mut()
                .take_while(|due| due.timer.item == write.id)
            {
                (due.key, due.staged_bytes) = (write.key().into(), write.record.len() as u32);
            }
        })?;
        for chunk in list.chunks_mut(Fetched::CHUNK) {
            let stored = chunk.iter().filter(|due| due.staged_bytes == 0);
            let stored = Fetched::read(self.start.state, stored.map(|due| due.timer.item))?;
            for due in chunk.iter_mut().filter(|due| due.staged_bytes == 0) {
                due.key = stored.get(due.timer.item)?.key.into();
            }
        }
        list.sort_unstable_by(|a, b| {
            (a.timer.due, &a.key, a.rule).cmp(&(b.timer.due, &b.key, b.rule))
        });
        Ok(list)
    }
}

fn staged_records(
    group: &[Due],
    batches: &mut Batches<'_>,
    fates: &[Fate],
) -> Result<HashMap<ItemId, Box<[u8]>>, Error> {
    let wanted = group.iter().filter(|due| due.staged_bytes > 0);
    let mut records: HashMap<_, _> = wanted.map(|due| (due.timer.item, Box::default())).collect();
    if !records.is_empty() {
        each_write(batches, fates, |write| {
            if let Some(record) = records.get_mut(&write.id) {
                *record = write.record[..].into();
            }
        })?;
    }
    Ok(records)
}

fn each_write(
    batches: &mut Batches<'_>,
    fates: &[Fate],
    mut each: impl FnMut(&ItemWrite),
) -> Result<(), Error> {
    batches.visit(|batch| {
        let items = batch.items.iter();
        let taken = items.filter(|item| fates[item.finding as usize] != Fate::Dropped);
        taken.for_each(|item| each(&item.write));
        Ok(true)
    })
}

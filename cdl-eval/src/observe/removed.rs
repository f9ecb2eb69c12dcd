//! The items that a snapshot lacks.

use super::batch::{Batch, MOST_EVENT_BYTES};
use super::over_limit::OverLimit;
use super::staging::Batches;
use super::{Start, pool, versions};
use crate::compare::{Comparer, Work};
use crate::state::record::Fetched;
use crate::{Error, ItemId, Removal};

/// Records up to this size in all wait in memory for their events. Any more are read again.
const MOST_KEPT_BYTES: usize = 16 << 20;

/// How many records a thread takes at a time. A few hundred are worth sharing out.
fn share(start: &Start<'_>, count: usize) -> usize {
    const FEWEST: usize = 64;
    (count.div_ceil(start.setup.context.threads.get() * 2)).clamp(FEWEST, Fetched::CHUNK)
}

#[derive(Debug, Default)]
pub(super) struct Gone {
    /// In the order of their keys.
    pub(super) removed: Vec<Removal>,
    /// Those that a new `ignore` matches, which go without events.
    pub(super) forgotten: Vec<Removal>,
    /// By key, the versions that only their records hold. A late update must not bring them back.
    pub(super) versions: Vec<(String, String)>,
    /// All their records, if they are few.
    records: Option<Fetched>,
}

/// Reads their keys.
pub(super) fn list(
    start: &Start<'_>,
    mut ids: Vec<ItemId>,
    has_new_ignore: bool,
) -> Result<Gone, Error> {
    ids.sort_unstable();
    let mut gone = Gone {
        records: Some(Fetched::default()),
        ..Gone::default()
    };
    gone.removed.reserve(ids.len());
    pool::spread(
        start.setup.context.threads,
        |submit| ids.chunks(share(start, ids.len())).try_for_each(submit),
        |ids, hand_on| {
            let (records, work) = (
                Fetched::read(start.state, ids.iter().copied())?,
                Work::new(&start.setup),
            );
            let (comparer, mut part) = (Comparer::new(&start.setup, &work, true), Gone::default());
            for &id in ids {
                let record = records.get(id)?;
                let is_forgotten = has_new_ignore && comparer.would_ignore(record)?;
                if is_forgotten {
                    &mut part.forgotten
                } else {
                    &mut part.removed
                }
                .push(Removal {
                    id,
                    key: record.key.to_owned(),
                });
            }
            if start.setup.plan.0.rules.version.is_some() {
                let records = ids.iter().map(|&id| records.get(id));
                let records = records.collect::<Result<Vec<_>, _>>()?;
                part.versions = versions::only_in(&records, start.state, &comparer)?;
            }
            hand_on((part, records))
        },
        |(part, records): (Gone, Fetched)| {
            gone.records =
                (gone.records.take()).and_then(|it| it.joined(&records, MOST_KEPT_BYTES));
            gone.removed.extend(part.removed);
            gone.forgotten.extend(part.forgotten);
            gone.versions.extend(part.versions);
            Ok(())
        },
    )?;
    gone.removed.sort_unstable_by(|a, b| a.key.cmp(&b.key));
    Ok(gone)
}

/// Stages the removals and their events.
pub(super) fn stage(start: &Start<'_>, gone: Gone, batches: &mut Batches<'_>) -> Result<(), Error> {
    let share = share(start, gone.removed.len());
    let (mut removed, mut over_limit) = (gone.removed.into_iter(), OverLimit::default());
    let chunks = std::iter::from_fn(|| {
        Some(removed.by_ref().take(share).collect::<Vec<_>>()).filter(|chunk| !chunk.is_empty())
    });
    pool::spread(
        start.setup.context.threads,
        |submit| chunks.into_iter().try_for_each(submit),
        |removals, hand_on| {
            let records = match &gone.records {
                Some(records) => records,
                None => &Fetched::read(start.state, removals.iter().map(Removal::id))?,
            };
            let work = Work::new(&start.setup);
            let mut comparer = Comparer::new(&start.setup, &work, false);
            for removal in &removals {
                let old = start.omitting.remembered(records.get(removal.id)?, None)?;
                let is_over_limit = comparer.removed(old.record())?;
                if is_over_limit || comparer.events.size() >= MOST_EVENT_BYTES {
                    hand_on((
                        Batch {
                            events: std::mem::take(&mut comparer.events),
                            ..Batch::default()
                        },
                        is_over_limit,
                    ))?;
                }
            }
            hand_on((
                Batch {
                    events: comparer.events,
                    removals,
                    ..Batch::default()
                },
                false,
            ))
        },
        |(batch, is_over_limit)| {
            if is_over_limit {
                over_limit.add(None)?;
            }
            batches.push(batch)
        },
    )?;
    let mut forgotten = gone.forgotten.chunks(Fetched::CHUNK);
    forgotten.try_for_each(|removals| {
        batches.push(Batch {
            removals: removals.to_vec(),
            ..Batch::default()
        })
    })
}

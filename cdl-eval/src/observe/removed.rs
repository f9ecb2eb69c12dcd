//! The events of the items that a snapshot lacks, in the order of their keys.

use super::{Start, pool};
use crate::compare::Comparer;
use crate::state::index::{Index, Position};
use crate::state::record::Fetched;
use crate::{Error, Event, ItemId, Removal};

pub(super) fn removed(
    start: &Start<'_>,
    index: &Index<'_>,
    missing: &[Position],
) -> Result<(Vec<Removal>, Vec<Event>), Error> {
    let mut ids: Vec<ItemId> = missing
        .iter()
        .map(|&position| index.entry(position).id)
        .collect();
    ids.sort_unstable();
    let remove = |ids: &[ItemId]| {
        let records = Fetched::read(start.state, ids.iter().copied())?;
        let mut comparer = Comparer::new(&start.setup, false);
        let removals = ids.iter().map(|&id| {
            let record = records.get(id)?;
            comparer.removed(record)?;
            Ok(Removal {
                id,
                key: record.key.to_owned(),
            })
        });
        Ok((
            removals.collect::<Result<Vec<_>, Error>>()?,
            comparer.into_events(),
        ))
    };
    let ((), chunks) = pool::spread(start.setup.context.threads, remove, |submit| {
        ids.chunks(Fetched::CHUNK).try_for_each(submit)
    })?;
    let (mut removals, mut events) = (Vec::with_capacity(ids.len()), Vec::new());
    for chunk in chunks {
        removals.extend(chunk.0);
        events.extend(chunk.1);
    }
    // The sort is stable, so each item's events keep their order.
    events.sort_by(|a, b| a.key().cmp(b.key()));
    Ok((removals, events))
}

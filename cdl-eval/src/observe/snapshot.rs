//! The stages of a snapshot, in order.

use cdl_time::Timestamp;

use super::batch::Batch;
use super::copies::{self, Copies};
use super::examine::Examiner;
use super::judge::Judge;
use super::staging::{Batches, Fate, Staged};
use super::tally::{Sighting, Tallier, Tally};
use super::time::{Timers, lacked};
use super::{Start, hold, pool, removed, scan, settle, stamps};
use crate::guard::{Doubts, cut_file, out_of_order, shifting_pages};
use crate::plan::settings::{Missing, OnDuplicate};
use crate::state::head::Lines;
use crate::state::held::Held;
use crate::state::index::Index;
use crate::{Delta, Error, ErrorKind, Snapshot};

pub(super) fn stage<'a>(
    start: &Start<'_>,
    snapshot: Snapshot<'_>,
    mut batches: Batches<'a>,
) -> Result<Staged<'a>, Error> {
    let Snapshot {
        pages,
        force,
        forced,
        baseline,
        is_dated,
        is_window,
    } = snapshot;
    let Start { setup, state, .. } = start;
    let (reading, occurred, mut head) =
        (&*setup.reading, setup.context.occurred, start.head.clone());
    let is_whole = !is_window && reading.missing != Missing::Keep;
    let doubts = Doubts {
        force,
        forced,
        accepted: &reading.accepted,
    };
    if is_dated {
        let last = head.dated.and_then(Timestamp::from_millis);
        doubts.raise(ErrorKind::OutOfOrder, || {
            out_of_order::check(last, occurred)
        })?;
    }
    let mut index = Index::open(&head, setup.identity(), *state)?;
    let (held, keys) = (Held::load(&head, *state)?, start.head.keys());
    let is_baseline = baseline && head.is_blank;

    let mut tally = Tally::new(&index);
    let examiner = Examiner {
        start,
        index: &index,
        held: &held,
        keys,
        is_baseline,
    };
    let mut tallier = Tallier {
        tally: &mut tally,
        batches: &mut batches,
        index: &index,
        next_id: head.next_id,
        holds: reading.hold,
    };
    let scanned = pool::spread(
        setup.context.threads,
        |submit| scan::scan(start, &index, pages, doubts, submit),
        |stretch, hand_on| examiner.examine(stretch, hand_on),
        |examined| tallier.add(examined),
    )?;
    head.next_id += tally.finish();
    index.drop_lookups();

    let copies = Copies::choose(&tally, reading.on_duplicate, &mut batches, keys)?;
    // A capture that picks among copies expects the source to count them all.
    let repeats = if reading.on_duplicate == OnDuplicate::Invalid {
        0
    } else {
        copies.repeats
    };
    let mut settled = settle::settle(
        &tally,
        copies,
        &index,
        (!is_baseline).then_some(&held),
        keys,
    );
    let judge = Judge {
        start,
        doubts,
        index: &index,
        scanned: &scanned,
        tally: &tally,
        is_whole,
    };
    judge.wholeness(&settled, repeats)?;
    if settled.invalid > 0 && !reading.hold {
        return Err(Error::invalid_items(settled.invalid, settled.problems));
    }
    if !is_window {
        head.lines = scanned.has_line_end.map(|has_line_end| Lines {
            count: tally.last_read.items,
            tail: settled
                .next_index
                .ids_backwards()
                .take(cut_file::TAIL)
                .collect(),
            has_line_end,
        });
    }

    let mut next_held = Held {
        from_baseline: std::mem::take(&mut settled.from_baseline),
        ..Held::default()
    };
    let mut missing = std::mem::take(&mut settled.missing);
    let mut kept;
    if is_whole {
        let keyless = &tally.last_read.keyless;
        kept = hold::shield(keyless, &mut missing, &index, &held, &mut next_held);
        settled.counts.spared = kept.len() as u64;
    } else {
        kept = std::mem::take(&mut missing);
        let mended = tally.clues.iter().filter_map(|&(finding, clue)| {
            (settled.fates[finding as usize] == Fate::TakenSilently).then_some(clue)
        });
        next_held.carry_over(&held, &mended.collect());
    }
    if !missing.is_empty() && may_hide_items(&tally) {
        settled.counts.unconfirmed = missing.len() as u64;
        kept.append(&mut missing);
    }
    let mut timers = Timers::open(start);
    if is_window {
        lacked::see_through_window(&mut timers.agenda, &index, &kept)?;
    } else {
        let wait = (reading.missing.wait(), occurred);
        lacked::spare(&mut timers.agenda, &index, wait, &mut missing, &mut kept)?;
    }
    let has_kept = !kept.is_empty();
    kept.iter()
        .for_each(|&position| settled.next_index.keep(position));
    let ignore = start.ignore_digest();
    let ids = missing
        .into_iter()
        .map(|position| index.entry(position).id)
        .collect();
    let mut gone = removed::list(start, ids, ignore.is_some() && ignore != head.ignore)?;
    judge.changes(&settled, &gone, &mut batches)?;
    let stamps = match head.has_shown_stamps {
        true => None,
        false => stamps::find(start, &settled, &mut batches)?,
    };
    head.has_shown_stamps |= stamps.is_some();

    let mut counts = settled.counts;
    counts.removed = gone.removed.len() as u64;
    counts.items = head.items + counts.added - counts.removed - gone.forgotten.len() as u64;
    let digest = gone
        .removed
        .iter()
        .chain(&gone.forgotten)
        .fold(settled.digest, |digest, removal| {
            digest.rotate_left(7) ^ removal.id
        });
    let mut versions = std::mem::take(&mut gone.versions);
    if timers.are_used() {
        let mut done = timers.take_found(&tally, &settled.fates, &settled.moved)?;
        for removal in gone.removed.iter().chain(&gone.forgotten) {
            timers.cancel(removal.id)?;
            done.push(removal.id);
        }
        timers.read_the_others(done)?;
        let id = |&position: &usize| index.entry(position).id;
        let (absent, unchanged) = kept.split_at(if is_window { 0 } else { kept.len() });
        let absent = settled.held.iter().chain(absent).map(id);
        timers.set_absences(absent, unchanged.iter().map(id))?;
    }
    removed::stage(start, gone, &mut batches)?;
    if !is_baseline {
        timers.fire(&mut batches, &settled.fates)?;
    }
    let digest = digest ^ timers.stage(&mut head, &mut batches)?;
    let clears_index = settled.next_index.write(&mut head, |index| {
        batches.push(Batch {
            index,
            ..Batch::default()
        })
    })?;

    versions.extend(next_held.save(&mut head));
    (head.items, head.is_blank, head.dated) =
        (counts.items, false, is_dated.then(|| occurred.as_millis()));
    head.columns = scanned.columns;
    // Items that were kept have not been put to a new `ignore` yet.
    head.ignore = ignore.filter(|_| !has_kept || ignore == head.ignore);
    Ok(Staged {
        counts,
        events: batches.count_events(&settled.fates)?,
        held: settled.problems,
        stamps,
        plan: setup.plan.clone(),
        occurred,
        batches,
        fates: settled.fates,
        first: Delta {
            clears_index,
            versions,
            ..Delta::new(start.base.clone(), head.encode_next(digest))
        },
    })
}

/// One read has nothing to be held against, and is taken at its word.
fn may_hide_items(tally: &Tally) -> bool {
    let firsts = tally
        .sightings
        .iter()
        .filter(|sighting| matches!(sighting, Sighting::Page { is_first: true }));
    firsts.count() > 1
        && !shifting_pages::hide_nothing(&copies::reads(&tally.sightings), tally.occurrences.len())
}

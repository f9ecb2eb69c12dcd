//! Decides what becomes of each copy, and spells the next index.

use foldhash::HashMap;

use super::copies::Copies;
use super::staging::Fate;
use super::tally::Tally;
use crate::compare::Verdict;
use crate::state::fingerprint::Hasher;
use crate::state::held::Held;
use crate::state::index::{Index, NextIndex, Position};
use crate::{Counts, ItemId, Problem};

#[derive(Debug)]
pub(super) struct Settled<'a> {
    /// For each finding.
    pub(super) fates: Vec<Fate>,
    pub(super) next_index: NextIndex<'a>,
    /// The known items that the snapshot lacks, in order.
    pub(super) missing: Vec<Position>,
    /// The known items that it has, but only as invalid ones.
    pub(super) held: Vec<Position>,
    /// The old and new id of each item whose key lost or gained outer spaces.
    pub(super) moved: Vec<(ItemId, ItemId)>,
    /// The known items that it has.
    pub(super) stayed: u64,
    /// Those of them that differ, but not in their view.
    pub(super) touched: u64,
    /// How many distinct keys it has.
    pub(super) keys: u64,
    /// For each position, whether that item is there and is not held.
    pub(super) is_present: Vec<bool>,
    pub(super) problems: Vec<Problem>,
    /// How many items are invalid. A snapshot that will be refused does not list them all.
    pub(super) invalid: usize,
    /// See [`Held::from_baseline`].
    pub(super) from_baseline: Vec<u64>,
    pub(super) counts: Counts,
    /// A digest of the items taken.
    pub(super) digest: u64,
}

/// `held` is `None` at a baseline.
pub(super) fn settle<'a>(
    tally: &'a Tally,
    copies: Copies,
    index: &'a Index<'a>,
    held: Option<&Held>,
    keys: &Hasher,
) -> Settled<'a> {
    let mut settled = Settled {
        fates: vec![Fate::Dropped; tally.entries.len()],
        next_index: NextIndex::new(index, &tally.entries),
        missing: memchr::memchr_iter(0, &tally.occurrences[..index.len()])
            .filter(|&at| !index.is_gone(at))
            .collect(),
        held: Vec::new(),
        moved: Vec::new(),
        stayed: 0,
        touched: 0,
        keys: 0,
        is_present: vec![false; index.len()],
        problems: Vec::new(),
        invalid: tally.last_read.keyless_count as usize + copies.conflicts.len(),
        from_baseline: Vec::new(),
        counts: Counts {
            parsed: tally.parsed,
            ignored: tally.last_read.ignored,
            ..Counts::default()
        },
        digest: 0,
    };
    let mut invalid = Vec::new();
    copies.each_chosen(&tally.sightings, |keys, found| {
        let (position, count) = (keys.start as Position, keys.len());
        let is_known = position < index.len();
        settled.keys += count as u64;
        settled.stayed += if is_known { count as u64 } else { 0 };
        let conflicts = !copies.conflicts.is_empty() && copies.conflicts.contains_key(&keys.start);
        let is_taken = match found {
            _ if conflicts => false,
            None => {
                settled.is_present[position..position + count].fill(true);
                return settled.next_index.keep_matched(position, count);
            }
            Some((finding, verdict)) => {
                settled.counts.count(verdict);
                settled.touched += u64::from(verdict == Verdict::Touched);
                invalid.extend((verdict == Verdict::Invalid).then_some(finding));
                !matches!(verdict, Verdict::Invalid | Verdict::Stale)
            }
        };
        match found.filter(|_| is_taken) {
            Some((finding, _)) => {
                settled.fates[finding as usize] = Fate::Taken;
                settled.next_index.add(finding as usize);
                settled.digest = settled
                    .digest
                    .wrapping_add(tally.entries[finding as usize].fingerprint as u64);
                if is_known {
                    settled.is_present[position] = true;
                    let ids = (index.entry(position).id, tally.entries[finding as usize].id);
                    settled.moved.extend((ids.0 != ids.1).then_some(ids));
                }
            }
            // The old entry stays, so these bytes are examined again next time.
            None if is_known => {
                settled.next_index.keep(position);
                let is_held = conflicts || !matches!(found, Some((_, Verdict::Stale)));
                settled.held.extend(is_held.then_some(position));
            }
            None => {}
        }
    });
    settled.invalid += invalid.len();

    let is_taken = |finding: &u32| settled.fates[*finding as usize] == Fate::Taken;
    settled.counts.uncompared = tally
        .uncompared
        .iter()
        .filter(|finding| is_taken(finding))
        .count() as u64;
    let keyed = tally
        .problems
        .iter()
        .filter(|(finding, _)| is_taken(finding) || invalid.binary_search(finding).is_ok());
    let keyless = tally.last_read.keyless.iter();
    let problems = keyed
        .map(|(_, problem)| problem)
        .chain(keyless.clone().map(|item| &item.problem));
    settled.problems = problems.chain(copies.conflicts.values()).cloned().collect();
    settled.problems.sort_by_key(|problem| problem.place);

    // The clues to all that is still held and has no record.
    let conflicting = copies
        .conflicts
        .values()
        .filter_map(|problem| Some(keys.digest(problem.key.as_ref()?)));
    let still_invalid = tally
        .clues
        .iter()
        .filter(|(finding, _)| invalid.binary_search(finding).is_ok())
        .map(|&(_, clue)| clue);
    // Both readings of a ragged row may have one key.
    let of_keyless =
        keyless.flat_map(|item| item.clues.chunk_by(PartialEq::eq).map(|same| same[0]));
    let still_held: Vec<u64> = of_keyless.chain(conflicting).chain(still_invalid).collect();
    settled.from_baseline = match held {
        Some(held) => silence_mended(
            &held.from_baseline,
            still_held,
            &tally.clues,
            &mut settled.fates,
        ),
        None => still_held,
    };
    settled.from_baseline.sort_unstable();
    settled
}

/// Withholds the events of the new items that were held at the baseline, and gives the clues to
/// those that still are. Where more items fit a clue than were mended, any of them may be new.
fn silence_mended(
    before: &[u64],
    still_held: Vec<u64>,
    found: &[(u32, u64)],
    fates: &mut [Fate],
) -> Vec<u64> {
    let mut mended = HashMap::<u64, usize>::default();
    for &clue in before {
        *mended.entry(clue).or_default() += 1;
    }
    let mut use_up = |clue: &u64| {
        mended
            .get_mut(clue)
            .filter(|count| **count > 0)
            .map(|count| *count -= 1)
    };
    let left = still_held
        .into_iter()
        .filter(|clue| use_up(clue).is_some())
        .collect();
    let mut taken = found.to_vec();
    taken.retain(|&(finding, _)| fates[finding as usize] == Fate::Taken);
    taken.sort_unstable_by_key(|&(_, clue)| clue);
    for alike in taken.chunk_by(|a, b| a.1 == b.1) {
        if mended
            .get(&alike[0].1)
            .is_some_and(|&count| alike.len() <= count)
        {
            for &(finding, _) in alike {
                fates[finding as usize] = Fate::TakenSilently;
            }
        }
    }
    left
}

impl Counts {
    pub(super) fn count(&mut self, verdict: Verdict) {
        self.added += u64::from(verdict == Verdict::Added);
        self.changed += u64::from(verdict == Verdict::Changed);
        self.stale += u64::from(verdict == Verdict::Stale);
    }
}

//! Takes the findings in the snapshot's order. It stages their records and events, and keeps only
//! a few bytes for each.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashTable;

use super::batch::{Batch, StagedItem};
use super::finding::{Examined, Finding, Keyed, Keyless, Which};
use super::over_limit::OverLimit;
use super::scan::Step;
use super::staging::Batches;
use crate::compare::{Deadlines, Notes, Verdict};
use crate::guard::cut_row::UnendedRow;
use crate::guard::respelt_column::Respellings;
use crate::guard::swallowed_rows::InnerRow;
use crate::guard::vanished_field::Losses;
use crate::problem::Flaw;
use crate::state::fingerprint::spread;
use crate::state::index::{Entry, Index};
use crate::state::shared::SharedBytes;
use crate::{Error, ItemId, ItemWrite, Place, Problem, Timestamp};

/// A refusal lists only a few problems. These are enough even if later pages mend most of them.
const MOST_PROBLEMS_IF_REFUSED: usize = 1000;

/// Numbers the keys: a known key by its position in the index, and new ones after those.
pub(super) type KeyNumber = u32;

/// Numbers the keyed findings, in order.
pub(super) type FindingNumber = u32;

#[derive(Debug, Clone, Copy)]
pub(super) enum Sighting {
    Page {
        is_first: bool,
    },
    /// So many consecutive known items, whose bytes are as remembered.
    Known(KeyNumber, u16),
    /// The next finding.
    Found(KeyNumber, Verdict),
}

#[derive(Debug, Default)]
pub(super) struct Tally {
    pub(super) sightings: Vec<Sighting>,
    /// How often each key occurs, counting no further than two.
    pub(super) occurrences: Vec<u8>,
    pub(super) has_repeats: bool,
    /// For each finding.
    pub(super) entries: Vec<Entry>,
    pub(super) problems: Vec<(FindingNumber, Problem)>,
    pub(super) uncompared: Vec<FindingNumber>,
    /// New items that may have been held at the baseline, and the clue to each.
    pub(super) clues: Vec<(FindingNumber, u64)>,
    pub(super) deadlines: Found,
    pub(super) parsed: u64,
    pub(super) last_read: LastRead,
    pub(super) losses: Losses,
    pub(super) respellings: Respellings,
    pub(super) inner_rows: Vec<InnerRow>,
    /// The digest of each new key. Its place here gives its number and its id.
    new_keys: Vec<u128>,
    /// That place, and enough of the digest that growing the table need not look it up.
    by_digest: HashTable<(u32, u32)>,
    over_limit: OverLimit,
}

/// The deadlines of a snapshot's findings, in a few bytes each.
#[derive(Debug, Default)]
pub(super) struct Found {
    /// With [`Deadlines::is_baseline`].
    pub(super) findings: Vec<(FindingNumber, bool)>,
    /// For each of those and each rule, in milliseconds. None is a time out of range.
    pub(super) times: Vec<i64>,
}

impl Found {
    fn add(&mut self, finding: FindingNumber, deadlines: Deadlines) {
        self.findings.push((finding, deadlines.is_baseline));
        let millis = |time: &Option<Timestamp>| time.map_or(i64::MAX, Timestamp::as_millis);
        self.times.extend(deadlines.times.iter().map(millis));
    }
}

/// What only the last read of the source decides.
#[derive(Debug, Default)]
pub(super) struct LastRead {
    /// All its items, keyless and ignored ones included.
    pub(super) items: u64,
    pub(super) ignored: u64,
    pub(super) keyless: Vec<Keyless>,
    pub(super) keyless_count: u64,
    pub(super) unended_row: Option<UnendedRow>,
    /// The last item's key and place, if it is new.
    pub(super) new_last_item: Option<(String, Place)>,
}

/// What a tally needs besides itself.
pub(super) struct Tallier<'t, 'a> {
    pub(super) tally: &'t mut Tally,
    pub(super) batches: &'t mut Batches<'a>,
    pub(super) index: &'t Index<'t>,
    pub(super) next_id: ItemId,
    pub(super) holds: bool,
}

impl Tally {
    pub(super) fn new(index: &Index<'_>) -> Self {
        Tally {
            occurrences: vec![0; index.len()],
            ..Tally::default()
        }
    }

    /// Gives how many ids were taken, and frees what told the new keys apart.
    pub(super) fn finish(&mut self) -> u64 {
        self.by_digest = HashTable::new();
        std::mem::take(&mut self.new_keys).len() as u64
    }

    /// Says whether this is the first time for them all.
    #[inline]
    fn see(&mut self, keys: Range<usize>) -> bool {
        self.last_read.items += keys.len() as u64;
        let mut before = 0;
        for count in &mut self.occurrences[keys] {
            before |= *count;
            *count = (*count).min(1) + 1;
        }
        self.has_repeats |= before > 0;
        before == 0
    }

    /// Done for all the steps at once, so that the lookups wait on memory together.
    fn place_new_keys(&mut self, steps: &[Step<Finding>]) -> Vec<usize> {
        let digests = steps.iter().filter_map(|step| match step {
            Step::Other(Finding::Keyed(keyed)) => match keyed.which {
                Which::Known(_) => None,
                Which::Respaced(..) => Some(None),
                Which::New { key_digest, .. } => Some(Some(key_digest)),
            },
            _ => None,
        });
        digests.map(|digest| self.new_key(digest)).collect()
    }

    /// Its place among the new keys. One with no digest only takes an id.
    fn new_key(&mut self, digest: Option<u128>) -> usize {
        let next = self.new_keys.len();
        let place = digest.map_or(next, |digest| {
            let (keys, short) = (&self.new_keys, digest as u32);
            let found = self.by_digest.entry(
                spread(short),
                |&(at, other)| other == short && keys[at as usize] == digest,
                |&(_, short)| spread(short),
            );
            found.or_insert((next as u32, short)).get().0 as usize
        });
        if place == next {
            self.new_keys.push(digest.unwrap_or_default());
            self.occurrences.push(0);
        }
        place
    }
}

impl Tallier<'_, '_> {
    pub(super) fn add(&mut self, examined: Examined) -> Result<(), Error> {
        let Examined {
            steps,
            events,
            records,
            inner_rows,
            unended_row,
        } = examined;
        let mut batch = Batch {
            events,
            items: Vec::with_capacity(
                steps
                    .iter()
                    .filter(|it| matches!(it, Step::Other(_)))
                    .count(),
            ),
            ..Batch::default()
        };
        let mut new_places = self.tally.place_new_keys(&steps).into_iter();
        // Whether the last keyed item here is new, and so is the last that was staged.
        let mut ends_with_new = None;
        for step in steps {
            let tally = &mut *self.tally;
            match step {
                Step::Page { is_first } => {
                    tally.sightings.push(Sighting::Page { is_first });
                    if is_first {
                        tally.last_read = LastRead::default();
                    }
                }
                Step::Known(run) => {
                    tally
                        .sightings
                        .push(Sighting::Known(run.start as KeyNumber, run.len() as u16));
                    tally.see(run);
                    ends_with_new = Some(false);
                }
                Step::Other(finding) => {
                    tally.parsed += 1;
                    match finding {
                        Finding::Keyed(keyed) => {
                            ends_with_new = Some(matches!(keyed.which, Which::New { .. }));
                            batch
                                .items
                                .extend(self.keyed(keyed, &records, &mut new_places)?);
                        }
                        Finding::Ignored => {
                            tally.last_read.items += 1;
                            tally.last_read.ignored += 1;
                        }
                        Finding::Keyless(keyless) => {
                            let read = &mut tally.last_read;
                            (read.items, read.keyless_count) =
                                (read.items + 1, read.keyless_count + 1);
                            if self.holds || read.keyless.len() < MOST_PROBLEMS_IF_REFUSED {
                                read.keyless.push(*keyless);
                            }
                        }
                    }
                }
            }
        }
        let read = &mut self.tally.last_read;
        if let Some(is_new) = ends_with_new {
            let last = batch.items.last().filter(|_| is_new);
            read.new_last_item = last.map(|last| (last.write.key().to_owned(), last.place));
        }
        read.unended_row = read.unended_row.take().or(unended_row);
        self.tally.inner_rows.extend(inner_rows);
        if batch.items.is_empty() {
            Ok(())
        } else {
            self.batches.push(batch)
        }
    }

    fn keyed(
        &mut self,
        keyed: Keyed,
        records: &Arc<[u8]>,
        new_places: &mut impl Iterator<Item = usize>,
    ) -> Result<Option<StagedItem>, Error> {
        let Keyed {
            place,
            fingerprint,
            length,
            key_hash,
            which,
            verdict,
            record,
            events,
            notes,
        } = keyed;
        let tally = &mut *self.tally;
        let finding = tally.entries.len() as FindingNumber;
        let (key, new_id, replaces) = match which {
            Which::Known(position) => (position, None, None),
            Which::Respaced(position, removal) => (position, new_places.next(), Some(removal)),
            Which::New { clue, .. } => {
                tally.clues.extend(clue.map(|clue| (finding, clue)));
                let place = new_places.next().expect("each new key has a place");
                (self.index.len() + place, Some(place), None)
            }
        };
        let id = new_id.map_or_else(
            || self.index.entry(key).id,
            |place| self.next_id + place as u64,
        );
        tally.entries.push(Entry {
            fingerprint,
            id,
            length,
            key_hash,
        });
        tally
            .sightings
            .push(Sighting::Found(key as KeyNumber, verdict));
        let is_first = tally.see(key..key + 1);
        if let Some(notes) = notes {
            let (key, notes) = *notes;
            self.note(finding, notes, is_first, place, &key)?;
        }
        Ok(record.map(|record| StagedItem {
            finding,
            place,
            events,
            write: ItemWrite {
                id,
                is_new: new_id.is_some(),
                record: SharedBytes::part_of(records, record),
            },
            replaces,
        }))
    }

    fn note(
        &mut self,
        finding: FindingNumber,
        notes: Notes,
        is_first: bool,
        place: Place,
        key: &str,
    ) -> Result<(), Error> {
        let tally = &mut *self.tally;
        if is_first {
            tally.losses.add(&notes.signs);
            tally.respellings.add(&notes.signs);
        }
        tally
            .uncompared
            .extend(notes.is_uncompared.then_some(finding));
        if let Some(deadlines) = notes.deadlines {
            tally.deadlines.add(finding, deadlines);
        }
        let problem = |flaw: Flaw| flaw.of_item(place, Some(key));
        if notes.is_over_limit {
            tally
                .over_limit
                .add(notes.problems.first().cloned().map(problem))?;
        }
        if self.holds || tally.problems.len() < MOST_PROBLEMS_IF_REFUSED {
            tally.problems.extend(
                notes
                    .problems
                    .into_iter()
                    .map(|message| (finding, problem(message))),
            );
        }
        Ok(())
    }
}

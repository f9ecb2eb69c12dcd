//! Picks, for each key that a snapshot holds more than once, the copy that counts.

use std::ops::Range;

use foldhash::HashMap;

use super::staging::Batches;
use super::tally::{FindingNumber, KeyNumber, Sighting, Tally};
use crate::compare::Verdict;
use crate::guard::shifting_pages::Read;
use crate::item::text_of;
use crate::plan::settings::OnDuplicate;
use crate::problem::Flaw;
use crate::state::fingerprint::Hasher;
use crate::state::record::Record;
use crate::{Error, Problem};

pub(super) const REPEATED_KEY: &str = "a different item has the same key";

type Finding = (FindingNumber, Verdict);

/// One occurrence of a key.
#[derive(Debug, Clone, Copy)]
struct Copy {
    key: KeyNumber,
    /// It has none if its bytes were as remembered.
    finding: Option<Finding>,
    at: At,
}

/// Where a copy stands. All three count through the whole snapshot.
#[derive(Debug, Clone, Copy, Default)]
struct At {
    copy: u64,
    page: u32,
    read: u32,
}

impl Copy {
    /// Its finding, if it differs from the remembered item.
    fn fresh(self) -> Option<FindingNumber> {
        self.finding
            .filter(|(_, verdict)| *verdict != Verdict::Same)
            .map(|(number, _)| number)
    }
}

/// Shows each finding and each run of known items, with the place just before it.
#[inline]
fn each_run(sightings: &[Sighting], mut each: impl FnMut(Range<KeyNumber>, Option<Finding>, At)) {
    let (mut at, mut findings) = (At::default(), 0..);
    for &sighting in sightings {
        let (keys, finding) = match sighting {
            Sighting::Page { is_first } => {
                (at.page, at.read) = (at.page + 1, at.read + u32::from(is_first));
                continue;
            }
            Sighting::Known(first, count) => (first..first + KeyNumber::from(count), None),
            Sighting::Found(key, verdict) => (
                key..key + 1,
                findings.next().map(|number| (number, verdict)),
            ),
        };
        each(keys.clone(), finding, at);
        at.copy += keys.len() as u64;
    }
}

#[inline]
fn each_copy(sightings: &[Sighting], mut each: impl FnMut(Copy)) {
    each_run(sightings, |keys, finding, mut at| {
        for key in keys {
            at.copy += 1;
            each(Copy { key, finding, at });
        }
    });
}

/// The keys of each read, page by page.
pub(super) fn reads(sightings: &[Sighting]) -> Vec<Read> {
    let mut reads: Vec<Read> = Vec::new();
    for &sighting in sightings {
        let keys = match sighting {
            Sighting::Page { is_first } => {
                reads.extend(is_first.then(Read::new));
                reads
                    .last_mut()
                    .into_iter()
                    .for_each(|read| read.push(Vec::new()));
                continue;
            }
            Sighting::Known(first, count) => first..first + KeyNumber::from(count),
            Sighting::Found(key, _) => key..key + 1,
        };
        reads
            .last_mut()
            .and_then(|read| read.last_mut())
            .expect("a page has begun")
            .extend(keys);
    }
    reads
}

#[derive(Debug, Default)]
pub(super) struct Copies {
    /// By key. It is empty if none repeats.
    chosen: Vec<Choice>,
    /// The keys whose copies differ.
    pub(super) conflicts: HashMap<KeyNumber, Problem>,
    /// How many copies in the last read stand on a page beside another.
    pub(super) repeats: u64,
}

#[derive(Debug, Clone, Copy, Default)]
struct Choice {
    at: At,
    fresh: Option<FindingNumber>,
}

/// Two copies on one page that must be equal. `None` is one that equals the remembered item.
struct Pair {
    key: KeyNumber,
    page: u32,
    first: Option<FindingNumber>,
    other: FindingNumber,
}

impl Copies {
    pub(super) fn choose(
        tally: &Tally,
        on_duplicate: OnDuplicate,
        batches: &mut Batches<'_>,
        hasher: &Hasher,
    ) -> Result<Self, Error> {
        let mut copies = Copies::default();
        if !tally.has_repeats {
            return Ok(copies);
        }
        copies
            .chosen
            .resize(tally.occurrences.len(), Choice::default());
        let (mut pairs, mut read) = (Vec::new(), 0);
        each_copy(&tally.sightings, |copy| {
            let (chosen, at) = (&mut copies.chosen[copy.key as usize], copy.at);
            let is_beside = chosen.at.page == at.page;
            copies.repeats = if std::mem::replace(&mut read, at.read) == at.read {
                copies.repeats
            } else {
                0
            } + u64::from(is_beside);
            let replaces = match on_duplicate {
                OnDuplicate::First => chosen.at.read < at.read,
                OnDuplicate::Last => true,
                // Pages shift while they are read, so the later page is right.
                OnDuplicate::Invalid => !is_beside,
            };
            if replaces {
                *chosen = Choice {
                    at,
                    fresh: copy.fresh(),
                };
            } else if on_duplicate == OnDuplicate::Invalid
                && let Some(other) = copy.fresh().or(chosen.fresh)
            {
                let first = chosen.fresh.filter(|_| copy.fresh().is_some());
                pairs.push(Pair {
                    key: copy.key,
                    page: at.page,
                    first,
                    other,
                });
            }
        });
        let has_same_bytes = |pair: &Pair| {
            let fingerprint = |finding: FindingNumber| tally.entries[finding as usize].fingerprint;
            pair.first
                .is_some_and(|first| fingerprint(first) == fingerprint(pair.other))
        };
        pairs.retain(|pair| {
            copies.chosen[pair.key as usize].at.page == pair.page && !has_same_bytes(pair)
        });
        if !pairs.is_empty() {
            copies.conflicts = conflicts(&pairs, batches, hasher)?;
        }
        Ok(copies)
    }

    /// Shows the copies that count, in order. Where no key repeats, known items come in runs.
    #[inline]
    pub(super) fn each_chosen(
        &self,
        sightings: &[Sighting],
        mut each: impl FnMut(Range<KeyNumber>, Option<Finding>),
    ) {
        if self.chosen.is_empty() {
            return each_run(sightings, |keys, finding, _| each(keys, finding));
        }
        each_copy(sightings, |Copy { key, finding, at }| {
            if self.chosen[key as usize].at.copy == at.copy {
                each(key..key + 1, finding);
            }
        });
    }
}

/// Compares the staged copies. A conflict is reported at one that has a place.
fn conflicts(
    pairs: &[Pair],
    batches: &mut Batches<'_>,
    hasher: &Hasher,
) -> Result<HashMap<KeyNumber, Problem>, Error> {
    let findings = pairs
        .iter()
        .flat_map(|pair| pair.first.into_iter().chain([pair.other]));
    let mut digests: HashMap<FindingNumber, u128> = findings.map(|finding| (finding, 0)).collect();
    batches.visit(|batch| {
        for item in &batch.items {
            if let Some(digest) = digests.get_mut(&item.finding) {
                let value = Record::decode(&item.write.record)?
                    .parse()?
                    .root()
                    .to_value();
                *digest = hasher.fingerprint(text_of(&value).as_bytes());
            }
        }
        Ok(true)
    })?;
    let differing = pairs.iter().filter(|pair| {
        pair.first
            .is_none_or(|first| digests[&first] != digests[&pair.other])
    });
    let to_report: HashMap<FindingNumber, KeyNumber> =
        differing.map(|pair| (pair.other, pair.key)).collect();
    let mut conflicts = HashMap::default();
    batches.visit(|batch| {
        for item in &batch.items {
            if let Some(&key) = to_report.get(&item.finding) {
                let problem =
                    || Flaw::data(REPEATED_KEY).of_item(item.place, Some(item.write.key()));
                conflicts.entry(key).or_insert_with(problem);
            }
        }
        Ok(!to_report.is_empty())
    })?;
    Ok(conflicts)
}

//! Puts the findings back in the snapshot's order, as events, writes and the next index.

use super::copies::{Copies, Standing};
use super::examine::{Examined, Finding, Keyed};
use super::refuse::Evidence;
use super::scan::Step;
use crate::compare::Verdict;
use crate::state::head::Head;
use crate::state::index::{Entry, Index, NextIndex, Position};
use crate::state::record::Record;
use crate::{Counts, Error, Event, ItemWrite, Problem};

pub(super) const REPEATED_KEY: &str = "a different item has the same key";

#[derive(Debug, Default)]
pub(super) struct Settled {
    pub(super) events: Vec<Event>,
    pub(super) writes: Vec<ItemWrite>,
    pub(super) next_index: NextIndex,
    /// The known items that count as removed.
    pub(super) missing: Vec<Position>,
    pub(super) held: Vec<Problem>,
    pub(super) counts: Counts,
    pub(super) evidence: Evidence,
}

/// Takes new ids from `head`, and leaves the snapshot's keyless items there.
pub(super) fn settle(
    index: &Index<'_>,
    steps: &[Step],
    batches: Vec<Examined>,
    head: &mut Head,
) -> Result<Settled, Error> {
    let copies = Copies::find(index.len(), steps, &batches)?;
    let mut settled = Settled::default();
    settled
        .events
        .reserve(batches.iter().map(|batch| batch.events.len()).sum());
    settled.writes.reserve(copies.numbers.len());
    let (findings, events): (Vec<_>, Vec<_>) = batches
        .into_iter()
        .map(|batch| (batch.findings, batch.events))
        .unzip();
    let (mut findings, mut events) = (findings.into_iter().flatten(), events.into_iter().flatten());
    let (mut numbers, mut record, mut keyless) = (copies.numbers.iter(), 0, Vec::new());
    let mut standing = |key| {
        record += 1;
        copies.standing(key, record - 1)
    };

    for step in steps {
        match step {
            Step::NextPage => {}
            Step::Known(run) => run.clone().for_each(|position| {
                if standing(position) == Standing::Counts {
                    settled.next_index.keep(position);
                    settled.evidence.stayed += 1;
                }
            }),
            Step::Unknown(count) => {
                findings
                    .by_ref()
                    .take(*count)
                    .for_each(|finding| match finding {
                        Finding::Nothing => {}
                        Finding::Keyless {
                            place,
                            digest,
                            message,
                        } => {
                            keyless.push(digest);
                            settled.held.push(Problem {
                                place,
                                key: None,
                                message,
                            });
                        }
                        Finding::Keyed(finding) => {
                            let standing = standing(*numbers.next().expect("each has a number"));
                            let own_events = events.by_ref().take(finding.events as usize);
                            match settled.take(finding, standing, index, head) {
                                true => settled.events.extend(own_events),
                                false => own_events.for_each(drop),
                            }
                        }
                    })
            }
        }
    }
    settled.counts.parsed = (copies.numbers.len() + keyless.len()) as u64;

    // A new keyless item may be a known one that has lost its key.
    let none_has_a_key = record == 0;
    let is_in_doubt = keyless
        .iter()
        .any(|digest| none_has_a_key || head.keyless.binary_search(digest).is_err());
    settled.missing = (0..index.len())
        .filter(|&position| copies.is_missing(position))
        .collect();
    if is_in_doubt {
        settled.counts.spared = settled.missing.len() as u64;
        settled
            .missing
            .drain(..)
            .for_each(|position| settled.next_index.keep(position));
    }
    settled.counts.removed = settled.missing.len() as u64;
    keyless.sort_unstable();
    keyless.dedup();
    head.keyless = keyless;
    Ok(settled)
}

impl Settled {
    /// Says whether the item's events count.
    fn take(
        &mut self,
        finding: Keyed,
        standing: Standing,
        index: &Index<'_>,
        head: &mut Head,
    ) -> bool {
        if standing == Standing::Spare {
            return false;
        }
        let Keyed {
            place,
            fingerprint,
            length,
            key_hash,
            verdict,
            record,
            ..
        } = finding;
        let known = finding.known.map(|position| position as Position);
        if known.is_some() {
            self.evidence.add(finding.signs);
        }
        let problem = match verdict {
            _ if standing == Standing::Conflict => Some(REPEATED_KEY.to_owned()),
            Verdict::Invalid(message) => Some(message.into()),
            verdict => {
                self.counts.count(&verdict);
                None
            }
        };
        if let Some(message) = problem {
            self.held.push(Problem {
                place,
                key: Some(Record::key_of(&record).to_owned()),
                message,
            });
            // The old entry stays, so the held bytes are examined again next time.
            known
                .into_iter()
                .for_each(|position| self.next_index.keep(position));
            return false;
        }
        let id = known.map_or_else(|| head.take_id(), |position| index.entry(position).id);
        self.next_index.add(Entry {
            fingerprint,
            id,
            length,
            key_hash,
        });
        if !finding.is_stored {
            self.writes.push(ItemWrite {
                id,
                is_new: known.is_none(),
                record,
            });
        }
        true
    }
}

impl Counts {
    pub(super) fn count(&mut self, verdict: &Verdict) {
        self.added += u64::from(*verdict == Verdict::Added);
        self.changed += u64::from(*verdict == Verdict::Changed);
    }
}

//! Parses the unknown records of a stretch and compares each with the state. Stretches are
//! independent, so any thread can take any of them.

use std::borrow::Cow;

use cdl_expr::json::Document;

use super::batch::MOST_EVENT_BYTES;
use super::finding::{Examined, Finding, Keyed, Keyless, Which};
use super::pool::Submit;
use super::scan::{NEARBY, Step, Stretch, Unknown, push_known};
use super::{Start, omitting, versions};
use crate::compare::{self, Comparer, Delivered, Verdict, WarningSigns, Work};
use crate::guard::cut_row::UnendedRow;
use crate::guard::swallowed_rows::InnerRow;
use crate::item::{Item, text_of};
use crate::problem::Flaw;
use crate::read::{Opened, Ragged, Shape};
use crate::state::fingerprint::Hasher;
use crate::state::held::Held;
use crate::state::index::{Index, Position};
use crate::state::record::{Fetched, Record};
use crate::{Error, Place, Removal};

pub(super) struct Examiner<'a> {
    pub(super) start: &'a Start<'a>,
    pub(super) index: &'a Index<'a>,
    pub(super) held: &'a Held,
    pub(super) keys: &'a Hasher,
    pub(super) is_baseline: bool,
}

/// A record as far as it can be read without the state.
enum Read<'a> {
    /// An empty row, a repeat of the header, or a null member.
    Nothing,
    Found(Finding),
    Identified(Identified<'a>),
}

/// An item whose key has been read.
struct Identified<'a> {
    item: Item<'a>,
    key: Cow<'a, str>,
    key_hash: u32,
    /// A known item whose key has the same hash, and so is nearly always the same.
    likely: Option<Position>,
    /// Why `ignore` fails on it.
    fault: Option<Flaw>,
    stored_version: Option<String>,
}

/// What comparing gives besides a finding.
struct Aside {
    records: Vec<u8>,
    /// The key of a last row that is only the beginning of the remembered one.
    begins: Option<String>,
}

impl<'a> Examiner<'a> {
    pub(super) fn examine(
        &self,
        stretch: Stretch,
        hand_on: Submit<'_, Examined>,
    ) -> Result<(), Error> {
        let Stretch {
            shape,
            mask,
            encoding,
            bytes,
            mut steps,
            seeks_moved,
        } = stretch;
        let setup = &self.start.setup;
        if seeks_moved {
            steps = self.recognise_moved(steps);
        }
        let records = steps.iter().filter_map(|step| match step {
            Step::Other(record) => Some(record),
            _ => None,
        });
        let records: Vec<&Unknown> = records.collect();
        let mut texts = Vec::with_capacity(records.len());
        let opened: Result<(), Error> = records.iter().try_for_each(|record| {
            texts.push(shape.open(&bytes[record.bytes.clone()], record.spot)?);
            Ok(())
        });
        let documents = all(texts.iter().zip(&records).map(|(text, record)| match text {
            Opened::Item(text) => shape
                .parse(text, record.spot, setup.context.limits)
                .map(Some),
            _ => Ok(None),
        }))?;

        let whole = |number: usize| documents[number].as_ref().and_then(|it| shape.item(it));
        let omitting = &self.start.omitting;
        let numbers = 0..if setup.reading.omitted.is_empty() {
            0
        } else {
            documents.len()
        };
        let stripped: Vec<_> = numbers
            .map(|number| omitting.strip(whole(number)?.0))
            .collect();
        let stripped = all(stripped
            .iter()
            .map(|json| json.as_deref().map(omitting::parse).transpose()))?;
        let item = |number: usize| {
            let (whole, member) = whole(number)?;
            let rest = stripped.get(number).and_then(Option::as_ref);
            let node = rest.map_or(whole.node, Document::root);
            Some((Item { node, ..whole }, member))
        };

        let work = Work::new(setup);
        let mut comparer = Comparer::new(setup, &work, self.is_baseline);
        comparer.encoding = encoding;
        let mut next = 0;
        let mut reads =
            all(texts
                .iter()
                .zip(&records)
                .enumerate()
                .map(|(number, (text, record))| match (text, item(number)) {
                    (Opened::Ragged(row), _) => {
                        self.ragged(&comparer, &shape, row, record).map(Read::Found)
                    }
                    (_, Some((item, member))) => {
                        self.identify(&comparer, item, member, record.spot.place, &mut next)
                    }
                    _ => Ok(Read::Nothing),
                }))?;
        // Only now, since a fault in an earlier record comes first.
        opened?;
        let remembered = self.fetch_for(&mut reads)?;

        let (mut examined, mut reads) = (Examined::default(), reads.into_iter());
        examined.steps.reserve(steps.len());
        let mut aside = Aside {
            records: Vec::with_capacity(bytes.len() + bytes.len() / 8),
            begins: None,
        };
        for step in &steps {
            let source = match *step {
                Step::Page { is_first } => {
                    examined.steps.push(Step::Page { is_first });
                    continue;
                }
                Step::Known(ref run) => {
                    examined.steps.push(Step::Known(run.clone()));
                    continue;
                }
                Step::Other(ref source) => source,
            };
            let bytes = &bytes[source.bytes.clone()];
            let finding = match reads.next().expect("each record was read") {
                Read::Nothing => continue,
                Read::Found(finding) => finding,
                Read::Identified(new) => {
                    let masked = source
                        .masked
                        .filter(|_| !mask.hides_part_of(new.item.node.raw()));
                    let mut keyed =
                        self.compare(&mut comparer, &remembered, new, source, bytes, &mut aside)?;
                    keyed.fingerprint = masked.unwrap_or(keyed.fingerprint);
                    if source.spot.is_last && shape.escapes_what_follows(bytes) {
                        keyed.length = 0;
                    }
                    Finding::Keyed(keyed)
                }
            };
            let begins = aside.begins.take();
            let is_fresh = !matches!(
                finding,
                Finding::Ignored
                    | Finding::Keyed(Keyed {
                        verdict: Verdict::Same,
                        ..
                    })
            );
            if is_fresh {
                self.note_inner_rows(&shape, bytes, source.spot.place, &mut examined.inner_rows);
                if source.spot.is_last {
                    examined.unended_row = Some(UnendedRow {
                        place: source.spot.place,
                        begins,
                    });
                }
            }
            examined.steps.push(Step::Other(finding));
            if comparer.events.size() >= MOST_EVENT_BYTES || work.is_over_limit() {
                examined.events = std::mem::take(&mut comparer.events);
                examined.records = aside.records[..].into();
                aside.records.clear();
                hand_on(std::mem::take(&mut examined))?;
            }
        }
        hand_on(Examined {
            events: comparer.events,
            records: aside.records.into(),
            ..examined
        })
    }

    /// Looks each record up in the whole index.
    fn recognise_moved(&self, steps: Vec<Step<Unknown>>) -> Vec<Step<Unknown>> {
        let mut found = vec![None; steps.len()];
        for fingerprint in [
            |it: &Unknown| it.masked,
            |it: &Unknown| Some(it.fingerprint),
        ] {
            let wanted = steps.iter().map(|step| match step {
                Step::Other(record) => Some((fingerprint(record)?, record.bytes.len())),
                _ => None,
            });
            self.index.find_each(wanted, &mut found);
        }
        if found.iter().all(Option::is_none) {
            return steps;
        }
        let mut refined = Vec::with_capacity(steps.len());
        for (step, found) in steps.into_iter().zip(found) {
            match found {
                Some(position) => push_known(&mut refined, position),
                None => refined.push(step),
            }
        }
        refined
    }

    fn is_ignored(
        &self,
        comparer: &Comparer<'_>,
        key: &str,
        item: Item<'_>,
    ) -> Result<Result<bool, Flaw>, Error> {
        let guard = self.start.setup.plan.0.rules.ignore_in_snapshots();
        comparer.test(
            guard,
            Delivered {
                key,
                item,
                envelope: None,
            },
        )
    }

    fn identify<'i>(
        &self,
        comparer: &Comparer<'_>,
        item: Item<'i>,
        member: Option<Cow<'i, str>>,
        place: Place,
        next: &mut Position,
    ) -> Result<Read<'i>, Error>
    where
        'a: 'i,
    {
        let setup = &self.start.setup;
        let key = setup.key(item, member);
        let ignored = self.is_ignored(comparer, key.as_deref().unwrap_or_default(), item)?;
        if let Some(trace) = key.as_deref().ok().and_then(|key| setup.trace(key)) {
            trace.notes().is_ignored = Some(ignored == Ok(true));
        }
        let key = match key {
            _ if ignored == Ok(true) => return Ok(Read::Found(Finding::Ignored)),
            Ok(key) => key,
            Err(message) => {
                return Ok(Read::Found(Finding::Keyless(Box::new(Keyless {
                    problem: message.of_item(place, None),
                    digest: self.keys.digest(&text_of(&item.node.to_value())),
                    may_be: Vec::new(),
                    clues: self.clue_of_rest(item).into_iter().collect(),
                }))));
            }
        };
        let key_hash = self.keys.key_hash(setup.identity(), &key);
        // Where many items change, they tend to come in their old order.
        let in_order =
            (*next..*next + NEARBY).find(|&next| self.index.is_candidate(next, key_hash));
        let likely = in_order.or_else(|| self.index.candidates(key_hash).next());
        *next = likely.map_or(*next, |position| position + 1);
        Ok(Read::Identified(Identified {
            item,
            key,
            key_hash,
            likely,
            fault: ignored.err(),
            stored_version: None,
        }))
    }

    fn clue_of_rest(&self, item: Item<'_>) -> Option<u64> {
        let is_wanted = self.is_baseline && self.start.setup.reading.hold
            || !self.held.from_baseline.is_empty();
        let rest = is_wanted.then(|| self.start.setup.identity().rest_of(item))??;
        Some(self.keys.digest(&rest))
    }

    /// Its key cannot be trusted, since the cell that is missing or extra may stand before it.
    fn ragged(
        &self,
        comparer: &Comparer<'_>,
        shape: &Shape,
        row: &Ragged,
        source: &Unknown,
    ) -> Result<Finding, Error> {
        let setup = &self.start.setup;
        let parse = |json| shape.parse(json, source.spot, setup.context.limits);
        let documents: [Document<'_>; 2] = [parse(&row.readings[0])?, parse(&row.readings[1])?];
        let items = documents.each_ref().map(|document| Item {
            node: document.root(),
            style: shape.style(),
        });
        let keys = items.map(|item| setup.key(item, None).ok());
        if self.is_ignored(comparer, keys[0].as_deref().unwrap_or_default(), items[0])? == Ok(true)
        {
            return Ok(Finding::Ignored);
        }
        if !setup.reading.hold {
            return Err(row.error(source.spot.place));
        }
        let keys = || keys.iter().flatten();
        let known = keys().flat_map(|key| {
            self.index
                .candidates(self.keys.key_hash(setup.identity(), key))
        });
        Ok(Finding::Keyless(Box::new(Keyless {
            problem: Flaw::data(&row.message).of_item(source.spot.place, None),
            digest: self.keys.digest(&row.readings.concat()),
            may_be: known.filter(|_| !row.may_be_several).collect(),
            clues: keys().map(|key| self.keys.digest(key)).collect(),
        })))
    }

    fn note_inner_rows(
        &self,
        shape: &Shape,
        bytes: &[u8],
        place: Place,
        found: &mut Vec<InnerRow>,
    ) {
        let Some(header) = shape
            .header()
            .filter(|_| memchr::memchr2(b'\n', b'\r', bytes).is_some())
        else {
            return;
        };
        let setup = &self.start.setup;
        for json in header.rows_inside(&String::from_utf8_lossy(bytes)) {
            if let Ok(document) = cdl_expr::json::parse(&json, 1)
                && let Ok(key) = setup.key(
                    Item {
                        node: document.root(),
                        style: shape.style(),
                    },
                    None,
                )
            {
                let known = self
                    .index
                    .candidates(self.keys.key_hash(setup.identity(), &key));
                found.extend(known.map(|position| InnerRow {
                    place,
                    key: key.to_string(),
                    position,
                }));
            }
        }
    }

    /// Reads all that the state has on these items, in a call or two.
    fn fetch_for(&self, reads: &mut [Read<'_>]) -> Result<Fetched, Error> {
        let items = reads.iter_mut().filter_map(|read| match read {
            Read::Identified(item) => Some(item),
            _ => None,
        });
        let mut items: Vec<_> = items.collect();
        if self.start.setup.plan.0.rules.version.is_some() {
            let keys: Vec<&str> = items.iter().map(|item| &*item.key).collect();
            let stored = versions::fetch(self.start.state, &keys)?;
            items
                .iter_mut()
                .zip(stored)
                .for_each(|(item, stored)| item.stored_version = stored);
        }
        self.fetch(items.iter().filter_map(|item| item.likely))
    }

    fn compare(
        &self,
        comparer: &mut Comparer<'_>,
        remembered: &Fetched,
        new: Identified<'_>,
        source: &Unknown,
        bytes: &[u8],
        aside: &mut Aside,
    ) -> Result<Keyed, Error> {
        let Identified {
            item,
            key,
            key_hash,
            likely,
            fault,
            stored_version,
        } = new;
        let mut old = self.find(remembered, likely.into_iter(), |old| old.key == key)?;
        let others;
        if old.is_none() && likely.is_some() {
            let (candidates, identity) = (
                || self.index.candidates(key_hash),
                self.start.setup.identity(),
            );
            let is_respaced = |old: Record<'_>| {
                old.style.is_trimmed != item.style.is_trimmed
                    && identity.trimmed(old.key) == identity.trimmed(&key)
            };
            others = self.fetch(candidates())?;
            old = self
                .find(&others, candidates(), |old| old.key == key)?
                .or(self.find(&others, candidates(), is_respaced)?);
        }
        let (old_record, events_before) = (old.map(|(_, record)| record), comparer.events.len());
        let omitting = &self.start.omitting;
        let before = old_record
            .map(|old| omitting.remembered(old, Some(item)))
            .transpose()?;
        let (verdict, mut notes) = match fault {
            Some(fault) => comparer.invalid(old.is_none(), fault, WarningSigns::default()),
            None if versions::is_stale(comparer, &key, item, old_record, stored_version)? => {
                (Verdict::Stale, None)
            }
            None => omitting::compare(comparer, &key, before.as_ref(), item)?,
        };
        if let Some(old) = old_record.filter(|_| source.spot.is_last && item.style.cells_are_text)
            && compare::is_cut_row(old, item, bytes.ends_with(b"\""))?
        {
            aside.begins = Some(key.to_string());
        }
        let (extras, holds_something) = match notes.as_mut().map(|notes| &mut notes.extras) {
            Some(extras) => (omitting.extras(extras, None)?, extras.holds_something()),
            None => (omitting.plain_extras.as_str().into(), false),
        };
        let record = Record {
            extras: &extras,
            ..Record::of(&key, item)
        };
        Ok(Keyed {
            place: source.spot.place,
            fingerprint: source.fingerprint,
            length: if holds_something {
                0
            } else {
                bytes.len() as u32
            },
            key_hash,
            which: self.which(old, &key, item),
            verdict,
            record: (verdict != Verdict::Same || old_record != Some(record))
                .then(|| record.append_to(&mut aside.records)),
            events: (comparer.events.len() - events_before) as u32,
            notes: (notes.filter(|notes| !notes.is_empty()))
                .map(|notes| Box::new((key.into_owned(), *notes))),
        })
    }

    fn which(&self, old: Option<(Position, Record<'_>)>, key: &str, item: Item<'_>) -> Which {
        match old {
            Some((position, old)) if old.key == key => Which::Known(position),
            Some((position, old)) => {
                let id = self.index.entry(position).id;
                Which::Respaced(
                    position,
                    Box::new(Removal {
                        id,
                        key: old.key.to_owned(),
                    }),
                )
            }
            None => {
                let key_digest = self.keys.fingerprint(key.as_bytes());
                let is_listed = |clue: &u64| self.held.from_baseline.binary_search(clue).is_ok();
                let by_rest = || self.clue_of_rest(item).filter(is_listed);
                let clue = (!self.held.from_baseline.is_empty())
                    .then(|| Some(key_digest as u64).filter(is_listed).or_else(by_rest));
                Which::New {
                    key_digest,
                    clue: clue.flatten(),
                }
            }
        }
    }

    fn fetch(&self, positions: impl Iterator<Item = Position>) -> Result<Fetched, Error> {
        Fetched::read(
            self.start.state,
            positions.map(|position| self.index.entry(position).id),
        )
    }

    fn find<'r>(
        &self,
        remembered: &'r Fetched,
        candidates: impl Iterator<Item = Position>,
        is_wanted: impl Fn(Record<'_>) -> bool,
    ) -> Result<Option<(Position, Record<'r>)>, Error> {
        for position in candidates {
            let record = remembered.get(self.index.entry(position).id)?;
            if is_wanted(record) {
                return Ok(Some((position, record)));
            }
        }
        Ok(None)
    }
}

/// Like `collect`, but with the right capacity from the start.
fn all<T>(results: impl ExactSizeIterator<Item = Result<T, Error>>) -> Result<Vec<T>, Error> {
    let mut values = Vec::with_capacity(results.len());
    for result in results {
        values.push(result?);
    }
    Ok(values)
}

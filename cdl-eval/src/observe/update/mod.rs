//! Applies an update's entries, one after another, to the few items that they name.

mod body;
mod debezium;
mod event;
mod known;
mod merge;
mod needs;
mod passed_over;

use std::cmp::Ordering;

use foldhash::HashMap;

use self::body::{Entries, Entry};
use self::known::{Contents, Known, Touched};
use self::merge::merge_patch;
use super::bounded::Output;
use super::copies::REPEATED_KEY;
use super::over_limit::OverLimit;
use super::versions::Stored;
use super::{Start, omitting};
use crate::compare::{Comparer, Deadlines, Verdict, Work, aligned_patch};
use crate::error::quote;
use crate::input::Action;
use crate::item::{Item, same_nodes};
use crate::plan::settings::OnDuplicate;
use crate::problem::Flaw;
use crate::state::held::Held;
use crate::state::record::Record;
use crate::{Arrival, Counts, Error, ErrorKind, Format, Observation, Problem, Update};

pub(super) fn observe(start: &mut Start<'_>, update: Update<'_>) -> Result<Observation, Error> {
    if let Some(items) = update.items {
        let json = (items.to_json(start.setup.context.limits)).map_err(|bad| bad.into_error(1))?;
        let reading = start.setup.reading.to_mut();
        (reading.format, reading.encoding) = (Some(Format::Json), Some(encoding_rs::UTF_8));
        reading.items.clear();
        reading.columns.clear();
        let body = Some(&json[..]);
        return observe_body(start, Update { body, ..update });
    }
    match update.event {
        Some(head) => event::observe(start, update, head),
        None => observe_body(start, update),
    }
}

fn observe_body(start: &Start<'_>, update: Update<'_>) -> Result<Observation, Error> {
    let setup = &start.setup;
    let work = Work::new(setup);
    let comparer = Comparer::new(setup, &work, update.is_silent).with_headers(update.headers);
    let mut entries = passed_over::entries(start, &comparer, update)?;
    let counts = Counts {
        parsed: entries.len() as u64,
        ignored: entries.iter().filter(|entry| entry.is_none()).count() as u64,
        ..Counts::default()
    };
    // Debezium's events stand in the order in which they happened.
    if entries.len() > 1 && setup.reading.format_of(update.format) != Format::Debezium {
        settle_copies(&mut entries, setup.reading.on_duplicate)?;
    }
    let valid: Vec<&Entry> = entries.iter().flatten().flatten().collect();
    // The timers of a held item wait.
    let problems = entries
        .iter()
        .flatten()
        .filter_map(|entry| entry.as_ref().err());
    let held_keys =
        problems.filter_map(|problem| problem.key.as_deref().filter(|_| setup.plan.has_timers()));
    let mut touched = Touched::load(start, &comparer, &valid, held_keys, update.arrival)?;

    let mut updater = Updater {
        start,
        arrival: update.arrival,
        comparer,
        counts,
        held: Vec::new(),
        over_limit: OverLimit::default(),
        deadlines: None,
        unmended: None,
    };
    for entry in entries.iter().flatten() {
        setup.context.check_interrupt()?;
        match entry {
            Ok(entry) => updater.apply(
                entry,
                &mut touched.by_key[entry.key.as_str()],
                &mut touched.contents,
            )?,
            Err(problem) => {
                updater.held.push(problem.clone());
                let key = problem.key.as_deref();
                if let Some(known) = key.and_then(|key| touched.by_key.get_mut(key)) {
                    known.is_held = Some(true);
                }
            }
        }
        Output::default().add(&updater.comparer.events, &setup.context.limits)?;
    }
    let Updater {
        comparer,
        mut counts,
        held,
        unmended,
        ..
    } = updater;
    if !held.is_empty() && !setup.reading.hold {
        return Err(Error::invalid_items(held.len(), held));
    }
    counts.items = (start.head.items + counts.added)
        .checked_sub(counts.removed)
        .ok_or_else(|| Error::damaged_state("it holds the wrong number of items"))?;
    Ok(Observation {
        events: comparer.events.finish(setup.plan, setup.context.occurred),
        delta: touched.into_delta(counts.items, unmended)?,
        counts,
        held,
        stamps: None,
    })
}

/// Deals with the keys that stand on different entries whose order no version settles.
fn settle_copies(entries: &mut Entries, on_duplicate: OnDuplicate) -> Result<(), Error> {
    let mut by_key = HashMap::<&str, Vec<(usize, &Entry)>>::default();
    for (number, entry) in entries.iter().enumerate() {
        if let Some(Ok(entry)) = entry {
            by_key.entry(&entry.key).or_default().push((number, entry));
        }
    }
    let mut replacements = Vec::new();
    for copies in by_key
        .values()
        .filter(|copies| copies.len() > 1 && copies.iter().any(|(_, copy)| copy.version.is_none()))
    {
        let (first, mut are_equal) = (copies[0].1.record().parse()?, true);
        for (_, copy) in &copies[1..] {
            are_equal &= copy.action == copies[0].1.action
                && same_nodes(first.root(), copy.record().parse()?.root());
        }
        let passed_over = match on_duplicate {
            _ if are_equal => continue,
            OnDuplicate::First => &copies[1..],
            OnDuplicate::Last => &copies[..copies.len() - 1],
            OnDuplicate::Invalid => copies,
        };
        let problem = |copy: &Entry| {
            (on_duplicate == OnDuplicate::Invalid)
                .then(|| Err(copy.problem(Flaw::data(REPEATED_KEY))))
        };
        replacements.extend(
            passed_over
                .iter()
                .map(|&(number, copy)| (number, problem(copy))),
        );
    }
    replacements
        .into_iter()
        .for_each(|(number, entry)| entries[number] = entry);
    Ok(())
}

struct Updater<'a> {
    start: &'a Start<'a>,
    arrival: Arrival,
    comparer: Comparer<'a>,
    counts: Counts,
    held: Vec<Problem>,
    over_limit: OverLimit,
    /// Those of the entry in hand.
    deadlines: Option<Deadlines>,
    /// What the snapshots hold, once a new item has had to be held against it.
    unmended: Option<Held>,
}

/// What an entry does to the record under its key.
enum Effect {
    Write(Box<[u8]>),
    Remove,
    /// The entry is invalid.
    None,
}

impl Updater<'_> {
    fn apply(
        &mut self,
        entry: &Entry,
        known: &mut Known,
        contents: &mut Contents<'_>,
    ) -> Result<(), Error> {
        let versioned = entry.version.as_ref().map(|version| {
            Ok::<_, Error>((version, contents.digest(entry.action, entry.record())?))
        });
        let versioned = versioned.transpose()?;
        let mut has_stored_version = false;
        if let Some(((version, content), stored)) = versioned.zip(known.version.as_ref()) {
            let Some(order) = version.compare(&stored.version) else {
                self.held.push(entry.problem(Flaw::data(
                    "one of its version and the stored one is a number, and the other a timestamp",
                ).at(self.start.setup.plan.version_span())));
                known.is_held = Some(true);
                return Ok(());
            };
            has_stored_version = order == Ordering::Equal && self.arrival != Arrival::Broker;
            // An update from before a removal must not bring the item back. Only a pipe keeps its
            // order, so only there does new content show that it came after.
            let may_precede_removal = known.record.is_none()
                && (self.arrival != Arrival::Pipe || stored.first_content.is_none());
            let is_repeat = has_stored_version
                && (may_precede_removal || contents.has_seen(&entry.key, stored, content));
            if order == Ordering::Less || is_repeat {
                self.counts.stale += 1;
                return Ok(());
            }
        }
        let old = known.record.as_deref().map(Record::decode).transpose()?;
        let effect = self.effect(entry, old)?;
        known.is_held = Some(matches!(effect, Effect::None));
        known.deadlines.extend(self.deadlines.take());
        let record = match effect {
            Effect::Write(record) => Some(record),
            Effect::Remove => None,
            Effect::None => return Ok(()),
        };
        known.record_changed |= record != known.record;
        known.record = record;
        match (versioned, &known.version) {
            (Some((_, content)), Some(stored)) if has_stored_version => {
                contents.note(&entry.key, stored, content)
            }
            (Some((version, content)), _) => {
                known.version = Some(Stored {
                    version: version.clone(),
                    first_content: Some(content),
                })
            }
            (None, _) => {}
        }
        known.version_changed = known.version.is_some();
        Ok(())
    }

    fn effect(&mut self, entry: &Entry, old: Option<Record<'_>>) -> Result<Effect, Error> {
        match (entry.action, old) {
            (Action::Remove, None) => Ok(Effect::Remove),
            (Action::Remove, Some(old)) => {
                // One that was known before `ignore` came to match it goes without events.
                let before = self.start.omitting.remembered(old, None)?;
                if !self.comparer.would_ignore(old)? && self.comparer.removed(before.record())? {
                    self.over_limit.add(None)?;
                }
                self.counts.removed += 1;
                self.deadlines = Some(Deadlines::default());
                Ok(Effect::Remove)
            }
            (Action::Replace, _) if entry.may_have_placeholders => {
                let (new, parsed) = (entry.record(), old.map(Record::parse).transpose()?);
                let known = old.zip(parsed.as_ref()).map(|(old, it)| old.item(it));
                let filled = debezium::with_known_values(new.parse()?.root(), known);
                let json = filled.as_deref().unwrap_or(new.json);
                self.replace(entry, old, Record { json, ..new })
            }
            (Action::Replace, _) | (Action::Overlay, None) => {
                self.replace(entry, old, entry.record())
            }
            (Action::Merge | Action::Overlay, Some(old)) => self.merge(entry, old),
            (Action::Merge, None) => {
                let message = format!("there is no item {} to merge into", quote(&entry.key));
                Err(Error::new(ErrorKind::UnknownItem, message)
                    .at(entry.place)
                    .with_hint("send the whole item first"))
            }
        }
    }

    fn replace(
        &mut self,
        entry: &Entry,
        old: Option<Record<'_>>,
        new: Record<'_>,
    ) -> Result<Effect, Error> {
        let (omitting, document) = (&self.start.omitting, new.parse()?);
        let (item, events) = (new.item(&document), self.comparer.events.len());
        let before = old
            .map(|old| omitting.remembered(old, Some(item)))
            .transpose()?;
        let (verdict, notes) =
            omitting::compare(&mut self.comparer, new.key, before.as_ref(), item)?;
        let mut notes = notes.map(|notes| *notes).unwrap_or_default();
        self.deadlines = notes.deadlines.take();
        if verdict == Verdict::Added && self.mends(new.key, item)? {
            self.comparer.events.truncate(events);
            self.deadlines
                .iter_mut()
                .for_each(|it| it.is_baseline = true);
        }
        let merged_into = old.filter(|_| entry.action != Action::Replace);
        self.counts.count(verdict);
        self.counts.uncompared += u64::from(notes.is_uncompared);
        if notes.is_over_limit {
            self.over_limit.add(
                notes
                    .problems
                    .first()
                    .map(|flaw| entry.problem(flaw.clone())),
            )?;
        }
        self.held.extend(
            notes
                .problems
                .into_iter()
                .map(|message| entry.problem(message)),
        );
        Ok(match verdict {
            Verdict::Invalid => Effect::None,
            _ => Effect::Write(
                Record {
                    extras: &omitting.extras(&mut notes.extras, merged_into)?,
                    ..new
                }
                .encode(),
            ),
        })
    }

    /// Whether a new item is one that was held at the baseline. It is then held no more.
    fn mends(&mut self, key: &str, item: Item<'_>) -> Result<bool, Error> {
        let Start {
            setup, state, head, ..
        } = self.start;
        let held = match &mut self.unmended {
            _ if head.held.is_none() => return Ok(false),
            Some(held) => held,
            none => none.insert(Held::load(head, *state)?),
        };
        let (keys, rest) = (head.keys(), setup.identity().rest_of(item));
        let mut clues = [key].into_iter().chain(rest.as_deref());
        let place =
            clues.find_map(|clue| held.from_baseline.binary_search(&keys.digest(clue)).ok());
        Ok(place
            .map(|place| held.from_baseline.remove(place))
            .is_some())
    }

    fn merge(&mut self, patch: &Entry, old: Record<'_>) -> Result<Effect, Error> {
        let before = self.start.omitting.remembered(old, None)?;
        let (known, changes) = (before.record().parse()?, patch.record().parse()?);
        let changes = aligned_patch(patch.record().item(&changes), old.item(&known));
        let merged = match patch.action {
            Action::Overlay => event::overlay(&known.root().to_value(), &changes),
            _ => merge_patch(Some(&known.root().to_value()), &changes),
        }
        .to_json();
        let (new, limit) = (
            Record {
                json: &merged,
                extras: "",
                ..old
            },
            self.start.setup.context.limits.item_bytes(),
        );
        let fault = match merged.len() <= limit {
            true => match self
                .start
                .setup
                .key(new.item(&new.parse()?), Some(old.key.into()))
            {
                Ok(key) if key == old.key => return self.replace(patch, Some(old), new),
                Ok(_) => Flaw::data("a merge cannot change the key").at(self
                    .start
                    .setup
                    .plan
                    .root()
                    .key_span),
                Err(flaw) => flaw.after("merged, "),
            },
            false => Flaw::limit(format!(
                "merged, it is larger than the limit of {limit} bytes"
            )),
        };
        self.held.push(patch.problem(fault));
        Ok(Effect::None)
    }
}

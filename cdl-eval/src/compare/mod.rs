//! Compares one item with what was remembered of it, and produces its events.

mod align;
mod bulky;
mod children;
mod collection;
mod emit;
mod frame;
mod reasons;
mod rules;
mod setup;
mod survey;
mod timers;
mod total;
mod trigger;
mod view;
mod warning_signs;
mod work;

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

pub(crate) use align::aligned_patch;
use children::Lineage;
use frame::{Failure, Frame, Subject};
pub(crate) use rules::Delivered;
pub(crate) use setup::Setup;
pub(crate) use survey::Survey;
pub(crate) use timers::Deadlines;
use view::{Age, View};
pub(crate) use warning_signs::{PathId, Respelling, WarningSigns};
pub(crate) use work::Work;

use crate::Error;
use crate::error::quote;
use crate::event::Drafts;
use crate::item::{Difference, Item, Style};
use crate::plan::Scope;
use crate::problem::Flaw;
use crate::state::extras::Extras;
use crate::state::record::Record;

/// What became of a root item.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verdict {
    Added,
    /// It equals the remembered item.
    Same,
    /// It differs, but not in its view.
    Touched,
    Changed,
    Invalid,
    /// Its version is older than the remembered one.
    Stale,
}

/// There are nearly never any notes, and they are large to move about.
pub(crate) type Compared = (Verdict, Option<Box<Notes>>);

/// What comparing an item found besides its verdict and its events.
#[derive(Debug, Default)]
pub(crate) struct Notes {
    /// Why the item is invalid, or else which of its children are held.
    pub(crate) problems: Vec<Flaw>,
    /// What to remember with it.
    pub(crate) extras: Extras,
    pub(crate) signs: WarningSigns,
    /// They are there if the capture has timers and the view is new or has changed.
    pub(crate) deadlines: Option<Deadlines>,
    /// Whether an expression failed on the old copy.
    pub(crate) is_uncompared: bool,
    pub(crate) is_over_limit: bool,
}

impl Notes {
    pub(crate) fn is_empty(&self) -> bool {
        self.problems.is_empty()
            && self.signs.is_empty()
            && self.deadlines.is_none()
            && !self.is_uncompared
            && !self.is_over_limit
    }
}

/// Compares root items, one after another, and gathers their events.
#[derive(Debug)]
pub(crate) struct Comparer<'s> {
    headers: Option<&'s crate::Headers>,
    setup: &'s Setup<'s>,
    work: &'s Work,
    /// In a baseline, the events are withheld.
    is_silent: bool,
    /// The one in which the new items were read.
    pub(crate) encoding: &'static Encoding,
    pub(crate) events: Drafts,
    /// The size of `events` before the item in hand.
    size_before: usize,
    notes: Notes,
}

/// The two sides of a root item, a child or a nested object.
#[derive(Clone, Copy)]
struct Sides<'f, 'a> {
    old: Option<&'f View<'a>>,
    new: Option<&'f View<'a>>,
}

impl<'f, 'a> Sides<'f, 'a> {
    /// The current view, or the last one of what is gone.
    fn latest(self) -> Option<&'f View<'a>> {
        self.new.or(self.old)
    }
}

/// Tells what is wrong with an item from what ends the observation.
fn outcome<T>(result: Result<T, Failure>) -> Result<Result<T, Flaw>, Error> {
    match result {
        Ok(value) => Ok(Ok(value)),
        Err(Failure::Invalid(message) | Failure::OverLimit(message)) => Ok(Err(message)),
        Err(Failure::InOldItem) => unreachable!("it is forgiven where the old item is read"),
        Err(Failure::Fatal(error)) => Err(error),
    }
}

impl<'s> Comparer<'s> {
    pub(crate) fn new(setup: &'s Setup<'s>, work: &'s Work, is_silent: bool) -> Self {
        Comparer {
            headers: None,
            setup,
            work,
            is_silent,
            encoding: UTF_8,
            events: Drafts::default(),
            size_before: 0,
            notes: Notes::default(),
        }
    }

    /// An invalid item leaves no events behind.
    pub(crate) fn compare(
        &mut self,
        key: &str,
        old: Option<Record<'_>>,
        item: Item<'_>,
    ) -> Result<Compared, Error> {
        if let Some(trace) = self.setup.trace(key) {
            self.trace_item(trace, key, item);
        }
        if old.is_some_and(|old| old.json == item.node.raw() && old.extras.is_empty()) {
            return Ok((Verdict::Same, None));
        }
        let (subject, events) = (self.subject(key), self.events.len());
        self.begin(item.node.raw().len() + old.map_or(0, |old| old.json.len()))?;
        let compared = match old {
            None => self.added(subject, item),
            Some(old) => {
                let extras = Extras::decode(old.extras)?;
                align::with_old_item(old, item, |old| self.stayed(subject, old, item, &extras))?
            }
        };
        let compared = outcome(compared)?;
        if self.is_silent || compared.is_err() {
            self.events.truncate(events);
        }
        let verdict = match compared {
            Ok(verdict) => verdict,
            Err(message) => {
                let signs = std::mem::take(&mut self.notes).signs;
                return Ok(self.invalid(old.is_none(), message, signs));
            }
        };
        self.notes.is_uncompared = self.work.old_item_failed();
        self.notes.is_over_limit = self.work.is_over_limit();
        if self.notes.is_empty() && !self.notes.extras.holds_something() {
            // They count only beside a lost path, so they alone make no notes.
            self.notes.signs.added_children.clear();
            return Ok((verdict, None));
        }
        Ok((verdict, Some(Box::new(std::mem::take(&mut self.notes)))))
    }

    /// One that is held at a baseline is remembered all the same, so that it is never `added`.
    pub(crate) fn invalid(&self, is_new: bool, message: Flaw, signs: WarningSigns) -> Compared {
        let is_invalid = is_new && self.is_silent && self.setup.reading.hold;
        let notes = Notes {
            problems: vec![message],
            extras: Extras {
                is_invalid,
                ..Extras::default()
            },
            signs,
            deadlines: None,
            is_uncompared: false,
            is_over_limit: self.work.is_over_limit(),
        };
        (
            if is_invalid {
                Verdict::Added
            } else {
                Verdict::Invalid
            },
            Some(Box::new(notes)),
        )
    }

    /// Says whether an expression on it was past a limit.
    pub(crate) fn removed(&mut self, old: Record<'_>) -> Result<bool, Error> {
        let (key, extras) = (self.current_key(old), Extras::decode(old.extras)?);
        let (subject, events) = (self.subject(&key), self.events.len());
        self.begin(old.json.len())?;
        let removed = align::with_remembered(old, self.setup.reading.trims, |item| {
            let view = View::root(self.root(), item, Age::Old).mapped(subject)?;
            let sides = Sides {
                old: Some(&view),
                new: None,
            };
            self.blocks(Lineage::of_item(subject, sides), &extras)?;
            self.appends(subject, sides, None)
        })?;
        if self.is_silent {
            self.events.truncate(events);
        }
        // Trouble in an old item never blocks, so only the size of its events can make this fail.
        outcome(removed)?
            .map_err(|flaw| flaw.into_limit(&format!("cannot remove {}", quote(&key))))?;
        Ok(self.work.is_over_limit())
    }

    /// Whether a snapshot's `ignore` would pass over a remembered item.
    pub(crate) fn would_ignore(&self, old: Record<'_>) -> Result<bool, Error> {
        let (key, guard) = (
            self.current_key(old),
            self.setup.plan.0.rules.ignore_in_snapshots(),
        );
        let test = |item: Item<'_>| {
            self.test(
                guard,
                Delivered {
                    key: &key,
                    item,
                    envelope: None,
                },
            )
        };
        Ok(align::with_remembered(old, self.setup.reading.trims, test)?? == Ok(true))
    }

    /// A remembered item's key, as it would be read now.
    pub(crate) fn current_key<'r>(&self, old: Record<'r>) -> Cow<'r, str> {
        match self.setup.reading.trims && old.style == Style::row(false) {
            true => self.setup.identity().trimmed(old.key),
            false => old.key.into(),
        }
    }

    fn subject<'k>(&self, key: &'k str) -> Subject<'k>
    where
        's: 'k,
    {
        Subject {
            setup: self.setup,
            work: self.work,
            key,
            headers: self.headers,
        }
    }

    fn root(&self) -> &'s Scope {
        self.setup.plan.root()
    }

    #[inline]
    fn begin(&mut self, bytes: usize) -> Result<(), Error> {
        self.work.begin(bytes)?;
        self.size_before = self.events.size();
        self.setup.context.check_interrupt()
    }

    fn added(&mut self, subject: Subject<'_>, item: Item<'_>) -> Result<Verdict, Failure> {
        let mut view = View::root(self.root(), item, Age::New);
        let mut blocks = self.setup.plan.0.blocks.iter();
        let needs_view = !self.is_silent
            || self.root().can_fail()
            || blocks.any(|block| !block.is_inert() || !block.is_in_source(self.root()));
        if needs_view {
            view.run_map(subject)?;
        }
        let sides = Sides {
            old: None,
            new: Some(&view),
        };
        self.appends(subject, sides, None)?;
        self.blocks(Lineage::of_item(subject, sides), &Extras::default())?;
        self.note_deadlines(subject, &view)?;
        Ok(Verdict::Added)
    }

    fn stayed(
        &mut self,
        subject: Subject<'_>,
        old: Item<'_>,
        new: Item<'_>,
        extras: &Extras,
    ) -> Result<Verdict, Failure> {
        let difference = Difference::between(old.node, new.node);
        let is_same = difference.is_none();
        if is_same && extras.is_invalid {
            return self
                .quietly(|comparer| comparer.added(subject, new))
                .map(|_| Verdict::Same);
        }
        let (mut old, mut new) = (
            View::root(self.root(), old, Age::Old),
            View::root(self.root(), new, Age::New),
        );
        self.notes.signs.note_lost_paths(&old, &new);
        self.notes.signs.note_members(&old, &new);
        if is_same && !extras.holds_something() {
            return Ok(Verdict::Same);
        }
        old.run_map(subject)?;
        new.run_map(subject)?;
        let sides = Sides {
            old: Some(&old),
            new: Some(&new),
        };
        if let Some(trace) = self.setup.trace(subject.key) {
            reasons::trace_changes(trace, &old, &new);
        }
        let has_changed = !is_same && (old.shows(difference) || !old.equals(&new));
        if has_changed {
            self.notes.signs.note_respellings(&old, &new, self.encoding);
            self.appends(subject, sides, None)?;
        }
        self.blocks(Lineage::of_item(subject, sides), extras)?;
        if extras.is_invalid {
            self.quietly(|comparer| comparer.note_deadlines(subject, &new))?;
        } else if has_changed {
            self.note_deadlines(subject, &new)?;
        }
        Ok(match (is_same, has_changed) {
            (true, _) => Verdict::Same,
            (_, true) => Verdict::Changed,
            _ => Verdict::Touched,
        })
    }

    /// Evaluates something only to see whether it is valid, as a baseline does.
    fn quietly<T>(&mut self, evaluate: impl FnOnce(&mut Self) -> T) -> T {
        let (events, was_silent) = (
            self.events.len(),
            std::mem::replace(&mut self.is_silent, true),
        );
        let result = evaluate(self);
        self.events.truncate(events);
        self.is_silent = was_silent;
        result
    }

    /// Fires the appends of something that was added, changed or removed.
    fn appends<'a>(
        &mut self,
        subject: Subject<'_>,
        sides: Sides<'_, 'a>,
        lineage: Option<Lineage<'_, 'a>>,
    ) -> Result<(), Failure> {
        let Some(view) = sides.latest() else {
            return Ok(());
        };
        let frame = Frame {
            previous: sides.old,
            parent: lineage.and_then(|it| it.parents.latest()),
            root: lineage.and_then(|it| it.roots.latest()),
            ..Frame::of(subject, view)
        };
        if let Some(trace) = self.setup.trace(subject.key) {
            reasons::trace_appends(trace, frame);
        }
        for append in &view.scope.appends {
            let is_needed = !self.is_silent || append.can_fail && !self.setup.context.has_stand_ins;
            let here = |failure: Failure| failure.at(append.span);
            if is_needed && trigger::fires(append, frame).map_err(here)? {
                emit::event(append, frame, &mut self.events, self.size_before).map_err(here)?;
            }
        }
        Ok(())
    }
}

/// Whether a last CSV row that has no line end is only the beginning of the remembered one.
pub(crate) fn is_cut_row(
    old: Record<'_>,
    row: Item<'_>,
    ends_with_quote: bool,
) -> Result<bool, Error> {
    align::with_old_item(old, row, |old| {
        warning_signs::is_beginning_of(row, old, ends_with_quote)
    })
}

//! Several changes under one commit.

use std::fmt;

use cdl_eval::{Context, Event, Needs, Observation, Plan, Snapshot, Staged, Update};
use cdl_time::Timestamp;

use super::commit::{Changes, Commit, Verdict};
use super::pending::Pending;
use super::spool::Spool;
use super::view::View;
use crate::backend::{Backend, Reader};
use crate::{BadMessage, Error, Gap, GoodSnapshot, Outcome, Refusal};

/// How many held items the status lists.
const LISTED_HELD: usize = 10;

/// Snapshots, updates and notes that commit together, with one sync. Each sees the ones before it,
/// and one that is refused leaves the others as they are.
///
/// Nothing is written before [`commit`](Self::commit); dropping it forgets everything.
///
/// ```
/// # use {cdl_eval::{Context, Plan, Snapshot, Update, parse_capture}, cdl_store::*};
/// # let folder = tempfile::tempdir()?;
/// # let plan = Plan::compile(&parse_capture("capture Orders\n  key id\n  append Seen")?)?;
/// # let context = Context::at("2026-01-05T10:00:00Z".parse()?);
/// let mut store = Store::open(folder.path().join("orders.db"))?;
/// let mut transaction = store.begin();
/// transaction.update(&plan, Update::replace(r#"{"id": 7, "paid": false}"#), &context)?;
/// assert!(transaction.update(&plan, Update::replace("{"), &context).is_err());
/// transaction.update(&plan, Update::merge(r#"{"id": 7, "paid": true}"#), &context)?;
/// transaction.set_note("offset", Some("3"));
/// transaction.commit()?;
///
/// assert_eq!(store.log()?.status()?.last_seq, 2);
/// assert_eq!(store.note("offset")?.as_deref(), Some("3"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "nothing is stored until it is committed"]
pub struct Transaction<'a> {
    backend: &'a dyn Backend,
    /// All the observations share one, since starting one costs system calls.
    reader: Option<Box<dyn Reader + 'a>>,
    /// That of a writer which has begun already. It stands in for a reader of our own.
    lent_reader: Option<&'a dyn Reader>,
    pending: Pending,
    events: Vec<Event>,
    /// A snapshot that follows all that is pending.
    staged: Option<Staged<'static>>,
    changes: Changes,
}

impl<'a> Transaction<'a> {
    pub(super) fn new(backend: &'a dyn Backend, lent_reader: Option<&'a dyn Reader>) -> Self {
        Transaction {
            backend,
            reader: None,
            lent_reader,
            pending: Pending::default(),
            events: Vec::new(),
            staged: None,
            changes: Changes::default(),
        }
    }

    /// The state as it is after all that was added. A staged snapshot must come into memory for it.
    fn view(&mut self) -> Result<View<'_>, Error> {
        if let Some(staged) = self.staged.take() {
            match staged.into_observation() {
                Ok(observation) => drop(self.add(observation)),
                Err(error) => {
                    self.changes.is_spoilt = true;
                    return Err(error.into());
                }
            }
        }
        let stored = match (self.lent_reader, &mut self.reader) {
            (Some(lent), _) => lent,
            (None, Some(reader)) => &**reader,
            (None, none) => &**none.insert(self.backend.read()?),
        };
        Ok(View {
            stored,
            pending: &self.pending,
        })
    }

    fn head(&mut self) -> Result<Option<String>, Error> {
        let View { stored, pending } = self.view()?;
        match pending.head() {
            Some(head) => Ok(Some(head.to_owned())),
            None => Ok(stored.captured()?.head),
        }
    }

    /// Says which updates are about to be added, so that a state on another machine can fetch what
    /// they need at once.
    pub fn prepare_for<'u>(
        &mut self,
        plan: &Plan,
        updates: impl IntoIterator<Item = Update<'u>>,
        context: &Context,
    ) -> Result<(), Error> {
        if !self.backend.is_remote() {
            return Ok(());
        }
        let head = self.head()?;
        // What is wrong with an update is found when it is added.
        let needs = |update| plan.needs_with_head(head.as_deref(), update, context).ok();
        let needs: Needs = updates.into_iter().filter_map(needs).collect();
        self.view()?.stored.prefetch(&needs.keys)
    }

    /// Adds a snapshot. A refusal is recorded for the status, so commit either way.
    pub fn snapshot(
        &mut self,
        plan: &Plan,
        snapshot: Snapshot<'_>,
        context: &Context,
    ) -> Result<Outcome, Error> {
        let spool = Spool::new(self.backend.spool_folder());
        match plan.stage(&self.view()?, snapshot, context, spool) {
            Ok(staged) => self.accept_staged(staged, context.occurred()),
            Err(error) => {
                if error.is_refusal() {
                    self.record_refusal(context.occurred(), error.code(), &error.to_string());
                }
                Err(error.into())
            }
        }
    }

    /// Adds a snapshot from [`Store::observe`](crate::Store::observe), taken at `at`. It is an
    /// error if the state has changed since.
    pub fn accept(&mut self, observation: Observation, at: Timestamp) -> Result<Outcome, Error> {
        observation.delta.check(self.head()?.as_deref())?;
        let outcome = self.add(observation);
        Ok(self.record_good(outcome, at))
    }

    /// The same for a snapshot from [`Store::stage`](crate::Store::stage).
    pub fn accept_staged(
        &mut self,
        mut staged: Staged<'static>,
        at: Timestamp,
    ) -> Result<Outcome, Error> {
        staged.check(self.head()?.as_deref())?;
        let held = std::mem::take(&mut staged.held);
        let outcome = Outcome {
            counts: staged.counts,
            events: staged.events,
            stamps: staged.stamps.take(),
            held,
        };
        self.staged = Some(staged);
        Ok(self.record_good(outcome, at))
    }

    fn record_good(&mut self, outcome: Outcome, at: Timestamp) -> Outcome {
        let listed = outcome.held.iter().take(LISTED_HELD);
        self.changes.verdicts.push(Verdict::Good(GoodSnapshot {
            at,
            events: outcome.events,
            held: outcome.held.len() as u64,
            first_held: listed.map(ToString::to_string).collect(),
        }));
        outcome
    }

    /// Adds an update. A refused one leaves no trace.
    pub fn update(
        &mut self,
        plan: &Plan,
        update: Update<'_>,
        context: &Context,
    ) -> Result<Outcome, Error> {
        let observation = plan.observe_update(&self.view()?, update, context)?;
        self.changes.last_update = Some(context.occurred());
        Ok(self.add(observation))
    }

    /// Fires the timers that are due at the context's time, and is `None` if none is. Call it before
    /// each update, and when the source has not changed; see [`Plan::pass_time`].
    pub fn pass_time(&mut self, plan: &Plan, context: &Context) -> Result<Option<Outcome>, Error> {
        let (backend, view) = (self.backend, self.view()?);
        let due = plan.next_due(&view, context)?;
        if due.is_none_or(|due| due > context.occurred()) {
            return Ok(None);
        }
        let staged = plan.stage_time(&view, context, Spool::new(backend.spool_folder()))?;
        let Staged { counts, events, .. } = *self.staged.insert(staged);
        let held = Vec::new();
        Ok(Some(Outcome {
            counts,
            events,
            held,
            stamps: None,
        }))
    }

    /// See [`Plan::start_timers`].
    pub fn start_timers(&mut self, plan: &Plan, context: &Context) -> Result<(), Error> {
        let observation = plan.start_timers(&self.view()?, context)?;
        if let Some(observation) = observation {
            self.add(observation);
        }
        Ok(())
    }

    fn add(&mut self, observation: Observation) -> Outcome {
        let Observation {
            mut events,
            delta,
            counts,
            held,
            stamps,
            ..
        } = observation;
        let outcome = Outcome {
            counts,
            events: events.len() as u64,
            held,
            stamps,
        };
        if self.events.is_empty() {
            self.events = events;
        } else {
            self.events.append(&mut events);
        }
        self.pending.push(delta);
        outcome
    }

    /// Sets or deletes a short value that must stay in step with the state, such as a position in
    /// a stream. It must hold no credential.
    pub fn set_note(&mut self, name: &str, value: Option<&str>) {
        self.changes
            .notes
            .insert(name.to_owned(), value.map(str::to_owned));
    }

    /// Adds to a list of marks, such as digests of the files that were taken, by which a later run
    /// can tell where to go on. Unlike a note, the list may be long.
    pub fn add_inputs(&mut self, marks: &[u64]) {
        self.changes.inputs.extend(marks);
    }

    /// Empties the list of [inputs](Self::add_inputs).
    pub fn clear_inputs(&mut self) {
        self.changes.clears_inputs = true;
        self.changes.inputs.clear();
    }

    /// Keeps a message that could not be taken, until it is pruned.
    pub fn keep_bad_message(&mut self, at: Timestamp, position: &str, cause: &str, body: &[u8]) {
        let (position, cause) = (position.to_owned(), cause.to_owned());
        self.changes.bad_messages.push(BadMessage {
            at,
            position,
            cause,
            body: body.to_vec(),
        });
    }

    /// Records that there was no snapshot to take, as when a poll fails. It stands as a refusal.
    pub fn record_refusal(&mut self, at: Timestamp, code: &str, message: &str) {
        let (code, message) = (code.to_owned(), message.to_owned());
        self.changes
            .verdicts
            .push(Verdict::Refused(Refusal { at, code, message }));
    }

    /// Records that a stream dropped messages unread. The status shows the latest few.
    pub fn record_gap(&mut self, at: Timestamp, message: &str) {
        let message = message.to_owned();
        self.changes.gaps.push(Gap { at, message });
    }

    /// Records that the source still has the last good snapshot. It ends a refusal.
    pub fn record_unchanged(&mut self, at: Timestamp) {
        self.changes.verdicts.push(Verdict::Unchanged(at));
    }

    /// Stores everything, or else nothing, and returns once it is on disk.
    pub fn commit(self) -> Result<(), Error> {
        let backend = self.backend;
        self.finish().store(|| backend.write())
    }

    /// Ends its reading.
    pub(super) fn finish(self) -> Commit {
        Commit {
            pending: self.pending,
            events: self.events,
            staged: self.staged,
            changes: self.changes,
        }
    }
}

impl fmt::Debug for Transaction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transaction").finish_non_exhaustive()
    }
}

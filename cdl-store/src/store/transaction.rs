//! Several changes under one commit.

use std::collections::BTreeMap;
use std::fmt;

use cdl_eval::{Context, Event, Observation, Plan, Snapshot, Staged, Update};
use cdl_time::Timestamp;

use super::parts::Parts;
use super::pending::Pending;
use super::spool::Spool;
use super::view::View;
use crate::backend::{Backend, Captured, Reader, Writer};
use crate::{BadMessage, Error, Gap, GoodSnapshot, Outcome, Refusal};

/// How many gaps the status shows.
const KEPT_GAPS: usize = 5;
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
    pending: Pending,
    events: Vec<Event>,
    /// A snapshot that follows all that is pending.
    staged: Option<Staged<'static>>,
    changes: Changes,
}

/// All that a transaction stores besides its deltas and events.
#[derive(Debug, Default)]
struct Changes {
    verdicts: Vec<Verdict>,
    last_update: Option<Timestamp>,
    notes: BTreeMap<String, Option<String>>,
    bad_messages: Vec<BadMessage>,
    gaps: Vec<Gap>,
    /// A snapshot that was added could not be read back, so its notes must not be stored.
    is_spoilt: bool,
    clears_inputs: bool,
    inputs: Vec<u64>,
}

/// What became of a snapshot.
#[derive(Debug)]
enum Verdict {
    Good(GoodSnapshot),
    Unchanged(Timestamp),
    Refused(Refusal),
}

impl<'a> Transaction<'a> {
    pub(super) fn new(backend: &'a dyn Backend) -> Self {
        Transaction {
            backend,
            reader: None,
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
        let stored = match &mut self.reader {
            Some(reader) => reader,
            none => none.insert(self.backend.read()?),
        };
        Ok(View {
            stored: &**stored,
            pending: &self.pending,
        })
    }

    fn head(&mut self) -> Result<Option<String>, Error> {
        self.view()?;
        match (self.pending.head(), &self.reader) {
            (None, Some(stored)) => Ok(stored.captured()?.head),
            (head, _) => Ok(head.map(str::to_owned)),
        }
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
        let Transaction {
            backend,
            reader,
            pending,
            events,
            staged,
            changes,
        } = self;
        drop(reader);
        if changes.is_spoilt {
            return Err(Error::storage(
                "a snapshot's staged changes could not be read back",
            ));
        }
        if pending.head().is_none() && staged.is_none() && changes.is_empty() {
            return Ok(());
        }
        let mut writer = backend.write()?;
        let mut captured = writer.reader().captured()?;
        let mut parts = Parts::new(&mut *writer, &mut captured)?;
        parts.store((pending.into_deltas(), events))?;
        if let Some(staged) = staged {
            parts.store_staged(staged)?;
        }
        changes.write(&mut *writer, captured)?;
        writer.commit()
    }
}

impl fmt::Debug for Transaction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transaction").finish_non_exhaustive()
    }
}

impl Changes {
    fn is_empty(&self) -> bool {
        self.verdicts.is_empty()
            && self.notes.is_empty()
            && self.bad_messages.is_empty()
            && self.gaps.is_empty()
            && self.inputs.is_empty()
            && !self.clears_inputs
    }

    fn write(self, writer: &mut dyn Writer, mut captured: Captured) -> Result<(), Error> {
        captured.last_update = self.last_update.or(captured.last_update);
        for verdict in &self.verdicts {
            captured.stands_refused = matches!(verdict, Verdict::Refused(_));
            match verdict {
                Verdict::Good(good) => captured.last_good = Some(good.clone()),
                // What the last snapshot held is held still.
                &Verdict::Unchanged(at) => {
                    let (held, first_held) = captured
                        .last_good
                        .take()
                        .map(|last| (last.held, last.first_held))
                        .unwrap_or_default();
                    captured.last_good = Some(GoodSnapshot {
                        at,
                        events: 0,
                        held,
                        first_held,
                    });
                }
                Verdict::Refused(refusal) => captured.last_refusal = Some(refusal.clone()),
            }
        }
        for (name, value) in &self.notes {
            match value {
                Some(value) => captured.notes.insert(name.clone(), value.clone()),
                None => captured.notes.remove(name),
            };
        }
        for message in self.bad_messages {
            writer.add_bad_message(message)?;
        }
        if self.clears_inputs {
            writer.clear_inputs()?;
        }
        writer.add_inputs(&self.inputs)?;
        captured.gaps.extend_from_slice(&self.gaps);
        captured
            .gaps
            .drain(..captured.gaps.len().saturating_sub(KEPT_GAPS));
        writer.save_captured(captured)
    }
}

//! Observing a snapshot or an update.
//!
//! A snapshot goes through these stages: [`scan`] passes over the items that are known by their
//! fingerprints, [`examine`] compares the others with the state, [`tally`] stages what that finds,
//! [`settle`] picks one copy of each key, and [`judge`] asks the guards about the whole.

mod batch;
mod bounded;
mod copies;
mod examine;
mod finding;
mod hold;
mod judge;
mod mask;
mod omitting;
mod over_limit;
mod pool;
mod removed;
mod scan;
mod settle;
mod snapshot;
mod staging;
mod stamps;
mod tally;
mod time;
mod update;
mod versions;

pub use batch::Batch;
use bounded::{Bounded, Watched};
use omitting::Omitting;
use staging::Batches;
pub use staging::{Staged, Staging};

use crate::compare::Setup;
use crate::read::Reader;
use crate::state::agenda::Agenda;
use crate::state::head::Head;
use crate::state::held::Held;
use crate::{Context, Error, ErrorKind, Observation, Plan, Snapshot, State, StateError, Update};

impl Plan {
    /// Compares a snapshot with what `state` has seen. This changes nothing.
    ///
    /// ```
    /// # use cdl_eval::*;
    /// let plan = Plan::compile(&parse_capture("capture Tags\n  key $\n  append Seen")?)?;
    /// let context = Context::at("2026-01-05T10:00:00Z".parse()?);
    /// let seen = plan.observe(&MemoryState::new(), Snapshot::new(r#"["new"]"#), &context)?;
    /// assert_eq!(seen.events[0].to_string(), "Seen new {}");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn observe(
        &self,
        state: &dyn State,
        snapshot: Snapshot<'_>,
        context: &Context,
    ) -> Result<Observation, Error> {
        self.stage(
            state,
            snapshot,
            context,
            Watched(Vec::new(), context.clone()),
        )?
        .into_observation()
    }

    /// [`observe`](Self::observe) for a snapshot whose changes may not fit in memory. They go to
    /// `staging` as they are found, and memory holds under 100 bytes for each item.
    ///
    /// ```
    /// # use cdl_eval::*;
    /// # let plan = Plan::compile(&parse_capture("capture Tags\n  key $\n  append Seen")?)?;
    /// # let context = Context::at("2026-01-05T10:00:00Z".parse()?);
    /// let (mut state, mut log) = (MemoryState::new(), Vec::new());
    /// let staged = plan.stage(&state, Snapshot::new("[1, 2]"), &context, Vec::<Batch>::new())?;
    /// for part in staged.parts() {
    ///     let (events, delta) = part?;
    ///     log.extend(events);
    ///     state.apply(delta)?;
    /// }
    /// assert_eq!((log.len(), state.len()), (2, 2));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn stage<'a>(
        &self,
        state: &dyn State,
        snapshot: Snapshot<'_>,
        context: &Context,
        staging: impl Staging + 'a,
    ) -> Result<Staged<'a>, Error> {
        let snapshot = bounded::watch_readers(snapshot, context);
        let batches = Batches::new(Bounded::new(staging, context));
        bounded::run(self, state, context, |start| {
            snapshot::stage(start, snapshot, batches)
        })
    }

    /// Compares an update with what `state` has seen. This changes nothing, and its cost does not
    /// depend on how many items are known.
    ///
    /// ```
    /// # use cdl_eval::*;
    /// let plan = Plan::compile(&parse_capture("capture Orders\n  key id\n  append Placed")?)?;
    /// let context = Context::at("2026-01-05T10:00:00Z".parse()?);
    /// let seen = plan.observe_update(&MemoryState::new(), Update::replace(r#"{"id": 7}"#), &context)?;
    /// assert_eq!(seen.events[0].key(), "7");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn observe_update(
        &self,
        state: &dyn State,
        update: Update<'_>,
        context: &Context,
    ) -> Result<Observation, Error> {
        bounded::run(self, state, context, |start| update::observe(start, update))
    }

    /// Checks what every observation checks before it reads an item: that `context` supplies all
    /// that the capture reads, and that `state` belongs to this capture and key.
    pub fn check(&self, state: &dyn State, context: &Context) -> Result<(), Error> {
        Start::new(self, state, context).map(drop)
    }
}

/// What is checked and read before the first item.
struct Start<'a> {
    setup: Setup<'a>,
    state: &'a dyn State,
    base: Option<String>,
    head: Head,
    omitting: Omitting,
}

impl<'a> Start<'a> {
    fn new(plan: &'a Plan, state: &'a dyn State, context: &'a Context) -> Result<Self, Error> {
        let setup = Setup::new(plan, context)?;
        let base = state.head().map_err(Error::state)?;
        let head = Head::open(base.as_deref(), plan, context)?;
        let mut start = Start {
            omitting: Omitting::new(&setup.reading.omitted),
            setup,
            state,
            base,
            head,
        };
        if start.head.is_blank {
            start.head.ignore = start.ignore_digest();
        }
        Ok(start)
    }

    fn reader(&self) -> Reader<'_> {
        Reader {
            plan: self.setup.plan,
            reading: &self.setup.reading,
            limits: self.setup.context.limits,
            is_update: false,
        }
    }

    fn ignore_digest(&self) -> Option<u64> {
        let definition = self.setup.ignore_definition(false)?;
        Some(self.head.keys().digest(&definition))
    }

    /// A state that another writer changed while it was read looks damaged, and is not. One that
    /// was fetched in part is also asked for what stands beside its head.
    fn explain(&self, error: Error) -> Error {
        let has_moved = || self.state.head().is_ok_and(|head| head != self.base);
        if error.kind() == ErrorKind::State && has_moved() {
            return Error::stale();
        }
        let beside_head = || Agenda::first_keys(&self.head).chain(Held::key(&self.head));
        error.also_needing(|| beside_head().collect())
    }
}

/// Checks a state's answer to a question about several keys.
fn one_for_each<T>(keys: &[&str], answer: Result<Vec<T>, StateError>) -> Result<Vec<T>, Error> {
    Some(answer.map_err(Error::state)?)
        .filter(|answer| answer.len() == keys.len())
        .ok_or_else(|| Error::state("it gave the wrong number of answers".into()))
}

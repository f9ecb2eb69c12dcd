//! Holds an observation to its context's interrupt and caps.
//!
//! Every long stage reads the state or stages batches, so the checks stand in front of those two.
//! Comparing has its own, in [`Work`](crate::compare::Work).

use std::borrow::Cow;

use super::{Batch, Staging, Start};
use crate::event::Drafts;
use crate::{Context, Error, ErrorKind, ItemId, Limits, Plan, State, StateError};

/// Runs one observation.
pub(super) fn run<T>(
    plan: &Plan,
    state: &dyn State,
    context: &Context,
    observe: impl FnOnce(&mut Start<'_>) -> Result<T, Error>,
) -> Result<T, Error> {
    let state = Interruptible { state, context };
    let mut start = Start::new(plan, &state, context)?;
    let observed = observe(&mut start).map_err(|error| start.explain(error));
    // An item that was cut short by the cap looks invalid, and is not.
    let may_hide_cap =
        |error: &Error| matches!(error.kind(), ErrorKind::InvalidItems | ErrorKind::Limit);
    if observed.as_ref().err().is_none_or(may_hide_cap) {
        context.check_interrupt()?;
        start
            .setup
            .total_work
            .as_deref()
            .map_or(Ok(()), |it| it.check())?;
    }
    observed
}

/// The events so far.
#[derive(Debug, Default, Clone, Copy)]
pub(super) struct Output {
    events: u64,
    bytes: u64,
}

impl Output {
    pub(super) fn add(&mut self, events: &Drafts, limits: &Limits) -> Result<(), Error> {
        self.events += events.len() as u64;
        self.bytes += events.text.len() as u64;
        match (limits.max_events, limits.max_output_bytes) {
            (Some(cap), _) if self.events > cap => {
                Err(Error::past_cap("max_events", cap, "events"))
            }
            (_, Some(cap)) if self.bytes > cap => {
                Err(Error::past_cap("max_output_bytes", cap, "bytes of events"))
            }
            _ => Ok(()),
        }
    }
}

pub(super) struct Bounded<S> {
    staging: S,
    context: Context,
    output: Output,
}

impl<S> Bounded<S> {
    pub(super) fn new(staging: S, context: &Context) -> Self {
        Bounded {
            staging,
            context: context.clone(),
            output: Output::default(),
        }
    }
}

impl<S: Staging> Staging for Bounded<S> {
    fn push(&mut self, batch: Batch) -> Result<(), StateError> {
        self.context.check_interrupt()?;
        self.output.add(&batch.events, &self.context.limits)?;
        self.staging.push(batch)
    }

    fn get(&mut self, number: usize) -> Result<Cow<'_, Batch>, StateError> {
        self.context.check_interrupt()?;
        self.staging.get(number)
    }

    /// By now the observation is over, and the host is storing it.
    fn take(&mut self, number: usize) -> Result<Batch, StateError> {
        self.staging.take(number)
    }
}

struct Interruptible<'a> {
    state: &'a dyn State,
    context: &'a Context,
}

impl Interruptible<'_> {
    fn state(&self) -> Result<&dyn State, Error> {
        self.context.check_interrupt().map(|()| self.state)
    }
}

impl State for Interruptible<'_> {
    fn head(&self) -> Result<Option<String>, StateError> {
        self.state()?.head()
    }

    fn read(&self, ids: &[ItemId], each: &mut dyn FnMut(ItemId, &[u8])) -> Result<(), StateError> {
        self.state()?.read(ids, each)
    }

    fn find(&self, key: &str) -> Result<Option<ItemId>, StateError> {
        self.state()?.find(key)
    }

    fn ids(&self) -> Result<Vec<ItemId>, StateError> {
        self.state()?.ids()
    }

    fn index(&self) -> Result<Vec<Cow<'_, [u8]>>, StateError> {
        self.state()?.index()
    }

    fn version(&self, key: &str) -> Result<Option<String>, StateError> {
        self.state()?.version(key)
    }

    fn find_all(&self, keys: &[&str]) -> Result<Vec<Option<ItemId>>, StateError> {
        self.state()?.find_all(keys)
    }

    fn versions(&self, keys: &[&str]) -> Result<Vec<Option<String>>, StateError> {
        self.state()?.versions(keys)
    }
}

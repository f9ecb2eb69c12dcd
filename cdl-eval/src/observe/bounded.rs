//! Holds an observation to its context's interrupt and caps.
//!
//! Every long stage reads the input or the state, or stages batches, so the checks stand before those.
//! Comparing has its own, in [`Work`](crate::compare::Work).

use std::borrow::Cow;
use std::io::{self, Read};

use super::{Batch, Staging, Start};
use crate::event::Drafts;
use crate::input::{Body, Content};
use crate::{Context, Error, ErrorKind, ItemId, Limits, Plan, Snapshot, State, StateError};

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
    context.check_interrupt()?;
    // An item that was cut short by the cap looks invalid, and is not.
    let may_hide_cap =
        |error: &Error| matches!(error.kind(), ErrorKind::InvalidItems | ErrorKind::Limit);
    if observed.as_ref().err().is_none_or(may_hide_cap) {
        start
            .setup
            .total_work
            .as_deref()
            .map_or(Ok(()), |it| it.check())?;
    }
    observed
}

/// Lets an interrupt stop a reader that trickles, or that never comes to an item.
pub(super) fn watch_readers<'a>(mut snapshot: Snapshot<'a>, context: &Context) -> Snapshot<'a> {
    if context.interrupt.is_none() {
        return snapshot;
    }
    for page in &mut snapshot.pages {
        let context = context.clone();
        page.body = match std::mem::replace(&mut page.body, Body::Text(Content::Bytes(&[]))) {
            Body::Text(Content::Reader(reader)) => {
                Body::Text(Content::Reader(Box::new(Watched(reader, context))))
            }
            Body::Deferred(open) => Body::Deferred(Box::new(move |wanted| {
                open(wanted).map(|opened| watch_readers(opened, &context))
            })),
            body => body,
        };
    }
    snapshot
}

/// A reader, or batches in memory, that fail once the flag is set.
pub(super) struct Watched<T>(pub(super) T, pub(super) Context);

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.check_interrupt().map_err(io::Error::other)?;
        self.0.read(buffer)
    }
}

impl Staging for Watched<Vec<Batch>> {
    fn push(&mut self, batch: Batch) -> Result<(), StateError> {
        Staging::push(&mut self.0, batch)
    }

    fn get(&mut self, number: usize) -> Result<Cow<'_, Batch>, StateError> {
        Staging::get(&mut self.0, number)
    }

    /// Gathering the batches is the last stage of an observation in memory.
    fn take(&mut self, number: usize) -> Result<Batch, StateError> {
        self.1.check_interrupt()?;
        self.0.take(number)
    }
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

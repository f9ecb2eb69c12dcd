//! Where a snapshot's writes and events wait until it has been judged as a whole.

use std::borrow::Cow;
use std::fmt;

use super::batch::Batch;
use crate::{
    Counts, Delta, Error, Event, Observation, Plan, Problem, Stamps, StateError, Timestamp,
};

/// Keeps the batches of one observation. `Vec<Batch>` keeps them in memory; one that writes them
/// to a file lets a snapshot of any churn be taken in little memory.
///
/// They hold source items, so keep them as private as the state. Dropping the staging drops them.
pub trait Staging: Send {
    /// Keeps the next batch. They are numbered from 0.
    fn push(&mut self, batch: Batch) -> Result<(), StateError>;

    /// Shows a batch. Few snapshots need this, and those ask in order.
    fn get(&mut self, number: usize) -> Result<Cow<'_, Batch>, StateError>;

    /// Gives a batch for the last time.
    fn take(&mut self, number: usize) -> Result<Batch, StateError> {
        self.get(number).map(Cow::into_owned)
    }
}

impl Staging for Vec<Batch> {
    fn push(&mut self, batch: Batch) -> Result<(), StateError> {
        Vec::push(self, batch);
        Ok(())
    }

    fn get(&mut self, number: usize) -> Result<Cow<'_, Batch>, StateError> {
        Ok(Cow::Borrowed(&self[number]))
    }

    fn take(&mut self, number: usize) -> Result<Batch, StateError> {
        Ok(std::mem::take(&mut self[number]))
    }
}

/// A staging, and how many batches it has.
pub(super) struct Batches<'a> {
    staging: Box<dyn Staging + 'a>,
    count: usize,
    /// All that were staged, whatever their fate.
    events: usize,
}

fn failed(cause: StateError) -> Error {
    Error::of_storage("cannot stage the changes", cause)
}

impl<'a> Batches<'a> {
    pub(super) fn new(staging: impl Staging + 'a) -> Self {
        Batches {
            staging: Box::new(staging),
            count: 0,
            events: 0,
        }
    }

    pub(super) fn push(&mut self, batch: Batch) -> Result<(), Error> {
        self.count += 1;
        self.events += batch.events.len();
        self.staging.push(batch).map_err(failed)
    }

    /// How many of the events count.
    pub(super) fn count_events(&mut self, fates: &[Fate]) -> Result<u64, Error> {
        let mut events = self.events;
        if events > 0 && fates.iter().any(|&fate| fate != Fate::Taken) {
            self.visit(|batch| {
                let items = batch.items.iter();
                let void = items.filter(|item| fates[item.finding as usize] != Fate::Taken);
                events -= void.map(|item| item.events as usize).sum::<usize>();
                Ok(true)
            })?;
        }
        Ok(events as u64)
    }

    /// Shows each batch to `visit`, for as long as it says to go on.
    pub(super) fn visit(
        &mut self,
        mut visit: impl FnMut(&Batch) -> Result<bool, Error>,
    ) -> Result<(), Error> {
        for number in 0..self.count {
            if !visit(&*self.staging.get(number).map_err(failed)?)? {
                break;
            }
        }
        Ok(())
    }
}

/// What becomes of a staged item.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    /// It is invalid or stale, or another copy counts.
    Dropped,
    Taken,
    /// It was there at the baseline, so it gives no event.
    TakenSilently,
}

/// A snapshot that has been accepted, and whose changes wait in a [`Staging`].
///
/// Store all its [`parts`](Self::parts) in one transaction, or drop it.
#[must_use = "staging changes nothing until the parts are stored"]
pub struct Staged<'a> {
    /// What happens to the items.
    pub counts: Counts,
    /// How many events it gives.
    pub events: u64,
    /// The invalid items and children that `on_invalid hold` leaves as they were.
    pub held: Vec<Problem>,
    /// What the capture had better `omit`. A state gives this once.
    pub stamps: Option<Stamps>,
    pub(super) plan: Plan,
    pub(super) occurred: Timestamp,
    pub(super) batches: Batches<'a>,
    pub(super) fates: Vec<Fate>,
    /// All of the delta that is not in the batches.
    pub(super) first: Delta,
}

impl<'a> Staged<'a> {
    /// The head that the state will have.
    pub fn head(&self) -> &str {
        self.first.head()
    }

    /// Refuses it unless `current`, the state's head now, is the one it was made from.
    pub fn check(&self, current: Option<&str>) -> Result<(), Error> {
        self.first.check(current)
    }

    /// The events in order and the change to the state, a little at a time. There is at least one
    /// part, and each delta follows the one before. The state is whole only after the last.
    pub fn parts(self) -> impl Iterator<Item = Result<(Vec<Event>, Delta), Error>> + Send + 'a {
        let Staged {
            plan,
            occurred,
            mut batches,
            fates,
            first,
            ..
        } = self;
        let head = first.head.clone();
        let later = (0..batches.count).map(move |number| {
            let batch = batches.staging.take(number).map_err(failed)?;
            let mut delta = Delta::new(Some(head.clone()), head.clone());
            let events = batch.unpack(&fates, &mut delta).finish(&plan, occurred);
            Ok((events, delta))
        });
        std::iter::once(Ok((Vec::new(), first))).chain(later)
    }

    /// Brings all the parts into memory.
    pub fn into_observation(mut self) -> Result<Observation, Error> {
        let (counts, held) = (self.counts, std::mem::take(&mut self.held));
        let stamps = self.stamps.take();
        let (writes, event_count) = (self.fates.len(), self.events as usize);
        let mut parts = self.parts();
        let (mut events, mut delta) = parts.next().expect("there is a first part")?;
        delta.writes.reserve(writes);
        events.reserve(event_count);
        for part in parts {
            let (more, later) = part?;
            events.extend(more);
            delta.absorb(later);
        }
        Ok(Observation {
            events,
            delta,
            counts,
            held,
            stamps,
        })
    }
}

impl fmt::Debug for Staged<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Staged")
            .field("counts", &self.counts)
            .finish_non_exhaustive()
    }
}

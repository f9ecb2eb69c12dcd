//! The way from any source to the state, which blocks. Every commit of a run goes through here.

use std::sync::Arc;
use std::thread::Thread;
use std::time::SystemTime;

use cdl_connect::seam::Known;
use cdl_eval::{Context, Plan, Timestamp};
use tokio::sync::Mutex;

use super::health::Health;
use super::hosting::{Hosting, News};
use super::{Error, Options, SourceError, SourceErrorKind};
use crate::{Outcome, Store, Transaction};

/// The note that holds the address of the source that the state was made from.
const ADDRESS_NOTE: &str = "source.address";

/// What a run captured.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Totals {
    /// The snapshots and updates that were taken.
    pub taken: u64,
    /// The polls that failed and the updates that were refused.
    pub refused: u64,
    /// The events that were logged.
    pub events: u64,
}

impl Totals {
    /// Adds a snapshot or an update that was taken, and warns of what it could not compare.
    pub(super) fn count(&mut self, outcome: &Outcome) {
        self.taken += 1;
        self.events += outcome.events;
        let uncompared = outcome.counts.uncompared;
        if uncompared > 0 {
            tracing::warn!(
                uncompared,
                "changed items were not fully compared, since the capture fails on their old values"
            );
        }
    }
}

/// Takes a source's input into a state; see [`polling`](super::polling) and
/// [`group_commit`](super::group_commit).
pub(super) struct Driver {
    committer: Arc<Mutex<Committer>>,
    pub(super) options: Options,
    pub(super) health: Arc<Health>,
    pub(super) hosting: Hosting,
}

/// All that a commit needs.
pub(super) struct Committer {
    pub(super) plan: Plan,
    pub(super) store: Store,
    pub(super) totals: Totals,
    /// The threads to wake when there are new events.
    pub(super) on_events: Vec<Thread>,
    pub(super) clock: Clock,
    context: Context,
    /// Named files have none: they may come from anywhere.
    address: Option<String>,
}

/// Gives events their time.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    fixed: Option<Timestamp>,
}

impl Clock {
    pub(super) const REAL: Clock = Clock { fixed: None };

    pub(super) fn is_fixed(self) -> bool {
        self.fixed.is_some()
    }

    pub(super) fn at(self, taken: SystemTime) -> Timestamp {
        self.fixed
            .unwrap_or_else(|| taken.try_into().unwrap_or(Timestamp::MAX))
    }
}

impl Driver {
    pub(super) fn new(
        plan: Plan,
        context: Context,
        store: Store,
        address: Option<String>,
        options: Options,
    ) -> Self {
        Driver {
            health: Arc::default(),
            hosting: Hosting::default(),
            committer: Arc::new(Mutex::new(Committer {
                plan,
                store,
                totals: Totals::default(),
                on_events: Vec::new(),
                context,
                clock: Clock { fixed: options.at },
                address,
            })),
            options,
        }
    }

    /// Runs `work` where it may block. Once begun it is finished, even if the future is dropped.
    pub(super) async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Committer) -> T + Send + 'static,
    ) -> T {
        let mut committer = Arc::clone(&self.committer).lock_owned().await;
        let hosting = self.hosting.clone();
        let job = move || {
            let before = committer.totals.events;
            let done = work(&mut committer);
            if let events @ 1.. = committer.totals.events - before {
                hosting.tell(News::Logged { events });
            }
            done
        };
        self.hosting.pool.run(job).await
    }
}

impl Committer {
    /// See [`check`].
    pub(super) fn check(&mut self, force: bool) -> Result<(), Error> {
        let address = self.address.as_deref().filter(|_| !force);
        check(&mut self.store, &self.plan, &self.context, address)
    }

    /// What the source may know of the state.
    pub(super) fn known(&self) -> Result<Known, crate::Error> {
        let mut known = Known::default();
        known.notes = self.store.notes()?;
        known.is_blank = self.store.summary()?.is_none_or(|summary| summary.is_blank);
        let owner = known.notes.get(ADDRESS_NOTE);
        known.has_moved = owner.is_some() && owner != self.address.as_ref();
        known.spool_folder = self.store.spool_folder();
        Ok(known)
    }

    /// The context of an input that was taken at `time`.
    pub(super) fn context(&self, time: SystemTime) -> Context {
        self.context.clone().with_time(self.clock.at(time))
    }

    /// Makes one commit of all that `fill` does. `fill` adds to the totals what it did.
    pub(super) fn commit<T>(
        &mut self,
        fill: impl FnOnce(&mut Transaction<'_>, &Plan, &mut Totals) -> Result<T, crate::Error>,
    ) -> Result<T, crate::Error> {
        self.commit_in(false, fill)
    }

    /// The same where other workers may commit too. If one has come between, `fill` runs again
    /// while they wait, so that none can lose every time.
    pub(super) fn commit_among_others<T>(
        &mut self,
        fill: impl Fn(&mut Transaction<'_>, &Plan, &mut Totals) -> Result<T, crate::Error>,
    ) -> Result<T, crate::Error> {
        match self.commit_in(false, &fill) {
            Err(error) if error.is_stale() => self.commit_in(true, &fill),
            committed => committed,
        }
    }

    fn commit_in<T>(
        &mut self,
        is_alone: bool,
        fill: impl FnOnce(&mut Transaction<'_>, &Plan, &mut Totals) -> Result<T, crate::Error>,
    ) -> Result<T, crate::Error> {
        let mut totals = self.totals;
        let fill = |transaction: &mut Transaction<'_>| {
            let result = fill(transaction, &self.plan, &mut totals)?;
            // Only a source that has given something owns the state, so a mistyped URL never does.
            if totals.taken > self.totals.taken && self.address.is_some() {
                transaction.set_note(ADDRESS_NOTE, self.address.as_deref());
            }
            Ok(result)
        };
        let result = if is_alone {
            self.store.commit_alone(fill)?
        } else {
            let mut transaction = self.store.begin();
            let result = fill(&mut transaction)?;
            transaction.commit().map(|()| result)?
        };
        if totals.events > self.totals.events {
            self.on_events.iter().for_each(Thread::unpark);
        }
        self.totals = totals;
        Ok(result)
    }
}

/// Finds now what would otherwise fail every input, or mix the source at `address` with another.
pub(super) fn check(
    store: &mut Store,
    plan: &Plan,
    context: &Context,
    address: Option<&str>,
) -> Result<(), Error> {
    store.check(plan, context)?;
    match (store.note(ADDRESS_NOTE)?, address) {
        (Some(known), Some(address)) if known != address => {
            let message =
                format!("this state was made from {known}, but the source is now {address}");
            let hint =
                "if it holds the same items, force one run; if not, give it a state of its own";
            Err(SourceError::new(SourceErrorKind::Moved, message)
                .with_hint(hint)
                .into())
        }
        _ => Ok(()),
    }
}

//! Lets time pass between updates, so that timers fire.
//!
//! Time comes through the same queue as the updates, and so never overtakes one.

use std::time::{Duration, SystemTime};

use cdl_connect::seam::{Inbox, Incoming, Input, Queued, Session, UpdateSource};
use cdl_eval::{Arrival, Context, Plan};
use tokio::time::sleep;

use super::driver::{Committer, Driver};
use super::{SourceError, Totals};
use crate::{Error, Transaction};

const TICK: Duration = Duration::from_millis(250);

impl Driver {
    /// Runs a source, and keeps the time for one that cannot have unread messages.
    pub(super) async fn run_with_clock(
        &self,
        source: Box<dyn UpdateSource>,
        session: Session,
        has_timers: bool,
    ) -> Result<(), SourceError> {
        if !has_timers || source.has_backlog() {
            return source.run(session).await;
        }
        let (inbox, stop) = (session.inbox.clone(), session.stop.clone());
        tokio::select! {
            sent = source.run(session) => sent?,
            // A single run has all its input taken first, as a snapshot has.
            () = tick(&inbox), if !self.options.once => {}
        }
        if !stop.is_cancelled() {
            inbox.caught_up(SystemTime::now()).await;
        }
        Ok(())
    }

    /// Whether these inputs only tell the time, and nothing is due by then.
    pub(super) async fn is_idle(&self, batch: &[Queued]) -> bool {
        let latest = batch
            .iter()
            .try_fold(SystemTime::UNIX_EPOCH, |_, queued| time_of(queued));
        let Some(time) = latest else { return false };
        let is_idle = move |committer: &mut Committer| {
            if !committer.plan.has_timers() {
                return true;
            }
            let context = committer.context(time);
            let due = committer.store.next_due(&committer.plan, &context);
            due.is_ok_and(|due| due.is_none_or(|due| due > context.occurred()))
        };
        self.with(is_idle).await
    }
}

/// It never ends, so that it cannot cut the source short.
async fn tick(inbox: &Inbox) {
    loop {
        sleep(TICK).await;
        inbox.caught_up(SystemTime::now()).await;
    }
}

pub(super) fn time_of(queued: &Queued) -> Option<SystemTime> {
    match queued.input {
        Input::CaughtUp(time) => Some(time),
        _ => None,
    }
}

/// Starts new and edited timers now, and not at the time of the oldest unread message. It says
/// whether the capture has any.
pub(super) fn start_timers(committer: &mut Committer) -> Result<bool, Error> {
    let context = committer.context(SystemTime::now());
    committer.commit_among_others(|transaction, plan, _| {
        transaction.start_timers(plan, &context)?;
        Ok(plan.has_timers())
    })
}

/// A baseline is taken now, however old its messages are.
pub(super) fn time_of_update(update: &Incoming, now: SystemTime) -> SystemTime {
    update.time.filter(|_| !update.is_silent).unwrap_or(now)
}

/// Fires what came due before an update. A pipe does not say how long a line has waited in it, so
/// there that is left to the clock.
pub(super) fn pass_until(
    update: &Incoming,
    transaction: &mut Transaction<'_>,
    plan: &Plan,
    context: &Context,
    totals: &mut Totals,
) -> Result<(), Error> {
    if plan.has_timers() && !update.is_silent && update.arrival != Arrival::Pipe {
        pass(transaction, plan, context, totals)?;
    }
    Ok(())
}

/// Says whether anything was due.
pub(super) fn pass(
    transaction: &mut Transaction<'_>,
    plan: &Plan,
    context: &Context,
    totals: &mut Totals,
) -> Result<bool, Error> {
    let outcome = transaction.pass_time(plan, context)?;
    totals.events += outcome.as_ref().map_or(0, |outcome| outcome.events);
    Ok(outcome.is_some())
}

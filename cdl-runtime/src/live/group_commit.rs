//! Taking updates. All that wait together share one commit, and are answered only after it.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use cdl_connect::Backoff;
use cdl_connect::seam::{Incoming, Input, Queue, Queued, Receipt, Session, UpdateSource};
use cdl_eval::{Context, ErrorKind, Plan};
use tokio::time::{Instant, sleep, timeout_at};
use tokio_util::sync::CancellationToken;

use super::driver::{Committer, Driver};
use super::hosting::News;
use super::{Error, SourceError, Totals, clock};
use crate::Transaction;

const MAX_LINGER: Duration = Duration::from_millis(5);

impl Driver {
    /// Commits updates in order until the source ends. After a stop, it commits those that were
    /// sent, until it is interrupted.
    pub(super) async fn receive(
        &self,
        source: Box<dyn UpdateSource>,
        input: Option<Box<dyn std::io::Read + Send>>,
        stop: &CancellationToken,
    ) -> Result<(), Error> {
        let known = self.with(|committer| committer.known()).await?;
        let has_timers = !self.hosting.is_guest && self.with(clock::start_timers).await?;
        let (health, stop_source) = (Arc::downgrade(&self.health), stop.child_token());
        // A source's thread may outlive the run, and must not keep the state locked.
        let on_trouble = move |trouble: Option<&SourceError>| {
            health.upgrade().inspect(|health| health.of_source(trouble));
        };
        let (mut session, queue) = Session::new(known, stop_source.clone(), on_trouble);
        session.input = input;
        let has_ended = CancellationToken::new();
        // Neither's failure cuts the other short.
        let (sent, committed) = tokio::join!(
            async {
                let _ends = has_ended.drop_guard_ref();
                self.run_with_clock(source, session, has_timers).await
            },
            async {
                let _stops = stop_source.drop_guard_ref();
                self.commit_all(queue, &has_ended, stop).await
            },
        );
        committed.and(sent.map_err(Error::from))
    }

    /// Senders that were just answered are usually back in a moment. Without a short wait for
    /// them, they would split into two groups that take turns, and each sync would serve only half.
    async fn commit_all(
        &self,
        mut queue: Queue,
        has_ended: &CancellationToken,
        stop: &CancellationToken,
    ) -> Result<(), Error> {
        let (mut senders, mut linger_until) = (0, Instant::now());
        let mut was_only_time = false;
        loop {
            let mut batch = Vec::new();
            if has_ended
                .run_until_cancelled(queue.fill(&mut batch, 1))
                .await
                .is_none()
            {
                queue.close();
                queue.fill(&mut batch, 1).await;
            }
            if batch.is_empty() {
                return Ok(());
            }
            if self.is_idle(&batch).await {
                // If it was the look at the timers that failed, no commit need ever follow.
                if std::mem::take(&mut was_only_time) {
                    self.health.commits_work();
                }
                continue;
            }
            was_only_time = batch.iter().all(|it| clock::time_of(it).is_some());
            if batch.len() < senders && Instant::now() < linger_until {
                timeout_at(linger_until, queue.fill(&mut batch, senders))
                    .await
                    .ok();
            }
            let (began, requests) = (
                Instant::now(),
                batch.iter().filter(|it| can_resend(it)).count(),
            );
            if self.commit_with_retries(batch, stop).await?.is_break() {
                return Ok(());
            }
            senders = if requests > 0 {
                requests + queue.waiting()
            } else {
                0
            };
            linger_until = Instant::now() + (began.elapsed() / 2).min(MAX_LINGER);
        }
    }

    /// A full disk or a host's filter that fails holds a stream up, and loses none of it.
    async fn commit_with_retries(
        &self,
        mut batch: Vec<Queued>,
        stop: &CancellationToken,
    ) -> Result<ControlFlow<()>, Error> {
        let mut backoff = Backoff::new(self.options.timing);
        loop {
            let committed;
            (committed, batch) = self
                .with(|committer| (commit(committer, &batch), batch))
                .await;
            let Committed { receipts, failure } = committed;
            let failure = failure.map(Error::from);
            // Before the answers, so that a sender who then asks for the status sees this.
            match &failure {
                Some(error) if is_interruption(error) => {}
                Some(error) => self.health.commits_fail(error),
                None if receipts
                    .iter()
                    .all(|it| matches!(it, Some(Receipt::Refused { .. }))) => {}
                None => self.health.commits_work(),
            }
            for receipt in &receipts {
                if let Some(Receipt::Refused { code, .. }) = receipt {
                    self.hosting.tell(News::Refused(code));
                }
            }
            tracing::debug!(updates = receipts.len(), "committed");
            batch = answer(batch, receipts);
            // A service is soon told the time again.
            batch.retain(|queued| self.options.once || clock::time_of(queued).is_none());
            let Some(error) = failure else {
                return Ok(ControlFlow::Continue(()));
            };
            let waiting = batch.first().map(|first| &first.input);
            if let Some(Input::Update(update, _)) = waiting.filter(|_| is_interruption(&error)) {
                tracing::warn!("{} and those after it were not taken", update.place());
                return Ok(ControlFlow::Break(()));
            }
            if error.ends_run() || (waiting.is_some() && (self.options.once || stop.is_cancelled()))
            {
                return Err(error);
            }
            if waiting.is_none() {
                tracing::error!(code = error.code(), "{error}");
                return Ok(ControlFlow::Continue(()));
            }
            let wait = backoff.fail(None);
            tracing::error!(code = error.code(), "{error}\ntrying again in {wait:.1?}");
            stop.run_until_cancelled(sleep(wait)).await;
        }
    }
}

fn can_resend(queued: &Queued) -> bool {
    matches!(queued.input, Input::Update(_, Some(_)))
}

fn is_interruption(error: &Error) -> bool {
    let eval = error.runtime().and_then(crate::Error::eval);
    eval.is_some_and(|error| error.kind() == ErrorKind::Interrupted)
}

/// Answers every sender that waits, and gives the other inputs that are still to be committed.
fn answer(batch: Vec<Queued>, receipts: Vec<Option<Receipt>>) -> Vec<Queued> {
    let (mut receipts, mut left) = (receipts.into_iter(), Vec::new());
    for mut queued in batch {
        match (&mut queued.input, receipts.next()) {
            (Input::Update(_, reply @ Some(_)), receipt) => {
                let receipt = receipt.flatten().unwrap_or(Receipt::NotStored);
                reply.take().and_then(|reply| reply.send(receipt).ok());
            }
            (_, Some(_)) => {}
            (_, None) => left.push(queued),
        }
    }
    left
}

struct Committed {
    /// For the leading inputs that are dealt with. Only a request has one.
    receipts: Vec<Option<Receipt>>,
    /// What was no sender's fault.
    failure: Option<crate::Error>,
}

fn commit(committer: &mut Committer, batch: &[Queued]) -> Committed {
    let (clock, context) = (committer.clock, committer.context(SystemTime::now()));
    let receipts = committer.commit_among_others(|transaction, plan, totals| {
        let (now, mut context, mut failure) = (SystemTime::now(), context.clone(), None);
        let updates = batch.iter().filter_map(|queued| match &queued.input {
            Input::Update(update, _) => Some(update.update()),
            _ => None,
        });
        transaction.prepare_for(plan, updates, &context)?;
        let mut receipts = Vec::with_capacity(batch.len());
        for queued in batch {
            receipts.push(match &queued.input {
                Input::Update(update, reply) => {
                    context = context.with_time(clock.at(clock::time_of_update(update, now)));
                    match take(update, reply.is_some(), transaction, plan, &context, totals) {
                        Ok(receipt) => receipt,
                        // An observation that fails leaves no trace, so those before it can stand.
                        Err(error) if error.eval().is_some() => {
                            failure = Some(error);
                            if reply.is_none() {
                                break;
                            }
                            Some(Receipt::NotStored)
                        }
                        Err(error) => return Err(error),
                    }
                }
                Input::CaughtUp(time) => {
                    context = context.with_time(clock.at(*time));
                    match clock::pass(transaction, plan, &context, totals) {
                        Err(error) if error.eval().is_some() => {
                            failure = Some(error);
                            break;
                        }
                        passed => passed.map(|_| None)?,
                    }
                }
                Input::Progress { note, gap } => {
                    transaction.set_note(note.0, note.1.as_deref());
                    if let Some(gap) = gap {
                        tracing::warn!("{gap}");
                        transaction.record_gap(clock.at(now), gap);
                    }
                    None
                }
            });
        }
        Ok((receipts, failure))
    });
    match receipts {
        Ok((receipts, failure)) => Committed { receipts, failure },
        Err(error) => Committed {
            receipts: Vec::new(),
            failure: Some(error),
        },
    }
}

/// Applies an update. What is wrong with it is told to a sender that waits, and else kept with it.
/// An error leaves no trace of it.
fn take(
    update: &Incoming,
    is_request: bool,
    transaction: &mut Transaction<'_>,
    plan: &Plan,
    context: &Context,
    totals: &mut Totals,
) -> Result<Option<Receipt>, crate::Error> {
    clock::pass_until(update, transaction, plan, context, totals)?;
    let mut receipt = None;
    let fault = match &update.fault {
        Some(fault) => Some(fault.clone()),
        None => match transaction.update(plan, update.update(), context) {
            Ok(outcome) => {
                totals.count(&outcome);
                let (counts, events, held) = (outcome.counts, outcome.events, outcome.held.len());
                receipt = is_request.then_some(Receipt::Taken {
                    counts,
                    events,
                    held,
                });
                // Its sender takes it for stored, so what was held must not vanish.
                outcome.held.first().map(ToString::to_string)
            }
            Err(error) => match error.eval().filter(|error| error.is_refusal()) {
                Some(refusal) if is_request => {
                    totals.refused += 1;
                    let (kind, code, message) =
                        (refusal.kind(), refusal.code(), refusal.to_string());
                    return Ok(Some(Receipt::Refused {
                        kind,
                        code,
                        message,
                    }));
                }
                Some(refusal) => Some(refusal.to_string()),
                None => return Err(error),
            },
        },
    };
    if let Some(fault) = fault {
        let place = update.place();
        tracing::warn!("{place} is bad, and is kept in the state: {fault}");
        transaction.keep_bad_message(context.occurred(), &place, &fault, &update.body);
        totals.refused += u64::from(!is_request);
    }
    if let Some((name, value)) = &update.note {
        transaction.set_note(name, value.as_deref());
    }
    Ok(receipt)
}

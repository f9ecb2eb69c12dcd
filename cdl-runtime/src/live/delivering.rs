//! Delivery beside capture: a thread for each sink, which reads the log and retries.

use std::panic::{self, AssertUnwindSafe};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use cdl_connect::{Backoff, Timing};
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::error::ends_run;
use super::hosting::{Hosting, News};
use crate::{Delivery, Error, ErrorKind, SinkError};

/// How often in a row a sink may fail before a run that is ending gives up on it.
const LAST_ATTEMPTS: u32 = 4;

/// The least time between two small batches. Each costs a sync, for which capturing must wait.
const PACE: Duration = Duration::from_millis(100);

/// How often a delivery that waits looks for a `skip`, which comes from another process.
const GLANCE: Duration = Duration::from_millis(100);
/// The same where thousands may be asking one server.
const REMOTE_GLANCE: Duration = Duration::from_secs(2);

/// Sends all that waits for a sink, as [`Delivery::finish`] does, but rides out a short outage.
///
/// It blocks, and gives up on a rejected event, on the fourth failure in a row, when the sink
/// asks for a longer wait than [`Timing::max_backoff`], or at once if it is not
/// [worth waiting for](crate::Sink::is_worth_waiting_for).
pub fn deliver(delivery: &mut Delivery, timing: Timing) -> Result<(), Error> {
    let signals = Signals::default();
    signals.ended.cancel();
    keep_delivering(delivery, timing, &signals, &Hosting::default())
}

#[derive(Clone, Default)]
struct Signals {
    /// No more events will come.
    ended: CancellationToken,
    /// The run is stopping: wait for no sink that fails.
    stop: CancellationToken,
    /// Begin no further batch.
    halt: CancellationToken,
}

/// The threads of a run. They are its own, since a runtime would wait for a sink that hangs.
pub(super) struct DeliveryThreads {
    threads: Vec<Thread>,
    results: mpsc::UnboundedReceiver<thread::Result<Result<(), Error>>>,
    signals: Signals,
    timing: Timing,
}

impl DeliveryThreads {
    pub(super) fn start(
        deliveries: Vec<Delivery>,
        timing: Timing,
        stop: CancellationToken,
        hosting: &Hosting,
    ) -> Self {
        let signals = Signals {
            stop,
            ..Signals::default()
        };
        let (report, results) = mpsc::unbounded_channel();
        let spawn = |mut delivery: Delivery| {
            let (signals, report) = (signals.clone(), report.clone());
            let (hosting, span) = (hosting.clone(), tracing::Span::current());
            let spawned = thread::spawn(move || {
                let _in_span = span.enter();
                // The delivery is dropped in here, so the state is free when the run returns.
                let signals = &signals;
                let work = AssertUnwindSafe(move || {
                    keep_delivering(&mut delivery, timing, signals, &hosting)
                });
                let result = panic::catch_unwind(work);
                // While capturing goes on, what ends a delivery ends the run.
                if !signals.ended.is_cancelled() {
                    signals.stop.cancel();
                }
                report.send(result).ok();
            });
            spawned.thread().clone()
        };
        DeliveryThreads {
            threads: deliveries.into_iter().map(spawn).collect(),
            results,
            signals,
            timing,
        }
    }

    pub(super) fn threads(&self) -> Vec<Thread> {
        self.threads.clone()
    }

    /// Waits until the sinks have all events or have given up; after a stop, only for a moment.
    pub(super) async fn finish(mut self) -> Result<(), Error> {
        let mut outcome = Ok(());
        let Signals { ended, stop, halt } = self.signals.clone();
        self.signal(&ended);
        if stop
            .run_until_cancelled(self.gather(&mut outcome))
            .await
            .is_some()
        {
            return outcome;
        }
        // Half of the grace is for the backlog, and half for the batch in hand.
        for signal in [stop, halt] {
            self.signal(&signal);
            if timeout(self.timing.stop_grace / 2, self.gather(&mut outcome))
                .await
                .is_ok()
            {
                return outcome;
            }
        }
        tracing::warn!(
            "a sink is not answering; it will get its last events again on the next run"
        );
        outcome
    }

    async fn gather(&mut self, outcome: &mut Result<(), Error>) {
        while let Some(result) = self.results.recv().await {
            match result.unwrap_or_else(|sink_panic| panic::resume_unwind(sink_panic)) {
                Err(error) if outcome.is_err() => tracing::error!("{error}"),
                Err(error) => *outcome = Err(error),
                Ok(()) => {}
            }
        }
    }

    fn signal(&self, signal: &CancellationToken) {
        signal.cancel();
        self.threads.iter().for_each(Thread::unpark);
    }
}

impl Drop for DeliveryThreads {
    fn drop(&mut self) {
        self.signals.stop.cancel();
        self.signal(&self.signals.halt);
    }
}

fn keep_delivering(
    delivery: &mut Delivery,
    timing: Timing,
    signals: &Signals,
    hosting: &Hosting,
) -> Result<(), Error> {
    let mut backoff = Backoff::new(timing);
    let mut position = delivery.position();
    let glance = if delivery.is_remote() {
        REMOTE_GLANCE
    } else {
        GLANCE
    };
    while !signals.halt.is_cancelled() {
        let is_last_look = signals.ended.is_cancelled();
        let began = Instant::now();
        let step = delivery.step();
        if delivery.position() > position && backoff.reset() {
            tracing::info!("{} takes events again", delivery.address());
        }
        position = delivery.position();
        let error = match step {
            Ok(0) if is_last_look => break,
            Ok(0) => {
                thread::park();
                continue;
            }
            Ok(sent) => {
                if sent < delivery.sink().max_batch() as u64 {
                    pause(began + PACE, GLANCE, || signals.ended.is_cancelled());
                }
                continue;
            }
            Err(error) if error.kind() == ErrorKind::ClosedPipe || ends_run(&error) => {
                return Err(error);
            }
            Err(error) => error,
        };
        hosting.tell(News::SinkFailed(delivery.address()));
        let is_rejected = error.sink().is_some_and(SinkError::is_rejected);
        let wait = backoff.fail(error.sink().and_then(SinkError::retry_delay));
        let wait = if is_rejected {
            timing.max_backoff
        } else {
            wait
        };
        let is_hopeless = is_rejected
            || !delivery.sink().is_worth_waiting_for()
            || backoff.failures() >= LAST_ATTEMPTS
            || wait > timing.max_backoff;
        let gives_up = || is_hopeless && signals.ended.is_cancelled();
        if !gives_up() {
            tracing::warn!("{error}\ntrying again in {wait:.1?}");
        }
        // The wait is to spare the sink, so a database that comes back need not sit it out.
        let is_cut_off = error.kind() == ErrorKind::Storage && !delivery.reaches_state();
        let can_go_on = || match is_cut_off {
            true => delivery.reaches_state(),
            false => delivery.was_skipped(),
        };
        pause(Instant::now() + wait, glance, || {
            signals.stop.is_cancelled() || gives_up() || can_go_on()
        });
        if signals.stop.is_cancelled() {
            break;
        }
        if gives_up() && !delivery.was_skipped() {
            return Err(error);
        }
    }
    Ok(())
}

/// Sleeps until `deadline`, or until `is_over` holds.
fn pause(deadline: Instant, glance: Duration, is_over: impl Fn() -> bool) {
    while !is_over()
        && let Some(left) = deadline.checked_duration_since(Instant::now())
    {
        thread::park_timeout(left.min(glance));
    }
}

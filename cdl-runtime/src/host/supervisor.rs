//! Keeping one capture running: through its failures, and from one version to the next.

use std::sync::Arc;
use std::time::Duration;

use cdl_connect::Backoff;
use tokio::sync::mpsc;
use tokio::task::{JoinError, spawn_blocking};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::meter::Meter;
use super::run::Run;
use super::{Capture, Fault};
use crate::ErrorKind;
use crate::live::hosting::Hosting;
use crate::live::{self, Service};

/// A version of the capture to run.
pub(super) struct Order {
    pub(super) capture: Capture,
    pub(super) keep: Option<Duration>,
    /// Its source, if that has been opened, and with its sinks once it is [equipped](Supervisor::equip).
    pub(super) service: Option<Result<Service, Fault>>,
}

impl Order {
    fn is_same(&self, other: &Order) -> bool {
        let port = |it: &Order| it.capture.options.door.as_ref()?.address();
        let revision = self.capture.revision;
        revision.is_some()
            && (revision, self.keep, port(self))
                == (other.capture.revision, other.keep, port(other))
    }
}

pub(super) struct Supervisor {
    /// It is closed to stop the capture.
    pub(super) inbox: mpsc::UnboundedReceiver<Order>,
    pub(super) meter: Arc<Meter>,
    pub(super) hosting: Hosting,
}

enum Ending {
    Stopped,
    Replaced(Box<(Order, Service)>),
    Failed(Fault),
}

/// Checks the source's settings, and claims a webhook's path.
pub(super) async fn open_source(capture: &Capture) -> Result<Service, Fault> {
    let it = capture.clone();
    let open = spawn_blocking(move || Service::new(it.plan, it.context, it.options));
    let service = open.await.map_err(panicked)??;
    if service.reads_input() {
        let message = "captures cannot share standard input\nhelp: give it a process of its own";
        return Err(Fault::new("source.setting", message));
    }
    Ok(service)
}

impl Supervisor {
    pub(super) async fn supervise(mut self) {
        let Some(mut order) = self.inbox.recv().await else {
            return;
        };
        let timing = order.capture.options.timing;
        let mut backoff = Backoff::new(timing);
        // The version that ran last, until the one that replaces it has begun.
        let (mut fallback, mut equipped) = (None, None);
        loop {
            self.meter.describe(&order.capture);
            let started = Instant::now();
            let service = match equipped.take() {
                Some(service) => Ok(service),
                None => self.equip(&mut order).await,
            };
            let ending = match service {
                Ok(service) => self.run(&mut order, service).await,
                Err(fault) => Ending::Failed(fault),
            };
            let has_begun = self.meter.end_run();
            let fault = match ending {
                Ending::Stopped => return,
                Ending::Replaced(next) => {
                    let last = std::mem::replace(&mut order, next.0);
                    (fallback, equipped) = (has_begun.then_some(last).or(fallback), Some(next.1));
                    continue;
                }
                Ending::Failed(fault) => fault,
            };
            fallback.take_if(|_| has_begun);
            // A sink of the last run that hangs keeps the state locked, from either version.
            if let Some(last) = fallback.take_if(|_| fault.code() != "state.locked") {
                self.meter.reject(fault);
                order = last;
                continue;
            }
            if started.elapsed() > timing.max_backoff {
                backoff.reset();
            }
            let is_damage = live::Error::DAMAGE.contains(&fault.code());
            let wait = (!is_damage).then(|| backoff.fail(None));
            self.meter.fail(fault, wait);
            tokio::select! {
                next = self.inbox.recv() => {
                    let Some(next) = next else { return };
                    self.meter.clear_rejection();
                    order = next;
                }
                () = sleep(wait.unwrap_or_default()), if wait.is_some() => {}
            }
        }
    }

    /// Opens all that the order needs besides its state, which an earlier version may still have.
    async fn equip(&self, order: &mut Order) -> Result<Service, Fault> {
        let mut service = match order.service.take() {
            Some(opened) => opened?,
            None => open_source(&order.capture).await?,
        };
        let open_sinks = Arc::clone(&order.capture.open_sinks);
        let sinks = self.on_pool(move || open_sinks()).await??;
        service.hosting = self.hosting.clone();
        Ok(sinks.into_iter().fold(service, Service::sink))
    }

    async fn run(&mut self, order: &mut Order, service: Service) -> Ending {
        let stop = CancellationToken::new();
        let _stop_on_drop = stop.drop_guard_ref();
        let run = Run {
            capture: order.capture.clone(),
            keep: order.keep,
            meter: Arc::clone(&self.meter),
            hosting: self.hosting.clone(),
            stop: stop.child_token(),
        };
        // In a task of its own, which is all that a panic ends.
        let mut run = tokio::spawn(run.until_stopped(service).in_current_span());
        let ending = loop {
            let next = tokio::select! {
                ended = &mut run => return Ending::Failed(match ended {
                    Ok(Ok(())) => Fault::new("source.unavailable", "its source has ended"),
                    Ok(Err(fault)) => fault,
                    Err(panic) => panicked(panic),
                }),
                next = self.inbox.recv() => next,
            };
            let Some(mut next) = next else {
                break Ending::Stopped;
            };
            self.meter.clear_rejection();
            if next.capture.state != order.capture.state && self.is_missing(&next.capture).await {
                self.meter
                    .reject(left_behind(&order.capture, &next.capture));
            } else if !next.is_same(order) {
                match self.equip(&mut next).await {
                    Ok(service) => break Ending::Replaced(Box::new((next, service))),
                    Err(fault) => self.meter.reject(fault),
                }
            }
        };
        stop.cancel();
        if let Ok(Err(error)) = run.await {
            tracing::error!(code = error.code(), "{error}");
        }
        ending
    }

    async fn is_missing(&self, capture: &Capture) -> bool {
        let state = capture.state.clone();
        let opened = self.on_pool(move || state.log().map(drop)).await;
        matches!(opened, Ok(Err(error)) if error.kind() == ErrorKind::Missing)
    }

    async fn on_pool<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Fault> {
        let pool = self.hosting.pool.clone();
        let job = tokio::spawn(async move { pool.run(work).await }.in_current_span());
        job.await.map_err(panicked)
    }
}

/// In a new state, every item would be added again.
fn left_behind(last: &Capture, next: &Capture) -> Fault {
    let (from, to) = (&last.state, &next.state);
    let hint = "stop the process, and move the state there; or start it again to begin anew";
    Fault::new(
        "state.missing",
        format!("its state is {from}, and would now be {to}\nhelp: {hint}"),
    )
}

fn panicked(error: JoinError) -> Fault {
    Fault::new(Fault::PANIC, error)
}

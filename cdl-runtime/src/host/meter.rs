//! What the process knows of a capture, besides what its state says. It lasts through reloads.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use tokio::sync::watch;

use super::{Capture, Fault};
use crate::Location;
use crate::live::hosting::{Listener, News};

/// The upper bounds of the buckets for a poll's duration, in seconds.
pub(super) const POLL_BOUNDS: [f64; 8] = [0.01, 0.1, 0.5, 2.0, 10.0, 60.0, 300.0, f64::INFINITY];

/// How far back the events are counted by the minute.
pub(super) const HISTORY: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Debug)]
pub(super) struct Meter(watch::Sender<Readings>);

#[derive(Debug, Clone, Default)]
pub(super) struct Readings {
    pub(super) name: String,
    pub(super) file: PathBuf,
    pub(super) state: Option<Location>,
    pub(super) is_running: bool,
    /// Whether it runs only in that it is ready to take the lease, and takes any webhook's requests.
    pub(super) is_standing_by: bool,
    /// Why it is not running.
    pub(super) fault: Option<Fault>,
    /// Why its newest version is not the one that is run.
    pub(super) rejection: Option<Fault>,
    /// How often each sink of the last run has failed, by address.
    pub(super) sinks: BTreeMap<String, u64>,
    /// By code.
    pub(super) refusals: BTreeMap<&'static str, u64>,
    pub(super) polls: [u64; POLL_BOUNDS.len()],
    pub(super) polling_time: Duration,
    /// The minutes that had events: when each began, and how many it had.
    pub(super) events: VecDeque<(Instant, u64)>,
}

impl Meter {
    pub(super) fn new(capture: &Capture) -> Self {
        let meter = Meter(watch::Sender::default());
        meter.describe(capture);
        meter
    }

    pub(super) fn read(&self) -> Readings {
        self.0.borrow().clone()
    }

    pub(super) fn describe(&self, capture: &Capture) {
        self.0.send_modify(|it| {
            it.name = capture.plan.name().to_owned();
            it.file = capture.file.clone();
            it.state = Some(capture.state.clone());
        });
    }

    pub(super) async fn begun(&self) {
        self.0.subscribe().wait_for(Readings::has_state).await.ok();
    }

    pub(super) fn stand_by(&self, sinks: Vec<String>) {
        self.0.send_modify(|it| it.begin(sinks, true));
    }

    /// Says whether the run had begun.
    pub(super) fn end_run(&self) -> bool {
        self.0
            .send_if_modified(|it| std::mem::take(&mut it.is_running))
    }

    pub(super) fn fail(&self, fault: Fault, retry_in: Option<Duration>) {
        let next = retry_in.map_or("it waits for a reload".to_owned(), |wait| {
            format!("trying again in {wait:.1?}")
        });
        tracing::error!(code = fault.code(), "it is not running: {fault}\n{next}");
        self.0.send_modify(|it| it.fault = Some(fault));
    }

    pub(super) fn reject(&self, fault: Fault) {
        tracing::error!(code = fault.code(), "it goes on as it was: {fault}");
        self.0.send_modify(|it| it.rejection = Some(fault));
    }

    pub(super) fn clear_rejection(&self) {
        self.0.send_modify(|it| it.rejection = None);
    }
}

impl Listener for Meter {
    fn hear(&self, news: News<'_>) {
        if let News::Began(_) = news {
            tracing::info!("running");
        }
        self.0.send_modify(|it| match news {
            News::Began(sinks) => it.begin(sinks, false),
            News::Polled(time) => {
                it.polls[POLL_BOUNDS.partition_point(|&bound| bound < time.as_secs_f64())] += 1;
                it.polling_time += time;
            }
            News::Refused(code) => *it.refusals.entry(code).or_default() += 1,
            News::Logged { events } => it.count_events(events),
            News::SinkFailed(address) => {
                if let Some(failures) = it.sinks.get_mut(address) {
                    *failures += 1;
                }
            }
        });
    }
}

impl Readings {
    /// Whether this process is the one that runs it.
    pub(super) fn has_state(&self) -> bool {
        self.is_running && !self.is_standing_by
    }

    fn begin(&mut self, sinks: Vec<String>, is_standing_by: bool) {
        (self.is_running, self.is_standing_by, self.fault) = (true, is_standing_by, None);
        self.sinks.retain(|address, _| sinks.contains(address));
        for address in sinks {
            self.sinks.entry(address).or_default();
        }
    }

    fn count_events(&mut self, events: u64) {
        match self.events.back_mut() {
            Some((began, count)) if began.elapsed().as_secs() < 60 => *count += events,
            _ => {
                self.events.retain(|(began, _)| began.elapsed() < HISTORY);
                self.events.push_back((Instant::now(), events));
            }
        }
    }
}

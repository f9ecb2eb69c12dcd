//! How all of a host's captures stand at one moment.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::concerns::{self, Concern};
use super::meter::{Meter, Readings};
use super::{Broken, Fault};
use crate::{ErrorKind, Location, SinkStatus, Status};

/// A view of a [`Host`](super::Host), which is cheap to clone and in the way of no capture.
#[derive(Debug, Clone)]
pub struct Monitor {
    began: Instant,
    shown: Arc<Mutex<Shown>>,
}

#[derive(Debug, Clone, Default)]
struct Shown {
    meters: Vec<Arc<Meter>>,
    broken: Vec<Broken>,
    rejection: Option<Fault>,
}

/// How a host stands. Its [metrics](Self::metrics), [health](Self::health) and [page](Self::page)
/// hold no event data and no secret.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Report {
    /// Those that need a person come first, and then the others, each by name.
    pub captures: Vec<CaptureReport>,
    /// What is wrong with no one capture.
    pub concern: Option<Concern>,
    pub(super) uptime: Duration,
}

/// How one capture stands.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CaptureReport {
    /// The capture's name, or its file's if that gave no capture.
    pub name: String,
    /// Which of its shards this is, if it has several.
    pub shard: Option<u32>,
    /// What its state says, if that can be read. Its messages may quote items.
    pub status: Option<Status>,
    /// What needs a person.
    pub concerns: Vec<Concern>,
    pub(super) readings: Readings,
}

impl Monitor {
    pub(super) fn new() -> Self {
        Monitor {
            began: Instant::now(),
            shown: Arc::default(),
        }
    }

    pub(super) fn show(&self, meters: Vec<Arc<Meter>>, broken: Vec<Broken>) {
        *self.lock() = Shown {
            meters,
            broken,
            rejection: None,
        };
    }

    pub(super) fn reject(&self, fault: Fault) {
        self.lock().rejection = Some(fault);
    }

    /// Reads every state's status, so it blocks for a moment.
    pub fn report(&self) -> Report {
        let shown = self.lock().clone();
        let broken = shown.broken.into_iter().map(|it| Readings {
            name: it.title(),
            file: it.file,
            fault: Some(it.fault),
            ..Readings::default()
        });
        let readings = shown.meters.iter().map(|meter| meter.read()).chain(broken);
        let mut captures: Vec<_> = readings.map(CaptureReport::new).collect();
        captures.sort_by_cached_key(|it| (it.concerns.is_empty(), it.name.clone(), it.shard));
        Report {
            captures,
            concern: shown.rejection.as_ref().map(concerns::of_deployment),
            uptime: self.began.elapsed(),
        }
    }

    fn lock(&self) -> MutexGuard<'_, Shown> {
        self.shown.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl CaptureReport {
    fn new(readings: Readings) -> Self {
        // Opened each time, since a connection that is kept would cost every capture memory.
        let status = match readings.state.as_ref().map(|it| it.log()?.status()) {
            Some(Err(error)) if error.kind() == ErrorKind::Missing && !readings.is_running => None,
            other => other,
        };
        CaptureReport {
            name: readings.name.clone(),
            shard: readings.state.as_ref().and_then(Location::shard),
            concerns: concerns::of_capture(&readings, status.as_ref()),
            status: status.and_then(Result::ok),
            readings,
        }
    }

    pub(super) fn title(&self) -> String {
        super::roster::title(&self.name, self.shard)
    }

    /// Every sink that the state knows, and how often it has failed if it is still deployed.
    pub(super) fn sinks(&self) -> impl Iterator<Item = (&SinkStatus, Option<u64>)> {
        let sinks = self.status.iter().flat_map(|status| &status.sinks);
        sinks.map(|sink| (sink, self.readings.sinks.get(&sink.address).copied()))
    }
}

impl Report {
    /// Succeeds if nothing needs a person, and else gives a line for each thing that does.
    pub fn health(&self) -> Result<(), String> {
        let line = |name: &str, it: &Concern| format!("{name}: {} ({})\n", it.what, it.code);
        let mut lines: String = self.concern.iter().map(|it| line("cdl", it)).collect();
        for capture in &self.captures {
            lines.extend(capture.concerns.iter().map(|it| line(&capture.title(), it)));
        }
        if lines.is_empty() { Ok(()) } else { Err(lines) }
    }
}

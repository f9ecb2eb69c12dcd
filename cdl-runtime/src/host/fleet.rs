//! Bringing what runs in line with a roster.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use cdl_connect::source::{Door, Port, Ports};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tracing::{Instrument, Span};

use super::meter::Meter;
use super::supervisor::{Order, Supervisor, open_source};
use super::{Broken, Capture, Fault, Monitor, Roster};
use crate::Location;
use crate::live::hosting::{Hosting, Pool, Stagger};
use crate::live::{SourceError, Timing};
use crate::postgres::Database;

/// How far apart the first polls of a deployment are, unless their interval is too short for that.
const FIRST_POLLS_APART: Duration = Duration::from_millis(25);

/// Runs many captures on the current `tokio` runtime and one bounded pool. One that fails or panics
/// is started again after a growing wait, and stops no other.
///
/// Dropping it is as safe as [stopping](Self::stop) it, but does not wait.
pub struct Host {
    /// By the capture's [title](Capture::title).
    slots: BTreeMap<String, Slot>,
    supervisors: JoinSet<()>,
    pool: Pool,
    ports: Ports,
    shared_port: Option<Arc<Port>>,
    monitor: Monitor,
    /// One handle on each, so that this host is one worker there through every deployment.
    databases: Vec<Database>,
    /// How many captures there have been.
    arrivals: u32,
}

/// Dropping it stops its capture.
struct Slot {
    name: String,
    file: PathBuf,
    orders: mpsc::UnboundedSender<Order>,
    door: Door,
    meter: Arc<Meter>,
    span: Span,
}

impl Default for Host {
    /// A host that runs nothing yet.
    fn default() -> Self {
        // More than the cores, since much of a commit is waiting for the disk.
        let seats = 2 * std::thread::available_parallelism().map_or(1, usize::from);
        Host {
            slots: BTreeMap::new(),
            supervisors: JoinSet::new(),
            pool: Pool::new(seats),
            ports: Ports::default(),
            shared_port: None,
            monitor: Monitor::new(),
            databases: Vec::new(),
            arrivals: 0,
        }
    }
}

impl Host {
    /// Starts the captures that are new, replaces those that have changed, and stops those that are
    /// gone. It does not wait for them. One whose new version cannot start goes on as it was.
    ///
    /// The only error is that [`Roster::listen`] cannot be bound, and then nothing changes.
    pub async fn deploy(&mut self, roster: Roster) -> Result<(), SourceError> {
        let Roster {
            captures,
            mut broken,
            listen,
            keep,
        } = roster;
        self.shared_port = listen.map(|it| self.ports.bind(it)).transpose()?;
        let window = FIRST_POLLS_APART * captures.len() as u32;
        let captures = unique(captures, &mut broken);
        let broken = self.retire(&captures, broken);

        // Every path is claimed before any capture starts, and with it the port.
        let mut orders = Vec::new();
        for mut capture in captures {
            self.use_own_handle(&mut capture.state);
            let name = capture.title();
            if !self.slots.contains_key(&name) {
                let slot = self.new_slot(&capture, window);
                self.slots.insert(name.clone(), slot);
            }
            let slot = self.slots.get_mut(&name).expect("it is there");
            slot.file.clone_from(&capture.file);
            capture.options.door = Some(slot.door.on(self.shared_port.clone()));
            let service = open_source(&capture).instrument(slot.span.clone()).await;
            let order = Order {
                capture,
                keep,
                service: Some(service),
            };
            orders.push((slot.orders.clone(), order));
        }
        for (supervisor, order) in orders {
            supervisor.send(order).ok();
        }
        let meters = self.slots.values().map(|slot| Arc::clone(&slot.meter));
        self.monitor.show(meters.collect(), broken);
        while self.supervisors.try_join_next().is_some() {}
        let serve = |port: &Arc<Port>| self.ports.serve(port, Timing::default());
        self.shared_port.iter().try_for_each(serve)
    }

    /// Says that no roster could be made, as when its file is broken. All goes on as it was,
    /// and the host is not healthy until the next [`deploy`](Self::deploy).
    pub fn reject(&self, fault: Fault) {
        tracing::error!(code = fault.code(), "nothing is reloaded: {fault}");
        self.monitor.reject(fault);
    }

    /// The way to see how the captures stand, now and after any later deployment.
    pub fn monitor(&self) -> Monitor {
        self.monitor.clone()
    }

    /// Where [`Roster::listen`] is bound: the way to learn the port after asking for port 0.
    pub fn local_addr(&self) -> Option<SocketAddr> {
        self.shared_port.as_deref().map(Port::local_addr)
    }

    /// Stops every capture at once, as [`Service::run`](crate::live::Service::run) stops one.
    pub async fn stop(mut self) {
        self.slots.clear();
        self.shared_port = None;
        while self.supervisors.join_next().await.is_some() {}
        self.ports.closed().await;
    }

    fn use_own_handle(&mut self, state: &mut Location) {
        if let Location::Postgres(place) = state {
            match self.databases.iter().find(|it| *it == place.database()) {
                Some(own) => *place = place.clone().through(own),
                None => self.databases.push(place.database().clone()),
            }
        }
    }

    /// Stops the captures that are gone, and gives the broken ones of which nothing runs.
    fn retire(&mut self, captures: &[Capture], mut broken: Vec<Broken>) -> Vec<Broken> {
        let titles: HashSet<String> = captures.iter().map(Capture::title).collect();
        self.slots.retain(|title, slot| {
            let _in_span = slot.span.enter();
            if titles.contains(title) {
                return true;
            }
            let by_name = broken
                .iter()
                .find(|it| it.name.as_ref() == Some(&slot.name));
            // A syntax error may hide a capture's name.
            let by_file = || broken.iter().find(|it| it.file == slot.file);
            let Some(successor) = by_name.or_else(by_file) else {
                tracing::info!("it is no longer deployed");
                return false;
            };
            slot.meter.reject(successor.fault.clone());
            true
        });
        broken.retain(|it| match &it.name {
            Some(name) => self.slots.values().all(|slot| slot.name != *name),
            None => self.slots.values().all(|slot| slot.file != it.file),
        });
        for it @ Broken { fault, .. } in &broken {
            let _in_span = span_of(&it.title()).entered();
            tracing::error!(code = fault.code(), "it cannot run: {fault}");
        }
        broken
    }

    fn new_slot(&mut self, capture: &Capture, window: Duration) -> Slot {
        /// Its multiples are evenly spread between 0 and 1, however many there are.
        const GOLDEN_RATIO: f64 = 0.618_033_988_749_895;
        let share = (f64::from(self.arrivals) * GOLDEN_RATIO).fract();
        self.arrivals += 1;
        let name = capture.plan.name();
        let span = span_of(&capture.title());
        let meter = Arc::new(Meter::new(capture));
        let (orders, inbox) = mpsc::unbounded_channel();
        let supervisor = Supervisor {
            inbox,
            meter: Arc::clone(&meter),
            hosting: Hosting {
                pool: self.pool.clone(),
                stagger: Stagger { share, window },
                listener: Some(Arc::clone(&meter) as _),
                is_guest: false,
            },
        };
        self.supervisors
            .spawn(supervisor.supervise().instrument(span.clone()));
        Slot {
            name: name.to_owned(),
            file: capture.file.clone(),
            orders,
            door: self.ports.door(name),
            meter,
            span,
        }
    }
}

/// At this level, it is on the lines of every level.
fn span_of(capture: &str) -> Span {
    tracing::error_span!(parent: None, "serve", %capture)
}

/// Counts a capture as broken if an earlier one has its name.
fn unique(captures: Vec<Capture>, broken: &mut Vec<Broken>) -> Vec<Capture> {
    let (mut unique, mut places) = (Vec::<Capture>::new(), HashMap::new());
    for capture in captures {
        let name = capture.plan.name();
        let Some(first) = unique.get(*places.entry(capture.title()).or_insert(unique.len())) else {
            unique.push(capture);
            continue;
        };
        let message = format!("{} has the name `{name}` too", first.file.display());
        broken.push(Broken {
            name: None,
            file: capture.file,
            fault: Fault::new("config.repeated_capture", message),
        });
    }
    unique
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host")
            .field("captures", &self.slots.keys())
            .finish_non_exhaustive()
    }
}

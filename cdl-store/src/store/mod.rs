//! Capturing into a state.

mod commit;
mod live_run;
mod parts;
mod pending;
mod spool;
mod transaction;
mod view;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cdl_eval::outbox::Sink;
use cdl_eval::{
    Context, Counts, Observation, Plan, Problem, Snapshot, Staged, Stamps, Summary, Timestamp,
};

pub use self::live_run::LiveRun;
use self::spool::Spool;
pub use self::transaction::Transaction;
use crate::backend::{Backend, Memory};
#[cfg(feature = "sqlite")]
use crate::sqlite::Database;
use crate::{Delivery, Error, Log, side_files};

/// A state, held for one run: the known items, the event log and each sink's position.
///
/// ```
/// use cdl_eval::{Context, Plan, Snapshot, parse_capture};
/// use cdl_store::{ErrorKind, Store};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("orders.db");
///
/// let plan = Plan::compile(&parse_capture("capture Orders\n  key id\n  append Placed")?)?;
/// let context = Context::at("2026-01-05T10:00:00Z".parse()?);
///
/// let mut store = Store::open(&path)?;
/// assert_eq!(store.apply(&plan, Snapshot::new(r#"[{"id": 7}]"#), &context)?.events, 1);
/// assert!(store.apply(&plan, Snapshot::new("<html>"), &context).unwrap_err().is_refusal());
/// assert_eq!(Store::open(&path).unwrap_err().kind(), ErrorKind::Locked);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Store(pub(crate) Log);

/// What one snapshot or update did.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Outcome {
    /// What happened to the items.
    pub counts: Counts,
    /// How many events it gave.
    pub events: u64,
    /// The invalid items that `on_invalid hold` left as they were.
    pub held: Vec<Problem>,
    /// What the capture had better `omit`. A state gives this once.
    pub stamps: Option<Stamps>,
}

impl Store {
    /// Opens a state file, or creates one that only its owner can read.
    ///
    /// No other store can open it until this one and its deliveries are dropped. A file that is
    /// damaged, newer or not a state is an error, and is left as it is.
    #[cfg(feature = "sqlite")]
    pub fn open(path: impl AsRef<Path>) -> Result<Store, Error> {
        Ok(Store::new(Database::open_locked(path.as_ref())?))
    }

    /// Works on a copy of the state in memory, of up to 1 GiB, and takes no lock. The file is
    /// neither changed nor created. Deliveries get only the new events, which have no ids.
    #[cfg(feature = "sqlite")]
    pub fn dry_run(path: impl AsRef<Path>) -> Result<Store, Error> {
        Ok(Store::new(Database::copy_of(path.as_ref())?))
    }

    /// The files that belong to a state at this path, whether they exist or not. Nothing else may
    /// write to them. If the state file is a link, give the path that it leads to.
    pub fn files(path: impl AsRef<Path>) -> Vec<PathBuf> {
        side_files::files_of(path.as_ref())
    }

    /// An empty state that is gone once this, its logs and its deliveries are dropped.
    pub fn in_memory() -> Store {
        Store::new(Memory::default())
    }

    /// A state in any database. Only with the lease can it deliver.
    pub fn new(backend: impl Backend + 'static) -> Store {
        Store(Log::new(backend))
    }

    /// Trades a little speed for less idle memory and disk, as suits one state among hundreds in
    /// a process. It holds for the logs and deliveries that are made from now on too.
    #[must_use]
    pub fn frugal(self) -> Store {
        self.0.backend().be_frugal();
        self
    }

    /// Finds, before any input comes, what would fail them all: a state that belongs to another
    /// capture or key, or a `$context` or `$env` value that is missing.
    pub fn check(&mut self, plan: &Plan, context: &Context) -> Result<(), Error> {
        self.0.reading(|state| Ok(plan.check(state, context)?))
    }

    /// Takes a snapshot: its events and the new state are committed together, durably.
    ///
    /// A [refusal](Error::is_refusal) changes nothing but what [`Log::status`] says.
    pub fn apply(
        &mut self,
        plan: &Plan,
        snapshot: Snapshot<'_>,
        context: &Context,
    ) -> Result<Outcome, Error> {
        let mut transaction = self.begin();
        let outcome = transaction.snapshot(plan, snapshot, context);
        transaction.commit().and(outcome)
    }

    /// Fires the timers that are due at the context's time, and commits their events with the
    /// state. It is `None` if none is due.
    pub fn pass_time(&mut self, plan: &Plan, context: &Context) -> Result<Option<Outcome>, Error> {
        let mut transaction = self.begin();
        let outcome = transaction.pass_time(plan, context)?;
        transaction.commit().map(|()| outcome)
    }

    /// See [`Plan::next_due`].
    pub fn next_due(&mut self, plan: &Plan, context: &Context) -> Result<Option<Timestamp>, Error> {
        self.0.reading(|state| Ok(plan.next_due(state, context)?))
    }

    /// See [`Plan::needs_snapshot`].
    pub fn needs_snapshot(&mut self, plan: &Plan, context: &Context) -> Result<bool, Error> {
        self.0
            .reading(|state| Ok(plan.needs_snapshot(state, context)?))
    }

    /// Starts to gather snapshots, updates and notes for one commit.
    pub fn begin(&mut self) -> Transaction<'_> {
        Transaction::new(self.0.backend_mut(), None)
    }

    /// Commits all that `fill` adds, while every other writer waits. So it is never
    /// [stale](Error::is_stale), as a commit to a state that workers share may be.
    pub fn commit_alone<T>(
        &mut self,
        fill: impl FnOnce(&mut Transaction<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let backend = self.0.backend_mut();
        let writer = backend.write()?;
        let mut transaction = Transaction::new(backend, Some(writer.reader()));
        let filled = fill(&mut transaction)?;
        transaction.finish().store(|| Ok(writer))?;
        Ok(filled)
    }

    /// Has `wake` called when others may have logged events, which this store's deliveries should
    /// then send. It must not block.
    pub fn on_events_of_others(&self, wake: impl Fn() + Send + Sync + 'static) {
        if let Some(lease) = self.0.lease() {
            lease.on_events_of_others(Box::new(wake));
        }
    }

    /// Shows what a snapshot would do, and changes nothing. [`Transaction::accept`] takes it.
    pub fn observe(
        &mut self,
        plan: &Plan,
        snapshot: Snapshot<'_>,
        context: &Context,
    ) -> Result<Observation, Error> {
        self.0
            .reading(|state| Ok(plan.observe(state, snapshot, context)?))
    }

    /// The same in little memory: what it would do waits on disk, for [`Transaction::accept_staged`].
    pub fn stage(
        &mut self,
        plan: &Plan,
        snapshot: Snapshot<'_>,
        context: &Context,
    ) -> Result<Staged<'static>, Error> {
        let spool = Spool::new(self.spool_folder());
        self.0
            .reading(|state| Ok(plan.stage(state, snapshot, context, spool)?))
    }

    /// Where source data may wait, in files that have no name, as safely as the state does.
    pub fn spool_folder(&self) -> PathBuf {
        self.0.backend().spool_folder()
    }

    /// Attaches a sink, at the position that the state has for its address. A new sink starts at
    /// the oldest event that is kept, and from now on no event is pruned before it has it.
    ///
    /// It is an error if another delivery has the same address, since they would share a position.
    pub fn delivery(&self, sink: Box<dyn Sink>) -> Result<Delivery, Error> {
        Delivery::new(self.log()?, sink)
    }

    /// Marks the state as being run live, so that [`Log::status`] can tell when that run is killed
    /// or in trouble. It replaces the mark of an earlier run. A dry run leaves no mark.
    pub fn begin_live_run(&self) -> Result<LiveRun, Error> {
        LiveRun::begin(self.0.lease())
    }

    /// Removes the mark of a live run that did not stop cleanly, when another kind of run has
    /// taken its place.
    pub fn clear_live_run(&self) -> Result<(), Error> {
        self.0.lease().map_or(Ok(()), |lease| {
            lease.announce(&mut |notice| drop(notice.live.take_if(|live| !live.is_running)))
        })
    }

    /// This state's events and sinks.
    pub fn log(&self) -> Result<Log, Error> {
        self.0.backend().connect().map(Log::boxed)
    }

    /// The value that [`Transaction::set_note`] last committed under this name.
    pub fn note(&self, name: &str) -> Result<Option<String>, Error> {
        Ok(self.notes()?.remove(name))
    }

    /// All such values, by name.
    pub fn notes(&self) -> Result<BTreeMap<String, String>, Error> {
        Ok(self.0.reading(|state| state.captured())?.notes)
    }

    /// The marks that [`Transaction::add_inputs`] has committed, oldest first.
    pub fn inputs(&self) -> Result<Vec<u64>, Error> {
        self.0.reading(|state| state.inputs())
    }

    /// What the state holds, unless it has taken nothing yet.
    pub fn summary(&self) -> Result<Option<Summary>, Error> {
        let head = self.0.reading(|state| state.captured())?.head;
        Ok(head.as_deref().map(Summary::from_head).transpose()?)
    }
}

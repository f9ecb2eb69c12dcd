//! Reading and tidying a state, also while a run is using it.

#[cfg(feature = "sqlite")]
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cdl_eval::{Context, Explanation, Plan, Snapshot, Summary};
use cdl_time::Timestamp;

use crate::backend::{Backend, Batch, Delivered, Lease, Reader, SinkRecord, Writer};
#[cfg(feature = "sqlite")]
use crate::sqlite::Database;
use crate::{BadMessage, Error, ErrorKind, SinkStatus, Status};

/// A state's events and sinks. It works during a run, and is in the way of none.
///
/// ```
/// # use {cdl_eval::{Context, Plan, Snapshot, Update, parse_capture}, cdl_store::*};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("orders.db");
/// # let plan = Plan::compile(&parse_capture("capture Orders\n  key id\n  append Placed")?)?;
/// # let context = Context::at("2026-01-05T10:00:00Z".parse()?);
/// Store::open(&path)?.apply(&plan, Snapshot::new(r#"[{"id": 7}, {"id": 8}]"#), &context)?;
///
/// let log = Log::open(&path)?;
/// assert_eq!(log.status()?.items, 2);
/// let batch = log.read(1)?;
/// assert_eq!(batch.entries().map(|event| event.key()).collect::<Vec<_>>(), ["8"]);
/// assert!(log.read(batch.last_seq())?.is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Log(Mutex<Box<dyn Backend>>);

/// What [`Log::prune`] did.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pruned {
    /// How many events it deleted.
    pub events: u64,
    /// How many bad messages it deleted.
    pub bad_messages: u64,
    /// The sink that still lacks an event which was old enough to go.
    pub kept_for: Option<String>,
}

impl Log {
    /// Opens a state file, which must exist.
    #[cfg(feature = "sqlite")]
    pub fn open(path: impl AsRef<Path>) -> Result<Log, Error> {
        Ok(Log::new(Database::open(path.as_ref())?))
    }

    /// The log of a state in any database. The connection needs no lease.
    pub fn new(backend: impl Backend + 'static) -> Log {
        Log::boxed(Box::new(backend))
    }

    pub(crate) fn boxed(backend: Box<dyn Backend>) -> Log {
        Log(Mutex::new(backend))
    }

    pub(crate) fn backend(&self) -> MutexGuard<'_, Box<dyn Backend>> {
        crate::lock(&self.0)
    }

    pub(crate) fn backend_mut(&mut self) -> &dyn Backend {
        &**self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn lease(&self) -> Option<Arc<dyn Lease>> {
        self.backend().lease()
    }

    /// Runs `read` on one moment of the state.
    pub(crate) fn reading<T>(
        &self,
        read: impl FnOnce(&dyn Reader) -> Result<T, Error>,
    ) -> Result<T, Error> {
        read(&*self.backend().read()?)
    }

    /// Runs `write` in one durable transaction, which an error rolls back.
    fn writing<T>(
        &self,
        write: impl FnOnce(&mut dyn Writer) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let backend = self.backend();
        let mut writer = backend.write()?;
        let result = write(&mut *writer)?;
        writer.commit().map(|()| result)
    }

    /// Reads the next events after the one numbered `after`, or else the oldest that are kept.
    /// Call it again with [`Batch::last_seq`] until a batch is empty.
    pub fn read(&self, after: u64) -> Result<Batch, Error> {
        self.reading(|state| read(state, after, usize::MAX))
    }

    /// Says how the state stands.
    pub fn status(&self) -> Result<Status, Error> {
        self.reading(|state| {
            let live_run = state.notice()?.live;
            let (captured, delivered) = (state.captured()?, state.delivered()?);
            let (bad_messages, last_bad_message) = state.last_bad_message()?.unzip();
            let summary = captured
                .head
                .as_deref()
                .map(Summary::from_head)
                .transpose()?;
            let describe = |(
                address,
                SinkRecord {
                    position, failure, ..
                },
            )| {
                let backlog = captured.last_seq.saturating_sub(position);
                SinkStatus {
                    address,
                    position,
                    backlog,
                    failure,
                }
            };
            Ok(Status {
                items: summary.as_ref().map_or(0, |summary| summary.items),
                capture: summary.map(|summary| summary.capture),
                last_seq: captured.last_seq,
                pruned_seq: delivered.pruned,
                sinks: delivered.sinks.into_iter().map(describe).collect(),
                last_good: captured.last_good,
                last_update: captured.last_update,
                last_refusal: captured.last_refusal,
                stands_refused: captured.stands_refused,
                bad_messages: bad_messages.unwrap_or(0),
                last_bad_message,
                live_run,
                gaps: captured.gaps,
            })
        })
    }

    /// Tells what a snapshot would do to one item of this state; see [`Plan::explain`].
    pub fn explain(
        &self,
        plan: &Plan,
        snapshot: Snapshot<'_>,
        key: &str,
        context: &Context,
    ) -> Result<Explanation, Error> {
        self.reading(|state| Ok(plan.explain(state, snapshot, key, context)?))
    }

    /// The messages that could not be taken, oldest first.
    pub fn bad_messages(&self) -> impl Iterator<Item = Result<BadMessage, Error>> {
        let mut after = Some(0);
        std::iter::from_fn(move || {
            let number = after.take()?;
            let found = self.reading(|state| state.bad_message_after(number));
            Some(found.transpose()?.map(|(number, message)| {
                after = Some(number);
                message
            }))
        })
    }

    /// Reads the whole state to find damage. A run checks only the parts that it uses.
    pub fn verify(&self) -> Result<(), Error> {
        self.reading(|state| state.verify())
    }

    /// Deletes the oldest events, as far as the first that some sink lacks or that did not occur
    /// before `time`. Bad messages from before `time` go too.
    pub fn prune(&self, time: Timestamp) -> Result<Pruned, Error> {
        let mut pruned = Pruned::default();
        // A batch at a time, so that a run's commits never wait long.
        while self.writing(|writer| prune_batch(writer, time, &mut pruned))? {}
        pruned.bad_messages = self.writing(|writer| writer.delete_bad_messages(time))?;
        Ok(pruned)
    }

    /// Moves a stuck sink past the event numbered `seq`, which must be the one it is stuck on.
    /// The event stays in the log, and other sinks still get it.
    pub fn skip(&self, address: &str, seq: u64) -> Result<(), Error> {
        self.change_sinks(|delivered, state| {
            let last_seq = state.captured()?.last_seq;
            let sink = delivered.sink(address)?;
            let next = sink.position + 1;
            let message = match sink.failure {
                Some(_) if seq == next && seq <= last_seq => {
                    (sink.position, sink.failure) = (seq, None);
                    return Ok(());
                }
                Some(_) if next <= last_seq => {
                    format!("the sink `{address}` is stuck on event {next}, not on {seq}")
                }
                _ => format!("the sink `{address}` is not stuck on an event"),
            };
            let hint = "only the event that a sink has just failed on can be skipped";
            Err(Error::new(ErrorKind::NotStuck, message, hint))
        })
    }

    /// Forgets a sink that is no longer used, so that no event is kept for it. If it comes back,
    /// it is a new sink. It is an error while a run is delivering to it.
    pub fn forget(&self, address: &str) -> Result<(), Error> {
        self.change_sinks(|delivered, state| {
            delivered.sink(address)?;
            if state.notice()?.sinks.contains(address) {
                return Err(Error::new(
                    ErrorKind::SinkInUse,
                    format!("a run is delivering to `{address}`"),
                    "stop that run, or start it again without this sink, and then forget the sink",
                ));
            }
            delivered.sinks.remove(address);
            Ok(())
        })
    }

    /// Runs `change` in a transaction.
    pub(crate) fn change_sinks(
        &self,
        change: impl FnOnce(&mut Delivered, &dyn Reader) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.writing(|writer| {
            let mut delivered = writer.reader().delivered()?;
            change(&mut delivered, writer.reader())?;
            writer.save_delivered(delivered)
        })
    }
}

pub(crate) fn read(state: &dyn Reader, after: u64, count: usize) -> Result<Batch, Error> {
    let after = after.max(state.delivered()?.pruned);
    let last = state
        .captured()?
        .last_seq
        .min(after.saturating_add(count as u64));
    let mut batch = Batch::after(after);
    if after < last {
        batch.reserve(last - after);
        state.fill(&mut batch, last)?;
    }
    Ok(batch)
}

/// Says whether there may be more to prune.
fn prune_batch(
    writer: &mut dyn Writer,
    time: Timestamp,
    pruned: &mut Pruned,
) -> Result<bool, Error> {
    let mut delivered = writer.reader().delivered()?;
    let batch = read(writer.reader(), 0, usize::MAX)?;
    let old = batch
        .entries()
        .take_while(|event| event.occurred() < time)
        .count() as u64;
    let mut through = delivered.pruned + old;
    let slowest = delivered.sinks.iter().min_by_key(|(_, sink)| sink.position);
    if let Some((address, sink)) = slowest.filter(|(_, sink)| sink.position < through) {
        pruned.kept_for = Some(address.clone());
        through = sink.position;
    }
    if through <= delivered.pruned {
        return Ok(false);
    }
    writer.delete_events(through)?;
    pruned.events += through - delivered.pruned;
    delivered.pruned = through;
    writer.save_delivered(delivered)?;
    Ok(through == batch.last_seq())
}

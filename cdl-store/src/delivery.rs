//! Taking events from the log to one sink.

use std::collections::HashSet;
use std::fmt;

use cdl_eval::outbox::{Entry, EventId, History, Sink, SinkError, Start};

use crate::backend::{Reader, SinkRecord};
use crate::status::now;
use crate::{Batch, Error, ErrorKind, Log, SinkFailure, log};

/// Sends the log's events to one sink, in order, and remembers how far it has got.
///
/// It comes from [`Store::delivery`](crate::Store::delivery), and may move to another thread:
/// capturing never waits for a sink. The backlog stays on disk, however long it grows.
pub struct Delivery {
    log: Log,
    sink: Box<dyn Sink>,
    address: String,
    filter: Filter,
    position: u64,
    /// Whether the sink may hold more, or less, than the position says.
    in_doubt: bool,
}

impl Delivery {
    pub(crate) fn new(log: Log, sink: Box<dyn Sink>) -> Result<Self, Error> {
        let address = sink.address();
        let mut is_free = true;
        if let Some(lease) = log.lease() {
            lease.announce(&mut |notice| is_free = notice.sinks.insert(address.clone()))?;
        }
        if !is_free {
            return Err(Error::new(
                ErrorKind::SinkInUse,
                format!("two sinks have the address `{address}`"),
                "give each its own, since the state keeps one position for an address",
            ));
        }
        let mut delivery = Delivery {
            log,
            filter: Filter(sink.only().map(|types| types.iter().cloned().collect())),
            sink,
            address,
            position: 0,
            in_doubt: true,
        };
        // As a writer, so that a `forget` comes wholly before this, or sees the sink in use.
        delivery.log.change_sinks(|delivered, state| {
            let started_after = match delivery.sink.start() {
                Start::Now => Some(state.captured()?.last_seq),
                _ => None,
            };
            let new = SinkRecord {
                position: started_after.unwrap_or(delivered.pruned),
                started_after,
                failure: None,
            };
            let record = delivered.sinks.entry(delivery.address.clone());
            delivery.position = record.or_insert(new).position;
            Ok(())
        })?;
        Ok(delivery)
    }

    /// The sink's [address](Sink::address).
    pub fn address(&self) -> &str {
        &self.address
    }

    /// The last event that the sink had after the last step.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// The sink itself.
    pub fn sink(&self) -> &dyn Sink {
        &*self.sink
    }

    /// Whether the state is on another machine, where each look at it costs more.
    pub fn is_remote(&self) -> bool {
        self.log.backend().is_remote()
    }

    /// Whether the state can be read just now.
    pub fn reaches_state(&self) -> bool {
        self.stored().is_ok()
    }

    /// Whether an event has been [skipped](Log::skip) since the last step.
    pub fn was_skipped(&self) -> bool {
        self.stored()
            .is_ok_and(|stored| stored.position > self.position)
    }

    /// Sends one batch and says how many events went; 0 means that none is waiting. Those that
    /// the sink [passes over](Sink::only) count too.
    ///
    /// If the sink fails, the error has [`Error::sink`], [`Log::status`] shows the cause, and the
    /// next step offers the same event again, unless it has been [skipped](Log::skip).
    pub fn step(&mut self) -> Result<u64, Error> {
        let stored = self.stored()?;
        self.position = stored.position;
        let sent = self.send_batch(stored.started_after.unwrap_or(0));
        let failure = sent
            .as_ref()
            .err()
            .filter(|error| error.kind() == ErrorKind::Sink);
        self.record(&stored, failure.and_then(Error::sink))?;
        self.in_doubt = sent.is_err();
        sent
    }

    /// Sends all that is waiting, and says how many events that was.
    pub fn finish(&mut self) -> Result<u64, Error> {
        let mut total = 0;
        loop {
            match self.step()? {
                0 => return Ok(total),
                sent => total += sent,
            }
        }
    }

    fn stored(&self) -> Result<SinkRecord, Error> {
        let mut delivered = self.log.reading(|state| state.delivered())?;
        Ok(delivered.sink(&self.address)?.clone())
    }

    fn send_batch(&mut self, started_after: u64) -> Result<u64, Error> {
        let filter = &self.filter;
        // The doubt lasts until the new position is stored. Where workers take turns, what this
        // one's sink holds says nothing of the others'.
        if std::mem::replace(&mut self.in_doubt, true) && !self.is_remote() {
            let recovered = self.log.reading(|state| {
                let mut history = Logged {
                    state,
                    filter,
                    kept: None,
                };
                Ok(self.sink.recover(&mut history, self.position))
            })?;
            self.position = (recovered.map_err(|failure| self.error(failure))?).max(started_after);
        }
        let most = self.sink.max_batch().max(1);
        let batch = (self.log).reading(|state| filter.read(state, self.position, most))?;
        if batch.is_empty() {
            return Ok(0);
        }
        let mut taken = batch.entries().filter(|event| filter.takes(event));
        let mut entries: Vec<Entry<'_>> = Vec::with_capacity(batch.len().min(most));
        entries.extend(taken.by_ref().take(most));
        let result = if entries.is_empty() {
            Ok(())
        } else {
            self.sink.send(&entries)
        };
        // Just before the first event that the sink lacks, which is the one that `skip` takes.
        let failed = result
            .as_ref()
            .err()
            .and_then(|failure| entries.get(failure.sent()));
        let lacking = failed.copied().or_else(|| taken.next());
        self.position = lacking.map_or(batch.last_seq(), |event| event.seq() - 1);
        result
            .map(|()| batch.len() as u64 - (batch.last_seq() - self.position))
            .map_err(|failure| self.error(failure))
    }

    fn error(&self, failure: SinkError) -> Error {
        Error::of_sink(&self.address, self.position + 1, failure)
    }

    /// Stores the position and the failure, if they are not as `before`.
    fn record(&self, before: &SinkRecord, failure: Option<&SinkError>) -> Result<(), Error> {
        let earlier = before
            .failure
            .as_ref()
            .filter(|_| before.position == self.position);
        let failure = failure.map(|failure| SinkFailure {
            since: earlier.map_or_else(now, |earlier| earlier.since),
            cause: failure.cause().to_owned(),
            rejected: failure.is_rejected(),
        });
        let record = SinkRecord {
            position: self.position,
            failure,
            started_after: before.started_after,
        };
        if record == *before {
            return Ok(());
        }
        self.log.change_sinks(|delivered, _| {
            let stored = delivered.sink(&self.address)?;
            // An event that was skipped meanwhile stays skipped.
            if stored.position == before.position || stored.position <= record.position {
                *stored = record;
            }
            Ok(())
        })
    }
}

impl Drop for Delivery {
    fn drop(&mut self) {
        if let Some(lease) = self.log.lease() {
            // If this fails, the sink counts as in use until the run ends.
            lease
                .announce(&mut |notice| _ = notice.sinks.remove(&self.address))
                .ok();
        }
    }
}

/// The types of event that a sink gets, if not all.
struct Filter(Option<HashSet<String>>);

impl Filter {
    fn takes(&self, event: &Entry<'_>) -> bool {
        (self.0.as_ref()).is_none_or(|types| types.contains(event.name()))
    }

    /// Reads far enough to hold `wanted` events that it takes, or as far as one batch goes.
    fn read(&self, state: &dyn Reader, after: u64, wanted: usize) -> Result<Batch, Error> {
        let mut count = wanted;
        loop {
            let batch = log::read(state, after, count)?;
            let taken = || batch.entries().filter(|event| self.takes(event)).count();
            if self.0.is_none() || batch.len() < count || taken() >= wanted {
                return Ok(batch);
            }
            count = count.saturating_mul(2);
        }
    }
}

/// The log as a sink sees it. Nothing is read until it asks.
struct Logged<'a> {
    state: &'a dyn Reader,
    filter: &'a Filter,
    /// The last event that was pruned, and the newest.
    kept: Option<(u64, u64)>,
}

impl Logged<'_> {
    fn kept(&mut self) -> Result<(u64, u64), Error> {
        Ok(match self.kept {
            Some(kept) => kept,
            None => *self.kept.insert((
                self.state.delivered()?.pruned,
                self.state.captured()?.last_seq,
            )),
        })
    }
}

fn unreadable(error: Error) -> SinkError {
    SinkError::failed(error.message())
}

impl History for Logged<'_> {
    fn last_seq(&mut self) -> Result<u64, SinkError> {
        Ok(self.kept().map_err(unreadable)?.1)
    }

    fn id(&mut self, seq: u64) -> Result<Option<EventId>, SinkError> {
        let (pruned, last) = self.kept().map_err(unreadable)?;
        if seq <= pruned || seq > last {
            return Ok(None);
        }
        self.state.event_id(seq).map_err(unreadable)
    }

    fn next_after(&mut self, mut seq: u64) -> Result<u64, SinkError> {
        while self.filter.0.is_some() {
            let batch = self.filter.read(self.state, seq, 1).map_err(unreadable)?;
            seq = batch.last_seq();
            match batch.entries().find(|event| self.filter.takes(event)) {
                Some(event) => return Ok(event.seq()),
                None if batch.is_empty() => break,
                None => {}
            }
        }
        Ok(seq + 1)
    }
}

impl fmt::Debug for Delivery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Delivery")
            .field("address", &self.address)
            .field("position", &self.position)
            .finish_non_exhaustive()
    }
}

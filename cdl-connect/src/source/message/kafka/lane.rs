//! One partition's messages, and how to know that none is left before its end.
//!
//! The last offsets may hold no message: a transaction's marker, what was aborted, or a hole that
//! compaction left. librdkafka says when it has met an end, but `rdkafka` does not say which.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rdkafka::Offset;
use rdkafka::consumer::Consumer as _;
use rdkafka::consumer::base_consumer::PartitionQueue;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::message::Message;
use twox_hash::XxHash3_64;

use super::bookmark::{Mark, intern, note_name};
use super::connection::Consumer;
use super::{Break, Kafka};
use crate::net::kafka::Complaints;
use crate::seam::Incoming;

const POLL: Duration = Duration::from_millis(20);
/// If nothing follows an end for this long, the partition is asked again where it ends.
const PATIENCE: Duration = Duration::from_millis(300);
/// This long without a message that is known to be there means that its broker is gone.
const SILENCE: Duration = Duration::from_secs(30);

pub(super) struct Record {
    pub(super) mark: Mark,
    pub(super) update: Incoming,
}

/// What a lane has before its end.
pub(super) enum Ahead {
    Message(Mark),
    Nothing,
    NotYetKnown,
}

pub(super) struct Lane<'a> {
    pub(super) partition: i32,
    pub(super) note_name: &'static str,
    /// As of the last look.
    pub(super) end: i64,
    source: &'a Kafka,
    noun: &'static str,
    consumer: Arc<Consumer>,
    queue: PartitionQueue<Complaints>,
    head: Option<Record>,
    /// Every message before this offset has been handed on.
    reached: i64,
    /// The end that was known when fetching began. No end that is met lies before it.
    least_end: i64,
    has_met_end: bool,
    waits_since: Option<Instant>,
}

impl<'a> Lane<'a> {
    /// The partition is to be assigned at `start` afterwards. A message wakes this thread.
    pub(super) fn new(
        source: &'a Kafka,
        consumer: &Arc<Consumer>,
        partition: i32,
        start: i64,
        end: i64,
    ) -> Result<Self, Break> {
        let mut queue = (consumer.split_partition_queue(&source.topic, partition))
            .ok_or_else(|| format!("partition {partition} cannot be read"))?;
        let thread = std::thread::current();
        queue.set_nonempty_callback(move || thread.unpark());
        Ok(Lane {
            partition,
            note_name: note_name(partition),
            end,
            source,
            noun: intern(format!("partition {partition}, message")),
            consumer: Arc::clone(consumer),
            queue,
            head: None,
            reached: start,
            least_end: end,
            has_met_end: false,
            waits_since: None,
        })
    }

    pub(super) fn reached(&self) -> i64 {
        self.reached
    }

    pub(super) fn is_waiting(&self) -> bool {
        self.waits_since.is_some()
    }

    /// Has the next message be the first from `offset` on.
    pub(super) fn go_to(&mut self, offset: i64) -> Result<(), Break> {
        if offset != self.reached {
            self.fetch_from(offset)?;
        }
        Ok(())
    }

    fn fetch_from(&mut self, offset: i64) -> Result<(), Break> {
        let topic = &self.source.topic;
        (self.consumer).seek(topic, self.partition, Offset::Offset(offset), SILENCE)?;
        (self.head, self.reached) = (None, offset);
        (self.least_end, self.has_met_end) = (self.end, false);
        Ok(())
    }

    /// Waits a moment at most.
    pub(super) fn ahead(&mut self) -> Result<Ahead, Break> {
        if !self.has_message()? && self.reached < self.end {
            self.wait()?;
        }
        let ahead = match &self.head {
            Some(Record { mark, .. }) if mark.offset < self.end => Ahead::Message(*mark),
            None if self.reached < self.end => return Ok(Ahead::NotYetKnown),
            _ => {
                self.reached = self.reached.max(self.end);
                Ahead::Nothing
            }
        };
        self.waits_since = None;
        Ok(ahead)
    }

    /// Hands on the message that is [ahead](Self::ahead).
    pub(super) fn take(&mut self) -> Option<Record> {
        let record = self.head.take()?;
        self.reached = record.mark.offset.saturating_add(1);
        Some(record)
    }

    /// Whether one has come, be it past the end.
    pub(super) fn has_message(&mut self) -> Result<bool, Break> {
        while self.head.is_none() && self.poll(Duration::ZERO)? {}
        Ok(self.head.is_some())
    }

    fn wait(&mut self) -> Result<(), Break> {
        let waited = self.waits_since.get_or_insert_with(Instant::now).elapsed();
        if waited > SILENCE {
            return Err(format!("the broker of partition {} is silent", self.partition).into());
        }
        if self.has_met_end && self.is_past_markers()? {
            self.reached = self.end;
        } else if self.has_met_end && waited > PATIENCE {
            self.fetch_from(self.reached)?;
        } else {
            self.poll(POLL)?;
        }
        Ok(())
    }

    /// The consumer's position moves over a transaction's marker, though over nothing else.
    fn is_past_markers(&self) -> Result<bool, Break> {
        let positions = self.consumer.position()?;
        let own = positions.find_partition(&self.source.topic, self.partition);
        Ok(matches!(own.map(|it| it.offset()), Some(Offset::Offset(at)) if at >= self.end))
    }

    /// Says whether anything came. After an error librdkafka may skip a batch, so each is final.
    fn poll(&mut self, wait: Duration) -> Result<bool, Break> {
        match self.queue.poll(wait) {
            None => return Ok(false),
            Some(Ok(record)) => {
                let key = XxHash3_64::oneshot(record.key().unwrap_or_default());
                let body = record.payload().unwrap_or_default();
                let mark = Mark {
                    offset: record.offset(),
                    time: record.timestamp().to_millis().filter(|time| *time > 0),
                    digest: XxHash3_64::oneshot_with_seed(key, body),
                };
                let update = self.source.content.update(self.noun, &record);
                (self.head, self.has_met_end) = (Some(Record { mark, update }), false);
            }
            Some(Err(KafkaError::PartitionEOF(_))) => {
                (self.reached, self.has_met_end) = (self.reached.max(self.least_end), true);
            }
            Some(Err(KafkaError::MessageConsumption(
                Code::AutoOffsetReset | Code::OffsetOutOfRange | Code::LogTruncation,
            ))) => {
                return Err(Break::Doubt(
                    "a partition no longer has the offset to be read",
                ));
            }
            Some(Err(error)) => {
                let (partition, offset) = (self.partition, self.reached);
                return Err(format!("partition {partition}, from offset {offset}: {error}").into());
            }
        }
        Ok(true)
    }
}

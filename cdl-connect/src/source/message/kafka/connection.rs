//! Asks the cluster about the topic, and makes the consumer that fetches it.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rdkafka::consumer::{BaseConsumer, Consumer as _};
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};
use rdkafka::{Offset, TopicPartitionList};

use super::{Break, Kafka};
use crate::net::kafka::{Complaints, NO_TOPIC};

pub(super) type Consumer = BaseConsumer<Complaints>;

/// What all partitions together may hold in memory, and the least and the most for one.
const READ_AHEAD_KB: usize = 8 << 10;
const PARTITION_KB: (usize, usize) = (256, 2 << 10);

/// A client for questions alone. In the consumer they would queue behind a fetch that waits.
pub(super) struct Lookout<'a> {
    source: &'a Kafka,
    client: Consumer,
}

/// The source's partitions at one moment.
pub(super) struct Look {
    /// Every message from before this time lies before its partition's end.
    pub(super) time: SystemTime,
    pub(super) partitions: Vec<i32>,
    /// A partition ends at its first transaction that is still open.
    pub(super) ends: Vec<i64>,
}

impl<'a> Lookout<'a> {
    pub(super) fn new(source: &'a Kafka) -> Result<Self, Break> {
        let settings = [
            ("isolation.level", "read_committed"),
            ("allow.auto.create.topics", "false"),
        ];
        let client = source.cluster.client(&settings, Complaints::default())?;
        Ok(Lookout { source, client })
    }

    pub(super) fn look(&self) -> Result<Look, Break> {
        let time = SystemTime::now();
        let partitions = self.partitions()?;
        Ok(Look {
            time,
            ends: self.offsets(&partitions, Offset::End)?,
            partitions,
        })
    }

    fn partitions(&self) -> Result<Vec<i32>, Break> {
        let name = &*self.source.topic;
        let metadata = self.ask(|limit| self.client.fetch_metadata(Some(name), limit))?;
        let topic = metadata
            .topics()
            .first()
            .ok_or_else(|| NO_TOPIC.to_owned())?;
        match topic.error().map(Code::from) {
            Some(Code::UnknownTopicOrPartition) => Err(NO_TOPIC.to_owned().into()),
            Some(code) => Err(format!("the broker said {code}").into()),
            None if topic.partitions().is_empty() => Err(NO_TOPIC.to_owned().into()),
            None => {
                let all = topic.partitions().iter().map(|partition| partition.id());
                let mut own: Vec<i32> = all.filter(|id| self.source.reads(*id)).collect();
                own.sort_unstable();
                Ok(own)
            }
        }
    }

    /// Where each partition begins, or ends.
    pub(super) fn offsets(&self, partitions: &[i32], edge: Offset) -> Result<Vec<i64>, Break> {
        if partitions.is_empty() {
            return Ok(Vec::new());
        }
        self.ask(|limit| {
            let asked = list(&self.source.topic, partitions.iter().map(|id| (*id, edge)))?;
            let found = self.client.offsets_for_times(asked, limit)?;
            let offsets = found.elements().into_iter().map(|it| match it.offset() {
                Offset::Offset(offset) => it.error().map(|()| offset),
                _ => (it.error()).and(Err(KafkaError::OffsetFetch(Code::OffsetNotAvailable))),
            });
            offsets.collect()
        })
    }

    fn ask<T>(&self, question: impl Fn(Duration) -> KafkaResult<T>) -> Result<T, Break> {
        Ok(self.client.context().ask(|limit| {
            let answer = question(limit);
            hear_complaints(&self.client);
            answer
        })?)
    }
}

/// Empties the client's own queue, and says whether it held no message, as it should.
pub(super) fn hear_complaints(client: &Consumer) -> bool {
    // A line of the log also gives `None`, so one of those does not show that the queue is empty.
    let mut events = (0..16).flat_map(|_| std::iter::from_fn(|| client.poll(Duration::ZERO)));
    events.all(|event| event.is_err())
}

pub(super) fn consumer(source: &Kafka, partitions: usize) -> Result<Arc<Consumer>, Break> {
    let kilobytes = (READ_AHEAD_KB / partitions.max(1)).clamp(PARTITION_KB.0, PARTITION_KB.1);
    let settings = [
        // librdkafka assigns no partition without this name. The group is never joined.
        ("group.id", "cdl"),
        ("enable.auto.commit", "false"),
        ("enable.auto.offset.store", "false"),
        ("auto.offset.reset", "error"),
        ("allow.auto.create.topics", "false"),
        ("isolation.level", "read_committed"),
        ("enable.partition.eof", "true"),
        ("check.crcs", "true"),
        // These three hold for each partition. A batch that is larger still comes whole.
        ("queued.max.messages.kbytes", &kilobytes.to_string()),
        ("queued.min.messages", &(kilobytes * 4).to_string()),
        ("max.partition.fetch.bytes", &(kilobytes << 9).to_string()),
        ("fetch.max.bytes", &(READ_AHEAD_KB << 10).to_string()),
        // A fetch that waits for a quiet partition holds up the busy ones of its broker.
        ("fetch.wait.max.ms", "100"),
        ("fetch.queue.backoff.ms", "5"),
    ];
    let consumer = source.cluster.client(&settings, Complaints::default())?;
    Ok(Arc::new(consumer))
}

pub(super) fn list(
    topic: &str,
    offsets: impl Iterator<Item = (i32, Offset)>,
) -> KafkaResult<TopicPartitionList> {
    let mut list = TopicPartitionList::new();
    for (partition, offset) in offsets {
        list.add_partition_offset(topic, partition, offset)?;
    }
    Ok(list)
}

impl From<KafkaError> for Break {
    fn from(error: KafkaError) -> Self {
        Break::Outage(error.to_string())
    }
}

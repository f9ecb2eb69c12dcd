//! One idempotent producer. After any failure it is of no further use.

use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use cdl_eval::outbox::SinkError;
use rdkafka::ClientContext;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{
    BaseRecord, DeliveryResult, Producer as _, ProducerContext, ThreadedProducer,
};

use crate::net::kafka::{Cluster, Complaints, NO_TOPIC};

/// How long librdkafka goes on trying a message.
const DELIVERY_TIME: Duration = Duration::from_secs(20);

pub(super) struct Message<'a> {
    /// Its place in the batch.
    pub(super) index: usize,
    pub(super) key: &'a str,
    pub(super) payload: Vec<u8>,
}

type Report = (usize, Option<KafkaError>);

struct Reporter {
    complaints: Complaints,
    reports: Sender<Report>,
}

impl ClientContext for Reporter {
    fn error(&self, error: KafkaError, reason: &str) {
        self.complaints.error(error, reason);
    }
}

impl ProducerContext for Reporter {
    type DeliveryOpaque = usize;

    fn delivery(&self, result: &DeliveryResult<'_>, number: usize) {
        let error = result.as_ref().err().map(|(error, _)| error.clone());
        self.reports.send((number, error)).ok();
    }
}

pub(super) struct Producer {
    client: ThreadedProducer<Reporter>,
    reports: Receiver<Report>,
}

impl Producer {
    pub(super) fn connect(cluster: &Cluster, topic: &str) -> Result<Producer, SinkError> {
        let settings = [
            ("enable.idempotence", "true"),
            ("acks", "all"),
            // No message may pass one that has failed for good.
            ("enable.gapless.guarantee", "true"),
            ("partitioner", "murmur2_random"),
            // The topic's own limit decides, below what makes a broker close the connection.
            ("message.max.bytes", "64000000"),
            ("message.timeout.ms", &DELIVERY_TIME.as_millis().to_string()),
        ];
        let (sender, reports) = mpsc::channel();
        let reporter = Reporter {
            complaints: Complaints::default(),
            reports: sender,
        };
        let client = cluster.client(&settings, reporter);
        let producer = Producer {
            client: client.map_err(SinkError::failed)?,
            reports,
        };
        // A message would only time out, and much later.
        let metadata = (producer.complaints())
            .ask(|limit| producer.client.client().fetch_metadata(Some(topic), limit))
            .map_err(SinkError::failed)?;
        match (metadata.topics().first()).and_then(|it| it.error().map(Code::from)) {
            // The second is said while a broker makes the topic.
            None | Some(Code::LeaderNotAvailable) => Ok(producer),
            Some(Code::UnknownTopicOrPartition) => Err(SinkError::failed(NO_TOPIC)),
            Some(code) => Err(SinkError::failed(format!("the broker said {code}"))),
        }
    }

    fn complaints(&self) -> &Complaints {
        &self.client.context().complaints
    }

    /// Leaves in `messages` those that the brokers have not acknowledged.
    pub(super) fn produce(
        &self,
        topic: &str,
        media_type: &str,
        messages: &mut Vec<Message<'_>>,
    ) -> Result<(), SinkError> {
        let (mut errors, mut queued) = (Vec::new(), 0);
        for (number, message) in messages.iter().enumerate() {
            let header = Header {
                key: "content-type",
                value: Some(media_type),
            };
            let record = BaseRecord::with_opaque_to(topic, number)
                .key(message.key)
                .payload(&message.payload)
                .headers(OwnedHeaders::new_with_capacity(1).insert(header));
            if let Err((error, _)) = self.client.send(record) {
                errors.push(error);
                break;
            }
            queued += 1;
        }
        let (mut is_taken, began) = (vec![false; messages.len()], Instant::now());
        for _ in 0..queued {
            let left = (DELIVERY_TIME * 2).saturating_sub(began.elapsed());
            match self.reports.recv_timeout(left) {
                Ok((number, None)) => is_taken[number] = true,
                Ok((_, Some(error))) => errors.push(error),
                Err(_) => {
                    errors.push(KafkaError::MessageProduction(Code::MessageTimedOut));
                    break;
                }
            }
        }
        let mut is_taken = is_taken.into_iter();
        messages.retain(|_| is_taken.next() == Some(false));
        self.judge(&errors)
    }

    /// One failure makes the producer give up the other messages, which says nothing of them.
    fn judge(&self, errors: &[KafkaError]) -> Result<(), SinkError> {
        let codes = || errors.iter().filter_map(KafkaError::rdkafka_error_code);
        let is_final = |code: &Code| {
            matches!(
                code,
                Code::MessageSizeTooLarge | Code::MessageBatchTooLarge | Code::InvalidRecord
            )
        };
        match (codes().find(is_final), errors.first()) {
            (Some(code), _) => Err(SinkError::rejected(code)),
            (_, Some(error)) => Err(SinkError::failed(self.complaints().explain(error))),
            _ => Ok(()),
        }
    }
}

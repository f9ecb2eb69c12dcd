//! Produces each event to a Kafka topic.

mod producer;

use std::collections::VecDeque;
use std::fmt;

use cdl_eval::outbox::{Entry, Form, Sink, SinkError};

use self::producer::{Message, Producer};
use super::body::{Body, Shape};
use super::network::{media_type, wrong_address};
use crate::Error;
use crate::net::kafka::{Cluster, topic};

/// The bytes that are under way at once. A broker takes a batch of a little more, by default.
const WINDOW: usize = 900_000;
/// What a record needs besides its key and its value.
const RECORD_OVERHEAD: usize = 80;

/// Produces each event to a Kafka topic as a CloudEvent in structured mode, keyed by its item.
///
/// A key goes to the partition that a Java client would choose, and each partition gets its events
/// in order. The producer is idempotent and waits for all replicas that are in sync. An event that
/// is too large for the topic is rejected for good.
///
/// ```
/// use cdl_eval::outbox::Sink;
/// use cdl_connect::KafkaSink;
///
/// let sink = KafkaSink::new("kafkas://cdl:password@broker.example.com/invoices?sasl=scram-sha-512")?;
/// assert_eq!(sink.address(), "kafkas://broker.example.com:9092/invoices");
/// # Ok::<(), cdl_connect::Error>(())
/// ```
pub struct KafkaSink {
    cluster: Cluster,
    topic: String,
    shape: Shape,
    producer: Option<Producer>,
    /// It shrinks to what the topic takes in one batch.
    window: usize,
}

impl KafkaSink {
    /// A sink at `kafka://HOST:PORT/TOPIC`, or `kafkas://…` for TLS. There may be several hosts with
    /// commas, `USER:PASSWORD@` before them, and `?sasl=` with `plain`, `scram-sha-256` or
    /// `scram-sha-512` at the end. It connects when the first event is due.
    pub fn new(url: &str) -> Result<KafkaSink, Error> {
        let (cluster, path) = Cluster::parse(url).map_err(wrong_address)?;
        let topic = topic(path).map_err(|cause| {
            wrong_address(cause).with_hint("write it as `kafka://HOST:PORT/TOPIC`")
        })?;
        Ok(KafkaSink {
            cluster,
            topic,
            shape: Shape::of(Form::CloudEvents),
            producer: None,
            window: WINDOW,
        })
    }

    /// Produces this, as `application/json`, in place of each CloudEvent.
    #[must_use]
    pub fn with_body(mut self, body: impl Into<Option<Body>>) -> Self {
        self.shape.body = body.into();
        self
    }

    /// Produces the first messages that wait, and leaves in `waiting` those that were not taken.
    fn produce(&mut self, waiting: &mut VecDeque<Message<'_>>) -> Result<(), SinkError> {
        // After a failure one goes alone, so that the rest are not repeated with each try.
        let (producer, window) = match self.producer.take() {
            Some(producer) => (producer, self.window),
            None => (Producer::connect(&self.cluster, &self.topic)?, 0),
        };
        let (mut sent, mut bytes) = (Vec::new(), 0);
        while let Some(message) = waiting.front() {
            let size = message.key.len() + message.payload.len() + RECORD_OVERHEAD;
            if !sent.is_empty() && bytes + size > window {
                break;
            }
            bytes += size;
            sent.extend(waiting.pop_front());
        }
        let count = sent.len();
        let ending = producer.produce(&self.topic, media_type(&self.shape), &mut sent);
        sent.into_iter().rev().for_each(|it| waiting.push_front(it));
        match &ending {
            Ok(()) => self.producer = Some(producer),
            // A broker refuses a batch as a whole, so only an event that went alone is at fault.
            Err(error) if error.is_rejected() && count > 1 => {
                self.window = bytes / 2;
                return Ok(());
            }
            Err(error) if error.is_rejected() => self.window = WINDOW,
            Err(_) => {}
        }
        ending
    }
}

impl Sink for KafkaSink {
    fn address(&self) -> String {
        self.cluster.address_of(&self.topic)
    }

    fn send(&mut self, events: &[Entry<'_>]) -> Result<(), SinkError> {
        let (payloads, ending) = self.shape.messages(events);
        let messages = events.iter().zip(payloads).enumerate();
        let mut waiting: VecDeque<_> = messages
            .map(|(index, (event, payload))| Message {
                index,
                key: event.key(),
                payload,
            })
            .collect();
        while !waiting.is_empty() {
            (self.produce(&mut waiting)).map_err(|error| error.after(waiting[0].index))?;
        }
        ending
    }

    fn max_batch(&self) -> usize {
        4096
    }
}

impl fmt::Debug for KafkaSink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("KafkaSink").field(&self.address()).finish()
    }
}

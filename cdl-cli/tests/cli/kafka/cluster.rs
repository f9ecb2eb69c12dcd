//! A mock cluster with the topic `orders`, and ways to fill and read it.

use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{io, thread};

use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::message::OwnedMessage;
use rdkafka::mocking::MockCluster;
use rdkafka::producer::{BaseProducer, BaseRecord, DefaultProducerContext, Producer};
use rdkafka::{ClientConfig, Offset, TopicPartitionList};
use serde_json::Value;

use crate::live::capture;
use crate::live::loopback::{PATIENCE, wait_for};
use crate::sandbox::Sandbox;

pub(super) const TOPIC: &str = "orders";
/// A time in 2020, in milliseconds.
pub(super) const PAST: i64 = 1_600_000_000_000;

pub(super) struct Cluster {
    producer: BaseProducer,
    pub(super) mock: MockCluster<'static, DefaultProducerContext>,
    partitions: i32,
}

pub(super) fn now() -> i64 {
    let since = SystemTime::now().duration_since(UNIX_EPOCH).unwrap();
    since.as_millis() as i64
}

pub(super) fn record<'a>(partition: i32) -> BaseRecord<'a, [u8], [u8]> {
    BaseRecord::to(TOPIC).partition(partition)
}

/// Each event of these lines as `TYPE KEY`.
pub(super) fn named(lines: &str) -> Vec<String> {
    let name = |event: Value| format!("{} {}", event["type"], event["key"]).replace('"', "");
    events(lines).into_iter().map(name).collect()
}

/// A line that is still being written is left out.
pub(super) fn events(lines: &str) -> Vec<Value> {
    let lines = lines.split_inclusive('\n').filter(|it| it.ends_with('\n'));
    lines.map(|it| serde_json::from_str(it).unwrap()).collect()
}

/// Reads what waits, and gives the keys of its events.
#[track_caller]
pub(super) fn once(sandbox: &Sandbox, flags: &[&str]) -> Vec<String> {
    let args = [&["run", "c.cdl", "--once", "--output", "json"], flags].concat();
    let events = events(&sandbox.run(&args).exits(0).stdout);
    let keys = events.iter().map(|event| event["key"].as_str().unwrap());
    keys.map(str::to_owned).collect()
}

pub(super) fn status(sandbox: &Sandbox) -> String {
    sandbox.run(&["status", "c.db"]).stdout
}

pub(super) fn reading(hosts: &str) -> Sandbox {
    capture(&format!("message\ntopic {TOPIC}\nbroker kafka://{hosts}"))
}

impl Cluster {
    /// The brokers are numbered from 1, and lead the partitions in turn.
    pub(super) fn start(brokers: i32, partitions: i32) -> Cluster {
        let mock = MockCluster::new(brokers).unwrap();
        mock.create_topic(TOPIC, partitions, 1).unwrap();
        for partition in 0..partitions {
            let leader = Some(partition % brokers + 1);
            mock.partition_leader(TOPIC, partition, leader).unwrap();
        }
        Cluster {
            producer: producer(&mock.bootstrap_servers(), &[]),
            mock,
            partitions,
        }
    }

    pub(super) fn hosts(&self) -> String {
        self.mock.bootstrap_servers()
    }

    pub(super) fn url(&self) -> String {
        format!("kafka://{}/{TOPIC}", self.hosts())
    }

    pub(super) fn with_producer(&mut self, settings: &[(&str, &str)]) {
        self.producer = producer(&self.hosts(), settings);
    }

    pub(super) fn queue(&self, record: BaseRecord<'_, [u8], [u8]>) {
        self.producer.send(record).unwrap();
    }

    pub(super) fn flush(&self) {
        self.producer.flush(PATIENCE).unwrap();
    }

    pub(super) fn send(&self, record: BaseRecord<'_, [u8], [u8]>) {
        self.queue(record);
        self.flush();
    }

    /// Adds these items, each dated its id's number of seconds after [`PAST`].
    pub(super) fn add(&self, partition: i32, ids: impl IntoIterator<Item = i64>) {
        for id in ids {
            let body = format!(r#"{{"id": {id}}}"#);
            let record = record(partition).payload(body.as_bytes());
            self.queue(record.timestamp(PAST + id * 1000));
        }
        self.flush();
    }

    /// All that the topic holds, each partition in order.
    pub(super) fn messages(&self) -> Vec<OwnedMessage> {
        let consumer: BaseConsumer = (ClientConfig::new())
            .set("bootstrap.servers", self.hosts())
            .set("group.id", "test")
            .set("fetch.wait.max.ms", "10")
            .create()
            .unwrap();
        let (mut all, mut count) = (TopicPartitionList::new(), 0);
        for partition in 0..self.partitions {
            let (start, end) = consumer
                .fetch_watermarks(TOPIC, partition, PATIENCE)
                .unwrap();
            count += end - start;
            (all.add_partition_offset(TOPIC, partition, Offset::Offset(start))).unwrap();
        }
        consumer.assign(&all).unwrap();
        let next = || Some(consumer.poll(Duration::ZERO)?.unwrap().detach());
        (0..count).map(|_| wait_for("a message", next)).collect()
    }

    /// Stores in partition 0 what no client would: a batch of `span` offsets that holds only these
    /// records, as after compaction. Each is its place in the batch, a header's name and a value.
    pub(super) fn store_batch(&self, span: i32, records: &[(u8, &[u8], &str)]) {
        let records = records.iter().flat_map(|(place, header, value)| {
            let (value, header) = (short(value.as_bytes()), short(header));
            short(&[&[0, 0, place * 2, 1][..], &value, &[2], &header, &[0]].concat())
        });
        self.store(0, 0, span, &records.collect::<Vec<u8>>());
    }

    /// Stores the marker that commits a transaction. The mock's own have no checksum.
    pub(super) fn store_marker(&self, partition: u8) {
        let record = [&[0; 3][..], &short(&[0, 0, 0, 1]), &short(&[0; 6]), &[0]];
        self.store(partition, 0x30, 1, &short(&record.concat()));
    }

    fn store(&self, partition: u8, flags: u8, span: i32, records: &[u8]) {
        let sized = |bytes: &[u8]| [&(bytes.len() as i32).to_be_bytes(), bytes].concat();
        let time = PAST.to_be_bytes();
        let (last, count) = ((span - 1).to_be_bytes(), span.to_be_bytes());
        let checked = [
            &[0, flags][..],
            &last,
            &time,
            &time,
            &[0xff; 14],
            &count,
            records,
        ]
        .concat();
        let crc = crc32c(&checked).to_be_bytes();
        let batch = [
            &[0; 8][..],
            &sized(&[&[0, 0, 0, 0, 2][..], &crc, &checked].concat()),
        ]
        .concat();
        // Version 3 of `Produce`, with no client id and no transaction, and `acks=1`.
        let head = [
            0, 0, 0, 3, 0, 0, 0, 1, 255, 255, 255, 255, 0, 1, 0, 0, 39, 16,
        ];
        let topic = [&[0, 0, 0, 1, 0, TOPIC.len() as u8], TOPIC.as_bytes()].concat();
        let request = [
            &head[..],
            &topic,
            &[0, 0, 0, 1, 0, 0, 0, partition],
            &sized(&batch),
        ]
        .concat();
        let mut socket = TcpStream::connect(self.hosts()).unwrap();
        socket.write_all(&sized(&request)).unwrap();
        let mut answer = [0; 24 + TOPIC.len()];
        socket.read_exact(&mut answer).unwrap();
        assert_eq!(answer[22 + TOPIC.len()..], [0, 0], "the error code");
    }
}

fn producer(hosts: &str, settings: &[(&str, &str)]) -> BaseProducer {
    let mut config = ClientConfig::new();
    config.set("bootstrap.servers", hosts);
    config.set("enable.idempotence", "true");
    for &(name, value) in settings {
        config.set(name, value);
    }
    config.create().unwrap()
}

/// A zigzag number of one byte, and what it counts.
fn short(bytes: &[u8]) -> Vec<u8> {
    assert!(bytes.len() < 64);
    [&[bytes.len() as u8 * 2], bytes].concat()
}

fn crc32c(bytes: &[u8]) -> u32 {
    let shift = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * 0x82f6_3b78);
    !(bytes.iter()).fold(!0, |crc, byte| (0..8).fold(crc ^ u32::from(*byte), shift))
}

/// One address for one cluster after another, since the mock can neither delete nor grow a topic.
pub(super) struct Relay {
    address: SocketAddr,
    target: Arc<Mutex<String>>,
}

impl Relay {
    pub(super) fn to(cluster: &Cluster) -> Relay {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay = Relay {
            address: listener.local_addr().unwrap(),
            target: Arc::new(Mutex::new(cluster.hosts())),
        };
        let target = Arc::clone(&relay.target);
        let pass = |from: &TcpStream, to: &TcpStream| {
            let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
            thread::spawn(move || {
                io::copy(&mut from, &mut to).ok();
                to.shutdown(Shutdown::Both).ok();
            });
        };
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                if let Ok(broker) = TcpStream::connect(&*target.lock().unwrap()) {
                    pass(&client, &broker);
                    pass(&broker, &client);
                }
            }
        });
        relay
    }

    pub(super) fn switch_to(&self, cluster: &Cluster) {
        *self.target.lock().unwrap() = cluster.hosts();
    }

    pub(super) fn host(&self) -> String {
        self.address.to_string()
    }
}

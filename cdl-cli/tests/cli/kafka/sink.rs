//! What `--to kafka://…` produces.

use rdkafka::message::{Headers, Message, OwnedMessage};
use rdkafka::types::{RDKafkaApiKey as Api, RDKafkaRespErr as Fault};
use serde_json::{Value, json};

use super::cluster::{Cluster, named, status};
use crate::live::capture;
use crate::sandbox::{Outcome, Sandbox};

const TOO_LARGE: Fault = Fault::RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE;
const NO_FAULT: Fault = Fault::RD_KAFKA_RESP_ERR_NO_ERROR;

/// Makes an event for each step, of ten items in turn.
fn deliver(sandbox: &Sandbox, to: &str, steps: std::ops::Range<u64>) -> Outcome {
    let line = |step| format!("{}\n", json!({"id": step % 10, "step": step}));
    let lines: String = steps.map(line).collect();
    sandbox.run_with_input(&["run", "c.cdl", "--to", to], &lines)
}

fn piped() -> Sandbox {
    capture("message\nbroker -")
}

fn body(message: &OwnedMessage) -> Value {
    serde_json::from_slice(message.payload().unwrap()).unwrap()
}

fn content_type(message: &OwnedMessage) -> (&str, &[u8]) {
    let header = message.headers().unwrap().get(0);
    (header.key, header.value.unwrap())
}

fn steps(cluster: &Cluster) -> Vec<u64> {
    let step = |message| body(message)["data"]["step"].as_u64().unwrap();
    cluster.messages().iter().map(step).collect()
}

#[test]
fn an_event_is_a_structured_cloudevent_in_the_partition_that_java_would_choose() {
    let (cluster, sandbox) = (Cluster::start(2, 7), piped());
    // From the tests of Kafka's own `Utils.murmur2`.
    let hashes = [
        ("21", -973932308),
        ("foobar", -790332482),
        ("abc", 479470107),
    ];
    let lines: String = hashes
        .map(|(id, _)| format!("{}\n", json!({"id": id})))
        .concat();
    let args = [
        "run",
        "c.cdl",
        "--to",
        &cluster.url(),
        "--to",
        "-",
        "--output",
        "cloudevents",
    ];
    let printed = sandbox.run_with_input(&args, &lines).exits(0).stdout;
    let messages = cluster.messages();
    assert_eq!(messages.len(), 3);
    for ((key, hash), line) in hashes.into_iter().zip(printed.lines()) {
        let message = messages.iter().find(|it| it.key() == Some(key.as_bytes()));
        let message = message.unwrap();
        assert_eq!(message.partition(), (hash & i32::MAX) % 7, "{key}");
        assert_eq!(message.payload(), Some(line.as_bytes()));
        let media_type = &b"application/cloudevents+json; charset=utf-8"[..];
        assert_eq!(content_type(message), ("content-type", media_type));
    }
}

#[test]
fn one_capture_feeds_another() {
    let cluster = Cluster::start(1, 1);
    deliver(&piped(), &cluster.url(), 0..2).exits(0);
    let text = format!(
        "capture Next\n  source events\n    from Seen\n    sequence orders\n    broker kafka://{}\n  key $eventSourceId\n  append Heard\n",
        cluster.hosts()
    );
    let next = Sandbox::new(&[("c.cdl", &text)]);
    let heard = next.run(&["run", "c.cdl", "--once", "--output", "json"]);
    assert_eq!(named(&heard.exits(0).stdout), ["Heard 0", "Heard 1"]);
}

#[test]
fn a_body_stands_in_for_the_event() {
    let (cluster, sandbox) = (Cluster::start(1, 1), piped());
    let url = cluster.url();
    let config =
        format!("[sinks.short]\nto = \"{url}\"\nbody = {{ n = \"{{{{ data.step }}}}\" }}\n");
    sandbox.write("cdl.toml", config);
    deliver(&sandbox, "short", 7..8).exits(0);
    let message = &cluster.messages()[0];
    assert_eq!(
        (message.key(), body(message)),
        (Some(&b"7"[..]), json!({"n": 7}))
    );
    assert_eq!(content_type(message).1, b"application/json");
}

#[test]
fn retries_keep_the_order_and_repeat_nothing() {
    let cluster = Cluster::start(1, 1);
    let faults = [
        NO_FAULT,
        Fault::RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS,
        NO_FAULT,
        Fault::RD_KAFKA_RESP_ERR__TRANSPORT,
        Fault::RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION,
    ];
    cluster.mock.request_errors(Api::Produce, &faults);
    deliver(&piped(), &cluster.url(), 0..6000).exits(0);
    assert!(steps(&cluster).into_iter().eq(0..6000));
}

#[test]
fn a_batch_that_is_too_large_is_split_and_an_event_that_is_too_large_is_rejected() {
    let (cluster, sandbox) = (Cluster::start(1, 1), piped());
    cluster.mock.request_errors(Api::Produce, &[TOO_LARGE]);
    deliver(&sandbox, &cluster.url(), 0..20)
        .exits(1)
        .says("too large");
    assert!(
        status(&sandbox).contains("rejected"),
        "{}",
        status(&sandbox)
    );
    assert_eq!(steps(&cluster), [0; 0]);

    // The first goes alone, and the rest together.
    cluster
        .mock
        .request_errors(Api::Produce, &[NO_FAULT, TOO_LARGE]);
    deliver(&sandbox, &cluster.url(), 0..0).exits(0);
    assert!(steps(&cluster).into_iter().eq(0..20));
}

#[test]
fn only_an_event_makes_it_connect_and_an_outage_loses_none() {
    let (cluster, sandbox) = (Cluster::start(1, 1), piped());
    cluster.mock.broker_down(1).unwrap();
    deliver(&sandbox, &cluster.url(), 0..0).exits(0);
    deliver(&sandbox, &cluster.url(), 0..3)
        .exits(1)
        .says("Connection refused");
    cluster.mock.broker_up(1).unwrap();
    deliver(&sandbox, &cluster.url(), 3..5).exits(0);
    assert_eq!(steps(&cluster), [0, 1, 2, 3, 4]);
}

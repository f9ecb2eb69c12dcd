//! What a topic's messages become.

use std::sync::Arc;

use cdl_eval::{Context, Plan, Timestamp, parse_capture};
use cdl_runtime::live::{Options, Service, Shard};
use cdl_runtime::{Form, Store, StreamSink};
use rdkafka::message::{Header, OwnedHeaders};
use serde_json::json;

use super::cluster::{Cluster, PAST, events, named, now, once, reading, record, status};
use crate::live::Daemon;
use crate::live::loopback::wait_until;
use crate::sandbox::{Outcome, Sandbox};

const ADDED_AND_GONE: &str =
    "key id\n  append Added\n    when added\n  append Gone\n    when removed";
const NONE: [&str; 0] = [];

/// `source` is the kind and any further settings, and `rest` is what follows the block.
fn capture(cluster: &Cluster, source: &str, rest: &str) -> Sandbox {
    let (hosts, source) = (cluster.hosts(), source.replace('\n', "\n    "));
    let text = format!(
        "capture Orders\n  source {source}\n    topic orders\n    broker kafka://{hosts}\n  {rest}\n"
    );
    Sandbox::new(&[("c.cdl", &text)])
}

fn run_once(sandbox: &Sandbox) -> Outcome {
    sandbox.run(&["run", "c.cdl", "--once", "--output", "json"])
}

#[test]
fn partitions_are_merged_by_time_and_each_run_goes_on_after_the_last() {
    let cluster = Cluster::start(2, 4);
    let sandbox = reading(&cluster.hosts());
    assert_eq!(once(&sandbox, &[]), NONE);
    cluster.add(0, [2, 3, 7]);
    cluster.add(1, [1, 5]);
    cluster.add(3, [4, 6]);
    let first = events(&run_once(&sandbox).exits(0).stdout);
    let keys: Vec<_> = first.iter().map(|event| &event["key"]).collect();
    assert_eq!(keys, ["1", "2", "3", "4", "5", "6", "7"]);
    let occurred: Timestamp = first[0]["occurred"].as_str().unwrap().parse().unwrap();
    assert_eq!(occurred, "2020-09-13T12:26:41Z".parse().unwrap());
    assert_eq!(once(&sandbox, &[]), NONE);
    cluster.add(2, [9]);
    cluster.add(1, [8]);
    assert_eq!(once(&sandbox, &[]), ["8", "9"]);
}

#[test]
fn a_baseline_is_what_the_topic_holds_at_the_first_start() {
    let cluster = Cluster::start(1, 2);
    let sandbox = reading(&cluster.hosts());
    cluster.add(0, [1, 2]);
    assert_eq!(once(&sandbox, &["--baseline"]), NONE);
    cluster.add(0, [3]);
    cluster.add(1, [4]);
    assert_eq!(once(&sandbox, &["--baseline"]), ["3", "4"]);
}

#[test]
fn every_compression_is_read() {
    let mut cluster = Cluster::start(1, 1);
    for (id, codec) in ["gzip", "snappy", "lz4", "zstd"].into_iter().enumerate() {
        cluster.with_producer(&[("compression.type", codec)]);
        // The mock would drop so much as it is, and keeps it only if it is compressed.
        let body = json!({"id": id, "padding": "x".repeat(900_000)}).to_string();
        (0..7).for_each(|_| cluster.send(record(0).payload(body.as_bytes())));
    }
    let sandbox = capture(&cluster, "message", ADDED_AND_GONE);
    assert_eq!(once(&sandbox, &[]), ["0", "1", "2", "3"]);
}

#[test]
fn a_tombstone_removes_the_item_that_its_key_names() {
    let cluster = Cluster::start(1, 1);
    let sandbox = capture(&cluster, "message", ADDED_AND_GONE);
    cluster.add(0, 1..=4);
    assert_eq!(once(&sandbox, &["--baseline"]), NONE);
    for key in ["1", r#""2""#, r#"{"id": 3}"#, "unknown", "\0\0\0\x04"] {
        cluster.queue(record(0).key(key.as_bytes()));
    }
    cluster.send(record(0));
    let outcome = run_once(&sandbox)
        .says("partition 0, message 8 is bad")
        .says("partition 0, message 9 is bad");
    assert_eq!(named(&outcome.stdout), ["Gone 1", "Gone 2", "Gone 3"]);
}

#[test]
fn under_debezium_a_tombstone_does_nothing() {
    let cluster = Cluster::start(1, 1);
    let sandbox = capture(&cluster, "message\nformat debezium", ADDED_AND_GONE);
    cluster.queue(record(0).payload(br#"{"op": "c", "after": {"id": 1}}"#));
    cluster.send(record(0).key(b"1"));
    assert_eq!(named(&run_once(&sandbox).exits(0).stdout), ["Added 1"]);
}

#[test]
fn a_bad_message_is_kept_and_passed() {
    let cluster = Cluster::start(1, 2);
    let sandbox = reading(&cluster.hosts());
    cluster.send(record(1).payload(b"{not json").timestamp(PAST));
    cluster.add(1, [1]);
    assert_eq!(named(&run_once(&sandbox).stdout), ["Seen 1"]);
    let kept = sandbox.run(&["status", "c.db", "--bad-messages"]).stdout;
    assert!(kept.contains("partition 1, message 0"), "{kept}");
    assert_eq!(once(&sandbox, &[]), NONE);
}

#[test]
fn cloudevents_are_read_in_both_modes() {
    let cluster = Cluster::start(1, 1);
    let rest = "key $eventSourceId\n  append Paid\n    amount = $.amount";
    let sandbox = capture(&cluster, "events\nfrom Paid", rest);
    let binary = |kind, subject| {
        let all = [
            ("ce_specversion", "1.0"),
            ("ce_id", "1"),
            ("ce_type", kind),
            ("ce_subject", subject),
        ];
        let add = |headers: OwnedHeaders, (key, value)| {
            headers.insert(Header {
                key,
                value: Some(value),
            })
        };
        all.into_iter().fold(OwnedHeaders::new(), add)
    };
    let structured = r#"{"specversion":"1.0","type":"Paid","subject":"a"}"#;
    cluster.store_batch(1, &[(0, b"\xff", structured)]);
    for (kind, subject, data) in [
        ("Paid", "b", Some(&br#"{"amount": 5}"#[..])),
        ("Paid", "b", Some(br#"{"amount": 5}"#)),
        ("Paid", "c", None),
        ("Other", "d", Some(b"\xff")),
        ("Paid", "e", Some(br#"{}, "subject": "f""#)),
    ] {
        let mut record = record(0).headers(binary(kind, subject));
        record.payload = data;
        cluster.send(record);
    }
    let outcome = run_once(&sandbox).says("message 5 is bad");
    assert_eq!(named(&outcome.stdout), ["Paid a", "Paid b", "Paid c"]);
    assert_eq!(events(&outcome.stdout)[1]["data"], json!({"amount": 5}));
    assert_eq!(outcome.stderr.matches(" is bad").count(), 1);
}

#[test]
fn a_marker_or_a_hole_at_the_end_is_neither_awaited_nor_a_gap() {
    let cluster = Cluster::start(1, 2);
    let sandbox = reading(&cluster.hosts());
    let holed = |id: u32| format!(r#"{{"id": {id}, "padding": "enough for five offsets"}}"#);
    cluster.store_batch(5, &[(0, b"h", &holed(1)), (2, b"h", &holed(2))]);
    let commit = |id| {
        cluster.add(1, [id]);
        cluster.store_marker(1);
    };
    commit(3);
    assert_eq!(once(&sandbox, &[]), ["1", "2", "3"]);
    assert_eq!(once(&sandbox, &[]), NONE);

    // Each waits for the end of the one before it to be found.
    let daemon = Daemon::start(&sandbox, &["--to", "out"]);
    daemon.logs("reading kafka://");
    for id in 4..8 {
        match id % 2 {
            0 => cluster.store_batch(5, &[(1, b"h", &holed(id))]),
            _ => commit(id.into()),
        }
        let seen = format!("Seen {id}");
        wait_until(&seen, || named(&sandbox.read("out")).contains(&seen));
    }
    assert_eq!(named(&sandbox.read("out")).len(), 7);
    let told = sandbox.read("log") + &status(&sandbox);
    assert!(
        !told.contains("partition 0") && !told.contains("again"),
        "{told}"
    );
}

#[test]
fn time_does_not_pass_a_message_that_waits_in_a_slow_partition() {
    let cluster = Cluster::start(2, 2);
    let rest = "key id\n  append Late\n    when `step == \"sent\"` for 1h";
    let sandbox = capture(&cluster, "message", rest);
    assert_eq!(once(&sandbox, &["--at", "2020-01-01T00:00:00Z"]), NONE);
    let send = |partition, id: &str, step: &str, time| {
        let body = json!({"id": id, "step": step}).to_string();
        cluster.send(record(partition).payload(body.as_bytes()).timestamp(time));
    };
    let hour = 3_600_000;
    send(1, "paid in time", "sent", PAST);
    send(1, "paid in time", "paid", PAST + hour / 2);
    send(0, "never paid", "sent", PAST);
    send(0, "later", "paid", PAST + 2 * hour);
    send(0, "just sent", "sent", now());
    send(0, "from a wrong clock", "paid", now() + 9 * hour);
    let delay = std::time::Duration::from_millis(150);
    cluster.mock.broker_round_trip_time(2, delay).unwrap();
    assert_eq!(once(&sandbox, &[]), ["never paid"]);
}

#[test]
fn a_message_with_no_timestamp_fires_no_timer_ahead_of_another_partition() {
    let cluster = Cluster::start(1, 2);
    let rest = "key id\n  append Late\n    when `step == \"sent\"` for 1h";
    let sandbox = capture(&cluster, "message", rest);
    assert_eq!(once(&sandbox, &["--at", "2020-01-01T00:00:00Z"]), NONE);
    for (partition, id, step, time) in [
        (0, "never paid", "sent", PAST),
        (0, "undated", "paid", -1),
        (1, "paid in time", "sent", PAST - 1),
        (1, "paid in time", "paid", PAST + 1),
    ] {
        let body = json!({"id": id, "step": step}).to_string();
        cluster.send(record(partition).payload(body.as_bytes()).timestamp(time));
    }
    assert_eq!(once(&sandbox, &[]), ["never paid"]);
}

#[test]
fn a_timer_fires_while_nothing_comes() {
    let cluster = Cluster::start(1, 3);
    let sandbox = capture(
        &cluster,
        "message",
        "key id\n  append Late\n    when `id == 1` for 1s",
    );
    let daemon = Daemon::start(&sandbox, &["--to", "out"]);
    daemon.logs("reading kafka://");
    cluster.send(record(1).payload(br#"{"id": 1}"#));
    wait_until("the timer", || named(&sandbox.read("out")) == ["Late 1"]);
}

fn shard_of(sandbox: &Sandbox, shard: Shard) -> Result<Service, cdl_runtime::live::Error> {
    let plan = Plan::compile(&parse_capture(&sandbox.read("c.cdl")).unwrap()).unwrap();
    let mut options = Options::default();
    (options.once, options.shard) = (true, Some(shard));
    Service::new(plan, Context::at(Timestamp::UNIX_EPOCH), options)
}

#[tokio::test]
async fn a_shard_reads_every_nth_partition() {
    let cluster = Cluster::start(1, 5);
    let sandbox = reading(&cluster.hosts());
    (0..5).for_each(|partition| cluster.add(partition, [partition.into()]));
    for (index, count, expected) in [(1, 2, &["Seen 1", "Seen 3"][..]), (6, 7, &[])] {
        let file = Arc::new(std::fs::File::create(sandbox.path("out")).unwrap());
        let service = shard_of(&sandbox, Shard::new(index, count)).unwrap();
        let service = service.sink(Box::new(StreamSink::new("out", file, Form::Json)));
        let store = Store::open(sandbox.path(&format!("{index}.db"))).unwrap();
        service.run(store, std::future::pending()).await.unwrap();
        assert_eq!(named(&sandbox.read("out")), expected);
    }
    let error = shard_of(&crate::live::capture("message\nbroker -"), Shard::new(0, 2));
    assert!(
        error
            .unwrap_err()
            .to_string()
            .contains("only a Kafka topic")
    );
}

//! Kills, outages, and topics that change behind the reader's back.

use std::fs;

use rdkafka::types::{RDKafkaApiKey as Api, RDKafkaRespErr as Fault};
use serde_json::json;

use super::cluster::{
    Cluster, PAST, Relay, TOPIC, events, named, now, once, reading, record, status,
};
use crate::live::loopback::wait_until;
use crate::live::{Daemon, capture};

#[test]
fn kills_and_faults_skip_and_repeat_nothing() {
    const ROUNDS: usize = 8;
    const EACH: usize = 1500;
    let cluster = Cluster::start(3, 6);
    let sandbox = reading(&cluster.hosts());
    let written = || fs::read_to_string(sandbox.path("out")).unwrap_or_default();
    for round in 0..ROUNDS {
        // A step that came again would be a change, and so an event.
        for step in round * EACH..(round + 1) * EACH {
            let body = json!({"id": step % 30, "step": step}).to_string();
            cluster.queue(record((step % 6) as i32).payload(body.as_bytes()));
        }
        cluster.flush();
        let (api, fault) = [
            (Api::Fetch, Fault::RD_KAFKA_RESP_ERR__TRANSPORT),
            (Api::Fetch, Fault::RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE),
            (
                Api::ListOffsets,
                Fault::RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION,
            ),
            (Api::Fetch, Fault::RD_KAFKA_RESP_ERR_UNKNOWN),
        ][round % 4];
        cluster.mock.request_errors(api, &[fault]);
        let before = written().len();
        let _killed = Daemon::start(&sandbox, &["--to", "out"]);
        let leader = Some(round as i32 % 3 + 1);
        cluster.mock.partition_leader(TOPIC, 2, leader).unwrap();
        wait_until("some more events", || written().len() > before);
    }
    once(&sandbox, &["--to", "out"]);
    let step = |event: &serde_json::Value| event["data"]["step"].as_u64().unwrap() as usize;
    let mut steps: Vec<usize> = events(&written()).iter().map(step).collect();
    steps.sort_by_key(|step| step % 6);
    let mut expected: Vec<usize> = (0..ROUNDS * EACH).collect();
    expected.sort_by_key(|step| step % 6);
    assert!(steps == expected, "{} of {}", steps.len(), expected.len());
    assert!(
        !status(&sandbox).contains("partition"),
        "{}",
        status(&sandbox)
    );
}

#[test]
#[cfg(unix)]
fn an_outage_shows_in_the_status_and_passes() {
    let mut cluster = Cluster::start(1, 2);
    let sandbox = reading(&cluster.hosts());
    cluster.add(0, [1]);
    let mut daemon = Daemon::start(&sandbox, &["--to", "out"]);
    daemon.logs("reading kafka://");
    wait_until("the first event", || named(&sandbox.read("out")).len() == 1);
    cluster.mock.broker_down(1).unwrap();
    daemon.logs("trying again");
    wait_until("the trouble", || {
        status(&sandbox).contains("cannot connect")
    });
    let other = reading(&cluster.hosts()).run(&["run", "c.cdl", "--once"]);
    other.exits(1).says("Connection refused");
    cluster.mock.broker_up(1).unwrap();
    cluster.with_producer(&[]);
    cluster.add(1, [2]);
    wait_until("the second", || {
        named(&sandbox.read("out")) == ["Seen 1", "Seen 2"]
    });
    wait_until("no trouble", || {
        !status(&sandbox).contains("cannot connect")
    });
    daemon.signal("TERM");
    daemon.exits(0);
}

#[test]
fn a_missing_topic_is_named() {
    let cluster = Cluster::start(1, 1);
    let sandbox = capture(&format!(
        "message\ntopic other\nbroker kafka://{}",
        cluster.hosts()
    ));
    let outcome = sandbox.run(&["run", "c.cdl", "--once"]);
    outcome.exits(1).says("there is no such topic");
}

#[test]
fn what_retention_has_passed_is_reported_once() {
    let cluster = Cluster::start(1, 1);
    let sandbox = reading(&cluster.hosts());
    cluster.add(0, [0]);
    assert_eq!(once(&sandbox, &[]), ["0"]);
    // The mock keeps 5 MiB of a partition.
    for id in 1..=8 {
        let body = json!({"id": id, "padding": "x".repeat(900_000)}).to_string();
        cluster.send(record(0).payload(body.as_bytes()));
    }
    assert_eq!(once(&sandbox, &[]), ["4", "5", "6", "7", "8"]);
    let gap = "partition 0 of orders dropped messages 1 to 3 unread";
    assert!(status(&sandbox).contains(gap), "{}", status(&sandbox));
    let again = sandbox.run(&["run", "c.cdl", "--once"]).exits(0);
    assert!(!again.stderr.contains("dropped"), "{}", again.stderr);

    let newcomer = reading(&cluster.hosts());
    assert_eq!(once(&newcomer, &[]).len(), 5);
    assert!(!status(&newcomer).contains("dropped"));
}

#[test]
fn a_topic_that_is_made_anew_or_cut_back_is_read_from_its_first_newer_message() {
    for (later, expected) in [
        (&[7][..], &["7"][..]),
        (&[7, 8, 9, 10], &["7", "8", "9", "10"]),
        (&[1, 2, 7, 8], &["7", "8"]),
        (&[1], &[]),
    ] {
        let (old, new) = (Cluster::start(1, 1), Cluster::start(1, 1));
        let relay = Relay::to(&old);
        let sandbox = reading(&relay.host());
        old.add(0, [1, 2]);
        // A message that is taken again would undo this one.
        let change = br#"{"id": 1, "step": "changed"}"#;
        old.send(record(0).payload(change).timestamp(PAST + 3000));
        assert_eq!(once(&sandbox, &[]), ["1", "2", "1"]);
        new.add(0, later.iter().copied());
        relay.switch_to(&new);
        assert_eq!(once(&sandbox, &[]), expected, "{later:?}");
        assert!(
            status(&sandbox).contains("made anew or cut back"),
            "{later:?}"
        );
        new.add(0, [20]);
        assert_eq!(once(&sandbox, &[]), ["20"], "{later:?}");
    }
}

#[test]
fn a_last_message_that_is_dated_out_of_order_makes_no_other_repeat_or_go_missing() {
    for (last, is_cut_back) in [(PAST, true), (now() + 9 * 3_600_000, false)] {
        let (old, new) = (Cluster::start(1, 1), Cluster::start(1, 1));
        let relay = Relay::to(&old);
        let sandbox = reading(&relay.host());
        let add_and_change = |cluster: &Cluster| {
            cluster.add(0, [1]);
            let change = br#"{"id": 1, "step": "changed"}"#;
            cluster.send(record(0).payload(change).timestamp(PAST + 2000));
        };
        add_and_change(&old);
        old.send(record(0).payload(br#"{"id": 2}"#).timestamp(last));
        assert_eq!(once(&sandbox, &[]), ["1", "1", "2"]);
        if is_cut_back {
            add_and_change(&new);
        }
        new.send(record(0).payload(br#"{"id": 3}"#).timestamp(now() + 1));
        relay.switch_to(&new);
        assert_eq!(once(&sandbox, &[]), ["3"], "{is_cut_back}");
    }
}

#[test]
fn where_the_last_message_is_gone_the_oldest_tells_compaction_from_a_new_topic() {
    let item = |id: u32| format!(r#"{{"id": {id}, "padding": "enough for five offsets"}}"#);
    for is_new in [false, true] {
        let (old, new) = (Cluster::start(1, 1), Cluster::start(1, 1));
        let relay = Relay::to(&old);
        let sandbox = reading(&relay.host());
        old.store_batch(3, &[(0, b"h", &item(1)), (2, b"h", &item(2))]);
        assert_eq!(once(&sandbox, &[]), ["1", "2"]);
        if is_new {
            new.add(0, [5]);
        }
        new.store_batch(3, &[(0, b"h", &item(1))]);
        new.add(0, [6]);
        relay.switch_to(&new);
        let expected: &[&str] = if is_new { &["5", "6"] } else { &["6"] };
        assert_eq!(once(&sandbox, &[]), expected);
        assert_eq!(status(&sandbox).contains("partition 0"), is_new);
    }
}

#[test]
fn a_partition_that_is_added_is_read_from_its_start_and_is_no_baseline() {
    let (old, grown) = (Cluster::start(1, 1), Cluster::start(1, 3));
    let relay = Relay::to(&old);
    let sandbox = reading(&relay.host());
    old.add(0, [1]);
    grown.add(0, [1]);
    grown.add(2, [2, 3]);
    let daemon = Daemon::start(&sandbox, &["--baseline", "--to", "out"]);
    daemon.logs("reading kafka://");
    relay.switch_to(&grown);
    old.mock.broker_down(1).unwrap();
    wait_until("the events", || {
        named(&sandbox.read("out")) == ["Seen 2", "Seen 3"]
    });
    assert!(
        !status(&sandbox).contains("partition"),
        "{}",
        status(&sandbox)
    );
}

#[test]
fn a_move_needs_force_and_keeps_its_place_only_in_the_same_topic() {
    let (first, second) = (Cluster::start(1, 2), Cluster::start(1, 2));
    let sandbox = reading(&first.hosts());
    let move_to = |hosts: &str| sandbox.write("c.cdl", reading(hosts).read("c.cdl"));
    first.add(0, [5]);
    first.send(record(0).payload(br#"{"id": 5, "step": "changed"}"#));
    first.add(1, [6]);
    assert_eq!(once(&sandbox, &[]).len(), 3);

    move_to(&Relay::to(&first).host());
    first.add(1, [7]);
    let refused = sandbox.run(&["run", "c.cdl", "--once"]);
    assert_ne!(refused.says("this state was made from").status, 0);
    assert_eq!(once(&sandbox, &["--force"]), ["7"]);

    move_to(&second.hosts());
    second.add(0, [1, 2, 3]);
    assert_eq!(once(&sandbox, &["--force"]), ["1", "2", "3"]);
    second.add(1, [4]);
    assert_eq!(once(&sandbox, &[]), ["4"]);
    assert!(
        !status(&sandbox).contains("partition"),
        "{}",
        status(&sandbox)
    );
}

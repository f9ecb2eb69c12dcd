//! Kafka in and out, against librdkafka's mock cluster. Most of this needs the feature `kafka`.

#[cfg(all(feature = "kafka", unix))]
mod chaos;
#[cfg(feature = "kafka")]
mod cluster;
#[cfg(feature = "kafka")]
mod faults;
#[cfg(all(feature = "kafka", unix))]
mod login;
#[cfg(feature = "kafka")]
mod sink;
#[cfg(feature = "kafka")]
mod source;

use crate::live::capture;

#[test]
fn any_build_checks_an_address() {
    let sound = capture("message\ntopic orders\nbroker kafka://a:9092,b:9092");
    sound.run(&["check", "c.cdl"]).exits(0);
    for (source, fault) in [
        ("topic orders.>\nbroker kafka://a", "one Kafka topic"),
        (
            "topic a\nbroker kafka://a/orders",
            "the topic goes in `topic`",
        ),
        ("topic a\nbroker kafka://ann:pw@a", "use kafkas://"),
    ] {
        let wrong = capture(&format!("message\n{source}"));
        wrong.run(&["check", "c.cdl"]).exits(1).says(fault);
    }
}

#[test]
#[cfg(not(feature = "kafka"))]
fn without_the_feature_an_address_says_how_to_get_it() {
    let sandbox = capture("message\ntopic orders\nbroker kafka://127.0.0.1:9");
    sandbox.write("a.json", "[]");
    let to_kafka = ["run", "c.cdl", "a.json", "--to", "kafka://127.0.0.1:9/a"];
    for args in [&to_kafka[..2], &to_kafka] {
        assert_ne!(sandbox.run(args).says("--features kafka").status, 0);
    }
}

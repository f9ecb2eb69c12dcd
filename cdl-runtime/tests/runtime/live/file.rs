//! `source file`.

use std::fs;
use std::time::{Duration, SystemTime};

use super::loopback::wait_until;
use super::rig::{NOTHING, Rig, added, orders};

#[test]
fn follows_a_file_that_appears_and_is_replaced() {
    let rig = Rig::new("file\npath orders.csv\npoll 5ms");
    let replace = |text: &str| {
        fs::write(rig.path("new"), text).unwrap();
        fs::rename(rig.path("new"), rig.path("orders.csv")).unwrap();
    };
    let running = rig.start();
    wait_until("a failed poll", || rig.status().stands_refused);
    replace("id,status\n1,new\n2,new\n");
    assert_eq!(rig.await_events(2), added(1..=2));
    replace("id,status\n1,paid\n");
    assert_eq!(
        rig.await_events(2),
        ["Changed 1 {status:paid}", "Removed 2"]
    );
    replace("id,status\n");
    assert_eq!(rig.await_events(1), ["Removed 1"]);
    running.stop();
}

#[test]
fn a_file_is_read_only_once_it_is_at_rest() {
    let mut rig = Rig::new("file\npath orders.json");
    rig.options.timing.settle = Duration::from_secs(3600);
    rig.options.timing.read_timeout = Duration::from_millis(50);
    fs::write(rig.path("orders.json"), orders([1])).unwrap();
    rig.fails("still being written");

    rig.options.timing.read_timeout = Duration::from_secs(60);
    let file = fs::File::options()
        .write(true)
        .open(rig.path("orders.json"))
        .unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(7200))
        .unwrap();
    assert_eq!(rig.once(), added([1]));
    assert_eq!(rig.once(), NOTHING);
}

#[test]
fn a_missing_file_or_another_one_removes_nothing() {
    let mut rig = Rig::new("file\npath a.json");
    fs::write(rig.path("a.json"), orders([1])).unwrap();
    rig.once();
    fs::rename(rig.path("a.json"), rig.path("b.json")).unwrap();
    rig.fails("cannot read");
    rig.source = "file\npath b.json".into();
    rig.fails("made from the file a.json, but the source is now the file b.json");
}

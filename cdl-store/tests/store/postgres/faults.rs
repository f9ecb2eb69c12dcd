//! Connections that are lost, servers that crash and workers that freeze.

use std::thread;

use cdl_eval::{Snapshot, Update};
use cdl_store::{Error, ErrorKind, Store};

use super::cluster::Cluster;
use super::orders;
use super::proxy::{Fault, Proxy};
use crate::support::{PLAN, Receiver, apply, day, item, items, read};

const COMMIT: &[u8] = b"commit\0";
const COPY_DATA: &[u8] = b"PGCOPY";

fn update(store: &mut Store, n: usize) -> Result<(), Error> {
    let mut transaction = store.begin();
    transaction.update(&PLAN, Update::replace(&item(0, n)), &day(1))?;
    transaction.commit()
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_commit_says_truly_whether_it_was_stored() {
    let cluster = Cluster::start();
    let proxy = Proxy::to(&cluster);
    let mut store = orders(&proxy.url).store().unwrap();
    let faults = [
        (COMMIT, Fault::CutAfter, true),
        (COMMIT, Fault::CutBefore, false),
        (COMMIT, Fault::HalfOpen, false),
        (COPY_DATA, Fault::CutAfter, false),
        (COPY_DATA, Fault::HalfOpen, false),
        (b"for no key update\0", Fault::HalfOpen, true),
    ];
    for (n, (statement, fault, is_stored)) in (1..).zip(faults) {
        proxy.fail_at(statement, fault);
        let committed = update(&mut store, n).map_err(|error| error.kind());
        assert!(proxy.has_failed());
        let count = cluster.sql("select count(*) from cdl.events");
        if is_stored {
            assert_eq!((committed, count), (Ok(()), n.to_string()), "{fault:?}");
        } else {
            let expected = (Err(ErrorKind::Storage), (n - 1).to_string());
            assert_eq!((committed, count), expected, "{fault:?}");
            update(&mut store, n).unwrap();
        }
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_run_goes_on_after_the_server_has_crashed() {
    let cluster = Cluster::start();
    let mut store = orders(&cluster.url()).store().unwrap();
    let receiver = Receiver::default();
    let mut delivery = store.delivery(Box::new(receiver.clone())).unwrap();
    for n in 1..=2 {
        assert_eq!(apply(&mut store, 2, n).events, 2);
        cluster.restart();
        delivery.finish().unwrap();
    }
    assert_eq!(receiver.got(), [1, 2, 3, 4]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_worker_that_froze_in_a_copy_loses_its_state_and_can_change_nothing() {
    let cluster = Cluster::start();
    let proxy = Proxy::to(&cluster);
    let mut frozen = orders(&proxy.url).store().unwrap();
    let receiver = Receiver::default();
    let mut delivery = frozen.delivery(Box::new(receiver.clone())).unwrap();
    apply(&mut frozen, 2, 1);
    proxy.fail_at(COPY_DATA, Fault::Freeze);
    let mut next = thread::scope(|scope| {
        let committing = scope.spawn(|| update(&mut frozen, 2));
        while !proxy.has_failed() {
            thread::yield_now();
        }
        let next = orders(&cluster.url()).store();
        proxy.thaw();
        assert!(committing.join().unwrap().is_err());
        next.unwrap()
    });
    assert_eq!(
        update(&mut frozen, 2).unwrap_err().kind(),
        ErrorKind::LeaseLost
    );
    assert_eq!(delivery.step().unwrap_err().kind(), ErrorKind::LeaseLost);
    assert!(receiver.got().is_empty());

    // Its old requests may have gone to others since.
    let mut guest = orders(&cluster.url()).guest_store().unwrap();
    update(&mut guest, 2).unwrap();
    cluster.sql("update cdl.workers set woke = now() + interval '1 hour'");
    assert_eq!(
        update(&mut guest, 3).unwrap_err().kind(),
        ErrorKind::Storage
    );

    update(&mut next, 3).unwrap();
    assert_eq!(read(&next.log().unwrap(), 0, |it| it.seq()), [1, 2, 3, 4]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_server_that_has_lost_commits_ends_the_run() {
    let cluster = Cluster::start();
    let mut store = orders(&cluster.url()).store().unwrap();
    update(&mut store, 1).unwrap();
    cluster.sql("update cdl.states set revision = revision - 1");
    assert_eq!(
        update(&mut store, 2).unwrap_err().kind(),
        ErrorKind::LeaseLost
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_poll_reads_little_more_than_what_changed() {
    let cluster = Cluster::start();
    let proxy = Proxy::to(&cluster);
    let mut store = orders(&proxy.url).store().unwrap();
    let traffic = [0, 1, 2, 3].map(|changed| {
        let snapshot = items((0..10_000).map(|id| (id, usize::from(id < changed))));
        store
            .apply(&PLAN, Snapshot::new(&snapshot), &day(1))
            .unwrap();
        proxy.take_traffic()
    });
    assert!(traffic[3] * 10 < traffic[1], "{traffic:?}");
}

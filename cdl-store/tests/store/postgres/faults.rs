//! Connections that are lost, servers that crash and workers that freeze.

use std::net::TcpListener;
use std::thread;
use std::time::Duration;

use cdl_eval::{Snapshot, Update};
use cdl_store::{Error, ErrorKind, Store};

use super::cluster::{Cluster, url_at};
use super::proxy::{Fault, Proxy};
use super::{orders, wait_until};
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
    wait_until("the news", || {
        update(&mut frozen, 2).unwrap_err().kind() == ErrorKind::LeaseLost
    });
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

#[test]
#[ignore = "needs PostgreSQL"]
fn nothing_waits_for_a_server_that_has_been_silent_for_a_lease() {
    let cluster = Cluster::start();
    let proxy = Proxy::to(&cluster);
    let mut store = orders(&proxy.url).store().unwrap();
    proxy.fail_at(COPY_DATA, Fault::Freeze);
    let failing = thread::spawn(move || {
        let errors = [update(&mut store, 1), store.summary().map(drop)];
        (store, errors.map(|it| it.unwrap_err().kind()))
    });
    wait_until("both to fail", || failing.is_finished());
    let (mut store, errors) = failing.join().unwrap();
    assert_eq!(errors, [ErrorKind::Storage; 2]);
    proxy.thaw();
    wait_until("a commit", || update(&mut store, 1).is_ok());
    assert_eq!(cluster.sql("select count(*) from cdl.events"), "1");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn leases_are_renewed_where_a_login_takes_longer_than_a_round() {
    let cluster = Cluster::start();
    let proxy = Proxy::to(&cluster);
    let _store = orders(&proxy.url).store().unwrap();
    proxy.delay_logins(Duration::from_millis(5200));
    cluster.restart();
    let is_seen = "select seen > pg_postmaster_start_time() from cdl.workers";
    wait_until("a renewal", || cluster.sql(is_seen) == "t");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_worker_that_froze_in_a_commit_hours_ago_is_in_no_ones_way_and_knows_it() {
    let cluster = Cluster::start();
    let proxy = Proxy::to(&cluster);
    let mut frozen = orders(&proxy.url).store().unwrap();
    update(&mut frozen, 1).unwrap();
    proxy.fail_at(COMMIT, Fault::Freeze);
    thread::scope(|scope| {
        scope.spawn(|| update(&mut frozen, 2));
        wait_until("the freeze", || proxy.has_failed());
        cluster.sql("update cdl.workers set seen = now() - interval '2 hours'");
        let next = orders(&cluster.url()).store();
        proxy.thaw();
        update(&mut next.unwrap(), 3).unwrap();
    });
    wait_until("its row", || {
        cluster.sql("select count(woke) from cdl.workers") == "1"
    });
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_transaction_may_idle_and_a_database_that_takes_no_writes_shows_at_the_start() {
    let cluster = Cluster::start();
    cluster.sql("alter database postgres set idle_in_transaction_session_timeout = '300ms'");
    let mut store = orders(&cluster.url()).store().unwrap();
    let slow = store.commit_alone(|it| {
        thread::sleep(Duration::from_millis(600));
        it.update(&PLAN, Update::replace(&item(0, 1)), &day(1))
    });
    assert_eq!(slow.unwrap().events, 1);

    cluster.sql("alter database postgres set default_transaction_read_only = on");
    let error = orders(&cluster.url()).guest_store().unwrap_err();
    assert!(error.message().contains("read-only"), "{error}");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_read_of_large_events_fetches_little_more_than_its_batch() {
    let cluster = Cluster::start();
    let proxy = Proxy::to(&cluster);
    let place = orders(&proxy.url);
    apply(&mut place.store().unwrap(), 200, 1);
    cluster.sql(
        "update cdl.events set data = (select to_json(string_agg(md5(n::text), ''))
         from generate_series(1, 8000) n) where seq > 100",
    );
    let log = place.log().unwrap();
    proxy.take_traffic();
    assert!(log.read(0).unwrap().is_full());
    let traffic = proxy.take_traffic();
    assert!(traffic < 8 << 20, "{traffic}");
    assert_eq!(read(&log, 0, |it| it.seq()), Vec::from_iter(1..=200));
}

#[test]
fn captures_share_one_wait_for_a_server_that_is_silent_from_the_start() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let place = orders(&url_at(listener.local_addr().unwrap().port()));
    thread::spawn(move || {
        let _unanswered = listener.accept();
        drop(listener);
        thread::sleep(Duration::from_millis(1100));
    });
    // A second try would be refused, and say so.
    let [first, second] = [(); 2].map(|()| place.log().unwrap_err().to_string());
    assert_eq!(first, second);
}

//! Who has a state.

use std::sync::mpsc;

use cdl_eval::Update;
use cdl_store::postgres::Database;
use cdl_store::{ErrorKind, Store};

use super::cluster::Cluster;
use super::orders;
use crate::support::{PLAN, apply, day, item};

#[test]
#[ignore = "needs PostgreSQL"]
fn one_run_at_a_time_has_a_state_and_others_see_how_it_stands() {
    let cluster = Cluster::start();
    let (first, second) = (orders(&cluster.url()), orders(&cluster.url()));
    let store = first.store().unwrap();
    let run = store.begin_live_run().unwrap();
    for rival in [&first, &second] {
        assert_eq!(rival.store().unwrap_err().kind(), ErrorKind::Locked);
    }
    let is_running = || {
        second
            .log()
            .unwrap()
            .status()
            .unwrap()
            .live_run
            .map(|it| it.is_running)
    };
    assert_eq!(is_running(), Some(true));
    run.end();
    drop(store);
    assert_eq!(is_running(), None);
    apply(&mut second.store().unwrap(), 1, 1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_new_worker_gets_its_share_once_the_holder_lets_go() {
    let cluster = Cluster::start();
    let claims = || {
        let database = Database::new(&cluster.url()).unwrap();
        ["Archive", "Orders"].map(|name| database.place(name).claim().unwrap())
    };
    pollster::block_on(async {
        let [kept, given] = claims();
        kept.granted().await.unwrap();
        let mut store = given.granted().await.unwrap();
        let [_waiting, taken] = claims();
        given.recalled().await;
        apply(&mut store, 1, 1);
        given.release().await;
        assert_eq!(apply(&mut taken.granted().await.unwrap(), 2, 1).events, 1);
        assert_eq!(store.summary().unwrap_err().kind(), ErrorKind::LeaseLost);
        assert_eq!(
            cluster.sql("select count(distinct holder) from cdl.leases"),
            "2"
        );
    });
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_guest_commits_only_on_the_head_that_it_read() {
    let cluster = Cluster::start();
    let [mut first, mut second]: [Store; 2] =
        [(); 2].map(|()| orders(&cluster.url()).guest_store().unwrap());
    let item = item(0, 1);
    let mut transaction = first.begin();
    transaction
        .update(&PLAN, Update::replace(&item), &day(1))
        .unwrap();
    apply(&mut second, 1, 1);
    assert!(transaction.commit().unwrap_err().is_stale());
    let again = first.commit_alone(|it| it.update(&PLAN, Update::replace(&item), &day(1)));
    assert_eq!(again.unwrap().events, 0);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_holder_is_woken_for_events_that_came_before_it_listened() {
    let cluster = Cluster::start();
    let place = orders(&cluster.url());
    let holder = place.store().unwrap();
    apply(&mut place.guest_store().unwrap(), 1, 1);
    let (wake, woken) = mpsc::channel();
    holder.on_events_of_others(move || _ = wake.send(()));
    assert!(woken.try_recv().is_ok());
}

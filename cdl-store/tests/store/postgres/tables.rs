//! What people see in the schema `cdl`, and shards.

use std::thread;

use cdl_eval::{Snapshot, Update};
use cdl_store::postgres::Database;
use cdl_store::{Error, ErrorKind, Store};

use super::cluster::Cluster;
use super::orders;
use crate::support::{PLAN, apply, day, item, items, read};

#[test]
#[ignore = "needs PostgreSQL"]
fn workers_that_start_at_once_make_the_tables_once() {
    let cluster = Cluster::start();
    let url = cluster.url();
    assert_eq!(orders(&url).log().unwrap_err().kind(), ErrorKind::Missing);
    apply(&mut orders(&url).dry_run().unwrap(), 1, 1);
    assert_eq!(cluster.sql("select to_regnamespace('cdl')"), "");
    thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| orders(&url).guest_store().unwrap());
        }
    });
    assert_eq!(cluster.sql("select count(*) from cdl.states"), "1");
    cluster.sql("insert into cdl.migrations values (2)");
    assert_eq!(orders(&url).store().unwrap_err().kind(), ErrorKind::Newer);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn events_are_plain_rows_which_only_pruning_may_delete() {
    let cluster = Cluster::start();
    let place = orders(&cluster.url());
    apply(&mut place.store().unwrap(), 2, 5);
    let id = read(&place.log().unwrap(), 1, |it| it.id().unwrap())[0];
    let select = "select capture, shard, seq, id, type, key, occurred = '2026-01-05T00:00Z', tags,
        data->>'now' from cdl.events where seq = 2";
    assert_eq!(
        cluster.sql(select),
        format!("Orders|0|2|{id}|Seen|order-1|t|[]|5")
    );

    let mut trial = place.dry_run().unwrap();
    let snapshot = items([(0, 5), (1, 6)]);
    trial
        .apply(&PLAN, Snapshot::new(&snapshot), &day(6))
        .unwrap();
    assert_eq!(
        read(&trial.log().unwrap(), 0, |it| (it.seq(), it.id())),
        [(3, None)]
    );

    cluster.sql("delete from cdl.events where seq = 1");
    let log = place.log().unwrap();
    assert_eq!(log.read(0).unwrap_err().kind(), ErrorKind::Damaged);
    assert_eq!(log.verify().unwrap_err().kind(), ErrorKind::Damaged);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_key_in_a_second_shard_stops_the_capture_until_it_is_dropped() {
    let cluster = Cluster::start();
    let database = Database::new(&cluster.url()).unwrap();
    let take = |store: &mut Store, update: Update<'_>| -> Result<(), Error> {
        store.commit_alone(|it| it.update(&PLAN, update, &day(1)).map(drop))
    };
    let (zero, one) = (item(0, 1), item(1, 1));
    for way in ["replaced", "removed", "raced"] {
        let shards = database.shards("Orders", 2);
        let [mut first, mut second] = [0, 1].map(|at| shards[at].store().unwrap());
        take(&mut second, Update::replace(&one)).unwrap();
        let shard = read(&second.log().unwrap(), 0, |it| (it.seq(), it.shard()));
        assert_eq!(shard, [(1, Some(1))]);
        let mut racing = second.begin();
        racing
            .update(&PLAN, Update::replace(&zero), &day(1))
            .unwrap();
        take(&mut first, Update::replace(&zero)).unwrap();
        let stray = match way {
            "raced" => racing.commit(),
            _ => {
                drop(racing);
                let removal = (way == "removed").then(|| Update::remove_key("order-0"));
                take(&mut second, removal.unwrap_or(Update::replace(&zero)))
            }
        };
        for error in [stray, first.check(&PLAN, &day(1))].map(Result::unwrap_err) {
            assert_eq!(error.code(), "state.key_in_two_shards", "{way}");
            assert!(error.hint().unwrap().contains("new baseline"));
        }
        assert_eq!(cluster.sql("select count(*) from cdl.events"), "2");
        let unsplit = database.place("Orders").store();
        assert_eq!(unsplit.unwrap_err().kind(), ErrorKind::Shards);
        cluster.sql("select cdl.drop_capture('Orders')");
    }
}

#[test]
fn other_ways_to_name_a_database_are_not_taken_for_files() {
    for text in [
        "host=db user=cdl password=hunter2",
        "Host=db;Username=cdl;Password=hunter2",
        "dbname=events",
        "postgres:/cdl:hunter2@db/events",
    ] {
        assert!(Database::is_url(text), "{text}");
        let error = Database::new(text).unwrap_err();
        assert!(!error.to_string().contains("hunter2"), "{error}");
    }
    for path in ["postgres.db", "host=a/orders.db", "C://states/orders.db"] {
        assert!(!Database::is_url(path), "{path}");
    }
}

//! Commits that come in many parts, and what commits with them.

use cdl_eval::{Snapshot, Update};

use super::Subject;
use crate::support::{PLAN, day, item, large, read};

pub(super) fn a_large_snapshot_is_stored_whole_and_in_order<S: Subject>() {
    let state = S::new();
    let mut store = state.store();
    let mut apply = |text: String| store.apply(&PLAN, Snapshot::new(&text), &day(1)).unwrap();
    assert_eq!(apply(large(0..2000, 1)).events, 2000);
    let shuffled = || (0..2000).map(|at| at * 7 % 2003).filter(|&id| id < 2000);
    let second = apply(large(shuffled(), 2));
    assert_eq!(
        (second.counts.changed, second.counts.removed, second.events),
        (1997, 3, 2000)
    );
    assert_eq!(apply(large(shuffled(), 2)).counts.parsed, 0);

    let log = state.log();
    log.verify().unwrap();
    let seen = read(&log, 0, |event| (event.seq(), event.key().to_owned()));
    let expected = (1..).zip((0..2000).chain(shuffled()).map(|id| format!("order-{id}")));
    assert!(seen.len() == 4000 && seen.into_iter().zip(expected).all(|(a, b)| a == b));
}

pub(super) fn an_update_sees_the_large_snapshot_before_it_and_leaves_the_index<S: Subject>() {
    let state = S::new();
    let (mut store, text) = (state.store(), large(0..2000, 1));
    let mut transaction = store.begin();
    transaction
        .snapshot(&PLAN, Snapshot::new(&text), &day(1))
        .unwrap();
    let changed = transaction.update(&PLAN, Update::replace(&item(1999, 2)), &day(1));
    assert_eq!(changed.unwrap().counts.changed, 1);
    transaction.commit().unwrap();
    let again = store.apply(&PLAN, Snapshot::new(&text), &day(2)).unwrap();
    assert_eq!(
        (again.counts.parsed, again.counts.stale, again.events),
        (1, 1, 0)
    );
}

pub(super) fn the_index_survives_many_updates_in_one_commit<S: Subject>() {
    let state = S::new();
    let (mut store, text) = (state.store(), large(0..2000, 1));
    store.apply(&PLAN, Snapshot::new(&text), &day(1)).unwrap();
    let mut transaction = store.begin();
    for id in (0..2000).step_by(40) {
        (transaction.update(&PLAN, Update::replace(&item(id, 2)), &day(1))).unwrap();
    }
    transaction.commit().unwrap();
    let again = store.apply(&PLAN, Snapshot::new(&text), &day(2)).unwrap();
    assert_eq!((again.counts.parsed, again.events), (50, 0));
}

pub(super) fn notes_and_inputs_commit_or_vanish_with_their_transaction<S: Subject>() {
    let state = S::new();
    let mut store = state.store();
    for (note, marks, commits) in [
        ("1", [1, 2], true),
        ("2", [3, 4], false),
        ("3", [5, 6], true),
    ] {
        let mut transaction = store.begin();
        transaction.set_note("offset", Some(note));
        transaction.add_inputs(&marks);
        if commits {
            transaction.commit().unwrap();
        }
    }
    assert_eq!(store.note("offset").unwrap().as_deref(), Some("3"));
    assert_eq!(store.inputs().unwrap(), [1, 2, 5, 6]);
    let mut transaction = store.begin();
    transaction.set_note("offset", None);
    transaction.clear_inputs();
    transaction.add_inputs(&[7]);
    transaction.commit().unwrap();
    assert_eq!(
        (store.note("offset").unwrap(), store.inputs().unwrap()),
        (None, vec![7])
    );
}

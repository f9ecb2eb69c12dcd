//! A store gives the same events as the state in memory, whatever is done to both.

use std::collections::BTreeMap;

use cdl_eval::{MemoryState, Observation, Snapshot, Update};
use cdl_store::{Error, Outcome, Transaction};

use super::Subject;
use crate::support::{PLAN, Random, apply, brief, day, item, items, read};

#[derive(Clone, Default)]
struct Model {
    state: MemoryState,
    events: Vec<String>,
    source: BTreeMap<usize, usize>,
}

impl Model {
    fn compare(
        &mut self,
        own: Result<Observation, cdl_eval::Error>,
        stored: Result<Outcome, Error>,
    ) {
        match (own, stored) {
            (Ok(own), Ok(stored)) => {
                assert_eq!(
                    (own.counts, own.events.len() as u64),
                    (stored.counts, stored.events)
                );
                self.events
                    .extend(own.events.iter().map(ToString::to_string));
                self.state.apply(own.delta).unwrap();
            }
            (own, stored) => assert_eq!(own.unwrap_err().code(), stored.unwrap_err().code()),
        }
    }

    fn snapshot(&mut self, transaction: &mut Transaction<'_>, random: &mut Random, ids: usize) {
        let changes = [1, 10, ids / 3, ids * 2][random.below(4)];
        for _ in 0..changes {
            self.source.insert(random.below(ids), random.below(50));
        }
        let first = random.below(ids);
        let gone = first..first + [0, 3, ids / 2][random.below(3)];
        self.source.retain(|id, _| !gone.contains(id));
        let text = items(self.source.iter().map(|(&id, &n)| (id, n)));
        let own = PLAN.observe(&self.state, Snapshot::new(&text), &day(1));
        self.compare(
            own,
            transaction.snapshot(&PLAN, Snapshot::new(&text), &day(1)),
        );
    }

    fn update(&mut self, transaction: &mut Transaction<'_>, random: &mut Random, ids: usize) {
        let among = [5, ids][random.below(2)];
        let text = item(random.below(among), random.below(50));
        let update = match random.below(8) {
            0 => Update::replace(&text[1..]),
            1 | 2 => Update::remove(&text),
            3 => Update::merge(&text),
            _ => Update::replace(&text),
        };
        let own = PLAN.observe_update(&self.state, update, &day(1));
        self.compare(own, transaction.update(&PLAN, update, &day(1)));
    }
}

pub(super) fn any_history_gives_the_events_of_the_state_in_memory<S: Subject>() {
    for (seed, ids) in [(1, 8), (2, 300), (3, 700), (4, 2500)] {
        let (state, mut random, mut model) = (S::new(), Random(seed), Model::default());
        for _ in 0..25 {
            let (mut store, before) = (state.store(), model.clone());
            let mut transaction = store.begin();
            for _ in 0..=random.below(3) {
                match random.below(2) {
                    0 => model.snapshot(&mut transaction, &mut random, ids),
                    _ => (0..30).for_each(|_| model.update(&mut transaction, &mut random, ids)),
                }
            }
            match random.below(6) {
                0 => model = before,
                _ => transaction.commit().unwrap(),
            }
        }
        let log = state.log();
        log.verify().unwrap();
        assert!(read(&log, 0, brief) == model.events, "seed {seed}");
        assert!(
            read(&log, 0, |event| event.seq())
                .into_iter()
                .eq(1..=model.events.len() as u64)
        );
    }
}

pub(super) fn an_observation_of_an_older_state_is_not_accepted<S: Subject>() {
    let state = S::new();
    let mut store = state.store();
    let observation = store
        .observe(&PLAN, Snapshot::new(&items([(1, 1)])), &day(1))
        .unwrap();
    apply(&mut store, 2, 1);
    let error = store
        .begin()
        .accept(observation, day(1).occurred())
        .unwrap_err();
    assert_eq!(error.code(), "state.stale_delta");
}

pub(super) fn a_refusal_stands_until_a_good_snapshot<S: Subject>() {
    let state = S::new();
    let (mut store, log) = (state.store(), state.log());
    apply(&mut store, 2, 1);
    store
        .apply(&PLAN, Snapshot::new("[{"), &day(2))
        .unwrap_err();
    let status = log.status().unwrap();
    assert!(!status.is_healthy());
    assert_eq!(status.last_refusal.unwrap().code, "snapshot.unreadable");
    assert_eq!(status.last_good.unwrap().at, day(1).occurred());

    let mut transaction = store.begin();
    transaction.record_unchanged(day(3).occurred());
    transaction.commit().unwrap();
    let status = log.status().unwrap();
    assert!(status.is_healthy());
    assert_eq!(status.last_refusal.unwrap().at, day(2).occurred());
}

pub(super) fn bad_messages_are_kept_until_they_are_pruned<S: Subject>() {
    let state = S::new();
    let (mut store, log) = (state.store(), state.log());
    let mut transaction = store.begin();
    transaction.keep_bad_message(day(1).occurred(), "4", "not JSON", b"\xff");
    transaction.keep_bad_message(day(3).occurred(), "9", "no key", b"{}");
    transaction.commit().unwrap();
    let bodies = || {
        log.bad_messages()
            .map(|message| message.unwrap().body)
            .collect::<Vec<_>>()
    };
    assert_eq!(bodies(), [&b"\xff"[..], b"{}"]);
    let status = log.status().unwrap();
    assert_eq!(
        (
            status.bad_messages,
            &*status.last_bad_message.unwrap().cause
        ),
        (2, "no key")
    );

    assert_eq!(log.prune(day(2).occurred()).unwrap().bad_messages, 1);
    assert_eq!(bodies(), [b"{}"]);
}

pub(super) fn keys_may_be_long_or_hold_a_nul<S: Subject>() {
    let long = crate::support::items((0..40).map(|id| (id, 1))).replace('"', "");
    let keys = [
        "a\0b".into(),
        "a\u{fffd}b".into(),
        format!("{long}1"),
        format!("{long}2"),
    ];
    let state = S::new();
    let mut store = state.store();
    for (n, expected) in [(2, 1), (3, 1), (1, 0)] {
        for key in &keys {
            let item = serde_json::json!({"id": key, "n": [n, "\0"], "rev": n}).to_string();
            let mut transaction = store.begin();
            let outcome = transaction.update(&PLAN, Update::replace(&item), &day(1));
            assert_eq!(outcome.unwrap().events, expected);
            transaction.commit().unwrap();
        }
    }
    let events = read(&state.log(), 4, |it| {
        (it.key().to_owned(), it.data_json().to_owned())
    });
    let data = r#"{"now":[3,"\u0000"],"was":[2,"\u0000"]}"#;
    assert!(events == keys.map(|key| (key, data.to_owned())));
}

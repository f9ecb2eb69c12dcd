//! How an observation reads a state, and hands its changes over.

use std::borrow::Cow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use cdl_eval::*;

use crate::feed::*;

fn items(ids: impl IntoIterator<Item = usize>, price: impl Fn(usize) -> usize) -> String {
    let items: Vec<_> = ids
        .into_iter()
        .map(|id| format!(r#"{{"id":{id},"price":{}}}"#, price(id)))
        .collect();
    format!("[{}]", items.join(","))
}

#[derive(Default)]
struct AsBytes(Vec<Vec<u8>>);

impl Staging for AsBytes {
    fn push(&mut self, batch: Batch) -> Result<(), StateError> {
        let mut bytes = Vec::new();
        batch.write(&mut bytes);
        self.0.push(bytes);
        Ok(())
    }

    fn get(&mut self, number: usize) -> Result<Cow<'_, Batch>, StateError> {
        let bytes = &self.0[number];
        assert!(Batch::read(&bytes[..bytes.len() - 1]).is_none());
        Ok(Cow::Owned(Batch::read(bytes).unwrap()))
    }
}

#[test]
fn parts_from_any_staging_add_up_to_the_observation() {
    let mut whole = Feed::new(&shop("file", &[]));
    let mut state = MemoryState::new();
    for (ids, step) in [
        (0..40_000, 1),
        (100..40_100, 1000),
        (100..40_100, 7),
        (9000..50_000, 3),
    ] {
        let text = items(ids.clone().chain(ids.take(50)), |id| id / step);
        let staged = whole
            .plan
            .stage(
                &state,
                Snapshot::new(&text),
                &whole.context.clone().with_threads(3),
                AsBytes::default(),
            )
            .unwrap();
        let (counts, mut events) = (staged.counts, Vec::new());
        for part in staged.parts() {
            let (more, delta) = part.unwrap();
            assert!(
                delta
                    .index_block()
                    .is_none_or(|block| block.len() < 2 << 20)
            );
            events.extend(more.iter().map(Event::to_string));
            state.apply(delta).unwrap();
        }
        assert!(events == whole.next(&text));
        assert_eq!(counts, whole.counts());
    }
}

#[test]
fn the_index_survives_updates() {
    let mut feed = Feed::new(&shop("webhook", &[])).after(&items(0..500, |_| 1));
    for round in 0..3 {
        feed.update(Update::replace(
            r#"[{"id":7,"price":2},{"id":900},{"id":901}]"#,
        ));
        feed.update(Update::remove(r#"[{"id":8},{"id":901}]"#));
        let events = feed.next(items(0..500, |_| 1));
        assert_eq!(
            events,
            [r#"Priced 7 {"now":1}"#, "Came 8 {}", "Went 900 {}"],
            "{round}"
        );
        assert_eq!(feed.counts().parsed, 2);
        assert_eq!(
            (feed.next(items(0..500, |_| 1)).len(), feed.counts().parsed),
            (0, 0)
        );
    }
}

#[test]
fn the_index_is_dropped_once_updates_outweigh_it() {
    let mut feed = Feed::new(&shop("webhook", &[])).after(&items(0..100, |_| 0));
    for price in 1..30 {
        feed.update(Update::replace(&items(0..100, |_| price)));
    }
    assert!(feed.state.index().unwrap().is_empty());
    assert_eq!(feed.next(items(0..100, |id| 29 + id / 99)).len(), 1);
}

/// Counts the calls, and lets another writer commit before the first read of a record.
struct Watched {
    state: Mutex<MemoryState>,
    calls: AtomicUsize,
    rival: Mutex<Option<Delta>>,
}

impl Watched {
    fn new(state: &MemoryState, rival: Option<Delta>) -> Self {
        Watched {
            state: Mutex::new(state.clone()),
            calls: AtomicUsize::new(0),
            rival: Mutex::new(rival),
        }
    }

    fn call<T>(&self, ask: impl FnOnce(&MemoryState) -> T) -> T {
        self.calls.fetch_add(1, Ordering::Relaxed);
        ask(&self.state.lock().unwrap())
    }
}

impl State for Watched {
    fn head(&self) -> Result<Option<String>, StateError> {
        self.call(State::head)
    }
    fn read(&self, ids: &[ItemId], each: &mut dyn FnMut(ItemId, &[u8])) -> Result<(), StateError> {
        if let Some(delta) = self.rival.lock().unwrap().take() {
            self.state.lock().unwrap().apply(delta)?;
        }
        self.call(|state| state.read(ids, each))
    }
    fn find(&self, key: &str) -> Result<Option<ItemId>, StateError> {
        self.call(|state| state.find(key))
    }
    fn find_all(&self, keys: &[&str]) -> Result<Vec<Option<ItemId>>, StateError> {
        self.call(|state| state.find_all(keys))
    }
    fn ids(&self) -> Result<Vec<ItemId>, StateError> {
        self.call(State::ids)
    }
    fn index(&self) -> Result<Vec<Cow<'_, [u8]>>, StateError> {
        self.call(|state| {
            Ok(state
                .index()?
                .into_iter()
                .map(|block| block.into_owned().into())
                .collect())
        })
    }
    fn version(&self, key: &str) -> Result<Option<String>, StateError> {
        self.call(|state| state.version(key))
    }
    fn versions(&self, keys: &[&str]) -> Result<Vec<Option<String>>, StateError> {
        self.call(|state| state.versions(keys))
    }
}

#[test]
fn an_update_of_many_items_asks_the_state_a_few_times() {
    let feed = Feed::new(&shop("webhook", &["version price"])).after(&items(0..500, |_| 1));
    let state = Watched::new(&feed.state, None);
    let seen = feed
        .plan
        .observe_update(
            &state,
            Update::replace(&items(0..500, |id| 1 + id % 2)),
            &feed.context,
        )
        .unwrap();
    assert_eq!((seen.events.len(), state.calls.into_inner()), (250, 4));
}

#[test]
fn a_commit_that_races_a_read_is_a_stale_delta() {
    let feed = Feed::new(&shop("webhook", &[])).after(&items(0..3, |_| 1));
    let racing = || {
        Watched::new(
            &feed.state,
            Some(
                feed.plan
                    .observe_update(&feed.state, Update::remove_key("1"), &feed.context)
                    .unwrap()
                    .delta,
            ),
        )
    };
    let text = items(0..3, |_| 2);
    assert_eq!(
        feed.plan
            .observe(&racing(), Snapshot::new(&text), &feed.context)
            .unwrap_err()
            .kind(),
        ErrorKind::StaleDelta
    );
    assert_eq!(
        feed.plan
            .observe_update(&racing(), Update::replace(&text), &feed.context)
            .unwrap_err()
            .kind(),
        ErrorKind::StaleDelta
    );
}

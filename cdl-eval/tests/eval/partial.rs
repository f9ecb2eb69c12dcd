//! Observing with only the part of a state that was fetched.

use cdl_eval::*;

use crate::feed::{Feed, shop};

/// One query of a database.
fn fetch(whole: &MemoryState, needs: &Needs, part: &mut PartialState) {
    let by_key = needs.keys.iter().filter_map(|key| whole.find(key).unwrap());
    let mut ids: Vec<_> = by_key.chain(needs.ids.iter().copied()).collect();
    if needs.all_items {
        ids = whole.ids().unwrap();
    }
    let mut items = Vec::new();
    whole
        .read(&ids, &mut |id, record| items.push((id, record.to_vec())))
        .unwrap();
    let version = |key: &String| Some((key.clone(), whole.version(key).unwrap()?));
    let versions = needs.keys.iter().filter_map(version);
    part.fill(needs, whole.head().unwrap(), items, versions)
        .unwrap();
}

/// Checks that a part gives what the whole state does, applies it, and counts the queries.
fn queries(
    feed: &mut Feed,
    mut needs: Needs,
    observe: impl Fn(&Feed, &dyn State) -> Result<Observation, Error>,
) -> usize {
    let mut part = PartialState::new();
    for count in 1..20 {
        fetch(&feed.state, &needs, &mut part);
        match observe(feed, &part) {
            Err(error) => needs = error.needs().unwrap().clone(),
            Ok(seen) => {
                let expected = observe(feed, &feed.state).unwrap();
                assert_eq!(
                    (&seen.events, seen.counts),
                    (&expected.events, expected.counts)
                );
                assert_eq!(seen.delta.head(), expected.delta.head());
                assert_eq!(seen.delta.base(), feed.state.head().unwrap().as_deref());
                feed.apply(Ok(seen));
                return count;
            }
        }
    }
    panic!("it keeps asking for {needs:?}");
}

fn update(feed: &mut Feed, body: &str) -> usize {
    take(feed, None, Update::replace(body))
}

fn take(feed: &mut Feed, head: Option<&str>, update: Update<'_>) -> usize {
    let needs = (feed.plan.needs_with_head(head, update, &feed.context)).unwrap();
    queries(feed, needs, |feed, state| {
        feed.plan.observe_update(state, update, &feed.context)
    })
}

#[test]
fn one_query_serves_an_update_and_its_retry() {
    let mut feed =
        Feed::new(&shop("webhook", &["version v"])).after(r#"[{"id":1,"v":1,"price":1}]"#);
    let body = r#"[{"id":1,"v":2,"price":2},{"id":2,"v":1,"price":5}]"#;
    assert_eq!((update(&mut feed, body), feed.counts().changed), (1, 1));
    assert_eq!((update(&mut feed, body), feed.counts().stale), (1, 2));
    assert_eq!(update(&mut feed, r#"{"id":1,"v":2,"price":3}"#), 2);
}

#[test]
fn timers_ask_for_the_rest() {
    let timed = |wait| format!("  key id\n  append Late\n    when `price > 0` for {wait}");
    let mut feed = Feed::new(&timed("9d")).after(r#"[{"id":1,"price":1}]"#);
    update(&mut feed, r#"{"id":2,"price":1}"#);
    feed.plan = crate::feed::plan(&timed("1d"));
    update(&mut feed, r#"{"id":3,"price":1}"#);
    feed.context = Context::at("2026-01-07T00:00:00Z".parse().unwrap());
    queries(&mut feed, Needs::default(), |feed, state| {
        feed.plan.pass_time(state, &feed.context)
    });
    assert_eq!(feed.last.unwrap().events.len(), 3);
}

#[test]
fn what_was_not_fetched_is_never_absent() {
    let mut feed = Feed::new(&shop("webhook", &[])).after(r#"[{"id":1},{"id":2}]"#);
    let (plan, context) = (feed.plan.clone(), feed.context.clone());
    let [first, second] = ["1", "2"].map(Update::remove_key);
    let lacks = |part: &PartialState, update| {
        let error = plan.observe_update(part, update, &context).unwrap_err();
        assert!(error.kind() == ErrorKind::NotFetched && !error.is_refusal());
        error.needs().unwrap().clone()
    };
    let mut part = PartialState::new();
    assert_eq!(lacks(&part, first), Needs::default());
    fetch(
        &feed.state,
        &plan.needs(first, &context).unwrap(),
        &mut part,
    );
    let needs = lacks(&part, second);
    assert_eq!(needs.keys, ["2"]);

    // Another writer comes between two queries.
    feed.update(first);
    fetch(&feed.state, &needs, &mut part);
    assert_eq!(lacks(&part, first).keys, ["1"]);
}

#[test]
fn with_an_old_head_one_query_serves_each_content_at_a_version() {
    let mut feed =
        Feed::new(&shop("webhook", &["version v"])).after(r#"[{"id":1,"v":1,"price":1}]"#);
    let head = feed.state.head().unwrap();
    for (version, price, stale) in [("2", 2, 0), ("2.0", 3, 0), ("2", 4, 0), ("2.0", 3, 1)] {
        let body = format!(r#"{{"id":1,"v":{version},"price":{price}}}"#);
        let queries = take(&mut feed, head.as_deref(), Update::replace(&body));
        assert_eq!((queries, feed.counts().stale), (1, stale), "{body}");
    }
}

fn cloud_event(id: u32) -> String {
    format!(r#"{{"specversion":"1.0","id":"{id}","type":"T","subject":"a","data":{{"n":{id}}}}}"#)
}

const EVENTS: &str =
    "  source events\n    from T\n  key $eventSourceId\n  append Seen\n    n = $.n";

#[test]
fn the_first_cloud_event_of_a_state_needs_only_its_key() {
    let (feed, body) = (Feed::new(EVENTS), cloud_event(1));
    let (update, mut part) = (Update::cloud_event(&body), PartialState::new());
    let needs = feed.plan.needs(update, &feed.context).unwrap();
    fetch(&feed.state, &needs, &mut part);
    let seen = feed.plan.observe_update(&part, update, &feed.context);
    assert_eq!(
        (needs.keys, seen.unwrap().events.len()),
        (vec!["a".into()], 1)
    );
}

#[test]
fn a_cloud_event_takes_one_query_with_a_head_and_two_without() {
    let mut feed = Feed::new(&format!("{EVENTS}\n  append Late\n    when `n > 1` for 1d"));
    feed.update(Update::cloud_event(&cloud_event(2)));
    let head = feed.state.head().unwrap();
    for (head, id, expected) in [
        (head.as_deref(), 1, (1, 0)),
        (head.as_deref(), 2, (1, 1)),
        (None, 3, (2, 0)),
        (None, 1, (2, 1)),
    ] {
        let queries = take(&mut feed, head, Update::cloud_event(&cloud_event(id)));
        assert_eq!((queries, feed.counts().stale), expected, "{id}");
    }
}

#[test]
fn timers_and_held_items_come_with_the_first_query_until_the_timers_are_many() {
    let text =
        "  source api\n    on_invalid hold\n  key id\n  append Late\n    when `price > 0` for 1d";
    for (count, is_one_query) in [(300, true), (3000, false)] {
        let items = crate::feed::list(count, |id| match id {
            0 => "{}".to_owned(),
            _ => format!(r#"{{"id":{id},"price":1}}"#),
        });
        let mut feed = Feed::new(text);
        feed.take(Snapshot::new(&items).baseline(true));
        let head = feed.state.head().unwrap();
        let update = Update::replace(r#"[{"id":7,"price":0},{"id":"new","price":1}]"#);
        assert_eq!(take(&mut feed, head.as_deref(), update) == 1, is_one_query);
    }
}

#[test]
fn the_needs_of_a_batch_name_each_key_once() {
    let feed = Feed::new(&shop("webhook", &[]));
    let of = |key| feed.plan.needs(Update::remove_key(key), &feed.context);
    let needs: Result<Needs, _> = ["2", "1", "2"].into_iter().map(of).collect();
    assert_eq!(needs.unwrap().keys, ["1", "2"]);
}

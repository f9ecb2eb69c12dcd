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
    let update = Update::replace(body);
    let needs = feed.plan.needs(update, &feed.context).unwrap();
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

//! `for` and `at`. The simulation tries their histories; these are the edges.

use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering};

use cdl_eval::*;

use crate::feed::*;

const STUCK: &str = "  key id\n  append Stuck\n    when `open` for 2d\n      n = $.n";
const LATE: &str =
    "  key id\n  append Late\n    when `open` at `due | timestamp`\n      n = (n | int)";

fn on(feed: &mut Feed, day: i64) -> &mut Feed {
    let time = context().occurred().as_millis() + day * 86_400_000;
    feed.context = context().with_time(Timestamp::from_millis(time).unwrap());
    feed
}

fn open(ids: std::ops::Range<usize>) -> String {
    list(ids.len(), |at| {
        format!(r#"{{"id":{},"open":true}}"#, ids.start + at)
    })
}

fn compile_error(body: &str) -> &'static str {
    Plan::compile(&capture(body)).unwrap_err().code()
}

#[test]
fn a_timer_that_cannot_work_does_not_compile() {
    let when = |text: &str| compile_error(&format!("  key id\n  append Late\n    when {text}"));
    for text in [
        "`open` at `5`",
        "`open` at `2d`",
        "`open` at `due | upper`",
        "`open` at `$context.occurred + 1d`",
        "`$previous.open` for 1d",
    ] {
        assert_eq!(when(text), "capture.invalid_timer", "{text}");
    }
    let mapped = "  key id\n  map\n    now = $context.occurred\n  append Late\n    when `open` at `now + 1d`";
    assert_eq!(compile_error(mapped), "capture.invalid_timer");
    let keyed = |key: &str| {
        format!(
            "  source events\n    from Used\n  key {key}\n  append Late\n    when `$eventSourceId == \"a\"` for 1d"
        )
    };
    assert_eq!(compile_error(&keyed("id")), "capture.invalid_timer");
    assert!(plan(&keyed("$eventSourceId")).has_timers());
    let child =
        "  key id\n  children lines identified by n\n    append Late\n      when `open` for 1d";
    assert_eq!(compile_error(child), "capture.misplaced_timer");
}

#[test]
fn a_time_that_is_no_timestamp_makes_its_item_invalid() {
    let feed = Feed::new("  key id\n  append Late\n    when `open` at `due`");
    let error = feed.refused(r#"[{"id":1,"open":true,"due":"2026-01-01"}]"#);
    assert_says(
        error,
        ErrorKind::InvalidItems,
        "line 4 of the capture fails: `at` takes a timestamp",
    );
    feed.after(r#"[{"id":1,"open":false,"due":"2026-01-01"},{"id":2,"open":true}]"#);
}

#[test]
fn an_item_is_invalid_if_the_mapping_of_its_timer_would_fail() {
    let item = |open| format!(r#"[{{"id":1,"open":{open},"due":"2026-01-06T00:00:00Z","n":"x"}}]"#);
    let mut feed = Feed::new(LATE);
    assert_eq!(feed.refused(item(true)).kind(), ErrorKind::InvalidItems);
    assert_eq!(feed.next(item(false)), NOTHING);

    let in_text = Feed::new(&LATE.replace("(n | int)", "`${id}: ${n | int}`"));
    assert_eq!(in_text.refused(item(true)).kind(), ErrorKind::InvalidItems);

    // An item that was known before the mapping was written cannot be refused.
    let mut feed = Feed::new(&LATE.replace(" | int", ""));
    assert_eq!(feed.next(item(true)), NOTHING);
    feed.plan = plan(LATE);
    assert_eq!(on(&mut feed, 1).next(item(true)), [r#"Late 1 {"n":null}"#]);
}

#[test]
fn a_mapping_that_reads_the_clock_is_not_tried_early() {
    let mut feed = Feed::new(
        "  key id\n  append Late\n    when `open` for 1d
      n = (10 // (($context.occurred | format_time('1%d') | int) - 105))",
    );
    assert_eq!(feed.next(open(1..2)), NOTHING);
    assert_eq!(on(&mut feed, 2).next(open(1..2)), [r#"Late 1 {"n":5}"#]);
}

#[test]
fn an_edit_starts_a_deadline_that_was_past_and_never_fired() {
    let late = |days: u32| {
        plan(&format!(
            "  key id\n  append Late\n    when `open` at `(due | timestamp) + {days}d`"
        ))
    };
    let items = r#"[{"id":1,"open":true,"due":"2026-01-01T00:00:00Z"},
        {"id":2,"open":true,"due":"2026-01-06T00:00:00Z"}]"#;
    let mut feed = Feed::new("  key id\n  append Gone\n    when removed").after(items);
    feed.plan = late(1);
    assert_eq!(feed.next(items), NOTHING);
    assert_eq!(on(&mut feed, 2).next(items), ["Late 2 {}"]);
    feed.plan = late(30);
    assert_eq!(on(&mut feed, 3).next(items), NOTHING);
    assert_eq!(on(&mut feed, 60).next(items), ["Late 1 {}"]);
}

#[test]
fn an_edit_to_the_map_starts_only_what_has_become_true() {
    let mapped = |least| plan(&format!("  map\n    open = (n > {least})\n{STUCK}"));
    let (mut feed, items) = (Feed::new(STUCK), r#"[{"id":1,"n":9},{"id":2,"n":3}]"#);
    feed.plan = mapped(5);
    feed.next(items);
    feed.plan = mapped(1);
    assert_eq!(on(&mut feed, 1).next(items), NOTHING);
    assert_eq!(on(&mut feed, 2).next(items), [r#"Stuck 1 {"n":9}"#]);
    assert_eq!(on(&mut feed, 3).next(items), [r#"Stuck 2 {"n":3}"#]);
}

#[test]
fn the_timers_of_an_item_that_a_new_ignore_matches_wait() {
    let pass = |feed: &mut Feed| {
        let seen = feed.plan.pass_time(&feed.state, &feed.context);
        feed.apply(seen)
    };
    let items = r#"[{"id":1,"open":true,"n":1},{"id":2,"open":true,"n":2}]"#;
    let mut feed = Feed::new(STUCK);
    assert_eq!(feed.update(Update::replace(items)), NOTHING);
    feed.plan = plan(&format!("  source webhook\n    ignore `n == 1`\n{STUCK}"));
    assert_eq!(pass(on(&mut feed, 2)), [r#"Stuck 2 {"n":2}"#]);
    feed.plan = plan(STUCK);
    assert_eq!(feed.update(Update::replace(items)), NOTHING);
    assert_eq!(pass(on(&mut feed, 3)), [r#"Stuck 1 {"n":1}"#]);
}

#[test]
fn a_timer_follows_a_key_that_loses_its_spaces() {
    let body = "  key id\n  append Stuck\n    when `true` for 2d";
    let mut feed =
        Feed::csv(&format!("  source file\n    spaces keep\n{body}")).after("id,n\n a ,1\n");
    feed.plan = plan(body);
    assert_eq!(on(&mut feed, 1).next("id,n\n a ,1\n"), NOTHING);
    assert_eq!(on(&mut feed, 2).next("id,n\n a ,1\n"), ["Stuck a {}"]);
}

/// Counts the records and versions that are read.
struct Watched<'a>(&'a MemoryState, AtomicUsize);

impl State for Watched<'_> {
    fn head(&self) -> Result<Option<String>, StateError> {
        self.0.head()
    }
    fn read(&self, ids: &[ItemId], each: &mut dyn FnMut(ItemId, &[u8])) -> Result<(), StateError> {
        self.1.fetch_add(ids.len(), Ordering::Relaxed);
        self.0.read(ids, each)
    }
    fn find(&self, key: &str) -> Result<Option<ItemId>, StateError> {
        self.0.find(key)
    }
    fn ids(&self) -> Result<Vec<ItemId>, StateError> {
        Err("no list of the items is needed".into())
    }
    fn index(&self) -> Result<Vec<Cow<'_, [u8]>>, StateError> {
        self.0.index()
    }
    fn version(&self, key: &str) -> Result<Option<String>, StateError> {
        self.1.fetch_add(1, Ordering::Relaxed);
        self.0.version(key)
    }
}

#[test]
fn finding_what_is_due_reads_no_other_items() {
    let mut feed = Feed::new(STUCK).after(&open(0..1));
    on(&mut feed, 1).next(open(0..5000));
    for (day, events) in [(1, 0), (2, 1)] {
        let Feed {
            plan,
            state,
            context,
            ..
        } = on(&mut feed, day);
        let watched = Watched(state, AtomicUsize::new(0));
        let seen = plan
            .observe(&watched, Snapshot::new(&open(0..5000)), context)
            .unwrap();
        assert_eq!(seen.events.len(), events);
        assert!(watched.1.into_inner() < 16);
        assert!(seen.delta.versions().len() <= 2 * events);
    }
}

#[test]
fn timers_that_come_and_go_take_no_more_room() {
    let (mut feed, mut keys, mut sizes) = (
        Feed::new(STUCK),
        std::collections::BTreeSet::new(),
        Vec::new(),
    );
    for round in 0..12 {
        on(&mut feed, round as i64).forced(&open(round * 500..round * 500 + 500));
        let versions = feed.last.as_ref().unwrap().delta.versions();
        keys.extend(versions.iter().map(|(key, _)| key.clone()));
        sizes.push(keys.len());
    }
    assert!(sizes[11] <= sizes[2] + 2, "{sizes:?}");
}

#[test]
fn a_schema_and_a_sample_know_a_timer() {
    let plan = plan(LATE);
    assert!(
        plan.event_schema()
            .get("$defs")
            .unwrap()
            .get("Late")
            .is_some()
    );
    let sample = plan.sample(
        Snapshot::new(r#"[{"id":1,"open":true,"dues":null,"n":1}]"#),
        &context(),
    );
    assert_eq!(sample.warnings()[0].hint(), Some("did you mean `dues`?"));
}

#[test]
fn an_edit_of_the_map_fires_no_passed_deadline_even_if_the_item_changes_too() {
    let capture = |field| {
        format!(
            "  key id\n  map\n    s = {field}\n  append Late\n    when `s` at `due | timestamp`"
        )
    };
    let item =
        |n| format!(r#"[{{"id":1,"a":false,"b":true,"due":"2020-01-01T00:00:00Z","n":{n}}}]"#);
    let mut feed = Feed::new(&capture("a"));
    assert!(feed.next(item(1)).is_empty());
    feed.plan = plan(&capture("b"));
    assert!(feed.next(item(2)).is_empty());
}

#[test]
fn a_new_value_from_the_host_starts_a_timer() {
    let mut feed = Feed::new("  key id\n  append Late\n    when `s == $env.WANT` for 1d");
    let mut fired = |day, wanted| {
        feed.context = on(&mut feed, day).context.clone().with_env("WANT", wanted);
        feed.next(r#"[{"id":1,"s":"b"}]"#).len()
    };
    assert_eq!([fired(0, "a"), fired(2, "b"), fired(4, "b")], [0, 0, 1]);
}

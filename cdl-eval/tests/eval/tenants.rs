//! Running other people's captures: interrupts, caps, problems and credentials.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use cdl_eval::*;

use crate::feed::{Feed, assert_says, capture, context, list};

const HOLD: &str = "  source api\n    on_invalid hold\n    max_removed 100%\n  key id\n";

fn items(count: usize) -> String {
    list(count, |id| {
        format!(r#"{{"id":{id},"text":"{}"}}"#, "x".repeat(50))
    })
}

fn capped(change: impl Fn(&mut Limits)) -> Context {
    let mut limits = Limits::default();
    change(&mut limits);
    context().with_limits(limits)
}

/// What a snapshot on one thread and on four, an update, a removal and the timers each give, when
/// each has an event to make for all the `items`.
fn each_way(
    source: &str,
    environment: &Environment,
    items: &str,
    context: impl Fn() -> Context,
) -> Vec<Result<Observation, Error>> {
    let text = |when| format!("{HOLD}  append Seen\n    when {when}\n      value = {source}");
    let plan = |when| Plan::compile_with(&capture(&text(when)), environment).unwrap();
    let timer = "`true` for 1s";
    let known = Feed::new(&format!("{HOLD}  append Seen\n    when {timer}"))
        .after(items)
        .state;
    let (empty, added) = (MemoryState::new(), plan("added"));
    let later = "2027-01-01T00:00:00Z".parse().unwrap();
    vec![
        added.observe(&empty, Snapshot::new(items), &context()),
        added.observe(&empty, Snapshot::new(items), &context().with_threads(4)),
        added.observe_update(&empty, Update::replace(items), &context()),
        plan("removed").observe(
            &known,
            Snapshot::new("[]").force(true),
            &context().with_threads(4),
        ),
        plan(timer).pass_time(&known, &context().with_time(later)),
    ]
}

#[test]
fn an_interrupt_ends_every_kind_of_observation_at_the_item_in_hand() {
    let (flag, calls) = (
        Arc::new(AtomicBool::new(false)),
        Arc::new(AtomicUsize::new(0)),
    );
    let environment = Environment::new().with_filter("stop", "Sets the flag.", {
        let (flag, calls) = (flag.clone(), calls.clone());
        move |id: i64| {
            calls.fetch_add(1, Ordering::SeqCst);
            flag.store(true, Ordering::SeqCst);
            id
        }
    });
    let fresh = || {
        flag.store(false, Ordering::SeqCst);
        context().with_interrupt(flag.clone())
    };
    for count in [1, 2000] {
        for result in each_way("(id | stop)", &environment, &items(count), fresh) {
            assert_eq!(result.unwrap_err().kind(), ErrorKind::Interrupted);
        }
        // One for each thread at most.
        assert!(calls.swap(0, Ordering::SeqCst) <= 11);
    }
    for result in each_way("id", &environment, &items(3), fresh) {
        assert_eq!(result.unwrap().events.len(), 3);
    }
}

#[test]
fn an_interrupt_ends_a_snapshot_that_has_no_end() {
    let flag = Arc::new(AtomicBool::new(false));
    let keyless = (0_u64..).inspect(|&count| flag.store(count > 5000, Ordering::SeqCst));
    let (feed, context) = (Feed::new(HOLD), context().with_interrupt(flag.clone()));
    let error = feed
        .plan
        .observe(&feed.state, Snapshot::from_items(keyless), &context);
    assert_eq!(error.unwrap_err().kind(), ErrorKind::Interrupted);
}

#[test]
fn an_interrupt_ends_a_reader_that_gives_only_spaces() {
    struct Spaces(Arc<AtomicBool>);
    impl std::io::Read for Spaces {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            self.0.store(true, Ordering::SeqCst);
            buffer.fill(b' ');
            Ok(buffer.len())
        }
    }
    let flag = Arc::new(AtomicBool::new(false));
    let (feed, context) = (Feed::new(HOLD), context().with_interrupt(flag.clone()));
    let snapshot = Snapshot::deferred(|_| Ok(Snapshot::from_reader(Spaces(flag))));
    let error = feed.plan.observe(&feed.state, snapshot, &context);
    assert_eq!(error.unwrap_err().kind(), ErrorKind::Interrupted);
}

#[test]
fn output_is_taken_up_to_its_cap_and_refused_past_it() {
    let (items, environment) = (items(2000), Environment::new());
    let size =
        |event: &Event| event.key().len() + event.tags_json().len() + event.data_json().len();
    let seen = each_way("text", &environment, &items, context)
        .remove(0)
        .unwrap();
    let bytes = seen.events.iter().map(size).sum::<usize>() as u64;
    let at_both = || capped(|it| (it.max_events, it.max_output_bytes) = (Some(2000), Some(bytes)));
    for result in each_way("text", &environment, &items, at_both) {
        assert_eq!(result.unwrap().events.len(), 2000);
    }
    for (context, text) in [
        (
            capped(|it| it.max_events = Some(1999)),
            "cap of 1999 events",
        ),
        (
            capped(|it| it.max_output_bytes = Some(bytes - 1)),
            "bytes of events",
        ),
    ] {
        for result in each_way("text", &environment, &items, || context.clone()) {
            assert_says(result.unwrap_err(), ErrorKind::Limit, text);
        }
    }
    let (feed, none) = (
        Feed::new("  key id\n  append Seen"),
        capped(|it| it.max_events = Some(0)),
    );
    let baseline = feed
        .plan
        .observe(&feed.state, Snapshot::new(&items).baseline(true), &none);
    assert_eq!(baseline.unwrap().counts.items, 2000);
}

#[test]
fn work_past_its_cap_is_never_a_held_item() {
    let costly = "(text | replace('x', text) | upper | length)";
    for (count, too_little) in [(1, 500), (2000, 1_000_000)] {
        let run = |cap| {
            let context = || capped(|it| it.max_total_work = Some(cap));
            each_way(costly, &Environment::new(), &items(count), context)
        };
        for result in run(too_little) {
            assert_says(result.unwrap_err(), ErrorKind::Limit, "max_total_work");
        }
        for result in run(1 << 40) {
            assert_eq!(result.unwrap().events.len(), count);
        }
    }
}

#[test]
fn the_least_work_that_will_do_is_the_same_on_any_number_of_threads() {
    let (feed, items) = (
        Feed::new("  key id\n  append Seen\n    a = (text | upper)"),
        items(2500),
    );
    let fits = |cap, threads| {
        let context = capped(|it| it.max_total_work = Some(cap)).with_threads(threads);
        feed.plan
            .observe(&feed.state, Snapshot::new(&items), &context)
            .is_ok()
    };
    let least = (0..24).rev().fold(0, |most_refused, bit| {
        let cap = most_refused | 1 << bit;
        if fits(cap, 1) { most_refused } else { cap }
    }) + 1;
    assert_eq!([fits(least - 1, 4), fits(least, 4)], [false, true]);
}

#[test]
fn a_problem_has_a_kind_and_a_place_in_the_capture() {
    let body = format!(
        "{HOLD}  append Seen\n    a = (1 + text | int)\n    b = `${{big}}${{big}}${{big}}`\n  children lines identified by sku\n    append Line"
    );
    let (mut feed, text) = (Feed::new(&body), format!("capture Test\n{body}"));
    feed.context = capped(|it| it.max_item_bytes = 1000);
    feed.next(format!(
        r#"[{{}}, {{"id":1,"text":"x"}}, {{"id":2,"text":"1","big":"{}"}}, {{"id":3,"text":"1","lines":[{{}}]}}]"#,
        "x".repeat(400)
    ));
    let held = feed.last.unwrap().held;
    let found = held
        .iter()
        .map(|it| (it.kind, &text[it.in_capture.unwrap().range()]));
    let (data, limit) = (ProblemKind::Data, ProblemKind::Limit);
    assert_eq!(
        found.collect::<Vec<_>>(),
        [(data, "id"), (data, "int"), (limit, "Seen"), (data, "sku")]
    );
}

#[test]
fn a_failed_host_filter_gives_its_cause_and_its_place() {
    let environment = Environment::new().with_filter("rate", "Asks a service.", |_: i64| {
        Err::<i64, _>(std::io::Error::from(std::io::ErrorKind::TimedOut))
    });
    for result in each_way("(id | rate)", &environment, &items(1), context) {
        let error = result.unwrap_err();
        assert_eq!(
            (error.kind(), error.in_capture().unwrap().line),
            (ErrorKind::HostFilter, 8)
        );
        let cause = error.cause().unwrap().downcast_ref::<std::io::Error>();
        assert_eq!(cause.unwrap().kind(), std::io::ErrorKind::TimedOut);
    }
}

#[test]
fn a_credential_is_for_no_other_eyes() {
    let context = context()
        .with_credential("TOKEN", "hunter2")
        .with_env("TOKEN", "hunter2");
    for body in [
        "  append Seen\n    a = $env.TOKEN",
        "  append Seen\n    a = `<${$env.TOKEN}>`",
        "  append Seen\n    tag $env.TOKEN",
        "  append Seen\n    when `$env['TOKEN'] > 'h'`",
        "  map\n    a = ($env.TOKEN | int)",
        "  children lines identified by $\n    append Seen\n      a = $env.TOKEN",
        "  source api\n    ignore `$env.TOKEN > 'h'`",
        "  source api\n    items $env.TOKEN",
        "  source api\n    columns $env.TOKEN",
    ] {
        let feed = Feed {
            context: context.clone(),
            ..Feed::new(body)
        };
        let sample = feed.plan.sample(Snapshot::new("{}"), &context);
        assert!(sample.outcome().is_err(), "{body}");
        for error in [
            feed.refused("{}"),
            feed.refused_update(Update::replace("{}")),
        ] {
            assert_eq!(error.code(), "context.credential", "{body}");
            assert!(!format!("{error} {error:?} {context:?} {sample:?}").contains("hunter2"));
        }
    }
    let body = "  source api\n    auth bearer $env.TOKEN\n  append Seen\n    a = $env.REGION\n    b = $env.REGION";
    let mut feed = Feed {
        context: context.with_env("REGION", "eu"),
        ..Feed::new(body)
    };
    assert_eq!(
        feed.plan.env_names().collect::<Vec<_>>(),
        ["REGION", "TOKEN"]
    );
    assert_eq!(feed.next("{}"), [r#"Seen Test {"a":"eu","b":"eu"}"#]);
}

#[test]
fn under_any_cap_an_observation_fails_or_is_what_it_is_without_one() {
    let body = format!(
        "{HOLD}  map\n    loud = (text | upper)\n  append Changed\n    when loud\n      was = ($previous.text | replace('x', text) | length)\n  append Matched\n    when `text | matches('^(x|y)+$')`\n      both = `${{text}}${{loud}}`\n  append Gone\n    when removed\n      last = (text | split('') | sort | join('-'))\n  append Late\n    when `loud | contains('Y')` for 1d\n  children lines identified by $\n    append Line\n      of = ($parent.text | lower)"
    );
    let item = |id: usize, letter: &str| {
        format!(
            r#"{{"id":{id},"text":"{}","lines":["{letter}"]}}"#,
            letter.repeat(30)
        )
    };
    let feed = Feed::new(&body).after(&list(3, |id| item(id, "x")));
    let next = list(3, |id| item(id + 1, "y"));
    let observe = |cap| {
        let context = capped(|it| it.max_total_work = cap);
        let (plan, state) = (&feed.plan, &feed.state);
        [
            plan.observe(state, Snapshot::new(&next), &context),
            plan.observe_update(state, Update::replace(&next), &context),
            plan.observe_update(state, Update::remove_key("0"), &context),
        ]
        .map(|seen| seen.map(|it| (it.events, it.held, it.counts, it.delta.head().to_owned())))
    };
    let (whole, mut outcomes) = (observe(None).map(Result::unwrap), [0, 0]);
    for cap in std::iter::successors(Some(0), |cap| Some(cap + 1 + cap / 16)).take(200) {
        for (seen, whole) in observe(Some(cap)).into_iter().zip(&whole) {
            outcomes[usize::from(seen.is_ok())] += 1;
            match seen {
                Ok(seen) => assert_eq!(&seen, whole, "{cap}"),
                Err(error) => assert_says(error, ErrorKind::Limit, "max_total_work"),
            }
        }
    }
    assert!(outcomes.iter().all(|&count| count > 50), "{outcomes:?}");
}

#[test]
fn items_that_stop_at_the_interrupt_are_no_smaller_snapshot() {
    let flag = Arc::new(AtomicBool::new(false));
    let feed = Feed::new(&format!("{HOLD}  append Gone\n    when removed")).after(&items(9));
    let items = (0..9)
        .map(|id| serde_json::json!({"id": id}))
        .take_while(|item| {
            flag.store(item["id"] == 8, Ordering::SeqCst);
            !flag.load(Ordering::SeqCst)
        });
    let context = context().with_interrupt(flag.clone());
    let seen = (feed.plan).observe(&feed.state, Snapshot::from_items(items), &context);
    assert_eq!(seen.unwrap_err().kind(), ErrorKind::Interrupted);
}

#[test]
fn a_removed_filter_is_refused_wherever_a_capture_can_call_one() {
    let environment = Environment::new().without_filter("upper");
    for body in [
        "  map\n    a = (b | upper)",
        "  append Seen\n    a = `<${b | upper}>`",
        "  append Seen\n    a = (b | map(it | upper))",
        "  append Seen\n    when b if `(b | upper) == 'A'`",
        "  append Seen\n    when `(b | upper) == 'A'` for 1d",
        "  append Seen\n    when `true` at `b | upper`",
        "  children lines identified by $\n    append Seen\n      a = (b | upper)",
        "  source api\n    ignore `(b | upper) == 'A'`",
        "  source webhook\n    deleted_when `(b | upper) == 'A'`",
    ] {
        let error = Plan::compile_with(&capture(body), &environment).expect_err(body);
        assert!(error.to_string().contains("`upper`"), "{body}: {error}");
    }
}

//! Members that are dropped before anything is compared or stored.

use cdl_eval::*;

use crate::feed::*;
use crate::plain::BothPaths;

const SEEN: &str = "  key id\n  append Seen\n    all = $";

fn omitting(paths: &str, rest: &str) -> String {
    format!("  source file\n    omit {paths}\n{rest}")
}

fn stored(feed: &Feed) -> String {
    let writes = feed.last.as_ref().unwrap().delta.writes().iter();
    writes
        .map(|write| String::from_utf8_lossy(write.record()))
        .collect()
}

#[test]
fn it_reaches_into_objects_lists_rows_and_updates() {
    let mut feed = Feed::new(&omitting("at, lines.cost, $.\"a,b\"", SEEN));
    let item = r#"{"id":1,"at":"secret","a,b":"secret","lines":[{"cost":"secret","at":2},3]}"#;
    let seen = [r#"Seen 1 {"all":{"id":1,"lines":[{"at":2},3]}}"#];
    assert_eq!(feed.update(Update::replace(item)), seen);
    assert!(!stored(&feed).contains("secret"));
    assert_eq!(feed.update(Update::merge(r#"{"id":1,"at":5}"#)), NOTHING);

    let mut feed = Feed::new(&omitting("at", SEEN));
    let change = Update::replace(r#"{"op":"c","before":null,"after":{"id":1,"at":"secret"}}"#);
    let events = feed.update(change.format(Format::Debezium));
    assert_eq!(events, [r#"Seen 1 {"all":{"id":1}}"#]);

    let mut feed = Feed::csv(&omitting("at", SEEN));
    assert_eq!(
        feed.next("id,AT\n1,secret\n"),
        [r#"Seen 1 {"all":{"id":"1"}}"#]
    );
    assert_eq!(feed.next("id,AT\n1,other\n"), NOTHING);
    assert_eq!(stored(&feed), "");
}

#[test]
fn a_new_stamp_is_neither_parsed_nor_written() {
    let item = |at: &str| format!(r#"[{{"id":1,"at":{at},"n":1}}]"#);
    let mut feed = Feed::new(&omitting("at", SEEN)).after(&item("\"ab\""));
    for (at, parsed) in [("\"cd\"", 0), ("12.5", 0), ("12345", 1), ("[1,2]", 1)] {
        assert_eq!(feed.next(item(at)), NOTHING);
        assert_eq!(
            (feed.counts().parsed, stored(&feed)),
            (parsed, String::new())
        );
    }
    feed.next(item("1234"));
    for broken in ["0123", "12.e", "\"\t \"", "\"a\\\"", "\0\0\0\0"] {
        assert_eq!(feed.refused(item(broken)).kind(), ErrorKind::Unreadable);
    }
}

#[test]
fn a_member_of_the_same_name_elsewhere_still_counts() {
    let item = |inner: u32| format!(r#"[{{"id":1,"by":{{"at":{inner}}},"at":1}}]"#);
    let mut feed = Feed::new(&omitting("at", SEEN)).after(&item(1));
    assert_eq!(feed.next(item(2)).len(), 1);
    assert_eq!(feed.next(item(2)), NOTHING);
    assert_eq!(feed.counts().parsed, 0);
}

#[test]
fn adding_or_removing_it_invents_no_event() {
    let lines = |first: &str, second: &str| format!(r#"[{{"id":1,"lines":[{first},{second}]}}]"#);
    let (a, b) = (r#"{"n":1,"cost":"secret"}"#, r#"{"n":2,"cost":7}"#);
    let rest = "  key id\n  children lines identified by n\n    append Line\n      all = $";
    let mut feed = Feed::new(rest).after(&lines(a, b));
    feed.plan = plan(&omitting("lines.cost", rest));
    assert_eq!(feed.next(lines(a, b)), NOTHING);
    assert!(stored(&feed).contains(r#"{"n":1}"#));
    feed.plan = plan(rest);
    assert_eq!(feed.next(lines(b, a)), NOTHING);
    assert_eq!(feed.next(lines(r#"{"n":2,"cost":8}"#, a)).len(), 1);
}

#[test]
fn a_removal_shows_nothing_that_is_omitted_now() {
    let rest = "  key id\n  append Gone\n    when removed\n      all = $";
    let mut feed = Feed::new(rest).after(r#"[{"id":1,"ssn":5}]"#);
    feed.plan = plan(&omitting("ssn", rest));
    assert_eq!(feed.next("[]"), [r#"Gone 1 {"all":{"id":1}}"#]);
}

#[test]
fn reading_an_omitted_member_does_not_compile() {
    let compile = |rest: &str| Plan::compile(&capture(&omitting("at, owner.ssn, a.b.c", rest)));
    for rest in [
        "  key at",
        "    version at\n  key id",
        "    ignore `at > 1`\n  key id",
        "  append A\n    when at",
        "  append A\n    x = $previous.owner.ssn.last",
        "  append A\n    when `at > 1` for 1d",
        "  map\n    o = owner\n  append A\n    x = o.ssn",
        "  nested owner\n    append A\n      x = ssn",
        "  nested owner\n    append A\n      x = $parent.at",
        "  children at identified by n\n    append A",
        "  nested a\n    nested b\n      append A\n        x = c",
        "  nested a\n    nested b\n      append A\n        x = $root.at",
    ] {
        assert_eq!(
            compile(rest).map(drop).map_err(|it| it.code()),
            Err("capture.omitted"),
            "{rest}"
        );
    }
    compile("  map\n    at = 1\n  append A\n    x = at\n    y = owner\n    z = owner.name")
        .unwrap();
    for paths in ["a,", "a b", "$", "$env.NAME"] {
        let error = Plan::compile(&capture(&omitting(paths, SEEN))).unwrap_err();
        assert_eq!(error.code(), "capture.invalid_setting", "{paths}");
    }
}

#[test]
fn a_row_with_a_new_stamp_is_not_parsed() {
    let file = |at: &str, n: u32| format!("id,note,AT,n\n1,\"a,b\",{at},{n}\n");
    let mut feed = Feed::csv(&omitting("at", SEEN)).after(&file("10:00", 1));
    for (at, parsed) in [
        ("10:05", 0),
        ("\"1,2\"", 0),
        ("never", 1),
        ("10:05:30", 1),
        ("10:06:30", 0),
    ] {
        assert_eq!(feed.next(file(at, 1)), NOTHING);
        assert_eq!(feed.counts().parsed, parsed, "{at}");
    }
    for broken in ["10:07,30", "10:07\n30", "\"10\":07 ", "\"10:07:3"] {
        let refusal = feed.refused(file(broken, 1));
        assert_eq!(refusal.kind(), ErrorKind::Unreadable, "{broken}");
    }
    assert_eq!(feed.next(file("10:08:30", 2)).len(), 1);
}

#[test]
fn a_repeated_column_and_a_repeated_header_are_not_taken_for_stamps() {
    let mut feed = Feed::csv(&omitting("at", SEEN)).after("id,at,at\n1,5,5\n");
    assert_eq!(feed.next("id,at,at\n1,6,6\n").len(), 1);

    let gone = "    accept partial\n  key id\n  append Gone\n    when removed";
    let mut feed = Feed::csv(&omitting("at2", gone)).after("id,at2\nid,123\n7,123\n");
    assert_eq!(feed.next("id,at2\nid,at2\n7,123\n"), ["Gone id {}"]);
}

/// Each cell or member is drawn from spellings of one length, which is when a guess is tried.
#[test]
fn no_stamp_makes_the_fast_path_differ_from_the_plain_one() {
    const CELLS: [&str; 16] = [
        "1234", "5678", "\"12\"", "\"1,\"", "\"1\n\"", "1,34", "1\n34", " 12 ", "    ", "abcd",
        "123\\", "1\\,4", "\"123", "12\"\"", "\0\0\0\0", "1é4",
    ];
    const VALUES: [&str; 14] = [
        "1234", "12.4", "\"ab\"", "\"cd\"", "\"\\n\"", "\"é\"", "null", "true", "[12]", "-123",
        "0123", "1   ", "\"a\\\"", "\0\0\0\0",
    ];
    const NAMES: [&str; 5] = [
        r#""at""#,
        r#""to""#,
        r#""\u0061t""#,
        r#""x\"at""#,
        r#""AT""#,
    ];
    let plans = ["at", "at, to", "by.at", "at, by.at", "other"].map(|paths| {
        let rest = "    escape \\\n    on_invalid hold\n  key id\n  append Seen\n    all = $";
        plan(&omitting(paths, rest))
    });
    let mut seed = 1_u64;
    let mut below = |count: usize| {
        seed = seed.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
        (seed >> 33) as usize % count
    };
    let mut passed_over = 0;
    for round in 0..30 {
        let (mut both, is_table) = (BothPaths::new(plans[0].clone()), round % 2 == 0);
        let (mut items, mut order) = ([[0; 6]; 3], [0, 1, 2]);
        for _ in 0..20 {
            let mut next = items;
            next[below(3)][below(6)] = below(80) * below(2) + below(2);
            order.swap(below(3), below(3));
            match below(12) {
                0 => both.plan = plans[below(plans.len())].clone(),
                1 => drop(both.observe_update(Update::merge(r#"{"id":1,"to":7}"#))),
                _ => {}
            }
            let row = |id: usize| {
                let [a, b, c] = [0, 1, 2].map(|at| CELLS[next[id][at] % CELLS.len()]);
                format!("{id},{a},{b},{c}")
            };
            let object = |id: usize| {
                let [a, b, c] = [0, 1, 2].map(|at| VALUES[next[id][at] % VALUES.len()]);
                let [x, y, z] = [3, 4, 5].map(|at| NAMES[(next[id][at] + at / 5) % NAMES.len()]);
                format!(r#"{{"id":{id},{x}:{a},{y}:{b},"by":[{{{z}:{c}}}]}}"#)
            };
            let (text, format) = match is_table {
                true => (
                    format!("id,AT,n,to\n{}", order.map(row).join("\n")),
                    Format::Csv,
                ),
                false => (format!("[{}]", order.map(object).join(",")), Format::Json),
            };
            if let Ok(seen) = both.observe(text.as_bytes(), format, true, 7) {
                passed_over += 3_u64.saturating_sub(seen.counts.parsed);
                items = next;
            }
        }
    }
    assert!(passed_over > 300, "{passed_over}");
}

#[test]
fn an_escape_at_the_end_of_a_file_is_not_taken_for_the_end_of_a_row_later() {
    let mut both = BothPaths::new(plan(&format!("  source file\n    escape \\\n{SEEN}")));
    let mut next = |text: &str| both.observe(text.as_bytes(), Format::Csv, true, 64);
    assert_eq!(next("id,p\n1,C:\\").unwrap().events.len(), 1);
    let refusal = next("id,p\n1,C:\\\n2,x\n").unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Unreadable);
    assert_eq!(next("id,p\n1,C:\\\nx\n").unwrap().events.len(), 1);
}

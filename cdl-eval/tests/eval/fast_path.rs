use cdl_eval::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::feed::*;
use crate::plain::BothPaths;

/// A number as its digits and the power of ten, so that it can be spelt in several ways.
#[derive(Debug, Clone)]
enum Tree {
    Number(i64, u8),
    Text(String),
    List(Vec<Tree>),
    Object(Vec<Tree>),
}

fn tree() -> impl Strategy<Value = Tree> {
    let leaf = prop_oneof![
        (any::<i64>(), 0..30u8).prop_map(|(digits, power)| Tree::Number(digits, power)),
        "[a-cé\"\\\\\n]{0,4}".prop_map(Tree::Text)
    ];
    leaf.prop_recursive(3, 16, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Tree::List),
            prop::collection::vec(inner, 0..4).prop_map(Tree::Object)
        ]
    })
}

fn spell(tree: &Tree, other_way: bool) -> String {
    let comma = if other_way { " ,\r\n\t" } else { "," };
    match tree {
        Tree::Number(digits, power) if other_way => format!("{digits}.00E+{power}"),
        Tree::Number(0, _) => "0".to_owned(),
        Tree::Number(digits, power) => format!("{digits}{}", "0".repeat(usize::from(*power))),
        Tree::Text(text) if other_way => format!(
            "\"{}\"",
            text.encode_utf16()
                .map(|unit| format!("\\u{unit:04x}"))
                .collect::<String>()
        ),
        Tree::Text(text) => serde_json::to_string(text).unwrap(),
        Tree::List(list) => format!(
            "[{}]",
            list.iter()
                .map(|tree| spell(tree, other_way))
                .collect::<Vec<_>>()
                .join(comma)
        ),
        Tree::Object(values) => {
            let mut members: Vec<_> = values
                .iter()
                .enumerate()
                .map(|(name, tree)| format!("\"{name}\":{}", spell(tree, other_way)))
                .collect();
            if other_way {
                members.push("\"absent\": null".to_owned());
                members.reverse();
            }
            format!("{{{}}}", members.join(comma))
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_same_snapshot_again_or_respelt_gives_nothing(values in prop::collection::vec(tree(), 0..6)) {
        let snapshot = |other_way| list(values.len(), |id| format!(r#"{{"id":{id},"value":{}}}"#, spell(&values[id], other_way)));
        let mut feed = Feed::new("  key id\n  map\n    text = `${value}`\n  append Changed");
        prop_assert_eq!(feed.next(snapshot(false)).len(), values.len());
        prop_assert_eq!((feed.next(snapshot(false)).len(), feed.counts().parsed), (0, 0));
        prop_assert_eq!(feed.next(snapshot(true)), NOTHING);

        // Where something else changes, the respelt value and its text still do not.
        feed.plan = plan("  key id\n  map\n    text = `${value}`\n  append Changed\n    when value or text");
        prop_assert_eq!(feed.next(snapshot(false).replace("{\"id\"", "{\"new\":1,\"id\"")), NOTHING);
    }
}

fn rows(
    format: Format,
    ids: impl Iterator<Item = usize>,
    level: impl Fn(usize) -> usize,
) -> String {
    let padding = "x".repeat(100);
    let object = |id| format!(r#"{{"id":{id},"level":{},"note":"{padding}"}}"#, level(id));
    match format {
        Format::Csv => ids.fold("id,level,note\n".to_owned(), |csv, id| {
            csv + &format!("{id},{},{padding}\n", level(id))
        }),
        Format::Ndjson => ids.map(|id| object(id) + "\n").collect(),
        _ => format!("[{}]", ids.map(object).collect::<Vec<_>>().join(",")),
    }
}

#[test]
fn only_changed_items_are_parsed_in_any_format_and_order() {
    for format in [Format::Json, Format::Ndjson, Format::Csv] {
        let mut paths = BothPaths::new(plan(
            "  source file\n    accept partial\n  key id\n  append Changed\n  append Removed\n    when removed",
        ));
        let mut observe = |text: String| {
            let seen = paths
                .observe(text.as_bytes(), format, false, 50_000)
                .unwrap();
            (
                seen.counts.parsed,
                seen.events.len(),
                seen.delta.writes().len(),
            )
        };
        assert_eq!(observe(rows(format, 0..3000, |_| 1)), (3000, 3000, 3000));
        assert_eq!(
            observe(rows(format, 0..3000, |id| usize::from(id % 100 != 0))),
            (30, 30, 30)
        );
        assert_eq!(
            observe(rows(format, (1200..3000).rev(), |id| usize::from(
                id % 100 != 0
            ))),
            (0, 1200, 0)
        );
    }
}

/// Among many items, a few that moved are cheaper to parse than to look up.
#[test]
fn moved_items_give_nothing_whether_they_are_few_or_many() {
    let mut feed =
        Feed::new("  key id\n  append Changed").after(&rows(Format::Json, 0..9000, |_| 1));
    let swapped = (0..9000).map(|at| match at {
        100 | 7000 => 7100 - at,
        _ => at,
    });
    assert_eq!(feed.next(rows(Format::Json, swapped, |_| 1)), NOTHING);
    assert_eq!(feed.counts().parsed, 2);
    assert_eq!(
        feed.next(rows(Format::Json, (0..9000).rev(), |_| 1)),
        NOTHING
    );
    assert_eq!(feed.counts().parsed, 0);
}

#[test]
fn removed_items_give_their_events_whether_or_not_they_fit_in_memory() {
    for size in [10, 100_000] {
        let item = |id| {
            format!(
                r#"{{"id":"{id:03}","n":{id},"note":"{}"}}"#,
                "x".repeat(size)
            )
        };
        let mut feed = Feed::new("  key id\n  append Gone\n    when removed\n      n = $.n")
            .after(&list(200, item));
        let expected: Vec<_> = (1..200)
            .map(|id| format!(r#"Gone {id:03} {{"n":{id}}}"#))
            .collect();
        assert_eq!(feed.forced(&list(1, item)), expected);
    }
}

#[test]
fn the_first_fault_is_reported_whatever_the_threads() {
    let text = rows(Format::Ndjson, 0..5000, |_| 1)
        .replace(":2000,", ":2000,,")
        .replace(":4000,", ":4000]");
    let error = BothPaths::new(plan("  key id"))
        .observe(text.as_bytes(), Format::Ndjson, false, 9999)
        .unwrap_err();
    assert_eq!(error.place().unwrap().line, 2001);
}

#[test]
fn the_index_writes_what_changed_and_stays_small() {
    let mut feed =
        Feed::new("  key id\n  append Changed").after(&rows(Format::Json, 0..400, |_| 0));
    let mut written = 0;
    for poll in 1..=100 {
        let events = feed.next(rows(Format::Json, 0..400, |id| {
            usize::from(id * 7 % 400 < poll)
        }));
        assert_eq!((events.len(), feed.counts().parsed), (1, 1));
        written += feed
            .last
            .as_ref()
            .unwrap()
            .delta
            .index_block()
            .unwrap()
            .len();
        assert!(feed.state.index().unwrap().concat().len() < 2 * 32 * 400);
    }
    assert!(written < 100 * 32 * 400 / 10, "{written}");
    feed.next(rows(Format::Json, 0..400, |id| {
        usize::from(id * 7 % 400 < 100)
    }));
    assert_eq!(feed.last.unwrap().delta.index_block(), None);
}

#[test]
fn reading_ahead_does_not_change_which_fault_is_reported() {
    let utf16 = |text: &str| -> Vec<u8> {
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect()
    };
    let long = format!(r#"[{{"id":1,"a":"{}"}}]"#, "x".repeat(300));
    for padding in 0..70 {
        let filler = "x".repeat(padding);
        for broken in [
            format!("x{filler} {filler}"),
            format!(r#"[{{"id":1,"a":"{filler}"}} x{filler}"#),
        ] {
            let cut_short = [utf16(&broken), vec![b'x']].concat();
            let mut paths = BothPaths::new(plan("  key id\n  append Seen"));
            assert!(paths.observe(&utf16(&long), Format::Json, false, 2).is_ok());
            paths
                .observe(&cut_short, Format::Json, false, 2)
                .unwrap_err();
        }
    }
}

#[test]
fn an_indented_error_page_is_recognised_however_it_is_read() {
    let mut paths = BothPaths::new(plan("  key id\n  append Seen"));
    let error = paths
        .observe(b"        <html>", Format::Csv, false, 1)
        .unwrap_err();
    assert!(error.message().contains("HTML"), "{error}");
}

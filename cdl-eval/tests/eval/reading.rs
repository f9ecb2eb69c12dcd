//! JSON, NDJSON, envelopes, encodings and limits.

use std::io::{self, Read};

use cdl_eval::*;

use crate::feed::*;

const ENVELOPED: &str = "  source api\n    items data.\"all orders\"\n  key id\n  append Seen";

#[test]
fn every_beginning_of_a_snapshot_is_refused() {
    let whole = r#"{"meta": {"n": [1.5, "é"], "ok": true}, "data": {"all orders": [{"id": "\"]"}, {"id": 2}]}, "end": null}"#;
    for feed in [Feed::new(ENVELOPED), Feed::new(ENVELOPED).after(whole)] {
        for end in 1..whole.len() {
            assert_says(
                feed.refused(&whole.as_bytes()[..end]),
                ErrorKind::Unreadable,
                "cut short",
            );
        }
    }
    let members = r#"{"a": {"b": 1}, "c": true}"#;
    for end in 1..members.len() {
        assert_says(
            Feed::new("  key $member").refused(&members[..end]),
            ErrorKind::Unreadable,
            "cut short",
        );
    }
}

#[test]
fn the_text_around_known_items_is_validated() {
    let feed = Feed::new("  key $").after("[1,2]");
    for broken in [
        "[1,2,]", "[1 2]", "[1,,2]", "[,1,2]", "[1,2]]", "[1,2}", "[1,2] x", "[1,2x]",
    ] {
        assert_says(feed.refused(broken), ErrorKind::Unreadable, "invalid JSON");
    }
    let feed = Feed::new(ENVELOPED);
    assert_says(
        feed.refused(r#"{"a": tru, "data": {"all orders": []}}"#),
        ErrorKind::Unreadable,
        "line 1, column 7",
    );
    assert_says(
        feed.refused(r#"{"data": {"all orders": [], "all orders": []}}"#),
        ErrorKind::Unreadable,
        "twice",
    );
}

#[test]
fn a_known_item_is_not_taken_for_the_beginning_of_another() {
    assert_eq!(
        Feed::new("  key $\n  append Seen")
            .after("[12]")
            .next("[123]"),
        ["Seen 123 {}"]
    );
}

#[test]
fn what_is_not_a_snapshot_is_named() {
    let feed = Feed::new("  key id");
    for (content, text) in [
        (&b""[..], "the input is empty"),
        (b"\xef\xbb\xbf \n", "the input is empty"),
        (b"<!DOCTYPE html><h1>502</h1>", "error page"),
        (
            br#"{"error": "rate limited"}"#,
            "it may be an error message",
        ),
        (
            br#"{"a": {"rows": []}, "the list": [1]}"#,
            "`a.rows`, `$.\"the list\"`",
        ),
        (b"{\"id\":1}\n{\"id\":2}\n", "`format ndjson`"),
        (b"id,name\n1,a\n", "`format csv`"),
        (
            b"[{\"id\":\"\xe6\"}]",
            "line 1, column 9: the text is not UTF-8",
        ),
        (b"[\0]\0", "`encoding utf-16le`"),
        (b"\xff\xfe[\0\x00\xd8]\0", "not UTF-16LE"),
        (b"PK\x03\x04", "workbook"),
        (b"// orders\n[]", "JSON has no comments"),
        (b"[{\"id\": /* new */ 1}]", "JSON has no comments"),
        (b"```json\n[]\n```", "Markdown fence"),
    ] {
        assert_says(feed.refused(content), ErrorKind::Unreadable, text);
    }
    let workbook = Feed::new("  source file\n    format xlsx\n  key id");
    assert_says(workbook.refused(""), ErrorKind::Unreadable, "is empty");
    assert_says(
        Feed::new(ENVELOPED).refused(r#"{"data": {"all orders": null}}"#),
        ErrorKind::Unreadable,
        "found null",
    );
}

#[test]
fn encodings_do_not_change_an_item() {
    let json = r#"[{"id":"Åse 😀"}]"#;
    let mut feed = Feed::new("  source file\n    encoding latin1\n  key id\n  append Seen");
    assert_eq!(feed.next(b"[{\"id\":\"\xc5se\"}]"), ["Seen Åse {}"]);
    assert_eq!(feed.next(format!("\u{feff}{json}")), ["Seen Åse 😀 {}"]);
    for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_eq!(
            feed.next(
                format!("\u{feff}{json}")
                    .encode_utf16()
                    .flat_map(bytes)
                    .collect::<Vec<_>>()
            ),
            NOTHING
        );
    }
}

#[test]
fn ndjson_has_the_same_items_as_json() {
    let mut feed = Feed::new("  key id\n  append Seen").after(r#"[{"id":1},{"id":2}]"#);
    feed.format = Format::Ndjson;
    assert_eq!(feed.next("\n{\"id\":1} \r\n\r\n{\"id\":2}"), NOTHING);
    assert_says(
        feed.refused("{\"id\":1}{\"id\":2}\n"),
        ErrorKind::Unreadable,
        "the end of the line",
    );
    assert_says(
        feed.refused("{\"id\":1}\n{\"id\":"),
        ErrorKind::Unreadable,
        "line 2, column 7: the JSON is cut short",
    );
    feed.plan = plan(ENVELOPED);
    let page = |id| format!("{{\"data\":{{\"all orders\":[{{\"id\":{id}}}]}}}}\n");
    assert_eq!(feed.next(page(1) + &page(2)), NOTHING);
}

#[test]
fn the_captures_format_wins_and_may_come_from_the_environment() {
    let mut feed = Feed::new("  source file\n    format $env.FORMAT\n  key id\n  append Seen");
    assert_eq!(feed.plan.env_names().collect::<Vec<_>>(), ["FORMAT"]);
    feed.context = context().with_env("FORMAT", "CSV");
    assert_eq!(feed.next("id\n1\n"), ["Seen 1 {}"]);
    feed.context = context().with_env("FORMAT", "yaml");
    assert_says(feed.refused("[]"), ErrorKind::Setting, "`$env.FORMAT`");
}

#[test]
fn data_at_the_depth_limit_fits_a_small_stack_and_deeper_data_is_refused() {
    let nested = |depth: usize, leaf| {
        format!(
            r#"[{{"id":1,"a":{}{leaf}{}}}]"#,
            r#"{"a":"#.repeat(depth - 1),
            "}".repeat(depth - 1)
        )
    };
    let test = move || {
        let mut feed = Feed::new("  key id\n  append Seen\n    all = $\n    text = `${a}`")
            .after(&nested(128, "1"));
        assert_eq!(feed.next(nested(128, "2")).len(), 1);
        assert_eq!(feed.update(Update::merge(&nested(128, "3"))).len(), 1);
        for depth in [129, 100_000] {
            assert_says(
                feed.refused(nested(depth, "1")),
                ErrorKind::Limit,
                "line 1, column 649: the data nests more than 128",
            );
        }
        for opening in ["[", r#"{"a":"#] {
            assert_says(
                feed.refused(opening.repeat(100_000)),
                ErrorKind::Limit,
                "128 levels",
            );
        }
    };
    // Asking for just 1 MiB could reuse a finished test's larger stack.
    const BALLAST: usize = 8 << 20;
    let with_ballast = move || {
        std::hint::black_box(&mut [0_u8; BALLAST]);
        test();
    };
    std::thread::Builder::new()
        .stack_size(BALLAST + (1 << 20))
        .spawn(with_ballast)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn an_endless_item_is_refused_at_the_limit() {
    let feed = Feed::new("  key id");
    let mut limits = Limits::default();
    limits.max_item_bytes = 1 << 18;
    for (format, start) in [
        (Format::Json, &b"[{\"id\":\""[..]),
        (Format::Csv, b"id\n\""),
    ] {
        let endless = Snapshot::from_reader(start.chain(io::repeat(b'x'))).format(format);
        let error = feed
            .plan
            .observe(&feed.state, endless, &context().with_limits(limits))
            .unwrap_err();
        assert_says(
            error,
            ErrorKind::Limit,
            "larger than the limit of 262144 bytes",
        );
    }
}

#[test]
fn a_reader_that_fails_is_not_the_end_of_the_snapshot() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("the disk is gone"))
        }
    }
    let feed = Feed::new("  key id");
    let snapshot = Snapshot::from_reader(b"id\n1\n".chain(Broken)).format(Format::Csv);
    assert_says(
        feed.plan
            .observe(&feed.state, snapshot, &feed.context)
            .unwrap_err(),
        ErrorKind::Io,
        "the disk is gone",
    );
}

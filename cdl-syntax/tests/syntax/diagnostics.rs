use cdl_syntax::{Parsed, parse_capture, parse_document, warnings};

use crate::{capture, text, under};

/// Each error's code, without its `capture.`, and the text that it underlines.
fn errors(source: &str) -> Vec<(&'static str, &str)> {
    let errors = Parsed::document(source).errors;
    assert!(
        errors
            .iter()
            .all(|error| error.is_error() && error.hint().is_some())
    );
    errors
        .iter()
        .map(|error| {
            (
                &error.code()["capture.".len()..],
                under(source, error.span()),
            )
        })
        .collect()
}

#[test]
fn each_mistake_in_a_capture_gives_one_error() {
    for (body, code, underlined) in [
        ("emit Shipped\n>when added", "unknown_directive", "emit"),
        ("@key id", "unknown_directive", "@key"),
        ("when added", "unknown_directive", "when"),
        ("source", "source", ""),
        ("source api now", "source", "now"),
        ("source api\n>5m", "setting", "5m"),
        ("source api\nsource file\n>path x", "repeated", "source"),
        ("key a\nkey b", "repeated", "key"),
        ("key:id", "key", ":"),
        ("key id\n>extra\n>more", "indentation", "extra"),
        ("map all", "map", "all"),
        ("map\n>a b", "map", "b"),
        ("map\n>a =", "map", ""),
        ("map\n>a.b = c", "map", "a.b"),
        ("map\n>a = b + c", "map", "+"),
        ("map\n>a = (b) + (c)", "map", "+"),
        ("map\n>a = b translate now", "map", "now"),
        ("map\n>a = (b + c", "parenthesis", "(b + c"),
        ("map\n>a = \"b", "string", "\"b"),
        ("map\n>a = b\n>>\"x\" => y", "indentation", "\"x\" => y"),
        ("map\n>a = b translate\n>>x => y", "translate", "x"),
        ("map\n>a = b translate\n>>\"x\" -> y", "translate", "->"),
        (
            "map\n>a = b translate\n>>\"x\" => in-stock",
            "translate",
            "-stock",
        ),
        ("map\n>a = b translate\n>>\"x\" => 5m", "translate", "5m"),
        ("map\n>split a by ,", "split", ","),
        ("map\n>split a on \",\"", "split", "on"),
        ("map\n>split a by \",\"\n>>first name", "split", "name"),
        ("map\n>split a by \",\"\n>>$", "split", "$"),
        ("map\n>split a by '\\d'", "escape", "\\d"),
        ("map\n>split a by '\\u{D800}'", "escape", "\\u"),
        ("map\n>split a by '\\'", "string", "'\\'"),
        ("append", "event_name", ""),
        ("append shipped", "event_name", "shipped"),
        ("append _Shipped", "event_name", "_Shipped"),
        ("append Århus", "event_name", "Århus"),
        ("append Order Shipped", "event_name", "Shipped"),
        ("append E\n>tag", "tag", ""),
        ("append E\n>total", "mapping", ""),
        ("append E\n>total = # later", "mapping", ""),
        ("append E\n>total =# later", "mapping", "#"),
        ("append E\n>$ = a", "mapping", "$"),
        ("append E\n>å = `ø ${b`", "template", "${"),
        ("append E\n>a = `${`", "template", "${"),
        ("append E\n>a = `${b + '}`", "template", "${"),
        ("append E\n>a = `open", "template", "`open"),
        ("append E\n>when", "when", ""),
        ("append E\n>when 5", "when", "5"),
        ("append E\n>when $previous.a", "when", "$previous.a"),
        ("append E\n>when a > 5\n>>b = c", "when", ">"),
        ("append E\n>when a or", "when", ""),
        ("append E\n>when a from b", "when", ""),
        ("append E\n>when a from b to c or d", "when", "or"),
        ("append E\n>when a or b from c to d", "when", "from"),
        ("append E\n>when becomes a", "when", "a"),
        ("append E\n>when `a` or b", "when", "or"),
        ("append E\n>when `a == 1", "template", "`a == 1"),
        ("append E\n>when a or b and c", "mixed_when", "and"),
        ("append E\n>when a and b and c or d", "mixed_when", "or"),
        ("append E\n>when a\n>when b", "repeated", "when"),
        ("append E\n>when a\n>>when b", "repeated", "when"),
        ("append E\n>a = b\n>when c", "order", "a = b"),
        ("children lines", "children", ""),
        ("children lines by id", "children", "by"),
        ("children lines identified by", "children", ""),
        ("children lines identified by a,", "children", ","),
        ("children a.b identified by id", "children", "a.b"),
        ("nested", "nested", ""),
        ("nested a b", "nested", "b"),
        ("nested a\n>key id", "unknown_directive", "key"),
        ("nested $", "nested", "$"),
        ("nested a\n>nested b\n>map", "order", "map"),
        (
            "children a identified by $eventSourceId",
            "children",
            "$eventSourceId",
        ),
        ("append E\n>when for 2d", "when", "for"),
        ("append E\n>when a for 2d", "when", "for"),
        ("append E\n>when added at `a`", "when", "at"),
        ("append E\n>when becomes `a` for 2d", "when", "for"),
        ("append E\n>when `a` for", "when", ""),
        ("append E\n>when `a` for 2days", "when", "2days"),
        ("append E\n>when `a` for 2d at `b`", "when", "at"),
        ("append E\n>when `a` at b", "when", "b"),
        ("append E\n>when `a` if `b`", "when", "if"),
        ("append E\n>when if `b`", "when", "if"),
        ("append E\n>when added if b", "when", "b"),
        ("nested a\n>map\n>map", "repeated", "map"),
        ("nested a\n>append E\n>map", "order", "map"),
    ] {
        assert_eq!(errors(&text(body)), [(code, underlined)], "{body}");
    }
}

#[test]
fn each_mistake_in_a_file_gives_one_error() {
    for (source, code, underlined) in [
        ("capture", "name", ""),
        ("numbers loose", "numbers", "loose"),
        ("numbers exact\nnumbers exact", "repeated", "numbers"),
        ("capture A\nnumbers exact", "order", "numbers"),
        ("capture 1st\n  nonsense", "name", "1st"),
        ("capture My Orders", "name", "Orders"),
        ("capture my-orders", "name", "-orders"),
        (
            "\u{feff}capture A\r\nkey id\r\n",
            "unknown_directive",
            "key",
        ),
        ("capture A\n\tkey id", "tab", "\t"),
        (
            "capture A\n  key id\n \tappend E\n    when a\n  map",
            "tab",
            " \t",
        ),
        (
            "capture A\n    key id\n  map\n    a = b\n  append E",
            "indentation",
            "map",
        ),
        (
            "capture A\n  key id\n   map\n     a = b\n  append E",
            "indentation",
            "map",
        ),
        (
            "capture A\n  append E\n    a = b\n   c = d\n    e = f",
            "indentation",
            "c = d",
        ),
    ] {
        assert_eq!(errors(source), [(code, underlined)], "{source}");
    }
}

#[test]
fn parsing_goes_on_after_an_error() {
    let source = text("append bad\n>when a or b and c\nwhat\n>ever\nappend Good\n>x\n>y = 1");
    let expected = [
        ("event_name", "bad"),
        ("mixed_when", "and"),
        ("unknown_directive", "what"),
        ("mapping", ""),
    ];
    assert_eq!(errors(&source), expected);
    let document = Parsed::document(&source).document;
    assert_eq!(
        document.captures[0]
            .appends()
            .last()
            .unwrap()
            .mappings
            .len(),
        1
    );
    assert_eq!(
        parse_document(&source)
            .unwrap_err()
            .to_string()
            .lines()
            .filter(|line| line.starts_with("line "))
            .count(),
        4
    );
}

#[test]
fn errors_say_what_to_do() {
    for (body, shown) in [
        (
            "apend E",
            "line 2, column 3: expected a directive, found `apend`\nhelp: did you mean `append`?",
        ),
        (
            "append E\n>wehn added",
            "line 3, column 10: expected `=`, found `added`\nhelp: did you mean `when`?",
        ),
        (
            "append sent",
            "line 2, column 10: an event's name starts with a capital from A to Z\nhelp: write `Sent`",
        ),
        (
            "nested \u{1b}[2J\u{a0}",
            "line 2, column 10: expected the path of an object, found `\\u{1b}[2J\\u{a0}`\nhelp: write `nested path`",
        ),
    ] {
        assert_eq!(parse_capture(&text(body)).unwrap_err().to_string(), shown);
    }
}

#[test]
fn a_repeat_points_at_the_first() {
    let error = parse_capture(&text("key a\nmap\nkey b")).unwrap_err();
    let (first, _) = error.diagnostics()[0].related().unwrap();
    assert_eq!((first.line, error.span().line), (2, 4));
}

#[test]
fn parse_capture_wants_exactly_one() {
    for source in ["", "# nothing\n", "capture A\ncapture B"] {
        assert_eq!(parse_capture(source).unwrap_err().code(), "capture.count");
        assert!(parse_document(source).is_ok());
    }
}

#[test]
fn doubtful_text_gives_a_warning() {
    for (body, code, underlined) in [
        (
            "source api\n>poll 5m # often",
            "comment_in_value",
            "# often",
        ),
        ("source api\n>max-removed 5%", "joined_setting", "-"),
        ("key id // the order", "comment_in_value", "// the order"),
        ("map\n>split a by \"\\t\"", "literal_backslash", "\"\\t\""),
        (
            "map\n>a = b translate\n>>\"\\\\\" => c",
            "literal_backslash",
            "\"\\\\\"",
        ),
        (
            "nested a\n>append E\n>>b = `${\"x\\n\"}`",
            "literal_backslash",
            "\"x\\n\"",
        ),
        ("append E\n>when $.\"\\r\"", "literal_backslash", "\"\\r\""),
        (
            "append E\n>when status or removed",
            "trigger_as_field",
            "removed",
        ),
    ] {
        let source = text(body);
        let found = warnings(&capture(body));
        let found: Vec<_> = found
            .iter()
            .map(|w| (w.is_error(), w.code(), under(&source, w.span())))
            .collect();
        assert_eq!(
            found,
            [(false, format!("capture.{code}").as_str(), underlined)],
            "{body}"
        );
    }
}

#[test]
fn sound_text_gives_no_warning() {
    let body = "source api\n>url https://x/a#b\n>delimiter #\n>deleted_when `a // 2 == 1`\n\
                append E\n>when $.added or @removed\n>a = '\\n'\n>b = \"\\\"\n>c = \"\\n\" + d";
    assert_eq!(warnings(&capture(body)), []);
}

#[test]
fn a_hyphen_in_a_word_gets_its_readings() {
    for (body, readings) in [
        (
            "map\n>a = unit-price",
            &[r#"`$."unit-price"`"#, "`(unit - price)`"][..],
        ),
        (
            "map\n>a = b translate\n>>\"P\" => in-progress",
            &[r#"`"in-progress"`"#],
        ),
        (
            "append A\n>when $.a.due-date",
            &[r#"`$.a."due-date"`"#, "`$.a.due - date`"],
        ),
        ("append A\n>when a from on-hold to b", &[r#"`"on-hold"`"#]),
        ("append A\n>order-no = a", &[r#"`$."order-no"`"#]),
        (
            "children line-items identified by id",
            &[r#"`$."line-items"`"#],
        ),
        (
            "children lines identified by line-no",
            &[r#"`$."line-no"`"#],
        ),
    ] {
        let errors = Parsed::document(&text(body)).errors;
        let hint = errors[0].hint().unwrap();
        assert!(
            readings.iter().all(|reading| hint.contains(reading)),
            "{hint}"
        );
    }
}

#[test]
fn blocks_nest_to_a_limit() {
    let nest = |depth| {
        let lines = (0..depth).map(|level| format!("{}nested a{level}\n", ">".repeat(level)));
        text(&lines.collect::<String>())
    };
    assert_eq!(errors(&nest(16)), []);
    assert_eq!(errors(&nest(2000)), [("limit", "nested a16")]);
}

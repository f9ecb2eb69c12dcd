//! Parts of a capture, parsed and printed on their own.

use std::fmt::{Debug, Display};
use std::str::FromStr;

use cdl_syntax::ast::*;
use cdl_syntax::{format_document, warnings};

use crate::{capture, text};

#[track_caller]
fn check<T: FromStr<Err: Debug> + Display>(good: &[&str], bad: &[&str]) {
    for text in good {
        assert_eq!(text.parse::<T>().unwrap().to_string(), *text);
    }
    for text in bad {
        assert!(text.parse::<T>().is_err(), "{text:?}");
    }
}

#[test]
fn what_stands_within_a_line() {
    check::<Text>(&["a", "@a", "\"a b\""], &["", "a b", "\"a"]);
    check::<Literal>(&["null", "-01.5", "paid"], &["a.b", "*"]);
    check::<Pattern>(&["*", "'a'"], &["* *"]);
    check::<Value>(
        &["`Hi ${name}`", "$env.A", "a + 1"],
        &["", "`Hi", "a # b", "a\nb"],
    );
    check::<Template>(&["`${ a }`", "``"], &["a", "`a` b"]);
    check::<Identity>(&["a, $.b", "$member"], &["a is event source", "a\nb"]);
    check::<Key>(
        &["a is event source", "$eventSourceId", ""],
        &["a\nappend E"],
    );
    check::<Trigger>(&["added", "a from * to 1"], &["a or b and c", "a if `b`"]);
    check::<Qualifier>(&["if `a`", "for 1d2h", "at `b`"], &["for", "when `a`"]);
    check::<When>(&["a if `b`", "`a` for 2d"], &["a for 2d", "a # b"]);
    check::<Tag>(&["vip", "$.a"], &[""]);
    check::<Comment>(&["# a", "// b"], &["a", "# a\nb"]);
}

#[test]
fn lines_and_blocks() {
    check::<Setting>(
        &["# often\npoll 5m\n", "route/a\n"],
        &["", "5m", "a b\nc d", "a b\n  c"],
    );
    check::<Mapping>(&["when = 1 # one\n"], &["a", "a = 1\n# below"]);
    check::<Translation>(&["\"a\" => b\n"], &["a => b"]);
    check::<MapEntry>(&["a = b translate\n  * => 1\n"], &["split a by \",\""]);
    check::<Split>(&["split a by \",\"\n  b\n"], &["a = b"]);
    check::<MapOperation>(&["a = b\n"], &["a.b = c"]);
    check::<Source>(&["source api\n  poll 5m\n"], &["map"]);
    check::<Map>(&["map\n  a = b\n"], &["map\n  a"]);
    check::<Append>(
        &["append E\n  when a\n    b = c\n"],
        &["append e", "append E\nappend F"],
    );
    check::<Scope>(&["nested a\n  append E\n"], &["append E"]);
    check::<Directive>(&["key id\n"], &["capture C"]);
    check::<Capture>(&["capture C\n"], &["capture C\ncapture D"]);
    check::<Document>(&["capture C\ncapture D\n", ""], &["key id"]);
}

#[test]
fn a_part_is_what_the_same_text_is_in_a_capture() {
    let built = Capture::new("C")
        .with(Key::new("id".parse().unwrap()))
        .with(
            Append::new("E")
                .with_when("a or b".parse().unwrap())
                .with_mapping("x.y".parse().unwrap(), "`Hi ${name}`".parse().unwrap()),
        );
    assert_eq!(
        built,
        capture("key id\nappend E\n>when a or b\n>>x.y = `Hi ${name}`")
    );
}

#[test]
fn a_part_keeps_its_meaning_without_its_surroundings() {
    let events = capture("source events\n>from Placed # first");
    assert_eq!(
        events.source().unwrap().settings[0].to_string(),
        "# first\nfrom Placed\n"
    );
    let template: Template = "`${a // b}`".parse().unwrap();
    let TemplatePart::Hole { value, .. } = &*template.parts[0] else {
        panic!("no hole")
    };
    assert_eq!(value.to_string(), "(a // b)");
}

#[test]
fn a_settings_value_starts_where_its_name_ends() {
    for (line, name, value, hint) in [
        ("route/invoices", "route", "/invoices", None),
        (
            "x-y z",
            "x",
            "-y z",
            Some("a name has no `-`; join its words with `_`"),
        ),
        (
            "poll=5m",
            "poll",
            "=5m",
            Some("write a space in place of the `=`"),
        ),
        ("poll =5m", "poll", "=5m", None),
    ] {
        let body = format!("source api\n>{line}");
        let capture = capture(&body);
        let setting = &capture.source().unwrap().settings[0];
        assert_eq!(
            (setting.name.as_str(), setting.text.as_str()),
            (name, value)
        );
        assert_eq!(warnings(&capture).first().and_then(|it| it.hint()), hint);
        assert_eq!(format_document(&text(&body)), Ok(text(&body)));
    }
}

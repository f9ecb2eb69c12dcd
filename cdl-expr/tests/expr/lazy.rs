//! Bindings that are fetched when they are read.

use std::cell::RefCell;
use std::error::Error as _;
use std::io;

use cdl_expr::{Bindings, Dialect, Error, ErrorKind, Escape, Map, Parser, Template, Value};

fn fetch(name: &str) -> io::Result<Option<Value>> {
    match name {
        "down" => Err(io::ErrorKind::TimedOut.into()),
        "missing" => Ok(None),
        "$" => Ok(Some(crate::json(r#"{"a": 1, "b": 2}"#))),
        "xs" => Ok(Some((1..4).collect())),
        _ => Ok(Some(2.into())),
    }
}

/// The result, and the names that were asked for.
fn run(text: &str) -> (Result<Value, Error>, String) {
    let asked = RefCell::new(Vec::new());
    let noting = |name: &str| {
        asked.borrow_mut().push(name.to_owned());
        fetch(name)
    };
    let expression = Parser::new().dialect(Dialect::Capture).expression(text);
    let eager = Map::from_iter([("eager", 10)]);
    let result = (expression.unwrap()).evaluate(Bindings::from(&eager).with_lazy(&noting));
    (result, asked.take().join(" "))
}

#[test]
fn only_names_that_are_read_are_asked_for_and_once() {
    for (text, value, names) in [
        ("a * a + a", "6", "a"),
        ("a if b == 2 else down", "2", "b a"),
        ("a == 2 or down", "true", "a"),
        ("xs | map(it * a + eager)", "[12,14,16]", "xs a"),
        ("[] | map(down)", "[]", ""),
        ("xs | length", "3", "xs"),
        ("[$.a, $.b, $.c, $ | length]", "[1,2,null,2]", "$"),
        ("1 + missing + a", "expression.unknown_name", "missing"),
        ("1 + down + a", "expression.binding", "down"),
    ] {
        let (result, asked) = run(text);
        assert_eq!(
            (&*crate::outcome(result), &*asked),
            (value, names),
            "{text}"
        );
    }
}

#[test]
fn a_failure_has_its_cause_and_place() {
    let text = "[1, down.member | default(0)]";
    let error = run(text).0.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::HostBinding);
    assert_eq!(&text[error.span().range()], "down");
    assert!(error.source().unwrap().is::<io::Error>());
}

#[test]
fn each_rendering_asks_anew() {
    let count = RefCell::new(0);
    let next = |_: &str| Ok::<_, String>(Some(count.replace_with(|it| *it + 1).into()));
    let bindings = Bindings::lazy(&next);
    let template = Template::parse("{{ n }}{{#each [1] as x}}{{ n }}{{/each}}").unwrap();
    let compiled = template.compile().unwrap();
    for expected in ["00", "11"] {
        assert_eq!(compiled.render(bindings, Escape::None).unwrap(), expected);
    }
}

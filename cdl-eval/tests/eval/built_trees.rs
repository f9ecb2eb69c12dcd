//! A tree made in code compiles only if its text would.

use cdl_eval::{Plan, parse_capture};
use cdl_syntax::ast::{Append, Capture, Identity, Key, Path, Scope, Trigger, When};

fn refusal(capture: &Capture) -> &'static str {
    Plan::compile(capture).unwrap_err().code()
}

#[test]
fn compiling_refuses_what_the_parser_would() {
    let keyed = || parse_capture("capture Orders\n  key id").unwrap();
    let on = |paths: &[&str]| {
        let paths = paths.iter().map(|path| path.parse().unwrap());
        keyed().with(Append::new("E").with_when(When::new(Trigger::any(paths))))
    };
    assert!(Plan::compile(&on(&["added"])).is_ok());
    assert_eq!(refusal(&on(&[])), "capture.when");
    assert_eq!(
        refusal(&keyed().with(Append::new("a\"b"))),
        "capture.event_name"
    );
    assert_eq!(
        refusal(&keyed().with(Key::new(Identity::Member))),
        "capture.repeated"
    );

    let mut routed = keyed();
    routed.set("route", "/x\n  append Extra");
    assert_eq!(refusal(&routed), "capture.tree");
}

#[test]
fn a_tree_too_deep_for_the_stack_is_refused() {
    let scope = || Scope::nested(Path::from_fields(["a"]));
    let nest = (0..100_000).fold(scope(), |inner, _| scope().with_scope(inner));
    let capture = Capture::new("Deep").with(nest);
    assert_eq!(refusal(&capture), "capture.limit");
    std::mem::forget(capture);
}

#[test]
fn a_value_joined_to_its_setting_is_explained() {
    let capture = parse_capture("capture Orders\n  source file\n    format=csv").unwrap();
    let error = Plan::compile(&capture).unwrap_err();
    let codes: Vec<_> = error.diagnostics().iter().map(|it| it.code()).collect();
    assert_eq!(codes, ["capture.joined_setting", "capture.invalid_setting"]);
}

#[test]
fn any_ascii_delimiter_can_be_set_as_itself() {
    let delimiters = (0..128).map(char::from);
    for delimiter in delimiters.filter(|it| !it.is_alphanumeric() && !"\0\"\r\n".contains(*it)) {
        let mut capture = crate::feed::capture("  key id\n  append Seen\n    b = b");
        capture.set("delimiter", &delimiter.to_string());
        capture.set("format", " csv\n");
        let mut feed = crate::feed::Feed::new("");
        feed.plan =
            Plan::compile(&capture).unwrap_or_else(|error| panic!("{delimiter:?}: {error}"));
        let table = format!("id{delimiter}b\n1{delimiter}2\n");
        assert_eq!(feed.next(table), [r#"Seen 1 {"b":"2"}"#], "{delimiter:?}");
    }
}

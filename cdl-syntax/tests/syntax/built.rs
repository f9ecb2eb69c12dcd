//! Trees that are built or edited in code print as themselves, or not at all.

use cdl_syntax::ast::*;
use cdl_syntax::{ErrorKind, parse_document};

use crate::{capture, text, under};

fn bare(fields: &[&str]) -> Path {
    let mut path = Path::from_fields(fields.iter().copied());
    path.rooted = false;
    path
}

fn word(text: &str) -> Literal {
    Literal::String(Text::new(text))
}

fn mapping(source: impl Into<Value>) -> Append {
    Append::new("E").with_mapping(bare(&["a"]), source.into())
}

fn when(trigger: Trigger) -> Append {
    Append::new("E").with_when(When::new(trigger))
}

fn expression(text: &str) -> Value {
    Value::Expression(text.to_owned().into())
}

fn setting(name: &str, value: &str) -> Source {
    Source::new("api").with(Setting::new(name, value))
}

#[track_caller]
fn prints(directive: impl Into<Directive>, body: &str) {
    assert_eq!(Capture::new("C").with(directive).to_string(), text(body));
}

#[track_caller]
fn refuses(capture: Capture, code: &str, message: &str) {
    let error = capture.to_source().unwrap_err();
    assert_eq!(error.code(), format!("capture.{code}"), "{error}");
    assert!(error.message().starts_with(message), "{error}");
    assert!(parse_document(&capture.to_string()).is_err());
}

#[test]
fn what_would_be_misread_is_spelt_another_way() {
    prints(mapping(word("paid")), "append E\n>a = \"paid\"");
    prints(mapping(bare(&["true"])), "append E\n>a = @true");
    prints(mapping(Value::string("x\n\"")), "append E\n>a = 'x\\n\"'");
    prints(
        when(Trigger::any([bare(&["added"])])),
        "append E\n>when @added",
    );
    prints(
        when(Trigger::all([bare(&["a b"])])),
        "append E\n>when $.\"a b\"",
    );
    prints(
        when(Trigger::transition(
            bare(&["a"]),
            word("null").into(),
            word("b").into(),
        )),
        "append E\n>when a from \"null\" to b",
    );
    prints(
        Append::new("E").with_tag(bare(&["a"]).into()),
        "append E\n>tag $.a",
    );
    prints(
        Scope::children(bare(&["a", "b"]), Identity::Member),
        "children $.a.b identified by $member",
    );
    prints(
        Map::new().with(MapEntry::new("a b", expression("(x) * (y)"))),
        "map\n>$.\"a b\" = ((x) * (y))",
    );
    assert_eq!(Value::from(word("paid")).to_string(), "\"paid\"");
    assert_eq!(Trigger::any([bare(&["removed"])]).to_string(), "@removed");
}

#[test]
fn what_no_text_stands_for_is_an_error_that_names_the_part() {
    let number = Literal::Number("b".into());
    let backtick = Template::from_parts([TemplatePart::Text("a` + `b".into())]);
    let mut commented = Append::new("E");
    commented
        .trivia
        .leading
        .push(Comment::new("x\nappend Extra"));
    let mut key = Key::new(Identity::Member);
    key.trivia.trailing = Some("# why".to_owned().into());
    let timer = When::new(Trigger::Added).with(Qualifier::For("2d".to_owned().into()));
    let cases: [(Directive, _, _); _] = [
        (
            setting("route", "/x\n  append Extra").into(),
            "tree",
            "the setting `route` holds a line",
        ),
        (
            setting("poll", "5m ").into(),
            "tree",
            "the setting `poll` would be read as",
        ),
        (
            setting("x-y", "z").into(),
            "setting",
            "the setting `x-y` would not parse",
        ),
        (
            Source::new("a b").into(),
            "source",
            "the directive `source \"a b\"`",
        ),
        (key.into(), "tree", "the directive `key $member # why`"),
        (Key::new(Identity::fields([])).into(), "tree", "the key"),
        (
            Key::new(Identity::Other("id".into())).into(),
            "tree",
            "the key `id`",
        ),
        (
            Append::new("lower").into(),
            "event_name",
            "the block `append lower`",
        ),
        (commented.into(), "tree", "a comment holds a line break"),
        (mapping(number).into(), "tree", "the literal `b`"),
        (mapping(backtick).into(), "template", "the template"),
        (
            mapping(expression("b # c")).into(),
            "tree",
            "the mapping `a = b # c`",
        ),
        (
            mapping(expression("$member")).into(),
            "tree",
            "the value `$member`",
        ),
        (mapping(bare(&["b c"])).into(), "tree", "the value"),
        (
            mapping(Value::Context(Vec::new())).into(),
            "tree",
            "the value `$context`",
        ),
        (when(Trigger::any([])).into(), "when", "the trigger"),
        (
            when(Trigger::All(vec![bare(&["a"]).into()])).into(),
            "tree",
            "the trigger `a`",
        ),
        (
            Append::new("E").with_when(timer).into(),
            "when",
            "the trigger `added for 2d`",
        ),
        (
            Append::new("E").with_tag(Literal::Null.into()).into(),
            "tree",
            "the tag `null`",
        ),
        (
            Scope::nested(bare(&[])).into(),
            "nested",
            "the block `nested $`",
        ),
    ];
    for (directive, code, message) in cases {
        refuses(Capture::new("C").with(directive), code, message);
    }
    refuses(Capture::new("C D"), "name", "the block `capture \"C D\"`");
    refuses(
        capture("key a").with(Key::new(Identity::Member)),
        "repeated",
        "the block",
    );
}

#[test]
fn a_template_whose_fields_disagree_is_refused_at_its_place() {
    let body = "append E\n>a = `Hi ${name}`";
    let edits: [fn(&mut Template); 2] = [
        |template| *template.parts[0] = TemplatePart::Text("Bye ".into()),
        |template| *template.source = "Bye ${name}".into(),
    ];
    for edit in edits {
        let mut capture = capture(body);
        if let Directive::Append(append) = &mut *capture.directives[0]
            && let Value::Template(template) = &mut *append.mappings[0].source
        {
            edit(template);
        }
        let error = capture.to_source().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Tree);
        assert_eq!(under(&text(body), error.span()), "`Hi ${name}`");
    }
}

#[test]
fn an_error_does_not_quote_a_settings_value() {
    for value in ["hunter2\n  x", "a\nhunter2 hunter2"] {
        let mut capture = capture("key id");
        capture.set("auth", value);
        assert!(
            !capture
                .to_source()
                .unwrap_err()
                .to_string()
                .contains("hunter2")
        );
        assert!(!capture.to_string().contains("hunter2"));
    }
}

#[test]
fn a_part_that_cannot_be_written_displays_as_no_part() {
    let shown = expression("a\nb").to_string();
    assert!(shown.parse::<Value>().is_err() && shown.parse::<Key>().is_err());
    assert!(parse_document(&text(&format!("append E\n>a = {shown}"))).is_err());
}

#[test]
fn depth_is_held_to_the_parsers_limits() {
    let scopes = |depth: usize| {
        let scope = || Scope::nested(bare(&["a"]));
        let nest = (1..depth).fold(scope(), |inner, _| scope().with_scope(inner));
        Capture::new("C").with(nest)
    };
    let templates = |depth: usize| {
        let wrap = |inner, _| Template::from_parts([TemplatePart::hole(inner)]).into();
        Capture::new("C").with(mapping((0..depth).fold(Value::Member, wrap)))
    };
    assert!(scopes(16).to_source().is_ok() && templates(16).to_source().is_ok());
    refuses(scopes(17), "limit", "blocks are nested");
    refuses(templates(17), "limit", "templates are nested");

    let too_deep_for_the_stack = scopes(100_000);
    assert_eq!(
        too_deep_for_the_stack.to_source().unwrap_err().kind(),
        ErrorKind::Limit
    );
    std::mem::forget(too_deep_for_the_stack);
}

#[cfg(feature = "serde")]
#[test]
fn any_tree_prints_as_itself_or_not_at_all() {
    use proptest::prelude::Rng;
    use proptest::test_runner::{RngAlgorithm, TestRng};

    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let prints = |_: &usize| {
        let mut bytes = [0; 200];
        random.fill_bytes(&mut bytes);
        crate::any_tree::checked_capture(&bytes).1.is_some()
    };
    let printed = (0..3000).filter(prints).count();
    assert!((600..2400).contains(&printed), "{printed} trees printed");
}

use cdl_syntax::ast::{
    Identity, Literal, MapOperation, Name, Path, Pattern, ScopeKind, TemplatePart, Trigger, Value,
};
use cdl_syntax::{Spanned, parse_capture};

use crate::{capture, text, under};

fn names(names: &[Name]) -> String {
    names
        .iter()
        .map(|name| name.as_str())
        .collect::<Vec<_>>()
        .join("|")
}

fn paths(paths: &[Spanned<Path>]) -> String {
    paths
        .iter()
        .map(|path| names(&path.segments))
        .collect::<Vec<_>>()
        .join(",")
}

fn literal(literal: &Literal) -> String {
    match literal {
        Literal::String(text) => format!("text({})", text.as_str()),
        Literal::Number(digits) => format!("number({digits})"),
        other => other.to_string(),
    }
}

/// A value's kind and content, with nothing of its spelling.
fn value(of: &Value) -> String {
    let part = |part: &Spanned<TemplatePart>| match &part.value {
        TemplatePart::Text(text) => text.clone(),
        TemplatePart::Hole { value: inner, .. } => format!("<{}>", value(inner)),
        other => panic!("{other:?}"),
    };
    match of {
        Value::Literal(constant) => literal(constant),
        Value::Path(path) => format!(
            "{}({})",
            if path.rooted { "item" } else { "bare" },
            names(&path.segments)
        ),
        Value::Previous(segments) => format!("previous({})", names(segments)),
        Value::Parent(segments) => format!("parent({})", names(segments)),
        Value::Root(segments) => format!("root({})", names(segments)),
        Value::EventSourceId => "source id".to_owned(),
        Value::Context(segments) => format!("context({})", names(segments)),
        Value::Member => "member".to_owned(),
        Value::Env(name) => format!("env({})", name.as_str()),
        Value::Template(template) => format!(
            "template({})",
            template.parts.iter().map(part).collect::<String>()
        ),
        Value::Expression(text) => format!("expression({text})"),
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_mapping_is_read_as_the_simplest_thing_that_fits_whole() {
    for (written, expected, comment) in [
        ("true", "true", None),
        ("null # none", "null", Some("# none")),
        ("trueish", "bare(trueish)", None),
        ("true.x", "bare(true|x)", None),
        ("@true", "bare(true)", None),
        ("$.true", "item(true)", None),
        ("-007.50", "number(-007.50)", None),
        (r#""\""#, r"text(\)", None),
        (r#""a # b" // c"#, "text(a # b)", Some("// c")),
        (r"'\t\'\u{e5}'", "text(\t'å)", None),
        ("$", "item()", None),
        (r#"$."a.b".'c d'._ø"#, "item(a.b|c d|_ø)", None),
        ("$previous", "previous()", None),
        ("$parent.a.b", "parent(a|b)", None),
        ("$context.occurred", "context(occurred)", None),
        ("$env.HOME", "env(HOME)", None),
        ("$member", "member", None),
        ("$env.A.b", "expression($env.A.b)", None),
        ("$members", "expression($members)", None),
        ("5m", "expression(5m)", None),
        ("a#b", "expression(a#b)", None),
        ("\"open # c", "expression(\"open # c)", None),
        ("qty // size", "bare(qty)", Some("// size")),
        (
            "(qty // size)  # each",
            "expression((qty // size))",
            Some("# each"),
        ),
        (
            r#"a + "\" # b" # c"#,
            r#"expression(a + "\" # b")"#,
            Some("# c"),
        ),
        ("``", "template()", None),
        ("`$ {a} # \\` # c", "template($ {a} # \\)", Some("# c")),
        (
            "`${ a.not }-${$.b}`",
            "template(<bare(a|not)>-<item(b)>)",
            None,
        ),
        ("`${`(${a})`}`", "template(<template((<bare(a)>))>)", None),
        (
            "`${ {a: '}`'}.a | upper }`",
            "template(<expression({a: '}`'}.a | upper)>)",
            None,
        ),
        ("`${}`", "template(<expression()>)", None),
    ] {
        let body = format!("append E\n>x = {written}");
        let capture = capture(&body);
        let mapping = &capture.appends().next().unwrap().mappings[0];
        assert_eq!(value(&mapping.source), expected, "{written}");
        assert_eq!(
            mapping.trivia.trailing.as_ref().map(|text| text.as_str()),
            comment,
            "{written}"
        );
        let code = written
            .strip_suffix(comment.unwrap_or_default())
            .unwrap()
            .trim_end();
        assert_eq!(under(&text(&body), mapping.source.span), code);
    }
}

#[test]
fn triggers() {
    let pattern = |pattern: &Pattern| match pattern {
        Pattern::Any => "any".to_owned(),
        Pattern::Literal(constant) => literal(constant),
        other => panic!("{other:?}"),
    };
    for (written, expected) in [
        ("added # new", "added"),
        ("removed", "removed"),
        ("@added", "any added"),
        ("added.at", "any added|at"),
        ("added or removed", "any added,removed"),
        ("becomes", "any becomes"),
        ("$", "any "),
        ("or or or", "any or,or"),
        ("a and $.\"b c\" and d.e", "all a,b c,d|e"),
        ("from from from to to", "from: text(from) -> text(to)"),
        ("a from * to null", "a: any -> null"),
        ("a from -1.5 to \"null\"", "a: number(-1.5) -> text(null)"),
        ("` a // b `", "guard  a // b "),
        ("becomes `a > 1`", "becomes a > 1"),
    ] {
        let capture = capture(&format!("append E\n>when {written}"));
        let found = match &capture
            .appends()
            .next()
            .unwrap()
            .when
            .as_ref()
            .unwrap()
            .trigger
            .value
        {
            Trigger::Any(list) => format!("any {}", paths(list)),
            Trigger::All(list) => format!("all {}", paths(list)),
            Trigger::Transition { path, from, to } => {
                format!("{path}: {} -> {}", pattern(from), pattern(to))
            }
            Trigger::Guard(guard) => format!("guard {}", guard.source),
            Trigger::Becomes(guard) => format!("becomes {}", guard.source),
            word => word.to_string(),
        };
        assert_eq!(found, expected);
    }
}

#[test]
fn identities() {
    let describe = |identity: &Identity| match identity {
        Identity::Fields(list) => paths(list),
        other => format!("{other:?}"),
    };
    for (written, expected) in [
        ("id", "id"),
        ("a.b ,$.\"c, d\"", "a|b,c, d"),
        ("$member", "Member"),
        ("$", "Itself"),
    ] {
        let capture = capture(&format!(
            "key {written}\nchildren by identified by {written}"
        ));
        assert_eq!(describe(capture.key().unwrap()), expected);
        let ScopeKind::Children(identity) = &capture.scopes().next().unwrap().kind else {
            panic!("not children")
        };
        assert_eq!(describe(identity), expected);
    }
    for written in ["", "Order no", "id # c", "= 1", "a,", "$.'\\d'"] {
        assert_eq!(
            capture(&format!("key {written}")).key().unwrap().value,
            Identity::Other(written.to_owned())
        );
    }
}

#[test]
fn no_word_is_reserved() {
    let capture = capture(
        "map\n>split = translate\n>translate = translate translate\n>split by by ''\n\
         append E\n>tag true\n>when when\n>>when = 1\n>>tag $.a\n>tag.x=2\n>@when = 3\n>tag a.b",
    );
    let operations: Vec<_> = capture
        .map_operations()
        .map(|operation| match &operation.value {
            MapOperation::Entry(entry) => (value(&entry.source), entry.translate.is_some()),
            MapOperation::Split(split) => (value(&split.source), false),
            other => panic!("{other:?}"),
        })
        .collect();
    let expected = [
        ("bare(translate)", false),
        ("bare(translate)", true),
        ("bare(by)", false),
    ];
    assert_eq!(
        operations,
        expected.map(|(source, translates)| (source.to_owned(), translates))
    );
    let append = capture.appends().next().unwrap();
    let tags: Vec<_> = append.tags.iter().map(|tag| value(&tag.source)).collect();
    assert_eq!(tags, ["text(true)", "item(a)", "bare(a|b)"]);
    let targets: Vec<_> = append
        .mappings
        .iter()
        .map(|mapping| mapping.target.clone())
        .collect();
    assert_eq!(paths(&targets), "when,tag|x,when");
}

#[test]
fn verbatim_text_is_the_text_under_its_span() {
    let source = "\u{feff}capture Blåbær\r\n  source api\r\n    url  https://x/å#b // c \r\n    \
                  insecure\r\n  append E # é\r\n    when `ø ${ å + 1 }`\r\n      æ = æ + 1 # one";
    let capture = parse_capture(source).unwrap();
    assert_eq!(under(source, capture.name.span), "Blåbær");
    let settings = &capture.source().unwrap().settings;
    let append = capture.appends().next().unwrap();
    let Trigger::Guard(guard) = &append.when.as_ref().unwrap().trigger.value else {
        panic!("no guard")
    };
    let TemplatePart::Hole { source: hole, .. } = &guard.parts[1].value else {
        panic!("no hole")
    };
    let Value::Expression(expression) = &append.mappings[0].source.value else {
        panic!("no expression")
    };
    for (text, expected) in [
        (&settings[0].text, "https://x/å#b // c"),
        (&settings[1].text, ""),
        (&guard.source, "ø ${ å + 1 }"),
        (hole, "å + 1"),
        (expression, "æ + 1"),
    ] {
        assert_eq!(
            (text.as_str(), under(source, text.span)),
            (expected, expected)
        );
    }
    assert_eq!(under(source, expression.subspan(3..4)), "+");
    assert_eq!(
        under(source, capture.directives[1].span),
        "append E # é\r\n    when `ø ${ å + 1 }`\r\n      æ = æ + 1"
    );
}

#[test]
fn a_path_built_from_any_fields_reads_back() {
    let fields = ["plain", "two words", "", "\"", "'\\n", "\n\t\0", "1"];
    let capture = capture(&format!("key {}", Path::from_fields(fields)));
    let Identity::Fields(key) = &capture.key().unwrap().value else {
        panic!("no key")
    };
    assert_eq!(paths(key), fields.join("|"));
    assert_eq!(cdl_syntax::warnings(&capture), []);
}

#[test]
fn set_overrides_or_adds_a_setting() {
    let mut api = capture("source api\n>header Accept a\n>header X-Key b\n>poll 5m");
    api.set("header", "x-key c");
    api.set("items", "data");
    assert_eq!(
        api,
        capture("source api\n>header Accept a\n>poll 5m\n>header x-key c\n>items data")
    );
    let mut sourceless = capture("key id");
    sourceless.set("format", "csv");
    assert_eq!(sourceless, capture("source file\n>format csv\nkey id"));
}

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use cdl_expr::{
    CompiledTemplate, Environment, Error, Escape, Interpolation, Schema, Template, Type, Value,
};

use crate::{json, outcome};

fn data() -> Value {
    json(
        r#"{"x": "outer", "n": 19.90, "none": null, "tag": "{{ x }}", "markup": "<a href='\"'>&\\\n",
            "rows": [{"id": 1, "tags": ["a", "b"]}, {"id": 2, "tags": null}]}"#,
    )
}

fn compile(text: &str) -> Result<CompiledTemplate, Error> {
    let files = BTreeMap::from([
        ("x.txt", "<{{ x }}>"),
        ("parts/id.txt", "{{ row.id }}{{> x.txt}}"),
        ("parts/outer.txt", "\n {{> parts/inner.txt}}"),
        ("parts/inner.txt", "é{{ n.cents }}"),
        ("broken.txt", "{{ 1 + }}"),
        ("unknown.txt", "{{ x | nope }}"),
        ("a.txt", "{{> b.txt}}"),
        ("b.txt", "{{#if false}}{{> ./a.txt}}{{/if}}"),
    ]);
    Environment::new()
        .with_loader(files)
        .compile_template(&Template::parse(text)?)
}

fn render(text: &str, escape: Escape) -> String {
    compile(text)
        .and_then(|template| template.render(&data(), escape))
        .unwrap_or_else(|error| error.code().into())
}

#[test]
fn rendering() {
    for (text, expected) in [
        ("", ""),
        (
            "\u{feff} a\r\n{{#if true}}\n\tb }} { \n{{/if}}\n",
            "\u{feff} a\r\n\n\tb }} { \n\n",
        ),
        (
            "{{ n }} {{ 2.0 }} {{ true }} {{ 90m }} {{ 1500 | from_millis }}",
            "19.90 2.0 true 1h30m 1970-01-01T00:00:01.500Z",
        ),
        ("{{ tag }} {{ '{{' }} x }}", "{{ x }} {{ x }}"),
        (
            "{{#each rows as r}}{{#each r.tags as t}}{{ r.id }}{{ t }} {{/each}}|{{/each}}",
            "1a 1b ||",
        ),
        (
            "{{#each [1, 2] as x}}{{#each [x * 10] as x}}{{ x }}{{/each}}{{ x }}{{/each}}{{ x }}",
            "101202outer",
        ),
        (
            "{{#if none}}a{{else}}b{{/if}}{{#if n > 1}}c{{else}}{{ missing }}{{/if}}",
            "bc",
        ),
        (
            "{{> x.txt}}{{> ./parts/..//x.txt}}{{#each [1] as x}}{{> x.txt}}{{/each}}",
            "<outer><outer><1>",
        ),
        (
            "{{#each rows as row}}{{> parts/id.txt}}{{/each}}",
            "1<outer>2<outer>",
        ),
        ("{{ none }}", "expression.type"),
        ("{{ rows }}", "expression.type"),
        ("{{#if x}}{{/if}}", "expression.type"),
        ("{{#each rows[0] as r}}{{/each}}", "expression.type"),
        (
            "{{#each rows as r}}{{/each}}{{ r }}",
            "expression.unknown_name",
        ),
        ("{{ x | nope }}{{> broken.txt}}", "syntax.expression"),
        ("{{#if false}}{{> absent.txt}}{{/if}}", "document.template"),
        ("{{> a.txt}}", "document.template"),
    ] {
        assert_eq!(render(text, Escape::None), expected, "{text}");
    }
}

#[test]
fn escaping_touches_values_only() {
    assert_eq!(
        render("<\"{{ markup }}", Escape::Html),
        "<\"&lt;a href=&#39;&quot;&#39;&gt;&amp;\\\n"
    );
    assert_eq!(
        render("{{ ['<'] | to_json }}{{> x.txt}}", Escape::Html),
        "[&quot;&lt;&quot;]<outer>"
    );
    assert_eq!(
        &json(&render("\"{{ markup }}\"", Escape::Json)),
        data().get("markup").unwrap()
    );
}

#[test]
fn the_loader_sees_each_safe_path_once() {
    static LOADS: AtomicUsize = AtomicUsize::new(0);
    let environment = Environment::new().with_loader(|path: &str| {
        LOADS.fetch_add(1, Ordering::Relaxed);
        Ok(path.to_owned())
    });
    let compile = |text: &str| environment.compile_template(&Template::parse(text).unwrap());
    for path in [
        "../a",
        "a/../../a",
        "/etc/a",
        r"..\a",
        "C:/a",
        "./c:a",
        ".",
        "a/..",
    ] {
        assert_eq!(
            compile(&format!("{{{{> {path}}}}}")).unwrap_err().code(),
            "document.template",
            "{path}"
        );
    }
    assert_eq!(
        compile("{{> a/./b}} {{> a/c/../b}}")
            .unwrap()
            .render(&data(), Escape::None)
            .unwrap(),
        "a/b a/b"
    );
    assert_eq!(LOADS.load(Ordering::Relaxed), 1);
    assert!(
        Template::parse("{{> a}}")
            .unwrap()
            .compile()
            .unwrap_err()
            .message()
            .contains("no loader")
    );
}

#[test]
fn an_error_in_an_include_names_the_chain() {
    let chain = "a float has no member `cents` at line 1, column SPOT of `parts/inner.txt`, \
                 included from line 2, column 2 of `parts/outer.txt`, included from line 1, column 3";
    let template = compile("..{{> parts/outer.txt}}").unwrap();
    let error = template.render(&data(), Escape::None).unwrap_err();
    assert_eq!(error.to_string(), chain.replace("SPOT", "5"));
    assert_eq!(&error.location().text()[error.span().range()], "n.cents");
    let errors = template
        .check(&Schema::new("Data").field("n", Type::Float))
        .unwrap_err();
    assert_eq!(errors.to_string(), chain.replace("SPOT", "6"));

    for (text, place) in [
        (
            "{{> broken.txt}}",
            "column 7 of `broken.txt`, included from line 1, column 1",
        ),
        (
            "{{> unknown.txt}}",
            "column 8 of `unknown.txt`, included from line 1, column 1",
        ),
        (
            "{{> a.txt}}",
            "without end at line 1, column 14 of `b.txt`, included from line 1, column 1 of `a.txt`",
        ),
    ] {
        let error = compile(text).unwrap_err().to_string();
        assert!(error.contains(place), "{error}");
    }
}

#[test]
fn what_cannot_print_is_named() {
    let error = |text| {
        Template::parse(text)
            .unwrap()
            .render(&data(), Escape::None)
            .unwrap_err()
            .to_string()
    };
    assert!(error("{{ rows[1].tags }}").starts_with("`rows[1].tags` is null"));
    assert!(error("{{ none }}").contains("default"));
    assert!(error("{{ rows }}").contains("to_json"));
    assert!(error("{{#each rows as item}}{{ itme }}{{/each}}").ends_with("did you mean `item`?"));
}

#[test]
fn references_follow_names_and_includes() {
    let template = compile(
        "{{#each rows | where('on', flag) | reverse as row}}{{> parts/id.txt}}\
         {{#each row.tags as x}}{{> x.txt}}{{/each}}{{/each}}{{#each [a] as b}}{{ b.c[i] }}{{/each}}",
    );
    let paths: Vec<_> = template
        .unwrap()
        .references()
        .iter()
        .map(ToString::to_string)
        .collect();
    assert_eq!(
        paths,
        [
            "rows",
            "flag",
            "rows[*].id",
            "x",
            "rows[*].tags",
            "rows[*].tags[*]",
            "a",
            "i"
        ]
    );
}

#[test]
fn interpolation() {
    for (text, expected) in [
        ("{{ n }}", "19.90"),
        ("{{none}}", "null"),
        ("{{ {a:{b:1}}}}", r#"{"a":{"b":1}}"#),
        (" {{ n }}", r#"" 19.90""#),
        ("{{ 1 }}{{ 2 }}", r#""12""#),
        ("{{ tag }}", r#""{{ x }}""#),
        ("", r#""""#),
        ("-{{ none }}", "expression.type"),
    ] {
        assert_eq!(
            outcome(Interpolation::parse(text).unwrap().evaluate(&data())),
            expected,
            "{text}"
        );
    }
}

#[test]
fn interpolation_through_a_tree() {
    let tree = json(r#"{"{{ x }}": ["{{ n }}", {"t": "<{{ tag }}>"}, 1.50, "plain", null]}"#);
    assert_eq!(
        outcome(tree.interpolate(&data())),
        r#"{"{{ x }}":[19.90,{"t":"<{{ x }}>"},1.50,"plain",null]}"#
    );

    for (tree, code) in [
        (
            r#"{"z": "{{ x }}", "a": [0, "..{{ nope }}"]}"#,
            "expression.unknown_name",
        ),
        (
            r#"{"z": "{{ x | nope }}", "a": [0, "..{{ ) }}"]}"#,
            "syntax.expression",
        ),
    ] {
        let error = json(tree).interpolate(&data()).unwrap_err();
        assert_eq!(
            (error.code(), error.location().name(), error.span().start),
            (code, Some("a[1]"), 5)
        );
    }
}

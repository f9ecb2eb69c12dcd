use cdl_expr::{Environment, Expression, Field, Schema, Template, Type, Value};

use crate::{cases, json};

pub(crate) fn bindings() -> Schema {
    let line = Schema::new("Line")
        .field("sku", Field::matching(r"^[a-z]\d").unwrap())
        .field("qty", Type::Int);
    let simple = [
        ("count", "int"),
        ("price", "float"),
        ("name", "string"),
        ("flag", "bool"),
        ("at", "timestamp"),
        ("wait", "duration"),
        ("status", "enum['open', 'paid']"),
        ("scores", "map[string, int]"),
        ("attachment", "file"),
        ("extra", "json"),
    ];
    let schema = simple
        .iter()
        .fold(Schema::new("Order"), |schema, (name, text)| {
            schema.field(name, Type::parse(text).unwrap())
        });
    schema
        .field("lines", Type::list(line))
        .optional("note", Type::String)
}

#[test]
fn checking_expressions() {
    for (text, expected) in cases(include_str!("../cases/check.txt")) {
        match Expression::parse(text)
            .unwrap()
            .compile()
            .unwrap()
            .check(&bindings())
        {
            Ok(inferred) => assert_eq!(inferred.to_string(), expected, "{text}"),
            Err(errors) => {
                let parts: Vec<_> = expected.split("! ").skip(1).map(str::trim).collect();
                assert_eq!(errors.len(), parts.len(), "{text}: {errors}");
                assert!(
                    errors
                        .iter()
                        .zip(parts)
                        .all(|(error, part)| error.to_string().contains(part)),
                    "{text}: {errors}"
                );
            }
        }
    }
}

#[test]
fn checking_templates() {
    let check = |text| {
        Template::parse(text)
            .unwrap()
            .compile()
            .unwrap()
            .check(&bindings())
    };
    check("{{#each lines as name}}{{ name.qty * price }}{{/each}}{{ name | upper }}{{#if note != null}}{{ note }}{{/if}}").unwrap();

    let text = "{{#each lines as l}}{{ l.qyt }}{{ l }}{{/each}}{{#each scores as s}}{{/each}}\
                {{#if count}}{{/if}}{{#if note != null}}{{else}}{{ note }}{{/if}}";
    let errors = check(text).unwrap_err();
    let underlined: Vec<_> = errors
        .iter()
        .map(|error| &text[error.span().range()])
        .collect();
    assert_eq!(underlined, [".qyt", "l", "scores", "count", "note"]);
}

#[test]
fn checking_a_tree() {
    let program = Environment::new()
        .compile_tree(&json(r#"{"a": ["{{ count }}"], "b": "-{{ cont }}"}"#))
        .unwrap();
    assert_eq!(
        program.check(&bindings()).unwrap_err()[0].location().name(),
        Some("b")
    );
}

#[test]
fn decoding_reads_times_and_leaves_the_rest() {
    let text = r#"{"count":1,"price":19.90,"name":"1h","flag":true,"at":"2026-01-01T01:00:00+01:00","wait":"-90m","status":"paid",
        "scores":{},"attachment":{"uri":"a","size":1},"extra":null,"lines":[{"sku":"a1","qty":2}],"note":null}"#;
    let order = Type::from(bindings());
    let decoded = order.decode_json(text).unwrap();
    order.validate(&decoded).unwrap();
    let read = Expression::parse("[at + wait, price, name + '']")
        .unwrap()
        .evaluate(&decoded)
        .unwrap();
    assert_eq!(read.to_json(), r#"["2025-12-31T22:30:00Z",19.90,"1h"]"#);

    let undecoded = order.validate(&json(text)).unwrap_err();
    assert_eq!(
        undecoded.to_string(),
        "at: expected timestamp, found a string\nwait: expected duration, found a string"
    );
    assert_eq!(order.decode_json("{").unwrap_err().len(), 1);
}

#[test]
fn every_mismatch_has_its_path() {
    let text = r#"{"count": 1.0, "price": 1e999, "name": null, "at": "2026-01-01", "wait": 5, "status": "payd",
        "scores": {"a b": 99999999999999999999}, "attachment": {}, "extra": 1, "lines": [{"sku": "A", "qty": 1, "qyt": 1}, 2]}"#;
    let mismatches = Type::from(bindings()).decode_json(text).unwrap_err();
    let expected = [
        "count: expected int, found a float",
        "price: `1e999` does not fit a 64-bit float",
        "name: expected string, found null",
        "at: `2026-01-01` is not a timestamp",
        "wait: expected duration, found an int",
        "status: expected enum['open', 'paid'], found `payd`; did you mean `paid`?",
        "scores['a b']: `99999999999999999999` does not fit a 64-bit int",
        "attachment.uri: a file needs this member",
        r"lines[0].sku: `A` does not match the pattern `^[a-z]\d`",
        "lines[0].qyt: Line has no such field; did you mean `qty`?",
        "lines[1]: expected Line, found an int",
        "flag: Order needs this field",
    ];
    assert_eq!(mismatches.len(), expected.len(), "{mismatches}");
    for (mismatch, expected) in mismatches.iter().zip(expected) {
        assert!(mismatch.to_string().starts_with(expected), "{mismatch}");
    }
}

#[test]
fn a_fields_pattern_is_an_unanchored_search() {
    let of_type = Type::from(Schema::new("S").field("a", Field::matching(r"\d").unwrap()));
    of_type.validate(&json(r#"{"a": "x1y"}"#)).unwrap();
    assert!(of_type.validate(&Value::Null).is_err());
    let error = Field::matching("a(?=b)").unwrap_err();
    assert_eq!((error.code(), error.span().start), ("syntax.regex", 1));
}

fn check_in(bindings: &Schema, text: &str) -> Result<cdl_expr::Inferred, cdl_expr::Errors> {
    Expression::parse(text)?.compile()?.check(bindings)
}

#[test]
fn a_later_check_knows_the_members_of_a_map_literal() {
    let first = check_in(&bindings(), "{text: name, lines: [{n: 1}]}").unwrap();
    let later = Schema::new("Later").field("a", first.of_type);
    assert_eq!(check_in(&later, "a.text").unwrap().to_string(), "string");
    let errors = check_in(&later, "a.txet").unwrap_err();
    assert_eq!(errors.hint(), Some("did you mean `text`?"));
    assert!(check_in(&later, "a.lines | pluck('m')").is_err());
}

#[test]
fn an_open_schema_admits_other_members_and_holds_to_its_own() {
    let closed = Schema::new("Order").field("due", Type::Timestamp);
    let open = closed.clone().open();
    let text = r#"{"due": "2026-01-01T00:00:00Z", "other": [1]}"#;
    assert!(Type::from(closed.clone()).decode_json(text).is_err());
    let order = Type::from(open.clone());
    assert_eq!(
        order.decode_json(text).unwrap().get("other"),
        Some(&crate::json("[1]"))
    );
    assert!(order.decode_json(r#"{"due": 1}"#).is_err());
    assert!(order.decode_json(r#"{"other": 1}"#).is_err());

    let around = |order: &Schema| Schema::new("Bindings").field("order", order.clone());
    assert!(check_in(&around(&closed), "order.other").is_err());
    assert_eq!(
        check_in(&around(&open), "order.other").unwrap().of_type,
        Type::Json
    );
    assert!(check_in(&around(&open), "order.due | upper").is_err());
    assert!(check_in(&closed, "other").is_err());
    assert_eq!(check_in(&open, "other").unwrap().of_type, Type::Json);
}

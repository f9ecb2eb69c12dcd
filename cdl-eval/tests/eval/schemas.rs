//! The JSON Schemas of events, judged by an independent validator.

use cdl_eval::*;
use serde_json::{Value as Json, json};

use crate::feed::{Feed, context, plan};

pub(crate) struct Validator(boon::Schemas, boon::SchemaIndex);

fn to_json(value: &Value) -> Json {
    serde_json::from_str(&value.to_json()).unwrap()
}

fn line(event: &Event) -> Json {
    json!({
        "capture": event.capture(), "type": event.name(), "key": event.key(),
        "occurred": event.occurred().to_string(), "tags": event.tags(), "data": to_json(&event.data()),
    })
}

impl Validator {
    /// Fails unless `schema` meets the metaschema.
    pub(crate) fn new(schema: &Value) -> Self {
        let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
        compiler.enable_format_assertions();
        compiler
            .add_resource("urn:events", to_json(schema))
            .unwrap();
        let root = compiler.compile("urn:events", &mut schemas).unwrap();
        Validator(schemas, root)
    }

    #[track_caller]
    pub(crate) fn accepts_all(&self, events: &[Event]) {
        for event in events {
            if let Err(error) = self.0.validate(&line(event), self.1) {
                panic!("{event}: {error:#}");
            }
        }
    }
}

const BODY: &str = "
  key id
  map
    kind = kind translate
      \"a\" => first
      * => 2
    loose = name translate
      \"x\" => true
    split name by \" \"
      given
  append Seen
    id = $.id
    fixed = \"yes\"
    text = `${name}!`
    kind = $.kind
    loose = $.loose
    who.given = $.given
    at = $context.occurred
    count = $.total | int
    double = $.total * 2
    total = $.total
    was = $previous.id
    note = $.note
    tags = $.tags
    buyer = $.buyer
  children lines identified by sku
    append LineSeen
      total = $.total
      own = $.qty";
const FIRST: &str = r#"[{"id": 1, "kind": "a", "name": "A B", "total": 5, "note": null,
    "tags": ["x"], "buyer": {"city": "Oslo"}, "lines": [{"sku": "A", "qty": 1}]}]"#;

fn properties(schema: &Value, event: &str) -> Json {
    to_json(schema)["$defs"][event]["properties"].take()
}

#[test]
fn a_capture_alone_proves_some_types() {
    let nullable = |name: &str| json!({"type": [name, "null"]});
    assert_eq!(
        properties(&plan(BODY).event_schema(), "Seen"),
        json!({
            "id": {"type": ["string", "number"]},
            "fixed": {"type": "string", "enum": ["yes"]},
            "text": {"type": "string"},
            "kind": {"type": ["string", "number", "null"], "enum": ["first", 2, null]},
            "loose": {},
            "who": {
                "type": "object", "properties": {"given": nullable("string")},
                "required": ["given"], "additionalProperties": false,
            },
            "at": {"type": "string", "format": "date-time"},
            "count": nullable("integer"),
            "was": {"type": ["string", "number", "null"]},
            "double": {}, "total": {}, "note": {}, "tags": {}, "buyer": {},
        })
    );
}

#[test]
fn a_sample_narrows_no_further_than_later_events_allow() {
    let schema = plan(BODY)
        .sample(Snapshot::new(FIRST), &context())
        .event_schema();
    let (seen, number) = (
        properties(&schema, "Seen"),
        json!({"type": ["number", "null"]}),
    );
    assert_eq!([&seen["total"], &seen["double"]], [&number, &number]);
    assert_eq!(seen["note"], json!({}));
    assert_eq!(seen["loose"]["type"], json!(["string", "boolean", "null"]));
    assert_eq!(seen["tags"]["items"]["type"], json!(["string", "null"]));
    assert_eq!(
        properties(&schema, "LineSeen"),
        json!({"total": number, "own": number})
    );

    let later = r#"[{"id": 1, "name": "x", "total": 0.5, "note": [1], "tags": [null], "buyer": {"new": 1}},
        {"id": 2, "kind": "z", "total": 1, "lines": [{"sku": "B"}]}]"#;
    let mut feed = Feed::new(BODY);
    for data in [FIRST, later] {
        assert!(feed.next(data).len() >= 2);
        for schema in [&schema, &feed.plan.event_schema()] {
            Validator::new(schema).accepts_all(&feed.last.as_ref().unwrap().events);
        }
    }
}

#[test]
fn a_csv_cell_is_text_or_null_even_where_the_sample_has_none() {
    let body = "  key id\n  append A\n    note = $.NOTE";
    let sample = plan(body).sample(Snapshot::new("id,note\n").format(Format::Csv), &context());
    let declared = plan(&format!("  source file\n    format csv\n{body}"));
    for schema in [sample.event_schema(), declared.event_schema()] {
        assert_eq!(
            properties(&schema, "A"),
            json!({"note": {"type": ["string", "null"]}})
        );
    }
}

#[test]
fn two_appends_of_one_type_both_validate_and_nothing_else_does() {
    let mut feed = Feed::new(
        "  key id\n  append Ok\u{e9}\n    a = 1\n  append Ok\u{e9}\n    b = `x`\n  append Other",
    );
    assert_eq!(feed.next(r#"[{"id": 1}]"#).len(), 3);
    let (validator, events) = (
        Validator::new(&feed.plan.event_schema()),
        feed.last.unwrap().events,
    );
    validator.accepts_all(&events);
    for (member, wrong) in [
        ("data", json!({})),
        ("data", json!({"a": 2})),
        ("data", json!({"a": 1, "b": "x"})),
        ("type", json!("Other")),
        ("type", json!("Unknown")),
        ("occurred", json!("soon")),
    ] {
        let mut event = line(&events[0]);
        event[member] = wrong;
        assert!(
            validator.0.validate(&event, validator.1).is_err(),
            "{event}"
        );
    }
    let none = Validator::new(&plan("").event_schema());
    assert!(none.0.validate(&line(&events[0]), none.1).is_err());
}

//! Every type of another crate that a signature needs can be named through this one.

use cdl_eval::cdl_expr::{self as expr, Data};
use cdl_eval::cdl_syntax as syntax;
use cdl_eval::cdl_time as time;
use cdl_eval::*;

#[test]
fn a_host_names_no_other_crate() {
    let text = "capture Stock\n  source file\n  key id\n  append Seen\n    at = $context.wait\n    n = (id | plus)";
    let parsed: Result<Capture, ParseError> = parse_capture(text);
    let capture: ast::Capture = parsed.unwrap();
    let error: CompileError = Plan::compile(&capture).unwrap_err();
    let (span, _): (Span, syntax::ErrorKind) = (error.span(), error.kind());
    let first: &Diagnostic = &error.diagnostics()[0];
    assert_eq!(
        (&text[span.range()], first.severity()),
        ("plus", Severity::Error)
    );

    let environment = Environment::new()
        .with_limits(expr::Limits::default())
        .with_filter(
            "plus",
            "Adds the host's number.",
            |id: i64, data: Data<i64>| id + *data,
        );
    let plan = Plan::compile_with(&capture, &environment).unwrap();
    let source: &ast::Source = plan.source().unwrap();
    assert!(check_settings(source, &[], false).is_empty());

    let now: Result<Timestamp, time::ParseError> = "2026-01-05T10:00:00Z".parse();
    let wait: Duration = "90m".parse().unwrap();
    let wait: Result<Value, ConversionError> = Value::from_serialize(&wait);
    let context = Context::at(now.unwrap())
        .with_value("wait", wait.unwrap())
        .with_filter_data(std::sync::Arc::new(2_i64));
    let seen = plan.observe(
        &MemoryState::new(),
        Snapshot::new(r#"[{"id": 1}]"#),
        &context,
    );
    let data: Value = seen.unwrap().events[0].data();
    let map: &Map = data.as_map().unwrap();
    let number: &Number = map.get("n").unwrap().as_number().unwrap();
    assert_eq!(number.as_i64(), Some(3));
    assert_eq!(map.get("at"), Some(&Value::String(Text::from("1h30m"))));
}

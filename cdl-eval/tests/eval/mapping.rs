use cdl_eval::*;

use crate::feed::*;

/// The view that `map` makes of one item.
fn view(map: &str, fields: &str) -> String {
    let map = map.replace('\n', "\n    ");
    let mut feed = Feed::new(&format!(
        "  key id\n  map\n    {map}\n  append Seen\n    view = $"
    ));
    let event = feed.next(format!(r#"[{{"id":1,{fields}}}]"#)).remove(0);
    event[r#"Seen 1 {"view":{"id":1,"#.len()..event.len() - 2].to_owned()
}

#[test]
fn entries_run_in_order_and_missing_paths_are_null() {
    assert_eq!(
        view("b = a.x\nc = b\na = a.x.y", r#""a":{"x":1}"#),
        r#""a":null,"b":1,"c":1"#
    );
}

#[test]
fn a_template_joins_texts() {
    assert_eq!(
        view(
            "a = `${a}|${a.n}|${none}|${a.n}`",
            r#""a":{"z":[true],"n":1.50,"gone":null}"#
        ),
        r#""a":"{\"n\":1.5,\"z\":[true]}|1.5||1.5""#
    );
}

#[test]
fn translate_takes_the_first_match_then_the_fallback_and_passes_null() {
    let map = "a = a translate\n  * => other\n  \"1\" => true\n  \"1\" => second";
    for (input, output) in [
        ("1.0", "true"),
        (r#""1""#, "true"),
        ("2", r#""other""#),
        ("null", "null"),
    ] {
        assert_eq!(
            view(map, &format!(r#""a":{input}"#)),
            format!(r#""a":{output}"#)
        );
    }
    assert_eq!(
        view("a = a translate\n  \"1\" => one", r#""a":2.50"#),
        r#""a":2.50"#
    );
}

#[test]
fn split_trims_and_gives_the_rest_to_the_last_target() {
    let map = "split a by \",\"\n  a\n  b.x\n  b.y";
    assert_eq!(
        view(map, r#""a":" 1 ,2, 3,4 ""#),
        r#""a":"1","b":{"x":"2","y":"3,4"}"#
    );
    assert_eq!(
        view(map, r#""a":7,"b":{"own":1}"#),
        r#""a":"7","b":{"own":1,"x":null,"y":null}"#
    );
    assert_eq!(
        view(map, r#""a":null"#),
        r#""a":null,"b":{"x":null,"y":null}"#
    );
}

#[test]
fn a_change_that_the_map_hides_is_none() {
    let mut feed =
        Feed::new("  key id\n  map\n    a = a translate\n      * => same\n  append Changed")
            .after(r#"[{"id":1,"a":1}]"#);
    assert_eq!(feed.next(r#"[{"id":1,"a":2}]"#), NOTHING);
    assert_eq!(feed.counts().changed, 0);
}

#[test]
fn mappings_read_every_source() {
    let mut feed = Feed::new(
        r#"
        key id
        append Seen
          tag plain
          tag $.none
          tag $.amount
          amount = $.amount
          was = $previous.amount
          at = $context.occurred
          about.capture = $context.capture
          tenant = $context.tenant.name
          about.key = $context.key
          region = $env.REGION
          literal = -01.50
          earlier = about.key
          about.own = about.own
          unknown = nowhere"#,
    );
    feed.context = context()
        .with_value("tenant", Value::from_json(r#"{"name":"acme"}"#).unwrap())
        .with_env("REGION", "eu");
    feed.next(r#"[{"id":1,"amount":1}]"#);
    feed.next(r#"[{"id":1.0,"amount":12345678901234567890.10,"about":{"own":"\u0041"}}]"#);
    let event = &feed.last.unwrap().events[0];
    assert_eq!(event.tags(), ["plain", "12345678901234567890.1"]);
    assert_eq!(
        event.data_json(),
        concat!(
            r#"{"amount":12345678901234567890.10,"was":1,"at":"2026-01-05T10:00:00Z","#,
            r#""about":{"capture":"Test","key":"1","own":"A"},"tenant":"acme","region":"eu","#,
            r#""literal":-1.50,"earlier":"1","unknown":null}"#
        )
    );
    assert_eq!(event.data().to_json(), event.data_json());
}

#[test]
fn a_missing_host_value_is_an_error_before_any_item_is_read() {
    for (source, text) in [
        ("$env.HOME", "`$env.HOME`"),
        ("$context.ocurred", "did you mean `$context.occurred`?"),
    ] {
        let error = Feed::new(&format!("  key id\n  append Seen\n    a = {source}"))
            .refused("not even JSON");
        assert!(!error.is_refusal());
        assert_says(error, ErrorKind::MissingValue, text);
    }
}

#[test]
fn a_capture_cannot_build_a_value_past_the_limits() {
    for line in ["a = `${a}${a}`", "a = $\n    b = $", "a = ([a])"] {
        let mut feed = Feed::new(&format!(
            "  key id\n  map\n{}  append Seen",
            format!("    {line}\n").repeat(200)
        ));
        let mut limits = Limits::default();
        limits.max_item_bytes = 10_000;
        feed.context = context().with_limits(limits);
        assert_says(
            feed.refused(r#"[{"id":1,"a":"x"}]"#),
            ErrorKind::InvalidItems,
            "",
        );
    }
}

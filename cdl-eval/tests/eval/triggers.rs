use crate::feed::*;

fn fired(trigger: &str, old: &str, new: &str) -> bool {
    let mut feed = Feed::new(&format!("  key id\n  append Fired\n    {trigger}"));
    let snapshot = |fields: &str| match fields {
        "-" => "[]".to_owned(),
        "" => r#"[{"id":1}]"#.to_owned(),
        _ => format!(r#"[{{"id":1,{fields}}}]"#),
    };
    feed.next(snapshot(old));
    !feed.next(snapshot(new)).is_empty()
}

#[test]
fn each_trigger_fires_for_its_kind_of_change() {
    let (zero, one, two) = (r#""a":0"#, r#""a":1"#, r#""a":2"#);
    let histories = [("-", one), (zero, one), (one, two), (one, one), (one, "-")];
    for (trigger, expected) in [
        ("when added", [true, false, false, false, false]),
        ("when removed", [false, false, false, false, true]),
        ("when a", [false, true, true, false, false]),
        ("when a or b", [false, true, true, false, false]),
        ("when a and b", [false; 5]),
        ("when a and $", [false, true, true, false, false]),
        ("when a from 0 to 1", [false, true, false, false, false]),
        ("when a from * to 1", [false, true, false, false, false]),
        ("when a from 1 to *", [false, false, true, false, false]),
        ("when `a > 0`", [true, true, true, false, false]),
        ("when becomes `a > 0`", [true, true, false, false, false]),
        ("", [true, true, true, false, false]),
    ] {
        assert_eq!(
            histories.map(|(old, new)| fired(trigger, old, new)),
            expected,
            "{trigger}"
        );
    }
}

#[test]
fn equality_ignores_spelling_and_nothing_else() {
    for (old, new, differ) in [
        ("1", "1.0", false),
        ("100", "1e2", false),
        ("0", "-0.0", false),
        (r#""é""#, r#""\u00e9""#, false),
        (
            r#"{"x":1,"y":[1,2]}"#,
            r#"{ "y": [1, 2], "x": 1, "z": null }"#,
            false,
        ),
        (r#"{"x":1,"x":2}"#, r#"{"x":3,"x":2}"#, false),
        ("9007199254740993", "9007199254740992", true),
        ("0.10000000000000000001", "0.1", true),
        ("[1,2]", "[2,1]", true),
        ("[1]", "[1,null]", true),
        ("1", r#""1""#, true),
        ("null", r#""""#, true),
        ("null", "0", true),
        ("null", "false", true),
        ("null", "{}", true),
    ] {
        for trigger in ["when a", ""] {
            assert_eq!(
                fired(trigger, &format!(r#""a":{old}"#), &format!(r#""a":{new}"#)),
                differ,
                "{old} {new}"
            );
        }
    }
    assert!(!fired("", r#""a":null"#, ""));
}

#[test]
fn a_transition_compares_texts() {
    assert!(fired(
        "when a from 007.50 to true",
        r#""a":"7.5""#,
        r#""a":"true""#
    ));
    assert!(fired(
        "when a from \"7.5\" to \"true\"",
        r#""a":7.50"#,
        r#""a":true"#
    ));
    assert!(fired("when a from null to x", "", r#""a":"x""#));
    assert!(fired("when a from * to x", "", r#""a":"x""#));
    assert!(!fired(
        "when a from null to x",
        r#""a":"null""#,
        r#""a":"x""#
    ));
    assert!(!fired("when a from \"null\" to x", "", r#""a":"x""#));
}

#[test]
fn events_follow_the_snapshot_and_then_removed_keys_in_byte_order() {
    let mut feed = Feed::new(
        "
        key id
        children lines identified by $
          append LineAdded
            when added
              line = $
          append LineRemoved
            when removed
              line = $
        append Gone
          when removed
        append Here",
    )
    .after(r#"[{"id":9,"lines":[2,1]},{"id":10},{"id":"k","lines":[3,2,1]}]"#);
    assert_eq!(
        feed.next(r#"[{"id":"z","lines":[5]},{"id":"k","lines":[4,2]}]"#),
        [
            "Here z {}",
            r#"LineAdded z {"line":5}"#,
            "Here k {}",
            r#"LineAdded k {"line":4}"#,
            r#"LineRemoved k {"line":3}"#,
            r#"LineRemoved k {"line":1}"#,
            "Gone 10 {}",
            r#"LineRemoved 9 {"line":2}"#,
            r#"LineRemoved 9 {"line":1}"#,
            "Gone 9 {}",
        ]
    );
    assert_eq!(
        feed.counts().to_string(),
        "2 items, 1 added, 1 changed, 2 removed"
    );
}

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use cdl_expr::Value;
use cdl_expr::json::{ErrorKind, Node, parse};

#[test]
fn faults_name_their_place() {
    for (text, expected) in [
        (
            "[1,]",
            "line 1, column 4: invalid JSON: expected a value, found ']'",
        ),
        (
            "{\n\"é\" 1}",
            "line 2, column 5: invalid JSON: expected `:`, found '1'",
        ),
        (
            "[01]",
            "line 1, column 3: invalid JSON: expected `,` or `]`, found '1'",
        ),
        (
            "\"a\tb\"",
            "line 1, column 3: invalid JSON: expected the rest of the string, found '\\t'",
        ),
        (
            "1 2",
            "line 1, column 3: invalid JSON: expected the end of the text, found '2'",
        ),
    ] {
        assert_eq!(Value::from_json(text).unwrap_err().to_string(), expected);
    }
}

#[test]
fn every_beginning_of_a_document_is_cut_short() {
    let text = r#"{"a": [true, false, null, -1.5e+3], "b\n": "\ud83d\ude00\u00e9", "c": {}}"#;
    for end in 0..text.len() {
        let error = parse(&text[..end], 8).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::CutShort, "{}", &text[..end]);
    }
    let value = Value::from_json(text).unwrap();
    assert_eq!(
        value.to_json(),
        r#"{"a":[true,false,null,-1.5e+3],"b\n":"😀é","c":{}}"#
    );
}

#[test]
fn half_a_surrogate_pair_is_the_replacement_character() {
    for (written, read) in [
        (r"cut \ud83d", "cut \u{fffd}"),
        (r"\ude00x", "\u{fffd}x"),
        (r"\ud83d\n", "\u{fffd}\n"),
        (r"\ud83d\u0041", "\u{fffd}A"),
        (r"\ude00\ud83d", "\u{fffd}\u{fffd}"),
        (r"\ud83d\ud83d\ude00", "\u{fffd}😀"),
    ] {
        let value = Value::from_json(&format!(r#"{{"{written}": "{written}"}}"#)).unwrap();
        let written_out: serde_json::Value = serde_json::from_str(&value.to_json()).unwrap();
        assert_eq!(written_out, serde_json::json!({read: read}));
    }
    assert!(Value::from_json(r#""\ud83d\uxyzw""#).is_err());
}

#[test]
fn nesting_stops_at_the_limit() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert_eq!(
        Value::from_json(&nested(128)).unwrap().to_json(),
        nested(128)
    );
    assert_eq!(
        Value::from_json(&nested(129)).unwrap_err().code(),
        "flow.limit"
    );
    assert_eq!(
        Value::from_json(&nested(100_000)).unwrap_err().span(),
        128..129
    );
}

#[test]
fn the_last_of_a_repeated_name_counts() {
    let document = parse(r#"{"a": 1, "\u0061": 2}"#, 1).unwrap();
    assert_eq!(document.root().get("a").unwrap().raw(), "2");
    assert_eq!(document.root().to_value().to_json(), r#"{"a":2}"#);
}

const PIECES: &[&str] = &[
    "[",
    "]",
    "[",
    "]",
    "{",
    "}",
    ",",
    ",",
    ":",
    "\"k\":",
    "\"",
    "\"é long enough\"",
    "\\",
    "\\\"",
    "\\ud83d",
    "\\ude00",
    "0",
    "1",
    "-",
    ".5",
    "e1",
    "true",
    "null",
    " ",
    "\n",
    "\0",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 20_000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn agrees_with_serde_json(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..6)) {
        let inside = pieces.concat();
        for text in [format!("[{inside}]"), format!("{{\"k\":{inside}}}"), format!("\"{inside}\"")] {
            let theirs = serde_json::from_str::<serde_json::Value>(&text);
            if theirs.as_ref().is_err_and(|error| ["out of range", "surrogate", "end of hex escape"].iter().any(|refusal| error.to_string().contains(refusal))) {
                continue;
            }
            let ours = Value::from_json(&text).ok().map(|value| value.to_json());
            prop_assert_eq!(ours.map(|json| serde_json::from_str(&json).unwrap()), theirs.ok(), "{}", text);
        }
    }
}

/// Checks that two nodes read alike, in every way that there is to walk them.
fn assert_same(a: Node<'_>, b: Node<'_>) {
    assert_eq!((a.kind(), a.raw()), (b.kind(), b.raw()));
    assert_eq!((a.as_str(), a.list_len()), (b.as_str(), b.list_len()));
    assert_eq!(a.elements().count(), b.elements().count());
    for node in [a, b] {
        let mut walked = Vec::new();
        node.each_member(|name, value| walked.push((name.to_vec(), value.raw())));
        let members = a
            .members()
            .map(|(name, it)| (name.as_bytes().to_vec(), it.raw()));
        assert_eq!(walked, members.collect::<Vec<_>>());
    }
    for (a, b) in a.elements().zip(b.elements()) {
        assert_same(a, b);
    }
    for (a, b) in a.pairs().zip(b.pairs()) {
        assert_same(a.0, b.0);
        assert_same(a.1, b.1);
    }
}

/// The quick ways through names, strings and numbers need a number of bytes after them.
#[test]
fn a_value_reads_the_same_however_much_follows_it() {
    let numbers = (1..20).flat_map(|length| {
        let digits = "7".repeat(length);
        ["", ".", ".5", ".5.5", ".e1", "e", "E+1", ".50e1", "x"]
            .into_iter()
            .flat_map(move |end| ["", "-", "0", "0."].map(|start| format!("{start}{digits}{end}")))
    });
    let strings = (0..36).flat_map(|length| {
        ["", "é", r"\n", r#"\":"#, r"\x", "\t"]
            .map(|end| format!("\"{}{end}\"", "x".repeat(length)))
    });
    for value in numbers
        .chain(strings)
        .chain(["0", "-0", "0.0", "00"].map(String::from))
    {
        for text in [
            format!("[{value}]"),
            format!("{{{value}:1}}"),
            format!("{{{value} :1}}"),
        ] {
            let padded = format!("{text}{}", " ".repeat(20));
            let is_valid = serde_json::from_str::<serde_json::Value>(&text).is_ok();
            match (parse(&text, 8), parse(&padded, 8)) {
                (Ok(a), Ok(b)) if is_valid => assert_same(a.root(), b.root()),
                (Err(a), Err(b)) if !is_valid => assert_eq!(a.to_string(), b.to_string()),
                other => panic!("{text}: {other:?}"),
            }
        }
    }
}

const VALUES: &[&str] = &[
    "1",
    "12",
    "12.5",
    " 12 ",
    "null",
    "true",
    r#""a""#,
    r#""a\"b""#,
    r#""ab""#,
    "[]",
    "[1]",
    "[1,[2],3]",
    "[1,[2],34]",
    "{}",
    r#"{"a":1}"#,
    r#"{"a":1,"b":[2]}"#,
    r#""more than sixteen bytes""#,
];

/// An object, and its text after some edits, of which a few spoil it.
fn two_objects() -> impl Strategy<Value = [String; 2]> {
    let member = |name, value| format!("\"{name}\":{value}");
    let (name, value) = (
        prop::sample::select(&["a", "b", "ab", r"\u0061"][..]),
        prop::sample::select(VALUES),
    );
    let edit = prop_oneof![
        6 => Just(None),
        4 => value.clone().prop_map(|value| Some((None, value))),
        1 => (name.clone(), value.clone()).prop_map(|(name, value)| Some((Some(name), value))),
        1 => prop::sample::select(&["", "1,\"c\":2", "1}", "[1", "1 2"][..]).prop_map(|value| Some((None, value))),
    ];
    prop::collection::vec((name, value, edit), 0..7).prop_map(move |members| {
        let (ours, theirs): (Vec<_>, Vec<_>) = (members.into_iter())
            .map(|(name, value, edit)| {
                let (other_name, other) = edit.unwrap_or((None, value));
                (
                    member(name, value),
                    member(other_name.unwrap_or(name), other),
                )
            })
            .unzip();
        [ours, theirs].map(|members| format!("{{{}}}", members.join(",")))
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 5_000, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_text_reads_the_same_beside_another([ours, theirs] in two_objects()) {
        let around = format!("[0,{ours},{{}}]");
        let document = parse(&around, 8).unwrap();
        let ours = document.root().elements().nth(1).unwrap();
        match (parse(&theirs, 8), ours.parse_alike(&theirs)) {
            (Ok(plain), Ok(beside)) => {
                assert_same(plain.root(), beside.root());
                // Only what is spelt alike may be passed over.
                let raw = |(name, value): (Node<'_>, Node<'_>)| [name.raw(), value.raw()].concat();
                let all = [ours, plain.root()].map(|it| it.pairs().map(raw).collect::<Vec<_>>());
                let rest = ours.pairs_apart(plain.root()).map(|it| it.map(raw).collect::<Vec<_>>());
                let shared = &all[0][..all[0].len() - rest[0].len()];
                prop_assert_eq!(&all, &rest.map(|rest| [shared, &rest].concat()));
            }
            (plain, beside) => prop_assert_eq!(plain.unwrap_err().to_string(), beside.unwrap_err().to_string()),
        }
    }
}

/// Spaces make a text large, and so walked without a token for each value.
#[test]
fn a_large_text_reads_as_a_small_one() {
    let mut values =
        vec![r#"[null, true ,false,-1.50e3,"]\"\\",[ ],{ },{"a":[{"}":1}]}]"#.to_owned()];
    // Each kind of value, at each length around that from which it keeps its token.
    for length in 1016..1028 {
        let (letters, digits, spaces) =
            ("x".repeat(length), "7".repeat(length), " ".repeat(length));
        values.extend([
            format!(r#""{letters}""#),
            format!(r#""{letters}\u00e9\"""#),
            format!("[{spaces}]"),
            format!("[1,{spaces}[2]]"),
            format!(r#"{{"a":1,"{letters}":{digits},"\u0061":[{digits}]}}"#),
            digits,
        ]);
    }
    let padding = " ".repeat(4 << 20);
    for text in [
        format!("[{}]", values.join(" ,\n")),
        "7".into(),
        "7".repeat(1024),
    ] {
        let padded = format!("{padding}{text}");
        let [small, large] = [&text, &padded].map(|it| cdl_expr::json::parse(it, 128).unwrap());
        assert_same(small.root(), large.root());
        let mut written = String::new();
        large.root().write_json(&mut written);
        assert_eq!(written, small.root().to_value().to_json());
        assert_eq!(written, large.root().to_value().to_json());
    }
    assert!(cdl_expr::json::parse(&format!("{padding}[1,]"), 128).is_err());
}

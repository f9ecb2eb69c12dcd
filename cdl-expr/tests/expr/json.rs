use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use cdl_expr::Value;
use cdl_expr::json::{ErrorKind, parse};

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

/// Spaces make a text large, and so walked without a token for each value.
#[test]
fn a_large_text_reads_as_a_small_one() {
    fn assert_same(small: cdl_expr::json::Node<'_>, large: cdl_expr::json::Node<'_>) {
        assert_eq!((small.kind(), small.raw()), (large.kind(), large.raw()));
        assert_eq!(
            (small.as_str(), small.list_len()),
            (large.as_str(), large.list_len())
        );
        assert_eq!(small.elements().count(), large.elements().count());
        assert_eq!(small.pairs().count(), large.pairs().count());
        for (small, large) in small.elements().zip(large.elements()) {
            assert_same(small, large);
        }
        for (small, large) in small.pairs().zip(large.pairs()) {
            assert_same(small.0, large.0);
            assert_same(small.1, large.1);
        }
    }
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

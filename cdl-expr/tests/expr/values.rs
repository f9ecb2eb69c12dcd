use cdl_expr::{Map, Number, Value};
use proptest::prelude::*;

fn number(text: &str) -> Number {
    text.parse().unwrap()
}

#[test]
fn a_value_is_three_words() {
    assert_eq!(size_of::<Value>(), 24);
}

#[test]
fn only_json_numbers_parse() {
    for text in [
        "", "-", "+1", "01", "-01", "1.", ".5", "1e", "1e+", "1.5.2", " 1", "1 ", "NaN", "1e1.5",
    ] {
        assert!(text.parse::<Number>().is_err(), "{text}");
    }
}

#[test]
fn numbers_order_exactly_at_any_size() {
    let huge = "9".repeat(50);
    let ascending = [
        &format!("-1e{huge}"),
        "-1e400",
        "-9223372036854775809",
        "-9223372036854775808",
        "-0.1",
        "-1e-400",
        "0",
        &format!("1e-{huge}"),
        &format!("10e-{huge}"),
        "0.1",
        "0.10000000000000001",
        "0.100000000000000010000001",
        "9007199254740992.0",
        "9007199254740993",
        &format!("0.1e{huge}"),
        &format!("1e{huge}"),
        &format!("10e{huge}"),
    ]
    .map(number);
    for (i, left) in ascending.iter().enumerate() {
        for (j, right) in ascending.iter().enumerate() {
            assert_eq!(left.cmp(right), i.cmp(&j), "{left} and {right}");
        }
    }
    assert_eq!(
        number(&format!("10e{huge}")),
        number(&format!("1e1{}", "0".repeat(50)))
    );
}

#[test]
fn floats_compare_as_the_decimal_they_print() {
    let float = |float| Number::from_f64(float).unwrap();
    assert_eq!(float(0.1), number("0.10"));
    assert_eq!(float(1e23), number("1e23"));
    assert_eq!(float(-0.0), number("0"));
    assert_eq!(float((1u64 << 62) as f64), Number::from(1i64 << 62));
    assert!(float(i64::MAX as f64) > Number::from(i64::MAX));
    assert!(float(9007199254740992.0) < number("9007199254740993"));
    assert_eq!(float(2.0).to_string(), "2.0");
}

#[test]
fn canonical_text() {
    for (text, canonical) in [
        ("-0.0", "0"),
        ("0.00", "0"),
        ("0e999", "0"),
        ("100", "100"),
        ("100.00", "100"),
        ("-0.050", "-0.05"),
        ("1.5E+3", "1500"),
        ("15e-4", "0.0015"),
        ("1e100", &format!("1{}", "0".repeat(100))),
        ("12e100", "1.2e101"),
        ("1e-100", &format!("0.{}1", "0".repeat(99))),
        ("-0.1e-100", "-1e-101"),
    ] {
        assert_eq!(number(text).canonical(), canonical);
    }
}

#[test]
fn maps_keep_order_and_the_last_value_at_any_size() {
    for size in [3_i64, 16, 17, 1000] {
        let entries = |value: i64| (0..size).map(move |at| (format!("k{at}"), at + value));
        let map: Map = entries(0).chain(entries(1).rev()).collect();
        assert!(map.keys().eq(entries(0).map(|(key, _)| key)));
        assert!(entries(1).all(|(key, value)| map.get(&key) == Some(&value.into())));
        assert_eq!(map.get("k"), None);
        assert_eq!(map, entries(1).rev().collect());
    }
}

#[test]
fn changing_a_nested_map_leaves_clones_alone() {
    let mut value = Value::Null;
    value.make_map().nested_mut("a").insert("b", 1);
    let before = value.clone();
    value
        .make_map()
        .nested_mut("a")
        .nested_mut("b")
        .insert("c", "\u{1}é\\");
    assert_eq!(before.to_json(), r#"{"a":{"b":1}}"#);
    assert_eq!(value.to_json(), r#"{"a":{"b":{"c":"\u0001é\\"}}}"#);
}

const NUMBER: &str = r"-?(0|[1-9][019]{0,20})(\.[019]{1,20})?([eE][+-]?[0-9]{1,3})?";

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn numbers_print_as_they_came_and_order_like_their_floats(left in NUMBER, right in NUMBER) {
        let (a, b) = (number(&left), number(&right));
        prop_assert_eq!(&a.to_string(), &left);
        prop_assert_eq!(&number(&a.canonical()), &a);
        prop_assert_eq!(a == b, a.canonical() == b.canonical());
        let (x, y): (f64, f64) = (left.parse()?, right.parse()?);
        prop_assert_eq!(a.as_f64(), x.is_finite().then_some(x));
        if x != y {
            prop_assert_eq!(a.partial_cmp(&b), x.partial_cmp(&y));
        }
    }
}

#[test]
fn keys_that_look_alike_are_told_apart() {
    let key = |number: usize| format!("{number:02}x");
    let mut map = Map::new();
    for count in 0..20 {
        let found = |map: &Map, number| map.get(&key(number)).cloned();
        assert!((0..20).all(|at| found(&map, at) == (at < count).then(|| at.into())));
        assert_eq!(map.get(""), None);
        map.insert(key(count), count);
    }
}

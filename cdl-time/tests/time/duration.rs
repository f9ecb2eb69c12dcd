use cdl_time::Duration;
use proptest::prelude::*;

const fn ms(millis: i64) -> Duration {
    Duration::from_millis(millis)
}

#[test]
fn valid_text_prints_canonically() {
    for (text, millis, canonical) in [
        ("0d", 0, "0ms"),
        ("007s", 7000, "7s"),
        ("1m1ms", 60_001, "1m1ms"),
        ("36h", 129_600_000, "1d12h"),
        ("1d0h0m5s", 86_405_000, "1d5s"),
        ("0000000000000000000000001000ms", 1000, "1s"),
        (
            "9223372036854775807ms",
            i64::MAX,
            "106751991167d7h12m55s807ms",
        ),
    ] {
        assert_eq!(text.parse(), Ok(ms(millis)), "{text}");
        assert_eq!(ms(millis).to_string(), canonical);
    }
    assert_eq!(format!("{:>6}|", ms(61_000)), "  1m1s|");
}

#[test]
fn invalid_text_is_refused_in_place() {
    for (text, underlined, message) in [
        ("", "", "expected a digit, found the end of the text"),
        ("15", "", "expected a unit, found the end of the text"),
        ("1h30", "", "expected a unit, found the end of the text"),
        ("1.5h", ".", "expected a unit, found `.`"),
        ("2w", "w", "expected a unit, found `w`"),
        ("2H", "H", "expected a unit, found `H`"),
        ("5µs", "µ", "expected a unit, found `µ`"),
        ("-1s", "-", "expected a digit, found `-`"),
        ("1h 5m", " ", "expected a digit, found ` `"),
        ("1s\n", "\n", r"expected a digit, found `\n`"),
        ("1m2m", "2m", "the unit `m` cannot follow `m`"),
        ("1ms0s", "0s", "the unit `s` cannot follow `ms`"),
        (
            "9223372036854775808ms",
            "9223372036854775808ms",
            "the duration is too long",
        ),
        (
            "106751991167d8h1m",
            "106751991167d8h",
            "the duration is too long",
        ),
        (
            "99999999999999999999d",
            "99999999999999999999d",
            "the duration is too long",
        ),
    ] {
        let error = text.parse::<Duration>().unwrap_err();
        assert_eq!(error.code(), "syntax.duration");
        assert_eq!(
            (&text[error.span()], error.message()),
            (underlined, message)
        );
    }
}

#[test]
fn only_the_signed_parser_takes_one_minus() {
    assert_eq!(
        Duration::parse_signed(&Duration::MIN.to_string()),
        Ok(Duration::MIN)
    );
    assert_eq!(Duration::parse_signed("1s"), Ok(ms(1000)));
    for text in [
        "-",
        "--1s",
        "+1s",
        "- 1s",
        "1m-1s",
        "-9223372036854775809ms",
    ] {
        assert!(Duration::parse_signed(text).is_err(), "{text}");
    }
}

#[test]
fn a_prefix_is_the_longest_token() {
    assert_eq!(Duration::parse_prefix("2ms+1"), Ok(Some((ms(2), "+1"))));
    assert_eq!(Duration::parse_prefix("1s5"), Ok(Some((ms(1000), "5"))));
    for text in ["", "d", "-1s", "1e5", "1.5s"] {
        assert_eq!(Duration::parse_prefix(text), Ok(None), "{text}");
    }
}

#[test]
fn arithmetic_is_checked() {
    assert_eq!(ms(5).checked_add(ms(-7)), Some(ms(-2)));
    assert_eq!(ms(5).checked_sub(ms(-7)), Some(ms(12)));
    assert_eq!(ms(5).checked_mul(-3), Some(ms(-15)));
    assert_eq!(
        (ms(5).checked_neg(), ms(-5).checked_abs()),
        (Some(ms(-5)), Some(ms(5)))
    );
    assert_eq!(
        (ms(3).checked_ratio(ms(-2)), ms(3).checked_ratio(ms(0))),
        (Some(-1.5), None)
    );

    let min = Duration::MIN;
    assert_eq!(
        [
            min.checked_sub(ms(1)),
            min.checked_mul(-1),
            min.checked_div_floor(-1)
        ],
        [None; 3]
    );
    assert_eq!([min.checked_neg(), min.checked_abs()], [None; 2]);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn canonical_text_reads_back(bits: i64, shift in 0..64) {
        let duration = ms(bits >> shift);
        let text = duration.to_string();
        prop_assert_eq!(Duration::parse_signed(&text), Ok(duration));
        prop_assert_eq!(text.parse().ok(), (duration >= Duration::ZERO).then_some(duration));
    }

    #[test]
    fn division_floors(millis in -50..50_i32, divisor in -9..9_i32) {
        let floor = (f64::from(millis) / f64::from(divisor)).floor();
        let expected = floor.is_finite().then(|| ms(floor as i64));
        prop_assert_eq!(ms(millis.into()).checked_div_floor(divisor.into()), expected);
    }
}

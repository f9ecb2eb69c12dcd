use cdl_regex::audit::{Audit, Method};
use cdl_regex::{Limits, Regex, parse, translate};

use crate::regex;

#[track_caller]
fn assert_refused(pattern: &str, reason: &str) {
    let error = Regex::new(pattern).unwrap_err();
    assert_eq!(error.code(), "deployment.limit");
    assert!(error.message().contains(reason), "{error}");
}

#[test]
fn a_pattern_past_a_limit_is_refused() {
    assert_refused(&"(".repeat(100_000), "bytes");
    assert_refused(&"(".repeat(129), "deeper");
    assert_refused("(?:a{1000}){1000}", "size");
    assert_refused("(?:(){1000}.){1000}(?:.{1000}){1000}", "size");
    assert_refused(
        &format!("{}a{}", "(?:".repeat(40), "){1000}".repeat(40)),
        "size",
    );
    assert_refused(&"(a?)".repeat(5000), "size");
}

#[test]
fn depth_is_limited_whatever_the_length() {
    let mut limits = Limits::default();
    limits.max_length = usize::MAX;
    let error = Regex::with_limits(&"(".repeat(100_000), limits).unwrap_err();
    assert_eq!((error.code(), error.span()), ("deployment.limit", 128..129));
}

#[test]
fn a_pattern_at_each_limit_is_admitted() {
    let mut limits = Limits::default();
    (limits.max_length, limits.max_depth, limits.max_size) = (8, 3, 9);
    assert!(Regex::with_limits("(?:a){9}", limits).is_ok());
    for pattern in ["(?:a){09}", "(((())))", "a{10}"] {
        assert!(
            Regex::with_limits(pattern, limits).unwrap_err().is_limit(),
            "{pattern}"
        );
    }
}

#[test]
fn the_defaults_admit_large_ordinary_work() {
    assert!(regex("^(?:a{40}){40}$").is_match(&"a".repeat(1600)));
    assert!(regex("^.{1,1000}$").is_match("é"));
    let words: Vec<_> = (0..5000).map(|number| format!("w{number}x")).collect();
    assert_eq!(regex(&words.join("|")).extract("a w4999x"), Some("w4999x"));
    assert_eq!(
        regex(r"\w+").extract_all(&"four ".repeat(200_000)).count(),
        200_000
    );
}

#[test]
fn the_depth_limit_fits_a_small_stack() {
    let exercise = |open: &str, close: &str, levels: usize| {
        let nested = |depth| format!("{}z*{}", open.repeat(depth), close.repeat(depth));
        let depth = Limits::default().max_depth / levels;
        assert_refused(&nested(depth + 1), "deeper");

        let pattern = nested(depth);
        let tree = parse(&pattern).unwrap();
        assert_eq!(tree.clone(), tree);
        assert_eq!(tree.to_string(), pattern);
        assert!(format!("{tree:?}").len() > pattern.len());
        drop(translate(&tree));

        let (regex, text) = (regex(&pattern), "xyz".repeat(100));
        let count = regex.captures_iter(&text).count();
        assert_eq!(Audit::new(&regex, &text, Method::Sharing).count(), count);
    };
    let shapes = [
        ("(x", ")", 1),
        ("(x", ")*", 3),
        ("(x", "){1,}?", 3),
        ("(?i:x", "){0,1}", 3),
        (r"(\wx|\wy", ")", 3),
        (r"(\wx|\wy", ")+", 5),
        ("(", "x|y)*", 5),
    ];
    for (open, close, levels) in shapes {
        // A new thread may be given a finished test's larger stack, unless it asks for more still.
        const FILLED: usize = 4 << 20;
        let thread = std::thread::Builder::new().stack_size(FILLED + (1 << 20));
        let work = move || {
            std::hint::black_box(&mut [0_u8; FILLED]);
            exercise(open, close, levels);
        };
        thread.spawn(work).unwrap().join().unwrap();
    }
}

//! A pattern prints back to itself, and then compiles or passes a limit.

#![no_main]

use cdl_fuzz::{assert_in_text, assert_well_reported, grammars};
use cdl_regex::ast::{Atom, Pattern};
use cdl_regex::{Limits, Regex, parse, translate};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let pattern = grammars::REGEX.text("pattern", input);
    let tree = match parse(&pattern) {
        Ok(tree) => tree,
        Err(error) => return assert_well_reported(&pattern, error.span(), &error),
    };
    assert_spans(&pattern, &tree);

    let printed = tree.to_string();
    let again = parse(&printed).expect("a printed pattern parses");
    assert_eq!(again.to_string(), printed);
    assert_eq!(translate(&again), translate(&tree), "{pattern}");

    // A lower limit than the default keeps each run short.
    let mut limits = Limits::default();
    limits.max_size = 2000;
    match Regex::with_limits(&pattern, limits) {
        Ok(regex) => assert!(regex.size() <= limits.max_size),
        Err(error) => assert_eq!(error.code(), "deployment.limit", "{pattern}"),
    }
});

/// The items of a branch lie end to end, and cover it.
fn assert_spans(text: &str, pattern: &Pattern) {
    for branch in &pattern.branches {
        let mut at = branch.span.start;
        for item in &branch.items {
            assert_in_text(text, item.span.clone());
            assert_eq!(item.span.start, at, "{text}");
            at = item.span.end;
            if let Atom::Group(group) = &item.atom {
                assert_spans(text, &group.body);
            }
        }
        assert_eq!(at, branch.span.end, "{text}");
    }
}

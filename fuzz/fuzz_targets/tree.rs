//! A tree of any shape prints as itself or not at all, and compiles only as its text does.

#![no_main]

use cdl_eval::Plan;
use cdl_syntax::{Capture, parse_capture};

#[path = "../../cdl-syntax/tests/syntax/any_tree.rs"]
mod any_tree;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (capture, text) = any_tree::checked_capture(input);
    match text {
        Some(text) => {
            let read = parse_capture(&text).expect("it was just parsed");
            assert_eq!(error_codes(&capture), error_codes(&read), "{text:?}");
        }
        None => assert!(Plan::compile(&capture).is_err(), "{capture:?}"),
    }
});

/// Sorted, since diagnostics come in the order of their spans, which a built tree lacks.
fn error_codes(capture: &Capture) -> Vec<&'static str> {
    let Err(error) = Plan::compile(capture) else {
        return Vec::new();
    };
    let errors = error.diagnostics().iter().filter(|it| it.is_error());
    let mut codes: Vec<_> = errors.map(|it| it.code()).collect();
    codes.sort_unstable();
    codes
}

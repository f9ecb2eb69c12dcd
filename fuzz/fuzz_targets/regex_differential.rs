//! Every operation agrees with a backtracking matcher.

#![no_main]

#[path = "../../cdl-regex/tests/regex/backtrack.rs"]
mod backtrack;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Some((regex, text)) = cdl_fuzz::regex_case(input, 500) {
        backtrack::assert_agrees(&regex, &text[..text.floor_char_boundary(200)]);
    }
});

//! Printing and parsing again gives the same tree, with its comments.

#![no_main]

use cdl_fuzz::grammars;
use cdl_syntax::{ParseError, format_document, format_embedded, parse_document, parse_embedded};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let text = grammars::CAPTURE.text("document", input);
    if let Ok(document) = parse_document(&text) {
        // Trees are equal when all but their spans are, comments included.
        assert_eq!(
            parse_document(&document.to_string()),
            Ok(document),
            "{text:?}"
        );
        assert_formats(&text, format_document);
    }
    if parse_embedded(&text).is_ok() {
        assert_formats(&text, format_embedded);
    }
});

fn assert_formats(text: &str, format: fn(&str) -> Result<String, ParseError>) {
    let formatted = format(text).unwrap_or_else(|error| panic!("{text:?}: {error}"));
    assert_eq!(format(&formatted).as_ref(), Ok(&formatted), "{text:?}");
    // A comment that the parser dropped would be missing from both trees.
    assert_eq!(
        formatted.matches('#').count(),
        text.matches('#').count(),
        "{text:?}"
    );
}

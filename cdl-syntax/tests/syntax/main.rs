//! Tests of the parser, the printer and the warnings, through the public API.

#[cfg(feature = "serde")]
mod any_tree;
mod built;
mod diagnostics;
mod embedded;
mod format;
mod outside;
mod parts;
mod round_trip;
mod scale;
mod tree;
mod visitors;

use cdl_syntax::{Capture, Span, parse_capture};

/// A capture whose block is `body`, in which each `>` at the start of a line is one more level.
fn text(body: &str) -> String {
    let mut text = String::from("capture C\n");
    for line in body.lines() {
        let code = line.trim_start_matches('>');
        text += &format!("{}{code}\n", "  ".repeat(1 + line.len() - code.len()));
    }
    text
}

fn capture(body: &str) -> Capture {
    parse_capture(&text(body)).unwrap_or_else(|error| panic!("{body}\n{error}"))
}

/// The text under `span`, once its line and column have been checked by counting afresh.
fn under(source: &str, span: Span) -> &str {
    let before = source[..span.start].trim_start_matches('\u{feff}');
    let column = before.rsplit('\n').next().unwrap().chars().count() + 1;
    assert_eq!(
        (span.line, span.column),
        (before.matches('\n').count() + 1, column),
        "{source}"
    );
    &source[span.range()]
}

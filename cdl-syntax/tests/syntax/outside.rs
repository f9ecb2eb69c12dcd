//! Captures from Cratis Screenplay and Chronicle.

use std::fs;

use cdl_syntax::ast::{Append, ScopeKind};
use cdl_syntax::{Capture, format_document, format_embedded, parse_capture, parse_embedded};

fn read(path: &str) -> String {
    let path = format!(
        "{}/{path}",
        concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/data/captures")
    );
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path}: {error}"))
}

/// The name, then the counts of appends, children, nested blocks and event mappings.
fn summary(capture: &Capture) -> String {
    let scoped = capture
        .scopes()
        .flat_map(|scope| &scope.appends)
        .map(|append| &append.value);
    let appends: Vec<&Append> = capture.appends().chain(scoped).collect();
    let nested = capture
        .scopes()
        .filter(|scope| scope.kind == ScopeKind::Nested)
        .count();
    let children = capture.scopes().count() - nested;
    let mappings: usize = appends.iter().map(|append| append.mappings.len()).sum();
    format!(
        "{}\t{}\t{children}\t{nested}\t{mappings}",
        capture.name,
        appends.len()
    )
}

#[test]
#[ignore = "reads outside data"]
fn outside_captures_parse_to_the_expected_counts() {
    let table = read("valid/EXPECTED.tsv");
    let rows: Vec<_> = table
        .lines()
        .skip(1)
        .map(|row| row.split_once('\t').unwrap())
        .collect();
    assert_eq!(rows.len(), 30);
    for (file, expected) in rows {
        let source = read(&format!("valid/{file}"));
        let capture = parse_capture(&source).unwrap_or_else(|error| panic!("{file}: {error}"));
        assert_eq!(summary(&capture), expected, "{file}");
        assert_eq!(
            parse_capture(&format_document(&source).unwrap()).unwrap(),
            capture,
            "{file}"
        );
    }
}

#[test]
#[ignore = "reads outside data"]
fn outside_play_files_parse_and_are_already_tidy() {
    for file in ["play/invoicing.play", "play/invoicing-editor.play"] {
        let source = read(file);
        let captures: Vec<_> = parse_embedded(&source)
            .unwrap()
            .captures
            .iter()
            .map(|capture| summary(capture))
            .collect();
        assert_eq!(captures, ["LegacyInvoiceCapture\t8\t1\t1\t16"], "{file}");
        assert_eq!(format_embedded(&source).unwrap(), source, "{file}");
    }
}

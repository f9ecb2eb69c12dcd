//! Every span lies in the text, and what parses compiles or gives diagnostics.

#![no_main]

use cdl_eval::Plan;
use cdl_fuzz::{assert_in_text, assert_well_reported, grammars};
use cdl_syntax::{Diagnostic, Parsed, parse_document, warnings};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let text = grammars::CAPTURE.text("document", input);
    for parsed in [Parsed::document(&text), Parsed::embedded(&text)] {
        assert_spans(
            &text,
            &serde_json::to_value(&parsed.document).expect("a tree serializes"),
        );
        assert_diagnostics(&text, &parsed.errors);
        for capture in &parsed.document.captures {
            assert_diagnostics(&text, &warnings(capture));
        }
    }
    for capture in parse_document(&text)
        .iter()
        .flat_map(|document| &document.captures)
    {
        match Plan::compile(capture) {
            Ok(plan) => assert_diagnostics(&text, plan.warnings()),
            Err(error) => {
                assert!(
                    error.diagnostics().iter().any(Diagnostic::is_error),
                    "{text:?}"
                );
                assert_diagnostics(&text, error.diagnostics());
            }
        }
    }
});

/// Walks the serialized tree, so that no kind of node can be forgotten.
fn assert_spans(text: &str, node: &Value) {
    if let (Some(start), Some(end)) = (node["start"].as_u64(), node["end"].as_u64()) {
        assert_in_text(text, start as usize..end as usize);
    }
    match node {
        Value::Array(children) => children.iter().for_each(|child| assert_spans(text, child)),
        Value::Object(children) => children
            .values()
            .for_each(|child| assert_spans(text, child)),
        _ => {}
    }
}

fn assert_diagnostics(text: &str, diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics {
        assert_well_reported(text, diagnostic.span().range(), diagnostic);
        if let Some((span, _)) = diagnostic.related() {
            assert_in_text(text, span.range());
        }
    }
}

//! Cases from outside the project.

use serde_json::{Value, json};

use crate::{backtrack, regex};

pub(crate) fn read(path: &str) -> String {
    let path = format!(
        "{}/{path}",
        concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/data")
    );
    std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path}: {error}"))
}

fn cases(path: &str, count: usize) -> Vec<Value> {
    let cases: Vec<_> = read(path)
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(cases.len(), count);
    cases
}

fn assert_holds(case: &Value) {
    let regex = regex(case["pattern"].as_str().unwrap());
    let text = case["input"].as_str().unwrap();
    assert_eq!(json!(regex.is_match(text)), case["is_match"], "{case}");
    assert_eq!(json!(regex.extract(text)), case["extract"], "{case}");
    assert_eq!(
        json!(regex.extract_all(text).collect::<Vec<_>>()),
        case["extract_all"],
        "{case}"
    );
    backtrack::assert_agrees(&regex, text);
}

#[test]
#[ignore = "reads outside data"]
fn public_cases_hold() {
    cases("regex/public.jsonl", 599)
        .iter()
        .for_each(assert_holds);
}

#[test]
#[ignore = "reads outside data"]
fn dialect_cases_hold() {
    cases("regex/dialect.jsonl", 70)
        .iter()
        .for_each(assert_holds);
}

#[test]
#[ignore = "reads outside data"]
fn forbidden_patterns_are_refused() {
    for case in cases("regex/rejects.jsonl", 189) {
        let pattern = case["pattern"].as_str().unwrap();
        let error = cdl_regex::parse(pattern).expect_err(pattern);
        assert_eq!(error.code(), "syntax.regex", "{case}");
        assert!(pattern.get(error.span()).is_some(), "{case}");
    }
}

//! Completion and hover. Both ask which terms may stand at a place. That goes by words and
//! indentation, not by the tree, because the line being typed seldom parses.

use std::ops::Range;

use serde_json::{Value, json};

use super::document::Document;
use super::vocabulary::{self, Term, keywords};

pub(super) fn completion(document: &Document, offset: usize) -> Value {
    let word = word_at(&document.source.text, offset);
    let range = document.range(word.start..offset);
    let item = |term: Term| {
        json!({
            "label": term.label,
            "kind": term.kind,
            "detail": term.usage,
            "documentation": { "kind": "markdown", "value": term.description },
            "textEdit": { "range": range, "newText": term.label },
        })
    };
    terms_at(document, word).into_iter().map(item).collect()
}

pub(super) fn hover(document: &Document, offset: usize) -> Value {
    let text = &document.source.text;
    let word = word_at(text, offset);
    let (written, after) = (
        &text[word.clone()],
        text[word.end..].trim_start_matches([' ', '\t']),
    );
    // Nothing is reserved: `tag = 1` sets a property.
    if after.starts_with('=') && !after.starts_with("==") {
        return Value::Null;
    }
    let fits = |term: &Term| {
        let is_root_of = |rest: &str| term.label.starts_with('$') && rest.starts_with('.');
        written
            .strip_prefix(&term.label)
            .is_some_and(|rest| rest.is_empty() || is_root_of(rest))
            || term.label.split(' ').any(|part| part == written)
    };
    let best = terms_at(document, word.clone())
        .into_iter()
        .filter(fits)
        .max_by_key(|term| term.label.len());
    best.map_or(Value::Null, |term| {
        let markdown = format!("```cdl\n{}\n```\n\n{}", term.usage, term.description);
        json!({ "contents": { "kind": "markdown", "value": markdown }, "range": document.range(word) })
    })
}

/// The name, path or `$` source that touches `offset`.
fn word_at(text: &str, offset: usize) -> Range<usize> {
    let is_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$' | '.' | '@');
    text[..offset].trim_end_matches(is_word).len()
        ..text.len() - text[offset..].trim_start_matches(is_word).len()
}

fn terms_at(document: &Document, word: Range<usize>) -> Vec<Term> {
    let text = &document.source.text;
    let before = text[..word.start].trim_start_matches('\u{feff}');
    let (above, line) = before.rsplit_once('\n').unwrap_or(("", before));
    let words: Vec<&str> = line.split_whitespace().collect();
    if is_comment(line) || words.contains(&"#") {
        return Vec::new();
    }
    let Some(parent) = parent_in_capture(above, indent(line)) else {
        return if words.is_empty() {
            keywords(&["capture"])
        } else {
            Vec::new()
        };
    };
    let last = line.trim_end();
    if last.ends_with('|') && !last.ends_with("||") {
        vocabulary::filters()
    } else if text[word].starts_with('$') {
        vocabulary::value_sources()
    } else {
        terms_after(&parent, &words)
    }
}

/// What may follow `words`, on a line under the one whose words are `parent`.
fn terms_after(parent: &[&str], words: &[&str]) -> Vec<Term> {
    match (parent, words) {
        ([_, "=", ..], _) => Vec::new(),
        (["capture", ..], []) => {
            keywords(&["source", "key", "map", "append", "children", "nested"])
        }
        (["capture", ..], ["source"]) => vocabulary::source_kinds(),
        (["capture", ..], ["children", _] | ["children", _, "identified"]) => {
            keywords(&["identified by"])
        }
        (["source", kind, ..], []) => vocabulary::settings(kind),
        (["children" | "nested", ..], []) => keywords(&["map", "append"]),
        (["map", ..], []) => keywords(&["split"]),
        (["map", ..], [_, "=", _, ..]) => keywords(&["translate"]),
        (["map", ..], ["split", source, ..]) if *source != "=" => keywords(&["by"]),
        (["append", ..], []) => keywords(&["when", "tag"]),
        (["when", ..], []) => keywords(&["tag"]),
        (["append" | "when" | "map", ..], [_, "="]) => vocabulary::value_sources(),
        (["append", ..], ["when"]) => keywords(&["added", "removed", "becomes"]),
        (["append", ..], ["when", first, ..]) if *first == "becomes" || first.starts_with('`') => {
            Vec::new()
        }
        (["append", ..], ["when", _]) => keywords(&["from", "or", "and"]),
        (["append", ..], ["when", _, "from", _]) => keywords(&["to"]),
        (["append", ..], ["when", .., joiner @ ("or" | "and"), _]) => keywords(&[joiner]),
        _ => Vec::new(),
    }
}

/// The words of the line that heads the block, if that is a capture or is inside one.
fn parent_in_capture(above: &str, mut level: usize) -> Option<Vec<&str>> {
    let code = above
        .lines()
        .rev()
        .filter(|line| !line.trim().is_empty() && !is_comment(line));
    let mut parent = None;
    for line in code {
        if indent(line) < level {
            level = indent(line);
            parent.get_or_insert(line);
            if line.split_whitespace().next() == Some("capture") {
                return parent.map(|parent| parent.split_whitespace().collect());
            }
        }
    }
    None
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn is_comment(line: &str) -> bool {
    ["#", "//"]
        .iter()
        .any(|marker| line.trim_start().starts_with(marker))
}

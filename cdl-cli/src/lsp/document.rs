//! An open document: its positions, diagnostics and formatting.

use std::ops::Range;

use cdl_syntax::Diagnostic;
use serde_json::{Value, json};

use super::protocol::{Position, severity};
use crate::capture_file;
use crate::source_file::SourceFile;

pub(super) struct Document {
    /// Its name is the URI.
    pub(super) source: SourceFile,
    /// Where the protocol's lines start: unlike a capture's, they also end at a lone CR.
    line_starts: Vec<usize>,
    /// The offset after each character outside ASCII, and the UTF-16 units up to there.
    wide_ends: Vec<(usize, usize)>,
}

impl Document {
    pub(super) fn new(uri: &str, text: String) -> Self {
        let (mut line_starts, mut wide_ends, mut units) = (vec![0], Vec::new(), 0);
        for (at, c) in text.char_indices() {
            let end = at + c.len_utf8();
            units += c.len_utf16();
            if c == '\n' || (c == '\r' && !text[end..].starts_with('\n')) {
                line_starts.push(end);
            } else if !c.is_ascii() {
                wide_ends.push((end, units));
            }
        }
        Document {
            source: SourceFile::new(uri, text),
            line_starts,
            wide_ends,
        }
    }

    fn units_before(&self, offset: usize) -> usize {
        let passed = self.wide_ends.partition_point(|&(end, _)| end <= offset);
        let (end, units) = self.wide_ends[..passed].last().copied().unwrap_or_default();
        units + offset - end
    }

    fn position(&self, offset: usize) -> Position {
        let line = self.line_starts.partition_point(|&start| start <= offset) - 1;
        Position {
            line,
            character: self.units_before(offset) - self.units_before(self.line_starts[line]),
        }
    }

    pub(super) fn range(&self, bytes: Range<usize>) -> Value {
        json!({ "start": self.position(bytes.start), "end": self.position(bytes.end) })
    }

    /// A position past the end of its line, or of the text, stands for that end.
    pub(super) fn offset(&self, position: Position) -> usize {
        let text = &self.source.text;
        let start = self
            .line_starts
            .get(position.line)
            .copied()
            .unwrap_or(text.len());
        let mut units = 0;
        let reached = |c: char| {
            units += c.len_utf16();
            units > position.character || c == '\r' || c == '\n'
        };
        text[start..]
            .find(reached)
            .map_or(text.len(), |at| start + at)
    }

    pub(super) fn diagnostics(&self) -> Vec<Value> {
        capture_file::diagnose(&self.source)
            .iter()
            .map(|diagnostic| self.diagnostic(diagnostic))
            .collect()
    }

    fn diagnostic(&self, diagnostic: &Diagnostic) -> Value {
        let hint = diagnostic
            .hint()
            .map(|hint| format!("\nhelp: {hint}"))
            .unwrap_or_default();
        let related = diagnostic.related().map(|(span, label)| {
            json!({ "location": { "uri": self.source.name, "range": self.range(span.range()) }, "message": label })
        });
        json!({
            "range": self.range(diagnostic.span().range()),
            "severity": if diagnostic.is_error() { severity::ERROR } else { severity::WARNING },
            "code": diagnostic.code(),
            "source": "cdl",
            "message": format!("{}{hint}", diagnostic.message()),
            "relatedInformation": related.as_slice(),
        })
    }

    /// One edit that replaces the whole text. A text with errors is left alone.
    pub(super) fn formatting(&self) -> Value {
        let text = &self.source.text;
        match capture_file::format(&self.source) {
            Ok(formatted) if formatted == *text => json!([]),
            Ok(formatted) => json!([{ "range": self.range(0..text.len()), "newText": formatted }]),
            Err(_) => Value::Null,
        }
    }
}

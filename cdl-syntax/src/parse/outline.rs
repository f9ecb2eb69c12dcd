//! Cutting text into lines, each with its indentation and place.

use std::cell::Cell;
use std::ops::Range;

use super::scan::starts_comment;
use crate::ast::Comment;
use crate::{Span, Spanned};

/// A line that is not blank.
pub(super) struct Line<'s> {
    /// The line without outer whitespace.
    pub(super) text: &'s str,
    /// How many spaces and tabs stand before `text`.
    pub(super) indent: usize,
    pub(super) has_tab: bool,
    pub(super) blank_above: bool,
    /// The offset of `text` in the file.
    start: usize,
    number: usize,
    /// The last offset asked for, and the characters before it. Counting on from there keeps a
    /// long line with many tokens linear.
    counted: Cell<(usize, usize)>,
}

impl Line<'_> {
    /// The place in the file of some bytes of `text`.
    pub(super) fn span(&self, bytes: Range<usize>) -> Span {
        let (offset, before) = self.counted.get();
        let before = if bytes.start >= offset {
            before + self.text[offset..bytes.start].chars().count()
        } else {
            before - self.text[bytes.start..offset].chars().count()
        };
        self.counted.set((bytes.start, before));
        Span {
            start: self.start + bytes.start,
            end: self.start + bytes.end,
            line: self.number,
            column: self.indent + before + 1,
        }
    }

    pub(super) fn whole(&self) -> Span {
        self.span(0..self.text.len())
    }

    pub(super) fn indentation(&self) -> Span {
        Span {
            start: self.start - self.indent,
            end: self.start,
            line: self.number,
            column: 1,
        }
    }

    pub(super) fn first_word(&self) -> &str {
        self.text.split([' ', '\t']).next().unwrap_or_default()
    }

    pub(super) fn is_comment(&self) -> bool {
        starts_comment(self.text)
    }

    pub(super) fn is_before(&self, other: &Line<'_>) -> bool {
        self.number < other.number
    }

    pub(super) fn into_comment(self) -> Comment {
        Comment {
            text: Spanned::new(self.text.to_owned(), self.whole()),
            blank_above: self.blank_above,
        }
    }
}

/// The lines of `source` that are not blank.
pub(super) fn lines(source: &str) -> impl Iterator<Item = Line<'_>> {
    let body = source.strip_prefix('\u{feff}').unwrap_or(source);
    let mut next_start = source.len() - body.len();
    let mut previous = None;
    body.split_inclusive('\n')
        .zip(1..)
        .filter_map(move |(raw, number)| {
            let line_start = next_start;
            next_start += raw.len();
            let code = raw.trim_end_matches([' ', '\t', '\r', '\n']);
            if code.is_empty() {
                return None;
            }
            let text = code.trim_start_matches([' ', '\t']);
            let indent = code.len() - text.len();
            Some(Line {
                text,
                indent,
                has_tab: code[..indent].contains('\t'),
                blank_above: previous
                    .replace(number)
                    .is_some_and(|above| above + 1 < number),
                start: line_start + indent,
                number,
                counted: Cell::default(),
            })
        })
}

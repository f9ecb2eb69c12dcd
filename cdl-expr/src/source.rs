//! Source text, and places in it.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::Text;

/// A range of bytes in source text. Both ends lie on character boundaries.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// The offset of the first byte.
    pub start: usize,
    /// The offset after the last byte.
    pub end: usize,
}

impl Span {
    /// The bytes, for slicing the source.
    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }

    /// From the start of this span to the end of `last`.
    pub(crate) fn to(self, last: Self) -> Self {
        Self {
            end: last.end,
            ..self
        }
    }
}

impl From<Range<usize>> for Span {
    fn from(Range { start, end }: Range<usize>) -> Self {
        Self { start, end }
    }
}

/// A text that was parsed, kept so that any later error can show its place.
#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) name: Option<Text>,
    pub(crate) text: Box<str>,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub(crate) fn new(name: Option<&str>, text: &str) -> Arc<Self> {
        Arc::new(Self {
            name: name.map(Text::from),
            text: text.into(),
            line_starts: OnceLock::new(),
        })
    }

    fn line_and_column(&self, offset: usize) -> (usize, usize) {
        let starts = self.line_starts.get_or_init(|| {
            let later = self.text.match_indices('\n').map(|(at, _)| at + 1);
            std::iter::once(0).chain(later).collect()
        });
        let line = starts.partition_point(|&start| start <= offset);
        (
            line,
            self.text[starts[line - 1]..offset].chars().count() + 1,
        )
    }
}

/// A place in a source text. It displays as `line 3, column 7 of footer.html`.
#[derive(Clone, Default)]
pub struct Location {
    pub(crate) source: Option<Arc<Source>>,
    pub(crate) span: Span,
}

impl Location {
    /// The name of the template, or the path of the string in an interpolated tree.
    pub fn name(&self) -> Option<&str> {
        self.source.as_ref()?.name.as_deref()
    }

    /// The whole text that the span points into.
    pub fn text(&self) -> &str {
        self.source.as_ref().map_or("", |source| &source.text)
    }

    /// The bytes of [`text`](Self::text) that are meant.
    pub fn span(&self) -> Span {
        self.span
    }

    /// The line and the column in characters where the span starts, both counted from 1.
    pub fn line_and_column(&self) -> (usize, usize) {
        self.source
            .as_ref()
            .map_or((1, 1), |source| source.line_and_column(self.span.start))
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (line, column) = self.line_and_column();
        write!(f, "line {line}, column {column}")?;
        self.name().map_or(Ok(()), |name| {
            write!(f, " of {}", crate::error::quote(name))
        })
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} (bytes {:?})", self.span.range())
    }
}

//! Text that diagnostics can point into.

use std::ops::Range;
use std::path::Path;
use std::{fs, io};

use cdl_syntax::Span;

use crate::failure::{Failure, Result};

/// A capture file, a template or an expression, and what to call it.
pub(crate) struct SourceFile {
    pub(crate) name: String,
    pub(crate) text: String,
    line_starts: Vec<usize>,
}

impl SourceFile {
    pub(crate) fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        let text = text.into();
        let first = text.len() - text.strip_prefix('\u{feff}').unwrap_or(&text).len();
        let line_starts = [first]
            .into_iter()
            .chain(text.match_indices('\n').map(|(at, _)| at + 1))
            .collect();
        SourceFile {
            name: name.into(),
            text,
            line_starts,
        }
    }

    /// Reads a UTF-8 file, or standard input for `-`.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let (name, text) = if is_standard_input(path) {
            (Path::new("<stdin>"), io::read_to_string(io::stdin()))
        } else {
            (path, fs::read_to_string(path))
        };
        match text {
            Ok(text) => Ok(Self::new(name.display().to_string(), text)),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => Err(Failure::file(
                "read",
                name,
                "it is not UTF-8 text; save it as UTF-8",
            )),
            Err(error) => Err(Failure::file("read", name, error)),
        }
    }

    /// Adds the line and column to a range of bytes.
    pub(crate) fn span(&self, bytes: Range<usize>) -> Span {
        let start = self
            .text
            .floor_char_boundary(bytes.start)
            .max(self.line_starts[0]);
        let line = self
            .line_starts
            .partition_point(|&line_start| line_start <= start);
        let column = self.text[self.line_starts[line - 1]..start].chars().count() + 1;
        Span {
            start,
            end: bytes.end.max(start),
            line,
            column,
        }
    }

    /// The bytes of a line, counted from 1, without its line end. Past the last line they are none.
    pub(crate) fn line(&self, number: usize) -> Range<usize> {
        let start_of = |index: usize| {
            self.line_starts
                .get(index)
                .copied()
                .unwrap_or(self.text.len())
        };
        let start = start_of(number.saturating_sub(1));
        start
            ..start
                + self.text[start..start_of(number)]
                    .trim_end_matches(['\r', '\n'])
                    .len()
    }
}

pub(crate) fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}

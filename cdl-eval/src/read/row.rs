//! One CSV row: where it ends, and its cells.
//!
//! The usual parsers mend what they cannot read, such as text after a closing quote. Here that
//! would garble one item and remove others, so it is reported.

use std::borrow::Cow;
use std::ops::Range;

use smallvec::SmallVec;

use crate::item::trim_cell;

/// Files that were joined end to end have these at the start of some rows.
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(super) fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

/// How a file writes its cells.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Dialect {
    pub(crate) delimiter: u8,
    pub(crate) quote: Option<u8>,
    pub(crate) escape: Option<u8>,
    pub(crate) trims: bool,
}

#[derive(Debug)]
pub(crate) struct Row<'a> {
    pub(crate) cells: SmallVec<[Cow<'a, str>; 16]>,
    /// Whether some cell has text after its closing quote. Such a cell is given as it is written.
    pub(crate) has_stray_text: bool,
}

/// Where a cell stands.
struct Extent {
    /// What is between its quotes, if it has them.
    quoted: Option<Range<usize>>,
    /// Its delimiter or line end, or the end of the bytes.
    end: usize,
}

impl Dialect {
    /// RFC 4180 with this delimiter.
    pub(crate) fn usual(delimiter: u8) -> Self {
        Dialect {
            delimiter,
            quote: Some(b'"'),
            escape: None,
            trims: true,
        }
    }

    /// The length of the row that `bytes` starts with, if its line end is there.
    pub(crate) fn row_end(self, bytes: &[u8]) -> Option<usize> {
        if self.escape.is_none() {
            let stop = memchr::memchr3(b'\n', b'\r', self.quote.unwrap_or(b'\n'), bytes)?;
            if is_line_end(bytes[stop]) {
                return Some(stop);
            }
        }
        self.last_cell_end(bytes).filter(|&end| end < bytes.len())
    }

    /// Whether a last row that has no line end stops inside quotes.
    pub(super) fn is_open(self, row: &[u8]) -> bool {
        self.last_cell_end(row).is_none()
    }

    fn last_cell_end(self, bytes: &[u8]) -> Option<usize> {
        let mut start = first_cell(bytes);
        loop {
            let end = self.cell(bytes, start)?.end;
            if bytes.get(end) != Some(&self.delimiter) {
                return Some(end);
            }
            start = end + 1;
        }
    }

    /// Where each cell of a row stands, as it is written. It stops at a quote that is not closed.
    pub(crate) fn extents(self, row: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let mut next = Some(first_cell(row));
        std::iter::from_fn(move || {
            let start = next?;
            let end = self.cell(row, start)?.end;
            next = (row.get(end) == Some(&self.delimiter)).then_some(end + 1);
            Some(start..end)
        })
    }

    pub(crate) fn split(self, text: &str) -> Row<'_> {
        let mut row = Row {
            cells: SmallVec::new(),
            has_stray_text: false,
        };
        let mut start = first_cell(text.as_bytes());
        while start <= text.len() {
            let open = Extent {
                quoted: None,
                end: text.len(),
            };
            let Extent { quoted, end } = self.cell(text.as_bytes(), start).unwrap_or(open);
            let (inside, quote) = match quoted {
                Some(inside) if trim_cell(&text[inside.end + 1..end]).is_empty() => {
                    (inside, self.quote)
                }
                quoted => {
                    row.has_stray_text |= quoted.is_some();
                    (start..end, None)
                }
            };
            let cell = if self.trims {
                trim_cell(&text[inside])
            } else {
                &text[inside]
            };
            row.cells.push(self.unescape(cell, quote));
            start = end + 1;
        }
        row
    }

    /// `None` is a quote that is not closed.
    fn cell(self, bytes: &[u8], mut at: usize) -> Option<Extent> {
        let is_padding =
            |byte: u8| self.trims && matches!(byte, b' ' | b'\t') && byte != self.delimiter;
        while bytes.get(at).is_some_and(|&byte| is_padding(byte)) {
            at += 1;
        }
        let mut quoted = None;
        if let Some(quote) = self.quote.filter(|quote| bytes.get(at) == Some(quote)) {
            let close = self.closing_quote(bytes, at + 1, quote)?;
            (quoted, at) = (Some(at + 1..close), close + 1);
        }
        while let Some(&byte) = bytes
            .get(at)
            .filter(|&&byte| byte != self.delimiter && !is_line_end(byte))
        {
            at += 1 + usize::from(Some(byte) == self.escape && at + 1 < bytes.len());
        }
        Some(Extent { quoted, end: at })
    }

    fn closing_quote(self, bytes: &[u8], mut at: usize, quote: u8) -> Option<usize> {
        loop {
            at += memchr::memchr2(quote, self.escape.unwrap_or(quote), bytes.get(at..)?)?;
            if bytes[at] == quote && bytes.get(at + 1) != Some(&quote) {
                return Some(at);
            }
            at += 2;
        }
    }

    /// `quote` is the one around the cell, which is doubled inside it. A backslash before anything
    /// that has no meaning of its own is text, as in a path.
    fn unescape(self, cell: &str, quote: Option<u8>) -> Cow<'_, str> {
        let is_marker = |byte: u8| Some(byte) == quote || Some(byte) == self.escape;
        if (quote, self.escape) == (None, None) || !cell.bytes().any(is_marker) {
            return cell.into();
        }
        let has_meaning = |byte: u8| {
            [self.quote, self.escape, Some(self.delimiter)].contains(&Some(byte))
                || is_line_end(byte)
        };
        let (mut text, mut done, mut at) = (String::with_capacity(cell.len()), 0, 0);
        while let Some(&[byte, next]) = cell.as_bytes().get(at..at + 2) {
            if is_marker(byte) && has_meaning(next) {
                text.push_str(&cell[done..at]);
                (done, at) = (at + 1, at + 1);
            }
            at += 1;
        }
        (text + &cell[done..]).into()
    }
}

fn first_cell(row: &[u8]) -> usize {
    if row.starts_with(BYTE_ORDER_MARK) {
        BYTE_ORDER_MARK.len()
    } else {
        0
    }
}

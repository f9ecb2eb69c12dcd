//! One CSV row: where it ends, and its cells.

use csv_core::{ReadRecordResult, ReaderBuilder};

pub(super) fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

/// Splits rows by one delimiter, reusing its buffers.
pub(crate) struct Cells {
    delimiter: u8,
    reader: csv_core::Reader,
    text: Vec<u8>,
    ends: Vec<usize>,
}

impl Cells {
    pub(crate) fn new(delimiter: u8) -> Self {
        let reader = ReaderBuilder::new().delimiter(delimiter).build();
        Cells {
            delimiter,
            reader,
            text: vec![0; 1024],
            ends: vec![0; 64],
        }
    }

    /// The length of the row that `bytes` starts with, if its line end is there.
    pub(crate) fn row_end(&mut self, bytes: &[u8]) -> Option<usize> {
        let stop = memchr::memchr3(b'\n', b'\r', b'"', bytes)?;
        if bytes[stop] != b'"' {
            return Some(stop);
        }
        self.reader.reset();
        let mut at = 0;
        while at < bytes.len() {
            let (result, read, ..) =
                self.reader
                    .read_record(&bytes[at..], &mut self.text, &mut self.ends);
            at += read;
            if result == ReadRecordResult::Record {
                return Some(at - 1);
            }
        }
        None
    }

    /// Whether a last row that has no line end stops inside quotes.
    pub(super) fn is_open(&mut self, row: &[u8]) -> bool {
        self.row_end(&[row, b"\n"].concat()).is_none()
    }

    pub(crate) fn split(&mut self, row: &str) -> impl ExactSizeIterator<Item = &str> + Clone {
        let most_cells = memchr::memchr_iter(self.delimiter, row.as_bytes()).count() + 1;
        self.text.resize(self.text.len().max(row.len() + 1), 0);
        self.ends.resize(self.ends.len().max(most_cells + 1), 0);
        self.reader.reset();
        let (_, _, written, count) =
            self.reader
                .read_record(row.as_bytes(), &mut self.text, &mut self.ends);
        // Empty input tells the reader that the last cell has ended.
        let (.., last) =
            self.reader
                .read_record(&[], &mut self.text[written..], &mut self.ends[count..]);
        let text =
            simdutf8::basic::from_utf8(&self.text[..written]).expect("only ASCII was taken out");
        let ends = &self.ends[..count + last];
        (0..ends.len()).map(move |cell| {
            &text[cell.checked_sub(1).map_or(0, |before| ends[before])..ends[cell]]
        })
    }
}

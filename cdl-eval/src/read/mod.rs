//! Bytes in, records out. A reader validates all that stands around the items and finds where each
//! one ends. It leaves the items themselves unparsed, since most are known already.

mod cloud_event;
pub(crate) mod csv;
pub(crate) mod decode;
mod envelope;
mod extent;
pub(crate) mod header;
mod json;
pub(crate) mod raw;
pub(crate) mod row;
mod shape;
mod skim;
mod wanted;
mod window;

pub(crate) use cloud_event::CloudEvent;
pub(crate) use decode::read_to_string;
pub(crate) use envelope::{Envelope, Sign};
pub(crate) use header::{Header, Opened, Ragged};
pub(crate) use json::documents;
pub(crate) use row::Dialect;
pub(crate) use shape::Shape;
pub use skim::{Skim, Watermark};
pub(crate) use window::{Spot, Window};

use encoding_rs::{Encoding, UTF_8};

use crate::input::{Body, Content, Labels, Page};
use crate::item::Identity;
use crate::plan::Plan;
use crate::plan::settings::Reading;
use crate::{Error, ErrorKind, Format, Limits, Place, Wanted};

/// Takes the records that a reader finds.
pub(crate) trait Records {
    /// Says what the following records' bytes mean.
    fn begin(&mut self, shape: Shape) -> Result<(), Error>;

    /// Consumes the record at the window's start if it is the one expected there, and `ends`
    /// accepts the byte after it. This saves the search for its end.
    fn take_expected(
        &mut self,
        window: &mut Window<'_>,
        ends: impl Fn(u8) -> bool,
    ) -> Result<bool, Error>;

    /// Consumes the record of `length` bytes at the window's start.
    fn take(&mut self, window: &mut Window<'_>, length: usize) -> Result<(), Error>;
}

/// Where a document's items are, and how they are told apart.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Reader<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) reading: &'a Reading,
    pub(crate) limits: Limits,
    /// In an update, any one item may stand in place of a list.
    pub(crate) is_update: bool,
}

/// What a page shows besides its items.
#[derive(Debug, Default)]
pub(crate) struct Ending {
    /// The envelope, or the last of them.
    pub(crate) envelope: Envelope,
    /// Whether the last line is ended, in a format where any line could be the last.
    pub(crate) has_line_end: Option<bool>,
}

impl Reader<'_> {
    pub(crate) fn read(
        self,
        page: Page<'_>,
        number: u32,
        records: &mut impl Records,
    ) -> Result<Ending, Error> {
        match page.body {
            Body::Text(content) => {
                let for_sheet = page.labels.is_sheet.then(|| self.reading.for_sheet());
                let reading = for_sheet.as_ref().unwrap_or(self.reading);
                let reader = Reader { reading, ..self };
                let window = decode::open(content, reader.encoding(&page.labels), number)?;
                reader.read_text(window, &page.labels, page.is_first, records)
            }
            Body::Items(mut items) => {
                raw::read(self, &mut *items, number, records).map(|envelope| Ending {
                    envelope,
                    has_line_end: None,
                })
            }
            Body::Deferred(_) => {
                let page = page.opened(&mut self.wanted());
                let page = page.map_err(|cause| raw::unreadable(cause, number))?;
                self.read(page, number, records)
            }
        }
    }

    fn wanted(&self) -> Wanted {
        Wanted::of(self.plan, self.reading, self.limits)
    }

    fn read_text(
        self,
        mut window: Window<'_>,
        labels: &Labels,
        is_first: bool,
        records: &mut impl Records,
    ) -> Result<Ending, Error> {
        let format = self.reading.format_of(labels.format);
        let envelope = match format {
            Format::Json => json::read_document(self, &mut window, records, is_first)?,
            Format::Ndjson => json::read_lines(self, &mut window, records, is_first)?,
            Format::Csv => csv::read(self, &mut window, records, labels.is_sheet)
                .map(|()| Envelope::default())?,
            Format::Debezium => {
                return Err(Error::new(
                    ErrorKind::Unreadable,
                    "Debezium's events are updates, not a snapshot",
                )
                .with_hint("read them with `source message` or `source webhook`"));
            }
            Format::Xlsx | Format::Xml | Format::Parquet if window.fill(1)?.is_empty() => {
                return Err(empty(&mut window));
            }
            Format::Xlsx | Format::Xml | Format::Parquet => {
                return Err(Error::new(ErrorKind::Unreadable, "the input is a workbook, XML or Parquet, which is read only as a snapshot that `cdl-connect` opens")
                    .with_hint("send JSON or CSV"));
            }
        };
        let has_line_end =
            (format != Format::Json).then(|| window.last_byte().is_some_and(row::is_line_end));
        Ok(Ending {
            envelope,
            has_line_end,
        })
    }

    /// A byte order mark still wins over this.
    pub(crate) fn encoding(&self, labels: &Labels) -> &'static Encoding {
        self.reading.encoding.or(labels.charset).unwrap_or(UTF_8)
    }

    fn identity(&self) -> &Identity {
        &self.plan.root().identity
    }

    /// Grows the window until `end` finds a record's end in it. `None` is the end of the input.
    fn find_end(
        &self,
        window: &mut Window<'_>,
        mut end: impl FnMut(&[u8]) -> Option<usize>,
    ) -> Result<Option<usize>, Error> {
        let limit = self.limits.item_bytes();
        loop {
            let rest = window.rest();
            let searched = &rest[..rest.len().min(limit + 1)];
            match end(searched) {
                Some(length) if length <= limit => return Ok(Some(length)),
                _ if searched.len() > limit => break,
                _ if !window.grow()? => return Ok(None),
                _ => {}
            }
        }
        Err(too_large(limit, window.place()))
    }
}

fn too_large(limit: usize, place: Place) -> Error {
    let message = format!("an item is larger than the limit of {limit} bytes");
    Error::new(ErrorKind::Limit, message).at(place).with_hint(
        "look for a quote or bracket that is never closed; a host can raise `Limits::max_item_bytes`",
    )
}

const FETCH_AGAIN: &str = "export or fetch it again";

pub(crate) const QUOTE_HINT: &str = "if quotes are plain text in this file, set `quote none` under `source`; if a backslash stands before them, set `escape \\`";

fn empty(window: &mut Window<'_>) -> Error {
    Error::unreadable("the input is empty", window.place()).with_hint(format!(
        "{FETCH_AGAIN}; a source with no items is written `[]`, or as a header with no rows"
    ))
}

/// Fails on bytes that are plainly in none of our formats.
pub(crate) fn refuse_foreign(bytes: &[u8]) -> Result<(), Error> {
    foreign_content(&mut Window::new(Content::Bytes(bytes), 1)).map_or(Ok(()), Err)
}

/// Recognises what often arrives in place of data.
fn foreign_content(window: &mut Window<'_>) -> Option<Error> {
    // A fixed length, so that the answer does not depend on how much a read happened to give.
    const SNIFFED: usize = 4096;
    let ahead = window.look_ahead(SNIFFED);
    let (what, hint) = match ahead[..ahead.len().min(SNIFFED)].trim_ascii_start() {
        [b'<', ..] => ("HTML or XML, perhaps an error page", FETCH_AGAIN),
        [b'P', b'K', 3, 4, ..] => (
            "a workbook or a ZIP archive",
            "save it as CSV, or unpack it",
        ),
        [b'`', b'`', b'`', ..] => ("in a Markdown fence", "save only what is inside it"),
        [0x1f, 0x8b, ..] => ("compressed with gzip", "unpack it first"),
        [1..=255, 0, _, 0, ..] => (
            "UTF-16 with no byte order mark",
            "set `encoding utf-16le` under `source`",
        ),
        [0, 1..=255, 0, ..] => (
            "UTF-16 with no byte order mark",
            "set `encoding utf-16be` under `source`",
        ),
        _ => return None,
    };
    Some(Error::unreadable(format!("the input is {what}"), window.place()).with_hint(hint))
}

//! A query's rows, on their way from a database to a plan.
//!
//! They are all spooled first, so the transaction is short and a failed query shows nothing. A raw
//! row is its cells as JSON, each ended by a byte that no text has.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::{BufRead, BufReader};
use std::sync::Arc;

use cdl_eval::{Decoder, Items, RawItem, Snapshot, StateError, Wanted};
use cdl_syntax::printable;

use crate::Error;
use crate::seam::Reading;
use crate::source::spooled::Spooled;

const CELL_END: u8 = 0xff;
const ROW_END: u8 = 0xfe;
const BUFFER_BYTES: usize = 64 << 10;

#[derive(Debug)]
struct Columns {
    names: Vec<String>,
    /// Each name as JSON.
    quoted: Vec<String>,
}

pub(super) struct Table {
    columns: Arc<Columns>,
    spooled: Spooled,
}

/// A table that is still being written.
pub(super) struct Filling {
    table: Table,
    buffer: Vec<u8>,
}

impl Filling {
    pub(super) fn new(names: Vec<String>, spooled: Spooled) -> Result<Self, Error> {
        if names.is_empty() {
            return Err(Error::unavailable("the query gives no columns")
                .with_hint("write one `select` statement"));
        }
        let mut seen = HashSet::new();
        if let Some(name) = (names.iter()).find(|name| !seen.insert(name.trim().to_lowercase())) {
            let message = format!("the query has two columns named `{}`", printable(name));
            return Err(Error::unavailable(message).with_hint("rename one with `as`"));
        }
        let quoted = (names.iter()).map(|name| serde_json::Value::from(&**name).to_string());
        let quoted = quoted.collect();
        let columns = Arc::new(Columns { names, quoted });
        Ok(Filling {
            table: Table { columns, spooled },
            buffer: Vec::new(),
        })
    }

    /// `write` adds one JSON value.
    #[inline(always)]
    pub(super) fn cell<T>(&mut self, write: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        let result = write(&mut self.buffer);
        self.buffer.push(CELL_END);
        result
    }

    pub(super) fn end_row(&mut self) -> Result<(), Error> {
        self.buffer.push(ROW_END);
        if self.buffer.len() >= BUFFER_BYTES {
            self.table.spooled.append(&self.buffer)?;
            self.buffer.clear();
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<Table, Error> {
        self.table.spooled.append(&self.buffer)?;
        Ok(self.table)
    }
}

impl Reading for Table {
    fn snapshot(&mut self) -> Snapshot<'_> {
        Snapshot::from_raw(Rows {
            columns: self.columns.clone(),
            reader: BufReader::with_capacity(BUFFER_BYTES, self.spooled.reader()),
            raw: Vec::new(),
            count: 0,
        })
    }
}

struct Rows<R> {
    columns: Arc<Columns>,
    reader: R,
    raw: Vec<u8>,
    count: u64,
}

impl<R: BufRead + Send> Items for Rows<R> {
    fn begin(&mut self, _: &Wanted) -> Result<Arc<dyn Decoder>, StateError> {
        Ok(self.columns.clone())
    }

    fn next(&mut self) -> Result<Option<RawItem<'_>>, StateError> {
        self.raw.clear();
        self.count += 1;
        self.reader.read_until(ROW_END, &mut self.raw)?;
        match self.raw.split_last() {
            None => Ok(None),
            Some((&ROW_END, cells)) => Ok(Some(RawItem::new(cells, self.count))),
            Some(_) => Err("the last row is cut short".into()),
        }
    }
}

impl Decoder for Columns {
    fn meaning(&self) -> Vec<u8> {
        format!("sql{}", self.quoted.concat()).into_bytes()
    }

    fn to_json<'a>(&self, raw: &'a [u8]) -> Result<Cow<'a, str>, StateError> {
        let mut json = String::with_capacity(raw.len() * 2);
        for (name, cell) in self.quoted.iter().zip(raw.split(|&byte| byte == CELL_END)) {
            let before = if json.is_empty() { "{" } else { "," };
            json.extend([before, name, ":", str::from_utf8(cell)?]);
        }
        Ok((json + "}").into())
    }

    fn columns(&self) -> Option<&[String]> {
        Some(&self.names)
    }

    fn names_ignore_case(&self) -> bool {
        true
    }
}

//! What a capture's way of reading asks of another format.

use std::io::Read;

use encoding_rs::UTF_8;

use super::csv::MAX_TITLE_LINES;
use super::decode;
use crate::input::{Content, charset};
use crate::item::Identity;
use crate::plan::settings::Reading;
use crate::{Error, Limits, Plan, Wanted};

impl Default for Wanted {
    fn default() -> Self {
        Wanted::without_key(&Reading::by_default(), Limits::default())
    }
}

impl Wanted {
    /// How many rows that are not empty may come before a table's first item.
    pub const HEADER_ROWS: usize = MAX_TITLE_LINES + 1;

    pub(crate) fn of(plan: &Plan, reading: &Reading, limits: Limits) -> Self {
        let key = match &plan.root().identity {
            Identity::Fields(key) => key.iter().map(|part| part.name.clone()).collect(),
            _ => Vec::new(),
        };
        Wanted {
            key,
            ..Wanted::without_key(reading, limits)
        }
    }

    pub(crate) fn for_draft(limits: Limits) -> Self {
        Wanted {
            is_draft: true,
            ..Wanted::without_key(&Reading::by_default(), limits)
        }
    }

    fn without_key(reading: &Reading, limits: Limits) -> Self {
        Wanted {
            path: reading.items.clone(),
            key: Vec::new(),
            format: reading.format,
            entry: reading.entry.clone(),
            sheet: reading.sheet.clone(),
            max_bytes: reading.max_bytes,
            trims: reading.trims,
            limits,
            is_draft: false,
            encoding: reading.encoding,
            has_header: reading.columns.is_empty(),
        }
    }

    /// Text as UTF-8, which is still to be validated. A byte order mark says what it is now, else
    /// the capture's `encoding`, else `label`.
    pub fn to_utf8<'a, R: Read + Send + 'a>(
        &self,
        text: R,
        label: Option<&str>,
    ) -> Result<Box<dyn Read + Send + 'a>, Error> {
        let encoding = self.encoding.or(label.and_then(charset)).unwrap_or(UTF_8);
        let content = Content::Reader(Box::new(text));
        Ok(Box::new(decode::open(content, encoding, 1)?))
    }
}

//! How another format, or a host's own values, become a snapshot.

use std::borrow::Cow;
use std::fmt::Debug;
use std::sync::Arc;

use serde::Serialize;

use crate::item::trim_cell;
use crate::typed::write_json;
use crate::{BadInput, Limits, StateError, Wanted};

/// The items of a snapshot, in order and not yet decoded; see [`Snapshot::from_raw`](crate::Snapshot::from_raw).
///
/// Each is hashed as it is given, and only those that have changed are decoded. Any error refuses
/// the whole snapshot, so the last call must fail if the input is cut short.
///
/// ```
/// use std::borrow::Cow;
/// use std::sync::Arc;
/// use cdl_eval::*;
///
/// /// Lines of `name=value`.
/// struct Pairs<'a>(std::iter::Zip<std::str::Lines<'a>, std::ops::RangeFrom<u64>>);
///
/// #[derive(Debug)]
/// struct Pair;
///
/// impl Items for Pairs<'_> {
///     fn begin(&mut self, _: &Wanted) -> Result<Arc<dyn Decoder>, StateError> {
///         Ok(Arc::new(Pair))
///     }
///
///     fn next(&mut self) -> Result<Option<RawItem<'_>>, StateError> {
///         Ok(self.0.next().map(|(text, line)| RawItem::new(text.as_bytes(), line)))
///     }
/// }
///
/// impl Decoder for Pair {
///     fn meaning(&self) -> Vec<u8> {
///         b"pairs".to_vec()
///     }
///
///     fn to_json<'a>(&self, raw: &'a [u8]) -> Result<Cow<'a, str>, StateError> {
///         let (name, value) = str::from_utf8(raw)?.split_once('=').ok_or("it has no `=`")?;
///         Ok(serde_json::json!({"name": name, "value": value}).to_string().into())
///     }
/// }
///
/// let plan = Plan::compile(&parse_capture("capture Settings\n  key name\n  append Set\n    value = $.value")?)?;
/// let context = Context::at("2026-01-05T10:00:00Z".parse()?);
/// let seen = plan.observe(&MemoryState::new(), Snapshot::from_raw(Pairs("debug=on".lines().zip(1..))), &context)?;
/// assert_eq!(seen.events[0].to_string(), r#"Set debug {"value":"on"}"#);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Items: Send {
    /// Reads whatever stands before the first item, and says how to decode them all.
    fn begin(&mut self, wanted: &Wanted) -> Result<Arc<dyn Decoder>, StateError>;

    /// The next item, or `None` after the last.
    fn next(&mut self) -> Result<Option<RawItem<'_>>, StateError>;

    /// After the last item, the document without its items, as JSON. It is searched for signs of
    /// more pages and of failure, as a JSON page is.
    fn envelope(&mut self) -> Option<String> {
        None
    }
}

/// One item as its format has it.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct RawItem<'a> {
    /// The same bytes must always decode to the same item.
    pub bytes: &'a [u8],
    /// The line or row that messages name, from 1.
    pub line: u64,
    /// Where it starts in that line, from 1.
    pub column: u64,
}

impl<'a> RawItem<'a> {
    /// An item at the start of a line or row.
    pub fn new(bytes: &'a [u8], line: u64) -> Self {
        RawItem {
            bytes,
            line,
            column: 1,
        }
    }
}

/// Turns the raw items that have changed into JSON, perhaps on several threads.
pub trait Decoder: Debug + Send + Sync {
    /// All that decides what raw bytes mean, such as the format's name and a table's columns.
    /// When it changes, every item is decoded again.
    fn meaning(&self) -> Vec<u8>;

    /// One JSON value. An error refuses the whole snapshot.
    fn to_json<'a>(&self, raw: &'a [u8]) -> Result<Cow<'a, str>, StateError>;

    /// If the items are a table's rows, its columns. One that the capture reads is then missed at once.
    fn columns(&self) -> Option<&[String]> {
        None
    }

    /// Whether an item's own names match in any letter case, as a table's columns do.
    fn names_ignore_case(&self) -> bool {
        false
    }

    /// Whether values are text whatever they stand for, as a table's cells are. Give an empty one
    /// as null, and the others without their outer spaces.
    fn cells_are_text(&self) -> bool {
        false
    }

    /// Whether a value equals a list of only that value, as where a list is an element's repeats.
    fn one_is_a_list(&self) -> bool {
        false
    }
}

/// A host's values. Each is its own line.
pub(crate) struct Serialized<I> {
    values: I,
    limits: Limits,
    json: Vec<u8>,
    count: u64,
}

#[derive(Debug)]
struct Json;

impl<I> Serialized<I> {
    pub(crate) fn new(values: I) -> Self {
        Serialized {
            values,
            limits: Limits::default(),
            json: Vec::new(),
            count: 0,
        }
    }
}

impl<I: Iterator<Item: Serialize> + Send> Items for Serialized<I> {
    fn begin(&mut self, wanted: &Wanted) -> Result<Arc<dyn Decoder>, StateError> {
        self.limits = wanted.limits;
        Ok(Arc::new(Json))
    }

    fn next(&mut self) -> Result<Option<RawItem<'_>>, StateError> {
        let Some(value) = self.values.next() else {
            return Ok(None);
        };
        self.json.clear();
        self.count += 1;
        write_json(&value, self.limits, &mut self.json).map_err(|bad| bad.at(self.count, 1))?;
        Ok(Some(RawItem::new(&self.json, self.count)))
    }
}

/// A host's values that were written before the observation, up to the first that failed.
#[derive(Default)]
pub(crate) struct Written {
    json: Vec<u8>,
    ends: Vec<usize>,
    fault: Option<BadInput>,
    count: usize,
}

impl Written {
    pub(crate) fn new(values: impl Iterator<Item: Serialize>) -> Self {
        // The context's limit on size is applied when they are read.
        let limits = Limits {
            max_item_bytes: usize::MAX,
            ..Limits::default()
        };
        let (mut written, mut json) = (Written::default(), Vec::new());
        for (value, line) in values.zip(1..) {
            if let Err(bad) = write_json(&value, limits, &mut json) {
                written.fault = Some(bad.at(line, 1));
                break;
            }
            written.json.append(&mut json);
            written.ends.push(written.json.len());
        }
        written
    }
}

impl Items for Written {
    fn begin(&mut self, _: &Wanted) -> Result<Arc<dyn Decoder>, StateError> {
        match self.fault.take() {
            Some(bad) => Err(bad.into()),
            None => Ok(Arc::new(Json)),
        }
    }

    fn next(&mut self) -> Result<Option<RawItem<'_>>, StateError> {
        let Some(&end) = self.ends.get(self.count) else {
            return Ok(None);
        };
        let start = self.ends[..self.count].last().map_or(0, |&start| start);
        self.count += 1;
        Ok(Some(RawItem::new(
            &self.json[start..end],
            self.count as u64,
        )))
    }
}

impl Decoder for Json {
    fn meaning(&self) -> Vec<u8> {
        b"json".to_vec()
    }

    fn to_json<'a>(&self, raw: &'a [u8]) -> Result<Cow<'a, str>, StateError> {
        Ok(str::from_utf8(raw)?.into())
    }
}

/// A host's table. A raw row is its cells, each ended by a byte that no text has.
pub(crate) struct Rows<I> {
    columns: Arc<Columns>,
    rows: I,
    raw: Vec<u8>,
    count: u64,
}

#[derive(Debug)]
struct Columns(Vec<String>);

const CELL_END: u8 = 0xff;

fn join(cells: impl IntoIterator<Item: AsRef<str>>, raw: &mut Vec<u8>) {
    for cell in cells {
        raw.extend_from_slice(cell.as_ref().as_bytes());
        raw.push(CELL_END);
    }
}

impl<I> Rows<I> {
    pub(crate) fn new(columns: Vec<String>, rows: I) -> Self {
        Rows {
            columns: Arc::new(Columns(columns)),
            rows,
            raw: Vec::new(),
            count: 0,
        }
    }
}

impl<I: Iterator<Item: IntoIterator<Item: AsRef<str>>> + Send> Items for Rows<I> {
    fn begin(&mut self, _: &Wanted) -> Result<Arc<dyn Decoder>, StateError> {
        Ok(self.columns.clone())
    }

    fn next(&mut self) -> Result<Option<RawItem<'_>>, StateError> {
        let Some(cells) = self.rows.next() else {
            return Ok(None);
        };
        self.raw.clear();
        self.count += 1;
        join(cells, &mut self.raw);
        Ok(Some(RawItem::new(&self.raw, self.count)))
    }
}

impl Decoder for Columns {
    fn meaning(&self) -> Vec<u8> {
        let mut meaning = b"rows".to_vec();
        join(&self.0, &mut meaning);
        meaning
    }

    fn to_json<'a>(&self, raw: &'a [u8]) -> Result<Cow<'a, str>, StateError> {
        let (width, count) = (self.0.len(), memchr::memchr_iter(CELL_END, raw).count());
        if count != width {
            return Err(format!("the table has {width} columns, and this row {count}").into());
        }
        let mut json = Vec::with_capacity(raw.len() * 3);
        let mut writer = serde_json::Serializer::new(&mut json);
        let cells = raw.split(|&byte| byte == CELL_END).map(|cell| {
            Some(trim_cell(str::from_utf8(cell).unwrap_or_default())).filter(|it| !it.is_empty())
        });
        serde::Serializer::collect_map(&mut writer, self.0.iter().zip(cells))?;
        Ok(String::from_utf8(json)?.into())
    }

    fn columns(&self) -> Option<&[String]> {
        Some(&self.0)
    }

    fn names_ignore_case(&self) -> bool {
        true
    }

    fn cells_are_text(&self) -> bool {
        true
    }
}

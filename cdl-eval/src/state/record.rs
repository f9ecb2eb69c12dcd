//! One remembered item. The layout is stored, so it can only be extended: a byte for the style,
//! the key, any [`Extras`](super::extras::Extras), and the source item as JSON. The key and the
//! extras each have their length before them, in four bytes (little-endian).

use std::ops::Range;

use cdl_expr::json::{self, Document};
use foldhash::{HashMap, HashMapExt};

use super::{ItemId, State};
use crate::Error;
use crate::item::{Item, Style};

/// The two styles of format 1, which has no extras.
const JSON: u8 = b'j';
const UNTRIMMED_ROW: u8 = b'c';
/// Any other first byte has this bit, and some of those below.
const FLAGS: u8 = 0x80;
const NAMES_IGNORE_CASE: u8 = 1;
const CELLS_ARE_TEXT: u8 = 2;
const IS_TRIMMED: u8 = 4;
const HAS_EXTRAS: u8 = 8;
const IS_SHEET: u8 = 16;
const ONE_IS_A_LIST: u8 = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Record<'a> {
    pub(crate) key: &'a str,
    pub(crate) style: Style,
    /// Encoded, and nearly always empty.
    pub(crate) extras: &'a str,
    pub(crate) json: &'a str,
}

impl<'a> Record<'a> {
    pub(crate) fn of(key: &'a str, item: Item<'a>) -> Self {
        Record {
            key,
            style: item.style,
            extras: "",
            json: item.node.raw(),
        }
    }

    /// The item in what [`parse`](Self::parse) gave.
    pub(crate) fn item<'d>(self, document: &'d Document<'d>) -> Item<'d> {
        Item {
            node: document.root(),
            style: self.style,
        }
    }

    pub(crate) fn encode(self) -> Box<[u8]> {
        let lengths = size_of::<u32>() * (1 + usize::from(!self.extras.is_empty()));
        let mut bytes =
            Vec::with_capacity(1 + lengths + self.key.len() + self.extras.len() + self.json.len());
        self.append_to(&mut bytes);
        bytes.into()
    }

    /// Gives where it stands.
    pub(crate) fn append_to(self, bytes: &mut Vec<u8>) -> Range<usize> {
        let flag = |flag, is_set| if is_set { flag } else { 0 };
        let flags = flag(NAMES_IGNORE_CASE, self.style.names_ignore_case)
            | flag(CELLS_ARE_TEXT, self.style.cells_are_text)
            | flag(IS_TRIMMED, self.style.is_trimmed)
            | flag(IS_SHEET, self.style.is_sheet)
            | flag(ONE_IS_A_LIST, self.style.one_is_a_list)
            | flag(HAS_EXTRAS, !self.extras.is_empty());
        let (has_extras, start) = (!self.extras.is_empty(), bytes.len());
        bytes.push(if flags == 0 { JSON } else { FLAGS | flags });
        for text in [self.key]
            .into_iter()
            .chain(has_extras.then_some(self.extras))
        {
            bytes.extend_from_slice(&(text.len() as u32).to_le_bytes());
            bytes.extend_from_slice(text.as_bytes());
        }
        bytes.extend_from_slice(self.json.as_bytes());
        start..bytes.len()
    }

    pub(crate) fn decode(bytes: &'a [u8]) -> Result<Self, Error> {
        let decode = || {
            let (&first, mut rest) = bytes.split_first()?;
            let flags = match first {
                JSON => 0,
                UNTRIMMED_ROW => NAMES_IGNORE_CASE | CELLS_ARE_TEXT,
                _ => first
                    .checked_sub(FLAGS)
                    .filter(|&flags| flags < 2 * ONE_IS_A_LIST)?,
            };
            Some(Record {
                key: counted(&mut rest)?,
                style: Style {
                    names_ignore_case: flags & NAMES_IGNORE_CASE != 0,
                    cells_are_text: flags & CELLS_ARE_TEXT != 0,
                    is_trimmed: flags & IS_TRIMMED != 0,
                    is_sheet: flags & IS_SHEET != 0,
                    one_is_a_list: flags & ONE_IS_A_LIST != 0,
                },
                extras: if flags & HAS_EXTRAS == 0 {
                    ""
                } else {
                    counted(&mut rest)?
                },
                json: simdutf8::basic::from_utf8(rest).ok()?,
            })
        };
        decode().ok_or_else(unreadable)
    }

    /// The key of a record that [`encode`](Self::encode) made.
    pub(crate) fn key_of(bytes: &[u8]) -> &str {
        counted(&mut &bytes[1..]).expect("we encoded it")
    }

    pub(crate) fn parse(self) -> Result<Document<'a>, Error> {
        // It passed the limit of its day, which the host may since have lowered.
        json::parse(self.json, usize::MAX).map_err(|_| unreadable())
    }

    /// The same, and quicker if it is much like `other`.
    pub(crate) fn parse_beside(self, other: Item<'_>) -> Result<Document<'a>, Error> {
        other.node.parse_alike(self.json).map_err(|_| unreadable())
    }
}

fn counted<'a>(bytes: &mut &'a [u8]) -> Option<&'a str> {
    let (length, mut rest) = bytes.split_first_chunk()?;
    let text = rest.split_off(..u32::from_le_bytes(*length) as usize)?;
    *bytes = rest;
    str::from_utf8(text).ok()
}

pub(super) fn unreadable() -> Error {
    Error::damaged_state("a remembered item is unreadable")
}

/// Records fetched from a state.
#[derive(Debug, Default)]
pub(crate) struct Fetched {
    bytes: Vec<u8>,
    ranges: HashMap<ItemId, Range<usize>>,
}

impl Fetched {
    /// How many records to ask for at a time when there may be very many.
    pub(crate) const CHUNK: usize = 512;

    pub(crate) fn read(
        state: &dyn State,
        ids: impl Iterator<Item = ItemId>,
    ) -> Result<Self, Error> {
        let mut ids: Vec<ItemId> = ids.collect();
        ids.sort_unstable();
        ids.dedup();
        let mut bytes = Vec::with_capacity(ids.len() * 512);
        let mut ranges = HashMap::with_capacity(ids.len());
        if !ids.is_empty() {
            let mut keep = |id, record: &[u8]| {
                ranges.insert(id, bytes.len()..bytes.len() + record.len());
                bytes.extend_from_slice(record);
            };
            state.read(&ids, &mut keep).map_err(Error::state)?;
        }
        Ok(Fetched { bytes, ranges })
    }

    /// Takes in `others`, unless the two would be larger than `most_bytes`.
    pub(crate) fn joined(mut self, others: &Fetched, most_bytes: usize) -> Option<Self> {
        let start = self.bytes.len();
        (start + others.bytes.len() <= most_bytes).then(|| {
            self.bytes.extend_from_slice(&others.bytes);
            let moved = |(&id, at): (_, &Range<usize>)| (id, start + at.start..start + at.end);
            self.ranges.extend(others.ranges.iter().map(moved));
            self
        })
    }

    pub(crate) fn get(&self, id: ItemId) -> Result<Record<'_>, Error> {
        match self.ranges.get(&id) {
            Some(range) => Record::decode(&self.bytes[range.clone()]),
            None => Err(Error::damaged_state("a remembered item is missing")),
        }
    }
}

//! What a record's bytes mean, and how they become JSON, the one form that items have from here on.

use std::borrow::Cow;
use std::sync::Arc;

use cdl_expr::json::{self, Document};

use super::header::{Header, Opened};
use super::row::Dialect;
use super::{FETCH_AGAIN, Spot, decode, raw};
use crate::item::{Item, Style};
use crate::{Decoder, Error, ErrorKind, Limits, Place};

pub(super) const TOO_DEEP: &str = "flatten the data; a host can raise `Limits::max_depth`";

#[derive(Debug, Clone)]
pub(crate) enum Shape {
    /// A JSON value.
    Value,
    /// `"name": value`
    Member,
    /// A CSV row, without its line end.
    Row(Arc<Header>),
    /// Whatever this can read.
    Decoded(Arc<dyn Decoder>),
}

impl Shape {
    /// All that gives a record's bytes their meaning, which its fingerprint must cover.
    pub(crate) fn purpose(&self) -> Vec<u8> {
        match self {
            Shape::Value => b"value".to_vec(),
            Shape::Member => b"member".to_vec(),
            Shape::Decoded(decoder) => {
                let style = [decoder.names_ignore_case(), decoder.cells_are_text()].map(u8::from);
                [&b"decoded"[..], &style, &decoder.meaning()].concat()
            }
            Shape::Row(header) => {
                let Dialect {
                    delimiter,
                    quote,
                    escape,
                    trims,
                } = header.dialect;
                let marks = [
                    delimiter,
                    quote.unwrap_or(0),
                    escape.unwrap_or(0),
                    u8::from(trims) | u8::from(header.is_sheet) << 1,
                ];
                [
                    &b"row"[..],
                    &marks,
                    &(header.spare_delimiters as u64).to_le_bytes(),
                    header.text.as_bytes(),
                ]
                .concat()
            }
        }
    }

    pub(crate) fn header(&self) -> Option<&Header> {
        match self {
            Shape::Row(header) => Some(header),
            _ => None,
        }
    }

    /// Whether the last record would go on past a line end that came after it.
    pub(crate) fn escapes_what_follows(&self, record: &[u8]) -> bool {
        let escape = self.header().and_then(|header| header.dialect.escape);
        escape.is_some_and(|escape| record.ends_with(&[escape]))
    }

    /// The columns, if it is a table's row.
    pub(crate) fn columns(&self) -> Option<Vec<&str>> {
        match self {
            Shape::Row(header) => Some(header.names().collect()),
            Shape::Decoded(decoder) => {
                Some(decoder.columns()?.iter().map(String::as_str).collect())
            }
            Shape::Value | Shape::Member => None,
        }
    }

    pub(crate) fn style(&self) -> Style {
        match self {
            Shape::Value | Shape::Member => Style::default(),
            Shape::Row(header) => Style {
                is_sheet: header.is_sheet,
                ..Style::row(header.dialect.trims)
            },
            Shape::Decoded(decoder) => Style {
                names_ignore_case: decoder.names_ignore_case(),
                cells_are_text: decoder.cells_are_text(),
                is_trimmed: decoder.cells_are_text(),
                one_is_a_list: decoder.one_is_a_list(),
                is_sheet: false,
            },
        }
    }

    /// Turns a record into JSON text.
    pub(crate) fn open<'t>(&self, record: &'t [u8], spot: Spot) -> Result<Opened<'t>, Error> {
        let text = || decode::utf8(record, spot.place);
        Ok(Opened::Item(match self {
            Shape::Value => text()?.into(),
            Shape::Member if spot.is_last => format!("{{{}", text()?).into(),
            Shape::Member => format!("{{{}}}", text()?).into(),
            Shape::Row(header) => return header.open_row(text()?, spot.place),
            Shape::Decoded(decoder) => decoder
                .to_json(record)
                .map_err(|cause| raw::unreadable(cause, spot.place.page).at(spot.place))?,
        }))
    }

    /// Parses what [`open`](Self::open) gave for the record at `spot`.
    pub(crate) fn parse<'a>(
        &self,
        text: &'a str,
        spot: Spot,
        limits: Limits,
    ) -> Result<Document<'a>, Error> {
        match self {
            // The braces around a member are ours.
            Shape::Member => {
                let place = Place {
                    column: spot.place.column - 1,
                    ..spot.place
                };
                parse(
                    text,
                    Spot { place, ..spot },
                    limits.max_depth.saturating_add(1),
                )
            }
            _ => parse(text, spot, limits.max_depth),
        }
    }

    /// The item in a parsed record, and its member name. A null member is no item.
    pub(crate) fn item<'a>(
        &self,
        document: &'a Document<'a>,
    ) -> Option<(Item<'a>, Option<Cow<'a, str>>)> {
        let root = document.root();
        match self {
            Shape::Member => {
                let (name, node) = root
                    .members()
                    .find(|(_, node)| node.kind() != json::Kind::Null)?;
                Some((Item::json(node), Some(name)))
            }
            _ => Some((
                Item {
                    node: root,
                    style: self.style(),
                },
                None,
            )),
        }
    }
}

pub(super) fn parse(text: &str, spot: Spot, max_depth: usize) -> Result<Document<'_>, Error> {
    json::parse(text, max_depth).map_err(|error| {
        let place = spot.place.after(&text.as_bytes()[..error.span().start]);
        let (kind, hint) = match error.kind() {
            json::ErrorKind::TooDeep => (ErrorKind::Limit, TOO_DEEP),
            json::ErrorKind::CutShort if !spot.is_last => {
                return Error::unreadable("invalid JSON: this value is not complete", spot.place)
                    .with_hint(FETCH_AGAIN);
            }
            _ if matches!(
                text.as_bytes()[error.span().start..],
                [b'/', b'/' | b'*', ..]
            ) =>
            {
                (
                    ErrorKind::Unreadable,
                    "JSON has no comments, so take this one out",
                )
            }
            _ if (place.line, place.column) == (1, 1) => (
                ErrorKind::Unreadable,
                "if this is CSV, set `format csv` under `source`",
            ),
            _ => (ErrorKind::Unreadable, FETCH_AGAIN),
        };
        Error::new(kind, error.message()).at(place).with_hint(hint)
    })
}

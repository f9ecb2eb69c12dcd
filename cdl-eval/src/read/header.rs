//! A CSV file's columns.

use std::borrow::Cow;

use cdl_expr::write_json_string;
use foldhash::HashMap;

use super::QUOTE_HINT;
use super::row::{Dialect, Row};
use crate::item::names::{fold, same_column, trim_name};
use crate::{Error, Place};

#[derive(Debug)]
pub(crate) struct Header {
    pub(crate) dialect: Dialect,
    /// The header row as it was written.
    pub(super) text: String,
    columns: Vec<Column>,
    /// How many delimiters every row has at its end, and the header lacks.
    pub(super) spare_delimiters: usize,
    pub(super) is_sheet: bool,
}

#[derive(Debug)]
struct Column {
    name: String,
    /// `"name":`, with a number after a name that is repeated.
    member: String,
    is_repeat: bool,
}

impl Header {
    pub(super) fn new(dialect: Dialect, text: &str, cells: &[Cow<'_, str>]) -> Self {
        let mut uses = HashMap::<String, usize>::default();
        let column = |cell: &Cow<'_, str>| {
            let name = unify_line_ends(trim_name(cell)).into_owned();
            let count = uses.entry(fold(&name).into_owned()).or_default();
            *count += 1;
            let mut member = String::new();
            match *count {
                1 => write_json_string(&name, &mut member),
                count => write_json_string(&format!("{name}#{count}"), &mut member),
            }
            member.push(':');
            Column {
                is_repeat: *count > 1 && !name.is_empty(),
                name,
                member,
            }
        };
        Header {
            dialect,
            spare_delimiters: 0,
            is_sheet: false,
            text: text.to_owned(),
            columns: cells.iter().map(column).collect(),
        }
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.columns
            .iter()
            .map(|column| column.name.as_str())
            .filter(|name| !name.is_empty())
    }

    /// Each column's name, unless it is empty or an earlier column has it.
    pub(crate) fn first_uses(&self) -> impl Iterator<Item = Option<&str>> {
        let columns = self.columns.iter();
        columns.map(|it| Some(it.name.as_str()).filter(|name| !it.is_repeat && !name.is_empty()))
    }

    pub(super) fn repeated_names(&self) -> impl Iterator<Item = &str> {
        self.columns
            .iter()
            .filter(|column| column.is_repeat)
            .map(|column| column.name.as_str())
    }

    pub(super) fn width(&self) -> usize {
        self.columns.len()
    }

    /// Whether the row is empty, or a repeat of the header.
    pub(super) fn holds_no_item(&self, cells: &[Cow<'_, str>]) -> bool {
        let names = self.columns.iter().map(|column| column.name.as_str());
        let is_repeat = || {
            let mut pairs = names.chain(std::iter::repeat("")).zip(cells);
            cells.len() >= self.least_width() && pairs.all(|(name, cell)| same_column(name, cell))
        };
        cells.iter().all(|cell| trim_name(cell).is_empty()) || is_repeat()
    }

    /// A row may leave out unnamed columns at the end.
    fn least_width(&self) -> usize {
        self.columns
            .iter()
            .rposition(|column| !column.name.is_empty())
            .map_or(0, |last| last + 1)
    }

    /// How many cells the row has beyond the columns, if they are all empty.
    pub(super) fn empty_surplus(&self, cells: &[Cow<'_, str>]) -> Option<usize> {
        let surplus = cells.get(self.width()..)?;
        surplus
            .iter()
            .all(|cell| trim_name(cell).is_empty())
            .then_some(surplus.len())
    }

    pub(super) fn open_row(&self, text: &str, place: Place) -> Result<Opened<'static>, Error> {
        let Row {
            cells,
            has_stray_text,
        } = self.dialect.split(text);
        if has_stray_text {
            let message = "a quote that opens in this row has text after its closing quote";
            return Err(Error::unreadable(message, place).with_hint(QUOTE_HINT));
        }
        if self.holds_no_item(&cells) {
            return Ok(Opened::Nothing);
        }
        let fits = match self.spare_delimiters {
            0 => (self.least_width()..=self.width()).contains(&cells.len()),
            spare => self.empty_surplus(&cells) == Some(spare),
        };
        Ok(match fits {
            true => Opened::Item(self.to_json(0, &cells).into()),
            false => Opened::Ragged(Box::new(self.ragged(&cells))),
        })
    }

    fn ragged(&self, cells: &[Cow<'_, str>]) -> Ragged {
        let (found, wanted) = (cells.len(), self.width() + self.spare_delimiters);
        let noun = if found == 1 { "cell" } else { "cells" };
        let message = match self.spare_delimiters {
            0 => format!("this row has {found} {noun}, but the header has {wanted}"),
            _ => format!(
                "this row has {found} {noun}, but the others have {} and a last delimiter",
                self.width()
            ),
        };
        let hint = match found < wanted {
            true => {
                "the file may be cut short; if this is a footer, pass it over with `ignore` under `source`"
            }
            false => {
                "put quotes around any cell that holds the delimiter, or set `escape \\` if a backslash stands before it"
            }
        };
        let from_the_right = self.to_json(
            wanted.saturating_sub(found),
            &cells[found.saturating_sub(wanted)..],
        );
        Ragged {
            message,
            hint,
            readings: [self.to_json(0, cells), from_the_right],
            may_be_several: wanted > 2 && found >= 2 * wanted - 1,
        }
    }

    /// Each line of a row that has several, where it could be a row of its own.
    pub(crate) fn rows_inside(&self, text: &str) -> Vec<String> {
        let unquoted = Dialect {
            quote: None,
            ..self.dialect
        };
        let as_row = |line| {
            let row = [self.dialect, unquoted]
                .into_iter()
                .map(|dialect| dialect.split(line));
            let row = row
                .into_iter()
                .find(|row| row.cells.len() >= self.least_width())?;
            Some(self.to_json(0, &row.cells))
        };
        text.split(['\n', '\r']).filter_map(as_row).collect()
    }

    /// The cells as a JSON object, under the columns from `first` on.
    fn to_json(&self, first: usize, cells: &[Cow<'_, str>]) -> String {
        let pairs = self.columns.iter().skip(first).zip(cells);
        let length: usize = pairs
            .clone()
            .map(|(column, cell)| column.member.len() + cell.len() + 5)
            .sum();
        let mut json = String::with_capacity(length + 2);
        json.push('{');
        for (column, cell) in
            pairs.filter(|(column, cell)| !(column.name.is_empty() && cell.is_empty()))
        {
            json.extend((json.len() > 1).then_some(','));
            json.push_str(&column.member);
            match &**cell {
                "" => json.push_str("null"),
                _ => write_json_string(&unify_line_ends(cell), &mut json),
            }
        }
        json + "}"
    }
}

/// What a record's bytes hold.
#[derive(Debug)]
pub(crate) enum Opened<'a> {
    /// An empty row, or a repeat of the header.
    Nothing,
    /// An item as JSON, still to be parsed.
    Item(Cow<'a, str>),
    Ragged(Box<Ragged>),
}

/// A row with more or fewer cells than the header.
#[derive(Debug)]
pub(crate) struct Ragged {
    pub(crate) message: String,
    hint: &'static str,
    /// As JSON, with the cells counted from the left and from the right.
    pub(crate) readings: [String; 2],
    /// Whether it is wide enough for two rows that lost the line end between them.
    pub(crate) may_be_several: bool,
}

impl Ragged {
    pub(crate) fn error(&self, place: Place) -> Error {
        Error::unreadable(&self.message, place).with_hint(self.hint)
    }
}

/// Saving a file with other line ends changes those inside its cells too.
pub(crate) fn unify_line_ends(cell: &str) -> Cow<'_, str> {
    if cell.contains('\r') {
        cell.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        cell.into()
    }
}

//! Hashes a record around its omitted values, unparsed, so that a new stamp is no change.

use std::ops::Range;

use memchr::memmem::Finder;

use crate::read::{Dialect, Header};
use crate::state::fingerprint::Hasher;

/// Only simple values are hidden. Any bytes with the same masked fingerprint then have the same
/// structure, and are as valid.
#[derive(Debug)]
pub(super) enum Mask {
    Nothing,
    /// The members of JSON that have an omitted name, wherever they stand.
    Members(Vec<Finder<'static>>),
    /// Whether each cell of a row is omitted, up to the last that is.
    Cells(Dialect, Vec<bool>),
}

impl Mask {
    pub(super) fn of_members<'n>(names: impl Iterator<Item = &'n String>) -> Self {
        let is_plain = |name: &&String| {
            name.starts_with(|first: char| first.is_ascii_alphabetic() || "_@$".contains(first))
                && !name.contains(['"', '\\'])
        };
        let finder = |name| Finder::new(&format!("\"{name}\"")).into_owned();
        Mask::Members(names.filter(is_plain).map(finder).collect())
    }

    /// A hidden cell has a digit and its column's name has none, so the row is neither empty nor a
    /// repeat of the header.
    pub(super) fn of_columns(header: &Header, is_omitted: impl Fn(&str) -> bool) -> Self {
        let is_hidden = |name: &str| is_omitted(name) && !has_digit(name.as_bytes());
        let members = header.first_uses().map(|name| name.is_some_and(is_hidden));
        let mut hidden: Vec<bool> = members.collect();
        hidden.truncate(hidden.iter().rposition(|&it| it).map_or(0, |last| last + 1));
        Mask::Cells(header.dialect, hidden)
    }

    /// Whether it hides something that `omit` has left in this item: a member of the same name in
    /// another place. The masked fingerprint of such an item must not be remembered.
    pub(super) fn hides_part_of(&self, stripped: &str) -> bool {
        matches!(self, Mask::Members(names) if values(names, stripped.as_bytes()).next().is_some())
    }

    /// `None` if there is nothing to leave out.
    #[inline]
    pub(super) fn fingerprint(
        &self,
        record: &[u8],
        hasher: &Hasher,
        buffer: &mut Vec<u8>,
    ) -> Option<u128> {
        let mut hidden = 0;
        let mut hide = |value: Range<usize>| {
            if hidden == 0 {
                record.clone_into(buffer);
            }
            hidden += value.len() as u128;
            buffer[value].fill(0);
        };
        match self {
            Mask::Nothing => return None,
            Mask::Members(names) => values(names, record).for_each(hide),
            Mask::Cells(dialect, columns) => {
                for (&is_omitted, cell) in columns.iter().zip(dialect.extents(record)) {
                    if is_omitted && is_simple_cell(&record[cell.clone()], *dialect) {
                        hide(cell);
                    }
                }
            }
        }
        // With the count, text that has zeros of its own there does not match.
        (hidden > 0).then(|| hasher.fingerprint(buffer) ^ hidden)
    }
}

#[inline]
fn values(names: &[Finder<'_>], json: &[u8]) -> impl Iterator<Item = Range<usize>> {
    names.iter().flat_map(move |name| {
        name.find_iter(json).filter_map(move |at| {
            let after = json[at + name.needle().len()..].trim_ascii_start();
            let value = after.strip_prefix(b":")?.trim_ascii_start();
            let start = json.len() - value.len();
            Some(start..start + simple_value(value)?)
        })
    })
}

/// The length of the value that `json` starts with, if it is plain ASCII text or a short decimal.
fn simple_value(json: &[u8]) -> Option<usize> {
    const MOST_DIGITS: usize = 32;
    if let Some(text) = json.strip_prefix(b"\"") {
        let end = text
            .iter()
            .position(|byte| !matches!(byte, b' '..=b'~') || b"\"\\".contains(byte))?;
        return (text[end] == b'"').then_some(end + 2);
    }
    let is_end = |byte: &u8| b",} \n\r\t".contains(byte);
    let length = json.iter().take(MOST_DIGITS).position(is_end)?;
    let mut parts = json[..length].splitn(2, |&byte| byte == b'.');
    let are_digits = |part: &[u8]| !part.is_empty() && part.iter().all(u8::is_ascii_digit);
    let whole = parts
        .next()
        .filter(|whole| !matches!(whole, [b'0', _, ..]))?;
    (are_digits(whole) && parts.all(are_digits)).then_some(length)
}

/// Whether it is plain ASCII text with a digit, in quotes or not.
fn is_simple_cell(cell: &[u8], dialect: Dialect) -> bool {
    let text = match cell {
        [first, inside @ .., last] if first == last && Some(*first) == dialect.quote => inside,
        _ => cell,
    };
    let is_plain = |&byte: &u8| {
        matches!(byte, b' '..=b'~') && ![dialect.quote, dialect.escape].contains(&Some(byte))
    };
    has_digit(text) && text.iter().all(is_plain)
}

fn has_digit(text: &[u8]) -> bool {
    text.iter().any(u8::is_ascii_digit)
}

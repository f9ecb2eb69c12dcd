//! Finding values in a text that is valid, but too large to keep a token for each.
//!
//! Only long values have tokens. A short one is found by reading it again, so a step costs no
//! more than [`LONG`] bytes and a search, and the tokens take a small part of the text's size.

use super::node::{Document, Kind, Position, Token};
use super::string;
use crate::short::is_plain_json;

/// The length from which a text keeps only the tokens of its long values.
pub(super) const LARGE: usize = 4 << 20;
/// The length from which a value is long.
pub(super) const LONG: usize = 1024;

impl Document<'_> {
    #[cold]
    pub(super) fn kind_at(&self, position: Position) -> Kind {
        match self.text.as_bytes()[position.range().start] {
            b'n' => Kind::Null,
            b't' | b'f' => Kind::Bool,
            b'"' => Kind::String,
            b'[' => Kind::List,
            b'{' => Kind::Object,
            _ => Kind::Number,
        }
    }

    /// Whether a value is a string that holds an escape.
    #[cold]
    pub(super) fn is_escaped_at(&self, position: Position) -> bool {
        match &self.text.as_bytes()[position.range()] {
            raw if raw.len() >= LONG => self.long_token(position.range().start).escaped,
            [b'"', inside @ .., _] => !is_plain_json(inside),
            _ => false,
        }
    }

    /// The first value or name from `from` on, unless its container ends first.
    #[cold]
    pub(super) fn scan(&self, from: usize) -> Option<Position> {
        let bytes = self.text.as_bytes();
        let is_gap = |byte: &u8| matches!(byte, 0..=b' ' | b',' | b':');
        let start = from + bytes[from..].iter().position(|it| !is_gap(it))?;
        let window = &bytes[start..bytes.len().min(start + LONG)];
        let length = match window[0] {
            b']' | b'}' => return None,
            b'"' => string::end(window, 1).ok().map(|(end, _)| end),
            b'[' | b'{' => container_length(window),
            _ => (window.iter())
                .position(|byte| is_gap(byte) || matches!(byte, b']' | b'}'))
                .or((window.len() < LONG).then_some(window.len())),
        };
        let end = length.map_or_else(|| self.long_token(start).end as usize, |it| start + it);
        Some(Position::between(start, end))
    }

    pub(super) fn long_token(&self, start: usize) -> Token {
        self.long[(self.long).partition_point(|token| (token.start as usize) < start)]
    }
}

/// The length of the list or object that `window` starts with, if it ends there.
fn container_length(window: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (0, 0);
    loop {
        let byte = window.get(at)?;
        at += 1;
        match byte {
            b'"' => at = string::end(window, at).ok()?.0,
            b'[' | b'{' => depth += 1,
            b']' | b'}' if depth == 1 => return Some(at),
            b']' | b'}' => depth -= 1,
            _ => {}
        }
    }
}

//! Changing the letter case of a text that may be long.

use super::Call;
use super::text::GROWTH;
use crate::error::Result;
use crate::watch::Watch;
use crate::{Text, Value};

pub(super) fn upper(call: &mut Call<'_, '_>) -> Result<Value> {
    change_case(call, Text::ascii_upper, |_, piece, _, _| {
        Ok(piece.to_uppercase())
    })
}

pub(super) fn lower(call: &mut Call<'_, '_>) -> Result<Value> {
    change_case(call, Text::ascii_lower, lower_between)
}

/// Changes a piece, which comes between the text before it and the text after it.
type Change = fn(&str, &str, &str, Watch<'_>) -> Result<String>;

#[inline(always)]
fn change_case(call: &mut Call<'_, '_>, ascii: fn(&str) -> Text, unicode: Change) -> Result<Value> {
    let text = call.text();
    if !text.is_ascii() {
        call.budget.charge_each(text.len(), GROWTH)?;
    } else if !Watch::is_long(text) {
        return Ok(ascii(text).into());
    }
    in_pieces(text, unicode, call.budget.watch)
}

fn in_pieces(text: &str, unicode: Change, watch: Watch<'_>) -> Result<Value> {
    if !Watch::is_long(text) {
        return unicode("", text, "", watch).map(Value::from);
    }
    let (mut changed, mut at) = (String::with_capacity(text.len()), 0);
    for piece in watch.pieces(text) {
        let piece = piece?;
        changed += &unicode(&text[..at], piece, &text[at + piece.len()..], watch)?;
        at += piece.len();
    }
    Ok(changed.into())
}

/// A sigma is the one letter whose lower case depends on its neighbours.
fn lower_between(before: &str, piece: &str, after: &str, watch: Watch<'_>) -> Result<String> {
    if before.is_empty() && after.is_empty() || !piece.contains('Σ') {
        return Ok(piece.to_lowercase());
    }
    let before = stand_in(before.chars().rev(), watch)?;
    let after = stand_in(after.chars(), watch)?;
    let lower = format!("{before}{piece}{after}").to_lowercase();
    Ok(lower[1..lower.len() - 1].into())
}

/// An ASCII character that a sigma takes as it would these neighbours, nearest first.
fn stand_in(neighbours: impl Iterator<Item = char>, watch: Watch<'_>) -> Result<char> {
    // The library does not tell which characters are cased or ignored, but its results show it.
    let ends_word = |after: String| format!("aΣ{after}").to_lowercase().starts_with("aς");
    for neighbour in watch.each(neighbours) {
        let neighbour = neighbour?;
        if !ends_word(neighbour.into()) {
            return Ok('a');
        }
        if ends_word(format!("{neighbour}a")) {
            break;
        }
    }
    Ok(' ')
}

//! Finding a string's end, and decoding its escapes.

use super::error::{Cause, Fault};
use super::window;
use crate::short::{json_stops, needs_json_escape};

/// Gives the position after the closing quote, and whether the string holds an escape.
#[inline(always)]
pub(super) fn end(bytes: &[u8], mut at: usize) -> Result<(usize, bool), Fault> {
    while let Some(window @ [chunk @ .., _]) = window::<17>(bytes, at) {
        let length = plain_length(*chunk);
        at += length;
        if window[length] == b'"' {
            return Ok((at + 1, false));
        } else if length < chunk.len() {
            break;
        }
    }
    any_end(bytes, at)
}

/// The same from an escape on, or near the end of the text.
#[inline(never)]
fn any_end(bytes: &[u8], mut at: usize) -> Result<(usize, bool), Fault> {
    let mut escaped = false;
    loop {
        match bytes.get(at) {
            Some(b'"') => return Ok((at + 1, escaped)),
            Some(b'\\') => {
                escaped = true;
                at = escape(bytes, at + 1)?.1;
            }
            Some(&byte) if !needs_json_escape(byte) => {
                at += window(bytes, at).map_or(1, |&chunk| plain_length(chunk));
            }
            _ => return Err(Cause::StringCharacter.at(at)),
        }
    }
}

/// How many bytes stand before the first quote, backslash or control character.
#[inline(always)]
pub(super) fn plain_length(chunk: [u8; 16]) -> usize {
    (json_stops(chunk) as u16).trailing_zeros() as usize
}

/// Reads the escape whose backslash stands before `at`; gives its character and its end.
fn escape(bytes: &[u8], at: usize) -> Result<(char, usize), Fault> {
    let character = match bytes.get(at) {
        Some(&byte @ (b'"' | b'\\' | b'/')) => char::from(byte),
        Some(b'b') => '\u{8}',
        Some(b'f') => '\u{c}',
        Some(b'n') => '\n',
        Some(b'r') => '\r',
        Some(b't') => '\t',
        Some(b'u') => return unicode_escape(bytes, at + 1),
        _ => return Err(Cause::Escape.at(at)),
    };
    Ok((character, at + 1))
}

fn unicode_escape(bytes: &[u8], at: usize) -> Result<(char, usize), Fault> {
    let first = code_unit(bytes, at)?;
    if let Some(character) = char::from_u32(first.into()) {
        return Ok((character, at + 4));
    }
    if bytes[at + 4..].starts_with(br"\u")
        && let Some(Ok(character)) = char::decode_utf16([first, code_unit(bytes, at + 6)?]).next()
    {
        return Ok((character, at + 10));
    }
    // Half a pair is what is left when a source cuts text by UTF-16 length.
    Ok((char::REPLACEMENT_CHARACTER, at + 4))
}

fn code_unit(bytes: &[u8], start: usize) -> Result<u16, Fault> {
    (start..start + 4).try_fold(0, |unit, at| {
        let digit = bytes
            .get(at)
            .and_then(|&byte| char::from(byte).to_digit(16));
        Ok(unit << 4 | digit.ok_or(Cause::Escape.at(at))? as u16)
    })
}

/// Decodes the inside of a string that [`end`] has accepted.
pub(super) fn unescape(mut inside: &str) -> String {
    let mut text = String::with_capacity(inside.len());
    while let Some(backslash) = inside.find('\\')
        && let Ok((character, end)) = escape(inside.as_bytes(), backslash + 1)
    {
        text.push_str(&inside[..backslash]);
        text.push(character);
        inside = &inside[end..];
    }
    text.push_str(inside);
    text
}

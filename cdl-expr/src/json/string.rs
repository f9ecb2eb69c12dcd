//! Finding a string's end, and decoding its escapes.

use wide::u8x16;

use super::error::{Cause, Fault};

/// Gives the position after the closing quote, and whether the string holds an escape.
#[inline(always)]
pub(super) fn end(bytes: &[u8], mut at: usize) -> Result<(usize, bool), Fault> {
    let mut escaped = false;
    loop {
        at = plain_run_end(bytes, at);
        match bytes.get(at) {
            Some(b'"') => return Ok((at + 1, escaped)),
            Some(b'\\') => {
                escaped = true;
                at = escape(bytes, at + 1)?.1;
            }
            _ => return Err(Cause::StringCharacter.at(at)),
        }
    }
}

/// Finds the next quote, backslash or control character, sixteen bytes at a time.
#[inline(always)]
fn plain_run_end(bytes: &[u8], mut at: usize) -> usize {
    while let Some(&chunk) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
        let chunk = u8x16::from_array(chunk);
        let is = |byte| chunk.simd_eq(u8x16::splat(byte));
        let is_control = chunk.min(u8x16::splat(b' ' - 1)).simd_eq(chunk);
        let stops = (is_control | is(b'"') | is(b'\\')).to_bitmask();
        if stops != 0 {
            return at + stops.trailing_zeros() as usize;
        }
        at += 16;
    }
    while bytes
        .get(at)
        .is_some_and(|&byte| byte >= b' ' && byte != b'"' && byte != b'\\')
    {
        at += 1;
    }
    at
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

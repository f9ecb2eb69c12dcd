//! Turns text into a flat list of tokens, without recursion.

use super::error::{Cause, Fault};
use super::node::{Kind, Token};
use super::scan::LONG;
use super::{number, string, tape, window};
use crate::short::same_bytes;

/// Stands for the enclosing container of the outermost value.
const OUTSIDE: u32 = u32::MAX;

/// Gives `ALL` the tokens, or only those of long values. A long list's `next` is then its length.
#[inline]
pub(super) fn read<const ALL: bool>(text: &str, max_depth: usize) -> Result<Vec<Token>, Fault> {
    let bytes = text.as_bytes();
    if bytes.len() >= OUTSIDE as usize {
        return Err(Cause::TooLong.at(0));
    }
    let mut tokens = tape::room_for(bytes.len());
    let mut at = read_value::<ALL>(bytes, 0, max_depth, &mut tokens)?;
    peek(bytes, &mut at);
    match at == bytes.len() {
        true => Ok(tokens),
        false => Err(Cause::End.at(at)),
    }
}

/// Adds the tokens of the first value from `at` on, and gives its end.
#[inline(never)]
pub(super) fn read_value<const ALL: bool>(
    bytes: &[u8],
    mut at: usize,
    max_depth: usize,
    tokens: &mut Vec<Token>,
) -> Result<usize, Fault> {
    // While a container is open, its token's `next` links to the container around it. Unless
    // all tokens are kept, its `end` counts what it holds.
    let mut open = OUTSIDE;
    let mut in_object = false;
    let mut depth = 0;
    loop {
        if in_object {
            at = read_name::<ALL>(bytes, at, tokens)?;
        }
        let first = peek(bytes, &mut at);
        if first == b'"' {
            at = read_string::<ALL>(bytes, at, tokens)?;
        } else if let b'[' | b'{' = first {
            if depth == max_depth {
                return Err(Cause::TooDeep.at(at));
            }
            depth += 1;
            in_object = first == b'{';
            let (kind, start) = (if in_object { Kind::Object } else { Kind::List }, at);
            at += 1;
            let is_empty = peek(bytes, &mut at) == closing_bracket(kind);
            let next = std::mem::replace(&mut open, tokens.len() as u32);
            tokens.push(Token {
                kind,
                escaped: false,
                start: start as u32,
                end: u32::from(!ALL && !is_empty),
                next,
            });
            if !is_empty {
                continue;
            }
        } else {
            let (kind, end) = match first {
                b'-' | b'0'..=b'9' => (Kind::Number, number::end(bytes, at)?),
                _ => read_word(bytes, at, first)?,
            };
            if ALL || end - at >= LONG {
                push(tokens, kind, false, at, end);
            }
            at = end;
        }

        // A value has ended: close containers until one goes on.
        loop {
            let count = tokens.len() as u32;
            let Some(container) = tokens.get_mut(open as usize) else {
                return Ok(at);
            };
            let byte = peek(bytes, &mut at);
            if byte == b',' {
                at += 1;
                if !ALL {
                    container.end += 1;
                }
                in_object = container.kind == Kind::Object;
                break;
            }
            if byte != closing_bracket(container.kind) {
                return Err(match container.kind {
                    Kind::List => Cause::ListSeparator.at(at),
                    _ => Cause::ObjectSeparator.at(at),
                });
            }
            at += 1;
            depth -= 1;
            let length = std::mem::replace(&mut container.end, at as u32);
            open = std::mem::replace(&mut container.next, if ALL { count } else { length });
            if !ALL && at - (container.start as usize) < LONG {
                tokens.pop();
            }
        }
    }
}

fn closing_bracket(kind: Kind) -> u8 {
    if kind == Kind::List { b']' } else { b'}' }
}

/// Skips whitespace and gives the next byte. The end reads as NUL, which is valid nowhere.
#[inline(always)]
fn peek(bytes: &[u8], at: &mut usize) -> u8 {
    if let Some(&byte @ b'!'..) = bytes.get(*at) {
        return byte;
    }
    loop {
        match bytes.get(*at) {
            Some(b' ' | b'\n' | b'\t' | b'\r') => *at += 1,
            byte => return byte.copied().unwrap_or(0),
        }
    }
}

#[inline(always)]
fn push(tokens: &mut Vec<Token>, kind: Kind, escaped: bool, start: usize, end: usize) {
    let next = tokens.len() as u32 + 1;
    tokens.push(Token {
        kind,
        escaped,
        start: start as u32,
        end: end as u32,
        next,
    });
}

#[inline(always)]
fn read_string<const ALL: bool>(
    bytes: &[u8],
    at: usize,
    tokens: &mut Vec<Token>,
) -> Result<usize, Fault> {
    let (end, escaped) = string::end(bytes, at + 1)?;
    if ALL || end - at >= LONG {
        push(tokens, Kind::String, escaped, at, end);
    }
    Ok(end)
}

/// Reads a member's name and its colon.
#[inline(always)]
fn read_name<const ALL: bool>(
    bytes: &[u8],
    mut at: usize,
    tokens: &mut Vec<Token>,
) -> Result<usize, Fault> {
    if peek(bytes, &mut at) != b'"' {
        return Err(Cause::Name.at(at));
    }
    // Most names are short, have no escape, and stand directly before their colon.
    if let Some(window @ [chunk @ .., _, _]) = window::<18>(bytes, at + 1)
        && let length = string::plain_length(*chunk)
        && window[length..length + 2] == *b"\":"
    {
        if ALL {
            push(tokens, Kind::String, false, at, at + length + 2);
        }
        return Ok(at + length + 3);
    }
    at = read_string::<ALL>(bytes, at, tokens)?;
    if peek(bytes, &mut at) != b':' {
        return Err(Cause::Colon.at(at));
    }
    Ok(at + 1)
}

#[inline(never)]
fn read_word(bytes: &[u8], at: usize, first: u8) -> Result<(Kind, usize), Fault> {
    let (kind, word): (_, &[u8]) = match first {
        b't' => (Kind::Bool, b"true"),
        b'f' => (Kind::Bool, b"false"),
        b'n' => (Kind::Null, b"null"),
        _ => return Err(Cause::Value.at(at)),
    };
    let rest = &bytes[at..];
    match rest.get(..word.len()) {
        Some(found) if same_bytes(found, word) => Ok((kind, at + word.len())),
        _ if word.starts_with(rest) => Err(Cause::Value.at(bytes.len())),
        _ => Err(Cause::Value.at(at)),
    }
}

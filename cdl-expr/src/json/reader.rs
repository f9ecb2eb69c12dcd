//! Turns text into a flat list of tokens, without recursion.

use super::error::{Cause, Fault};
use super::node::{Kind, Token};
use super::scan::LONG;
use super::string;

/// Stands for the enclosing container of the outermost value.
const OUTSIDE: u32 = u32::MAX;

/// Gives `ALL` the tokens, or only those of long values. A long list's `next` is then its length.
pub(super) fn read<const ALL: bool>(text: &str, max_depth: usize) -> Result<Vec<Token>, Fault> {
    let bytes = text.as_bytes();
    if bytes.len() >= OUTSIDE as usize {
        return Err(Cause::TooLong.at(0));
    }
    let mut tokens: Vec<Token> = Vec::with_capacity((bytes.len() / 6).min(1024) + 1);
    // While a container is open, its token's `next` links to the container around it. Unless
    // all tokens are kept, its `end` counts what it holds.
    let mut open = OUTSIDE;
    let mut depth = 0;
    let mut at = 0;
    loop {
        match peek(bytes, &mut at) {
            b'"' => at = read_string::<ALL>(bytes, at, &mut tokens)?,
            bracket @ (b'[' | b'{') => {
                if depth == max_depth {
                    return Err(Cause::TooDeep.at(at));
                }
                depth += 1;
                let kind = if bracket == b'[' {
                    Kind::List
                } else {
                    Kind::Object
                };
                push(&mut tokens, kind, false, at, at);
                let index = tokens.len() - 1;
                tokens[index].next = std::mem::replace(&mut open, index as u32);
                at += 1;
                let is_empty = peek(bytes, &mut at) == closing_bracket(kind);
                if !ALL {
                    tokens[index].end = u32::from(!is_empty);
                }
                if !is_empty {
                    if kind == Kind::Object {
                        at = read_name::<ALL>(bytes, at, &mut tokens)?;
                    }
                    continue;
                }
            }
            first => {
                let (kind, end) = match first {
                    b't' => (Kind::Bool, word_end(bytes, at, b"true")?),
                    b'f' => (Kind::Bool, word_end(bytes, at, b"false")?),
                    b'n' => (Kind::Null, word_end(bytes, at, b"null")?),
                    b'-' | b'0'..=b'9' => (Kind::Number, number_end(bytes, at)?),
                    _ => return Err(Cause::Value.at(at)),
                };
                if ALL || end - at >= LONG {
                    push(&mut tokens, kind, false, at, end);
                }
                at = end;
            }
        }

        // A value has ended: close containers until one goes on.
        loop {
            let byte = peek(bytes, &mut at);
            let count = tokens.len() as u32;
            let Some(container) = tokens.get_mut(open as usize) else {
                return if at == bytes.len() {
                    Ok(tokens)
                } else {
                    Err(Cause::End.at(at))
                };
            };
            if byte == b',' {
                at += 1;
                if !ALL {
                    container.end += 1;
                }
                if container.kind == Kind::Object {
                    at = read_name::<ALL>(bytes, at, &mut tokens)?;
                }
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
    loop {
        let byte = bytes.get(*at).copied().unwrap_or(0);
        if byte > b' ' || !matches!(byte, b' ' | b'\n' | b'\t' | b'\r') {
            return byte;
        }
        *at += 1;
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
    at = read_string::<ALL>(bytes, at, tokens)?;
    if peek(bytes, &mut at) != b':' {
        return Err(Cause::Colon.at(at));
    }
    Ok(at + 1)
}

#[inline]
fn word_end(bytes: &[u8], at: usize, word: &[u8]) -> Result<usize, Fault> {
    let rest = &bytes[at..];
    if rest.starts_with(word) {
        Ok(at + word.len())
    } else {
        Err(Cause::Value.at(if word.starts_with(rest) {
            bytes.len()
        } else {
            at
        }))
    }
}

#[inline]
fn number_end(bytes: &[u8], mut at: usize) -> Result<usize, Fault> {
    at += usize::from(bytes.get(at) == Some(&b'-'));
    at = if bytes.get(at) == Some(&b'0') {
        at + 1
    } else {
        digits_end(bytes, at)?
    };
    if bytes.get(at) == Some(&b'.') {
        at = digits_end(bytes, at + 1)?;
    }
    if matches!(bytes.get(at), Some(b'e' | b'E')) {
        let sign = usize::from(matches!(bytes.get(at + 1), Some(b'+' | b'-')));
        at = digits_end(bytes, at + 1 + sign)?;
    }
    Ok(at)
}

#[inline]
fn digits_end(bytes: &[u8], start: usize) -> Result<usize, Fault> {
    let mut at = start;
    while bytes.get(at).is_some_and(u8::is_ascii_digit) {
        at += 1;
    }
    if at == start {
        Err(Cause::Digit.at(at))
    } else {
        Ok(at)
    }
}

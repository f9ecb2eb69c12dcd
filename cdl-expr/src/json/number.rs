//! Finding a number's end.

use wide::u8x16;

use super::error::{Cause, Fault};
use super::window;

#[inline(always)]
pub(super) fn end(bytes: &[u8], at: usize) -> Result<usize, Fault> {
    match window(bytes, at).and_then(plain_length) {
        Some(length) => Ok(at + length),
        None => any_end(bytes, at),
    }
}

/// The length of a short and valid number with no sign or exponent, as most are.
#[inline(always)]
fn plain_length(window: &[u8; 17]) -> Option<usize> {
    let [chunk @ .., _] = *window;
    let values = u8x16::from_array(chunk) - u8x16::splat(b'0');
    let digits = values.min(u8x16::splat(9)).simd_eq(values).to_bitmask();
    let others = !u32::from(digits as u16);
    let whole = others.trailing_zeros() as usize;
    let length = match window.get(whole)? {
        b'.' => (others & (others - 1)).trailing_zeros() as usize,
        _ => whole,
    };
    let is_whole_valid = whole == 1 || whole > 1 && chunk[0] != b'0';
    let has_exponent = matches!(chunk.get(length)?, b'e' | b'E');
    (is_whole_valid && length != whole + 1 && !has_exponent).then_some(length)
}

#[inline(never)]
fn any_end(bytes: &[u8], mut at: usize) -> Result<usize, Fault> {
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

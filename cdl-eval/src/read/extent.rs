//! Finds where a JSON value ends, without validating it. For valid JSON the answer is exact; for
//! anything else the parser rejects whatever stretch this picks.

use wide::u8x16;

pub(super) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\n' | b'\t' | b'\r')
}

/// Whether this byte can stand directly after a value.
pub(super) fn follows_value(byte: u8) -> bool {
    matches!(byte, b',' | b']' | b'}') || is_space(byte)
}

/// The length of the value that `bytes` starts with, if all of it is there.
pub(super) fn value_end(bytes: &[u8]) -> Option<usize> {
    match bytes.first()? {
        b'{' | b'[' => container_end(bytes),
        b'"' => string_end(bytes),
        _ => bytes[1..]
            .iter()
            .position(|&byte| follows_value(byte))
            .map(|length| length + 1),
    }
}

/// The length of the `"name": value` that `bytes` starts with.
pub(super) fn member_end(bytes: &[u8]) -> Option<usize> {
    let name = value_end(bytes)?;
    let gap = bytes[name..]
        .iter()
        .position(|&byte| byte != b':' && !is_space(byte))?;
    Some(name + gap + value_end(&bytes[name + gap..])?)
}

fn string_end(bytes: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += memchr::memchr2(b'"', b'\\', bytes.get(at..)?)?;
        if bytes[at] == b'"' {
            return Some(at + 1);
        }
        at += 2;
    }
}

/// Counts brackets outside strings, 64 bytes at a time, with one bit for each byte.
fn container_end(bytes: &[u8]) -> Option<usize> {
    let (blocks, tail) = bytes.as_chunks::<64>();
    let mut scanner = Scanner::default();
    for (number, block) in blocks.iter().enumerate() {
        if let Some(length) = scanner.scan(block) {
            return Some(number * 64 + length);
        }
    }
    let mut padded = [b' '; 64];
    padded[..tail.len()].copy_from_slice(tail);
    Some(blocks.len() * 64 + scanner.scan(&padded)?)
}

#[derive(Default)]
struct Scanner {
    depth: usize,
    /// All ones if the last block ended inside a string.
    in_string: u64,
    /// Whether the last block ended with a backslash that escapes this block's first byte.
    escapes_first: bool,
}

impl Scanner {
    #[inline(always)]
    fn scan(&mut self, block: &[u8; 64]) -> Option<usize> {
        let mut quotes = positions(block, 0, b'"');
        let backslashes = positions(block, 0, b'\\');
        if backslashes != 0 || self.escapes_first {
            quotes &= !self.escaped(backslashes);
        }
        // Each bit becomes the parity of the quotes up to it.
        let in_string = [1, 2, 4, 8, 16, 32]
            .iter()
            .fold(quotes, |bits, shift| bits ^ bits << shift)
            ^ self.in_string;
        self.in_string = (in_string.cast_signed() >> 63).cast_unsigned();

        // Setting one bit turns `[` and `]` into `{` and `}`.
        let opening = positions(block, 0x20, b'{') & !in_string;
        let mut brackets = opening | positions(block, 0x20, b'}') & !in_string;
        while brackets != 0 {
            let at = brackets.trailing_zeros();
            self.depth = self.depth + 2 * (opening >> at & 1) as usize - 1;
            if self.depth == 0 {
                return Some(at as usize + 1);
            }
            brackets &= brackets - 1;
        }
        None
    }

    /// The bytes that a backslash escapes.
    fn escaped(&mut self, mut backslashes: u64) -> u64 {
        let mut escaped = u64::from(std::mem::take(&mut self.escapes_first));
        backslashes &= !escaped;
        while backslashes != 0 {
            let lowest = backslashes & backslashes.wrapping_neg();
            self.escapes_first = lowest == 1 << 63;
            escaped |= lowest << 1;
            backslashes &= !(lowest | lowest << 1);
        }
        escaped
    }
}

/// One bit for each byte that equals `wanted` once the bits of `set` are set in it.
#[inline(always)]
fn positions(block: &[u8; 64], set: u8, wanted: u8) -> u64 {
    block
        .as_chunks::<16>()
        .0
        .iter()
        .enumerate()
        .fold(0, |bits, (number, &lane)| {
            let equal = (u8x16::from_array(lane) | u8x16::splat(set)).simd_eq(u8x16::splat(wanted));
            bits | u64::from(equal.to_bitmask()) << (number * 16)
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_brackets_in_strings_count_at_every_offset() {
        for padding in 0..140 {
            for inside in [r#"\""#, r#"\\"#, r#"\\\"]"#, "]}", r#"\\\\"#, "{["] {
                let value = format!(r#"{{"{}{inside}":[{{}},"{inside}"]}}"#, "x".repeat(padding));
                assert_eq!(
                    value_end(format!("{value},[1]").as_bytes()),
                    Some(value.len()),
                    "{value}"
                );
                assert_eq!(
                    value_end(&value.as_bytes()[..value.len() - 1]),
                    None,
                    "{value}"
                );
            }
        }
    }
}

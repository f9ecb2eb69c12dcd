//! Tests on bytes that are nearly always few, where calling a library costs more than the work.

use wide::u8x16;

/// The same as `==`.
#[inline(always)]
pub fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len()
        && match a.len() {
            0 => true,
            length @ 1..4 => [0, length / 2, length - 1].iter().all(|&at| a[at] == b[at]),
            4..8 => ends::<4>(a) == ends::<4>(b),
            8..=16 => ends::<8>(a) == ends::<8>(b),
            _ => a == b,
        }
}

/// The first and the last `N` bytes, which may overlap.
#[inline(always)]
fn ends<const N: usize>(bytes: &[u8]) -> ([u8; N], [u8; N]) {
    let (first, last) = (bytes.first_chunk(), bytes.last_chunk());
    (
        *first.expect("it is so long"),
        *last.expect("it is so long"),
    )
}

/// Whether a text can stand between the quotes of a JSON string as it is.
#[inline]
pub(crate) fn is_plain_json(bytes: &[u8]) -> bool {
    let is_plain = |chunk: &[u8]| json_stops(chunk.try_into().expect("sixteen bytes")) == 0;
    match bytes.len() {
        ..4 => !bytes.iter().any(|&byte| needs_json_escape(byte)),
        4..8 => is_plain(
            [<[_; 2]>::from(ends::<4>(bytes)); 2]
                .as_flattened()
                .as_flattened(),
        ),
        8..=16 => is_plain(<[_; 2]>::from(ends::<8>(bytes)).as_flattened()),
        length => bytes.chunks_exact(16).all(is_plain) && is_plain(&bytes[length - 16..]),
    }
}

/// Appends a text as a JSON string if that takes only quotes, and says whether it did.
#[inline(always)]
pub fn write_if_plain(text: &[u8], out: &mut Vec<u8>) -> bool {
    let is_plain = is_plain_json(text);
    if is_plain {
        out.push(b'"');
        out.extend_from_slice(text);
        out.push(b'"');
    }
    is_plain
}

#[inline]
pub(crate) fn needs_json_escape(byte: u8) -> bool {
    (byte < b' ') | (byte == b'"') | (byte == b'\\')
}

/// A bit for each byte that [`needs_json_escape`].
#[inline(always)]
pub(crate) fn json_stops(chunk: [u8; 16]) -> u32 {
    let chunk = u8x16::from_array(chunk);
    let is = |byte| chunk.simd_eq(u8x16::splat(byte));
    let is_control = chunk.min(u8x16::splat(b' ' - 1)).simd_eq(chunk);
    (is_control | is(b'"') | is(b'\\')).to_bitmask()
}

/// How many leading bytes two texts share.
#[inline]
pub(crate) fn shared_length(a: &[u8], b: &[u8]) -> usize {
    let mut length = 0;
    for (&a, &b) in a.as_chunks().0.iter().zip(b.as_chunks().0) {
        let same = u8x16::from_array(a).simd_eq(u8x16::from_array(b));
        match same.to_bitmask() {
            0xffff => length += 16,
            same => return length + same.trailing_ones() as usize,
        }
    }
    let rest = a[length..].iter().zip(&b[length..]);
    length + rest.take_while(|(a, b)| a == b).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_odd_byte_is_found_at_any_place_in_any_length() {
        for length in 0..50 {
            let plain = "x".repeat(length);
            assert!(
                same_bytes(plain.as_bytes(), plain.as_bytes()) && is_plain_json(plain.as_bytes())
            );
            assert!(!same_bytes(
                plain.as_bytes(),
                "x".repeat(length + 1).as_bytes()
            ));
            for (at, odd) in (0..length).flat_map(|at| ["\"", "\\", "\x1f"].map(|odd| (at, odd))) {
                let other = [&plain[..at], odd, &plain[at + 1..]].concat();
                assert!(!same_bytes(plain.as_bytes(), other.as_bytes()), "{other}");
                assert!(!is_plain_json(other.as_bytes()), "{other}");
                assert_eq!(shared_length(plain.as_bytes(), other.as_bytes()), at);
            }
        }
    }
}

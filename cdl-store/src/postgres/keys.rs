//! Keys as an index can hold them.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

/// An entry of a B-tree may have about 2,700 bytes.
const LONGEST_WHOLE: usize = 256;
const KEPT_START: usize = 64;

/// The key itself or, for a long one, its start, a byte that no text has, and its digest.
pub(super) fn lookup(key: &str) -> Cow<'_, [u8]> {
    let bytes = key.as_bytes();
    match long(key) {
        None => bytes.into(),
        Some(_) => [&bytes[..KEPT_START], &[0xff], &Sha256::digest(bytes)]
            .concat()
            .into(),
    }
}

/// The key, if its [`lookup`] is not all of it.
pub(super) fn long(key: &str) -> Option<&[u8]> {
    (key.len() > LONGEST_WHOLE).then_some(key.as_bytes())
}

/// A column of text cannot hold a NUL.
pub(super) fn without_nul(text: &str) -> Cow<'_, str> {
    match text.contains('\0') {
        true => text.replace('\0', "\u{fffd}").into(),
        false => text.into(),
    }
}

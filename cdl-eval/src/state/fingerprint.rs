//! Keyed hashes of items and keys.

use std::fmt;
use std::hash::{BuildHasher, RandomState};

use twox_hash::XxHash3_128;

use crate::item::Identity;
use crate::{Context, Error, ErrorKind};

/// On these targets the standard library has no source of randomness, and gives `HashMap` the same
/// keys in every process.
const LACKS_RANDOMNESS: bool = cfg!(any(
    all(target_family = "wasm", target_os = "unknown"),
    target_os = "vexos",
    target_os = "xous",
));

/// The secret of a new state: the host's, or else a random one. It is never one that can be guessed.
pub(super) fn new_secret(context: &Context) -> Result<u128, Error> {
    match context.secret {
        Some(secret) => Ok(secret),
        None if LACKS_RANDOMNESS => Err(Error::new(
            ErrorKind::MissingValue,
            "a new state needs a random secret, and this target has no randomness",
        )
        .with_hint(
            "give `Context::with_secret` 16 bytes from `crypto.getRandomValues` or the like",
        )),
        None => {
            let half = |half: u8| u128::from(RandomState::new().hash_one(half));
            Ok(half(0) << 64 | half(1))
        }
    }
}

/// XXH3-128 under a secret that is drawn from the state's secret and a purpose. The same bytes
/// under another CSV header have another purpose, and so another fingerprint.
#[derive(Clone, PartialEq)]
pub(crate) struct Hasher {
    secret: [[u8; 16]; 12],
}

impl Hasher {
    pub(crate) fn new(state_secret: u128, purpose: &[u8]) -> Self {
        let mut seed = [&[0][..], &state_secret.to_le_bytes(), purpose].concat();
        let secret = std::array::from_fn(|block| {
            seed[0] = block as u8;
            XxHash3_128::oneshot(&seed).to_le_bytes()
        });
        Hasher { secret }
    }

    #[inline]
    pub(crate) fn fingerprint(&self, bytes: &[u8]) -> u128 {
        XxHash3_128::oneshot_with_secret(self.secret.as_flattened(), bytes)
            .expect("192 bytes is a valid length for a secret")
    }

    #[inline]
    pub(crate) fn digest(&self, text: &str) -> u64 {
        self.fingerprint(text.as_bytes()) as u64
    }

    /// A short hash that finds the candidates for a key, with or without its outer spaces. The
    /// keys themselves are then compared.
    #[inline]
    pub(crate) fn key_hash(&self, identity: &Identity, key: &str) -> u32 {
        self.digest(&identity.trimmed(key)) as u32
    }
}

/// It shows nothing of the secret.
impl fmt::Debug for Hasher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Hasher")
    }
}

/// Spreads a key's hash over the 64 bits that a hash table wants.
#[inline]
pub(crate) fn spread(key_hash: u32) -> u64 {
    u64::from(key_hash).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

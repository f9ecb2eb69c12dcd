//! Finds positions in the index by a 32-bit hash.

use std::hint::black_box;

use super::Position;

/// How many slots are fetched from memory together while the table is filled.
const AHEAD: usize = 32;

/// An open table that is half full. It is built for each snapshot, so filling it must be quick.
#[derive(Debug)]
pub(super) struct Lookup {
    /// 0, or a position plus one, under as many of its hash's low bits as there is room for.
    slots: Vec<u32>,
    position_bits: u32,
}

impl Lookup {
    pub(super) fn new(count: usize, hash_at: impl Fn(Position) -> u32) -> Self {
        // Not `vec![0; n]`: a fresh page that is read before it is written faults twice.
        let mut slots = Vec::new();
        slots.resize(count * 2 + 1, black_box(0));
        let mut lookup = Lookup {
            slots,
            position_bits: usize::BITS - count.leading_zeros(),
        };
        let mut hashes = [0; AHEAD];
        for first in (0..count).step_by(AHEAD) {
            let positions = first..count.min(first + AHEAD);
            let mut touched = 0;
            for (hash, position) in hashes.iter_mut().zip(positions.clone()) {
                *hash = hash_at(position);
                touched |= lookup.slots[lookup.home(*hash)];
            }
            black_box(touched);
            for (&hash, position) in hashes.iter().zip(positions) {
                let mut at = lookup.home(hash);
                while lookup.slots[at] != 0 {
                    at = lookup.after(at);
                }
                lookup.slots[at] = lookup.tag(hash) | (position as u32 + 1);
            }
        }
        lookup
    }

    /// All the positions that have this hash, in order, and a few that do not.
    #[inline]
    pub(super) fn near(&self, hash: u32) -> impl Iterator<Item = Position> {
        let (mut at, tag, tag_mask) = (self.home(hash), self.tag(hash), self.tag(u32::MAX));
        std::iter::from_fn(move || {
            loop {
                let slot = Some(self.slots[at]).filter(|&slot| slot != 0)?;
                at = self.after(at);
                if slot & tag_mask == tag {
                    return Some((slot & !tag_mask) as Position - 1);
                }
            }
        })
    }

    #[inline]
    fn home(&self, hash: u32) -> usize {
        ((u128::from(hash) * self.slots.len() as u128) >> u32::BITS) as usize
    }

    #[inline]
    fn after(&self, at: usize) -> usize {
        if at + 1 == self.slots.len() {
            0
        } else {
            at + 1
        }
    }

    #[inline]
    fn tag(&self, hash: u32) -> u32 {
        (u64::from(hash) << self.position_bits) as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_position_is_found_however_the_hashes_crowd() {
        let spread: fn(Position) -> u32 = |at| (at as u32).wrapping_mul(0x9e37_79b9);
        for hash_at in [spread, |_| 0, |_| u32::MAX, |at| u32::MAX - at as u32 % 3] {
            for count in [0, 1, 2, 3, 31, 32, 33, 255, 256, 257] {
                let lookup = Lookup::new(count, hash_at);
                for hash in (0..=count).map(hash_at) {
                    let has_it = |&at: &Position| hash_at(at) == hash;
                    assert!(
                        lookup
                            .near(hash)
                            .filter(has_it)
                            .eq((0..count).filter(has_it))
                    );
                }
            }
        }
    }
}

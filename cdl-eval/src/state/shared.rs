//! Records that share an allocation, since making and freeing one for each is slow.

use std::fmt;
use std::ops::{Deref, Range};
use std::sync::Arc;

/// A part of a block of bytes, which lives as long as any of its parts.
#[derive(Clone, Default)]
pub(crate) struct SharedBytes {
    block: Arc<[u8]>,
    range: Range<usize>,
}

impl SharedBytes {
    pub(crate) fn part_of(block: &Arc<[u8]>, range: Range<usize>) -> Self {
        SharedBytes {
            block: Arc::clone(block),
            range,
        }
    }

    pub(super) fn block_length(&self) -> usize {
        self.block.len()
    }

    pub(super) fn is_shared(&self) -> bool {
        self.range.len() < self.block.len()
    }

    pub(super) fn block_address(&self) -> usize {
        self.block.as_ptr().addr()
    }
}

impl From<&[u8]> for SharedBytes {
    fn from(bytes: &[u8]) -> Self {
        SharedBytes {
            block: bytes.into(),
            range: 0..bytes.len(),
        }
    }
}

impl Deref for SharedBytes {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.block[self.range.clone()]
    }
}

impl fmt::Debug for SharedBytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

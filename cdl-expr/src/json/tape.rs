//! The tokens of a text. A thread uses their room again, since getting it anew for each item costs
//! a sixth as much as reading one.

use std::cell::RefCell;

use super::node::Token;

/// The room that a thread keeps: two megabytes at most.
const MOST_SPARES: usize = 512;
const MOST_TOKENS_IN_A_SPARE: usize = 256;

thread_local!(static SPARES: RefCell<Vec<Vec<Token>>> = const { RefCell::new(Vec::new()) });

#[derive(Debug, Clone, Default)]
pub(super) struct Tape(pub(super) Vec<Token>);

/// An empty list, with room for the tokens of a usual text of this length.
#[inline]
pub(super) fn room_for(length: usize) -> Vec<Token> {
    let spare = SPARES.try_with(|spares| spares.borrow_mut().pop());
    let mut room = spare.ok().flatten().unwrap_or_default();
    room.reserve_exact((length / 6).min(1024) + 1);
    room
}

impl std::ops::Deref for Tape {
    type Target = [Token];

    #[inline(always)]
    fn deref(&self) -> &[Token] {
        &self.0
    }
}

impl Drop for Tape {
    fn drop(&mut self) {
        if (1..=MOST_TOKENS_IN_A_SPARE).contains(&self.0.capacity()) {
            self.0.clear();
            // It fails only while the thread ends.
            _ = SPARES.try_with(|spares| {
                let mut spares = spares.borrow_mut();
                if spares.len() < MOST_SPARES {
                    spares.push(std::mem::take(&mut self.0));
                }
            });
        }
    }
}

//! Events that were read from the log.

use cdl_eval::outbox::{Entry, EventId};
use cdl_time::Timestamp;

/// About how much text a batch holds.
const FULL_BYTES: usize = 4 << 20;

/// Consecutive events from the log, a few megabytes at most; see [`Log::read`](crate::Log::read).
#[derive(Debug, Clone)]
pub struct Batch {
    after: u64,
    text: String,
    events: Vec<Kept>,
}

#[derive(Debug, Clone)]
struct Kept {
    id: Option<EventId>,
    shard: Option<u32>,
    occurred: Timestamp,
    /// Where its texts start, and the last of them ends.
    bounds: [usize; 6],
}

impl Batch {
    /// An empty batch, for the events after the one numbered `seq`.
    pub fn after(seq: u64) -> Self {
        Batch {
            after: seq,
            text: String::new(),
            events: Vec::new(),
        }
    }

    /// Makes room for this many events of a usual size, as far as they fit.
    pub(crate) fn reserve(&mut self, count: u64) {
        const USUAL_BYTES: usize = 128;
        let count = count.min((FULL_BYTES / USUAL_BYTES) as u64) as usize;
        self.events.reserve(count);
        self.text.reserve(count * USUAL_BYTES * 9 / 8);
    }

    /// Adds the event that follows [`last_seq`](Self::last_seq).
    #[inline]
    pub fn push(&mut self, event: Entry<'_>) {
        let mut bounds = [self.text.len(); 6];
        for (end, text) in bounds[1..].iter_mut().zip(event.texts()) {
            self.text.push_str(text);
            *end = self.text.len();
        }
        self.events.push(Kept {
            id: event.id(),
            shard: event.shard(),
            occurred: event.occurred(),
            bounds,
        });
    }

    /// Whether it should get no more.
    pub fn is_full(&self) -> bool {
        self.text.len() >= FULL_BYTES
    }

    /// The events, in order.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.events.iter().zip(self.after..).map(|(event, before)| {
            let texts =
                std::array::from_fn(|at| &self.text[event.bounds[at]..event.bounds[at + 1]]);
            Entry::stored(before + 1, event.id, event.occurred, texts).in_shard(event.shard)
        })
    }

    /// How many events it holds.
    pub fn len(&self) -> usize {
        self.events.len()
    }

    /// Whether the log had nothing more.
    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    /// The `seq` to read on from.
    pub fn last_seq(&self) -> u64 {
        self.after + self.events.len() as u64
    }
}

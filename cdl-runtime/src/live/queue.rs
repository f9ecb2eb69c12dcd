//! Updates that wait for a commit. All that wait together share one.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

/// The bytes that may wait or be in a commit. Beyond them, senders wait.
const BUDGET: usize = 32 << 20;
/// What the smallest update counts as, which bounds their number too.
const LEAST_COST: usize = 2 << 10;
const MAX_BATCH: usize = 4096;

pub(super) fn queue<T>() -> (Sender<T>, Receiver<T>) {
    let (sender, receiver) = mpsc::unbounded_channel();
    (
        Sender {
            sender,
            budget: Arc::new(Semaphore::new(BUDGET)),
        },
        Receiver(receiver),
    )
}

pub(super) struct Sender<T> {
    sender: mpsc::UnboundedSender<Queued<T>>,
    budget: Arc<Semaphore>,
}

/// An update, and its share of the budget until it is dropped.
pub(super) struct Queued<T> {
    pub(super) update: T,
    _share: OwnedSemaphorePermit,
}

impl<T> Sender<T> {
    /// Waits for room. Says whether anything still receives.
    pub(super) async fn send(&self, update: T, bytes: usize) -> bool {
        let share =
            Arc::clone(&self.budget).acquire_many_owned(bytes.clamp(LEAST_COST, BUDGET) as u32);
        share
            .await
            .is_ok_and(|_share| self.sender.send(Queued { update, _share }).is_ok())
    }
}

pub(super) struct Receiver<T>(mpsc::UnboundedReceiver<Queued<T>>);

impl<T> Receiver<T> {
    /// All that waits, in order, as soon as there is any; `None` at the end.
    pub(super) async fn batch(&mut self) -> Option<Vec<Queued<T>>> {
        let mut batch = Vec::new();
        (self.0.recv_many(&mut batch, MAX_BATCH).await > 0).then_some(batch)
    }

    /// Adds to `batch` until it has `size` updates, or none can come. It is safe to cancel.
    #[cfg(feature = "webhook")]
    pub(super) async fn fill(&mut self, batch: &mut Vec<Queued<T>>, size: usize) {
        while batch.len() < size && self.0.recv_many(batch, MAX_BATCH).await > 0 {}
    }

    #[cfg(feature = "webhook")]
    pub(super) fn waiting(&self) -> usize {
        self.0.len()
    }

    /// Takes no more. What waits can still be received.
    pub(super) fn close(&mut self) {
        self.0.close();
    }
}

//! The work of a whole observation, on all its threads.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::Error;

/// A sum, so whether it passes the cap does not depend on which thread came first.
#[derive(Debug)]
pub(crate) struct TotalWork {
    cap: u64,
    spent: AtomicU64,
}

impl TotalWork {
    pub(crate) fn new(cap: u64) -> Self {
        TotalWork {
            cap,
            spent: AtomicU64::new(0),
        }
    }

    /// The most that one item need be allowed: if it uses that up, the cap is passed.
    pub(super) fn most_for_an_item(&self) -> usize {
        usize::try_from(self.cap.saturating_add(1)).unwrap_or(usize::MAX)
    }

    pub(super) fn spend(&self, units: usize) {
        self.spent.fetch_add(units as u64, Ordering::Relaxed);
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        match self.spent.load(Ordering::Relaxed) <= self.cap {
            true => Ok(()),
            false => Err(Error::past_cap("max_total_work", self.cap, "units of work")),
        }
    }
}

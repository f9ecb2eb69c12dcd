//! What one item may cost, and what befell it on the way.

use std::cell::Cell;
use std::sync::Arc;

use cdl_expr::Allowance;

use super::total::TotalWork;
use super::{Age, Failure, Setup};
use crate::Error;

/// The work that each byte of an item adds to its allowance, so that a large one can be read.
const WORK_PER_BYTE: usize = 16;

/// One thread's account of the item in hand.
#[derive(Debug)]
pub(crate) struct Work {
    /// The old item has its own, since it cannot be mended and must not starve the new one.
    allowances: [Allowance; 2],
    base: usize,
    total: Option<Arc<TotalWork>>,
    old_item_failed: Cell<bool>,
    is_over_limit: Cell<bool>,
}

impl Work {
    pub(crate) fn new(setup: &Setup<'_>) -> Self {
        let allowance = |_| {
            setup
                .context
                .interrupt
                .iter()
                .cloned()
                .fold(Allowance::new(0), Allowance::with_interrupt)
        };
        Work {
            allowances: std::array::from_fn(allowance),
            base: setup.plan.0.max_work,
            total: setup.total_work.clone(),
            old_item_failed: Cell::new(false),
            is_over_limit: Cell::new(false),
        }
    }

    /// Starts on an item whose copies have so many bytes.
    #[inline]
    pub(super) fn begin(&self, bytes: usize) -> Result<(), Error> {
        let mut units = self
            .base
            .saturating_add(bytes.saturating_mul(WORK_PER_BYTE));
        if let Some(total) = &self.total {
            total.spend(self.spent().saturating_add(bytes));
            units = units.min(total.most_for_an_item());
        }
        self.allowances
            .iter()
            .for_each(|allowance| allowance.refill(units));
        self.old_item_failed.set(false);
        self.is_over_limit.set(false);
        self.total.as_deref().map_or(Ok(()), TotalWork::check)
    }

    fn spent(&self) -> usize {
        let [old, new] = &self.allowances;
        old.spent().saturating_add(new.spent())
    }

    #[inline]
    pub(super) fn allowance(&self, age: Age) -> &Allowance {
        &self.allowances[age as usize]
    }

    /// Says whether there was enough left.
    pub(super) fn charge(&self, age: Age, units: usize) -> bool {
        let allowance = self.allowance(age);
        let was_enough = units <= allowance.left();
        allowance.take(units);
        was_enough
    }

    pub(super) fn blame_old_item(&self) -> Failure {
        self.old_item_failed.set(true);
        Failure::InOldItem
    }

    pub(super) fn old_item_failed(&self) -> bool {
        self.old_item_failed.get()
    }

    pub(super) fn note_over_limit(&self) {
        self.is_over_limit.set(true);
    }

    pub(crate) fn is_over_limit(&self) -> bool {
        self.is_over_limit.get()
    }
}

impl Drop for Work {
    fn drop(&mut self) {
        if let Some(total) = &self.total {
            total.spend(self.spent());
        }
    }
}

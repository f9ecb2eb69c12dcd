//! Work that several runs or compilations share.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// An amount of work that several runs or compilations draw on, in the units of
/// [`Limits::max_work`](crate::Limits::max_work). Each thread needs its own.
///
/// A run is limited by the smaller of its own budget and what is left here. It takes off what it
/// used, also when it fails; one that fails for lack of work has used all that it had.
///
/// ```
/// use cdl_expr::{Allowance, Bindings, Expression, Map};
///
/// let shout = Expression::parse("text | upper")?.compile()?;
/// let data = Map::from_iter([("text", "x".repeat(1000))]);
/// let allowance = Allowance::new(100_000);
/// let run = || shout.evaluate(Bindings::from(&data).with_allowance(&allowance));
///
/// while run().is_ok() {}
/// assert_eq!(run().unwrap_err().code(), "flow.limit");
/// allowance.refill(100_000);
/// assert!(run().is_ok());
/// # Ok::<(), cdl_expr::Error>(())
/// ```
#[derive(Debug)]
pub struct Allowance {
    granted: Cell<usize>,
    left: Cell<usize>,
    interrupt: Option<Arc<AtomicBool>>,
}

impl Allowance {
    /// An allowance of so many units.
    pub fn new(units: usize) -> Self {
        Self {
            granted: Cell::new(units),
            left: Cell::new(units),
            interrupt: None,
        }
    }

    /// An allowance that adds no limit, to count the work or to carry an interrupt flag.
    pub fn unlimited() -> Self {
        Self::new(usize::MAX)
    }

    /// Stops the work with `flow.interrupted` soon after any thread sets `flag`. A host's filter
    /// that is running is left to return first.
    #[must_use]
    pub fn with_interrupt(mut self, flag: Arc<AtomicBool>) -> Self {
        self.interrupt = Some(flag);
        self
    }

    /// The units that are left.
    #[inline]
    pub fn left(&self) -> usize {
        self.left.get()
    }

    /// The units that were used since it was made or last refilled.
    #[inline]
    pub fn spent(&self) -> usize {
        self.granted() - self.left()
    }

    /// Starts again with `units`, in place of what was left.
    #[inline]
    pub fn refill(&self, units: usize) {
        self.granted.set(units);
        self.left.set(units);
    }

    #[inline]
    pub(crate) fn granted(&self) -> usize {
        self.granted.get()
    }

    /// Takes off work that was done elsewhere, or all that is left if that is less.
    #[inline]
    pub fn take(&self, units: usize) {
        self.left.set(self.left().saturating_sub(units));
    }

    #[inline]
    pub(crate) fn is_interrupted(&self) -> bool {
        self.interrupt
            .as_ref()
            .is_some_and(|flag| flag.load(Ordering::Relaxed))
    }
}

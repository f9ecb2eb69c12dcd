//! The work budget and the depth limit.

use crate::error::{Error, ErrorKind, Result};
use crate::watch::Watch;
use crate::{Number, Value};

/// What it costs to run one operator, or to look at one value.
pub(crate) const STEP: usize = 8;
/// What it costs to make one value: its size in memory.
pub(crate) const SLOT: usize = size_of::<Value>();
/// The work between two looks at the interrupt flag: about a millisecond.
const STRETCH: usize = 100_000;

/// The limits that make untrusted text safe to compile and run. All are on by default.
///
/// ```
/// use cdl_expr::{Environment, Expression, Limits, Map};
///
/// let mut limits = Limits::default();
/// limits.max_work = 100;
/// let program = Environment::new()
///     .with_limits(limits)
///     .compile(&Expression::parse("text + text")?)?;
///
/// let data = Map::from_iter([("text", "x".repeat(80))]);
/// assert_eq!(program.evaluate(&data).unwrap_err().code(), "flow.limit");
/// # Ok::<(), cdl_expr::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Limits {
    /// The budget of one evaluation or rendering: 100,000,000 by default. A unit is about one
    /// byte read or made, so it bounds memory as well as time.
    pub max_work: usize,
    /// The budget of one compilation or check, in the same units: 100,000,000 by default. It
    /// bounds what includes and literal patterns can grow to.
    pub max_compile_work: usize,
    /// How deep brackets and prefix operators, blocks and includes, or data may nest: 128 by
    /// default. It does not limit length. The default fits a 1 MiB stack even in a debug build.
    pub max_depth: usize,
    /// The limits on each regular expression. One that stands deep inside an expression or
    /// template may nest less deeply than they say, though always 12 levels.
    pub regex: cdl_regex::Limits,
}

impl Limits {
    pub(crate) const DEFAULT_DEPTH: usize = 128;
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_work: 100_000_000,
            max_compile_work: 100_000_000,
            max_depth: Self::DEFAULT_DEPTH,
            regex: cdl_regex::Limits::default(),
        }
    }
}

/// The work that one run or compilation has left. Dropping it settles with the allowance.
pub(crate) struct Budget<'a> {
    /// What may be spent before the next look at the interrupt flag, and what is left after that.
    at_hand: usize,
    reserve: usize,
    granted: usize,
    pub(crate) watch: Watch<'a>,
    /// Which of the two limit codes applies.
    pub(crate) kind: ErrorKind,
    pub(crate) limits: &'a Limits,
}

impl<'a> Budget<'a> {
    #[inline]
    pub(crate) fn to_run(limits: &'a Limits, watch: Watch<'a>) -> Self {
        Self::new(limits.max_work, ErrorKind::FlowLimit, limits, watch)
    }

    pub(crate) fn to_compile(limits: &'a Limits, watch: Watch<'a>) -> Self {
        let kind = ErrorKind::DeploymentLimit;
        Self::new(limits.max_compile_work, kind, limits, watch)
    }

    #[inline]
    fn new(limit: usize, kind: ErrorKind, limits: &'a Limits, watch: Watch<'a>) -> Self {
        let granted = (watch.allowance).map_or(limit, |allowance| limit.min(allowance.left()));
        let at_hand = granted.min(if watch.is_interrupted() { 0 } else { STRETCH });
        Self {
            at_hand,
            reserve: granted - at_hand,
            granted,
            watch,
            kind,
            limits,
        }
    }

    #[inline]
    pub(crate) fn charge(&mut self, units: usize) -> Result<()> {
        match self.at_hand.checked_sub(units) {
            Some(left) => self.at_hand = left,
            None => return self.charge_reserve(units),
        }
        Ok(())
    }

    #[cold]
    fn charge_reserve(&mut self, units: usize) -> Result<()> {
        self.watch.look()?;
        let left = (self.at_hand + self.reserve)
            .checked_sub(units)
            .ok_or_else(|| self.exhausted())?;
        self.at_hand = left.min(STRETCH);
        self.reserve = left - self.at_hand;
        Ok(())
    }

    #[inline]
    pub(crate) fn charge_each(&mut self, count: usize, units: usize) -> Result<()> {
        self.charge(count.saturating_mul(units))
    }

    /// Charges for reading a number. Only one that is held as text costs more than a step.
    #[inline]
    pub(crate) fn charge_number(&mut self, number: &Number) -> Result<()> {
        self.charge_each(number.written_len(), STEP)
    }

    /// Charges for reading a string or a number; anything else is free.
    #[inline]
    pub(crate) fn charge_scalar(&mut self, value: &Value) -> Result<()> {
        match value {
            Value::String(text) => self.charge(text.len()),
            Value::Number(number) => self.charge_number(number),
            _ => Ok(()),
        }
    }

    /// Charges for a value as if nothing in it were shared, and checks its depth below `depth`.
    ///
    /// Sharing makes `[x, x]` cheap to build however large `x` is; this keeps what can be built
    /// no larger than what could be printed.
    pub(crate) fn charge_value(&mut self, value: &Value, depth: usize) -> Result<()> {
        self.charge_value_by(value, depth, |text, _| Ok(text.len()))
    }

    /// The same, where `size` gives the cost of each string.
    pub(crate) fn charge_value_by(
        &mut self,
        value: &Value,
        depth: usize,
        size: fn(&str, Watch<'_>) -> Result<usize>,
    ) -> Result<()> {
        self.charge(SLOT)?;
        match value {
            Value::String(text) => self.charge(size(text, self.watch)?),
            Value::Number(number) => self.charge_number(number),
            Value::List(items) => {
                let depth = self.descend(depth)?;
                items
                    .iter()
                    .try_for_each(|item| self.charge_value_by(item, depth, size))
            }
            Value::Map(map) => {
                let depth = self.descend(depth)?;
                map.iter().try_for_each(|(key, member)| {
                    self.charge(SLOT + size(key, self.watch)?)?;
                    self.charge_value_by(member, depth, size)
                })
            }
            _ => Ok(()),
        }
    }

    /// The depth inside one more list or map.
    pub(crate) fn descend(&self, depth: usize) -> Result<usize> {
        if depth < self.limits.max_depth {
            Ok(depth + 1)
        } else {
            Err(too_deep("lists and maps", self.limits.max_depth).with_kind(self.kind))
        }
    }

    /// Spends all that is left, and says that it was not enough.
    #[cold]
    pub(crate) fn exhausted(&mut self) -> Error {
        (self.at_hand, self.reserve) = (0, 0);
        let (activity, limit) = match self.kind {
            ErrorKind::FlowLimit => ("running", self.limits.max_work),
            _ => ("preparing", self.limits.max_compile_work),
        };
        let (what, limit) = match self.watch.allowance.filter(|_| self.granted < limit) {
            Some(shared) if self.granted < shared.granted() => {
                ("this and what came before it", shared.granted())
            }
            _ => ("this", self.granted),
        };
        self.kind
            .error(format!(
                "{activity} {what} takes more than the work budget of {limit} units"
            ))
            .with_hint("make it do less, or raise the budget")
    }
}

impl Drop for Budget<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Some(allowance) = self.watch.allowance {
            allowance.take(self.granted - self.at_hand - self.reserve);
        }
    }
}

/// The error for source text that nests too deep.
#[cold]
pub(crate) fn too_deep(what: &str, max_depth: usize) -> Error {
    ErrorKind::DeploymentLimit.error(format!("{what} nest more than {max_depth} deep"))
}

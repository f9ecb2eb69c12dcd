//! Arithmetic on decimals. Each result is the exact one, rounded once.

use num_bigint::BigInt;
use num_integer::Integer;

use crate::ast::Arithmetic::{self, Add, Divide, FloorDivide, Multiply, Remainder, Subtract};
use crate::error::Result;
use crate::limits::Budget;
use crate::value::{Decimal, PRECISION, count_digits, power_of_ten};

/// Any number of this many digits fits an `i128`.
const MACHINE_DIGITS: u32 = 38;
/// What a result that needs big integers costs, and what each place between its operands adds.
const COST_OF_BIG: usize = 256;
const COST_PER_PLACE: usize = 2;

/// The result, where 128 bits are enough to find it and it is no error.
#[inline(always)]
pub(super) fn quickly(operator: Arithmetic, left: Decimal, right: Decimal) -> Option<Decimal> {
    let (units, exponent) = match operator {
        Multiply => (
            product(left.units, right.units)?,
            left.exponent + right.exponent,
        ),
        Divide | FloorDivide | Remainder if right.units == 0 => return None,
        Divide => quotient(left, right),
        _ => {
            let exponent = left.exponent.min(right.exponent);
            on_aligned(
                operator,
                align(left, exponent)?,
                align(right, exponent)?,
                exponent,
            )
        }
    };
    Decimal::new(units, exponent)
}

/// The result, or `None` if it is out of range. A divisor must not be zero.
pub(super) fn calculate(
    operator: Arithmetic,
    left: Decimal,
    right: Decimal,
    budget: &mut Budget<'_>,
) -> Result<Option<Decimal>> {
    let quick = quickly(operator, left, right);
    if quick.is_some() || operator == Divide {
        return Ok(quick);
    }
    let places = left.exponent.abs_diff(right.exponent) as usize;
    budget.charge(COST_OF_BIG + COST_PER_PLACE * places)?;
    let (units, exponent) = if operator == Multiply {
        (
            BigInt::from(left.units) * right.units,
            left.exponent + right.exponent,
        )
    } else {
        let exponent = left.exponent.min(right.exponent);
        let align = |it: Decimal| BigInt::from(10).pow((it.exponent - exponent) as u32) * it.units;
        on_aligned(operator, align(left), align(right), exponent)
    };
    Ok(Decimal::read(&format!("{units}e{exponent}")))
}

/// `+`, `-`, `//` or `%` on two multiples of `10^exponent`.
#[inline]
fn on_aligned<T: Integer>(operator: Arithmetic, left: T, right: T, exponent: i64) -> (T, i64) {
    match operator {
        Add => (left + right, exponent),
        Subtract => (left - right, exponent),
        FloorDivide => (left.div_floor(&right), 0),
        _ => (left.mod_floor(&right), exponent),
    }
}

/// The units at a lower exponent, if they leave room to add another such.
#[inline]
fn align(decimal: Decimal, exponent: i64) -> Option<i128> {
    match (decimal.exponent - exponent) as u32 {
        0 => Some(decimal.units),
        shift @ ..=MACHINE_DIGITS => product(decimal.units, power_of_ten(shift))
            .filter(|units| units.unsigned_abs() < 1 << 126),
        _ => None,
    }
}

#[inline]
fn product(left: i128, right: i128) -> Option<i128> {
    match (i64::try_from(left), i64::try_from(right)) {
        // One instruction, which cannot overflow.
        (Ok(left), Ok(right)) => Some(i128::from(left) * i128::from(right)),
        _ => left.checked_mul(right),
    }
}

/// Long division, until nothing remains or there is a digit to round by.
fn quotient(dividend: Decimal, divisor: Decimal) -> (i128, i64) {
    const LONGEST_STEP: u32 = 15;
    let by = divisor.units.abs();
    let longest_step = LONGEST_STEP.min(MACHINE_DIGITS - count_digits(by));
    let (mut units, mut remainder) = dividend.units.abs().div_rem(&by);
    let (mut exponent, mut step) = (dividend.exponent - divisor.exponent, 0);
    while remainder != 0 && units < power_of_ten(PRECISION) {
        step = longest_step.min(PRECISION + 2 - count_digits(units));
        let shifted = remainder * power_of_ten(step);
        let digits = shifted / by;
        (units, remainder) = (units * power_of_ten(step) + digits, shifted - digits * by);
        exponent -= i64::from(step);
    }
    if remainder != 0 {
        // A last 1 stands for all that remains.
        (units, exponent) = (units * 10 + 1, exponent - 1);
    } else if step > 0 {
        // The last step went past the quotient's end.
        for zeros in [8, 4, 2, 1] {
            if let (shorter, 0) = units.div_rem(&power_of_ten(zeros)) {
                (units, exponent) = (shorter, exponent + i64::from(zeros));
            }
        }
    }
    (
        units * dividend.units.signum() * divisor.units.signum(),
        exponent,
    )
}

//! `+ - * / // %` and negation.

use super::decimal;
use crate::ast::Arithmetic::{self, Add, Divide, FloorDivide, Multiply, Remainder, Subtract};
use crate::error::{Error, ErrorKind, Result};
use crate::kinds::Kinds;
use crate::limits::Budget;
use crate::quote::quote;
use crate::value::Decimal;
use crate::{Duration, Number, Value, type_errors};

/// A chain of arithmetic so far. Joined strings and lists grow in place, so that a long chain
/// takes linear time.
pub(crate) enum RunningTotal {
    Value(Value),
    String(String),
    List(Vec<Value>),
}

impl Default for RunningTotal {
    fn default() -> Self {
        Self::Value(Value::Null)
    }
}

impl RunningTotal {
    /// Takes the next operand, of which the first has no operator.
    pub(crate) fn take(
        &mut self,
        operator: Option<Arithmetic>,
        right: Value,
        budget: &mut Budget<'_>,
    ) -> Result<()> {
        if operator.is_none() {
            *self = match right {
                Value::String(_) => Self::String(String::new()),
                Value::List(_) => Self::List(Vec::new()),
                _ => Self::Value(right.clone()),
            };
        }
        match (self, operator, &right) {
            (Self::Value(_), None, _) | (Self::Value(Value::Null), ..) => Ok(()),
            (total, _, Value::Null) => {
                *total = Self::Value(Value::Null);
                Ok(())
            }
            (Self::Value(left), Some(operator), _) => {
                calculate(operator, left, &right, budget).map(|result| *left = result)
            }
            (Self::String(text), None | Some(Add), Value::String(more)) => {
                budget.charge(more.len())?;
                budget.watch.read(more, |piece| text.push_str(piece))
            }
            (Self::List(items), None | Some(Add), Value::List(more)) => {
                budget.charge_value(&right, 0)?;
                items.reserve(more.len());
                (budget.watch.each(more.iter()))
                    .try_for_each(|item| item.map(|item| items.push(item.clone())))
            }
            (joined, ..) => {
                let left = if matches!(joined, Self::String(_)) {
                    Kinds::STRING
                } else {
                    Kinds::LIST
                };
                Err(type_errors::arithmetic(
                    operator.unwrap_or(Add),
                    left,
                    Kinds::of(&right),
                ))
            }
        }
    }

    pub(crate) fn finish(self) -> Value {
        match self {
            Self::Value(value) => value,
            Self::String(text) => text.into(),
            Self::List(items) => items.into(),
        }
    }
}

/// The type of `left operator right` for single types, if the operator takes them.
pub(crate) fn result_kind(operator: Arithmetic, left: Kinds, right: Kinds) -> Option<Kinds> {
    Some(match (left, operator, right) {
        (Kinds::NULL, ..) | (.., Kinds::NULL) => Kinds::NULL,
        (Kinds::INT, _, Kinds::INT) if operator != Divide => Kinds::INT,
        (Kinds::INT | Kinds::FLOAT, _, Kinds::INT | Kinds::FLOAT)
        | (Kinds::DURATION, Divide, Kinds::DURATION) => Kinds::FLOAT,
        (Kinds::STRING, Add, Kinds::STRING) | (Kinds::LIST, Add, Kinds::LIST) => left,
        (Kinds::TIMESTAMP, Add | Subtract, Kinds::DURATION)
        | (Kinds::DURATION, Add, Kinds::TIMESTAMP) => Kinds::TIMESTAMP,
        (Kinds::TIMESTAMP, Subtract, Kinds::TIMESTAMP)
        | (Kinds::DURATION, Add | Subtract, Kinds::DURATION)
        | (Kinds::DURATION, Multiply | FloorDivide, Kinds::INT)
        | (Kinds::INT, Multiply, Kinds::DURATION) => Kinds::DURATION,
        _ => return None,
    })
}

/// Arithmetic on numbers and times.
#[inline]
pub(crate) fn calculate(
    operator: Arithmetic,
    left: &Value,
    right: &Value,
    budget: &mut Budget<'_>,
) -> Result<Value> {
    let (Value::Number(left), Value::Number(right)) = (left, right) else {
        return budget
            .charge_scalar(left)
            .and(budget.charge_scalar(right))
            .and_then(|()| times(operator, left, right, budget));
    };
    budget.charge_number(left)?;
    budget.charge_number(right)?;
    if operator != Divide && left.is_int() && right.is_int() {
        return ints(operator, int(left)?, int(right)?).map(Value::from);
    }
    floats(operator, float(left)?, float(right)?, budget)
}

/// An ordinary number, as the quick way through a chain of arithmetic sees it.
#[derive(Clone, Copy)]
pub(crate) enum IntOrFloat {
    Int(i64),
    Float(Decimal),
}

impl IntOrFloat {
    #[inline(always)]
    pub(crate) fn new(number: &Number) -> Option<Self> {
        let decimal = number.as_decimal()?;
        Some(match number.is_int() {
            true => Self::Int(decimal.units as i64),
            false => Self::Float(decimal),
        })
    }

    /// `None` if it is an error, or takes work that has to be charged.
    #[inline]
    pub(crate) fn apply(self, operator: Arithmetic, right: Self) -> Option<Self> {
        match (self, right) {
            (Self::Int(left), Self::Int(right)) if operator != Divide => {
                ints(operator, left, right).ok().map(Self::Int)
            }
            _ => decimal::quickly(operator, self.to_decimal(), right.to_decimal()).map(Self::Float),
        }
    }

    #[inline]
    fn to_decimal(self) -> Decimal {
        match self {
            Self::Int(int) => int.into(),
            Self::Float(decimal) => decimal,
        }
    }
}

impl From<IntOrFloat> for Value {
    #[inline]
    fn from(number: IntOrFloat) -> Self {
        match number {
            IntOrFloat::Int(int) => int.into(),
            IntOrFloat::Float(decimal) => Number::from_decimal(decimal).into(),
        }
    }
}

/// Any operator but `/`, which gives a float.
#[inline]
fn ints(operator: Arithmetic, left: i64, right: i64) -> Result<i64> {
    let result = match operator {
        Add => left.checked_add(right),
        Subtract => left.checked_sub(right),
        Multiply => left.checked_mul(right),
        _ if right == 0 => return Err(zero_divisor()),
        _ => {
            let remainder = left.wrapping_rem(right);
            let rounded_up = remainder != 0 && (remainder < 0) != (right < 0);
            if operator == Remainder {
                Some(if rounded_up {
                    remainder + right
                } else {
                    remainder
                })
            } else {
                left.checked_div(right)
                    .map(|quotient| quotient - i64::from(rounded_up))
            }
        }
    };
    result.ok_or_else(|| out_of_range("an int"))
}

fn floats(
    operator: Arithmetic,
    left: Decimal,
    right: Decimal,
    budget: &mut Budget<'_>,
) -> Result<Value> {
    if right.units == 0 && matches!(operator, Divide | FloorDivide | Remainder) {
        return Err(zero_divisor());
    }
    match decimal::calculate(operator, left, right, budget)? {
        Some(result) => Ok(Number::from_decimal(result).into()),
        None => Err(out_of_range("a float").with_hint("a float is at most about 1.8e308")),
    }
}

fn times(
    operator: Arithmetic,
    left: &Value,
    right: &Value,
    budget: &mut Budget<'_>,
) -> Result<Value> {
    let timestamp = |result: Option<_>| {
        result
            .map(Value::Timestamp)
            .ok_or_else(|| out_of_range("the years 0000 to 9999"))
    };
    match (left, operator, right) {
        (Value::Timestamp(at), Add, Value::Duration(by))
        | (Value::Duration(by), Add, Value::Timestamp(at)) => timestamp(at.checked_add(*by)),
        (Value::Timestamp(at), Subtract, Value::Duration(by)) => timestamp(at.checked_sub(*by)),
        (Value::Timestamp(left), Subtract, Value::Timestamp(right)) => {
            Ok(left.duration_since(*right).into())
        }
        (Value::Duration(left), Add, Value::Duration(right)) => duration(left.checked_add(*right)),
        (Value::Duration(left), Subtract, Value::Duration(right)) => {
            duration(left.checked_sub(*right))
        }
        (Value::Duration(left), Divide, Value::Duration(right)) => floats(
            Divide,
            left.as_millis().into(),
            right.as_millis().into(),
            budget,
        ),
        (Value::Duration(length), Multiply, Value::Number(factor))
        | (Value::Number(factor), Multiply, Value::Duration(length))
            if factor.is_int() =>
        {
            duration(length.checked_mul(int(factor)?))
        }
        (Value::Duration(length), FloorDivide, Value::Number(divisor)) if divisor.is_int() => {
            match int(divisor)? {
                0 => Err(zero_divisor()),
                divisor => duration(length.checked_div_floor(divisor)),
            }
        }
        _ => Err(type_errors::arithmetic(
            operator,
            Kinds::of(left),
            Kinds::of(right),
        )),
    }
}

pub(crate) fn negate(operand: &Value) -> Result<Value> {
    match operand {
        Value::Number(number) if number.is_int() => {
            ints(Multiply, int(number)?, -1).map(Value::from)
        }
        Value::Number(number) => {
            let Decimal { units, exponent } = float(number)?;
            Ok(Number::from_decimal(Decimal {
                units: -units,
                exponent,
            })
            .into())
        }
        Value::Duration(length) => duration(length.checked_neg()),
        Value::Null => Ok(Value::Null),
        _ => Err(type_errors::negation(Kinds::of(operand))),
    }
}

#[inline]
fn float(number: &Number) -> Result<Decimal> {
    number.to_decimal().ok_or_else(|| too_large(number))
}

#[inline]
fn int(number: &Number) -> Result<i64> {
    number.as_i64().ok_or_else(|| too_large(number))
}

fn duration(result: Option<Duration>) -> Result<Value> {
    result
        .map(Value::Duration)
        .ok_or_else(|| out_of_range("a duration"))
}

#[cold]
fn too_large(number: &Number) -> Error {
    ErrorKind::Value.error(format!(
        "{} is too large for arithmetic",
        quote(&number.to_string())
    ))
}

#[cold]
fn out_of_range(range: &str) -> Error {
    ErrorKind::Value.error(format!("the result does not fit {range}"))
}

#[cold]
fn zero_divisor() -> Error {
    ErrorKind::Value.error("the divisor is zero")
}

//! `+ - * / // %` and negation.

use std::borrow::Cow;

use crate::ast::Arithmetic::{self, Add, Divide, FloorDivide, Multiply, Remainder, Subtract};
use crate::error::{Error, ErrorKind, Result, quote};
use crate::kinds::Kinds;
use crate::limits::Budget;
use crate::{Duration, Number, Value, type_errors};

/// A chain of arithmetic so far. Joined strings and lists grow in place, so that a long chain
/// takes linear time.
pub(super) enum Total<'a> {
    Value(Cow<'a, Value>),
    String(String),
    List(Vec<Value>),
}

impl<'a> Total<'a> {
    #[inline]
    pub(super) fn new(first: Cow<'a, Value>) -> Self {
        Self::Value(first)
    }

    #[inline]
    pub(super) fn apply(
        &mut self,
        operator: Arithmetic,
        right: &Value,
        budget: &mut Budget<'_>,
    ) -> Result<()> {
        match self {
            Self::Value(left) if !matches!(**left, Value::String(_) | Value::List(_)) => {
                *left = Cow::Owned(calculate(operator, left, right, budget)?);
                Ok(())
            }
            _ => self.join(operator, right, budget),
        }
    }

    fn join(&mut self, operator: Arithmetic, right: &Value, budget: &mut Budget<'_>) -> Result<()> {
        if let Self::Value(first) = self {
            let first = std::mem::take(first);
            *self = if first.as_str().is_some() {
                Self::String(String::new())
            } else {
                Self::List(Vec::new())
            };
            self.join(Add, &first, budget)?;
        }
        match (self, operator, right) {
            (Self::String(text), Add, Value::String(more)) => {
                budget.charge(more.len()).map(|()| text.push_str(more))
            }
            (Self::List(items), Add, Value::List(more)) => budget
                .charge_value(right, 0)
                .map(|()| items.extend_from_slice(more)),
            (Self::String(_), ..) => Err(type_errors::arithmetic(
                operator,
                Kinds::STRING,
                Kinds::of(right),
            )),
            _ => Err(type_errors::arithmetic(
                operator,
                Kinds::LIST,
                Kinds::of(right),
            )),
        }
    }

    #[inline]
    pub(super) fn finish(self) -> Value {
        match self {
            Self::Value(value) => value.into_owned(),
            Self::String(text) => text.into(),
            Self::List(items) => items.into(),
        }
    }
}

/// The type of `left operator right` for single types, if the operator takes them.
pub(crate) fn result_kind(operator: Arithmetic, left: Kinds, right: Kinds) -> Option<Kinds> {
    Some(match (left, operator, right) {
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
            .and_then(|()| times(operator, left, right));
    };
    budget.charge_number(left)?;
    budget.charge_number(right)?;
    match (left.as_i64(), right.as_i64()) {
        (Some(left), Some(right)) => ints(operator, left, right),
        _ => floats(operator, float(left)?, float(right)?),
    }
}

#[inline]
fn ints(operator: Arithmetic, left: i64, right: i64) -> Result<Value> {
    let result = match operator {
        Add => left.checked_add(right),
        Subtract => left.checked_sub(right),
        Multiply => left.checked_mul(right),
        Divide => return floats(Divide, left as f64, right as f64),
        _ if right == 0 => return Err(zero_divisor()),
        FloorDivide | Remainder => {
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
    result
        .map(Value::from)
        .ok_or_else(|| out_of_range("an int"))
}

#[inline]
fn floats(operator: Arithmetic, left: f64, right: f64) -> Result<Value> {
    finite(match operator {
        Add => left + right,
        Subtract => left - right,
        Multiply => left * right,
        _ if right == 0.0 => return Err(zero_divisor()),
        Divide => left / right,
        // Flooring the rounded quotient would disagree with `%`, as in `1 // 0.1`.
        FloorDivide => ((left - float_remainder(left, right)) / right).round() + 0.0,
        Remainder => float_remainder(left, right),
    })
}

fn float_remainder(left: f64, right: f64) -> f64 {
    match left % right {
        0.0 => 0.0,
        remainder if (remainder < 0.0) != (right < 0.0) => remainder + right,
        remainder => remainder,
    }
}

fn times(operator: Arithmetic, left: &Value, right: &Value) -> Result<Value> {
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
        (Value::Duration(left), Divide, Value::Duration(right)) => {
            finite(left.checked_ratio(*right).ok_or_else(zero_divisor)?)
        }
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
        Value::Number(number) if number.is_int() => ints(Subtract, 0, int(number)?),
        Value::Number(number) => finite(-float(number)?),
        Value::Duration(length) => duration(length.checked_neg()),
        _ => Err(type_errors::negation(Kinds::of(operand))),
    }
}

fn int(number: &Number) -> Result<i64> {
    number.as_i64().ok_or_else(|| too_large(number))
}

/// A float operand. An integer that does not fit an int is never rounded to one.
#[inline]
fn float(number: &Number) -> Result<f64> {
    if number.is_int() {
        int(number).map(|int| int as f64)
    } else {
        number.as_f64().ok_or_else(|| too_large(number))
    }
}

#[inline]
fn finite(result: f64) -> Result<Value> {
    Number::from_f64(result)
        .map(Value::Number)
        .ok_or_else(|| out_of_range("a float"))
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

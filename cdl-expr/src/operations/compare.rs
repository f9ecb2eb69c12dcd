//! Equality, order and membership.

use std::cmp::Ordering;

use crate::ast::Comparison;
use crate::error::Result;
use crate::kinds::Kinds;
use crate::limits::{Budget, STEP};
use crate::watch::Watch;
use crate::{Value, type_errors};

#[inline]
pub(crate) fn compare(
    operator: Comparison,
    left: &Value,
    right: &Value,
    budget: &mut Budget<'_>,
) -> Result<bool> {
    let holds: fn(Ordering) -> bool = match operator {
        Comparison::Equal => return equal(left, right, 0, budget),
        Comparison::NotEqual => return equal(left, right, 0, budget).map(|same| !same),
        Comparison::In => return contains(right, left, budget),
        Comparison::NotIn => return contains(right, left, budget).map(|found| !found),
        Comparison::Less => Ordering::is_lt,
        Comparison::LessOrEqual => Ordering::is_le,
        Comparison::Greater => Ordering::is_gt,
        Comparison::GreaterOrEqual => Ordering::is_ge,
    };
    budget.charge_scalar(left)?;
    budget.charge_scalar(right)?;
    match order(left, right) {
        Some(order) => Ok(holds(order)),
        None if left.is_null() || right.is_null() => Ok(false),
        None => Err(type_errors::comparison(
            operator,
            Kinds::of(left),
            Kinds::of(right),
        )),
    }
}

/// Whether `operator` takes these two single types.
pub(crate) fn can_compare(operator: Comparison, left: Kinds, right: Kinds) -> bool {
    match operator {
        Comparison::Equal | Comparison::NotEqual => true,
        Comparison::In | Comparison::NotIn => {
            right.is_within(Kinds::LIST.or(Kinds::NULL))
                || right.is_within(Kinds::STRING.or(Kinds::MAP))
                    && left.is_within(Kinds::STRING.or(Kinds::NULL))
        }
        _ => {
            let both = left.or(right);
            both.meets(Kinds::NULL) || Kinds::ORDERED.iter().any(|&family| both.is_within(family))
        }
    }
}

/// The order of two values, if they have one.
#[inline]
pub(crate) fn order(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) => Some(left.cmp(right)),
        (Value::String(left), Value::String(right)) => Some(left.cmp(right)),
        (Value::Timestamp(left), Value::Timestamp(right)) => Some(left.cmp(right)),
        (Value::Duration(left), Value::Duration(right)) => Some(left.cmp(right)),
        _ => None,
    }
}

/// `==` on values that lie `depth` deep, charged by what it reads.
#[inline]
pub(crate) fn equal(
    left: &Value,
    right: &Value,
    depth: usize,
    budget: &mut Budget<'_>,
) -> Result<bool> {
    match (left, right) {
        (Value::String(left), Value::String(right)) => budget
            .charge(left.len().min(right.len()))
            .map(|()| left == right),
        (Value::Number(left), Value::Number(right)) => {
            budget.charge_number(left)?;
            budget.charge_number(right).map(|()| left == right)
        }
        _ => equal_others(left, right, depth, budget),
    }
}

fn equal_others(
    left: &Value,
    right: &Value,
    depth: usize,
    budget: &mut Budget<'_>,
) -> Result<bool> {
    match (left, right) {
        (Value::List(left), Value::List(right)) if left.len() == right.len() => {
            let depth = budget.descend(depth)?;
            for (left, right) in left.iter().zip(right.iter()) {
                budget.charge(STEP)?;
                if !equal(left, right, depth, budget)? {
                    return Ok(false);
                }
            }
            Ok(true)
        }
        (Value::Map(left), Value::Map(right)) if left.len() == right.len() => {
            let depth = budget.descend(depth)?;
            for (key, left) in left.iter() {
                budget.charge(STEP + key.len())?;
                match right.get(key) {
                    Some(right) if equal(left, right, depth, budget)? => {}
                    _ => return Ok(false),
                }
            }
            Ok(true)
        }
        _ => Ok(left == right),
    }
}

/// `wanted in container`
pub(crate) fn contains(container: &Value, wanted: &Value, budget: &mut Budget<'_>) -> Result<bool> {
    match (container, wanted) {
        (Value::List(items), _) => {
            for item in items.iter() {
                budget.charge(STEP)?;
                if equal(item, wanted, 0, budget)? {
                    return Ok(true);
                }
            }
            Ok(false)
        }
        (Value::Map(map), Value::String(key)) => {
            budget.charge(key.len()).map(|()| map.contains_key(key))
        }
        (Value::String(text), Value::String(part)) => {
            budget.charge(text.len() + part.len())?;
            match Watch::is_long(text) {
                true => Ok(budget.watch.find(text, part)?.is_some()),
                false => Ok(text.contains(part.as_str())),
            }
        }
        (Value::Null, _) | (Value::Map(_) | Value::String(_), Value::Null) => Ok(false),
        _ => Err(type_errors::comparison(
            Comparison::In,
            Kinds::of(wanted),
            Kinds::of(container),
        )),
    }
}

//! A value in a view: still in the source text, or computed.

use std::borrow::Cow;

use cdl_expr::Value;
use cdl_expr::json::{Kind, Node};

use super::equal::{same_nodes, same_values};
use super::path::follow;
use super::text::{node_text, text_of};
use crate::Limits;

#[derive(Debug, Clone)]
pub(crate) enum Datum<'a> {
    Source(Node<'a>),
    Computed(Value),
}

impl<'a> Datum<'a> {
    pub(crate) const NULL: Self = Datum::Computed(Value::Null);

    #[inline]
    pub(crate) fn is_null(&self) -> bool {
        match self {
            Datum::Source(node) => node.kind() == Kind::Null,
            Datum::Computed(value) => value.is_null(),
        }
    }

    /// A missing path, or one through something that is not an object, is null.
    #[inline]
    pub(crate) fn at(self, path: &[String]) -> Self {
        match self {
            _ if path.is_empty() => self,
            Datum::Source(node) => follow(node, path).map_or_else(|| Datum::NULL, Datum::Source),
            Datum::Computed(value) => Datum::Computed(
                path.iter()
                    .try_fold(&value, |value, name| value.get(name))
                    .cloned()
                    .into(),
            ),
        }
    }

    pub(crate) fn into_value(self) -> Value {
        match self {
            Datum::Source(node) => node.to_value(),
            Datum::Computed(value) => value,
        }
    }

    #[inline]
    pub(crate) fn as_str(&self) -> Option<Cow<'_, str>> {
        match self {
            Datum::Source(node) => node.as_str(),
            Datum::Computed(value) => value.as_str().map(Cow::from),
        }
    }

    /// The one text that equal values share; null has none.
    #[inline]
    pub(crate) fn text(&self) -> Option<Cow<'_, str>> {
        match self {
            _ if self.is_null() => None,
            Datum::Source(node) => Some(node_text(*node)),
            Datum::Computed(value) => Some(text_of(value)),
        }
    }

    #[inline]
    pub(crate) fn same(&self, other: &Datum<'_>) -> bool {
        match (self, other) {
            (Datum::Source(a), Datum::Source(b)) => same_nodes(*a, *b),
            (Datum::Computed(a), Datum::Computed(b)) => same_values(a, b),
            (Datum::Source(node), Datum::Computed(value))
            | (Datum::Computed(value), Datum::Source(node)) => {
                let is_alike = match node.kind() {
                    Kind::List => value.as_list().is_some(),
                    Kind::Object => value.as_map().is_some(),
                    _ => true,
                };
                is_alike && same_values(&node.to_value(), value)
            }
        }
    }

    #[inline]
    pub(crate) fn write_json(&self, out: &mut String) {
        match self {
            Datum::Source(node) => node.write_json(out),
            Datum::Computed(value) => value.write_json(out),
        }
    }

    /// Whether its [`weight`](Self::weight) is anything but 0.
    #[inline]
    pub(crate) fn has_weight(&self) -> bool {
        matches!(self, Datum::Computed(Value::List(_) | Value::Map(_)))
    }

    /// What walking it costs, unless it is past the limits. Values share their parts, so a few
    /// lines can build one too deep to drop or too large to print.
    #[inline]
    pub(crate) fn weight(&self, limits: Limits) -> Option<usize> {
        fn fits(value: &Value, depth: usize, room: &mut usize) -> bool {
            let Some(left) = room.checked_sub(2 + value.as_str().map_or(0, str::len)) else {
                return false;
            };
            *room = left;
            let mut inside = |value| fits(value, depth - 1, room);
            match value {
                Value::List(list) => depth > 0 && list.iter().all(&mut inside),
                Value::Map(map) => depth > 0 && map.values().all(&mut inside),
                _ => true,
            }
        }
        let Datum::Computed(value @ (Value::List(_) | Value::Map(_))) = self else {
            return Some(0);
        };
        let mut room = limits.item_bytes();
        fits(value, limits.max_depth, &mut room).then(|| limits.item_bytes() - room)
    }
}

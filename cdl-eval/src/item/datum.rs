//! A value in a view: still in the source text, or computed.

use std::borrow::Cow;
use std::rc::Rc;

use cdl_expr::json::{Kind, Node};
use cdl_expr::short::same_bytes;
use cdl_expr::{Value, write_json_string};

use super::equal::{same_nodes, same_values};
use super::path::follow;
use super::text::{node_text, text_of, with_json_of};
use crate::Limits;

/// It is made of whole words. With a `Value` in place, each move of one would stall the processor.
#[derive(Debug, Clone)]
pub(crate) enum Datum<'a> {
    Null,
    Source(Node<'a>),
    /// A string from the source or the plan, which is quicker to lend than to build.
    Text(&'a str),
    /// It is never null.
    Computed(Rc<Value>),
}

impl From<Value> for Datum<'_> {
    #[inline]
    fn from(value: Value) -> Self {
        match value {
            Value::Null => Datum::Null,
            value => Datum::Computed(Rc::new(value)),
        }
    }
}

impl<'a> From<&'a Value> for Datum<'a> {
    #[inline]
    fn from(value: &'a Value) -> Self {
        (value.as_str()).map_or_else(|| value.clone().into(), Datum::Text)
    }
}

impl<'a> Datum<'a> {
    #[inline]
    pub(crate) fn is_null(&self) -> bool {
        match self {
            Datum::Source(node) => node.kind() == Kind::Null,
            other => matches!(other, Datum::Null),
        }
    }

    #[inline]
    pub(crate) fn is_list(&self) -> bool {
        match self {
            Datum::Source(node) => node.kind() == Kind::List,
            other => matches!(other.computed(), Some(Value::List(_))),
        }
    }

    #[inline]
    fn computed(&self) -> Option<&Value> {
        match self {
            Datum::Computed(value) => Some(value),
            _ => None,
        }
    }

    /// A missing path, or one through something that is not an object, is null.
    #[inline(always)]
    pub(crate) fn at(self, path: &[String]) -> Self {
        if path.is_empty() {
            self
        } else {
            self.inside(path)
        }
    }

    fn inside(self, path: &[String]) -> Self {
        let found = match self {
            Datum::Null | Datum::Text(_) => None,
            Datum::Source(node) => follow(node, path).map(Datum::Source),
            Datum::Computed(value) => (path.iter())
                .try_fold(&*value, |value, name| value.get(name))
                .map(|value| value.clone().into()),
        };
        found.unwrap_or(Datum::Null)
    }

    pub(crate) fn into_value(self) -> Value {
        match self {
            Datum::Null => Value::Null,
            Datum::Source(node) => node.to_value(),
            Datum::Text(text) => text.into(),
            Datum::Computed(value) => Rc::unwrap_or_clone(value),
        }
    }

    #[inline]
    pub(crate) fn as_str(&self) -> Option<Cow<'_, str>> {
        match self {
            Datum::Source(node) => node.as_str(),
            Datum::Text(text) => Some((*text).into()),
            other => other.computed()?.as_str().map(Cow::from),
        }
    }

    /// The same, if the string can outlive it.
    #[inline(always)]
    pub(crate) fn lent_str(&self) -> Option<&'a str> {
        match *self {
            Datum::Source(node) => match node.as_str()? {
                Cow::Borrowed(text) => Some(text),
                Cow::Owned(_) => None,
            },
            Datum::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The one text that equal values share; null has none.
    #[inline]
    pub(crate) fn text(&self) -> Option<Cow<'_, str>> {
        match self {
            Datum::Source(node) => (!self.is_null()).then(|| node_text(*node)),
            Datum::Text(text) => Some((*text).into()),
            other => other.computed().map(text_of),
        }
    }

    #[inline]
    pub(crate) fn same(&self, other: &Datum<'_>) -> bool {
        match (self, other) {
            (Datum::Source(a), Datum::Source(b)) => same_nodes(*a, *b),
            (Datum::Text(a), Datum::Text(b)) => same_bytes(a.as_bytes(), b.as_bytes()),
            (Datum::Null, other) | (other, Datum::Null) => other.is_null(),
            (Datum::Text(text), other) | (other, Datum::Text(text)) => {
                other.as_str().is_some_and(|other| other == *text)
            }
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
            Datum::Null => out.push_str("null"),
            Datum::Source(node) => node.write_json(out),
            Datum::Text(text) => write_json_string(text, out),
            Datum::Computed(value) => match **value {
                Value::Timestamp(time) => with_json_of(time, |json| out.push_str(json)),
                _ => value.write_json(out),
            },
        }
    }

    /// Whether its [`weight`](Self::weight) is anything but 0.
    #[inline]
    pub(crate) fn has_weight(&self) -> bool {
        matches!(self.computed(), Some(Value::List(_) | Value::Map(_)))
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
        let Some(value) = self.computed().filter(|_| self.has_weight()) else {
            return Some(0);
        };
        let mut room = limits.item_bytes();
        fits(value, limits.max_depth, &mut room).then(|| limits.item_bytes() - room)
    }
}

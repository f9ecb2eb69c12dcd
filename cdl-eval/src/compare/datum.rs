//! A value in a view: still in the source text, or computed.

use std::borrow::Cow;

use cdl_expr::json::{Kind, Node};
use cdl_expr::{Value, write_json_string};

use super::equal::{same_nodes, same_values};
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
    pub(super) fn at(self, path: &[String]) -> Self {
        match self {
            _ if path.is_empty() => self,
            Datum::Source(node) => follow(node, path).map_or(Datum::NULL, Datum::Source),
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
    pub(super) fn as_str(&self) -> Option<Cow<'_, str>> {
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
    pub(super) fn same(&self, other: &Datum<'_>) -> bool {
        match (self, other) {
            (Datum::Source(a), Datum::Source(b)) => same_nodes(*a, *b),
            (Datum::Computed(a), Datum::Computed(b)) => same_values(a, b),
            (Datum::Source(node), Datum::Computed(value))
            | (Datum::Computed(value), Datum::Source(node)) => same_values(&node.to_value(), value),
        }
    }

    pub(super) fn write_json(&self, out: &mut String) {
        match self {
            Datum::Source(node)
                if !matches!(node.kind(), Kind::List | Kind::Object)
                    && !node.raw().contains('\\') =>
            {
                out.push_str(node.raw());
            }
            Datum::Source(node) => node.to_value().write_json(out),
            Datum::Computed(value) => value.write_json(out),
        }
    }

    /// Values share their parts, so a few lines can build one too deep to drop or too large to
    /// print. This walk stops at the limits.
    #[inline]
    pub(super) fn fits(&self, limits: Limits) -> bool {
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
        match self {
            Datum::Computed(value @ (Value::List(_) | Value::Map(_))) => {
                fits(value, limits.max_depth, &mut limits.item_bytes())
            }
            _ => true,
        }
    }
}

#[inline]
pub(crate) fn follow<'a>(node: Node<'a>, path: &[String]) -> Option<Node<'a>> {
    path.iter().try_fold(node, |node, name| node.get(name))
}

/// Sets a path inside `target`, making objects on the way.
pub(super) fn set_path(target: &mut Value, path: &[String], value: Value) {
    match path.split_last() {
        None => *target = value,
        Some((last, way)) => {
            way.iter()
                .fold(target.make_map(), |map, name| map.nested_mut(name))
                .insert(last.as_str(), value);
        }
    }
}

#[inline]
pub(super) fn node_text(node: Node<'_>) -> Cow<'_, str> {
    let is_plain_integer =
        |raw: &str| raw.len() < 100 && raw.bytes().all(|byte| byte.is_ascii_digit());
    match node.as_str() {
        Some(text) => text,
        None if is_plain_integer(node.raw()) => node.raw().into(),
        None => text_of(&node.to_value()).into_owned().into(),
    }
}

pub(crate) fn text_of(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => Cow::Borrowed(text),
        Value::Timestamp(timestamp) => timestamp.to_string().into(),
        Value::Duration(duration) => duration.to_string().into(),
        _ => {
            let mut text = String::new();
            write_canonical(value, &mut text);
            text.into()
        }
    }
}

/// Compact JSON with sorted members. Null members are left out, since they equal absent ones.
fn write_canonical(value: &Value, out: &mut String) {
    match value {
        Value::Number(number) => number.write_canonical(out),
        Value::List(list) => {
            out.push('[');
            for (number, element) in list.iter().enumerate() {
                out.extend((number > 0).then_some(','));
                write_canonical(element, out);
            }
            out.push(']');
        }
        Value::Map(map) => {
            let mut members: Vec<_> = map
                .keys()
                .zip(map.values())
                .filter(|(_, value)| !value.is_null())
                .collect();
            members.sort_unstable_by_key(|&(name, _)| name);
            out.push('{');
            for (number, (name, value)) in members.into_iter().enumerate() {
                out.extend((number > 0).then_some(','));
                write_json_string(name, out);
                out.push(':');
                write_canonical(value, out);
            }
            out.push('}');
        }
        scalar => scalar.write_json(out),
    }
}

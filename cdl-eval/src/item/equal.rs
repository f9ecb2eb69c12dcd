//! Equality for finding changes: spelling and member order do not count, and absent equals null.

use std::collections::HashMap;

use cdl_expr::json::{Kind, Node};
use cdl_expr::short::same_bytes;
use cdl_expr::{Map, Value};

/// The definition. The functions on nodes only reach its answer with less work.
pub(crate) fn same_values(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::List(a), Value::List(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| same_values(a, b))
        }
        (Value::Map(a), Value::Map(b)) => same_maps(a, b, &|_| false),
        _ => a == b,
    }
}

fn same_maps(a: &Map, b: &Map, ignored: &dyn Fn(&str) -> bool) -> bool {
    a.iter().all(|(name, value)| {
        same_values(value, b.get(name).unwrap_or(&Value::Null)) || ignored(name)
    }) && b
        .iter()
        .all(|(name, value)| value.is_null() || a.contains_key(name) || ignored(name))
}

#[inline]
pub(crate) fn same_nodes(a: Node<'_>, b: Node<'_>) -> bool {
    same_bytes(a.raw_bytes(), b.raw_bytes()) || a.kind() == b.kind() && same_though_respelt(a, b)
}

fn same_though_respelt(a: Node<'_>, b: Node<'_>) -> bool {
    match a.kind() {
        Kind::String => a.plain_bytes().and(b.plain_bytes()).is_none() && a.as_str() == b.as_str(),
        Kind::List => {
            let [mut ours, mut theirs] = a.elements_apart(b);
            ours.all(|a| theirs.next().is_some_and(|b| same_nodes(a, b))) && theirs.next().is_none()
        }
        Kind::Object => same_objects(a, b, &|_| false),
        _ => a.to_value() == b.to_value(),
    }
}

/// How two values differ.
#[derive(Clone, Copy)]
pub(crate) enum Difference<'a> {
    None,
    /// They are objects, which differ at least in the member of this name.
    InMember(Node<'a>),
    Other,
}

impl Difference<'_> {
    pub(crate) fn between<'a>(a: Node<'a>, b: Node<'a>) -> Difference<'a> {
        match (a.kind(), b.kind()) {
            (Kind::Object, Kind::Object) => of_objects(a, b, &|_| false),
            _ => Difference::unless(same_nodes(a, b)),
        }
    }

    fn unless(is_same: bool) -> Self {
        if is_same { Self::None } else { Self::Other }
    }

    pub(crate) fn is_none(self) -> bool {
        matches!(self, Self::None)
    }
}

/// Compares two objects but for the members that are `ignored`.
pub(crate) fn same_objects(a: Node<'_>, b: Node<'_>, ignored: &dyn Fn(&str) -> bool) -> bool {
    of_objects(a, b, ignored).is_none()
}

fn of_objects<'a>(a: Node<'a>, b: Node<'a>, ignored: &dyn Fn(&str) -> bool) -> Difference<'a> {
    if a.is_bulky() || b.is_bulky() {
        let is_same = a.raw_bytes() == b.raw_bytes() || same_bulky_objects(a, b, ignored);
        return Difference::unless(is_same);
    }
    let [mut ours, mut theirs] = a.pairs_apart(b);
    loop {
        match (ours.next(), theirs.next()) {
            (None, None) => return Difference::None,
            (Some((name, a)), Some((other_name, b)))
                if same_bytes(name.raw_bytes(), other_name.raw_bytes()) =>
            {
                if same_nodes(a, b) || name.as_str().is_some_and(|name| ignored(&name)) {
                    continue;
                }
                // A later member of the same name would replace this one.
                let spelt = name.plain_bytes();
                let is_repeat = |(later, _): (Node<'_>, _)| match later.plain_bytes().zip(spelt) {
                    Some((later, spelt)) => same_bytes(later, spelt),
                    None => same_nodes(later, name),
                };
                if !ours.any(is_repeat) && !theirs.any(is_repeat) {
                    return Difference::InMember(name);
                }
                break;
            }
            _ => break,
        }
    }
    Difference::unless(match (a.to_value(), b.to_value()) {
        (Value::Map(a), Value::Map(b)) => same_maps(&a, &b, ignored),
        _ => false,
    })
}

/// [`same_maps`], without building the values.
fn same_bulky_objects(a: Node<'_>, b: Node<'_>, ignored: &dyn Fn(&str) -> bool) -> bool {
    let [a_members, b_members] = [a, b].map(|it| it.members().collect::<HashMap<_, _>>());
    let is_null = |node: &Node<'_>| node.kind() == Kind::Null;
    [a, b].iter().all(|it| it.kind() == Kind::Object)
        && a_members.iter().all(|(name, value)| {
            let other = b_members.get(name);
            other.map_or(is_null(value), |other| same_nodes(*value, *other)) || ignored(name)
        })
        && (b_members.iter())
            .all(|(name, value)| is_null(value) || a_members.contains_key(name) || ignored(name))
}

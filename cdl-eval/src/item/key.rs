//! What tells items, or children, apart.

use std::borrow::Cow;

use cdl_expr::Map;
use cdl_expr::json::{Kind, Node};

use super::Item;
use super::names::same_column;
use super::path::{FieldPath, follow};
use super::text::{node_text, text_of, trimmed};
use crate::error::quote;

#[derive(Debug, Default)]
pub(crate) enum Identity {
    Fields(Vec<FieldPath>),
    Member,
    Itself,
    /// The source id of an incoming event, which is passed as the member's name.
    SourceId,
    /// There is only one: a nested object, or the root of a capture with no key.
    #[default]
    Single,
}

/// An item's key, or what is wrong with it. `single` is the key of the only item there is.
#[inline(always)]
pub(crate) fn of<'a>(
    identity: &Identity,
    item: Item<'a>,
    member: Option<Cow<'a, str>>,
    single: &'a str,
) -> Result<Cow<'a, str>, String> {
    // Most keys are one sound field.
    if let Identity::Fields(parts) = identity
        && let [part] = &parts[..]
        && let Ok(key) = text(value_of(part, item))
    {
        return Ok(key);
    }
    of_any(identity, item, member, single)
}

fn of_any<'a>(
    identity: &Identity,
    item: Item<'a>,
    member: Option<Cow<'a, str>>,
    single: &'a str,
) -> Result<Cow<'a, str>, String> {
    let parts = match identity {
        Identity::Single => return Ok(single.into()),
        Identity::Itself => return text(Some(item.node)).map_err(|fault| format!("it {fault}")),
        Identity::Member => {
            return member
                .filter(|name| !is_blank(name))
                .ok_or_else(|| "its name is blank".to_owned());
        }
        Identity::SourceId => {
            let fault = "it has no source id, which only an event has, as a CloudEvent's `subject`";
            return member
                .filter(|id| !is_blank(id))
                .ok_or_else(|| fault.to_owned());
        }
        Identity::Fields(_) if item.node.kind() != Kind::Object => {
            return Err(format!("it is {}, not an object", describe(item.node)));
        }
        Identity::Fields(parts) => parts,
    };
    let read = |part: &FieldPath| {
        text(value_of(part, item))
            .map_err(|fault| format!("the key {} {fault}", quote(&part.spelt)))
    };
    if parts.len() == 1 || parts.iter().all(|part| is_empty(value_of(part, item))) {
        return read(&parts[0]);
    }
    let escaped = parts
        .iter()
        .map(|part| match is_empty(value_of(part, item)) {
            true => Ok(String::new()),
            false => Ok(read(part)?.replace('%', "%25").replace('/', "%2F")),
        });
    Ok(escaped
        .collect::<Result<Vec<_>, String>>()?
        .join("/")
        .into())
}

impl Identity {
    /// A key's parts, still escaped.
    pub(crate) fn parts<'k>(&self, key: &'k str) -> impl Iterator<Item = &'k str> + use<'k> {
        let count = match self {
            Identity::Fields(parts) => parts.len(),
            _ => 1,
        };
        key.splitn(count, '/')
    }

    /// What a key that was read with its outer spaces would have been without them.
    #[inline]
    pub(crate) fn trimmed<'k>(&self, key: &'k str) -> Cow<'k, str> {
        if !key.bytes().any(|byte| byte == b' ' || byte == b'\t') {
            return key.into();
        }
        self.parts(key)
            .map(trimmed)
            .collect::<Vec<_>>()
            .join("/")
            .into()
    }

    /// Whether the item has a member for each part of the key, as a patch need not.
    pub(crate) fn is_spelt_out(&self, item: Item<'_>) -> bool {
        match self {
            Identity::Fields(parts) => parts.iter().all(|part| value_of(part, item).is_some()),
            _ => true,
        }
    }

    /// The item's text without the members that hold its key, unless it has no others.
    pub(crate) fn rest_of(&self, item: Item<'_>) -> Option<String> {
        let Identity::Fields(parts) = self else {
            return None;
        };
        let is_other = |(name, value): &(Cow<'_, str>, Node<'_>)| {
            value.kind() != Kind::Null && !parts.iter().any(|part| same_column(&part.name, name))
        };
        let others = item.node.members().filter(is_other);
        let rest: Map = others
            .map(|(name, value)| (name.into_owned(), value.to_value()))
            .collect();
        (!rest.is_empty()).then(|| text_of(&rest.into()).into_owned())
    }
}

#[inline(always)]
fn value_of<'a>(part: &FieldPath, item: Item<'a>) -> Option<Node<'a>> {
    follow(item.get(&part.name)?, &part.rest)
}

fn is_empty(node: Option<Node<'_>>) -> bool {
    node.is_none_or(|node| {
        node.kind() == Kind::Null || node.as_str().is_some_and(|text| is_blank(&text))
    })
}

#[inline(always)]
pub(crate) fn text(node: Option<Node<'_>>) -> Result<Cow<'_, str>, String> {
    match node.map(|node| (node, node.kind())) {
        None | Some((_, Kind::Null)) => Err("is missing".to_owned()),
        Some((node, Kind::String | Kind::Number)) => Some(node_text(node))
            .filter(|text| !is_blank(text))
            .ok_or_else(|| "is blank".to_owned()),
        Some((node, _)) => Err(format!("is {}, not text or a number", describe(node))),
    }
}

#[inline(always)]
fn is_blank(text: &str) -> bool {
    !text.as_bytes().first().is_some_and(u8::is_ascii_graphic) && text.trim_start().is_empty()
}

pub(crate) fn describe(node: Node<'_>) -> &'static str {
    match node.kind() {
        Kind::Null => "null",
        Kind::Bool => "a bool",
        Kind::Number => "a number",
        Kind::String => "text",
        Kind::List => "a list",
        Kind::Object => "an object",
    }
}

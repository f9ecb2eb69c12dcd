//! The one text that equal values share.

use std::borrow::Cow;
use std::cell::RefCell;

use cdl_expr::json::{Kind, Node};
use cdl_expr::{Timestamp, Value, write_json_string};

#[inline(always)]
pub(crate) fn node_text(node: Node<'_>) -> Cow<'_, str> {
    let is_plain_integer = |raw: &[u8]| raw.len() < 100 && raw.iter().all(u8::is_ascii_digit);
    match node.as_str() {
        Some(text) => text,
        None if is_plain_integer(node.raw_bytes()) => node.raw().into(),
        None => canonical_text(node).into(),
    }
}

fn canonical_text(node: Node<'_>) -> String {
    let mut text = String::new();
    write_canonical_node(node, &mut text);
    text
}

/// [`write_canonical`], without building a bulky value.
fn write_canonical_node(node: Node<'_>, out: &mut String) {
    match node.kind() {
        Kind::List if node.is_bulky() => write_list(node.elements(), write_canonical_node, out),
        Kind::Object if node.is_bulky() => {
            let members = node.distinct_members();
            let present = members.filter(|(_, value)| value.kind() != Kind::Null);
            write_object(present.collect(), write_canonical_node, out);
        }
        _ => write_canonical(&node.to_value(), out),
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
        Value::List(list) => write_list(list.iter(), write_canonical, out),
        Value::Map(map) => {
            let present = map.iter().filter(|(_, value)| !value.is_null());
            write_object(present.collect(), write_canonical, out);
        }
        scalar => scalar.write_json(out),
    }
}

fn write_list<T>(elements: impl Iterator<Item = T>, write: fn(T, &mut String), out: &mut String) {
    out.push('[');
    for (number, element) in elements.enumerate() {
        out.extend((number > 0).then_some(','));
        write(element, out);
    }
    out.push(']');
}

fn write_object<T>(
    mut members: Vec<(impl AsRef<str>, T)>,
    write: fn(T, &mut String),
    out: &mut String,
) {
    members.sort_unstable_by(|(a, _), (b, _)| a.as_ref().cmp(b.as_ref()));
    out.push('{');
    for (number, (name, value)) in members.into_iter().enumerate() {
        out.extend((number > 0).then_some(','));
        write_json_string(name.as_ref(), out);
        out.push(':');
        write(value, out);
    }
    out.push('}');
}

/// Lends a time's JSON. All the events of a snapshot have one time, so it is spelt once.
#[inline]
pub(crate) fn with_json_of(time: Timestamp, read: impl FnOnce(&str)) {
    type Last = (Option<Timestamp>, String);
    thread_local!(static LAST: RefCell<Last> = const { RefCell::new((None, String::new())) });
    LAST.with_borrow_mut(|(last, json)| {
        if last.replace(time) != Some(time) {
            json.clear();
            Value::from(time).write_json(json);
        }
        read(json);
    });
}

pub(crate) fn trim_cell(cell: &str) -> &str {
    cell.trim_matches([' ', '\t'])
}

/// What a cell that was read with its outer spaces would have been without them. After a space,
/// quotes were taken for text.
pub(crate) fn trimmed(cell: &str) -> Cow<'_, str> {
    let inside = trim_cell(cell);
    match inside
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
    {
        Some(quoted) if !cell.starts_with('"') => trim_cell(quoted).replace("\"\"", "\"").into(),
        _ => inside.into(),
    }
}

/// A digest that needs no secret. States store it, so it must never change.
pub(crate) fn digest(text: &str) -> u64 {
    twox_hash::XxHash3_128::oneshot(text.as_bytes()) as u64
}

//! Brings a remembered item into the terms of the new one, where either is a row of a table.
//!
//! Column names take the new spelling, and cells lose the outer spaces that they would lose today.
//! And since a table has only text, across a change of style a value counts as unchanged if it
//! reads the same: `19.9` and `"19.90"`, or `""` and null.

use std::borrow::Cow;

use cdl_expr::json::{Document, Kind, Node};
use cdl_expr::{Value, write_json_string};
use foldhash::HashMap;

use crate::Error;
use crate::item::names::fold;
use crate::item::{Datum, Item, Style, same_values, trimmed};
use crate::state::record::Record;

/// Lends the remembered item as it would be read now.
pub(super) fn with_remembered<T>(
    old: Record<'_>,
    trims: bool,
    read: impl FnOnce(Item<'_>) -> T,
) -> Result<T, Error> {
    with_parsed(old, &old.parse()?, trims, read)
}

fn with_parsed<T>(
    old: Record<'_>,
    document: &Document<'_>,
    trims: bool,
    read: impl FnOnce(Item<'_>) -> T,
) -> Result<T, Error> {
    if !trims || old.style != Style::row(false) {
        return Ok(read(old.item(document)));
    }
    let cells = document.root().members().map(|(name, cell)| {
        let cell = cell.as_str().map(|cell| trimmed(&cell).into_owned());
        let name = if name.starts_with('"') {
            trimmed(&format!(" {name}")).into_owned()
        } else {
            name.into_owned()
        };
        (name, Value::from(cell.filter(|cell| !cell.is_empty())))
    });
    let json = Value::from(cells.collect::<cdl_expr::Map>()).to_json();
    let old = Record {
        json: &json,
        style: Style::row(true),
        ..old
    };
    Ok(read(old.item(&old.parse()?)))
}

pub(super) fn with_old_item<T>(
    old: Record<'_>,
    new: Item<'_>,
    read: impl FnOnce(Item<'_>) -> T,
) -> Result<T, Error> {
    with_parsed(old, &old.parse_beside(new)?, new.style.is_trimmed, |item| {
        let same_columns = || {
            item.node
                .pairs()
                .map(|(name, _)| name.raw())
                .eq(new.node.pairs().map(|(name, _)| name.raw()))
        };
        let is_aligned =
            item.style == new.style && (!new.style.names_ignore_case || same_columns());
        if is_aligned || item.node.kind() != Kind::Object {
            return Ok(read(item));
        }
        let json = aligned(item, new);
        let style = Style {
            names_ignore_case: true,
            one_is_a_list: item.style.one_is_a_list || new.style.one_is_a_list,
            ..item.style
        };
        let old = Record {
            json: &json,
            style,
            ..old
        };
        Ok(read(old.item(&old.parse()?)))
    })?
}

fn aligned(old: Item<'_>, new: Item<'_>) -> String {
    let by_column =
        |(name, node): (Cow<'_, str>, _)| (fold(&name).into_owned(), (name.into_owned(), node));
    let mut unmatched: HashMap<String, (String, Node<'_>)> =
        new.node.members().map(by_column).collect();
    let mut json = String::from("{");
    let mut write = |name: &str, value: Node<'_>| {
        json.extend((json.len() > 1).then_some(','));
        write_json_string(name, &mut json);
        json.push(':');
        json.push_str(value.raw());
    };
    let styles = [old.style, new.style];
    for (name, value) in old.node.members() {
        match unmatched.remove(&*fold(&name)) {
            Some((name, other)) if reads_the_same(value, other, styles) => write(&name, other),
            Some((name, other))
                if styles[0].one_is_a_list != styles[1].one_is_a_list
                    && same_but_for_lists(value, other) =>
            {
                write(&name, other)
            }
            Some((name, _)) => write(&name, value),
            None => write(&name, value),
        }
    }
    // What was absent or null may now be written `""`.
    let changes_format = old.style.cells_are_text != new.style.cells_are_text;
    let blanks = unmatched
        .values()
        .filter(|(_, value)| changes_format && value.raw() == "\"\"");
    blanks.for_each(|(name, value)| write(name, *value));
    json + "}"
}

/// A patch in the terms of the item that it merges into, so that a row keeps to text and JSON to
/// its numbers and bools. A mix would later differ from the same values in either format.
pub(crate) fn aligned_patch(patch: Item<'_>, old: Item<'_>) -> Value {
    if patch.style.cells_are_text == old.style.cells_are_text || patch.node.kind() != Kind::Object {
        return patch.node.to_value();
    }
    let is_typed = |node: Node<'_>| matches!(node.kind(), Kind::Number | Kind::Bool);
    let like = |known: Node<'_>, cell: Node<'_>| {
        let text = cell.as_str()?;
        let document = cdl_expr::json::parse(&text, 1).ok()?;
        (document.root().kind() == known.kind()).then(|| document.root().to_value())
    };
    let members = patch.node.members().map(|(name, new)| {
        let value = match old.get(&name) {
            Some(known) if reads_the_same(known, new, [old.style, patch.style]) => {
                Some(known.to_value())
            }
            _ if is_typed(new) => Datum::Source(new).text().map(|text| Value::from(&*text)),
            Some(known) if is_typed(known) => like(known, new),
            _ => None,
        };
        (name.into_owned(), value.unwrap_or_else(|| new.to_value()))
    });
    members.collect::<cdl_expr::Map>().into()
}

fn reads_the_same(a: Node<'_>, b: Node<'_>, [ours, theirs]: [Style; 2]) -> bool {
    let (changes_format, changes_spaces) = (
        ours.cells_are_text != theirs.cells_are_text,
        ours.is_trimmed != theirs.is_trimmed,
    );
    let text = |node, style: Style| {
        let text = Datum::Source(node).text().unwrap_or_default().into_owned();
        if changes_spaces && !style.is_trimmed {
            trimmed(&text).into_owned()
        } else {
            text
        }
    };
    let spells = |cell: Node<'_>, value: Node<'_>| {
        value.kind() != Kind::String
            && cell
                .as_str()
                .and_then(|cell| Value::from_json(&cell).ok())
                .is_some_and(|cell| same_values(&cell, &value.to_value()))
    };
    let typed = |cell: Node<'_>| {
        let value = Value::from_json(&cell.as_str()?.to_ascii_lowercase()).ok();
        value.filter(|value| matches!(value, Value::Number(_) | Value::Bool(_)))
    };
    let meant = |node: Node<'_>| typed(node).unwrap_or_else(|| node.to_value());
    (changes_format || changes_spaces)
        && (text(a, ours) == text(b, theirs) || spells(a, b) || spells(b, a))
        || ours.is_sheet != theirs.is_sheet && same_values(&meant(a), &meant(b))
}

/// Equality where a value equals a list of only that value.
fn same_but_for_lists(a: Node<'_>, b: Node<'_>) -> bool {
    fn unwrapped(value: &Value) -> Value {
        match value {
            Value::List(list) if list.len() == 1 => unwrapped(&list[0]),
            Value::List(list) => list.iter().map(unwrapped).collect::<Vec<_>>().into(),
            Value::Map(map) => {
                let members = map
                    .iter()
                    .map(|(name, value)| (name.to_string(), unwrapped(value)));
                members.collect::<cdl_expr::Map>().into()
            }
            other => other.clone(),
        }
    }
    same_values(&unwrapped(&a.to_value()), &unwrapped(&b.to_value()))
}

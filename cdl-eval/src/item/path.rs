//! Paths into an item.

use cdl_expr::Value;
use cdl_expr::json::Node;

#[derive(Debug)]
pub(crate) struct FieldPath {
    pub(crate) name: String,
    pub(crate) rest: Vec<String>,
    pub(crate) spelt: String,
}

impl FieldPath {
    pub(crate) fn new(mut rest: Vec<String>) -> Self {
        let spelt = spell_path(&rest);
        let name = if rest.is_empty() {
            String::new()
        } else {
            rest.remove(0)
        };
        FieldPath { name, rest, spelt }
    }
}

/// A path as a capture can write it. The state holds its key's, so the spelling must not change.
pub(crate) fn spell_path(segments: &[String]) -> String {
    let is_plain = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    let spell = |name: &String| match name {
        name if is_plain(name) => name.clone(),
        name if !name.contains(['"', '\n', '\r']) => format!("\"{name}\""),
        name => format!(
            "'{}'",
            name.replace('\\', "\\\\")
                .replace('\'', "\\'")
                .replace('\n', "\\n")
                .replace('\r', "\\r")
        ),
    };
    let needs_root = segments.first().is_none_or(|first| !is_plain(first));
    needs_root
        .then(|| "$".to_owned())
        .into_iter()
        .chain(segments.iter().map(spell))
        .collect::<Vec<_>>()
        .join(".")
}

#[inline(always)]
pub(crate) fn follow<'a>(node: Node<'a>, path: &[String]) -> Option<Node<'a>> {
    match path {
        [] => Some(node),
        _ => path.iter().try_fold(node, |node, name| node.get(name)),
    }
}

/// Sets a path inside `target`, making objects on the way.
pub(crate) fn set_path(target: &mut Value, path: &[String], value: Value) {
    match path.split_last() {
        None => *target = value,
        Some((last, way)) => {
            way.iter()
                .fold(target.make_map(), |map, name| map.nested_mut(name))
                .insert(last.as_str(), value);
        }
    }
}

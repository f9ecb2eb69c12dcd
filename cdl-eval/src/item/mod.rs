//! A parsed item: its paths, its text, its equality and its key.

mod datum;
mod equal;
pub(crate) mod key;
pub(crate) mod names;
mod omit;
mod path;
pub(crate) mod spelling;
mod text;
mod version;

use cdl_expr::json::Node;

pub(crate) use datum::Datum;
pub(crate) use equal::{Difference, same_nodes, same_objects, same_values};
pub(crate) use key::Identity;
use names::same_column;
pub(crate) use omit::Omit;
pub(crate) use path::{FieldPath, follow, set_path, spell_path};
pub(crate) use text::{digest, text_of, trim_cell, trimmed, with_json_of};
pub(crate) use version::Version;

/// A source item, a child or a nested object.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Item<'a> {
    pub(crate) node: Node<'a>,
    pub(crate) style: Style,
}

/// How an item's format differs from JSON. It is aligned so that it is copied as one word.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[repr(align(8))]
pub(crate) struct Style {
    /// Its own names match in any letter case.
    pub(crate) names_ignore_case: bool,
    /// Its values are text whatever they stand for, and an empty one is null.
    pub(crate) cells_are_text: bool,
    /// Its cells have lost their outer spaces.
    pub(crate) is_trimmed: bool,
    /// Its cells are a sheet's, where a number or a bool has no spelling of its own.
    pub(crate) is_sheet: bool,
    /// A value equals a list of only that value.
    pub(crate) one_is_a_list: bool,
}

impl Style {
    pub(crate) fn row(is_trimmed: bool) -> Self {
        Style {
            names_ignore_case: true,
            cells_are_text: true,
            is_trimmed,
            ..Style::default()
        }
    }
}

impl<'a> Item<'a> {
    pub(crate) fn json(node: Node<'a>) -> Self {
        Item {
            node,
            style: Style::default(),
        }
    }

    #[inline]
    pub(crate) fn get(self, name: &str) -> Option<Node<'a>> {
        match self.style.names_ignore_case {
            true => self.cell(name),
            false => self.node.get(name),
        }
    }

    fn cell(self, name: &str) -> Option<Node<'a>> {
        self.node
            .members()
            .find(|(column, _)| same_column(column, name))
            .map(|(_, cell)| cell)
    }
}

//! What one item contributes to the evidence that a whole snapshot is bad.

use cdl_expr::json::{Kind, Node};
use encoding_rs::Encoding;
use smallvec::SmallVec;

use super::view::Presence;
use super::{Sides, View};
use crate::item::spelling::{Likeness, likeness};
use crate::item::{Datum, Identity, Item, same_nodes};
use crate::plan::{Scope, Slot};

/// One of a scope's [paths](Scope::paths).
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PathId {
    pub(crate) scope: usize,
    pub(crate) path: usize,
}

#[derive(Debug, Default)]
pub(crate) struct WarningSigns {
    /// Each path that the item or a child had and now lacks, and whether it held more than null.
    pub(crate) lost: Vec<(PathId, bool)>,
    /// How many children came, by scope.
    pub(crate) added_children: SmallVec<[(usize, u64); 2]>,
    pub(crate) respellings: Vec<Respelling>,
    /// Whether the only item there is has none of its old members, as an error object would.
    pub(crate) shares_no_member: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct Respelling {
    pub(crate) field: String,
    pub(crate) old: String,
    pub(crate) new: String,
    pub(crate) likeness: Likeness,
}

impl WarningSigns {
    pub(crate) fn is_empty(&self) -> bool {
        self.lost.is_empty() && self.respellings.is_empty() && !self.shares_no_member
    }

    #[inline]
    pub(super) fn note_lost_paths(&mut self, old: &View<'_>, new: &View<'_>) {
        for (number, path) in new.scope.paths.iter().enumerate() {
            if new.presence(path) == Presence::Absent
                && let had @ (Presence::Null | Presence::Value) = old.presence(path)
            {
                self.lost.push((
                    PathId {
                        scope: new.scope.number,
                        path: number,
                    },
                    had == Presence::Value,
                ));
            }
        }
    }

    #[inline]
    pub(super) fn note_added_child(&mut self, scope: &Scope, roots: Sides<'_, '_>) {
        if roots.old.is_none() {
            return;
        }
        match self
            .added_children
            .binary_search_by_key(&scope.number, |&(number, _)| number)
        {
            Ok(place) => self.added_children[place].1 += 1,
            Err(place) => self.added_children.insert(place, (scope.number, 1)),
        }
    }

    pub(super) fn note_members(&mut self, old: &View<'_>, new: &View<'_>) {
        if matches!(old.scope.identity, Identity::Single) {
            let names = old
                .item
                .node
                .members()
                .filter(|(_, value)| value.kind() != Kind::Null);
            let names: foldhash::HashSet<_> = names.map(|(name, _)| name).collect();
            let mut members = new.item.node.members().peekable();
            self.shares_no_member = !names.is_empty()
                && members.peek().is_some()
                && members.all(|(name, _)| !names.contains(&name));
        }
    }

    /// Looks at the mapped fields, and at the others whose change could reach an event.
    pub(super) fn note_respellings(
        &mut self,
        old: &View<'_>,
        new: &View<'_>,
        encoding: &'static Encoding,
    ) {
        let are_cells = new.item.style.cells_are_text;
        // Only a table goes through a spreadsheet, but any text can be read in the wrong encoding.
        let is_ascii = |view: &View<'_>| {
            let json = view.item.node.raw();
            json.is_ascii() && !json.contains("\\u")
        };
        if !are_cells && (is_ascii(old) || is_ascii(new)) {
            return;
        }
        let scope = new.scope;
        let mut note = |field: &str, old: &Datum<'_>, new: &Datum<'_>| {
            let mut respelt = |old: &str, new: &str| {
                let likeness = likeness(old, new, are_cells, encoding)?;
                Some(Respelling {
                    field: field.to_owned(),
                    old: old.into(),
                    new: new.into(),
                    likeness,
                })
            };
            let found = match (old, new) {
                // The item was known from JSON.
                (Datum::Source(number), _) if are_cells && number.kind() == Kind::Number => old
                    .text()
                    .zip(new.as_str())
                    .and_then(|(old, new)| respelt(&old, &new)),
                (Datum::Source(old), Datum::Source(new)) => find_in_texts(*old, *new, &mut respelt),
                _ => old
                    .as_str()
                    .zip(new.as_str())
                    .and_then(|(old, new)| respelt(&old, &new)),
            };
            if found.is_some() && !self.respellings.iter().any(|noted| noted.field == field) {
                self.respellings.extend(found);
            }
        };
        let columns = scope
            .watched
            .iter()
            .map(|&field| (scope.fields.name(field), Slot::Field(field)));
        let mapped = scope
            .mapped
            .iter()
            .map(|(name, &slot)| (name.as_str(), Slot::Mapped(slot)));
        for (name, slot) in columns.chain(mapped) {
            if let (Some(old), Some(new)) = (old.slot(slot), new.slot(slot)) {
                note(name, old, new);
            }
        }
        if scope.watches_all {
            let cells: foldhash::HashMap<_, _> = old.item.node.members().collect();
            for (name, cell) in new.item.node.members() {
                if let Some(&was) = cells
                    .get(&name)
                    .filter(|was| was.raw() != cell.raw() && !new.is_mapped_over(&name))
                {
                    note(
                        scope.view_name(&name, new.item.style),
                        &Datum::Source(was),
                        &Datum::Source(cell),
                    );
                }
            }
        }
    }
}

/// Tries each pair of differing texts that stand at the same place in two values.
fn find_in_texts<T>(
    old: Node<'_>,
    new: Node<'_>,
    find: &mut impl FnMut(&str, &str) -> Option<T>,
) -> Option<T> {
    match old.kind() {
        _ if old.raw_bytes() == new.raw_bytes() => None,
        Kind::String => find(&old.as_str()?, &new.as_str()?),
        Kind::List => old
            .elements()
            .zip(new.elements())
            .find_map(|(old, new)| find_in_texts(old, new, find)),
        Kind::Object => old
            .pairs()
            .zip(new.pairs())
            .find_map(|((_, old), (_, new))| find_in_texts(old, new, find)),
        _ => None,
    }
}

/// Whether `row` is `old` with its last cell cut short.
pub(super) fn is_beginning_of(row: Item<'_>, old: Item<'_>, ends_with_quote: bool) -> bool {
    let old: foldhash::HashMap<_, _> = old.node.members().collect();
    let cells: Vec<_> = row.node.members().collect();
    let Some(((name, last), others)) = cells.split_last() else {
        return false;
    };
    let whole = old
        .get(name)
        .and_then(|cell| cell.as_str())
        .unwrap_or_default();
    let lost = whole
        .strip_prefix(&*last.as_str().unwrap_or_default())
        .unwrap_or_default();
    // A closing quote shows that the cell is whole, unless it was the first of a doubled pair.
    !lost.is_empty()
        && (!ends_with_quote || lost.starts_with('"'))
        && others
            .iter()
            .all(|(name, cell)| old.get(name).is_some_and(|&was| same_nodes(was, *cell)))
}

//! Which members of the source a capture reads, and so cannot `omit`.

use cdl_expr::Segment;
use cdl_syntax::{Diagnostic, Span};
use foldhash::HashMap;

use super::settings::MAX_OMIT_SEGMENTS;
use super::{Block, Plan, Scope, Slot, Use, Which};
use crate::error::quote;
use crate::item::names::same_column;
use crate::item::spell_path;

/// A path from the source item. Lists are passed through, as `omit` does.
type Path = Vec<String>;

/// Where in the source item a scope's names lead.
struct Origins<'a> {
    scope: &'a Scope,
    /// The scope's own path, unless a map has made it.
    own: Option<Path>,
    /// For each mapped slot, the path that it only copies.
    copied: Vec<Option<Path>>,
}

impl<'a> Origins<'a> {
    fn new(scope: &'a Scope, own: Option<Path>) -> Self {
        let mut origins = Origins {
            scope,
            own,
            copied: Vec::new(),
        };
        for copied in scope.copies() {
            let origin = copied.and_then(|(slot, path)| origins.path(slot, path.iter().cloned()));
            origins.copied.push(origin);
        }
        origins
    }

    fn path(&self, slot: Slot, rest: impl Iterator<Item = String>) -> Option<Path> {
        let (start, name) = match slot {
            Slot::Field(field) => (
                self.own.as_ref()?,
                Some(self.scope.fields.name(field).to_owned()),
            ),
            Slot::Mapped(slot) => (self.copied[slot].as_ref()?, None),
        };
        Some(
            start
                .iter()
                .cloned()
                .chain(name)
                .chain(rest)
                .take(MAX_OMIT_SEGMENTS)
                .collect(),
        )
    }

    fn of_use(&self, used: &Use) -> Option<(Path, Span)> {
        let members = used.rest.iter().filter_map(|(segment, _)| match segment {
            Segment::Member(name) => Some(name.to_string()),
            _ => None,
        });
        Some((self.path(used.slot, members)?, used.span))
    }
}

/// Each path that the capture spells, and the origins of the root and of each block. `rules` is the
/// scope of the settings that read an item.
fn reads<'a>(
    [root, rules]: [&'a Scope; 2],
    blocks: &'a [Block],
) -> (Vec<(Path, Span)>, Vec<Origins<'a>>) {
    let [root, rules] = [root, rules].map(|scope| Origins::new(scope, Some(Path::new())));
    let mut reads = Vec::new();
    for origins in [&root, &rules] {
        let own = origins
            .scope
            .uses
            .iter()
            .filter(|used| used.of != Which::Parent);
        reads.extend(own.filter_map(|used| origins.of_use(used)));
    }
    let mut scopes = vec![root];
    for block in blocks {
        let parent = &scopes[block.parent];
        let path = match block.slot {
            Some(slot) => parent.path(slot, block.path.rest.iter().cloned()),
            None => parent.own.clone(),
        };
        let own = Origins::new(&block.scope, path);
        reads.extend(block.scope.uses.iter().filter_map(|used| match used.of {
            Which::Parent => parent.of_use(used),
            Which::Root => scopes[0].of_use(used),
            Which::Current | Which::Previous => own.of_use(used),
        }));
        scopes.push(own);
    }
    (reads, scopes)
}

impl Plan {
    /// Keeps those of `paths` that could be omitted with no change to anything that it reads.
    pub(crate) fn keep_unread(&self, paths: &mut Vec<Path>) {
        let (rules, blocks) = (&self.0.rules.item, &self.0.blocks);
        let (spelt, scopes) = reads([self.root(), rules], blocks);
        let mut read: HashMap<Path, usize> = HashMap::default();
        let mut add = |path: Option<Path>| path.map(|path| *read.entry(path).or_default() += 1);
        spelt.into_iter().for_each(|(path, _)| _ = add(Some(path)));
        add(rules.is_read_whole.then(Path::new));
        for origins in scopes.iter().filter(|it| it.scope.is_read_whole) {
            add(origins.own.clone());
        }
        for block in blocks {
            let parent = &scopes[block.parent];
            for &slot in block.scope.inherited.iter().flatten() {
                add(parent.path(slot, std::iter::empty()));
            }
            if block.slot.is_none() && !block.has_named_members() {
                add(parent.own.clone());
            }
        }
        // A block's own path reads only what its lines do.
        for (block, origins) in blocks.iter().zip(&scopes[1..]) {
            if block.slot.is_some()
                && block.has_named_members()
                && let Some(count) = origins.own.as_ref().and_then(|own| read.get_mut(own))
            {
                *count = count.saturating_sub(1);
            }
        }
        let overlap = |a: &Path, b: &Path| a.iter().zip(b).all(|(a, b)| same_column(a, b));
        paths.retain(|path| {
            let is_inside = |other: &Path| path.len() > other.len();
            !(read.iter())
                .any(|(other, &count)| overlap(path, other) && (count > 0 || !is_inside(other)))
        });
    }
}

/// In a `table`, names ignore case.
pub(super) fn check(
    omitted: &[Path],
    is_table: bool,
    [root, rules]: [&Scope; 2],
    blocks: &[Block],
) -> Vec<Diagnostic> {
    if omitted.is_empty() {
        return Vec::new();
    }
    let (reads, _) = reads([root, rules], blocks);
    let is_same = |(a, b): (&String, &String)| a == b || is_table && same_column(a, b);
    let errors = reads.into_iter().filter_map(|(read, span)| {
        let holds = |path: &&Path| path.len() <= read.len() && path.iter().zip(&read).all(is_same);
        let path = quote(&spell_path(omitted.iter().find(holds)?));
        let message = format!("{path} is omitted, so it cannot be read");
        let error = Diagnostic::error("capture.omitted", span, message);
        Some(error.with_hint("take it out of `omit`, or do without it"))
    });
    errors.collect()
}

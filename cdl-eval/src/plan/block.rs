//! The compiled form of a `children` or `nested` block.

use cdl_syntax::{Diagnostic, Span, ast};
use foldhash::HashMap;

use super::compile::{Compiler, key_definition};
use super::segments::names;
use super::{Base, Scope, Slot, Step, ValueSource, Which};
use crate::error::quote;
use crate::item::{FieldPath, Identity};

#[derive(Debug)]
pub(crate) struct Block {
    pub(crate) path: FieldPath,
    /// Where in the parent's view the path starts. `None` is the whole view.
    pub(crate) slot: Option<Slot>,
    /// The [number](Scope::number) of the scope that it stands in.
    pub(crate) parent: usize,
    /// Tells it from the other blocks there. A record that holds children back stores it.
    pub(crate) label: String,
    pub(crate) scope: Scope,
}

impl Block {
    /// Whether its children are only keyed and never evaluated, where events are withheld.
    pub(crate) fn is_inert(&self) -> bool {
        !self.scope.can_fail() && self.scope.blocks.is_empty()
    }

    /// Whether its lines name the members of what stands at its path, or of each element there.
    pub(super) fn has_named_members(&self) -> bool {
        matches!(self.scope.identity, Identity::Fields(_) | Identity::Single)
    }

    /// Whether its children are a part of the parent's source, whatever the map does.
    pub(crate) fn is_in_source(&self, parent: &Scope) -> bool {
        match self.slot {
            Some(slot) => matches!(slot, Slot::Field(_)),
            None => parent.steps.is_empty(),
        }
    }
}

impl Compiler<'_> {
    /// Compiles the blocks of the current scope, and gives them with all those inside them.
    pub(super) fn blocks<'b>(
        &mut self,
        written: impl Iterator<Item = &'b ast::Scope>,
    ) -> Vec<Block> {
        let (mut blocks, mut uses) = (Vec::new(), HashMap::<String, usize>::default());
        for written in written {
            let index = self.scope.number + blocks.len();
            let (mut block, inside) = self.block(written, index + 1);
            let count = uses.entry(block.label.clone()).or_default();
            *count += 1;
            block.label += &format!(" #{count}");
            self.scope.blocks.push(index);
            blocks.push(block);
            blocks.extend(inside);
        }
        blocks
    }

    fn block(&mut self, block: &ast::Scope, number: usize) -> (Block, Vec<Block>) {
        let path = FieldPath::new(names(&block.path.segments));
        let slot = (!block.path.segments.is_empty()).then(|| self.scope.slot(&path.name));
        if let Some(slot) = slot {
            let base = Base::Name {
                of: Which::Current,
                slot,
                inherits: false,
            };
            self.note_path(&base, &block.path.segments);
        }
        if let Some(Slot::Mapped(mapped)) = slot {
            self.check_mapped_block(&path.name, mapped, block.path.span);
        }
        let (scope, inside) = self.nested(|compiler| {
            compiler.scope.number = number;
            match &block.kind {
                ast::ScopeKind::Children(identity) => compiler.identify(identity),
                ast::ScopeKind::Nested => {}
                _ => compiler.unknown_form(block.path.span, ()),
            }
            compiler.map(block.map.iter().flat_map(|map| &map.operations));
            block
                .appends
                .iter()
                .for_each(|append| compiler.append(append));
            compiler.blocks(block.scopes.iter().map(|inner| &inner.value))
        });
        let label = format!("{} by {}", path.spelt, key_definition(&scope.identity));
        let parent = self.scope.number;
        (
            Block {
                path,
                slot,
                parent,
                label,
                scope,
            },
            inside,
        )
    }

    /// Warns where a block may have been meant to read the source's field, which the map hides.
    fn check_mapped_block(&mut self, name: &str, slot: usize, span: Span) {
        let is_scalar = match self.scope.step_of(slot) {
            Step::Copy(
                ValueSource::Template(_)
                | ValueSource::Read {
                    base: Base::Constant(_),
                    ..
                },
            )
            | Step::Translate { .. } => true,
            Step::Copy(_) | Step::Split { .. } => false,
        };
        let is_split_part = matches!(self.scope.step_of(slot), Step::Split { targets, .. } if targets.iter().all(Option::is_none));
        if is_scalar || is_split_part || self.scope.fields.contains(name) {
            let message = format!(
                "`map` overwrites {}, so this block reads the mapped value",
                quote(name)
            );
            let warning = Diagnostic::warning("capture.overwritten_block", span, message);
            self.diagnostics.push(warning.with_hint(
                "give the mapped value another name, and have the block read the one that you mean",
            ));
        }
    }
}

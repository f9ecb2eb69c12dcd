//! Compares the children of `children` and `nested` blocks, and holds back the bad ones alone.

use cdl_expr::json::{self, Document, Node};
use foldhash::HashSet;

use super::collection::{Collection, Holder};
use super::{Comparer, Failure, Sides, Subject, View};
use crate::Error;
use crate::error::quote;
use crate::item::{Datum, Identity, Item, same_nodes, text_of};
use crate::plan::{Block, Scope};
use crate::problem::Flaw;
use crate::state::extras::{Extras, HeldChildren, HeldInside};

/// What is known of a child from before.
#[derive(Clone, Copy)]
enum Before<'a> {
    Absent,
    /// It was there, but not in a form that can be compared.
    Unknown,
    Known(Node<'a>),
}

/// All that stands above some children.
#[derive(Clone, Copy)]
pub(super) struct Lineage<'f, 'a> {
    subject: Subject<'f>,
    pub(super) parents: Sides<'a, 'a>,
    pub(super) roots: Sides<'a, 'a>,
    /// Whether all that maps may read above the parent is unchanged.
    same_footing: bool,
}

impl<'f, 'a> Lineage<'f, 'a> {
    pub(super) fn of_item(subject: Subject<'f>, item: Sides<'a, 'a>) -> Self {
        Lineage {
            subject,
            parents: item,
            roots: item,
            same_footing: true,
        }
    }
}

/// One block of one item, child or nested object.
#[derive(Clone, Copy)]
struct Family<'f, 'a> {
    lineage: Lineage<'f, 'a>,
    block: &'a Block,
    /// Whether all that maps may read above the children is unchanged.
    same_footing: bool,
    /// What was held inside each child.
    held_inside: Option<&'f HeldInside>,
}

impl<'f> Family<'f, '_> {
    fn held_inside(self, key: &str) -> Option<&'f Extras> {
        self.held_inside?.get(key)
    }
}

impl Comparer<'_> {
    /// `extras` say what was held in the parent. What is held now goes to the notes.
    pub(super) fn blocks<'a>(
        &mut self,
        lineage: Lineage<'a, 'a>,
        extras: &Extras,
    ) -> Result<(), Failure> {
        let Lineage {
            subject, parents, ..
        } = lineage;
        let indexes = parents.latest().map_or(&[][..], |view| &view.scope.blocks);
        indexes.iter().try_for_each(|&index| {
            let block = &subject.setup.plan.0.blocks[index];
            let both = parents.old.zip(parents.new);
            let family = Family {
                lineage,
                block,
                same_footing: lineage.same_footing
                    && both.is_some_and(|(old, new)| same_footing(&block.scope, old, new)),
                held_inside: extras.inside.as_ref().and_then(|it| it.get(&block.label)),
            };
            let was_held = extras.children.as_ref().and_then(|it| it.get(&block.label));
            self.block(family, was_held)
                .map_err(|failure| failure.within(|| block_place(block)))
        })
    }

    fn block(
        &mut self,
        family: Family<'_, '_>,
        was_held: Option<&HeldChildren>,
    ) -> Result<(), Failure> {
        let Family {
            lineage,
            block,
            same_footing,
            ..
        } = family;
        let scope = &block.scope;
        let read = |parent: Option<_>| {
            parent.map_or(Ok(Datum::Null), |view| {
                Holder::datum(lineage.subject, view, block)
            })
        };
        let (old, new) = (read(lineage.parents.old), read(lineage.parents.new)?);
        let (is_comparable, old) = (old.is_ok(), old.unwrap_or(Datum::Null));
        // Equal sources give equal views, except that a child which spells out a null no longer
        // inherits that field from its parent. That is not a change in the source.
        if same_footing && was_held.is_none() && family.held_inside.is_none() && old.same(&new) {
            return Ok(());
        }

        let (old_holder, new_holder) = (Holder::of(old), Holder::of(new));
        let (mut old_room, mut new_room) = (None, None);
        let last_good = was_held.map_or(Ok(Vec::new()), last_good)?;
        // Not as a pair, which would copy them.
        let mut old = Collection::default();
        let mut new = Collection::default();
        old.fill(&scope.identity, old_holder.node(&mut old_room), self.setup)?;
        new.fill(&scope.identity, new_holder.node(&mut new_room), self.setup)?;
        // At a baseline, sound keys are all that most children are asked for.
        let is_first_sight = lineage.roots.old.is_none() && was_held.is_none();
        if self.is_silent && is_first_sight && block.is_inert() && new.is_sound() {
            return Ok(());
        }
        let in_old_source = old.list.len();
        for (key, document) in &last_good {
            match old.place(key) {
                Some(place) => old.list[place].1 = Some(document.root()),
                None => old.push(key.as_str().into(), document.root()),
            }
        }
        let held_as = |key: &str| was_held.and_then(|held| held.get(key));
        let before = |key: &str, place: Option<usize>| match (
            place.map(|place| old.list[place].1),
            held_as(key),
        ) {
            (_, Some(None)) => Before::Absent,
            (Some(Some(node)), _) => Before::Known(node),
            (None, _) if is_comparable => Before::Absent,
            _ => Before::Unknown,
        };

        let (mut held, mut has_invalid, mut stayed) = (Vec::new(), false, 0);
        for (_, message) in &new.keyless {
            self.hold(
                block,
                Failure::Invalid(Flaw::data(message).at(scope.key_span)),
            )?;
        }
        for &(ref key, node) in &new.list {
            (self.setup.context.check_interrupt()).map_err(Failure::Fatal)?;
            let place = old.place(key);
            stayed += usize::from(place.is_some());
            let (was, events) = (before(key, place), self.events.len());
            let compared = match (was, node) {
                (_, None) => Err(Failure::Invalid(
                    Flaw::data(format!(
                        "two different children have the key {}",
                        quote(key)
                    ))
                    .at(scope.key_span),
                )),
                (Before::Known(old), Some(node))
                    if same_footing
                        && family.held_inside(key).is_none()
                        && same_nodes(old, node) =>
                {
                    match held_as(key) {
                        Some(_) => {
                            self.quietly(|comparer| comparer.child(family, key, None, Some(node)))
                        }
                        None => Ok(()),
                    }
                }
                (Before::Known(old), node) => self.child(family, key, Some(old), node),
                (Before::Absent, node) => {
                    self.notes.signs.note_added_child(scope, lineage.roots);
                    self.child(family, key, None, node)
                }
                (Before::Unknown, node) => {
                    self.quietly(|comparer| comparer.child(family, key, None, node))
                }
            };
            if let Err(failure) = compared {
                self.hold(block, failure)?;
                has_invalid = true;
                self.events.truncate(events);
                self.keep_inside(family, key);
                let last_good = match was {
                    Before::Known(old) => Some(Some(old)),
                    Before::Absent if !self.is_silent => Some(None),
                    // It is not to be `added` when it is mended.
                    _ => node.map(Some),
                };
                held.extend(
                    last_good.map(|node| (key.to_string(), node.map(|node| node.raw().to_owned()))),
                );
            }
        }

        // A new keyless child may be a known one that has lost its key.
        let has_keyless = !new.keyless.is_empty();
        let is_in_doubt = has_keyless && has_new_keyless(&old, &new);
        let gone = (old.list.iter().enumerate()).filter(|(_, (key, _))| new.place(key).is_none());
        for (place, (key, _)) in gone.take(old.list.len() - stayed) {
            match before(key, Some(place)) {
                Before::Known(node) if is_in_doubt || has_keyless && place >= in_old_source => {
                    held.push((key.to_string(), Some(node.raw().to_owned())));
                    self.keep_inside(family, key);
                }
                Before::Known(node) => self.child(family, key, Some(node), None)?,
                _ => {}
            }
        }
        if has_keyless || has_invalid {
            let children = self.notes.extras.children.get_or_insert_default();
            children.insert(block.label.clone(), held.into_iter().collect());
        }
        Ok(())
    }

    /// A child that stays as it was keeps what was held inside it.
    fn keep_inside(&mut self, family: Family<'_, '_>, key: &str) {
        if let Some(extras) = family.held_inside(key) {
            self.note_inside(family.block, key, extras.clone());
        }
    }

    fn note_inside(&mut self, block: &Block, key: &str, extras: Extras) {
        let inside = self.notes.extras.inside.get_or_insert_default();
        inside
            .entry(block.label.clone())
            .or_default()
            .insert(key.to_owned(), extras);
    }

    /// Notes a bad child, if the capture holds such children and it has not spoilt the whole item.
    fn hold(&mut self, block: &Block, failure: Failure) -> Result<(), Failure> {
        match failure {
            Failure::Invalid(message) if self.setup.reading.hold => {
                self.notes
                    .problems
                    .push(message.after(&format!("{}: ", block_place(block))));
                Ok(())
            }
            failure => Err(failure),
        }
    }

    fn child(
        &mut self,
        family: Family<'_, '_>,
        key: &str,
        old: Option<Node<'_>>,
        new: Option<Node<'_>>,
    ) -> Result<(), Failure> {
        let Family { lineage, block, .. } = family;
        let Lineage {
            subject, parents, ..
        } = lineage;
        let scope = &block.scope;
        if self.is_silent && block.is_inert() {
            return Ok(());
        }
        self.setup
            .context
            .check_interrupt()
            .map_err(Failure::Fatal)?;
        let mut compare = || {
            let mut old = child_view(scope, parents.old.zip(old), key);
            let mut new = child_view(scope, parents.new.zip(new), key);
            for view in old.iter_mut().chain(&mut new) {
                view.run_map(subject)?;
            }
            let sides = Sides {
                old: old.as_ref(),
                new: new.as_ref(),
            };
            match (sides.old, sides.new) {
                (_, None) => {
                    self.inner_blocks(family, key, sides)?;
                    return self.appends(subject, sides, Some(lineage));
                }
                (Some(old), Some(new)) => {
                    self.notes.signs.note_lost_paths(old, new);
                    if !old.equals(new) {
                        self.appends(subject, sides, Some(lineage))?;
                    }
                }
                (None, _) => self.appends(subject, sides, Some(lineage))?,
            }
            self.inner_blocks(family, key, sides)
        };
        compare().map_err(|failure| match child_place(scope, key) {
            Some(place) => failure.within(|| place),
            None => failure,
        })
    }

    #[inline]
    fn inner_blocks<'a>(
        &mut self,
        family: Family<'a, 'a>,
        key: &str,
        child: Sides<'a, 'a>,
    ) -> Result<(), Failure> {
        let block = family.block;
        if block.scope.blocks.is_empty() {
            return Ok(());
        }
        let lineage = Lineage {
            parents: child,
            same_footing: family.same_footing,
            ..family.lineage
        };
        let (outer, problems) = (
            std::mem::take(&mut self.notes.extras),
            self.notes.problems.len(),
        );
        let compared = self.blocks(
            lineage,
            family.held_inside(key).unwrap_or(&Extras::default()),
        );
        let held = std::mem::replace(&mut self.notes.extras, outer);
        for problem in &mut self.notes.problems[problems..] {
            let child = child_place(&block.scope, key).map(|place| place + ": ");
            let context = format!("{}: {}", block_place(block), child.unwrap_or_default());
            *problem = problem.clone().after(&context);
        }
        if held.holds_something() {
            self.note_inside(block, key, held);
        }
        compared
    }
}

/// The held children that have ever been good, as they last were.
fn last_good(held: &HeldChildren) -> Result<Vec<(&String, Document<'_>)>, Failure> {
    let parsed = held.iter().filter_map(|(key, text)| {
        Some(json::parse(text.as_ref()?, usize::MAX).map(|document| (key, document)))
    });
    (parsed.collect::<Result<_, _>>())
        .map_err(|_| Failure::Fatal(Error::damaged_state("a held child is unreadable")))
}

fn block_place(block: &Block) -> String {
    format!("in {}", quote(&block.path.spelt))
}

/// A nested object needs none.
fn child_place(scope: &Scope, key: &str) -> Option<String> {
    (!matches!(scope.identity, Identity::Single)).then(|| format!("child {}", quote(key)))
}

fn child_view<'a>(
    scope: &'a Scope,
    child: Option<(&'a View<'a>, Node<'a>)>,
    key: &'a str,
) -> Option<View<'a>> {
    child.map(|(parent, node)| parent.child(scope, Item::json(node), key))
}

/// Whether all that the maps in a block may read of their parent is unchanged.
fn same_footing(scope: &Scope, old: &View<'_>, new: &View<'_>) -> bool {
    scope
        .map_reads_of_parent
        .iter()
        .all(|read| read.and_then(|slot| old.same_slot(new, slot)) == Some(true))
}

fn has_new_keyless(old: &Collection<'_>, new: &Collection<'_>) -> bool {
    let text = |(node, _): &(Node<'_>, String)| text_of(&node.to_value()).into_owned();
    let known: HashSet<String> = old.keyless.iter().map(text).collect();
    new.keyless.len() > old.keyless.len()
        || new
            .keyless
            .iter()
            .any(|child| !known.contains(&text(child)))
}

//! An item as triggers and mappings see it: its own fields, and the mapped ones.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use cdl_expr::Segment;
use cdl_expr::json::{Kind, Node};
use cdl_expr::{Map, Value};
use memchr::memmem::Finder;

use super::frame::forgive;
use super::{Failure, Frame, Subject};
use crate::item::{Datum, Difference, Item, same_nodes, same_objects, set_path};
use crate::plan::{Scope, Slot, SourcePath, SplitTarget, Step};
use crate::{Context, Error};

/// Trouble in a new item makes it invalid. Trouble in an old one never blocks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Age {
    Old,
    New,
}

/// In order of the evidence that a path is there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Presence {
    /// The path leads through each item of a list, and there is none.
    NoItems,
    /// Also an empty cell.
    Absent,
    /// An explicit null, at the path or on the way to it.
    Null,
    Value,
}

#[derive(Debug)]
pub(crate) struct View<'a> {
    pub(super) scope: &'a Scope,
    pub(super) item: Item<'a>,
    pub(super) age: Age,
    /// A child's key.
    pub(super) member: &'a str,
    /// The view that this one is built on.
    pub(super) parent: Option<&'a View<'a>>,
    /// The scope's fields, where `None` is one that the item lacks. Then its mapped values, where
    /// `None` is one that failed, which only an old view can hold.
    slots: Vec<Option<Datum<'a>>>,
    /// The large parts of the item that expressions have read, by where their text starts.
    converted: RefCell<Vec<(*const u8, Value)>>,
    /// The whole view, once something has read it.
    whole: OnceCell<Rc<Value>>,
}

impl<'a> View<'a> {
    /// A view on which the map has not run yet.
    pub(crate) fn root(scope: &'a Scope, item: Item<'a>, age: Age) -> Self {
        View {
            scope,
            item,
            age,
            member: "",
            parent: None,
            slots: scope.fields.pick(item, scope.slot_names.len()),
            converted: RefCell::default(),
            whole: OnceCell::new(),
        }
    }

    pub(crate) fn child(&'a self, scope: &'a Scope, item: Item<'a>, member: &'a str) -> Self {
        View {
            member,
            parent: Some(self),
            ..View::root(scope, item, self.age)
        }
    }

    /// This view, and then each one that it is built on.
    pub(super) fn levels(&self) -> impl Iterator<Item = &View<'a>> {
        std::iter::successors(Some(self), |view| view.parent)
    }

    #[inline(always)]
    pub(super) fn mapped(mut self, subject: Subject<'_>) -> Result<Self, Failure> {
        self.run_map(subject).map(|()| self)
    }

    /// Runs the map. Only a new view can fail.
    pub(super) fn run_map(&mut self, subject: Subject<'_>) -> Result<(), Failure> {
        for (number, step) in self.scope.steps.iter().enumerate() {
            let (Step::Copy(source) | Step::Translate { source, .. } | Step::Split { source, .. }) =
                step;
            let input = match Frame::of(subject, self).value(source) {
                Ok(input) => Some(input),
                Err(Failure::InOldItem) => None,
                Err(failure) => return Err(failure.at(self.scope.step_spans[number])),
            };
            // What a later step reads as `$` includes this one.
            self.whole.take();
            match step {
                Step::Copy(_) => self.slots.push(input),
                Step::Translate {
                    table, fallback, ..
                } => self.slots.push(input.map(|input| {
                    let translated = input
                        .text()
                        .and_then(|text| table.get(&*text).or(fallback.as_ref()));
                    translated.map_or(input, Datum::from)
                })),
                Step::Split {
                    separator, targets, ..
                } => self.split(subject, input, separator, targets)?,
            }
        }
        Ok(())
    }

    /// An `input` that failed makes all the targets fail.
    #[inline(always)]
    fn split(
        &mut self,
        subject: Subject<'_>,
        input: Option<Datum<'a>>,
        separator: &Finder<'_>,
        targets: &[SplitTarget],
    ) -> Result<(), Failure> {
        let lent = input.as_ref().and_then(Datum::lent_str);
        let text = lent.map(Cow::from).or_else(|| input.as_ref()?.text());
        let length = text.as_ref().map_or(0, |text| text.len());
        forgive(Frame::of(subject, self).charge(Some(length)), ())?;
        let mut next = text.as_deref().map(|text| (text, 0));
        for (target, number) in targets.iter().zip(1..) {
            let part = next.take().map_or(Datum::Null, |(text, start)| {
                let found = (number < targets.len())
                    .then(|| separator.find(&text.as_bytes()[start..]))
                    .flatten();
                next = found.map(|length| (text, start + length + separator.needle().len()));
                let range = start..found.map_or(text.len(), |length| start + length);
                match lent {
                    Some(text) => Datum::Text(text[range].trim()),
                    None => Value::from(text[range].trim()).into(),
                }
            });
            let value = match target {
                _ if input.is_none() => None,
                None => Some(part),
                Some((slot, path)) => self.with_member(*slot, path, part),
            };
            self.slots.push(value);
        }
        Ok(())
    }

    /// What is in a slot, with `value` at a path inside it.
    fn with_member(&self, slot: Slot, path: &[String], value: Datum<'_>) -> Option<Datum<'a>> {
        let mut object = self.get(slot).ok()?.clone().into_value();
        set_path(&mut object, path, value.into_value());
        Some(object.into())
    }

    #[inline(always)]
    pub(super) fn slot(&self, slot: Slot) -> Option<&Datum<'a>> {
        match slot {
            Slot::Field(field) => self.slots[field].as_ref(),
            Slot::Mapped(slot) => self.mapped_values()[slot].as_ref(),
        }
    }

    #[inline]
    fn mapped_values(&self) -> &[Option<Datum<'a>>] {
        &self.slots[self.scope.fields.len()..]
    }

    /// A field that the item lacks is null.
    #[inline]
    pub(super) fn get(&self, slot: Slot) -> Result<&Datum<'a>, Failure> {
        match (self.slot(slot), slot) {
            (Some(datum), _) => Ok(datum),
            (None, Slot::Field(_)) => Ok(&Datum::Null),
            (None, Slot::Mapped(_)) => Err(Failure::InOldItem),
        }
    }

    /// Looks for a name here, and then in each view around this one.
    #[inline]
    pub(super) fn holder_of(&self, mut slot: Slot) -> (&View<'a>, Slot) {
        let mut view = self;
        while view.slot(slot).is_none()
            && let Some(outer) = view.parent.zip(view.scope.in_parent(slot))
        {
            (view, slot) = outer;
        }
        (view, slot)
    }

    /// Whether a mapped value failed.
    pub(super) fn has_gaps(&self) -> bool {
        self.mapped_values().iter().any(Option::is_none)
    }

    /// The whole view, with null for any value that failed. A scalar stays a scalar.
    pub(super) fn whole(&self) -> Datum<'a> {
        let Item { node, style } = self.item;
        if node.kind() != Kind::Object
            || self.mapped_values().is_empty() && !style.names_ignore_case
        {
            return Datum::Source(node);
        }
        let build = || {
            let mut map = Map::new();
            for (name, value) in node.members() {
                map.insert(self.scope.view_name(&name, style), value.to_value());
            }
            for (name, value) in self.scope.slot_names.iter().zip(self.mapped_values()) {
                map.insert(name.as_str(), value.clone().map(Datum::into_value));
            }
            Rc::new(map.into())
        };
        Datum::Computed(Rc::clone(self.whole.get_or_init(build)))
    }

    #[inline]
    fn field(&self, field: usize) -> Option<Node<'a>> {
        match self.slots[field] {
            Some(Datum::Source(node)) => Some(node),
            _ => None,
        }
    }

    /// Whether the node is this item or one of its named fields.
    pub(super) fn owns(&self, node: Node<'_>) -> bool {
        let fields = (0..self.scope.fields.len()).filter_map(|field| self.field(field));
        let mut own = fields.chain([self.item.node]);
        own.any(|own| std::ptr::eq(own.raw(), node.raw()))
    }

    /// The value of a node that it [owns](Self::owns).
    pub(super) fn converted(&self, node: Node<'_>, context: &Context) -> Result<Value, Error> {
        let (mut converted, start) = (self.converted.borrow_mut(), node.raw().as_ptr());
        if let Some((_, value)) = converted.iter().find(|(other, _)| *other == start) {
            return Ok(value.clone());
        }
        let value = node.to_value_until(&mut || context.check_interrupt())?;
        converted.push((start, value.clone()));
        Ok(value)
    }

    /// What the source has at a path.
    #[inline(always)]
    pub(super) fn presence(&self, path: &SourcePath) -> Presence {
        match (self.field(path.field), &path.rest[..]) {
            (node, []) => self.presence_of(node),
            (node, rest) => self.presence_under(node, rest),
        }
    }

    fn presence_under(&self, mut node: Option<Node<'_>>, path: &[Segment]) -> Presence {
        for (at, segment) in path.iter().enumerate() {
            let Some(holder) = node.filter(|node| node.kind() != Kind::Null) else {
                if node.is_some() && path[at..].contains(&Segment::Any) {
                    return Presence::NoItems;
                }
                break;
            };
            node = match *segment {
                Segment::Member(ref name) => holder.get(name),
                Segment::Index(index) if holder.kind() == Kind::List => {
                    let from_start = match index {
                        0.. => index,
                        _ => index + holder.elements().count() as i64,
                    };
                    let element = usize::try_from(from_start)
                        .ok()
                        .and_then(|at| holder.elements().nth(at));
                    // A list that is too short is data, as `[]` is.
                    if element.is_none() {
                        return Presence::Null;
                    }
                    element
                }
                Segment::Any if holder.kind() == Kind::List => {
                    return self.presence_among(holder.elements(), &path[at + 1..]);
                }
                Segment::Any if holder.kind() == Kind::Object => {
                    let values = holder.pairs().map(|(_, value)| value);
                    return self.presence_among(values, &path[at + 1..]);
                }
                // What else an index finds, as in text, is not watched.
                _ => break,
            };
        }
        self.presence_of(node)
    }

    #[inline(always)]
    fn presence_of(&self, node: Option<Node<'_>>) -> Presence {
        match node.map(Node::kind) {
            None => Presence::Absent,
            Some(Kind::Null) if self.item.style.cells_are_text => Presence::Absent,
            Some(Kind::Null) => Presence::Null,
            Some(_) => Presence::Value,
        }
    }

    /// The most that any of `items` has.
    fn presence_among<'n>(
        &self,
        items: impl Iterator<Item = Node<'n>>,
        path: &[Segment],
    ) -> Presence {
        let mut most = Presence::NoItems;
        for item in items {
            most = most.max(self.presence_under(Some(item), path));
            if most == Presence::Value {
                break;
            }
        }
        most
    }

    /// `None` where a value failed, so that nothing is known.
    pub(super) fn same_slot(&self, other: &View<'_>, slot: Slot) -> Option<bool> {
        Some(self.get(slot).ok()?.same(other.get(slot).ok()?))
    }

    pub(super) fn is_mapped_over(&self, member: &str) -> bool {
        self.scope
            .mapped
            .contains_key(self.scope.view_name(member, self.item.style))
    }

    /// Whether a difference between two source items is sure to be one between their views.
    pub(super) fn shows(&self, difference: Difference<'_>) -> bool {
        matches!(difference, Difference::InMember(name)
            if name.as_str().is_some_and(|name| !self.is_mapped_over(&name)))
    }

    pub(super) fn equals(&self, other: &View<'_>) -> bool {
        let (a, b) = (self.item.node, other.item.node);
        self.scope
            .mapped
            .values()
            .all(|&slot| self.same_slot(other, Slot::Mapped(slot)) != Some(false))
            && match (a.kind(), b.kind()) {
                (Kind::Object, Kind::Object) => {
                    same_objects(a, b, &|member| self.is_mapped_over(member))
                }
                _ => same_nodes(a, b),
            }
    }
}

//! What a value may be, as far as the capture proves it and a sample shows it.

use std::collections::BTreeMap;
use std::rc::Rc;

use cdl_expr::{Schema, Type, Value};

use super::profile::{Kinds, Profile};
use super::sample::Profiles;
use crate::Plan;
use crate::item::Identity;
use crate::plan::{Base, Expression, Scope, Slot, Step, ValueSource, Which};

#[derive(Debug, Clone)]
pub(super) struct Outline<'s> {
    pub(super) kinds: Kinds,
    /// The only values that it can have, null aside.
    pub(super) choices: Option<Rc<[Value]>>,
    /// What the sample has there, if it is a value of the source.
    pub(super) profile: Option<&'s Profile>,
}

impl From<Kinds> for Outline<'_> {
    fn from(kinds: Kinds) -> Self {
        Outline {
            kinds,
            choices: None,
            profile: None,
        }
    }
}

impl<'s> Outline<'s> {
    /// A value that the sample has. Any may be missing next time.
    pub(super) fn seen(profile: Option<&'s Profile>) -> Self {
        match profile.filter(|profile| !profile.is_blank()) {
            Some(profile) => Outline {
                profile: Some(profile),
                ..(profile.kinds | Kinds::NULL).into()
            },
            None => Kinds::ANY.into(),
        }
    }

    fn one_of<'v>(values: impl IntoIterator<Item = &'v Value>) -> Self {
        let (mut kinds, mut choices) = (Kinds::NONE, BTreeMap::new());
        for value in values {
            kinds = kinds
                | match value {
                    Value::Null => Kinds::NULL,
                    Value::Bool(_) => Kinds::BOOL,
                    Value::Number(_) => Kinds::NUMBER,
                    _ => Kinds::STRING,
                };
            if !value.is_null() {
                choices.insert(value.to_json(), value.clone());
            }
        }
        Outline {
            choices: Some(choices.into_values().collect()),
            ..kinds.into()
        }
    }

    /// Adds values that are no lists or objects.
    fn or(self, kinds: Kinds) -> Self {
        Outline {
            kinds: self.kinds | kinds,
            choices: self.choices.filter(|_| kinds.but_null() == Kinds::NONE),
            profile: self.profile,
        }
    }

    fn or_null_if(self, condition: bool) -> Self {
        self.or(if condition { Kinds::NULL } else { Kinds::NONE })
    }

    fn member(self, name: &str) -> Self {
        match self.kinds.meets(Kinds::OBJECT) {
            true => Outline::seen(self.profile.and_then(|profile| profile.member(name))),
            // One that is not there today may come.
            false if self.profile.is_some() => Kinds::ANY.into(),
            false => Kinds::NULL.into(),
        }
    }
}

/// The outlines of a scope's view.
pub(super) struct View<'s> {
    pub(super) scope: &'s Scope,
    /// The scope's items in the sample, if it has any.
    pub(super) items: Option<&'s Profile>,
    pub(super) parent: Option<&'s View<'s>>,
    pub(super) mapped: Vec<Outline<'s>>,
    /// Whether the capture itself says that the items are CSV rows.
    is_csv: bool,
}

impl<'s> View<'s> {
    /// Shows `visit` this view, and then that of each block under it.
    pub(super) fn walk(
        &self,
        plan: &Plan,
        sample: Option<&Profiles>,
        visit: &mut dyn FnMut(&View<'_>),
    ) {
        visit(self);
        for &index in &self.scope.blocks {
            let children = sample.map(|sample| &sample.blocks[index]);
            View::new(&plan.0.blocks[index].scope, children, Some(self), false)
                .walk(plan, sample, visit);
        }
    }

    pub(super) fn new(
        scope: &'s Scope,
        items: Option<&'s Profile>,
        parent: Option<&'s View<'s>>,
        is_csv: bool,
    ) -> Self {
        let mut view = View {
            scope,
            items: items.filter(|items| !items.is_blank()),
            parent,
            mapped: Vec::new(),
            is_csv,
        };
        scope.steps.iter().for_each(|step| view.run(step));
        view
    }

    fn run(&mut self, step: &Step) {
        match step {
            Step::Copy(source) => {
                let outline = self.source(source, &[]).or_null_if(self.can_fail());
                self.mapped.push(outline);
            }
            Step::Translate {
                source,
                table,
                fallback,
            } => {
                let given = Outline::one_of(table.values().chain(fallback)).or(Kinds::NULL);
                let outline = match fallback {
                    Some(_) => given,
                    None => self.source(source, &[]).or(given.kinds),
                };
                self.mapped.push(outline);
            }
            Step::Split { targets, .. } => {
                let kinds = targets.iter().map(|inside| match inside {
                    Some(_) => Kinds::OBJECT | Kinds::NULL,
                    None => Kinds::STRING | Kinds::NULL,
                });
                self.mapped.extend(kinds.map(Outline::from));
            }
        }
    }

    /// Whether a mapped value may fail in a remembered item, where it then reads as null.
    fn can_fail(&self) -> bool {
        self.scope.map_can_fail || self.parent.is_some_and(View::can_fail)
    }

    /// `properties` are the outlines of the event's earlier mappings.
    pub(super) fn source(&self, source: &ValueSource, properties: &[Outline<'s>]) -> Outline<'s> {
        match source {
            ValueSource::Read { base, path } => path
                .iter()
                .fold(self.base(base, properties), |outline, name| {
                    outline.member(name)
                }),
            ValueSource::Template(parts) => Outline::from(Kinds::STRING).or_null_if(
                parts
                    .iter()
                    .any(|part| matches!(part, ValueSource::Expression(_))),
            ),
            // One that fails on a remembered item gives null.
            ValueSource::Expression(expression) => {
                (self.result(expression, properties) | Kinds::NULL).into()
            }
        }
    }

    fn base(&self, base: &Base, properties: &[Outline<'s>]) -> Outline<'s> {
        match base {
            Base::Constant(value) => Outline::one_of([value]),
            Base::Name { of, slot, inherits } => self
                .which(*of)
                .name(*slot, *inherits)
                .or_null_if(*of == Which::Previous),
            Base::Whole(of) => self.which(*of).whole().or_null_if(*of == Which::Previous),
            Base::Member { .. } | Base::Key => Kinds::STRING.into(),
            Base::SourceId => (Kinds::STRING | Kinds::NULL).into(),
            Base::Occurred => Kinds::TIMESTAMP.into(),
            Base::Host(_) | Base::Header(_) => Kinds::ANY.into(),
            Base::Property(mappings) => match &mappings[..] {
                [(mapping, inside)] if inside.is_empty() => properties[*mapping].clone(),
                _ => Kinds::OBJECT.into(),
            },
        }
    }

    pub(super) fn which(&self, which: Which) -> &Self {
        let outer = match which {
            Which::Current | Which::Previous => None,
            Which::Parent => self.parent,
            Which::Root => self.levels().last(),
        };
        outer.unwrap_or(self)
    }

    /// This view, and then each one around it.
    pub(super) fn levels(&self) -> impl Iterator<Item = &Self> + Clone {
        std::iter::successors(Some(self), |view| view.parent)
    }

    /// Each view in which a name may be found, in turn, with its slot there.
    pub(super) fn places(&self, slot: Slot, inherits: bool) -> impl Iterator<Item = (&Self, Slot)> {
        std::iter::successors(Some((self, slot)), move |&(view, slot)| {
            view.parent
                .zip(view.scope.in_parent(slot))
                .filter(|_| inherits)
        })
    }

    /// What the sample has in a source field.
    pub(super) fn field(&self, field: usize) -> Option<&'s Profile> {
        self.items?.member(self.scope.fields.name(field))
    }

    /// Whether the sample has items, none of which has this in its view.
    pub(super) fn lacks(&self, slot: Slot) -> bool {
        matches!(slot, Slot::Field(field) if self.items.is_some() && self.field(field).is_none())
    }

    pub(super) fn name(&self, slot: Slot, inherits: bool) -> Outline<'s> {
        let field = match slot {
            Slot::Mapped(slot) => return self.mapped[slot].clone(),
            Slot::Field(field) => field,
        };
        let own = match self.is_csv {
            true => (Kinds::STRING | Kinds::NULL).into(),
            false => Outline::seen(self.field(field)),
        };
        if self.is_key(field) {
            return match own.kinds {
                Kinds::ANY => Kinds::STRING | Kinds::NUMBER,
                kinds => kinds.but_null(),
            }
            .into();
        }
        let mut outer = self.places(slot, inherits).skip(1);
        match outer.find(|(view, slot)| !view.lacks(*slot)) {
            Some((outer, slot)) => {
                let inherited = outer.name(slot, true);
                match self.lacks(Slot::Field(field)) {
                    true => inherited.or(Kinds::NULL),
                    false => (own.kinds | inherited.kinds).into(),
                }
            }
            _ => own,
        }
    }

    fn is_key(&self, field: usize) -> bool {
        let name = self.scope.fields.name(field);
        matches!(&self.scope.identity, Identity::Fields(parts)
            if parts.iter().any(|part| part.name == name && part.rest.is_empty()))
    }

    fn whole(&self) -> Outline<'s> {
        let seen = Outline::seen(self.items);
        let kinds = match (&self.scope.identity, self.items) {
            (Identity::Fields(_) | Identity::Single | Identity::SourceId, _) => Kinds::OBJECT,
            (Identity::Itself, None) => Kinds::STRING | Kinds::NUMBER,
            _ => seen.kinds.but_null(),
        };
        Outline {
            // A map changes the members, and a capture respells the columns that it names.
            profile: self
                .items
                .filter(|items| self.scope.steps.is_empty() && !items.is_rows()),
            ..kinds.into()
        }
    }

    /// The kinds of an expression's result, null aside.
    fn result(&self, expression: &Expression, properties: &[Outline<'s>]) -> Kinds {
        let infer = |type_of: &dyn Fn(&Base) -> Type| {
            let inferred = expression.program.check(&bindings(expression, type_of));
            Some(inferred.ok()?.of_type)
        };
        let known = |base: &Base| match self.base(base, properties).kinds.but_null() {
            Kinds::BOOL => Type::Bool,
            Kinds::INT => Type::Int,
            Kinds::NUMBER => Type::Float,
            Kinds::STRING => Type::String,
            Kinds::TIMESTAMP => Type::Timestamp,
            Kinds::DURATION => Type::Duration,
            _ => Type::Json,
        };
        match infer(&known).or_else(|| infer(&|_| Type::Json)) {
            Some(Type::Bool) => Kinds::BOOL,
            Some(Type::Int) => Kinds::INT,
            Some(Type::Float) => Kinds::NUMBER,
            Some(Type::String | Type::Enum(_)) => Kinds::STRING,
            Some(Type::Timestamp) => Kinds::TIMESTAMP,
            Some(Type::Duration) => Kinds::DURATION,
            Some(Type::List(_)) => Kinds::LIST,
            Some(Type::File | Type::Map(_) | Type::Object(_)) => Kinds::OBJECT,
            _ => Kinds::ANY,
        }
    }
}

/// A field for each name, and for each `$` source one whose own fields are the members read.
fn bindings(expression: &Expression, type_of: &dyn Fn(&Base) -> Type) -> Schema {
    let (mut sources, mut wholes) = (BTreeMap::new(), Vec::new());
    for (input, base) in expression.program.inputs().iter().zip(&expression.inputs) {
        let root = input.root.as_str();
        match &input.member {
            Some(member) => {
                let source = sources.remove(root).unwrap_or_else(|| Schema::new(root));
                sources.insert(root, source.field(member, type_of(base)));
            }
            None => wholes.push((root, type_of(base))),
        }
    }
    let sources = sources
        .into_iter()
        .map(|(root, source)| (root, source.into()));
    sources
        .chain(wholes)
        .fold(Schema::new("bindings"), |all, (root, of_type)| {
            all.field(root, of_type)
        })
}

//! All that a check knows of a value.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::error::Result;
use crate::kinds::Kinds;
use crate::limits::{Budget, SLOT};
use crate::print::name_or_string;
use crate::{Field, Schema, Text, Type};

/// The set of values that an expression may give. Unlike a [`Type`], it can mix types and null.
#[derive(Clone, Default)]
pub(crate) struct Shape {
    /// Whether it is `json`. Its kinds are then none, so that no rule objects to it.
    pub(super) unknown: bool,
    pub(super) kinds: Kinds,
    /// How many lists and maps nest in it.
    pub(super) depth: u32,
    /// The only strings it can be, if it is a declared enum.
    pub(super) choices: Option<Rc<Vec<Text>>>,
    /// Present if it may be a list.
    items: Option<Rc<Shape>>,
    /// Present if it may be a map.
    pub(super) members: Option<Rc<Members>>,
}

pub(super) struct Members {
    pub(super) fields: BTreeMap<Text, Shape>,
    /// The values under any other key, if there can be one.
    pub(super) rest: Option<Shape>,
    /// The schema or `file` that this was made from.
    pub(super) declared: Option<Type>,
}

impl Members {
    pub(super) fn values(&self) -> impl Iterator<Item = &Shape> {
        self.fields.values().chain(&self.rest)
    }

    /// The schema of a map literal, named as in `{id: int, note?: string}`.
    fn to_schema(&self, budget: &mut Budget<'_>) -> Result<Schema> {
        let (mut fields, mut written) = (Vec::new(), Vec::new());
        for (name, shape) in &self.fields {
            let of_type = shape.to_type(budget)?;
            // In a union of maps, a `json` member may be absent.
            let is_optional = shape.may_be_null() || shape.unknown;
            let mark = if is_optional && of_type != Type::Json {
                "?"
            } else {
                ""
            };
            let text = format!("{}{mark}: {of_type}", name_or_string(name));
            budget.charge(size_of::<Field>() + 3 * text.len())?;
            written.push(text);
            fields.push((name, of_type, is_optional));
        }
        let mut schema = Schema::new(&format!("{{{}}}", written.join(", ")));
        for (name, of_type, is_optional) in fields {
            schema = match is_optional {
                true => schema.optional(name, of_type),
                false => schema.field(name, of_type),
            };
        }
        Ok(schema)
    }
}

impl Shape {
    pub(super) fn unknown() -> Self {
        Self {
            unknown: true,
            ..Self::default()
        }
    }

    /// Any value of these kinds.
    pub(super) fn of(kinds: Kinds) -> Self {
        if kinds == Kinds::ANY {
            return Self::unknown();
        }
        Self {
            kinds,
            items: kinds.meets(Kinds::LIST).then(|| Self::unknown().into()),
            members: kinds.meets(Kinds::MAP).then(|| {
                Members {
                    fields: BTreeMap::new(),
                    rest: Some(Self::unknown()),
                    declared: None,
                }
                .into()
            }),
            ..Self::default()
        }
    }

    pub(super) fn list(items: Self) -> Self {
        Self {
            kinds: Kinds::LIST,
            depth: items.depth + 1,
            items: Some(items.into()),
            ..Self::default()
        }
    }

    pub(super) fn map(
        fields: BTreeMap<Text, Self>,
        rest: Option<Self>,
        declared: Option<Type>,
    ) -> Self {
        let members = Members {
            fields,
            rest,
            declared,
        };
        let depth = members.values().map(|value| value.depth).max().unwrap_or(0) + 1;
        Self {
            kinds: Kinds::MAP,
            depth,
            members: Some(members.into()),
            ..Self::default()
        }
    }

    pub(super) fn of_type(declared: &Type) -> Self {
        match declared {
            Type::String => Self::of(Kinds::STRING),
            Type::Int => Self::of(Kinds::INT),
            // It may be an int, but every rule that takes a float takes an int too.
            Type::Float => Self::of(Kinds::FLOAT),
            Type::Bool => Self::of(Kinds::BOOL),
            Type::Timestamp => Self::of(Kinds::TIMESTAMP),
            Type::Duration => Self::of(Kinds::DURATION),
            Type::Json => Self::unknown(),
            Type::File => Self::map(
                [("uri".into(), Self::of(Kinds::STRING))].into(),
                Some(Self::unknown()),
                Some(Type::File),
            ),
            Type::Enum(members) => Self {
                choices: Some(members.clone().into()),
                ..Self::of(Kinds::STRING)
            },
            Type::List(item) => Self::list(Self::of_type(item)),
            Type::Map(value) => Self::map(BTreeMap::new(), Some(Self::of_type(value)), None),
            Type::Object(schema) => Self::of_schema(schema),
        }
    }

    fn of_schema(schema: &Schema) -> Self {
        let fields = schema
            .fields()
            .map(|(name, field)| (name.into(), Self::of_field(field)));
        let rest = schema.is_open().then(Self::unknown);
        Self::map(fields.collect(), rest, Some(schema.clone().into()))
    }

    pub(super) fn of_field(field: &Field) -> Self {
        Self::of_type(field.of_type()).or_null_if(field.is_optional())
    }

    pub(super) fn may_be_null(&self) -> bool {
        self.kinds.meets(Kinds::NULL)
    }

    pub(super) fn or_null_if(self, condition: bool) -> Self {
        if condition && !self.unknown {
            Self {
                kinds: self.kinds.or(Kinds::NULL),
                ..self
            }
        } else {
            self
        }
    }

    pub(super) fn not_null(self) -> Self {
        Self {
            kinds: self.kinds.without(Kinds::NULL),
            ..self
        }
    }

    pub(super) fn not_list(self) -> Self {
        Self {
            kinds: self.kinds.without(Kinds::LIST),
            items: None,
            ..self
        }
    }

    pub(super) fn any_string(self) -> Self {
        Self {
            choices: None,
            ..self
        }
    }

    /// The items that it has when it is a list.
    pub(super) fn items(&self) -> Self {
        self.items.as_deref().cloned().unwrap_or(Self {
            unknown: self.unknown,
            ..Self::default()
        })
    }

    /// The values that any of `shapes` may be.
    pub(super) fn union(shapes: &[&Self], budget: &mut Budget<'_>) -> Result<Self> {
        budget.charge_each(shapes.len(), 2 * SLOT)?;
        if let [only] = shapes {
            return Ok((*only).clone());
        }
        if shapes.iter().any(|shape| shape.unknown) {
            return Ok(Self::unknown());
        }
        let items: Vec<_> = shapes
            .iter()
            .filter_map(|shape| shape.items.as_deref())
            .collect();
        let members: Vec<_> = shapes
            .iter()
            .filter_map(|shape| shape.members.as_ref())
            .collect();
        let items = if items.is_empty() {
            None
        } else {
            Some(Self::union(&items, budget)?.into())
        };
        let members = union_of_members(&members, budget)?;
        Ok(Self {
            items,
            members,
            ..Self::union_of_scalars(shapes)
        })
    }

    fn union_of_scalars(shapes: &[&Self]) -> Self {
        let mut choices = shapes
            .iter()
            .filter(|shape| shape.kinds.meets(Kinds::STRING))
            .map(|shape| &shape.choices);
        let first = choices.next().cloned().flatten();
        Self {
            kinds: shapes
                .iter()
                .fold(Kinds::NONE, |kinds, shape| kinds.or(shape.kinds)),
            depth: shapes.iter().map(|shape| shape.depth).max().unwrap_or(0),
            choices: first.filter(|first| {
                choices.all(|other| other.as_ref().is_some_and(|other| Rc::ptr_eq(other, first)))
            }),
            ..Self::default()
        }
    }

    /// The narrowest type that holds all its values but null.
    pub(super) fn to_type(&self, budget: &mut Budget<'_>) -> Result<Type> {
        // Only `json` can say that an item may be null.
        let inner = |shape: Self, budget: &mut Budget<'_>| {
            if shape.may_be_null() {
                Ok(Type::Json)
            } else {
                shape.to_type(budget)
            }
        };
        Ok(
            match (self.kinds.without(Kinds::NULL), self.members.as_deref()) {
                (Kinds::BOOL, _) => Type::Bool,
                (Kinds::INT, _) => Type::Int,
                (Kinds::FLOAT | Kinds::NUMBER, _) => Type::Float,
                (Kinds::STRING, _) => self
                    .choices
                    .as_deref()
                    .cloned()
                    .map_or(Type::String, Type::Enum),
                (Kinds::TIMESTAMP, _) => Type::Timestamp,
                (Kinds::DURATION, _) => Type::Duration,
                (Kinds::LIST, _) => Type::list(inner(self.items(), budget)?),
                (
                    Kinds::MAP,
                    Some(Members {
                        declared: Some(declared),
                        ..
                    }),
                ) => declared.clone(),
                (Kinds::MAP, Some(members)) if members.rest.is_none() => {
                    members.to_schema(budget)?.into()
                }
                (Kinds::MAP, Some(members)) => Type::map(inner(
                    Self::union(&members.values().collect::<Vec<_>>(), budget)?,
                    budget,
                )?),
                _ => Type::Json,
            },
        )
    }
}

fn union_of_members(maps: &[&Rc<Members>], budget: &mut Budget<'_>) -> Result<Option<Rc<Members>>> {
    let Some(&first) = maps.first() else {
        return Ok(None);
    };
    if maps.iter().all(|map| {
        Rc::ptr_eq(map, first) || map.declared.is_some() && map.declared == first.declared
    }) {
        return Ok(Some(Rc::clone(first)));
    }
    let rests: Vec<_> = maps.iter().filter_map(|map| map.rest.as_ref()).collect();
    let rest = if rests.is_empty() {
        None
    } else {
        Some(Shape::union(&rests, budget)?)
    };
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for (name, shape) in maps.iter().flat_map(|map| &map.fields) {
        by_name.entry(name).or_default().push(shape);
    }
    let mut fields = BTreeMap::new();
    for (name, mut shapes) in by_name {
        let some_lack_it = shapes.len() < maps.len();
        shapes.extend(rest.as_ref().filter(|_| some_lack_it));
        fields.insert(
            name.clone(),
            Shape::union(&shapes, budget)?.or_null_if(some_lack_it),
        );
    }
    Ok(Some(
        Members {
            fields,
            rest,
            declared: None,
        }
        .into(),
    ))
}

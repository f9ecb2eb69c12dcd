//! Named objects with declared fields.

use std::sync::Arc;

use cdl_regex::Regex;
use indexmap::IndexMap;

use crate::error::Result;
use crate::limits::Budget;
use crate::pattern::compile_regex;
use crate::source::SourceText;
use crate::watch::Watch;
use crate::{Limits, Text, Type};

/// A named object type: these fields and, unless it is [open](Self::open), no others. It is
/// cheap to clone.
///
/// It also describes the bindings of a check, with a field for each name.
///
/// ```
/// use cdl_expr::{Field, Schema, Type, Value};
///
/// let invoice = Schema::new("Invoice")
///     .field("id", Field::matching(r"^INV-\d+$")?)
///     .field("due", Type::Timestamp)
///     .optional("note", Type::String);
///
/// let mismatches = Type::from(invoice).decode_json(r#"{"id": "7", "nte": ""}"#).unwrap_err();
/// let paths: Vec<_> = mismatches.iter().map(|mismatch| mismatch.path_text()).collect();
/// assert_eq!(paths, ["id", "nte", "due"]);
/// # Ok::<(), cdl_expr::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Schema {
    name: Text,
    fields: Arc<IndexMap<Text, Field>>,
    is_open: bool,
}

impl Schema {
    /// A schema with no fields yet.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            fields: Arc::default(),
            is_open: false,
        }
    }

    /// Adds a field that must be there, in place of any other of that name.
    #[must_use]
    pub fn field(mut self, name: &str, field: impl Into<Field>) -> Self {
        Arc::make_mut(&mut self.fields).insert(name.into(), field.into());
        self
    }

    /// Adds a field that may be absent or null.
    #[must_use]
    pub fn optional(self, name: &str, field: impl Into<Field>) -> Self {
        self.field(
            name,
            Field {
                optional: true,
                ..field.into()
            },
        )
    }

    /// Lets it have other members too, of any type. To a check, they are `json`.
    #[must_use]
    pub fn open(mut self) -> Self {
        self.is_open = true;
        self
    }

    /// Whether it may have members that it does not declare.
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// The schema's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The field called `name`.
    pub fn get(&self, name: &str) -> Option<&Field> {
        self.fields.get(name)
    }

    /// The fields, in the order of declaration.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &Field)> {
        self.fields
            .iter()
            .map(|(name, field)| (name.as_str(), field))
    }
}

/// What a schema asks of one member. A [`Type`] or a [`Schema`] converts to it.
#[derive(Debug, Clone)]
pub struct Field {
    of_type: Type,
    optional: bool,
    pub(super) pattern: Option<Regex>,
}

impl Field {
    /// A string field in which `pattern` must match somewhere. The pattern is not an expression's
    /// string, so its backslashes are written once.
    pub fn matching(pattern: &str) -> Result<Self> {
        let regex = compile_regex(
            pattern,
            0,
            &mut Budget::to_compile(&Limits::default(), Watch::default()),
        )
        .map_err(|error| error.within(&SourceText::new(None, pattern)))?;
        Ok(Self {
            pattern: Some(regex),
            ..Type::String.into()
        })
    }

    /// The type of the member's value.
    pub fn of_type(&self) -> &Type {
        &self.of_type
    }

    /// Whether the member may be absent or null.
    pub fn is_optional(&self) -> bool {
        self.optional
    }

    /// The pattern that the member must match.
    pub fn pattern(&self) -> Option<&str> {
        self.pattern.as_ref().map(Regex::as_str)
    }
}

impl<T: Into<Type>> From<T> for Field {
    fn from(of_type: T) -> Self {
        Self {
            of_type: of_type.into(),
            optional: false,
            pattern: None,
        }
    }
}

impl PartialEq for Field {
    fn eq(&self, other: &Self) -> bool {
        (&self.of_type, self.optional, self.pattern())
            == (&other.of_type, other.optional, other.pattern())
    }
}

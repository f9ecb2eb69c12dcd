//! Type expressions and object schemas.

mod schema;
mod validate;

use std::fmt;

pub use schema::{Field, Schema};
pub use validate::Mismatch;

use crate::Text;
use crate::print::string_literal;

/// A type. It displays as a canonical type expression, with a schema as its name.
///
/// ```
/// use cdl_expr::{Type, Value};
///
/// let statuses = Type::parse(r#"list[ enum["open","paid"] ]"#)?;
/// assert_eq!(statuses.to_string(), "list[enum['open', 'paid']]");
///
/// let mismatches = statuses.validate(&Value::from_json(r#"["open", 3]"#)?).unwrap_err();
/// assert_eq!(mismatches.to_string(), "[1]: expected enum['open', 'paid'], found an int");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Type {
    /// `string`
    String,
    /// `int`: a number without fraction or exponent that fits 64 bits.
    Int,
    /// `float`: any number in the range of a 64-bit float, an int included.
    Float,
    /// `bool`
    Bool,
    /// `timestamp`
    Timestamp,
    /// `duration`
    Duration,
    /// `file`: a map with a string `uri`, and any other members.
    File,
    /// `json`: any value, null included. It passes every check.
    Json,
    /// `enum['a', 'b']`: one of these distinct strings.
    Enum(Vec<Text>),
    /// `list[T]`
    List(Box<Type>),
    /// `map[string, T]`
    Map(Box<Type>),
    /// A map with the fields of a schema. A host builds it; no type expression spells it.
    Object(Schema),
}

impl Type {
    /// `list[item]`
    pub fn list(item: impl Into<Self>) -> Self {
        Self::List(Box::new(item.into()))
    }

    /// `map[string, value]`
    pub fn map(value: impl Into<Self>) -> Self {
        Self::Map(Box::new(value.into()))
    }
}

impl From<Schema> for Type {
    fn from(schema: Schema) -> Self {
        Self::Object(schema)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::String => f.write_str("string"),
            Self::Int => f.write_str("int"),
            Self::Float => f.write_str("float"),
            Self::Bool => f.write_str("bool"),
            Self::Timestamp => f.write_str("timestamp"),
            Self::Duration => f.write_str("duration"),
            Self::File => f.write_str("file"),
            Self::Json => f.write_str("json"),
            Self::Enum(members) => {
                f.write_str("enum[")?;
                for (at, member) in members.iter().enumerate() {
                    f.write_str(if at == 0 { "" } else { ", " })?;
                    string_literal(f, member)?;
                }
                f.write_str("]")
            }
            Self::List(item) => write!(f, "list[{item}]"),
            Self::Map(value) => write!(f, "map[string, {value}]"),
            Self::Object(schema) => f.write_str(schema.name()),
        }
    }
}

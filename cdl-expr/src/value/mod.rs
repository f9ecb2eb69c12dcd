//! The data that captures and expressions share.

mod decimal;
mod digits;
mod map;
mod number;
mod text;
mod write;

use std::borrow::Cow;
use std::sync::Arc;

use cdl_time::{Duration, Timestamp};

pub(crate) use decimal::{Decimal, PRECISION, count_digits, power_of_ten};
pub use map::Map;
pub use number::{Number, ParseNumberError};
pub use text::Text;
pub use write::write_json_string;
pub(crate) use write::{append, write_json_escaped};

/// Any value. It is three words long, and cloning it never copies a long string, list or map.
///
/// `==` is the language's: deep, by exact numeric value, ignoring the order of a map's entries.
///
/// ```
/// use cdl_expr::{Map, Value};
///
/// let invoice = Value::from(Map::from_iter([("status", "paid")]));
/// assert_eq!(invoice.get("status").and_then(Value::as_str), Some("paid"));
/// assert_eq!(invoice.type_name(), "map");
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Value {
    /// No value.
    #[default]
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// An int or a float.
    Number(Number),
    /// Unicode text.
    String(Text),
    /// An instant, in whole milliseconds.
    Timestamp(Timestamp),
    /// A length of time, in whole milliseconds.
    Duration(Duration),
    /// Values in order.
    List(Arc<[Value]>),
    /// Values by name, in insertion order.
    Map(Arc<Map>),
}

impl Value {
    /// The name of the value's type: `null`, `bool`, `int`, `float`, `string`, `timestamp`,
    /// `duration`, `list` or `map`.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "bool",
            Self::Number(number) if number.is_int() => "int",
            Self::Number(_) => "float",
            Self::String(_) => "string",
            Self::Timestamp(_) => "timestamp",
            Self::Duration(_) => "duration",
            Self::List(_) => "list",
            Self::Map(_) => "map",
        }
    }

    /// Whether this is null.
    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// The bool, if this is one.
    #[inline]
    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(truth) = self {
            Some(*truth)
        } else {
            None
        }
    }

    /// The number, if this is one.
    #[inline]
    pub fn as_number(&self) -> Option<&Number> {
        if let Self::Number(number) = self {
            Some(number)
        } else {
            None
        }
    }

    /// The int, if this is one that fits 64 bits.
    #[inline]
    pub fn as_i64(&self) -> Option<i64> {
        self.as_number()?.as_i64()
    }

    /// The nearest float, if this is a number in the range of floats.
    #[inline]
    pub fn as_f64(&self) -> Option<f64> {
        self.as_number()?.as_f64()
    }

    /// The string, if this is one.
    #[inline]
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self {
            Some(text)
        } else {
            None
        }
    }

    /// The items, if this is a list.
    #[inline]
    pub fn as_list(&self) -> Option<&[Value]> {
        if let Self::List(items) = self {
            Some(items)
        } else {
            None
        }
    }

    /// The map, if this is one.
    #[inline]
    pub fn as_map(&self) -> Option<&Map> {
        if let Self::Map(map) = self {
            Some(map)
        } else {
            None
        }
    }

    /// The member called `name`, if this is a map that has one.
    #[inline]
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.as_map()?.get(name)
    }

    /// The map, to change in place. Any other value is first replaced by an empty map, and a map
    /// that a clone shares is first copied, one level deep.
    pub fn make_map(&mut self) -> &mut Map {
        match self {
            Self::Map(map) => Arc::make_mut(map),
            _ => {
                *self = Map::new().into();
                self.make_map()
            }
        }
    }
}

macro_rules! from {
    ($($source:ty => $variant:ident,)*) => {$(
        impl From<$source> for Value {
            #[inline]
            fn from(source: $source) -> Self {
                Self::$variant(source.into())
            }
        }
    )*};
}

from! {
    bool => Bool,
    Number => Number,
    &str => String,
    String => String,
    Cow<'_, str> => String,
    Text => String,
    Timestamp => Timestamp,
    Duration => Duration,
    Vec<Value> => List,
    Map => Map,
}

/// `None` is null.
impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(option: Option<T>) -> Self {
        option.map_or(Self::Null, Into::into)
    }
}

/// Collects a list.
impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

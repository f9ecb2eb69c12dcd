//! Sets of types of value: what a filter takes, or what an expression may give.

use std::fmt;

use crate::Value;

/// A set of the nine types of value. It displays as `an int or a float`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Kinds(u16);

const NAMES: [&str; 9] = [
    "a bool",
    "an int",
    "a float",
    "a string",
    "a timestamp",
    "a duration",
    "a list",
    "a map",
    "null",
];

impl Kinds {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const BOOL: Self = Self(1);
    pub(crate) const INT: Self = Self(1 << 1);
    pub(crate) const FLOAT: Self = Self(1 << 2);
    pub(crate) const STRING: Self = Self(1 << 3);
    pub(crate) const TIMESTAMP: Self = Self(1 << 4);
    pub(crate) const DURATION: Self = Self(1 << 5);
    pub(crate) const LIST: Self = Self(1 << 6);
    pub(crate) const MAP: Self = Self(1 << 7);
    pub(crate) const NULL: Self = Self(1 << 8);

    pub(crate) const NUMBER: Self = Self::INT.or(Self::FLOAT);
    /// What has a form as text.
    pub(crate) const SCALAR: Self = Self::ANY.without(Self::LIST.or(Self::MAP).or(Self::NULL));
    pub(crate) const ANY: Self = Self((1 << NAMES.len()) - 1);

    /// The families within which values have an order.
    pub(crate) const ORDERED: [Self; 4] =
        [Self::NUMBER, Self::STRING, Self::TIMESTAMP, Self::DURATION];

    /// The families within which values add up.
    pub(crate) const SUMMED: [Self; 2] = [Self::NUMBER, Self::DURATION];

    #[inline]
    pub(crate) fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::NULL,
            Value::Bool(_) => Self::BOOL,
            Value::Number(number) if number.is_int() => Self::INT,
            Value::Number(_) => Self::FLOAT,
            Value::String(_) => Self::STRING,
            Value::Timestamp(_) => Self::TIMESTAMP,
            Value::Duration(_) => Self::DURATION,
            Value::List(_) => Self::LIST,
            Value::Map(_) => Self::MAP,
        }
    }

    pub(crate) const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// Whether the sets share a type.
    #[inline]
    pub(crate) fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub(crate) fn is_within(self, other: Self) -> bool {
        self.without(other) == Self::NONE
    }

    /// Each type alone.
    pub(crate) fn each(self) -> impl Iterator<Item = Self> + Clone {
        (0..NAMES.len())
            .map(|bit| Self(1 << bit))
            .filter(move |one| one.meets(self))
    }

    fn names(self) -> Vec<&'static str> {
        self.each()
            .map(|one| NAMES[one.0.trailing_zeros() as usize])
            .collect()
    }

    /// The set as a signature shows it: `string/list`.
    pub(crate) fn brief(self) -> String {
        if self.or(Self::NULL) == Self::ANY {
            return "any".into();
        }
        self.names()
            .iter()
            .filter_map(|name| name.rsplit(' ').next())
            .collect::<Vec<_>>()
            .join("/")
    }
}

impl fmt::Display for Kinds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.names().as_slice() {
            [] => f.write_str("nothing"),
            [only] => f.write_str(only),
            [most @ .., last] => write!(f, "{} or {last}", most.join(", ")),
        }
    }
}

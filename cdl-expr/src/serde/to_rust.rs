//! A value as a deserializer.

use cdl_time::marks;
use serde::de::value::{
    BorrowedStrDeserializer, MapAccessDeserializer, MapDeserializer, SeqDeserializer,
};
use serde::de::{Deserializer, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;

use super::{ConversionError, NUMBER_MARK, VALUE_MARK, to_f64};
use crate::{Map, Number, Segment, Value};

type Result<T> = std::result::Result<T, ConversionError>;

/// A value inside a list or a map, whose errors get its step.
struct Inner<'de> {
    value: &'de Value,
    step: Step<'de>,
}

enum Step<'de> {
    Index(usize),
    Member(&'de str),
}

macro_rules! deserialize_inner {
    ($($method:ident($($argument:ident: $of_type:ty),*))*) => {$(
        fn $method<V: Visitor<'de>>(self, $($argument: $of_type,)* visitor: V) -> Result<V::Value> {
            self.value.$method($($argument,)* visitor).map_err(|error| {
                error.under(match self.step {
                    Step::Index(at) => Segment::Index(at as i64),
                    Step::Member(name) => Segment::Member(name.into()),
                })
            })
        }
    )*};
}

impl<'de> Deserializer<'de> for Inner<'de> {
    type Error = ConversionError;

    deserialize_inner! {
        deserialize_any() deserialize_i128() deserialize_u128() deserialize_option() deserialize_ignored_any()
        deserialize_f32() deserialize_newtype_struct(name: &'static str)
        deserialize_struct(name: &'static str, fields: &'static [&'static str])
        deserialize_enum(name: &'static str, variants: &'static [&'static str])
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f64 char str string bytes byte_buf
        unit unit_struct seq tuple tuple_struct map identifier
    }
}

impl<'de> IntoDeserializer<'de, ConversionError> for Inner<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

fn items(list: &[Value]) -> SeqDeserializer<impl Iterator<Item = Inner<'_>>, ConversionError> {
    SeqDeserializer::new(list.iter().enumerate().map(|(at, value)| {
        let step = Step::Index(at);
        Inner { value, step }
    }))
}

fn entries(
    map: &Map,
) -> MapDeserializer<'_, impl Iterator<Item = (Key<'_>, Inner<'_>)>, ConversionError> {
    MapDeserializer::new(map.iter().map(|(name, value)| {
        let step = Step::Member(name);
        (Key(name), Inner { value, step })
    }))
}

fn visit_number<'de, V: Visitor<'de>>(number: &Number, visitor: V) -> Result<V::Value> {
    match (number.as_i64(), number.as_wide_int()) {
        (Some(int), _) => visitor.visit_i64(int),
        (_, Some(int)) => visitor.visit_u64(int),
        _ => visitor.visit_f64(to_f64(number)?),
    }
}

macro_rules! deserialize_wide_ints {
    ($($method:ident => $visit:ident,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            match self.as_number().and_then(Number::as_wide_int) {
                Some(int) => visitor.$visit(int),
                None => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for &'de Value {
    type Error = ConversionError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Value::Null => visitor.visit_unit(),
            Value::Bool(truth) => visitor.visit_bool(*truth),
            Value::Number(number) => visit_number(number, visitor),
            Value::String(text) => visitor.visit_borrowed_str(text),
            Value::Timestamp(timestamp) => visitor.visit_string(timestamp.to_string()),
            Value::Duration(duration) => visitor.visit_string(duration.to_string()),
            Value::List(list) => items(list).deserialize_any(visitor),
            Value::Map(map) => entries(map).deserialize_any(visitor),
        }
    }

    deserialize_wide_ints! {
        deserialize_i128 => visit_i128,
        deserialize_u128 => visit_u128,
    }

    /// By way of a wider float, it would be rounded twice, and one that is too large be infinite.
    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let Some(text) = self.as_number().map(Number::to_string) else {
            return self.deserialize_any(visitor);
        };
        match text.parse::<f32>() {
            Ok(float) if float.is_finite() => visitor.visit_f32(float),
            _ => Err(ConversionError::new(format!(
                "{} does not fit a 32-bit float",
                crate::quote::quote(&text)
            ))),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.is_null() {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        let marked = match (name, self) {
            (VALUE_MARK, Value::Timestamp(timestamp)) => (marks::TIMESTAMP, timestamp.to_string()),
            (VALUE_MARK, Value::Duration(duration)) => (marks::DURATION, duration.to_string()),
            (VALUE_MARK, Value::Number(number)) => (NUMBER_MARK, number.to_string()),
            _ => return visitor.visit_newtype_struct(self),
        };
        let variant = MapDeserializer::new(std::iter::once(marked));
        visitor.visit_enum(MapAccessDeserializer::new(variant))
    }

    /// The times of `std::time` read themselves as seconds and nanoseconds.
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let millis = match (self, fields) {
            (Value::Duration(duration), ["secs", "nanos"]) => duration.as_millis(),
            (Value::Timestamp(timestamp), ["secs_since_epoch", "nanos_since_epoch"]) => {
                timestamp.as_millis()
            }
            _ => return self.deserialize_any(visitor),
        };
        let millis = u64::try_from(millis).map_err(|_| {
            ConversionError::new(format!("{self} is too early or too short for `std::time`"))
        })?;
        SeqDeserializer::new([millis / 1000, millis % 1000 * 1_000_000].into_iter())
            .deserialize_any(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        match self {
            Value::String(variant) => visitor.visit_enum(BorrowedStrDeserializer::new(variant)),
            Value::Map(map) if map.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(entries(map)))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f64 char str string bytes byte_buf
        unit unit_struct seq tuple tuple_struct map identifier
    }
}

impl<'de> IntoDeserializer<'de, ConversionError> for &'de Value {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// A map's key, which is also a number or a bool to a type that asks for one.
struct Key<'de>(&'de str);

macro_rules! deserialize_parsed {
    ($($method:ident => $visit:ident,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            match self.0.parse() {
                Ok(parsed) => visitor.$visit(parsed),
                Err(_) => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for Key<'de> {
    type Error = ConversionError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_borrowed_str(self.0)
    }

    deserialize_parsed! {
        deserialize_bool => visit_bool, deserialize_f32 => visit_f32, deserialize_f64 => visit_f64,
        deserialize_i8 => visit_i8, deserialize_i16 => visit_i16, deserialize_i32 => visit_i32,
        deserialize_i64 => visit_i64, deserialize_i128 => visit_i128,
        deserialize_u8 => visit_u8, deserialize_u16 => visit_u16, deserialize_u32 => visit_u32,
        deserialize_u64 => visit_u64, deserialize_u128 => visit_u128,
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_enum(BorrowedStrDeserializer::new(self.0))
    }

    forward_to_deserialize_any! {
        char str string bytes byte_buf option unit unit_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}

impl<'de> IntoDeserializer<'de, ConversionError> for Key<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

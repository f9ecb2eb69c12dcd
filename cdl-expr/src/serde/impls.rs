//! `Serialize` and `Deserialize`, for a value in any format.

use std::any::type_name;
use std::fmt;

use cdl_time::marks;
use serde::de::{self, DeserializeSeed, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor};
use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use super::from_rust::ValueSerializer;
use super::{Depth, JSON_NUMBER, NUMBER_MARK, VALUE_MARK, from_f32, from_f64, to_f64, unmark};
use crate::{ConversionError, Map, Number, Value};

/// An int of up to 128 bits stays exact, and any other number becomes the nearest float.
/// [`Value::to_json`] keeps every digit.
impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Some(int) = self.as_i64() {
            serializer.serialize_i64(int)
        } else if type_name::<S>() == type_name::<ValueSerializer>() {
            // Any other serializer would take the mark for a string.
            serializer.serialize_newtype_struct(NUMBER_MARK, &format_args!("{self}"))
        } else if type_name::<S::Error>() == type_name::<ConversionError>() {
            // Only our own serializers have this error, and each takes JSON text.
            let mut number = serializer.serialize_struct(JSON_NUMBER, 1)?;
            number.serialize_field(JSON_NUMBER, &format_args!("{self}"))?;
            number.end()
        } else if let Some(int) = self.as_wide_int() {
            serializer.serialize_u64(int)
        } else if let Some(int) = self.as_wide_int() {
            serializer.serialize_i128(int)
        } else if let Some(int) = self.as_wide_int() {
            serializer.serialize_u128(int)
        } else {
            serializer.serialize_f64(to_f64(self).map_err(ser::Error::custom)?)
        }
    }
}

impl Serialize for Map {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.keys().zip(self.values()))
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(truth) => serializer.serialize_bool(*truth),
            Self::Number(number) => number.serialize(serializer),
            Self::String(text) => serializer.serialize_str(text),
            Self::Timestamp(timestamp) => timestamp.serialize(serializer),
            Self::Duration(duration) => duration.serialize(serializer),
            Self::List(items) => serializer.collect_seq(items.iter()),
            Self::Map(map) => map.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Depth(0).deserialize(deserializer)
    }
}

impl<'de> DeserializeSeed<'de> for Depth {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        if marks::are_wanted() {
            deserializer.deserialize_newtype_struct(VALUE_MARK, self)
        } else {
            deserializer.deserialize_any(self)
        }
    }
}

macro_rules! visit_scalars {
    ($($method:ident($scalar:ty),)*) => {$(
        fn $method<E: de::Error>(self, scalar: $scalar) -> Result<Value, E> {
            Ok(scalar.into())
        }
    )*};
}

impl<'de> Visitor<'de> for Depth {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("null, a bool, a number, a string, a list or a map")
    }

    visit_scalars! {
        visit_bool(bool), visit_i64(i64), visit_i128(i128), visit_u64(u64), visit_u128(u128), visit_str(&str),
    }

    fn visit_f32<E: de::Error>(self, float: f32) -> Result<Value, E> {
        from_f32(float).map_err(E::custom)
    }

    fn visit_f64<E: de::Error>(self, float: f64) -> Result<Value, E> {
        from_f64(float).map_err(E::custom)
    }

    fn visit_unit<E: de::Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E: de::Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        self.deserialize(deserializer)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(
        self,
        deserializer: D,
    ) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }

    fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<Value, A::Error> {
        let (mark, text) = access.variant::<String>()?;
        unmark(&mark, &text.newtype_variant::<String>()?)
            .ok_or_else(|| de::Error::invalid_type(de::Unexpected::Enum, &self))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let inside = self.inside().map_err(de::Error::custom)?;
        std::iter::from_fn(|| access.next_element_seed(inside).transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut key = access.next_key::<String>()?;
        if key.as_deref() == Some(JSON_NUMBER) {
            return access
                .next_value::<String>()?
                .parse()
                .map(Value::Number)
                .map_err(de::Error::custom);
        }
        let inside = self.inside().map_err(de::Error::custom)?;
        let mut map = Map::new();
        while let Some(name) = key {
            map.insert(name, access.next_value_seed(inside)?);
            key = access.next_key()?;
        }
        Ok(map.into())
    }
}

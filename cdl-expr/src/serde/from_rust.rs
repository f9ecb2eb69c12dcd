//! A serializer that builds a value.

use serde::ser::{self, Error as _, Serialize};

use super::{ConversionError, Depth, JSON_NUMBER, JSON_TEXT, from_f32, from_f64, unmark};
use crate::kinds::Kinds;
use crate::{Map, Segment, Text, Value};

type Result<T = Value> = std::result::Result<T, ConversionError>;

#[derive(Clone, Copy)]
pub(super) struct ValueSerializer(pub(super) Depth);

impl ValueSerializer {
    /// Opens a list or a map, which for an enum's variant lies inside a map of one entry.
    fn open<T: Default>(self, variant: Option<&'static str>) -> Result<Open<T>> {
        let depth = if variant.is_some() {
            self.0.inside()?
        } else {
            self.0
        };
        Ok(Open {
            content: T::default(),
            key: None,
            variant,
            inside: Self(depth.inside()?),
        })
    }
}

macro_rules! serialize_scalars {
    ($($method:ident($scalar:ty) as $wide:ty,)*) => {$(
        fn $method(self, scalar: $scalar) -> Result {
            Ok(<$wide>::from(scalar).into())
        }
    )*};
}

impl ser::Serializer for ValueSerializer {
    type Ok = Value;
    type Error = ConversionError;
    type SerializeSeq = Open<Vec<Value>>;
    type SerializeTuple = Open<Vec<Value>>;
    type SerializeTupleStruct = Open<Vec<Value>>;
    type SerializeTupleVariant = Open<Vec<Value>>;
    type SerializeMap = Open<Map>;
    type SerializeStruct = OpenStruct;
    type SerializeStructVariant = Open<Map>;

    serialize_scalars! {
        serialize_bool(bool) as Value, serialize_char(char) as String, serialize_str(&str) as Text,
        serialize_i8(i8) as i64, serialize_i16(i16) as i64, serialize_i32(i32) as i64,
        serialize_i64(i64) as Value, serialize_i128(i128) as Value,
        serialize_u8(u8) as i64, serialize_u16(u16) as i64, serialize_u32(u32) as i64,
        serialize_u64(u64) as Value, serialize_u128(u128) as Value,
    }

    fn serialize_f32(self, float: f32) -> Result {
        from_f32(float)
    }

    fn serialize_f64(self, float: f64) -> Result {
        from_f64(float)
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result {
        self.collect_seq(bytes)
    }

    fn serialize_none(self) -> Result {
        Ok(Value::Null)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Result {
        Ok(Value::Null)
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result {
        Ok(Value::Null)
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Result {
        Ok(variant.into())
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        value: &T,
    ) -> Result {
        let value = value.serialize(self)?;
        Ok(value
            .as_str()
            .and_then(|text| unmark(name, text))
            .unwrap_or(value))
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result {
        self.collect_map([(variant, value)])
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self::SerializeSeq> {
        self.open(None)
    }

    fn serialize_tuple(self, _: usize) -> Result<Self::SerializeTuple> {
        self.open(None)
    }

    fn serialize_tuple_struct(
        self,
        _: &'static str,
        _: usize,
    ) -> Result<Self::SerializeTupleStruct> {
        self.open(None)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Self::SerializeTupleVariant> {
        self.open(Some(variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Self::SerializeMap> {
        self.open(None)
    }

    fn serialize_struct(self, name: &'static str, _: usize) -> Result<OpenStruct> {
        match name {
            JSON_NUMBER | JSON_TEXT => Ok(OpenStruct::Json(self, Value::Null)),
            _ => self.open(None).map(OpenStruct::Fields),
        }
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Self::SerializeStructVariant> {
        self.open(Some(variant))
    }
}

/// A list or a map that is being filled.
pub(super) struct Open<T> {
    content: T,
    /// A map's key that waits for its value.
    key: Option<Text>,
    variant: Option<&'static str>,
    inside: ValueSerializer,
}

impl<T: Into<Value>> Open<T> {
    fn close(self) -> Result {
        Ok(match self.variant {
            Some(variant) => Map::from_iter([(variant, self.content)]).into(),
            None => self.content.into(),
        })
    }
}

macro_rules! serialize_lists {
    ($($kind:ident::$method:ident,)*) => {$(
        impl ser::$kind for Open<Vec<Value>> {
            type Ok = Value;
            type Error = ConversionError;

            fn $method<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<()> {
                let under = |error: ConversionError| error.under(Segment::Index(self.content.len() as i64));
                item.serialize(self.inside).map_err(under).map(|item| self.content.push(item))
            }

            fn end(self) -> Result {
                self.close()
            }
        }
    )*};
}

serialize_lists! {
    SerializeSeq::serialize_element,
    SerializeTuple::serialize_element,
    SerializeTupleStruct::serialize_field,
    SerializeTupleVariant::serialize_field,
}

impl ser::SerializeMap for Open<Map> {
    type Ok = Value;
    type Error = ConversionError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        self.key = Some(match key.serialize(self.inside)? {
            Value::String(name) => name,
            Value::Timestamp(timestamp) => timestamp.to_string().into(),
            Value::Duration(duration) => duration.to_string().into(),
            scalar @ (Value::Bool(_) | Value::Number(_)) => scalar.to_json().into(),
            other => {
                return Err(ConversionError::new(format!(
                    "a map's key cannot be {}",
                    Kinds::of(&other)
                )));
            }
        });
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        let key = self
            .key
            .take()
            .ok_or_else(|| ConversionError::custom("a map's value came before its key"))?;
        match value.serialize(self.inside) {
            Ok(value) => self.content.insert(key, value),
            Err(error) => return Err(error.under(Segment::Member(key))),
        };
        Ok(())
    }

    fn end(self) -> Result {
        self.close()
    }
}

impl ser::SerializeStructVariant for Open<Map> {
    type Ok = Value;
    type Error = ConversionError;

    fn serialize_field<T: Serialize + ?Sized>(
        &mut self,
        name: &'static str,
        value: &T,
    ) -> Result<()> {
        ser::SerializeMap::serialize_entry(self, name, value)
    }

    fn end(self) -> Result {
        self.close()
    }
}

pub(super) enum OpenStruct {
    Fields(Open<Map>),
    /// One of `serde_json`'s stand-ins, whose only field is JSON text.
    Json(ValueSerializer, Value),
}

impl ser::SerializeStruct for OpenStruct {
    type Ok = Value;
    type Error = ConversionError;

    fn serialize_field<T: Serialize + ?Sized>(
        &mut self,
        name: &'static str,
        value: &T,
    ) -> Result<()> {
        match self {
            Self::Fields(open) => ser::SerializeMap::serialize_entry(open, name, value),
            Self::Json(serializer, read) => {
                let text = value.serialize(*serializer)?;
                *read = Value::from_json(text.as_str().unwrap_or_default())
                    .map_err(|error| ConversionError::custom(error.message()))?;
                Ok(())
            }
        }
    }

    fn end(self) -> Result {
        match self {
            Self::Fields(open) => open.close(),
            Self::Json(_, read) => Ok(read),
        }
    }
}

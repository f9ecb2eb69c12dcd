//! An event as a host's own type.

use cdl_expr::{ConversionError, Map, Value};
use cdl_time::marks;
use serde::de::value::StrDeserializer;
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, Error as _, MapAccess,
    VariantAccess, Visitor,
};

use crate::error::quote;
use crate::{Error, ErrorKind, Event};

type Result<T, E = ConversionError> = std::result::Result<T, E>;

impl Event {
    /// Its properties as a type of your own. An enum's variant is chosen by the event's name.
    ///
    /// A unit variant takes an event whatever its properties, and one that is marked
    /// `#[serde(other)]` takes every name that the enum lacks. A field that is a [`Value`] keeps
    /// every digit.
    ///
    /// ```
    /// # use cdl_eval::*;
    /// #[derive(Debug, PartialEq, serde::Deserialize)]
    /// enum Change {
    ///     Placed { total: u32 },
    ///     Cancelled,
    /// }
    ///
    /// let plan = Plan::compile(&parse_capture("capture Orders\n  key id\n  append Placed\n    total = total")?)?;
    /// # let context = Context::at(Timestamp::UNIX_EPOCH);
    /// let seen = plan.observe(&MemoryState::new(), Snapshot::new(r#"[{"id": 7, "total": 12}]"#), &context)?;
    /// assert_eq!(seen.events[0].decode::<Change>()?, Change::Placed { total: 12 });
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn decode<T: DeserializeOwned>(&self) -> Result<T, Error> {
        let (name, data) = (self.name(), self.data());
        let data = data.as_map().expect("an event's data is an object");
        marks::wanted_by(|| T::deserialize(Named { name, data })).map_err(|cause| {
            let message = format!(
                "cannot decode {} of item {}",
                quote(name),
                quote(self.key())
            );
            Error::caused(ErrorKind::Decode, &message, cause.into())
                .with_hint("make the type agree with the capture's `append`")
        })
    }
}

#[derive(Clone, Copy)]
struct Named<'de> {
    name: &'de str,
    data: &'de Map,
}

impl<'de> Named<'de> {
    fn properties(self) -> impl MapAccess<'de, Error = ConversionError> {
        Properties {
            rest: self.data.keys().zip(self.data.values()),
            current: None,
        }
    }
}

impl<'de> Deserializer<'de> for Named<'de> {
    type Error = ConversionError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_map(self.properties())
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_enum(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        seq tuple tuple_struct map struct identifier ignored_any
    }
}

impl<'de> EnumAccess<'de> for Named<'de> {
    type Error = ConversionError;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self)> {
        let name = StrDeserializer::<ConversionError>::new(self.name);
        Ok((seed.deserialize(name)?, self))
    }
}

impl<'de> VariantAccess<'de> for Named<'de> {
    type Error = ConversionError;

    fn unit_variant(self) -> Result<()> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_any(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_any(visitor)
    }
}

/// An event's properties, whose errors say which it was.
struct Properties<'de, I> {
    rest: I,
    current: Option<(&'de str, &'de Value)>,
}

impl<'de, I: Iterator<Item = (&'de str, &'de Value)>> MapAccess<'de> for Properties<'de, I> {
    type Error = ConversionError;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.current = self.rest.next();
        let key = |(name, _)| seed.deserialize(StrDeserializer::new(name));
        self.current.map(key).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let (name, value) = (self.current.take())
            .ok_or_else(|| ConversionError::custom("a value was asked for before its name"))?;
        seed.deserialize(value)
            .map_err(|error| ConversionError::custom(format_args!("{}: {error}", quote(name))))
    }
}

//! Both types are their canonical text in every format.

use std::fmt;

use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Duration, ParseError, Timestamp, marks};

struct Text<T> {
    expecting: &'static str,
    parse: fn(&str) -> Result<T, ParseError>,
}

impl<T> Visitor<'_> for Text<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.expecting)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        // The format adds its own line and column.
        (self.parse)(text)
            .map_err(|error| E::custom(format_args!("not {}: {}", self.expecting, error.message())))
    }
}

impl Serialize for Duration {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        marks::serialize(marks::DURATION, self, serializer)
    }
}

impl<'de> Deserialize<'de> for Duration {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let expecting = "a duration such as `1h30m`";
        deserializer.deserialize_str(Text {
            expecting,
            parse: Self::parse_signed,
        })
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        marks::serialize(marks::TIMESTAMP, self, serializer)
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let expecting = "a timestamp such as `2026-01-31T09:30:00Z`";
        deserializer.deserialize_str(Text {
            expecting,
            parse: str::parse,
        })
    }
}

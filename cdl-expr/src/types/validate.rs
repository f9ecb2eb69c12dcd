//! Holding values against types.

use std::fmt;

use super::{Field, Schema, Type};
use crate::error::{ErrorKind, Errors, describe_first};
use crate::kinds::Kinds;
use crate::path::path_text;
use crate::quote::{printable, quote};
use crate::suggest::did_you_mean;
use crate::{Duration, Map, Place, Segment, Text, Value, json};

/// One place where a value is not of its type. It displays as `lines[0].price: expected …`.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct Mismatch {
    kind: ErrorKind,
    place: Option<Place>,
    path: Vec<Segment>,
    message: String,
    hint: Option<String>,
}

describe_first!(Mismatch, Option<Place>);

impl Mismatch {
    /// [`ErrorKind::Type`], unless the text to decode could not be read as JSON.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The kind's stable code, such as `expression.type`.
    pub fn code(&self) -> &'static str {
        self.kind.code()
    }

    /// Where the text to decode stops being JSON. A wrong value has a [`path`](Self::path) instead.
    pub fn place(&self) -> Option<Place> {
        self.place
    }

    /// The steps from the top of the value to the place.
    pub fn path(&self) -> &[Segment] {
        &self.path
    }

    /// The path as in `lines[0].price`; empty for the value itself.
    pub fn path_text(&self) -> String {
        path_text(&self.path)
    }

    /// What is wrong, without the path or the hint.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What to do about it.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = self.place {
            write!(f, "{place}: ")?;
        }
        if !self.path.is_empty() {
            write!(f, "{}: ", self.path_text())?;
        }
        f.write_str(&self.message)?;
        self.hint
            .as_ref()
            .map_or(Ok(()), |hint| write!(f, "; {hint}"))
    }
}

impl Type {
    /// Finds every place where `value` is not of this type.
    pub fn validate(&self, value: &Value) -> Result<(), Errors<Mismatch>> {
        Validator::run(self, value, false).map(drop)
    }

    /// Validates `value`, but first reads each string that stands for a timestamp or a duration,
    /// and sets each absent optional field to null, so that it can serve as a binding.
    pub fn decode(&self, value: &Value) -> Result<Value, Errors<Mismatch>> {
        Validator::run(self, value, true).map(|decoded| decoded.unwrap_or_else(|| value.clone()))
    }

    /// Reads JSON text and [decodes](Self::decode) it. Text that is not JSON is one mismatch.
    ///
    /// ```
    /// use cdl_expr::{Type, Value};
    ///
    /// let waits = Type::parse("map[string, duration]")?.decode_json(r#"{"retry": "90s"}"#)?;
    /// assert_eq!(waits.get("retry"), Some(&Value::Duration("1m30s".parse()?)));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn decode_json(&self, text: &str) -> Result<Value, Errors<Mismatch>> {
        let value = Value::from_json(text).map_err(|error| Mismatch {
            kind: match error.kind() {
                json::ErrorKind::Syntax | json::ErrorKind::CutShort => ErrorKind::JsonSyntax,
                json::ErrorKind::TooDeep | json::ErrorKind::TooLong => ErrorKind::FlowLimit,
            },
            place: Some(error.place()),
            path: Vec::new(),
            message: error.message().into(),
            hint: error.hint().map(String::from),
        })?;
        self.decode(&value)
    }
}

/// Each step gives the value's replacement, or `None` where decoding leaves it as it is.
struct Validator {
    decoding: bool,
    path: Vec<Segment>,
    mismatches: Errors<Mismatch>,
}

impl Validator {
    fn run(
        of_type: &Type,
        value: &Value,
        decoding: bool,
    ) -> Result<Option<Value>, Errors<Mismatch>> {
        let mut walk = Self {
            decoding,
            path: Vec::new(),
            mismatches: Errors(Vec::new()),
        };
        let decoded = walk.value(of_type, value);
        walk.mismatches.or(decoded)
    }

    fn value(&mut self, of_type: &Type, value: &Value) -> Option<Value> {
        match (of_type, value) {
            (Type::List(item), Value::List(items)) => self.list(item, items),
            (Type::Map(member), Value::Map(map)) => {
                self.members(map, |walk, _, value| walk.value(member, value))
            }
            (Type::Object(schema), Value::Map(map)) => self.object(schema, map),
            (Type::File, Value::Map(map)) => {
                self.inside(Segment::Member("uri".into()), |walk| match map.get("uri") {
                    Some(uri) => walk.value(&Type::String, uri),
                    None => walk.report("a file needs this member".into(), None),
                })
            }
            _ => self.scalar(of_type, value),
        }
    }

    fn scalar(&mut self, of_type: &Type, value: &Value) -> Option<Value> {
        match (of_type, value) {
            (Type::Json, _)
            | (Type::String, Value::String(_))
            | (Type::Bool, Value::Bool(_))
            | (Type::Timestamp, Value::Timestamp(_))
            | (Type::Duration, Value::Duration(_)) => None,
            (Type::Int, _) if value.as_i64().is_some() => None,
            (Type::Float, _) if value.as_f64().is_some() => None,
            (Type::Int | Type::Float, Value::Number(number))
                if number.is_int() || *of_type == Type::Float =>
            {
                self.report(
                    format!(
                        "{} does not fit a 64-bit {of_type}",
                        quote(&number.to_string())
                    ),
                    None,
                )
            }
            (Type::Enum(members), Value::String(text)) if members.contains(text) => None,
            (Type::Enum(members), Value::String(text)) => {
                let hint = did_you_mean(text, members.iter().map(Text::as_str));
                self.report(
                    format!("expected {}, found {}", brief(of_type), quote(text)),
                    hint,
                )
            }
            (Type::Timestamp, Value::String(text)) if self.decoding => {
                self.time(text, text.parse().map(Value::Timestamp), of_type)
            }
            (Type::Duration, Value::String(text)) if self.decoding => self.time(
                text,
                Duration::parse_signed(text).map(Value::Duration),
                of_type,
            ),
            _ => self.report(
                format!("expected {}, found {}", brief(of_type), Kinds::of(value)),
                None,
            ),
        }
    }

    fn time(
        &mut self,
        text: &str,
        parsed: Result<Value, cdl_time::ParseError>,
        of_type: &Type,
    ) -> Option<Value> {
        parsed.map_or_else(
            |error| {
                self.report(
                    format!("{} is not a {of_type}: {}", quote(text), error.message()),
                    error.hint().map(String::from),
                )
            },
            Some,
        )
    }

    fn list(&mut self, item_type: &Type, items: &[Value]) -> Option<Value> {
        let mut decoded = None;
        for (at, item) in items.iter().enumerate() {
            if let Some(item) = self.inside(Segment::Index(at as i64), |walk| {
                walk.value(item_type, item)
            }) {
                decoded.get_or_insert_with(|| items.to_vec())[at] = item;
            }
        }
        decoded.map(Value::from)
    }

    fn members(
        &mut self,
        map: &Map,
        step: impl Fn(&mut Self, &str, &Value) -> Option<Value>,
    ) -> Option<Value> {
        let mut decoded = None;
        for (name, value) in map.iter() {
            if let Some(value) = self.inside(Segment::Member(name.clone()), |walk| {
                step(walk, name, value)
            }) {
                decoded
                    .get_or_insert_with(|| map.clone())
                    .insert(name, value);
            }
        }
        decoded.map(Value::from)
    }

    fn object(&mut self, schema: &Schema, map: &Map) -> Option<Value> {
        let mut decoded = self.members(map, |walk, name, value| match schema.get(name) {
            Some(field) => walk.field(field, value),
            None if schema.is_open() => None,
            None => {
                let hint = did_you_mean(name, schema.fields().map(|(name, _)| name));
                walk.report(format!("{} has no such field", schema.name()), hint)
            }
        });
        for (name, field) in schema.fields().filter(|(name, _)| !map.contains_key(name)) {
            if !field.is_optional() {
                let message = format!("{} needs this field", schema.name());
                self.inside(Segment::Member(name.into()), |walk| {
                    walk.report(message, None)
                });
            } else if self.decoding {
                decoded
                    .get_or_insert_with(|| Value::from(map.clone()))
                    .make_map()
                    .insert(name, Value::Null);
            }
        }
        decoded
    }

    fn field(&mut self, field: &Field, value: &Value) -> Option<Value> {
        match (value, &field.pattern) {
            (Value::Null, _) if field.is_optional() => None,
            (Value::String(text), Some(pattern)) if !pattern.is_match(text) => self.report(
                format!(
                    "{} does not match the pattern {}",
                    quote(text),
                    quote(pattern.as_str())
                ),
                None,
            ),
            _ => self.value(field.of_type(), value),
        }
    }

    fn inside(
        &mut self,
        segment: Segment,
        step: impl FnOnce(&mut Self) -> Option<Value>,
    ) -> Option<Value> {
        self.path.push(segment);
        let decoded = step(self);
        self.path.pop();
        decoded
    }

    fn report(&mut self, message: String, hint: Option<String>) -> Option<Value> {
        self.mismatches.0.push(Mismatch {
            kind: ErrorKind::Type,
            place: None,
            path: self.path.clone(),
            message,
            hint,
        });
        None
    }
}

/// A type for a message, without the members of a long enum.
fn brief(of_type: &Type) -> String {
    match of_type {
        Type::Enum(members) if members.len() > 8 => {
            format!("one of the enum's {} members", members.len())
        }
        Type::List(_) => "a list".into(),
        Type::Map(_) => "a map".into(),
        _ => printable(&of_type.to_string()),
    }
}

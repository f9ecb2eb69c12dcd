//! Values to and from any `serde` type.

mod from_rust;
mod impls;
mod to_rust;

use std::fmt::Display;

use cdl_time::marks;
use serde::{Deserialize, Serialize};

use crate::{Duration, ErrorKind, Limits, Number, Place, Segment, Value};

/// With `arbitrary_precision`, `serde_json` passes a number as a struct or map with this one key.
const JSON_NUMBER: &str = "$serde_json::private::Number";
/// With `raw_value`, it passes a piece of JSON text likewise.
const JSON_TEXT: &str = "$serde_json::private::RawValue";
/// Like the [`marks`] of times, these pass a number with all its digits, and ask for such marks.
const NUMBER_MARK: &str = "$cdl::Number";
const VALUE_MARK: &str = "$cdl::Value";

/// The value that `text` stands for, if `mark` is one of ours.
fn unmark(mark: &str, text: &str) -> Option<Value> {
    match mark {
        marks::TIMESTAMP => text.parse().ok().map(Value::Timestamp),
        marks::DURATION => Duration::parse_signed(text).ok().map(Value::Duration),
        NUMBER_MARK => text.parse().ok().map(Value::Number),
        _ => None,
    }
}

/// Why a value and a `serde` type could not be converted. It displays as `lines[0].price: …`.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct ConversionError(Box<Details>);

#[derive(Debug, Clone, PartialEq, Eq)]
struct Details {
    message: String,
    path: Vec<Segment>,
}

impl Display for ConversionError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if !self.0.path.is_empty() {
            write!(f, "{}: ", crate::path::path_text(&self.0.path))?;
        }
        f.write_str(&self.0.message)
    }
}

impl ConversionError {
    fn new(message: String) -> Self {
        let path = Vec::new();
        Self(Box::new(Details { message, path }))
    }

    /// Carries the error out of a list or a map.
    #[doc(hidden)]
    pub fn under(mut self, segment: Segment) -> Self {
        self.0.path.insert(0, segment);
        self
    }

    /// The steps from the top of the value to the part at fault.
    pub fn path(&self) -> &[Segment] {
        &self.0.path
    }

    /// Always [`ErrorKind::Value`].
    pub fn kind(&self) -> ErrorKind {
        ErrorKind::Value
    }

    /// The stable code: `expression.value`.
    pub fn code(&self) -> &'static str {
        self.kind().code()
    }

    /// Always `None`: a value has no place in a text.
    pub fn place(&self) -> Option<Place> {
        None
    }

    /// What is wrong, without the path.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Always `None`: the message says all.
    pub fn hint(&self) -> Option<&str> {
        None
    }
}

impl serde::ser::Error for ConversionError {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message.to_string())
    }
}

impl serde::de::Error for ConversionError {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message.to_string())
    }
}

impl Value {
    /// Converts any `Serialize` type, in the shape that JSON would give it.
    ///
    /// An infinite or NaN float is an error, and so is nesting more than 128 deep. A
    /// [`Timestamp`](crate::Timestamp) or a [`Duration`] stays one, at any depth, and a [`Value`]
    /// stays as it is. Other crates' times become text, which [`Type::decode`](crate::Type::decode)
    /// can read.
    ///
    /// ```
    /// use std::collections::BTreeMap;
    /// use cdl_expr::Value;
    ///
    /// let stock = BTreeMap::from([("bolts", vec![40, 2])]);
    /// let value = Value::from_serialize(&stock)?;
    /// assert_eq!(value.to_json(), r#"{"bolts":[40,2]}"#);
    /// assert_eq!(value.deserialize_into::<BTreeMap<&str, Vec<i32>>>()?, stock);
    /// # Ok::<(), cdl_expr::ConversionError>(())
    /// ```
    pub fn from_serialize<T: Serialize + ?Sized>(source: &T) -> Result<Self, ConversionError> {
        marks::wanted_by(|| source.serialize(from_rust::ValueSerializer(Depth(0))))
    }

    /// Converts to any `Deserialize` type, whose number types set the precision.
    ///
    /// A time fits its own type, its counterpart in `std::time`, and any type that reads its text.
    /// A field that is a [`Value`] gets its part as it is.
    pub fn deserialize_into<'a, T: Deserialize<'a>>(&'a self) -> Result<T, ConversionError> {
        marks::wanted_by(|| T::deserialize(self))
    }
}

/// How many lists and maps are open.
#[derive(Clone, Copy)]
struct Depth(usize);

impl Depth {
    fn inside(self) -> Result<Self, ConversionError> {
        if self.0 == Limits::DEFAULT_DEPTH {
            return Err(ConversionError::new(format!(
                "lists and maps nest more than {} deep",
                self.0
            )));
        }
        Ok(Self(self.0 + 1))
    }
}

fn from_f64(float: f64) -> Result<Value, ConversionError> {
    Number::from_f64(float)
        .map(Value::from)
        .ok_or_else(|| ConversionError::new(format!("{float} is not a finite number")))
}

/// Widens by the printed digits, so that `0.1_f32` stays 0.1.
fn from_f32(float: f32) -> Result<Value, ConversionError> {
    from_f64(
        zmij::Buffer::new()
            .format(float)
            .parse()
            .unwrap_or(f64::NAN),
    )
}

fn to_f64(number: &Number) -> Result<f64, ConversionError> {
    number.as_f64().ok_or_else(|| {
        ConversionError::new(format!(
            "{} does not fit a 64-bit float",
            crate::quote::quote(&number.to_string())
        ))
    })
}

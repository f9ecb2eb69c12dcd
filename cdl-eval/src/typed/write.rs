//! Writes a host's value as JSON, so that equal values give equal bytes.
//!
//! `serde_json` would write NaN as null, and a `HashMap` in the order of the day. Each would show
//! as a change that never was.

use std::fmt::{self, Display};
use std::ops::Range;

use cdl_expr::{ConversionError, Segment, json};
use serde::ser::{self, Error as _, Serialize};

use crate::error::quote;
use crate::{BadInput, Limits};

/// How `serde_json` passes a piece of JSON text, and a number of any length: as a struct of this
/// name, whose one field is the text.
const JSON_STAND_INS: [&str; 2] = [
    "$serde_json::private::RawValue",
    "$serde_json::private::Number",
];

/// Any `Serialize` value, behind a reference.
pub(crate) trait Typed: Sync {
    fn to_json(&self, limits: Limits) -> Result<Vec<u8>, BadInput>;
}

impl<T: Serialize + Sync> Typed for T {
    fn to_json(&self, mut limits: Limits) -> Result<Vec<u8>, BadInput> {
        // It may be a list of items, each of which is held to the limits when it is read.
        limits.max_depth = limits.max_depth.saturating_add(1);
        let mut json = Vec::new();
        write_within(self, limits.max_depth, usize::MAX, &mut json).map(|()| json)
    }
}

impl fmt::Debug for dyn Typed + '_ {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("items")
    }
}

/// Writes one item into `out`, which is empty.
pub(crate) fn write_json(
    item: &impl Serialize,
    limits: Limits,
    out: &mut Vec<u8>,
) -> Result<(), BadInput> {
    write_within(item, limits.max_depth, limits.item_bytes(), out)
}

fn write_within(
    value: &impl Serialize,
    depth_left: usize,
    max_bytes: usize,
    out: &mut Vec<u8>,
) -> Result<(), BadInput> {
    let writer = Writer {
        out,
        depth_left,
        max_bytes,
    };
    value.serialize(writer).map_err(|fault| {
        let message = cdl_syntax::printable(fault.message()).to_string();
        if [TOO_DEEP, TOO_LARGE].contains(&&*message) {
            return BadInput::over_limit(
                message,
                "a host can raise it with `Context::with_limits`",
            );
        }
        let fields = fault.path().iter().filter_map(|step| match step {
            Segment::Member(name) => Some(&**name),
            _ => None,
        });
        let part = match fields.collect::<Vec<_>>().join(".") {
            path if path.is_empty() => "the item".to_owned(),
            path => format!("the item's {}", quote(&path)),
        };
        BadInput::unreadable(
            format!("{part} cannot be JSON: {message}"),
            "give it a value that JSON has, such as `None`, or leave it out with `#[serde(skip)]`",
        )
    })
}

const TOO_DEEP: &str = "the item nests deeper than the limit";
const TOO_LARGE: &str = "the item is larger than the limit";

/// By this type a [`Value`](crate::Value) and an [`Event`](crate::Event) know that they may give
/// a number with all its digits.
type Fault = ConversionError;

type Result<T = (), E = Fault> = std::result::Result<T, E>;

struct Writer<'o> {
    out: &'o mut Vec<u8>,
    depth_left: usize,
    max_bytes: usize,
}

impl<'o> Writer<'o> {
    #[inline]
    fn again(&mut self) -> Writer<'_> {
        Writer {
            out: self.out,
            ..*self
        }
    }

    #[inline]
    fn scalar(self, scalar: impl Serialize) -> Result {
        serde_json::to_writer(self.out, &scalar).map_err(Fault::custom)
    }

    #[inline]
    fn float(self, float: impl Serialize + Display, is_finite: bool) -> Result {
        match is_finite {
            true => self.scalar(float),
            false => Err(Fault::custom(format_args!(
                "{float} is not a finite number"
            ))),
        }
    }

    #[inline]
    fn descend(&mut self, bracket: u8) -> Result {
        self.depth_left =
            (self.depth_left.checked_sub(1)).ok_or_else(|| Fault::custom(TOO_DEEP))?;
        self.out.push(bracket);
        Ok(())
    }

    #[inline]
    fn open(mut self, opening: u8, closing: &'static str) -> Result<Open<'o>> {
        self.descend(opening)?;
        Ok(Open {
            start: self.out.len(),
            writer: self,
            closing,
            unordered: Vec::new(),
        })
    }

    /// Starts the object of one member that stands for an enum's variant.
    fn variant(mut self, name: &str) -> Result<Self> {
        self.descend(b'{')?;
        self.again().scalar(name)?;
        self.out.push(b':');
        Ok(self)
    }
}

macro_rules! scalars {
    ($($method:ident($scalar:ty),)*) => {$(
        #[inline]
        fn $method(self, scalar: $scalar) -> Result {
            self.scalar(scalar)
        }
    )*};
}

impl<'o> ser::Serializer for Writer<'o> {
    type Ok = ();
    type Error = Fault;
    type SerializeSeq = Open<'o>;
    type SerializeTuple = Open<'o>;
    type SerializeTupleStruct = Open<'o>;
    type SerializeTupleVariant = Open<'o>;
    type SerializeMap = Open<'o>;
    type SerializeStruct = OpenStruct<'o>;
    type SerializeStructVariant = Open<'o>;

    scalars! {
        serialize_bool(bool), serialize_char(char), serialize_str(&str), serialize_bytes(&[u8]),
        serialize_i8(i8), serialize_i16(i16), serialize_i32(i32), serialize_i64(i64), serialize_i128(i128),
        serialize_u8(u8), serialize_u16(u16), serialize_u32(u32), serialize_u64(u64), serialize_u128(u128),
    }

    #[inline]
    fn serialize_f32(self, float: f32) -> Result {
        self.float(float, float.is_finite())
    }

    #[inline]
    fn serialize_f64(self, float: f64) -> Result {
        self.float(float, float.is_finite())
    }

    #[inline]
    fn serialize_none(self) -> Result {
        self.scalar(())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Result {
        self.scalar(())
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result {
        self.scalar(())
    }

    #[inline]
    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Result {
        self.scalar(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Result {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result {
        let mut writer = self.variant(variant)?;
        value.serialize(writer.again())?;
        writer.out.push(b'}');
        Ok(())
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Result<Open<'o>> {
        self.open(b'[', "]")
    }

    /// Serde passes a set or a heap as it does a list, and only the name of its type tells them apart.
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, elements: I) -> Result {
        let outer_type = std::any::type_name::<I>().split('<').next();
        let is_unordered = outer_type
            .is_some_and(|name| name.ends_with("HashSet") || name.ends_with("BinaryHeap"));
        let mut list = self.open(b'[', "]")?;
        for element in elements {
            let start = list.next()?;
            element.serialize(list.writer.again())?;
            if is_unordered {
                list.unordered.push(start..list.writer.out.len());
            }
        }
        list.sort();
        list.close()
    }

    fn serialize_tuple(self, _: usize) -> Result<Open<'o>> {
        self.open(b'[', "]")
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Open<'o>> {
        self.open(b'[', "]")
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Open<'o>> {
        self.variant(variant)?.open(b'[', "]}")
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Open<'o>> {
        self.open(b'{', "}")
    }

    #[inline]
    fn serialize_struct(self, name: &'static str, _: usize) -> Result<OpenStruct<'o>> {
        match JSON_STAND_INS.contains(&name) {
            true => Ok(OpenStruct::Json(self)),
            false => self.open(b'{', "}").map(OpenStruct::Fields),
        }
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Open<'o>> {
        self.variant(variant)?.open(b'{', "}}")
    }
}

/// A list or an object that is being written.
struct Open<'o> {
    writer: Writer<'o>,
    /// Where its first part is.
    start: usize,
    closing: &'static str,
    /// Its parts, if their order means nothing.
    unordered: Vec<Range<usize>>,
}

impl Open<'_> {
    /// Gives where the next part starts.
    #[inline]
    fn next(&mut self) -> Result<usize> {
        let out = &mut *self.writer.out;
        if out.len() > self.writer.max_bytes {
            return Err(Fault::custom(TOO_LARGE));
        }
        if out.len() > self.start {
            out.push(b',');
        }
        Ok(out.len())
    }

    fn sort(&mut self) {
        let out = &mut *self.writer.out;
        if (self.unordered).is_sorted_by_key(|part| &out[part.clone()]) {
            return;
        }
        let parts = out.split_off(self.start);
        let text = |part: &Range<usize>| &parts[part.start - self.start..part.end - self.start];
        self.unordered.sort_unstable_by_key(text);
        for part in &self.unordered {
            out.extend_from_slice(text(part));
            out.push(b',');
        }
        out.pop();
    }

    #[inline]
    fn close(self) -> Result {
        self.writer.out.extend_from_slice(self.closing.as_bytes());
        Ok(())
    }
}

macro_rules! lists {
    ($($kind:ident::$method:ident,)*) => {$(
        impl ser::$kind for Open<'_> {
            type Ok = ();
            type Error = Fault;

            fn $method<T: Serialize + ?Sized>(&mut self, element: &T) -> Result {
                self.next()?;
                element.serialize(self.writer.again())
            }

            fn end(self) -> Result {
                self.close()
            }
        }
    )*};
}

lists! {
    SerializeSeq::serialize_element,
    SerializeTuple::serialize_element,
    SerializeTupleStruct::serialize_field,
    SerializeTupleVariant::serialize_field,
}

impl ser::SerializeMap for Open<'_> {
    type Ok = ();
    type Error = Fault;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result {
        let start = self.next()?;
        key.serialize(self.writer.again())?;
        let out = &mut *self.writer.out;
        match out.get(start) {
            Some(b'"') => {}
            Some(b'0'..=b'9' | b'-' | b't' | b'f') => {
                out.insert(start, b'"');
                out.push(b'"');
            }
            _ => {
                return Err(Fault::custom(
                    "a map's key must be text, a number or a bool",
                ));
            }
        }
        out.push(b':');
        self.unordered.push(start..out.len());
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        value.serialize(self.writer.again())?;
        let member = (self.unordered.last_mut())
            .ok_or_else(|| Fault::custom("a map's value came before its key"))?;
        member.end = self.writer.out.len();
        Ok(())
    }

    fn end(mut self) -> Result {
        self.sort();
        self.close()
    }
}

impl ser::SerializeStructVariant for Open<'_> {
    type Ok = ();
    type Error = Fault;

    #[inline]
    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result {
        self.next()?;
        self.writer.again().scalar(name)?;
        self.writer.out.push(b':');
        (value.serialize(self.writer.again()))
            .map_err(|fault| fault.under(Segment::Member(name.into())))
    }

    fn end(self) -> Result {
        self.close()
    }
}

enum OpenStruct<'o> {
    Fields(Open<'o>),
    /// One of [`JSON_STAND_INS`].
    Json(Writer<'o>),
}

impl ser::SerializeStruct for OpenStruct<'_> {
    type Ok = ();
    type Error = Fault;

    #[inline]
    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result {
        match self {
            OpenStruct::Fields(open) => {
                ser::SerializeStructVariant::serialize_field(open, name, value)
            }
            OpenStruct::Json(writer) => {
                let text = serde_json::to_value(value).map_err(Fault::custom)?;
                let text = text.as_str().unwrap_or_default();
                let document = json::parse(text, writer.depth_left)
                    .map_err(|error| Fault::custom(error.message()))?;
                writer.out.extend_from_slice(document.root().raw_bytes());
                Ok(())
            }
        }
    }

    #[inline]
    fn end(self) -> Result {
        match self {
            OpenStruct::Fields(open) => open.close(),
            OpenStruct::Json(_) => Ok(()),
        }
    }
}

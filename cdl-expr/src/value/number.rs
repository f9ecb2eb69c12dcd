//! Numbers that keep their digits.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use super::decimal::{Decimal, read_scaled};
use super::digits::{Digits, write_plain};
use crate::error::ErrorKind;
use crate::source::Place;

/// Every integer below this size is a float too.
const EXACT_INTEGERS: u64 = 1 << 53;
/// Two decimals with fewer digits than this has never round to the same float.
const DISTINCT_DECIMALS: u64 = 10u64.pow(15);
/// So many digits always fit an `i64`.
const INLINE_DIGITS: usize = 18;
const POWERS_OF_TEN: [i64; INLINE_DIGITS + 1] = {
    let mut powers = [1; INLINE_DIGITS + 1];
    let mut at = 1;
    while at < powers.len() {
        powers[at] = powers[at - 1] * 10;
        at += 1;
    }
    powers
};

/// An int or a float. One that was read from text keeps its digits and prints as it came.
///
/// Numbers compare by the exact value of their text, at any size. An `f64` stands for
/// the shortest decimal that reads back as it, so `0.1_f64` equals the text `0.10`.
///
/// ```
/// use cdl_expr::Number;
///
/// let price: Number = "19.90".parse()?;
/// assert_eq!(price.to_string(), "19.90");
/// assert_eq!(price.canonical(), "19.9");
/// assert_eq!(price, "1.99e1".parse()?);
/// assert!("1e400".parse::<Number>()? > Number::from(i64::MAX));
/// # Ok::<(), cdl_expr::ParseNumberError>(())
/// ```
#[derive(Clone)]
pub struct Number(Repr);

#[derive(Clone)]
enum Repr {
    Int(i64),
    /// A host's `f64`, always finite.
    Float(f64),
    /// `units / 10^scale`, written with `scale` digits after the point, or else with `.0`.
    Fixed {
        units: i64,
        scale: u8,
    },
    /// Any other result of arithmetic.
    Wide(Arc<Decimal>),
    /// Any other JSON number. The `String` keeps the pointer thin, and so `Value` small.
    Written(Arc<String>),
}

/// The error for text that is not a JSON number.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.message())]
#[non_exhaustive]
pub struct ParseNumberError;

impl ParseNumberError {
    /// Always [`ErrorKind::NumberSyntax`].
    pub fn kind(&self) -> ErrorKind {
        ErrorKind::NumberSyntax
    }

    /// The stable code: `syntax.number`.
    pub fn code(&self) -> &'static str {
        self.kind().code()
    }

    /// Always `None`: the text is refused as a whole.
    pub fn place(&self) -> Option<Place> {
        None
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        "expected a number such as `12`, `-0.5` or `1e9`"
    }

    /// Always `None`: the message says all.
    pub fn hint(&self) -> Option<&str> {
        None
    }
}

impl Number {
    /// Makes a float, unless `float` is infinite or NaN.
    #[inline]
    pub fn from_f64(float: f64) -> Option<Self> {
        float.is_finite().then_some(Self(Repr::Float(float)))
    }

    /// Whether this is an int of any size: it has neither a fraction nor an exponent.
    #[inline]
    pub fn is_int(&self) -> bool {
        match &self.0 {
            Repr::Int(_) => true,
            Repr::Float(_) | Repr::Fixed { .. } | Repr::Wide(_) => false,
            Repr::Written(text) => !text.contains(['.', 'e', 'E']),
        }
    }

    /// The value of an int that fits 64 bits. A float gives `None`, even a whole one.
    #[inline]
    pub fn as_i64(&self) -> Option<i64> {
        match &self.0 {
            Repr::Int(int) => Some(*int),
            Repr::Float(_) | Repr::Fixed { .. } | Repr::Wide(_) => None,
            Repr::Written(text) => text.parse().ok(),
        }
    }

    /// The value of an int, in an integer type of any width that it fits.
    #[cfg(feature = "serde")]
    pub(crate) fn as_wide_int<T: FromStr + TryFrom<i64>>(&self) -> Option<T> {
        match &self.0 {
            Repr::Written(text) => text.parse().ok(),
            _ => self.as_i64()?.try_into().ok(),
        }
    }

    /// The nearest float, unless the number is beyond the range of floats.
    #[inline]
    pub fn as_f64(&self) -> Option<f64> {
        match self.0 {
            Repr::Int(int) => Some(int as f64),
            Repr::Float(float) => Some(float),
            // Both sides are exact, so the division rounds once, as parsing would.
            Repr::Fixed { units, scale } if units.unsigned_abs() < EXACT_INTEGERS => {
                Some(units as f64 / POWERS_OF_TEN[usize::from(scale)] as f64)
            }
            _ => self
                .text()
                .parse()
                .ok()
                .filter(|float: &f64| float.is_finite()),
        }
    }

    /// The one text that all equal numbers share: plain decimal without trailing zeros, with an
    /// exponent only beyond 10^±100.
    pub fn canonical(&self) -> String {
        let mut text = String::new();
        self.write_canonical(&mut text);
        text
    }

    /// Appends [`canonical`](Self::canonical) to `out`.
    pub fn write_canonical(&self, out: &mut String) {
        match self.as_fixed() {
            Some((mut units, mut scale)) => {
                while scale > 0 && units % 10 == 0 {
                    units /= 10;
                    scale -= 1;
                }
                write_fixed(units, scale, out);
            }
            None => Digits::new(&self.text()).write_canonical(out),
        }
    }

    /// Appends the number as it came, or a float with a `.0` or an exponent.
    pub(crate) fn write(&self, out: &mut String) {
        match &self.0 {
            Repr::Int(int) => out.push_str(itoa::Buffer::new().format(*int)),
            Repr::Float(float) => write_float(*float, out),
            Repr::Fixed { units, scale } => {
                write_fixed(*units, *scale, out);
                out.push_str(if *scale == 0 { ".0" } else { "" });
            }
            Repr::Wide(decimal) => decimal.write(out),
            Repr::Written(text) => out.push_str(text),
        }
    }

    /// The length of a number that is held as text, and else zero.
    #[inline]
    pub(crate) fn written_len(&self) -> usize {
        if let Repr::Written(text) = &self.0 {
            text.len()
        } else {
            0
        }
    }

    /// The number as `units × 10^exponent`. Digits far past those of a decimal are cut off in a
    /// way that no rounding to one can tell.
    pub(crate) fn to_scaled(&self) -> (i128, i64) {
        match (self.as_decimal(), &self.0) {
            (Some(decimal), _) => (decimal.units, decimal.exponent),
            (None, Repr::Written(text)) => read_scaled(text),
            (None, _) => read_scaled(&self.text()),
        }
    }

    /// The nearest decimal, unless the number is beyond the range of floats.
    pub(crate) fn to_decimal(&self) -> Option<Decimal> {
        let (units, exponent) = self.to_scaled();
        Decimal::new(units, exponent)
    }

    /// The decimal that is exactly this number, where that is quick to tell.
    #[inline(always)]
    pub(crate) fn as_decimal(&self) -> Option<Decimal> {
        match &self.0 {
            Repr::Int(int) => Some((*int).into()),
            Repr::Fixed { units, scale } => Some(Decimal {
                units: (*units).into(),
                exponent: -i64::from(*scale),
            }),
            Repr::Float(float) => short_decimal(*float),
            Repr::Wide(decimal) => Some(**decimal),
            Repr::Written(_) => None,
        }
    }

    /// Makes a float.
    #[inline]
    pub(crate) fn from_decimal(decimal: Decimal) -> Self {
        Self(
            match (
                i64::try_from(decimal.units),
                u8::try_from(-decimal.exponent),
            ) {
                (Ok(units), Ok(scale)) if usize::from(scale) <= INLINE_DIGITS => {
                    Repr::Fixed { units, scale }
                }
                _ => Repr::Wide(Arc::new(decimal)),
            },
        )
    }

    /// The value of a float literal: its decimal, or itself if it has more digits than that.
    pub(crate) fn to_float_constant(&self) -> Self {
        let decimal = self.to_decimal().map(Self::from_decimal);
        let is_whole = |decimal: &Self| decimal == self || *decimal == 0.into();
        decimal.filter(is_whole).unwrap_or_else(|| self.clone())
    }

    /// The digits before and after the point when the size is rounded to `places`, halves away
    /// from zero. `None` beyond the range of floats.
    pub(crate) fn to_places(&self, places: usize) -> Option<(String, String)> {
        self.as_f64()?;
        let digits = Digits::new(&self.text()).shifted(places);
        let mut whole = format!("{digits:0>width$}", width = places + 1);
        let fraction = whole.split_off(whole.len() - places);
        Some((whole, fraction))
    }

    fn text(&self) -> String {
        let mut text = String::new();
        self.write(&mut text);
        text
    }

    #[inline]
    fn as_fixed(&self) -> Option<(i64, u8)> {
        match self.0 {
            Repr::Int(int) => Some((int, 0)),
            Repr::Fixed { units, scale } => Some((units, scale)),
            Repr::Float(_) | Repr::Wide(_) | Repr::Written(_) => None,
        }
    }

    fn compare_mixed(&self, other: &Self) -> Ordering {
        if let (Some(left), Some(right)) = (self.as_fixed(), other.as_fixed()) {
            let scaled =
                |units, by: u8| i128::from(units) * i128::from(POWERS_OF_TEN[usize::from(by)]);
            return scaled(left.0, right.1).cmp(&scaled(right.0, left.1));
        }
        if let (Some(left), Some(right)) = (self.as_faithful_float(), other.as_faithful_float())
            && let Some(order) = left.partial_cmp(&right)
        {
            return order;
        }
        match (self.as_decimal(), other.as_decimal()) {
            (Some(left), Some(right)) => left.compare(right),
            _ => Digits::new(&self.text()).compare(&Digits::new(&other.text())),
        }
    }

    /// The float that stands for exactly this number, where that is quick to tell.
    #[inline]
    fn as_faithful_float(&self) -> Option<f64> {
        match self.0 {
            Repr::Float(float) => Some(float),
            Repr::Int(units) | Repr::Fixed { units, .. }
                if units.unsigned_abs() < DISTINCT_DECIMALS =>
            {
                self.as_f64()
            }
            _ => None,
        }
    }
}

/// The decimal that a float prints as, if it has only a few places. It spares the printing.
fn short_decimal(float: f64) -> Option<Decimal> {
    const PLACES: usize = 6;
    (1..=PLACES).find_map(|scale| {
        let power = POWERS_OF_TEN[scale] as f64;
        let units = (float * power + 0.5_f64.copysign(float)) as i64;
        let is_exact = units.unsigned_abs() < DISTINCT_DECIMALS && units as f64 / power == float;
        is_exact.then_some(Decimal {
            units: units.into(),
            exponent: -(scale as i64),
        })
    })
}

fn write_fixed(units: i64, scale: u8, out: &mut String) {
    if units < 0 {
        out.push('-');
    }
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(units.unsigned_abs());
    write_plain(digits, digits.len() as i64 - i64::from(scale), out);
}

fn write_float(float: f64, out: &mut String) {
    // In the range of ints all digits are written, so that the text equals the same int.
    if (EXACT_INTEGERS as f64..=i64::MAX as f64).contains(&float.abs()) {
        out.push_str(itoa::Buffer::new().format(float as i128));
        out.push_str(".0");
    } else {
        out.push_str(zmij::Buffer::new().format_finite(float));
    }
}

/// Splits off the digits that `text` starts with, of which there must be one.
#[inline]
fn split_digits(text: &[u8]) -> Result<(&[u8], &[u8]), ParseNumberError> {
    match text.iter().take_while(|byte| byte.is_ascii_digit()).count() {
        0 => Err(ParseNumberError),
        count => Ok(text.split_at(count)),
    }
}

impl FromStr for Number {
    type Err = ParseNumberError;

    /// Reads a number as JSON writes it.
    fn from_str(text: &str) -> Result<Self, ParseNumberError> {
        let negative = text.starts_with('-');
        let (whole, rest) = split_digits(&text.as_bytes()[usize::from(negative)..])?;
        let (fraction, exponent) = match rest {
            [b'.', rest @ ..] => split_digits(rest)?,
            _ => (&[][..], rest),
        };
        let unread = match exponent {
            [b'e' | b'E', b'+' | b'-', rest @ ..] | [b'e' | b'E', rest @ ..] => {
                split_digits(rest)?.1
            }
            _ => exponent,
        };
        if !unread.is_empty() || matches!(whole, [b'0', _, ..]) {
            return Err(ParseNumberError);
        }
        let written = || Repr::Written(Arc::new(text.into()));
        if !exponent.is_empty() || whole.len() + fraction.len() > INLINE_DIGITS {
            return Ok(Self(text.parse().map_or_else(|_| written(), Repr::Int)));
        }
        let size = whole
            .iter()
            .chain(fraction)
            .fold(0, |size, digit| size * 10 + i64::from(digit - b'0'));
        let units = if negative { -size } else { size };
        Ok(Self(match fraction.len() as u8 {
            _ if negative && units == 0 => written(),
            0 => Repr::Int(units),
            scale => Repr::Fixed { units, scale },
        }))
    }
}

impl Ord for Number {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (&self.0, &other.0) {
            (Repr::Int(left), Repr::Int(right)) => left.cmp(right),
            _ => self.compare_mixed(other),
        }
    }
}

impl PartialOrd for Number {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Number {}

macro_rules! from_integers {
    ($($integer:ty)*) => {$(
        impl From<$integer> for Number {
            #[inline]
            fn from(integer: $integer) -> Self {
                match <i64 as TryFrom<$integer>>::try_from(integer).ok() {
                    Some(int) => Self(Repr::Int(int)),
                    None => Self(Repr::Written(Arc::new(integer.to_string()))),
                }
            }
        }

        impl From<$integer> for super::Value {
            #[inline]
            fn from(integer: $integer) -> Self {
                Self::Number(integer.into())
            }
        }
    )*};
}

from_integers!(i32 i64 i128 u32 u64 u128 usize);

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text())
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

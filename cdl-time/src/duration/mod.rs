mod parse;

use std::fmt::{self, Write};
use std::str::FromStr;

use crate::ParseError;

/// Each unit and its milliseconds, largest first.
const UNITS: [(&str, u64); 5] = [
    ("d", 86_400_000),
    ("h", 3_600_000),
    ("m", 60_000),
    ("s", 1_000),
    ("ms", 1),
];

/// A signed length of time, in whole milliseconds.
///
/// [`FromStr`] reads the grammar, which has no sign; [`Display`](fmt::Display) gives the
/// canonical form.
///
/// ```
/// use cdl_time::Duration;
///
/// let duration: Duration = "90m".parse()?;
/// assert_eq!(duration.as_millis(), 5_400_000);
/// assert_eq!(duration.to_string(), "1h30m");
/// assert_eq!(Duration::MAX.checked_add(duration), None);
/// # Ok::<(), cdl_time::ParseError>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Duration(i64);

impl Duration {
    /// No time: `0ms`.
    pub const ZERO: Self = Self(0);
    /// The most negative duration.
    pub const MIN: Self = Self(i64::MIN);
    /// The longest duration, about 292 million years.
    pub const MAX: Self = Self(i64::MAX);

    /// The duration of so many milliseconds.
    pub const fn from_millis(millis: i64) -> Self {
        Self(millis)
    }

    /// The length in milliseconds.
    pub const fn as_millis(self) -> i64 {
        self.0
    }

    /// Reads a duration with an optional leading `-`, so all that `Display` prints.
    ///
    /// ```
    /// use cdl_time::Duration;
    ///
    /// assert_eq!(Duration::parse_signed("-1s500ms")?.as_millis(), -1500);
    /// assert!("-1s500ms".parse::<Duration>().is_err());
    /// # Ok::<(), cdl_time::ParseError>(())
    /// ```
    pub fn parse_signed(text: &str) -> Result<Self, ParseError> {
        parse::whole(text, text.starts_with('-'))
    }

    /// Reads the longest duration token at the start of `text`, for a larger grammar's parser.
    ///
    /// Gives the duration and the text after it, or `None` if `text` does not start with digits
    /// and a unit. A token whose units are out of order, or that is too large, is an error.
    ///
    /// ```
    /// use cdl_time::Duration;
    ///
    /// assert_eq!(Duration::parse_prefix("1m5s * 2")?, Some((Duration::from_millis(65_000), " * 2")));
    /// assert_eq!(Duration::parse_prefix("15 * 2")?, None);
    /// assert!(Duration::parse_prefix("5s1m * 2").is_err());
    /// # Ok::<(), cdl_time::ParseError>(())
    /// ```
    pub fn parse_prefix(text: &str) -> Result<Option<(Self, &str)>, ParseError> {
        parse::token(text, false)
    }

    /// The sum, or `None` on overflow.
    pub fn checked_add(self, other: Self) -> Option<Self> {
        self.0.checked_add(other.0).map(Self)
    }

    /// The difference, or `None` on overflow.
    pub fn checked_sub(self, other: Self) -> Option<Self> {
        self.0.checked_sub(other.0).map(Self)
    }

    /// The product, or `None` on overflow.
    pub fn checked_mul(self, factor: i64) -> Option<Self> {
        self.0.checked_mul(factor).map(Self)
    }

    /// The quotient, rounded toward negative infinity; `None` for a zero divisor or on overflow.
    ///
    /// ```
    /// use cdl_time::Duration;
    ///
    /// assert_eq!(Duration::from_millis(-7).checked_div_floor(2), Some(Duration::from_millis(-4)));
    /// assert_eq!(Duration::from_millis(-7).checked_div_floor(0), None);
    /// ```
    pub fn checked_div_floor(self, divisor: i64) -> Option<Self> {
        let truncated = self.0.checked_div(divisor)?;
        let was_rounded_up = self.0 % divisor != 0 && (self.0 < 0) != (divisor < 0);
        Some(Self(truncated - i64::from(was_rounded_up)))
    }

    /// How many times `divisor` goes into this duration, or `None` if it is zero.
    pub fn checked_ratio(self, divisor: Self) -> Option<f64> {
        (divisor != Self::ZERO).then(|| self.0 as f64 / divisor.0 as f64)
    }

    /// The negation, or `None` for [`Duration::MIN`].
    pub fn checked_neg(self) -> Option<Self> {
        self.0.checked_neg().map(Self)
    }

    /// The absolute value, or `None` for [`Duration::MIN`].
    pub fn checked_abs(self) -> Option<Self> {
        self.0.checked_abs().map(Self)
    }

    fn write_canonical(self, out: &mut impl Write) -> fmt::Result {
        if self == Self::ZERO {
            return out.write_str("0ms");
        }
        if self.0 < 0 {
            out.write_char('-')?;
        }
        let mut left = self.0.unsigned_abs();
        for (unit, millis) in UNITS {
            if left >= millis {
                write!(out, "{}{unit}", left / millis)?;
                left %= millis;
            }
        }
        Ok(())
    }
}

impl FromStr for Duration {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        parse::whole(text, false)
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if f.width().is_none() {
            return self.write_canonical(f);
        }
        let mut text = String::new();
        self.write_canonical(&mut text)?;
        f.pad(&text)
    }
}

impl fmt::Debug for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

mod parse;

use std::fmt;
use std::str::FromStr;

use jiff::SignedDuration;
use jiff::civil::DateTime;

use crate::{Duration, ParseError};

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// An instant in whole milliseconds, within the years 0000 to 9999 in UTC.
///
/// [`FromStr`] reads the grammar; [`Display`](fmt::Display) gives the canonical form.
///
/// ```
/// use cdl_time::{Duration, Timestamp};
///
/// let at: Timestamp = "2026-01-01T01:00:00.9999+01:00".parse()?;
/// assert_eq!(at.to_string(), "2026-01-01T00:00:00.999Z");
/// assert_eq!(Timestamp::MAX.checked_add(Duration::from_millis(1)), None);
/// # Ok::<(), cdl_time::ParseError>(())
/// ```
///
/// This crate never reads the clock. For the present, convert the system's time:
///
/// ```
/// let now = cdl_time::Timestamp::try_from(std::time::SystemTime::now())?;
/// # Ok::<(), cdl_time::RangeError>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i64);

impl Timestamp {
    /// `1970-01-01T00:00:00Z`.
    pub const UNIX_EPOCH: Self = Self(0);
    /// `0000-01-01T00:00:00Z`.
    pub const MIN: Self = Self(-62_167_219_200_000);
    /// `9999-12-31T23:59:59.999Z`.
    pub const MAX: Self = Self(253_402_300_799_999);

    /// The instant so many milliseconds after the Unix epoch, or `None` if it is out of range.
    pub const fn from_millis(millis: i64) -> Option<Self> {
        if Self::MIN.0 <= millis && millis <= Self::MAX.0 {
            Some(Self(millis))
        } else {
            None
        }
    }

    /// The milliseconds since the Unix epoch.
    pub const fn as_millis(self) -> i64 {
        self.0
    }

    /// The instant at which clocks `offset` ahead of UTC show `civil`, or `None` if it is out of
    /// range. Digits past the millisecond are cut off.
    ///
    /// Unlike `jiff::Timestamp`, this and [`to_civil`](Self::to_civil) reach the end of 9999.
    ///
    /// ```
    /// use cdl_time::Timestamp;
    /// use jiff::{civil::date, tz::Offset};
    ///
    /// let civil = date(9999, 12, 31).at(23, 59, 59, 999_999_999);
    /// assert_eq!(Timestamp::from_civil(civil, Offset::UTC), Some(Timestamp::MAX));
    /// assert_eq!(Timestamp::from_civil(civil, Offset::constant(-1)), None);
    /// ```
    #[inline]
    pub fn from_civil(civil: DateTime, offset: jiff::tz::Offset) -> Option<Self> {
        let midnight = civil.date().duration_since(EPOCH.date()).as_secs();
        let clock = i64::from(civil.hour()) * 3600
            + i64::from(civil.minute()) * 60
            + i64::from(civil.second());
        let seconds = midnight + clock - i64::from(offset.seconds());
        Self::from_millis(seconds * 1000 + i64::from(civil.millisecond()))
    }

    /// The date and the time of day in UTC.
    pub fn to_civil(self) -> DateTime {
        EPOCH
            .checked_add(SignedDuration::from_millis(self.0))
            .expect("the civil calendar covers the years 0000 to 9999")
    }

    /// The instant `duration` later, or `None` if it is out of range.
    pub fn checked_add(self, duration: Duration) -> Option<Self> {
        Self::from_millis(self.0.checked_add(duration.as_millis())?)
    }

    /// The instant `duration` earlier, or `None` if it is out of range.
    pub fn checked_sub(self, duration: Duration) -> Option<Self> {
        Self::from_millis(self.0.checked_sub(duration.as_millis())?)
    }

    /// The time from `other` to this instant, negative if `other` is later. It cannot overflow.
    pub const fn duration_since(self, other: Self) -> Duration {
        Duration::from_millis(self.0 - other.0)
    }
}

impl FromStr for Timestamp {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        parse::timestamp(text)
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let civil = self.to_civil();
        let mut text = *b"0000-00-00T00:00:00.000Z";
        put_digits(&mut text[0..4], civil.year());
        put_digits(&mut text[5..7], civil.month().into());
        put_digits(&mut text[8..10], civil.day().into());
        put_digits(&mut text[11..13], civil.hour().into());
        put_digits(&mut text[14..16], civil.minute().into());
        put_digits(&mut text[17..19], civil.second().into());
        put_digits(&mut text[20..23], civil.millisecond());
        let text = if civil.millisecond() == 0 {
            text[19] = b'Z';
            &text[..20]
        } else {
            &text
        };
        f.pad(str::from_utf8(text).expect("digits and separators are ASCII"))
    }
}

fn put_digits(digits: &mut [u8], mut value: i16) {
    for digit in digits.iter_mut().rev() {
        *digit = b'0' + (value % 10) as u8;
        value /= 10;
    }
}

impl fmt::Debug for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

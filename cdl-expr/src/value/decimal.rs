//! The decimals that arithmetic takes and gives: 34 digits, within the range of a 64-bit float.

use std::cmp::Ordering;

use super::digits::write_plain;

/// How many significant digits a result keeps.
pub(crate) const PRECISION: u32 = 34;
/// The powers of ten of the least and the greatest 64-bit float.
const LEAST_MAGNITUDE: i64 = -324;
const GREATEST_MAGNITUDE: i64 = 308;
/// A number whose first digit is further right than this prints with an exponent.
const PLAIN_PLACES: i64 = 18;

/// Ten to the power of at most 38.
#[inline]
pub(crate) fn power_of_ten(exponent: u32) -> i128 {
    static POWERS: [i128; 39] = {
        let mut powers = [1; 39];
        let mut at = 1;
        while at < powers.len() {
            powers[at] = powers[at - 1] * 10;
            at += 1;
        }
        powers
    };
    POWERS[exponent as usize]
}

/// Zero has none.
#[inline]
pub(crate) fn count_digits(units: i128) -> u32 {
    units
        .unsigned_abs()
        .checked_ilog10()
        .map_or(0, |log| log + 1)
}

/// Reads a number's text as `units × 10^exponent`. Digits far past the precision are cut off in a
/// way that no rounding to it can tell.
pub(super) fn read_scaled(text: &str) -> (i128, i64) {
    const FAR: i64 = i32::MAX as i64;
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let beyond = if exponent.starts_with('-') { -FAR } else { FAR };
    let mut exponent = exponent.parse::<i32>().map_or(beyond, i64::from);
    exponent -= mantissa
        .split_once('.')
        .map_or(0, |(_, fraction)| fraction.len() as i64);
    let (mut units, mut is_cut) = (0, false);
    for digit in mantissa.bytes().filter(u8::is_ascii_digit) {
        if units < power_of_ten(PRECISION) {
            units = units * 10 + i128::from(digit - b'0');
        } else {
            is_cut |= digit != b'0';
            exponent += 1;
        }
    }
    if is_cut {
        // A last 1 stands for all that is cut off.
        (units, exponent) = (units * 10 + 1, exponent - 1);
    }
    (if text.starts_with('-') { -units } else { units }, exponent)
}

/// `units × 10^exponent`. Trailing zeros are kept, so that `19.90 * 3` prints as `59.70`.
#[derive(Clone, Copy)]
pub(crate) struct Decimal {
    pub(crate) units: i128,
    pub(crate) exponent: i64,
}

impl Decimal {
    const ZERO: Self = Self {
        units: 0,
        exponent: 0,
    };

    /// Rounds to the precision, half to even. What is too small for a float is zero, and what is
    /// too large is `None`.
    #[inline(always)]
    pub(crate) fn new(units: i128, exponent: i64) -> Option<Self> {
        let fits = units.unsigned_abs() < const { 10_u128.pow(PRECISION) };
        if fits && (-PLAIN_PLACES..=0).contains(&exponent) {
            return Some(Self { units, exponent });
        }
        Self { units, exponent }.rounded().within_range()
    }

    /// Reads text that is known to be digits, with any sign, fraction and exponent.
    pub(crate) fn read(text: &str) -> Option<Self> {
        let (units, exponent) = read_scaled(text);
        Self::new(units, exponent)
    }

    #[inline(never)]
    fn rounded(self) -> Self {
        let excess = count_digits(self.units).saturating_sub(PRECISION);
        if excess == 0 {
            return self;
        }
        let divisor = power_of_ten(excess);
        let kept = self.units / divisor;
        let twice_dropped = 2 * (self.units - kept * divisor).abs();
        let away = twice_dropped > divisor || twice_dropped == divisor && kept % 2 != 0;
        let units = kept + if away { kept.signum() } else { 0 };
        // A carry can make one digit more.
        Self {
            units,
            exponent: self.exponent + i64::from(excess),
        }
        .rounded()
    }

    #[inline(never)]
    fn within_range(self) -> Option<Self> {
        match self.magnitude() {
            _ if self.units == 0 => Some(Self::ZERO),
            ..LEAST_MAGNITUDE => Some(Self::ZERO),
            LEAST_MAGNITUDE..GREATEST_MAGNITUDE => Some(self),
            _ => {
                let float = format!("{}e{}", self.units, self.exponent).parse();
                float.is_ok_and(f64::is_finite).then_some(self)
            }
        }
    }

    /// The power of ten of the first digit.
    fn magnitude(self) -> i64 {
        self.exponent + i64::from(count_digits(self.units)) - 1
    }

    pub(super) fn compare(self, other: Self) -> Ordering {
        let size = |decimal: Self| {
            let padding = power_of_ten(PRECISION - count_digits(decimal.units));
            (decimal.magnitude(), decimal.units.abs() * padding)
        };
        match (self.units.signum(), other.units.signum()) {
            (1, 1) => size(self).cmp(&size(other)),
            (-1, -1) => size(other).cmp(&size(self)),
            (left, right) => left.cmp(&right),
        }
    }

    /// Always with a point or an exponent, so that it reads back as a float.
    pub(super) fn write(self, out: &mut String) {
        if self.units < 0 {
            out.push('-');
        }
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(self.units.unsigned_abs());
        let point = digits.len() as i64 + self.exponent;
        if (1 - PLAIN_PLACES..=i64::from(PRECISION)).contains(&point) {
            write_plain(digits, point, out);
            out.push_str(if self.exponent < 0 { "" } else { ".0" });
        } else {
            write_plain(digits.trim_end_matches('0'), 1, out);
            out.push_str(if point > 0 { "e+" } else { "e" });
            out.push_str(itoa::Buffer::new().format(point - 1));
        }
    }
}

impl From<i64> for Decimal {
    #[inline]
    fn from(int: i64) -> Self {
        Self {
            units: int.into(),
            exponent: 0,
        }
    }
}

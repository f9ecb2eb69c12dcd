use std::ops::RangeInclusive;

use jiff::civil::{Date, Time};
use jiff::tz::Offset;
use nom::bytes::complete::take_while1;
use nom::combinator::eof;
use nom::error::ErrorKind;
use nom::{Finish, Parser};

use super::Timestamp;
use crate::error::{ParseError, expected};

const FORM: &str = "write it as in `2026-01-31T09:30:00Z` or `2026-01-31T10:30:00.250+01:00`";

/// A fixed number of digits, and the values that they may have.
struct Field {
    name: &'static str,
    digits: usize,
    range: RangeInclusive<i16>,
    hint: &'static str,
}

const fn two_digits(name: &'static str, range: RangeInclusive<i16>, hint: &'static str) -> Field {
    Field {
        name,
        digits: 2,
        range,
        hint,
    }
}

const YEAR: Field = Field {
    name: "year",
    digits: 4,
    range: 0..=9999,
    hint: FORM,
};
const MONTH: Field = two_digits("month", 1..=12, "months run from 01 to 12");
const DAY: Field = two_digits("day", 1..=31, "days run from 01 to the month's last");
const HOUR: Field = two_digits("hour", 0..=23, "hours run from 00 to 23");
const MINUTE: Field = two_digits("minute", 0..=59, "minutes run from 00 to 59");
const SECOND: Field = two_digits(
    "second",
    0..=59,
    "seconds run from 00 to 59, with no leap second",
);

/// Why parsing stopped, and how many bytes were left. It becomes a message only at the end.
struct Stop {
    left: usize,
    reason: Reason,
}

enum Reason {
    Expected(&'static str),
    MissingDigit(&'static Field),
    OutOfRange(&'static Field),
    NoSuchDay,
}

impl nom::error::ParseError<&[u8]> for Stop {
    fn from_error_kind(input: &[u8], kind: ErrorKind) -> Self {
        let wanted = if kind == ErrorKind::Eof {
            "the end of the timestamp"
        } else {
            "a digit"
        };
        Self {
            left: input.len(),
            reason: Reason::Expected(wanted),
        }
    }

    fn append(_: &[u8], _: ErrorKind, other: Self) -> Self {
        other
    }
}

type Parsed<'a, T> = nom::IResult<&'a [u8], T, Stop>;

fn stop<T>(input: &[u8], reason: Reason) -> Parsed<'_, T> {
    Err(nom::Err::Error(Stop {
        left: input.len(),
        reason,
    }))
}

pub(super) fn timestamp(text: &str) -> Result<Timestamp, ParseError> {
    let (_, (date, _, time, offset, _)) = (date, separator(b'T', "`T`"), time, offset, eof)
        .parse(text.as_bytes())
        .finish()
        .map_err(|stop| explain(text, &stop))?;
    Timestamp::from_civil(date.to_datetime(time), offset).ok_or_else(|| {
        let message = "the timestamp is out of range".into();
        ParseError::timestamp(
            0..text.len(),
            message,
            "in UTC, the year must be 0000 to 9999",
        )
    })
}

#[inline(always)]
fn date(input: &[u8]) -> Parsed<'_, Date> {
    let dash = || separator(b'-', "`-`");
    let (at_day, (year, _, month, _)) =
        (field(&YEAR), dash(), field(&MONTH), dash()).parse(input)?;
    let (rest, day) = field(&DAY)(at_day)?;
    match Date::new(year, month as i8, day as i8) {
        Ok(date) => Ok((rest, date)),
        Err(_) => stop(at_day, Reason::NoSuchDay),
    }
}

#[inline(always)]
fn time(input: &[u8]) -> Parsed<'_, Time> {
    let (rest, ((hour, minute), _, second, millis)) = (
        hour_and_minute,
        separator(b':', "`:`"),
        field(&SECOND),
        fraction,
    )
        .parse(input)?;
    Ok((
        rest,
        Time::constant(hour as i8, minute as i8, second as i8, millis * 1_000_000),
    ))
}

#[inline(always)]
fn hour_and_minute(input: &[u8]) -> Parsed<'_, (i16, i16)> {
    let (rest, (hour, _, minute)) =
        (field(&HOUR), separator(b':', "`:`"), field(&MINUTE)).parse(input)?;
    Ok((rest, (hour, minute)))
}

/// The optional fraction of a second, in milliseconds.
#[inline(always)]
fn fraction(input: &[u8]) -> Parsed<'_, i32> {
    let [b'.', input @ ..] = input else {
        return Ok((input, 0));
    };
    let (rest, digits) = take_while1(|byte: u8| byte.is_ascii_digit())(input)?;
    let places = digits.iter().zip([100, 10, 1]);
    Ok((
        rest,
        places
            .map(|(digit, place)| i32::from(digit - b'0') * place)
            .sum(),
    ))
}

#[inline(always)]
fn offset(input: &[u8]) -> Parsed<'_, Offset> {
    let (sign, input) = match input {
        [b'Z', rest @ ..] => return Ok((rest, Offset::UTC)),
        [b'+', rest @ ..] => (1, rest),
        [b'-', rest @ ..] => (-1, rest),
        _ => return stop(input, Reason::Expected("`Z` or an offset such as `+01:00`")),
    };
    let (rest, (hour, minute)) = hour_and_minute(input)?;
    let seconds = sign * i32::from(hour * 60 + minute) * 60;
    Ok((
        rest,
        Offset::from_seconds(seconds).expect("jiff takes offsets up to 25:59"),
    ))
}

fn separator(byte: u8, name: &'static str) -> impl Fn(&[u8]) -> Parsed<'_, ()> {
    #[inline(always)]
    move |input| match input {
        [first, rest @ ..] if *first == byte => Ok((rest, ())),
        _ => stop(input, Reason::Expected(name)),
    }
}

fn field(field: &'static Field) -> impl Fn(&[u8]) -> Parsed<'_, i16> {
    #[inline(always)]
    move |input| {
        let mut value = 0;
        for index in 0..field.digits {
            let Some(digit @ b'0'..=b'9') = input.get(index) else {
                return stop(&input[index..], Reason::MissingDigit(field));
            };
            value = value * 10 + i16::from(digit - b'0');
        }
        if !field.range.contains(&value) {
            return stop(input, Reason::OutOfRange(field));
        }
        Ok((&input[field.digits..], value))
    }
}

#[cold]
fn explain(text: &str, stop: &Stop) -> ParseError {
    let start = text.len() - stop.left;
    let ((span, message), hint) = match stop.reason {
        Reason::Expected(wanted) => (expected(text, start, wanted), FORM),
        Reason::MissingDigit(Field { name, digits, .. }) => (
            expected(text, start, &format!("{digits} digits for the {name}")),
            FORM,
        ),
        Reason::OutOfRange(field) => {
            let span = start..start + field.digits;
            let message = format!("there is no {} {}", field.name, &text[span.clone()]);
            ((span, message), field.hint)
        }
        Reason::NoSuchDay => {
            let span = start..start + DAY.digits;
            let message = format!("{} has no day {}", &text[..start - 1], &text[span.clone()]);
            ((span, message), DAY.hint)
        }
    };
    ParseError::timestamp(span, message, hint)
}

use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::digit1;
use nom::{IResult, Offset, Parser};

use super::{Duration, UNITS};
use crate::error::{ParseError, expected};

const FORM: &str = "write whole numbers with the units d, h, m, s and ms, as in `1h30m`";
const ORDER: &str = "use each unit at most once, in the order d, h, m, s, ms";
const RANGE: &str = "the longest duration is 106751991167d7h12m55s807ms";

/// Reads all of `text`, which starts with a `-` if `negative`.
pub(super) fn whole(text: &str, negative: bool) -> Result<Duration, ParseError> {
    let rest = match token(text, negative)? {
        Some((duration, "")) => return Ok(duration),
        Some((_, rest)) => rest,
        None => &text[usize::from(negative)..],
    };
    let after_digits = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let wanted = if after_digits.len() < rest.len() {
        "a unit"
    } else {
        "a digit"
    };
    let (span, message) = expected(text, text.offset(after_digits), wanted);
    Err(ParseError::duration(span, message, FORM))
}

/// Reads as many parts as `text` starts with, after a `-` if `negative`.
pub(super) fn token(text: &str, negative: bool) -> Result<Option<(Duration, &str)>, ParseError> {
    let mut rest = &text[usize::from(negative)..];
    let mut total = 0;
    let mut previous_unit = None;
    while let Ok((after, (digits, unit))) = part(rest) {
        let span = text.offset(rest)..text.offset(after);
        if let Some((name, _)) = previous_unit.filter(|&(_, millis)| millis <= unit.1) {
            let message = format!("the unit `{}` cannot follow `{name}`", unit.0);
            return Err(ParseError::duration(span, message, ORDER));
        }
        total = add_part(total, digits, unit.1, negative).ok_or_else(|| {
            ParseError::duration(0..span.end, "the duration is too long".into(), RANGE)
        })?;
        previous_unit = Some(unit);
        rest = after;
    }
    Ok(previous_unit.map(|_| (Duration(total), rest)))
}

fn part(input: &str) -> IResult<&str, (&str, (&'static str, u64)), ()> {
    let unit = |index: usize| tag(UNITS[index].0).map(move |_| UNITS[index]);
    // Smallest first, so that `ms` wins over `m`.
    (digit1, alt([4, 3, 2, 1, 0].map(unit))).parse(input)
}

fn add_part(total: i64, digits: &str, unit_millis: u64, negative: bool) -> Option<i64> {
    let millis = digits.parse::<u64>().ok()?.checked_mul(unit_millis)?;
    if negative {
        total.checked_sub_unsigned(millis)
    } else {
        total.checked_add_unsigned(millis)
    }
}

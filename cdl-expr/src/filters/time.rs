//! Filters on timestamps.

use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::{Offset, TimeZone};

use super::{Builtin, Call, Gives, Parameter, Pattern};
use crate::error::{Error, ErrorKind, Result, printable, quote};
use crate::kinds::Kinds;
use crate::{Timestamp, Value};

/// Five bytes of a pattern, `%255Y`, can print 255.
const COST_PER_PATTERN_BYTE: usize = 52;

pub(super) const FILTERS: &[Builtin] = &[
    Builtin {
        name: "format_time",
        input: Kinds::TIMESTAMP,
        parameters: &[Parameter::pattern(Pattern::Time)],
        gives: Gives::Kinds(Kinds::STRING),
        description: "The timestamp in UTC, written by a `strftime` pattern: `%Y` year, `%m` month, `%d` day, `%H` hour, \
                      `%M` minute, `%S` second, `%b` month name, `%z` offset, and the rest of the `jiff` crate's.",
        examples: &[
            (
                "'2026-03-01T23:30:00-02:00' | timestamp | format_time('%d %b %Y, %H:%M %Z')",
                Ok(r#""02 Mar 2026, 01:30 UTC""#),
            ),
            (
                "0 | from_millis | format_time('%!')",
                Err("expression.value"),
            ),
        ],
        run: format_time,
    },
    Builtin {
        name: "parse_time",
        input: Kinds::STRING,
        parameters: &[Parameter::pattern(Pattern::Time)],
        gives: Gives::Kinds(Kinds::TIMESTAMP),
        description: "Reads the whole text by a `strftime` pattern. A date alone is its midnight, and the time is in UTC \
                      unless the text has an offset. `%Y` needs all four digits; `%y` reads two, as 1969 to 2068.",
        examples: &[
            (
                "'1/5/2026' | parse_time('%m/%d/%Y')",
                Ok(r#""2026-01-05T00:00:00Z""#),
            ),
            (
                "'05.01.26 09:30 +0100' | parse_time('%d.%m.%y %H:%M %z')",
                Ok(r#""2026-01-05T08:30:00Z""#),
            ),
            (
                "'2026-02-30' | parse_time('%Y-%m-%d')",
                Err("expression.value"),
            ),
            ("'1/5/26' | parse_time('%m/%d/%Y')", Err("expression.value")),
        ],
        run: parse_time,
    },
    Builtin {
        name: "to_millis",
        input: Kinds::TIMESTAMP.or(Kinds::DURATION),
        parameters: &[],
        gives: Gives::Kinds(Kinds::INT),
        description: "The milliseconds since 1970 began in UTC, or those of a duration.",
        examples: &[
            (
                "'1970-01-02T00:00:00Z' | timestamp | to_millis",
                Ok("86400000"),
            ),
            ("1m5s | to_millis", Ok("65000")),
        ],
        run: |call| match call.input {
            Value::Duration(duration) => Ok(duration.as_millis().into()),
            _ => Ok(timestamp(call).as_millis().into()),
        },
    },
    Builtin {
        name: "from_millis",
        input: Kinds::INT,
        parameters: &[],
        gives: Gives::Kinds(Kinds::TIMESTAMP),
        description: "The timestamp that many milliseconds after 1970 began in UTC. For a duration, multiply: `n * 1ms`.",
        examples: &[
            (
                "1767225600000 | from_millis",
                Ok(r#""2026-01-01T00:00:00Z""#),
            ),
            ("999999999999999 | from_millis", Err("expression.value")),
        ],
        run: |call| in_range(call, call.input.as_i64().and_then(Timestamp::from_millis)),
    },
];

/// Refuses a pattern that has an unknown directive.
pub(crate) fn check_time_pattern(pattern: &str) -> Result<()> {
    format(Timestamp::UNIX_EPOCH, pattern).map(drop)
}

fn timestamp(call: &Call<'_, '_>) -> Timestamp {
    if let Value::Timestamp(timestamp) = call.input {
        *timestamp
    } else {
        Timestamp::UNIX_EPOCH
    }
}

fn in_range(call: &Call<'_, '_>, timestamp: Option<Timestamp>) -> Result<Value> {
    timestamp
        .map(Value::from)
        .ok_or_else(|| call.cannot_convert("a timestamp in the years 0000 to 9999"))
}

fn format_time(call: &mut Call<'_, '_>) -> Result<Value> {
    let pattern = call.text_argument(0);
    call.budget
        .charge_each(pattern.len(), COST_PER_PATTERN_BYTE)?;
    format(timestamp(call), pattern).map(Value::from)
}

fn format(timestamp: Timestamp, pattern: &str) -> Result<String> {
    let fields = match jiff::Timestamp::from_millisecond(timestamp.as_millis()) {
        Ok(instant) => BrokenDownTime::from(&instant.to_zoned_datetime(TimeZone::UTC)),
        // Jiff's instants end a day before ours.
        Err(_) => {
            let mut fields = BrokenDownTime::from(timestamp.to_civil());
            fields.set_offset(Some(Offset::UTC));
            fields
        }
    };
    fields.to_string(pattern).map_err(|error| {
        ErrorKind::Value.error(format!(
            "{} is not a time pattern: {}",
            quote(pattern),
            printable(&error.to_string())
        ))
    })
}

fn parse_time(call: &mut Call<'_, '_>) -> Result<Value> {
    let (text, pattern) = (call.text(), call.text_argument(0));
    call.budget
        .charge_each(pattern.len(), COST_PER_PATTERN_BYTE)?;
    let fields = BrokenDownTime::parse(pattern, text).map_err(|error| unreadable(call, error))?;
    if let Some(instant) = fields.timestamp() {
        return in_range(
            call,
            Timestamp::from_millis(instant.as_nanosecond().div_euclid(1_000_000) as i64),
        );
    }
    if fields.offset().is_none() && fields.iana_time_zone().is_some_and(|zone| zone != "UTC") {
        return Err(unreadable(
            call,
            "a zone's name is not enough; it needs an offset",
        ));
    }
    if fields
        .year()
        .is_some_and(|year| year < 1000 && !text.contains(&format!("{year:04}")))
    {
        return Err(unreadable(call, "the year has fewer than four digits")
            .with_hint("read two digits with `%y`"));
    }
    if fields.second() == Some(59) && is_leap_second(call)? {
        return Err(unreadable(call, "there is no second 60"));
    }
    let civil = fields
        .to_datetime()
        .map_err(|error| unreadable(call, error))?;
    in_range(
        call,
        Timestamp::from_civil(civil, fields.offset().unwrap_or(Offset::UTC)),
    )
}

/// Jiff reads second 60 as 59. It did so here if changing some `60` changes the second.
fn is_leap_second(call: &mut Call<'_, '_>) -> Result<bool> {
    let (text, pattern) = (call.text(), call.text_argument(0));
    for (at, _) in text.match_indices("60") {
        call.budget.charge(text.len() + pattern.len())?;
        let changed = [&text[..at], "00", &text[at + 2..]].concat();
        if BrokenDownTime::parse(pattern, changed).is_ok_and(|fields| fields.second() == Some(0)) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn unreadable(call: &Call<'_, '_>, reason: impl ToString) -> Error {
    call.cannot_convert(&format!(
        "a timestamp by {}: {}",
        quote(call.text_argument(0)),
        printable(&reason.to_string())
    ))
}

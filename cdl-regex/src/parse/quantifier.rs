use nom::character::complete::{char, digit1, one_of};
use nom::combinator::opt;
use nom::sequence::{delimited, preceded};
use nom::{Input as _, Parser};

use super::{Input, Parsed, Peeked, after, refuse, span};
use crate::ast::{Atom, Quantifier, Repeat};

const MAX_COUNT: u32 = 1000;

/// The quantifier of `atom`, if one follows.
pub(super) fn of<'a>(atom: &Atom, input: Input<'a>) -> Parsed<'a, Option<Quantifier>> {
    let (rest, Some(found)) = quantifier(input)? else {
        return Ok((input, None));
    };
    let what = match atom {
        Atom::Assertion(_) => "an assertion",
        Atom::FlagChange(_) => "a flag change",
        _ => return no_second_quantifier(rest).map(|(rest, ())| (rest, Some(found))),
    };
    refuse(
        input,
        rest,
        format!("{what} cannot be repeated"),
        "remove the quantifier",
    )
}

fn no_second_quantifier(input: Input<'_>) -> Parsed<'_, ()> {
    match quantifier(input)? {
        (_, None) => Ok((input, ())),
        (rest, Some(_)) if input.starts_with('+') => {
            let hint = "remove the `+`; matching takes linear time without it";
            refuse(
                input,
                rest,
                "possessive quantifiers are not supported",
                hint,
            )
        }
        (rest, Some(_)) => {
            let hint = "put the first in a group, as in `(?:a{2})*`";
            refuse(input, rest, "a quantifier cannot follow another", hint)
        }
    }
}

fn quantifier(input: Input<'_>) -> Parsed<'_, Option<Quantifier>> {
    let symbol: Peeked<'_, char> = one_of("*+?{")(input);
    let (rest, repeat) = match symbol {
        Ok((rest, '*')) => (rest, Repeat::ZeroOrMore),
        Ok((rest, '+')) => (rest, Repeat::OneOrMore),
        Ok((rest, '?')) => (rest, Repeat::ZeroOrOne),
        Ok(_) => counted(input)?,
        Err(_) => return Ok((input, None)),
    };
    let (rest, lazy) = after(rest, "?").map_or((rest, false), |rest| (rest, true));
    Ok((
        rest,
        Some(Quantifier {
            span: span(input, rest),
            repeat,
            lazy,
        }),
    ))
}

fn counted(input: Input<'_>) -> Parsed<'_, Repeat> {
    let counts = (count, opt(preceded(char(','), opt(count))));
    let (rest, repeat) = match delimited(char('{'), counts, char('}')).parse(input) {
        Ok((rest, (count, None))) => (rest, Repeat::Exactly(count)),
        Ok((rest, (min, Some(None)))) => (rest, Repeat::AtLeast(min)),
        Ok((rest, (min, Some(Some(max))))) => (rest, Repeat::Between(min, max)),
        Err(_) => return refuse_brace(input),
    };
    let (min, max) = repeat.bounds();
    let max = max.unwrap_or(min);
    if min.max(max) > MAX_COUNT {
        let hint = "nest counts to repeat more often, as in `(?:a{100}){20}`";
        return refuse(
            input,
            rest,
            format!("a count must be at most {MAX_COUNT}"),
            hint,
        );
    }
    if min > max {
        let hint = format!("write `{{{max},{min}}}`");
        return refuse(
            input,
            rest,
            "the first count is greater than the second",
            hint,
        );
    }
    Ok((rest, repeat))
}

/// Any number of digits; a value too large for `u32` is past the limit like any other.
fn count(input: Input<'_>) -> Peeked<'_, u32> {
    digit1
        .map(|digits: Input<'_>| digits.parse().unwrap_or(u32::MAX))
        .parse(input)
}

fn refuse_brace<T>(input: Input<'_>) -> Parsed<'_, T> {
    match delimited((char('{'), char(',')), count, char('}')).parse(input) {
        Ok((rest, max)) => refuse(
            input,
            rest,
            "the first count is missing",
            format!("write `{{0,{max}}}`"),
        ),
        Err(_) => {
            let hint = r"write `{2}`, `{2,}` or `{2,5}` to repeat, or `\{` to match a brace";
            refuse(
                input,
                input.take_from(1),
                "this `{` does not start a count",
                hint,
            )
        }
    }
}

//! The parser. Each function is one production; this file has those that make up a pattern's
//! outline.

mod class;
mod escape;
mod group;
mod quantifier;

use std::cell::Cell;
use std::ops::Range;

use nom::character::complete::anychar;
use nom::error::ErrorKind;
use nom::{Finish, Input as _};
use nom_locate::LocatedSpan;

use crate::ast::{Assertion, Atom, Branch, Item, Literal, Pattern, Spelling};
use crate::{Error, Limits};

/// Parses a pattern into its syntax tree, within the default [`Limits`].
///
/// ```
/// let pattern = cdl_regex::parse("(a)|b+")?;
/// assert_eq!((pattern.branches.len(), pattern.group_count()), (2, 1));
/// assert!(cdl_regex::parse("a(?=b)").is_err());
/// # Ok::<(), cdl_regex::Error>(())
/// ```
pub fn parse(pattern: &str) -> Result<Pattern, Error> {
    parse_with_limits(pattern, Limits::default())
}

impl std::str::FromStr for Pattern {
    type Err = Error;

    fn from_str(pattern: &str) -> Result<Self, Error> {
        parse(pattern)
    }
}

/// Parses a pattern within the given limits on length and depth.
///
/// ```
/// let mut limits = cdl_regex::Limits::default();
/// limits.max_depth = 1;
/// assert!(cdl_regex::parse_with_limits("((a))", limits).unwrap_err().is_limit());
/// ```
pub fn parse_with_limits(pattern: &str, limits: Limits) -> Result<Pattern, Error> {
    if pattern.len() > limits.max_length {
        let message = format!(
            "the pattern has {} bytes, and the limit is {}",
            pattern.len(),
            limits.max_length
        );
        return Err(Error::limit(
            pattern,
            0..pattern.len(),
            message,
            "shorten it, or split it up",
        ));
    }
    let context = Context {
        pattern,
        max_depth: limits.max_depth,
        groups: Cell::new(0),
    };
    let parsed = whole(Input::new_extra(pattern, &context)).finish();
    parsed.map(|(_, tree)| tree).map_err(|Refusal(error)| error)
}

struct Context<'a> {
    pattern: &'a str,
    max_depth: usize,
    /// Capturing groups opened so far. The parser never backtracks over one.
    groups: Cell<u32>,
}

type Input<'a> = LocatedSpan<&'a str, &'a Context<'a>>;
type Parsed<'a, T> = nom::IResult<Input<'a>, T, Refusal>;

/// What parsers that only look ahead give: failing costs nothing, and means "not here".
type Peeked<'a, T> = nom::IResult<Input<'a>, T, ()>;

struct Refusal(Error);

impl<'a> nom::error::ParseError<Input<'a>> for Refusal {
    fn from_error_kind(input: Input<'a>, _: ErrorKind) -> Self {
        let message = "the pattern ends too early".into();
        Self(Error::syntax(
            input.extra.pattern,
            span(input, input),
            message,
            "complete it".into(),
        ))
    }

    fn append(_: Input<'a>, _: ErrorKind, other: Self) -> Self {
        other
    }
}

/// A syntax error about the text between `from` and `to`.
fn refuse<'a, T>(
    from: Input<'a>,
    to: Input<'a>,
    message: impl Into<String>,
    hint: impl Into<String>,
) -> Parsed<'a, T> {
    let error = Error::syntax(
        from.extra.pattern,
        span(from, to),
        message.into(),
        hint.into(),
    );
    Err(nom::Err::Failure(Refusal(error)))
}

fn span(from: Input<'_>, to: Input<'_>) -> Range<usize> {
    from.location_offset()..to.location_offset()
}

/// The input after `prefix`, if it starts with that.
fn after<'a>(input: Input<'a>, prefix: &str) -> Option<Input<'a>> {
    input
        .starts_with(prefix)
        .then(|| input.take_from(prefix.len()))
}

fn whole(input: Input<'_>) -> Parsed<'_, Pattern> {
    let (rest, pattern) = alternation(input, 0)?;
    match after(rest, ")") {
        Some(end) => refuse(
            rest,
            end,
            "this `)` closes no group",
            r"write `\)` to match it",
        ),
        None => Ok((rest, pattern)),
    }
}

/// Stops at a `)` or the end.
fn alternation(input: Input<'_>, depth: usize) -> Parsed<'_, Pattern> {
    let mut branches = Vec::new();
    let mut next = input;
    loop {
        let (rest, branch) = concatenation(next, depth)?;
        branches.push(branch);
        match after(rest, "|") {
            Some(rest) => next = rest,
            None => {
                return Ok((
                    rest,
                    Pattern {
                        span: span(input, rest),
                        branches,
                    },
                ));
            }
        }
    }
}

fn concatenation(input: Input<'_>, depth: usize) -> Parsed<'_, Branch> {
    let mut items = Vec::new();
    let mut next = input;
    while !next.is_empty() && !next.starts_with(['|', ')']) {
        let (rest, item) = repetition(next, depth)?;
        items.push(item);
        next = rest;
    }
    Ok((
        next,
        Branch {
            span: span(input, next),
            items,
        },
    ))
}

fn repetition(input: Input<'_>, depth: usize) -> Parsed<'_, Item> {
    let (rest, atom) = if input.starts_with('(') {
        group::group(input, depth)
    } else {
        leaf(input)
    }?;
    let (rest, quantifier) = quantifier::of(&atom, rest)?;
    Ok((
        rest,
        Item {
            span: span(input, rest),
            atom,
            quantifier,
        },
    ))
}

/// Any atom that is not in parentheses.
fn leaf(input: Input<'_>) -> Parsed<'_, Atom> {
    let (rest, first) = anychar(input)?;
    let escape_it = || format!(r"write `\{first}` to match it");
    match first {
        '.' => Ok((rest, Atom::Dot)),
        '^' => Ok((rest, Atom::Assertion(Assertion::Start))),
        '$' => Ok((rest, Atom::Assertion(Assertion::End))),
        '[' => class::class(input),
        '\\' => escape::atom(input),
        ']' => class::refuse_stray_bracket(input, rest),
        '}' => refuse(input, rest, "this `}` closes no count", escape_it()),
        '*' | '+' | '?' | '{' => refuse(
            input,
            rest,
            format!("this `{first}` has nothing to repeat"),
            escape_it(),
        ),
        _ => plain_literal(input).map(|(rest, literal)| (rest, Atom::Literal(literal))),
    }
}

/// A character with no special meaning where it stands.
fn plain_literal(input: Input<'_>) -> Parsed<'_, Literal> {
    let (rest, value) = anychar(input)?;
    if !value.is_ascii_control() {
        return Ok((
            rest,
            Literal {
                value,
                spelling: Spelling::Plain,
            },
        ));
    }
    let message = format!(
        "the control character U+{:04X} must be escaped",
        u32::from(value)
    );
    refuse(input, rest, message, escape::how_to_write(value))
}

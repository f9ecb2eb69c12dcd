//! Parsers for value sources, templates and identities.

use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::{anychar, char, space0};
use nom::combinator::{consumed, not, peek, recognize};
use nom::multi::{many0, many1, many1_count, separated_list1};
use nom::sequence::{preceded, terminated};
use nom::{Input as _, Parser};

use super::cursor::LineForm;
use super::scan::{comment_start, group_length, hole_length, starts_comment};
use super::tokens::{
    Fault, Input, MISMATCH, Step, constant, field, invalid, keyword, line_end, number, path,
    segment, span_of, spanned, string, unclosed_string, verbatim,
};
use crate::ast::{Identity, Literal, Template, TemplatePart, Value};
use crate::{Diagnostic, ErrorKind, Span};

/// How deep templates may stand within templates.
pub(crate) const MAX_TEMPLATE_DEPTH: usize = 16;

/// A mapping's value, which runs to the comment or the end of the line.
pub(super) fn mapping_source(input: Input<'_>) -> Step<'_, Value> {
    alt((
        terminated(|input| plain_value(input, 0), line_end),
        raw_expression,
    ))
    .parse(input)
}

/// The source of a `map` entry or a `split`, which other words may follow.
pub(super) fn map_source(input: Input<'_>) -> Step<'_, Value> {
    alt((|input| plain_value(input, 0), group, unclosed_string)).parse(input)
}

/// Any value that needs no expression parser, inside `depth` templates.
fn plain_value(input: Input<'_>, depth: usize) -> Step<'_, Value> {
    if input.starts_with('`') {
        let (rest, template) = nested_template(input, depth + 1)?;
        return Ok((rest, Value::Template(template)));
    }
    alt((
        alt((constant, number, string.map(Literal::String))).map(Value::Literal),
        preceded(keyword("$previous"), many0(segment)).map(Value::Previous),
        preceded(keyword("$parent"), many0(segment)).map(Value::Parent),
        preceded(keyword("$root"), many0(segment)).map(Value::Root),
        preceded(keyword("$context"), many1(segment)).map(Value::Context),
        preceded(keyword("$env"), segment).map(Value::Env),
        keyword("$member").map(|_| Value::Member),
        keyword("$eventSourceId").map(|_| Value::EventSourceId),
        path.map(Value::Path),
    ))
    .parse(input)
}

fn raw_expression(input: Input<'_>) -> Step<'_, Value> {
    if input.is_empty() || starts_comment(&input) {
        return Err(MISMATCH);
    }
    let (rest, text) = take_trimmed(input, comment_start(&input).unwrap_or(input.len()));
    Ok((rest, Value::Expression(verbatim(text))))
}

/// Takes `length` bytes, less the spaces at their end.
fn take_trimmed(input: Input<'_>, length: usize) -> (Input<'_>, Input<'_>) {
    input.take_split(input[..length].trim_end_matches([' ', '\t']).len())
}

fn group(input: Input<'_>) -> Step<'_, Value> {
    const GROUP: LineForm = LineForm {
        kind: ErrorKind::Parenthesis,
        hint: "close each bracket and quote on the same line",
    };
    peek(char('(')).parse(input)?;
    let length = group_length(&input)
        .ok_or_else(|| invalid(GROUP, input, "this `(` has no matching `)`"))?;
    let (rest, text) = input.take_split(length);
    Ok((rest, Value::Expression(verbatim(text))))
}

pub(super) fn template(input: Input<'_>) -> Step<'_, Template> {
    nested_template(input, 1)
}

fn nested_template(input: Input<'_>, depth: usize) -> Step<'_, Template> {
    const UNCLOSED: LineForm = LineForm {
        kind: ErrorKind::Template,
        hint: "end it with a backtick on the same line",
    };
    let (inside, _) = char('`').parse(input)?;
    if depth > MAX_TEMPLATE_DEPTH {
        let error = templates_too_deep(span_of(input.take(1)));
        return Err(nom::Err::Failure(Fault::Invalid(error)));
    }
    let part = alt((|input| hole(input, depth), template_text));
    let (rest, (source, parts)) = consumed(many0(spanned(part))).parse(inside)?;
    if !rest.starts_with('`') {
        return Err(invalid(UNCLOSED, input, "this backtick is never closed"));
    }
    Ok((
        rest.take_from(1),
        Template {
            source: verbatim(source),
            parts,
        },
    ))
}

pub(crate) fn templates_too_deep(span: Span) -> Diagnostic {
    let message = format!("templates are nested more than {MAX_TEMPLATE_DEPTH} deep");
    let error = ErrorKind::Limit.error(span, message);
    error.with_hint("give the inner template a name in `map`")
}

fn template_text(input: Input<'_>) -> Step<'_, TemplatePart> {
    recognize(many1_count(preceded(
        not(alt((tag("`"), tag("${")))),
        anychar,
    )))
    .map(|text: Input<'_>| TemplatePart::Text((*text).to_owned()))
    .parse(input)
}

fn hole(input: Input<'_>, depth: usize) -> Step<'_, TemplatePart> {
    const HOLE: LineForm = LineForm {
        kind: ErrorKind::Template,
        hint: "write `${path}` or `${expression}`, with every quote in it closed",
    };
    let (inside, _) = (tag("${"), space0).parse(input)?;
    let unclosed = || invalid(HOLE, input.take(2), "this `${` has no matching `}`");
    if !inside.contains('}') {
        return Err(unclosed());
    }
    let close = || (space0, char('}'));
    let plain = terminated(|input| plain_value(input, depth), peek(close()));
    let expression = |input| {
        let (rest, text) = take_trimmed(input, hole_length(&inside).ok_or_else(unclosed)?);
        Ok((rest, Value::Expression(verbatim(text))))
    };
    terminated(consumed(alt((plain, expression))), close())
        .map(|(source, value)| TemplatePart::Hole {
            source: verbatim(source),
            value,
        })
        .parse(inside)
}

pub(super) fn identity(input: Input<'_>) -> Step<'_, Identity> {
    alt((
        separated_list1((space0, char(','), space0), spanned(field)).map(Identity::Fields),
        keyword("$member").map(|_| Identity::Member),
        keyword("$").map(|_| Identity::Itself),
    ))
    .parse(input)
}

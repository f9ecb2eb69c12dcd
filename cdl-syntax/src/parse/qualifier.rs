//! The `if`, `for` or `at` that may follow a trigger.

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::{digit1, satisfy, space1};
use nom::combinator::{not, recognize, value};
use nom::multi::many1_count;
use nom::sequence::terminated;

use super::cursor::{Cursor, LineForm};
use super::tokens::{Input, Step, is_name_char, keyword, verbatim};
use super::values::template;
use crate::ast::{Qualifier, Spelling, Trigger};
use crate::{Diagnostic, ErrorKind, Span, Spanned};

pub(super) const IF: LineForm = LineForm {
    kind: ErrorKind::When,
    hint: "write, for example, when removed if `status == \"open\"`",
};
const FOR: LineForm = LineForm {
    kind: ErrorKind::When,
    hint: "write, for example, when `status == \"open\"` for 1d12h; the units are d, h, m, s and ms",
};
const AT: LineForm = LineForm {
    kind: ErrorKind::When,
    hint: "write, for example, when `status == \"open\"` at `due | timestamp`",
};

pub(super) fn word(input: Input<'_>) -> Step<'_, &'static str> {
    alt((keyword("if"), keyword("for"), keyword("at"))).parse(input)
}

pub(super) fn qualifier_start(input: Input<'_>) -> Step<'_, ()> {
    value((), (space1, word)).parse(input)
}

/// Reads on from just after the trigger.
pub(super) fn qualifier(
    cursor: &mut Cursor<'_>,
    trigger: &Spanned<Trigger>,
) -> Result<Option<Spanned<Qualifier>>, Diagnostic> {
    let Some(word) = cursor.eat(word)? else {
        return without_trigger(cursor, trigger).map_or(Ok(None), Err);
    };
    match (word.value, &trigger.value) {
        ("if", Trigger::Guard(_) | Trigger::Becomes(_)) => {
            let error = IF.error(word.span, "`if` cannot follow a guard");
            Err(error.with_hint("join the two conditions in one guard, with `&&`"))
        }
        ("if", _) | (_, Trigger::Guard(_)) => after_word(cursor, word).map(Some),
        _ => Err(needs_guard(word.value, word.span)),
    }
}

/// Reads on from just after `if`, `for` or `at`.
pub(super) fn after_word(
    cursor: &mut Cursor<'_>,
    word: Spanned<&str>,
) -> Result<Spanned<Qualifier>, Diagnostic> {
    let qualifier = match word.value {
        "if" => {
            *cursor = cursor.with_form(IF);
            Qualifier::If(cursor.expect(template, "a guard in backticks")?.value)
        }
        "for" => {
            *cursor = cursor.with_form(FOR);
            Qualifier::For(cursor.expect(duration, "a duration")?.value)
        }
        _ => {
            *cursor = cursor.with_form(AT);
            Qualifier::At(cursor.expect(template, "a time in backticks")?.value)
        }
    };
    Ok(Spanned::new(qualifier, cursor.span_from(word.span)))
}

/// In `when for 2d` the word reads as a field, but more follows it.
fn without_trigger(cursor: &Cursor<'_>, trigger: &Spanned<Trigger>) -> Option<Diagnostic> {
    let (Trigger::Any(paths) | Trigger::All(paths)) = &trigger.value else {
        return None;
    };
    let [path] = &paths[..] else { return None };
    let [field] = &path.segments[..] else {
        return None;
    };
    if cursor.at_end() || path.rooted || field.spelling != Spelling::Bare {
        return None;
    }
    match field.as_str() {
        "if" => Some(IF.error(trigger.span, "`if` needs a trigger before it")),
        word @ ("for" | "at") => Some(needs_guard(word, trigger.span)),
        _ => None,
    }
}

fn needs_guard(word: &str, span: Span) -> Diagnostic {
    let form = if word == "for" { FOR } else { AT };
    form.error(
        span,
        format!("`{word}` needs a guard in backticks, and nothing else, before it"),
    )
}

fn duration(input: Input<'_>) -> Step<'_, Spanned<String>> {
    let unit = alt((tag("ms"), tag("s"), tag("m"), tag("h"), tag("d")));
    terminated(
        recognize(many1_count((digit1, unit))),
        not(satisfy(is_name_char)),
    )
    .map(verbatim)
    .parse(input)
}

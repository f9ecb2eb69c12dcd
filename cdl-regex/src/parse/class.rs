use nom::Input as _;

use super::{Input, Parsed, after, escape, plain_literal, refuse, span};
use crate::ast::{Atom, Class, ClassItem, ClassItemKind};

/// Each POSIX class, and the items that match the same.
const POSIX: [(&str, &str); 14] = [
    ("alnum", "0-9A-Za-z"),
    ("alpha", "A-Za-z"),
    ("ascii", r"\x{0}-\x{7F}"),
    ("blank", r" \t"),
    ("cntrl", r"\x{0}-\x{1F}\x{7F}"),
    ("digit", r"\d"),
    ("graph", "!-~"),
    ("lower", "a-z"),
    ("print", " -~"),
    ("punct", r"!-/:-@[-\x{60}{-~"),
    ("space", r"\t-\r "),
    ("upper", "A-Z"),
    ("word", r"\w"),
    ("xdigit", "0-9A-Fa-f"),
];

/// A class, from its `[`.
pub(super) fn class(input: Input<'_>) -> Parsed<'_, Atom> {
    let negation = after(input, "[^");
    let inside = negation.unwrap_or(input.take_from(1));
    if let Some(end) = after(inside, "]") {
        let hint = r"write `\]` to put a bracket in it, or `\^` for a caret";
        return refuse(input, end, "a class needs at least one item", hint);
    }
    let mut items = Vec::new();
    let mut next = inside;
    while !next.is_empty() {
        if let Some(rest) = after(next, "]") {
            return Ok((
                rest,
                Atom::Class(Class {
                    negated: negation.is_some(),
                    items,
                }),
            ));
        }
        let (rest, kind) = item(next)?;
        items.push(ClassItem {
            span: span(next, rest),
            kind,
        });
        next = rest;
    }
    refuse(
        input,
        inside,
        "this class is never closed",
        r"add a `]`, or write `\[` to match a bracket",
    )
}

fn item(input: Input<'_>) -> Parsed<'_, ClassItemKind> {
    let (rest, first) = class_atom(input)?;
    let Some(at_last) = after(rest, "-").filter(|next| !next.is_empty() && !next.starts_with(']'))
    else {
        return Ok((rest, first));
    };
    let (rest, last) = class_atom(at_last)?;
    let (ClassItemKind::Literal(first), ClassItemKind::Literal(last)) = (first, last) else {
        let hint = r"write `\-` to match a hyphen";
        return refuse(
            input,
            rest,
            "each end of a range must be one character",
            hint,
        );
    };
    if first.value > last.value {
        return refuse(input, rest, "this range runs backwards", "swap its ends");
    }
    Ok((rest, ClassItemKind::Range(first, last)))
}

fn class_atom(input: Input<'_>) -> Parsed<'_, ClassItemKind> {
    if let Some(rest) = after(input, "-") {
        return refuse(
            input,
            rest,
            "this `-` is not part of a range",
            r"write `\-` to match a hyphen",
        );
    }
    if input.starts_with('\\') {
        return escape::class_atom(input);
    }
    plain_literal(input).map(|(rest, literal)| (rest, ClassItemKind::Literal(literal)))
}

/// A `]` outside any class. `[[:alpha:]]` ends in one, since its first `]` closes the class.
pub(super) fn refuse_stray_bracket<'a, T>(from: Input<'a>, to: Input<'a>) -> Parsed<'a, T> {
    let before = &from.extra.pattern[..from.location_offset()];
    let name = before
        .rsplit_once(']')
        .and_then(|(class, _)| class.strip_suffix(':')?.rsplit_once("[:"))
        .map(|(_, name)| name.trim_start_matches('^'));
    match POSIX.iter().find(|(known, _)| Some(*known) == name) {
        Some((name, items)) => {
            let hint = format!("write `[{items}]` for `[[:{name}:]]`");
            refuse(from, to, "POSIX classes are not supported", hint)
        }
        None => {
            let hint = r"write `\]` to match it; classes do not nest";
            refuse(from, to, "this `]` closes no class", hint)
        }
    }
}

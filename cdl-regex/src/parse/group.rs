use nom::Input as _;
use nom::character::complete::anychar;

use super::{Input, Parsed, Refusal, after, alternation, refuse, span};
use crate::Error;
use crate::ast::{Atom, Flag, FlagSpec, Group, GroupKind};

const NO_LOOKAROUND: &str =
    "match the surrounding text too, and put the part to extract in a group";
const NUMBERED: &str = "write `(...)`; groups are numbered from 1";
pub(super) const NO_BACKREFERENCES: (&str, &str) = (
    "backreferences are not supported",
    "extract the parts and compare them outside the pattern",
);

/// What other dialects write after `(?`, with a message and a hint. The first that fits applies.
const FOREIGN: [(&[&str], (&str, &str)); 9] = [
    (&["=", "!"], ("lookahead is not supported", NO_LOOKAROUND)),
    (
        &["<=", "<!"],
        ("lookbehind is not supported", NO_LOOKAROUND),
    ),
    (
        &["P<", "<", "'"],
        ("named groups are not supported", NUMBERED),
    ),
    (&["P="], NO_BACKREFERENCES),
    (
        &[">"],
        ("atomic groups are not supported", "write `(?:...)`"),
    ),
    (
        &["|"],
        ("branch reset groups are not supported", "write `(?:...)`"),
    ),
    (&["#"], ("comments are not supported", "remove the comment")),
    (
        &["("],
        (
            "conditionals are not supported",
            "write each case as an alternative, with `|`",
        ),
    ),
    (
        &["P>", "&"],
        ("recursion is not supported", "write the group out"),
    ),
];

/// A group or a flag change, from its `(`.
pub(super) fn group(input: Input<'_>, depth: usize) -> Parsed<'_, Atom> {
    let (inside, kind) = match opening(input)? {
        (rest, Opening::FlagChange(flags)) => return Ok((rest, Atom::FlagChange(flags))),
        (inside, Opening::Group(kind)) => (inside, kind),
    };
    if depth >= input.extra.max_depth {
        return too_deep(input, inside);
    }
    let (rest, body) = alternation(inside, depth + 1)?;
    match after(rest, ")") {
        Some(rest) => Ok((rest, Atom::Group(Box::new(Group { kind, body })))),
        None => unclosed(input, inside),
    }
}

enum Opening {
    Group(GroupKind),
    FlagChange(FlagSpec),
}

fn opening(input: Input<'_>) -> Parsed<'_, Opening> {
    let Some(inside) = after(input, "(?") else {
        let groups = &input.extra.groups;
        groups.set(groups.get() + 1);
        return Ok((
            input.take_from(1),
            Opening::Group(GroupKind::Capture(groups.get())),
        ));
    };
    if let Some(rest) = after(inside, ":") {
        return Ok((rest, Opening::Group(GroupKind::NonCapture)));
    }
    for (prefixes, (message, hint)) in FOREIGN {
        if let Some(rest) = prefixes.iter().find_map(|prefix| after(inside, prefix)) {
            return refuse(input, rest, message, hint);
        }
    }
    let (rest, flags) = flag_spec(inside)?;
    match (after(rest, ")"), after(rest, ":")) {
        (Some(rest), _) => Ok((rest, Opening::FlagChange(flags))),
        (_, Some(rest)) => Ok((rest, Opening::Group(GroupKind::Flags(flags)))),
        _ => unclosed(input, rest),
    }
}

/// Stops at a `)`, a `:` or the end.
fn flag_spec(input: Input<'_>) -> Parsed<'_, FlagSpec> {
    let (rest, set) = flags(input, &[])?;
    let (rest, clear) = match after(rest, "-") {
        Some(rest) => flags(rest, &set)?,
        None => (rest, Vec::new()),
    };
    let hint = "write flags as in `(?i)`, `(?-i)` or `(?im-s:...)`";
    if let Some(end) = after(rest, "-") {
        return refuse(rest, end, "flags take only one `-`", hint);
    }
    let written = &input[..span(input, rest).len()];
    if written.is_empty() || written.ends_with('-') {
        return refuse(input, rest, "a flag is missing", hint);
    }
    Ok((rest, FlagSpec { set, clear }))
}

/// One side of a flag specification; `earlier` is the other.
fn flags<'a>(mut input: Input<'a>, earlier: &[Flag]) -> Parsed<'a, Vec<Flag>> {
    let mut found = Vec::new();
    while !input.is_empty() && !input.starts_with(['-', ':', ')']) {
        let (rest, flag) = flag(input)?;
        if found.contains(&flag) || earlier.contains(&flag) {
            return refuse(
                input,
                rest,
                format!("the flag `{flag}` is given twice"),
                "remove one",
            );
        }
        found.push(flag);
        input = rest;
    }
    Ok((input, found))
}

fn flag(input: Input<'_>) -> Parsed<'_, Flag> {
    let (rest, letter) = anychar(input)?;
    let hint = match letter {
        'i' => return Ok((rest, Flag::IgnoreCase)),
        'm' => return Ok((rest, Flag::MultiLine)),
        's' => return Ok((rest, Flag::DotAll)),
        'U' => "make each quantifier lazy instead, as in `a*?`",
        'u' => r"remove it; matching is always by scalar value, and `\d`, `\w` and `\s` are ASCII",
        'x' => "remove it, and the spaces and comments",
        _ => "the flags are `i`, `m` and `s`",
    };
    refuse(
        input,
        rest,
        format!("there is no flag `{}`", letter.escape_debug()),
        hint,
    )
}

fn unclosed<'a, T>(from: Input<'a>, to: Input<'a>) -> Parsed<'a, T> {
    refuse(
        from,
        to,
        "this group is never closed",
        r"add a `)`, or write `\(` to match a parenthesis",
    )
}

fn too_deep<'a, T>(from: Input<'a>, to: Input<'a>) -> Parsed<'a, T> {
    let message = format!(
        "groups nest deeper than the limit of {}",
        from.extra.max_depth
    );
    let error = Error::limit(
        from.extra.pattern,
        span(from, to),
        message,
        "remove some groups",
    );
    Err(nom::Err::Failure(Refusal(error)))
}

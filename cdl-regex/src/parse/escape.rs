use nom::branch::alt;
use nom::bytes::complete::{is_not, take_while_m_n};
use nom::character::complete::{anychar, char, digit0};
use nom::combinator::recognize;
use nom::sequence::delimited;
use nom::{Input as _, Parser};

use super::group::NO_BACKREFERENCES;
use super::{Input, Parsed, Peeked, refuse};
use crate::ast::{Assertion, Atom, ClassItemKind, Literal, Shorthand, ShorthandKind, Spelling};

/// The characters that a backslash makes literal.
const META: &str = r".[](){}*+?|^$-\";

/// An escape inside a class, from its backslash.
pub(super) fn class_atom(input: Input<'_>) -> Parsed<'_, ClassItemKind> {
    match atom(input)? {
        (rest, Atom::Literal(literal)) => Ok((rest, ClassItemKind::Literal(literal))),
        (rest, Atom::Shorthand(shorthand)) => Ok((rest, ClassItemKind::Shorthand(shorthand))),
        (rest, _) => {
            let hint = r"move it out of the class; a backspace is `\x{8}`";
            refuse(input, rest, "a class cannot hold an assertion", hint)
        }
    }
}

/// An escape, from its backslash.
pub(super) fn atom(input: Input<'_>) -> Parsed<'_, Atom> {
    let after_backslash = input.take_from(1);
    if after_backslash.is_empty() {
        return refuse(
            input,
            after_backslash,
            "the pattern ends in a backslash",
            how_to_write('\\'),
        );
    }
    let (rest, letter) = anychar(after_backslash)?;
    let escaped = |value| {
        Atom::Literal(Literal {
            value,
            spelling: Spelling::Escaped,
        })
    };
    let shorthand = |kind| {
        Atom::Shorthand(Shorthand {
            kind,
            negated: letter.is_ascii_uppercase(),
        })
    };
    let atom = match letter {
        'n' => escaped('\n'),
        'r' => escaped('\r'),
        't' => escaped('\t'),
        'd' | 'D' => shorthand(ShorthandKind::Digit),
        'w' | 'W' => shorthand(ShorthandKind::Word),
        's' | 'S' => shorthand(ShorthandKind::Space),
        'A' => Atom::Assertion(Assertion::TextStart),
        'z' => Atom::Assertion(Assertion::TextEnd),
        'b' => Atom::Assertion(Assertion::WordBoundary),
        'B' => Atom::Assertion(Assertion::NotWordBoundary),
        'x' => return hex_scalar(input, rest),
        _ if META.contains(letter) => escaped(letter),
        _ => return refuse_foreign(input, rest, letter),
    };
    Ok((rest, atom))
}

fn hex_digits<'a>(min: usize, max: usize) -> impl FnMut(Input<'a>) -> Peeked<'a, Input<'a>> {
    take_while_m_n(min, max, |c: char| c.is_ascii_hexdigit())
}

fn braced_hex(input: Input<'_>) -> Peeked<'_, Input<'_>> {
    delimited(char('{'), hex_digits(1, 6), char('}')).parse(input)
}

/// What follows `\x`, in the escape that starts at `start`.
fn hex_scalar<'a>(start: Input<'a>, input: Input<'a>) -> Parsed<'a, Atom> {
    let Ok((rest, digits)) = braced_hex(input) else {
        return refuse_hex(start, input, 2, r"`\x` takes 1 to 6 hex digits in braces");
    };
    match u32::from_str_radix(&digits, 16)
        .ok()
        .and_then(char::from_u32)
    {
        Some(value) => Ok((
            rest,
            Atom::Literal(Literal {
                value,
                spelling: Spelling::Hex,
            }),
        )),
        None => {
            let hint = "use a value up to 10FFFF, outside the surrogates D800 to DFFF";
            refuse(
                start,
                rest,
                format!("{digits} is not a Unicode scalar value"),
                hint,
            )
        }
    }
}

/// Refuses a code point in another dialect's spelling, which has `width` digits or braces.
fn refuse_hex<'a, T>(
    start: Input<'a>,
    input: Input<'a>,
    width: usize,
    message: &str,
) -> Parsed<'a, T> {
    match alt((braced_hex, hex_digits(width, width))).parse(input) {
        Ok((rest, digits)) => {
            let value = u32::from_str_radix(&digits, 16).expect("eight hex digits fit");
            refuse(start, rest, message, format!(r"write `\x{{{value:X}}}`"))
        }
        Err(_) => refuse(start, input, message, r"write it as in `\x{20AC}`"),
    }
}

/// Names an escape from another dialect, which starts at `start` and whose letter ends at `rest`.
fn refuse_foreign<'a, T>(start: Input<'a>, rest: Input<'a>, letter: char) -> Parsed<'a, T> {
    let unknown = format!(r"`\{}` is not an escape", visible(letter));
    let hint = match letter {
        'p' | 'P' => {
            let name = alt((
                recognize((char('{'), is_not("}"), char('}'))),
                recognize(anychar),
            ));
            let hint = r"list the ranges in a class, as in `[A-Za-z\x{C0}-\x{24F}]`";
            return refuse(
                start,
                skip(rest, name),
                "Unicode properties are not supported",
                hint,
            );
        }
        '0' | 'o' => {
            let hint = r"write the value in hex, as in `\x{1B}`";
            return refuse(
                start,
                skip(rest, digit0),
                "octal escapes are not supported",
                hint,
            );
        }
        '1'..='9' | 'g' | 'k' => {
            return refuse(
                start,
                skip(rest, digit0),
                NO_BACKREFERENCES.0,
                NO_BACKREFERENCES.1,
            );
        }
        'u' => return refuse_hex(start, rest, 4, &unknown),
        'U' => return refuse_hex(start, rest, 8, &unknown),
        'a' => how_to_write('\x07'),
        'e' => how_to_write('\x1B'),
        'f' => how_to_write('\x0C'),
        'v' => how_to_write('\x0B'),
        'h' => r"write `[ \t]`".into(),
        'R' => r"write `\r?\n`".into(),
        'Z' => r"write `\z` for the end of the text".into(),
        'Q' | 'E' => "put a backslash before each special character instead".into(),
        '<' | '>' => format!(r"write `\b` for a word boundary, or `{letter}` for the character"),
        _ if letter.is_control() => how_to_write(letter),
        _ => format!("write `{}` without the backslash", visible(letter)),
    };
    refuse(start, rest, unknown, hint)
}

/// The input after what `parser` reads, if it reads anything.
fn skip<'a>(input: Input<'a>, mut parser: impl Parser<Input<'a>, Error = ()>) -> Input<'a> {
    parser.parse(input).map_or(input, |(rest, _)| rest)
}

/// `c` as a message can safely show it.
fn visible(c: char) -> String {
    if c.is_ascii_graphic() {
        c.into()
    } else {
        c.escape_debug().collect()
    }
}

/// A hint with the escape that matches `value`.
pub(super) fn how_to_write(value: char) -> String {
    let has_short_form = matches!(value, '\n' | '\r' | '\t') || META.contains(value);
    let spelling = if has_short_form {
        Spelling::Escaped
    } else {
        Spelling::Hex
    };
    format!("write `{}`", Literal { value, spelling })
}

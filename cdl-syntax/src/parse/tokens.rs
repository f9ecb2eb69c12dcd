//! Parsers for names, strings, numbers and paths.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_while, take_while_m_n};
use nom::character::complete::{anychar, char, digit1, satisfy, space1};
use nom::combinator::{consumed, eof, not, opt, peek, recognize, rest, value, verify};
use nom::multi::many0;
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Input as _, Parser};
use nom_locate::LocatedSpan;

use super::cursor::LineForm;
use super::outline::Line;
use super::scan::{quoted_length, starts_comment, starts_tight_comment};
use crate::ast::{Literal, Name, Path, Spelling, Text};
use crate::{Diagnostic, ErrorKind, Span, Spanned};

/// The rest of a line. Its offset counts from the line's first token.
pub(super) type Input<'a> = LocatedSpan<&'a str, &'a Line<'a>>;
pub(super) type Step<'a, T> = IResult<Input<'a>, T, Fault>;

/// Why a parser did not match.
pub(super) enum Fault {
    /// Something else is there. The caller knows best what to say.
    Mismatch,
    /// The right thing is there, and is broken.
    Invalid(Diagnostic),
}

impl<I> nom::error::ParseError<I> for Fault {
    fn from_error_kind(_: I, _: nom::error::ErrorKind) -> Self {
        Fault::Mismatch
    }

    fn append(_: I, _: nom::error::ErrorKind, other: Self) -> Self {
        other
    }
}

pub(super) const MISMATCH: nom::Err<Fault> = nom::Err::Error(Fault::Mismatch);

pub(super) fn invalid(form: LineForm, text: Input<'_>, message: &str) -> nom::Err<Fault> {
    nom::Err::Failure(Fault::Invalid(form.error(span_of(text), message)))
}

pub(super) fn span_of(text: Input<'_>) -> Span {
    text.extra
        .span(text.location_offset()..text.location_offset() + text.len())
}

pub(super) fn verbatim(text: Input<'_>) -> Spanned<String> {
    Spanned::new((*text).to_owned(), span_of(text))
}

pub(super) fn spanned<'a, T>(
    parser: impl Parser<Input<'a>, Output = T, Error = Fault>,
) -> impl Parser<Input<'a>, Output = Spanned<T>, Error = Fault> {
    consumed(parser).map(|(text, value)| Spanned::new(value, span_of(text)))
}

/// Sees, without taking it, that at most a comment is left.
pub(super) fn line_end(input: Input<'_>) -> Step<'_, ()> {
    let comment = preceded(
        space1,
        verify(rest, |text: &Input<'_>| starts_comment(text)),
    );
    let tight = verify(rest, |text: &Input<'_>| starts_tight_comment(text));
    value((), peek(alt((eof, comment, tight)))).parse(input)
}

fn is_name_start(c: char) -> bool {
    c == '_' || unicode_ident::is_xid_start(c)
}

pub(crate) fn is_name_char(c: char) -> bool {
    unicode_ident::is_xid_continue(c)
}

/// Whether `text` can be written without quotes.
pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(is_name_start) && text.chars().all(is_name_char)
}

pub(super) fn keyword<'a>(
    word: &'static str,
) -> impl Parser<Input<'a>, Output = &'static str, Error = Fault> {
    value(word, terminated(tag(word), not(satisfy(is_name_char))))
}

pub(super) fn name(input: Input<'_>) -> Step<'_, Text> {
    let word = recognize((satisfy(is_name_start), take_while(is_name_char)));
    (opt(char('@')), word)
        .map(|(at, word): (_, Input<'_>)| Text {
            text: (*word).to_owned(),
            spelling: if at.is_some() {
                Spelling::At
            } else {
                Spelling::Bare
            },
        })
        .parse(input)
}

/// A quoted string. One that is never closed is a mismatch, since it may be part of free text.
pub(super) fn string(input: Input<'_>) -> Step<'_, Text> {
    let double_quoted =
        delimited(char('"'), take_till(|c| c == '"'), char('"')).map(|text: Input<'_>| Text {
            text: (*text).to_owned(),
            spelling: Spelling::DoubleQuoted,
        });
    alt((double_quoted, single_quoted)).parse(input)
}

fn single_quoted(input: Input<'_>) -> Step<'_, Text> {
    peek(char('\'')).parse(input)?;
    let length = quoted_length(&input).ok_or(MISMATCH)?;
    let inside = input.take(length - 1).take_from(1);
    let (_, chars) = many0(alt((escape, anychar))).parse(inside)?;
    let text = Text {
        text: chars.into_iter().collect(),
        spelling: Spelling::SingleQuoted,
    };
    Ok((input.take_from(length), text))
}

fn escape(input: Input<'_>) -> Step<'_, char> {
    const ESCAPE: LineForm = LineForm {
        kind: ErrorKind::Escape,
        hint: r#"single quotes know `\\`, `\'`, `\"`, `\n`, `\r`, `\t` and `\u{…}`; double quotes keep a backslash as it is"#,
    };
    let (_, written) = recognize((char('\\'), anychar)).parse(input)?;
    let hex = take_while_m_n(1, 6, |c: char| c.is_ascii_hexdigit());
    let scalar = delimited(tag("u{"), hex, char('}'))
        .map_opt(|hex: Input<'_>| u32::from_str_radix(&hex, 16).ok().and_then(char::from_u32));
    let meaning = alt((
        satisfy(|c| matches!(c, '\\' | '\'' | '"')),
        value('\n', char('n')),
        value('\r', char('r')),
        value('\t', char('t')),
        scalar,
    ));
    preceded(char('\\'), meaning)
        .parse(input)
        .map_err(|_: nom::Err<Fault>| invalid(ESCAPE, written, "this is not a valid escape"))
}

/// Reports a string that is never closed, where no free text may stand. It never matches.
pub(super) fn unclosed_string<T>(input: Input<'_>) -> Step<'_, T> {
    const STRING: LineForm = LineForm {
        kind: ErrorKind::String,
        hint: "a string ends on its own line, with the quote that opened it",
    };
    satisfy(|c| c == '"' || c == '\'').parse(input)?;
    Err(invalid(STRING, input, "this string is never closed"))
}

/// A string, where nothing else may start with a quote.
pub(super) fn closed_string(input: Input<'_>) -> Step<'_, Text> {
    alt((string, unclosed_string)).parse(input)
}

pub(super) fn number(input: Input<'_>) -> Step<'_, Literal> {
    let digits = recognize((opt(char('-')), digit1, opt((char('.'), digit1))));
    terminated(digits, not(satisfy(is_name_char)))
        .map(|text: Input<'_>| Literal::Number((*text).to_owned()))
        .parse(input)
}

/// `true`, `false` or `null`.
pub(super) fn constant(input: Input<'_>) -> Step<'_, Literal> {
    let word = alt((
        value(Literal::Bool(true), keyword("true")),
        value(Literal::Bool(false), keyword("false")),
        value(Literal::Null, keyword("null")),
    ));
    terminated(word, not(char('.'))).parse(input)
}

/// A literal, or a bare name that stands for itself.
pub(super) fn simple_value(input: Input<'_>) -> Step<'_, Literal> {
    alt((
        constant,
        number,
        alt((name, closed_string)).map(Literal::String),
    ))
    .parse(input)
}

/// `.name` or `."any text"`
pub(super) fn segment(input: Input<'_>) -> Step<'_, Name> {
    preceded(char('.'), spanned(alt((name, string)))).parse(input)
}

/// `a.b`, `$.a.b` or `$`
pub(super) fn path(input: Input<'_>) -> Step<'_, Path> {
    let root = alt((keyword("$").map(|_| None), spanned(name).map(Some)));
    (root, many0(segment))
        .map(|(first, others)| Path {
            rooted: first.is_none(),
            segments: first.into_iter().chain(others).collect(),
        })
        .parse(input)
}

/// A path that names a field, so not `$`.
pub(super) fn field(input: Input<'_>) -> Step<'_, Path> {
    verify(path, |path: &Path| !path.segments.is_empty()).parse(input)
}

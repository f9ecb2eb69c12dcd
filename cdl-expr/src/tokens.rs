//! What a name is, to the parser and to the printer.

use nom::bytes::complete::take_while;
use nom::character::complete::satisfy;
use nom::combinator::recognize;
use nom::{IResult, Parser as _};
use nom_locate::LocatedSpan;

/// The words that cannot name a binding.
pub(crate) const KEYWORDS: [&str; 9] = [
    "null", "true", "false", "not", "and", "or", "in", "if", "else",
];

pub(crate) type Input<'a> = LocatedSpan<&'a str>;
pub(crate) type Token<'a, T = Input<'a>> = IResult<Input<'a>, T, ()>;

pub(crate) fn name(input: Input<'_>) -> Token<'_> {
    let first = satisfy(|c| c.is_ascii_alphabetic() || c == '_');
    recognize((
        first,
        take_while(|c: char| c.is_ascii_alphanumeric() || c == '_'),
    ))
    .parse(input)
}

pub(crate) fn lower_name(input: Input<'_>) -> Token<'_> {
    let later = take_while(|c| matches!(c, 'a'..='z' | '0'..='9' | '_'));
    recognize((satisfy(|c| c.is_ascii_lowercase()), later)).parse(input)
}

/// A name as captures allow it, with letters of any script.
pub(crate) fn capture_name(input: Input<'_>) -> Token<'_> {
    let first = satisfy(|c| c.is_alphabetic() || c == '_');
    recognize((first, take_while(|c: char| c.is_alphanumeric() || c == '_'))).parse(input)
}

/// Whether all of `text` is one `token`.
pub(crate) fn is_whole<'a, T>(
    text: &'a str,
    token: impl FnOnce(Input<'a>) -> Token<'a, T>,
) -> bool {
    token(Input::new(text)).is_ok_and(|(rest, _)| rest.is_empty())
}

pub(crate) fn is_name(text: &str) -> bool {
    is_whole(text, name)
}

/// `name` or `namespace.name`
pub(crate) fn is_filter_name(text: &str) -> bool {
    text.splitn(2, '.').all(is_name)
}

pub(crate) fn is_include_path(text: &str) -> bool {
    !text.is_empty()
        && !text.contains(|c: char| c <= ' ' || c.is_whitespace() || c == '|' || c == '}')
}

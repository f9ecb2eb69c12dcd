//! Filters on strings.

use std::ops::Range;

use super::{Builtin, Call, Parameter, ResultType};
use crate::Value;
use crate::error::Result;
use crate::kinds::Kinds;
use crate::limits::SLOT;
use crate::watch::Watch;

/// No change of case, and no percent-encoding, makes more than this many bytes of one.
pub(super) const GROWTH: usize = 3;

pub(super) const FILTERS: &[Builtin] = &[
    Builtin {
        name: "lower",
        input: Kinds::STRING,
        parameters: &[],
        gives: ResultType::Kinds(Kinds::STRING),
        description: "The text in lower case, by Unicode's rules for no particular language.",
        examples: &[
            ("'ÉCOLE 42' | lower", Ok(r#""école 42""#)),
            ("'PAID' | lower", Ok(r#""paid""#)),
        ],
        run: super::case::lower,
    },
    Builtin {
        name: "upper",
        input: Kinds::STRING,
        parameters: &[],
        gives: ResultType::Kinds(Kinds::STRING),
        description: "The text in upper case, by Unicode's rules for no particular language.",
        examples: &[
            ("'Straße' | upper", Ok(r#""STRASSE""#)),
            ("null | upper", Ok("null")),
            ("5 | upper", Err("expression.type")),
        ],
        run: super::case::upper,
    },
    Builtin {
        name: "trim",
        input: Kinds::STRING,
        parameters: &[],
        gives: ResultType::Kinds(Kinds::STRING),
        description: "The text without Unicode whitespace at either end.",
        examples: &[(r"' past due\n' | trim", Ok(r#""past due""#))],
        run: trim,
    },
    Builtin {
        name: "starts_with",
        input: Kinds::STRING,
        parameters: &[Parameter::required("prefix", Kinds::STRING)],
        gives: ResultType::Kinds(Kinds::BOOL),
        description: "Whether the text begins with `prefix`. Case counts.",
        examples: &[
            ("'INV-7' | starts_with('INV')", Ok("true")),
            ("'INV-7' | starts_with('inv')", Ok("false")),
        ],
        run: |call| Ok(call.text().starts_with(call.text_argument(0)).into()),
    },
    Builtin {
        name: "ends_with",
        input: Kinds::STRING,
        parameters: &[Parameter::required("suffix", Kinds::STRING)],
        gives: ResultType::Kinds(Kinds::BOOL),
        description: "Whether the text ends with `suffix`. Case counts.",
        examples: &[("'report.csv' | ends_with('.csv')", Ok("true"))],
        run: |call| Ok(call.text().ends_with(call.text_argument(0)).into()),
    },
    Builtin {
        name: "contains",
        input: Kinds::STRING.or(Kinds::LIST).or(Kinds::MAP),
        parameters: &[Parameter::required("wanted", Kinds::ANY)],
        gives: ResultType::Contains,
        description: "The same as `wanted in input`: a part of a string, an item of a list or a key of a map.",
        examples: &[
            ("'overdue' | contains('due')", Ok("true")),
            ("[1, 2] | contains(2.0)", Ok("true")),
            ("{a: 1} | contains('b')", Ok("false")),
            ("'A1' | contains(1)", Err("expression.type")),
        ],
        run: |call| {
            crate::operations::contains(call.input, &call.arguments[0], call.budget)
                .map(Value::from)
        },
    },
    Builtin {
        name: "replace",
        input: Kinds::STRING,
        parameters: &[
            Parameter::required("old", Kinds::STRING),
            Parameter::required("new", Kinds::STRING),
        ],
        gives: ResultType::Kinds(Kinds::STRING),
        description: "The text with every `old` replaced by `new`. Both are plain text, not patterns. \
                      An empty `old` is found around every character.",
        examples: &[
            ("'a.b.c' | replace('.', '/')", Ok(r#""a/b/c""#)),
            ("'ab' | replace('', '-')", Ok(r#""-a-b-""#)),
        ],
        run: replace,
    },
    Builtin {
        name: "split",
        input: Kinds::STRING,
        parameters: &[Parameter::required("separator", Kinds::STRING)],
        gives: ResultType::Strings,
        description: "The parts between separators, empty ones included. An empty separator gives each character.",
        examples: &[
            ("'a,,b' | split(',')", Ok(r#"["a","","b"]"#)),
            ("'' | split(',')", Ok(r#"[""]"#)),
            ("'né' | split('')", Ok(r#"["n","é"]"#)),
        ],
        run: |call| match call.text_argument(0) {
            "" => call.strings(call.text().split_inclusive(|_| true).map(Ok)),
            separator if Watch::is_long(call.text()) => {
                call.strings(call.budget.watch.split(call.text(), separator))
            }
            separator => call.strings(call.text().split(separator).map(Ok)),
        },
    },
    Builtin {
        name: "slice",
        input: Kinds::STRING.or(Kinds::LIST),
        parameters: &[
            Parameter::required("start", Kinds::INT),
            Parameter::optional("end", Kinds::INT),
        ],
        gives: ResultType::Same,
        description: "The characters or items from `start` up to, but not including, `end`. Positions count from 0, \
                      negative ones from the end, and those out of range stop at the edge.",
        examples: &[
            ("'héllo' | slice(1, 3)", Ok(r#""él""#)),
            ("'héllo' | slice(-2)", Ok(r#""lo""#)),
            ("[1, 2, 3] | slice(1, 99)", Ok("[2,3]")),
            ("[1, 2, 3] | slice(2, 1)", Ok("[]")),
        ],
        run: slice,
    },
    Builtin {
        name: "url_encode",
        input: Kinds::STRING,
        parameters: &[],
        gives: ResultType::Kinds(Kinds::STRING),
        description: "The text percent-encoded for one path segment or query value. Only ASCII letters, digits and `-._~` stay.",
        examples: &[("'a b/é&~' | url_encode", Ok(r#""a%20b%2F%C3%A9%26~""#))],
        run: url_encode,
    },
];

fn trim(call: &mut Call<'_, '_>) -> Result<Value> {
    let (mut text, watch) = (call.text(), call.budget.watch);
    if Watch::is_long(text) {
        let blank = |piece: &Result<&str>| piece.as_ref().map_or(true, |it| it.trim().is_empty());
        let length = |piece: Result<&str>| piece.map(str::len);
        let leading: Result<usize> = watch.pieces(text).take_while(blank).map(length).sum();
        text = &text[leading?..];
        let trailing: Result<usize> = watch.pieces(text).rev().take_while(blank).map(length).sum();
        text = &text[..text.len() - trailing?];
    }
    Ok(text.trim().into())
}

fn replace(call: &mut Call<'_, '_>) -> Result<Value> {
    let (text, old, new) = (call.text(), call.text_argument(0), call.text_argument(1));
    if !Watch::is_long(text) && new.len() <= old.len() {
        return Ok(text.replace(old, new).into());
    }
    let mut replaced = String::with_capacity(text.len());
    // One character never lies across two pieces.
    if new.len() <= old.len() && old.chars().count() == 1 {
        (call.budget.watch).read(text, |piece| replaced += &piece.replace(old, new))?;
        return Ok(replaced.into());
    }
    for (at, part) in call.budget.watch.split(text, old).enumerate() {
        if at > 0 {
            if new.len() > old.len() {
                call.budget.charge(new.len())?;
            }
            replaced.push_str(new);
        }
        replaced.push_str(part?);
    }
    Ok(replaced.into())
}

fn slice(call: &mut Call<'_, '_>) -> Result<Value> {
    let watch = call.budget.watch;
    if let Value::List(items) = call.input {
        let part = &items[positions(call, items.len())];
        call.budget.charge_each(part.len(), SLOT)?;
        return watch.list(part.iter());
    }
    let text = call.text();
    let wanted = positions(call, text.chars().count());
    let offset = |position| {
        let (mut start, mut left) = (0, position);
        if Watch::is_long(text) {
            for piece in watch.pieces(text) {
                let piece = piece?;
                let Some(later) = usize::checked_sub(left, piece.chars().count()) else {
                    break;
                };
                (start, left) = (start + piece.len(), later);
            }
        }
        let found = text[start..].char_indices().nth(left);
        Result::<usize>::Ok(found.map_or(text.len(), |(offset, _)| start + offset))
    };
    Ok(text[offset(wanted.start)?..offset(wanted.end)?].into())
}

/// The positions that `slice`'s arguments mean, among `length`.
fn positions(call: &Call<'_, '_>, length: usize) -> Range<usize> {
    let resolve = |position: i64| {
        let distance = usize::try_from(position.unsigned_abs())
            .unwrap_or(usize::MAX)
            .min(length);
        if position < 0 {
            length - distance
        } else {
            distance
        }
    };
    let start = call.int_argument(0).map_or(0, resolve);
    start..call.int_argument(1).map_or(length, resolve).max(start)
}

fn url_encode(call: &mut Call<'_, '_>) -> Result<Value> {
    call.budget.charge_each(call.text().len(), GROWTH)?;
    let mut encoded = String::with_capacity(call.text().len());
    (call.budget.watch).read(call.text(), |piece| percent_encode(piece, &mut encoded))?;
    Ok(encoded.into())
}

fn percent_encode(text: &str, encoded: &mut String) {
    const HEX: &[u8; 16] = b"0123456789ABCDEF";
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) {
            encoded.push(byte.into());
        } else {
            encoded.extend(
                [
                    b'%',
                    HEX[usize::from(byte >> 4)],
                    HEX[usize::from(byte & 15)],
                ]
                .map(char::from),
            );
        }
    }
}

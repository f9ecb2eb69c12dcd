//! `FromStr` for each part of a tree. What only the capture dialect can spell is read too.

use std::str::FromStr;

use super::cursor::Cursor;
use super::{Dialect, Parser, template};
use crate::ast::{ExprKind, FilterCall, Literal, MapEntry, PartKind, Root, Spanned, Step};
use crate::error::{Error, ErrorKind, Result};
use crate::source::SourceText;

fn in_either_dialect<T>(text: &str, read: impl Fn(Parser) -> Result<T>) -> Result<T> {
    read(Parser::new())
        .or_else(|standard| {
            // The dialect that got further is more likely the one that was meant.
            read(Parser::new().dialect(Dialect::Capture)).map_err(|capture| {
                std::cmp::max_by_key(capture, standard, |error| error.span().start)
            })
        })
        .map_err(|error| error.within(&SourceText::new(None, text)))
}

fn whole<'a, T>(text: &'a str, rule: impl Fn(&mut Cursor<'a>) -> Result<T>) -> Result<T> {
    in_either_dialect(text, |options| {
        let mut cursor = Cursor::new(text, 0..text.len(), ErrorKind::ExpressionSyntax, options);
        let piece = rule(&mut cursor)?;
        match cursor.rest() {
            "" => Ok(piece),
            _ => Err(cursor.expected("the end")),
        }
    })
}

fn not_one(kind: ErrorKind, text: &str, wanted: &str) -> Error {
    let error = kind.error(format!("expected {wanted}")).at(0..text.len());
    error.within(&SourceText::new(None, text))
}

macro_rules! from_str {
    ($($(#[$doc:meta])* $piece:ty => |$text:ident| $read:expr,)*) => {$(
        $(#[$doc])*
        impl FromStr for $piece {
            type Err = Error;

            fn from_str($text: &str) -> Result<Self> {
                $read
            }
        }
    )*};
}

from_str! {
    ExprKind => |text| in_either_dialect(text, |options| {
        let cursor = Cursor::new(text, 0..text.len(), ErrorKind::ExpressionSyntax, options);
        Ok(cursor.whole_expression()?.kind)
    }),
    Literal => |text| match text.parse()? {
        ExprKind::Literal(literal) => Ok(literal),
        _ => Err(not_one(ErrorKind::ExpressionSyntax, text, "a literal")),
    },
    Root => |text| match text.parse()? {
        ExprKind::Binding(root) => Ok(root),
        _ => Err(not_one(ErrorKind::ExpressionSyntax, text, "a name")),
    },
    MapEntry => |text| whole(text, Cursor::map_entry),
    Step => |text| whole(text, Cursor::step),
    /// The `|` may be left out.
    FilterCall => |text| whole(text, |cursor| {
        cursor.eat_spaced("|");
        Ok(cursor.filter()?.kind)
    }),
    /// Reads exactly one part. A [`Template`](crate::Template) holds several.
    PartKind => |text| {
        let parts = in_either_dialect(text, |options| template::template(text, options))?;
        match <[_; 1]>::try_from(parts) {
            Ok([part]) => Ok(part.kind),
            Err(_) => Err(not_one(ErrorKind::Template, text, "one text, tag or block")),
        }
    },
}

impl<T: FromStr> FromStr for Spanned<T> {
    type Err = T::Err;

    fn from_str(text: &str) -> Result<Self, T::Err> {
        let span = (0..text.len()).into();
        text.parse().map(|kind| Self { kind, span })
    }
}

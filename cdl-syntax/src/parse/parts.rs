//! Parsing a part of a capture on its own.

use std::str::FromStr;

use nom::branch::alt;

use super::append::{MAPPING, TAG, WHEN, mapping, pattern, tag_source, trigger};
use super::cursor::{Cursor, LineForm};
use super::map::{operation, translation};
use super::outline::{Line, lines};
use super::qualifier::{self, qualifier};
use super::reader::Reader;
use super::structure::{KEY, OnceOnly, directive, key_value, setting};
use super::tokens::{closed_string, name, path, simple_value};
use super::values::{mapping_source, template};
use super::{parse_capture, parse_document};
use crate::ast::{
    Append, Capture, Comment, Directive, Document, Identity, Key, Literal, Map, MapEntry,
    MapOperation, Mapping, Path, Pattern, Qualifier, Scope, Setting, Source, Split, Tag, Template,
    Text, Translation, Trigger, Trivia, Value, When,
};
use crate::{Diagnostic, ErrorKind, ParseError, Span, Spanned};

const PATH: LineForm = LineForm {
    kind: ErrorKind::Path,
    hint: "write a path such as `data.orders` or `$.\"Order list\"`",
};
const SIMPLE: LineForm = LineForm {
    kind: ErrorKind::Value,
    hint: "write one name or literal, such as `paid`, `\"on hold\"` or `42`",
};
const VALUE: LineForm = LineForm {
    kind: ErrorKind::Value,
    hint: "write one path, literal, template or expression, on one line and with no comment",
};
const TEMPLATE: LineForm = LineForm {
    kind: ErrorKind::Template,
    hint: "write it in backticks, as in `Order ${id}`",
};
const COMMENT: LineForm = LineForm {
    kind: ErrorKind::Value,
    hint: "a comment is one line that starts with `#` or `//`",
};

/// Reads a whole text as `what`, which stands within a line. No comment may follow.
fn within_line<T>(
    text: &str,
    form: LineForm,
    what: &str,
    read: impl FnOnce(&mut Cursor<'_>) -> Result<T, Diagnostic>,
) -> Result<T, Diagnostic> {
    let mut lines = lines(text);
    let line = lines
        .next()
        .ok_or_else(|| form.error(Span::default(), format!("expected {what}")))?;
    let mut cursor = Cursor::new(&line, form);
    let part = read(&mut cursor)?;
    let (_, comment) = cursor.finish()?;
    let comment = comment.map(|comment| comment.span);
    match comment.or(lines.next().map(|line| line.whole())) {
        Some(more) => Err(form.error(more, format!("expected {what}, and nothing after it"))),
        None => Ok(part),
    }
}

/// Reads a whole text as one line with its block, and the comments above and in it.
fn one_block<'s, T>(
    text: &'s str,
    what: &str,
    mut read: impl FnMut(&mut Reader<'s>, &Line<'s>) -> Result<Spanned<T>, Diagnostic>,
) -> Result<Spanned<T>, ParseError> {
    let mut reader = Reader::new(lines(text));
    let mut blocks = Vec::new();
    reader.siblings(0, |reader, line| {
        read(reader, line).map(|block| blocks.push(block))
    });
    let comments = reader.remaining_comments();
    let mut diagnostics = reader.errors;
    if !diagnostics.is_empty() {
        diagnostics.sort_by_key(|error| error.span().start);
        return Err(ParseError { diagnostics });
    }
    let mut blocks = blocks.into_iter();
    let missing = || ErrorKind::Count.error(Span::default(), format!("expected {what}"));
    let block = blocks.next().ok_or_else(missing)?;
    let second = blocks.next().map(|second| second.span);
    match second.or(comments.first().map(|comment| comment.text.span)) {
        Some(more) => {
            let message = format!("expected {what}, and nothing after it");
            Err(ErrorKind::Count.error(more, message).into())
        }
        None => Ok(block),
    }
}

fn one_directive(text: &str, what: &str) -> Result<Spanned<Directive>, ParseError> {
    one_block(text, what, |reader, line| {
        directive(reader, line, &mut OnceOnly::default())
    })
}

fn one_operation(text: &str, what: &str) -> Result<Spanned<MapOperation>, ParseError> {
    one_block(text, what, operation)
}

macro_rules! from_str {
    ($error:ty; $($(#[$doc:meta])* $part:ty = |$text:ident| $read:expr;)*) => {$(
        $(#[$doc])*
        impl FromStr for $part {
            type Err = $error;

            fn from_str($text: &str) -> Result<Self, $error> {
                $read
            }
        }
    )*};
}

/// The parts that one `nom` parser reads.
macro_rules! tokens {
    ($($(#[$doc:meta])* $part:ty = $form:expr, $what:literal, $parser:expr;)*) => {
        from_str! { Diagnostic; $(
            $(#[$doc])*
            $part = |text| within_line(text, $form, $what, |cursor| {
                Ok(cursor.expect($parser, $what)?.value)
            });
        )*}
    };
}

/// The parts that are one variant of what `$read` gives.
macro_rules! variants {
    ($($(#[$doc:meta])* $part:ty = $read:ident, $what:literal, $variant:path;)*) => {
        from_str! { ParseError; $(
            $(#[$doc])*
            $part = |text| match $read(text, $what)? {
                Spanned { value: $variant(part), .. } => Ok(part),
                Spanned { span, .. } => {
                    Err(ErrorKind::UnknownDirective.error(span, concat!("expected ", $what)).into())
                }
            };
        )*}
    };
}

tokens! {
    /// Reads a whole text as one path, with no comment. Spans count from the start of that text.
    ///
    /// ```
    /// use cdl_syntax::ast::Path;
    ///
    /// let path: Path = r#"data."my list""#.parse()?;
    /// assert_eq!(path.segments[1].as_str(), "my list");
    /// assert_eq!("data # all".parse::<Path>().unwrap_err().span().range(), 5..10);
    /// assert!("".parse::<Path>().is_err() && "a\nb".parse::<Path>().is_err());
    /// # Ok::<(), cdl_syntax::Diagnostic>(())
    /// ```
    Path = PATH, "a path", path;
    /// Reads `name` or `"any text"`.
    Text = SIMPLE, "a name or a string", alt((name, closed_string));
    /// Reads `42`, `null` or `"on hold"`. A bare name is a string.
    Literal = SIMPLE, "a literal", simple_value;
    /// Reads `*` or a literal.
    Pattern = SIMPLE, "`*` or a literal", pattern;
    /// Reads what follows the `=` of a mapping, such as `$.id`, `` `Hi ${name}` `` or `a + 1`.
    Value = VALUE, "a value", mapping_source;
    /// Reads `` `Hi ${name}` ``, with its backticks.
    Template = TEMPLATE, "a template", template;
}

from_str! { Diagnostic;
    /// Reads `added`, `a or b` or any other trigger.
    Trigger = |text| within_line(text, WHEN, "a trigger", |cursor| Ok(trigger(cursor)?.value));
    /// Reads `` if `guard` ``, `for 2d` or `` at `time` ``.
    Qualifier = |text| {
        const WHAT: &str = "`if`, `for` or `at`";
        within_line(text, qualifier::IF, WHAT, |cursor| {
            let word = cursor.expect(qualifier::word, WHAT)?;
            Ok(qualifier::after_word(cursor, word)?.value)
        })
    };
    /// Reads what follows the word `when`.
    When = |text| within_line(text, WHEN, "a trigger", |cursor| {
        let trigger = trigger(cursor)?;
        let qualifier = qualifier(cursor, &trigger)?;
        Ok(When { trigger, qualifier, trivia: Trivia::default() })
    });
    /// Reads what follows the word `tag`.
    Tag = |text| within_line(text, TAG, "a tag", |cursor| {
        let source = cursor.expect(tag_source, "a tag")?;
        Ok(Tag { source, trivia: Trivia::default() })
    });
    /// Reads what follows the word `key`. As in a file, what is no key is [`Identity::Other`].
    Key = |text| match text {
        "" => Ok(Key::new(Identity::Other(String::new()))),
        _ => within_line(text, KEY, "a key", |cursor| Ok(key_value(cursor))),
    };
    /// Reads `id`, `region, id`, `$member` or `$`. As in a file, what is no key is [`Identity::Other`].
    Identity = |text| match text.parse()? {
        Key { is_event_source: false, identity, .. } => Ok(identity.value),
        Key { identity, .. } => {
            let message = "`is event source` belongs to the `key` line, not to its identity";
            Err(KEY.error(identity.span, message))
        }
    };
    /// Reads one line that starts with `#` or `//`.
    Comment = |text| within_line(text, COMMENT, "a comment", |cursor| {
        if !cursor.line().is_comment() {
            return Err(cursor.expected("`#` or `//`"));
        }
        Ok(Comment { text: cursor.remainder(), blank_above: false })
    });
}

from_str! { ParseError;
    /// Does what [`parse_document`] does.
    Document = |text| parse_document(text);
    /// Does what [`parse_capture`] does.
    Capture = |text| parse_capture(text);
    /// Reads one line that may stand directly under `capture`, with its block.
    Directive = |text| Ok(one_directive(text, "a directive")?.value);
    /// Reads an entry or a `split`, with its block.
    MapOperation = |text| Ok(one_operation(text, "an entry or a `split`")?.value);
    /// Reads `poll 5m`.
    Setting = |text| Ok(one_block(text, "a setting", |reader, line| setting(reader, line, ""))?.value);
    /// Reads `"from" => to`.
    Translation = |text| Ok(one_block(text, "a translation", translation)?.value);
    /// Reads `target = source`.
    Mapping = |text| {
        let read = |reader: &mut Reader<'_>, line: &Line<'_>| mapping(reader, Cursor::new(line, MAPPING));
        Ok(one_block(text, "a mapping", read)?.value)
    };
}

variants! {
    /// Reads `source kind` and its settings.
    Source = one_directive, "a `source` block", Directive::Source;
    /// Reads `map` and its block.
    Map = one_directive, "a `map` block", Directive::Map;
    /// Reads `append Event` and its block.
    Append = one_directive, "an `append` block", Directive::Append;
    /// Reads a `children` or `nested` block.
    Scope = one_directive, "a `children` or `nested` block", Directive::Scope;
    /// Reads `target = source`, perhaps with `translate` and its block.
    MapEntry = one_operation, "a `map` entry", MapOperation::Entry;
    /// Reads `split source by ","` and its targets.
    Split = one_operation, "a `split`", MapOperation::Split;
}

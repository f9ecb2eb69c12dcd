//! Captures and their directives.

use nom::Parser;
use nom::character::complete::{char, space1};
use nom::combinator::{eof, recognize};
use nom::multi::separated_list1;
use nom::sequence::terminated;

use super::Parsed;
use super::append::append;
use super::cursor::{Cursor, LineForm};
use super::map::map;
use super::outline::{Line, lines};
use super::reader::{Reader, only_once};
use super::tokens::{field, keyword, line_end, name, path, spanned, verbatim};
use super::values::identity;
use crate::ast::{
    Capture, Directive, Document, ExactNumbers, Identity, Key, Path, Scope, ScopeKind, Setting,
    Source, Trivia,
};
use crate::{Diagnostic, ErrorKind, Span, Spanned};

/// How deep `children` and `nested` blocks may stand within one another.
pub(crate) const MAX_SCOPE_DEPTH: usize = 16;

const TOP_LEVEL: LineForm = LineForm {
    kind: ErrorKind::UnknownDirective,
    hint: "start with `capture Name`, and indent everything else under it",
};
const NUMBERS: LineForm = LineForm {
    kind: ErrorKind::Numbers,
    hint: "write `numbers exact`, or leave the line out: numbers are always exact",
};
const CAPTURE: LineForm = LineForm {
    kind: ErrorKind::Name,
    hint: "write `capture Name`, with one name of letters, digits and `_`",
};
const DIRECTIVE: LineForm = LineForm {
    kind: ErrorKind::UnknownDirective,
    hint: "a capture holds `source`, `key`, `map`, `append`, `children` and `nested`",
};
const SOURCE: LineForm = LineForm {
    kind: ErrorKind::Source,
    hint: "write `source kind`, with settings such as `poll 5m` indented under it",
};
pub(super) const KEY: LineForm = LineForm {
    kind: ErrorKind::Key,
    hint: "write `key path`",
};
const CHILDREN: LineForm = LineForm {
    kind: ErrorKind::Children,
    hint: "write `children collection identified by path`",
};
const NESTED: LineForm = LineForm {
    kind: ErrorKind::Nested,
    hint: "write `nested path`",
};
const IN_SCOPE: LineForm = LineForm {
    kind: ErrorKind::UnknownDirective,
    hint: "`children` and `nested` hold one `map`, and then `append`, `children` and `nested` blocks",
};

pub(super) fn read_document(source: &str) -> Parsed {
    let mut reader = Reader::new(lines(source));
    let (mut numbers, mut first_numbers, mut captures) = (None, None, Vec::new());
    reader.siblings(0, |reader, line| {
        let mut cursor = Cursor::new(line, NUMBERS);
        let Some(word) = cursor.keyword("numbers") else {
            return capture(reader, line).map(|capture| captures.push(capture));
        };
        let span = word.span;
        only_once(&mut first_numbers, word, "it holds for the whole file")?;
        if !captures.is_empty() {
            let error = ErrorKind::Order.error(span, "`numbers` stands below a capture");
            return Err(error.with_hint("move it to the top of the file"));
        }
        cursor.expect_keyword("exact")?;
        numbers = Some(reader.leaf(cursor, |trivia| ExactNumbers { trivia })?);
        Ok(())
    });
    let closing = reader.remaining_comments();
    Parsed::new(
        Document {
            numbers,
            captures,
            closing,
        },
        reader.errors,
    )
}

pub(super) fn capture(
    reader: &mut Reader<'_>,
    line: &Line<'_>,
) -> Result<Spanned<Capture>, Diagnostic> {
    let mut cursor = Cursor::new(line, TOP_LEVEL);
    cursor
        .keyword("capture")
        .ok_or_else(|| cursor.unknown(&["capture"], "`capture`"))?;
    let mut cursor = cursor.with_form(CAPTURE);
    let name = cursor.expect(name, "the capture's name")?;
    let header = reader.header(cursor)?;
    let mut seen = OnceOnly::default();
    let (directives, trivia) =
        reader.list(header, |reader, line| directive(reader, line, &mut seen));
    Ok(trivia.map(|trivia| Capture {
        numbers: None,
        name,
        directives,
        trivia,
    }))
}

/// Where a capture has the directives that it may have once.
#[derive(Default)]
pub(super) struct OnceOnly {
    source: Option<Span>,
    key: Option<Span>,
}

pub(super) fn directive(
    reader: &mut Reader<'_>,
    line: &Line<'_>,
    seen: &mut OnceOnly,
) -> Result<Spanned<Directive>, Diagnostic> {
    const WORDS: [&str; 6] = ["source", "key", "map", "append", "children", "nested"];
    let mut cursor = Cursor::new(line, DIRECTIVE);
    let Some(word) = WORDS.into_iter().find_map(|word| cursor.keyword(word)) else {
        return Err(cursor.unknown(&WORDS, "a directive"));
    };
    Ok(match word.value {
        "source" => {
            only_once(
                &mut seen.source,
                word,
                "a capture has one source; write a capture for each",
            )?;
            source(reader, cursor.with_form(SOURCE))?.map(Directive::Source)
        }
        "key" => {
            only_once(
                &mut seen.key,
                word,
                "write a composite key on one line: `key a, b`",
            )?;
            key(reader, cursor.with_form(KEY))?.map(Directive::Key)
        }
        "map" => map(reader, cursor)?.map(Directive::Map),
        "append" => append(reader, cursor)?.map(Directive::Append),
        "children" => children(reader, cursor, 1)?.map(Directive::Scope),
        _ => nested(reader, cursor, 1)?.map(Directive::Scope),
    })
}

fn source(reader: &mut Reader<'_>, mut cursor: Cursor<'_>) -> Result<Spanned<Source>, Diagnostic> {
    let kind = cursor.expect(name, "the kind of source")?;
    let header = reader.header(cursor)?;
    let (settings, trivia) =
        reader.list(header, |reader, line| setting(reader, line, kind.as_str()));
    Ok(trivia.map(|trivia| Source {
        kind,
        settings,
        trivia,
    }))
}

pub(super) fn setting(
    reader: &mut Reader<'_>,
    line: &Line<'_>,
    kind: &str,
) -> Result<Spanned<Setting>, Diagnostic> {
    const SETTING: LineForm = LineForm {
        kind: ErrorKind::Setting,
        hint: "write a name, a space and the value, as in `poll 5m`",
    };
    let mut cursor = Cursor::new(line, SETTING);
    let word = cursor.expect(name, "a setting's name")?;
    let is_joined = cursor.is_joined();
    // These two take names and not free text, so a comment may follow.
    let names = match (kind, word.as_str()) {
        ("events", "from" | "sequence") => {
            let names = recognize(separated_list1(char('.').or(char('-')), name));
            cursor.eat(terminated(names, line_end).map(verbatim))?
        }
        _ => None,
    };
    let text = names.map_or_else(|| cursor.remainder(), |names| names.value);
    reader.leaf(cursor, |trivia| Setting {
        name: word,
        text,
        is_joined,
        trivia,
    })
}

fn key(reader: &mut Reader<'_>, mut cursor: Cursor<'_>) -> Result<Spanned<Key>, Diagnostic> {
    cursor.expect_space()?;
    let key = key_value(&mut cursor);
    reader.leaf(cursor, |trivia| Key { trivia, ..key })
}

/// What follows the word `key`, which may be any text.
pub(super) fn key_value(cursor: &mut Cursor<'_>) -> Key {
    let source_id = terminated(keyword("$eventSourceId"), line_end);
    let words = (
        space1,
        keyword("is"),
        space1,
        keyword("event"),
        space1,
        keyword("source"),
        line_end,
    );
    let (identity, is_event_source) = if let Ok(Some(word)) = cursor.eat(source_id) {
        (word.map(|_| Identity::EventSourceId), false)
    } else if let Ok(Some(line)) = cursor.eat(terminated(spanned(field), words)) {
        let span = line.value.span;
        (Spanned::new(Identity::Fields(vec![line.value]), span), true)
    } else if let Ok(Some(identity)) = cursor.eat(terminated(identity, eof)) {
        (identity, false)
    } else {
        (cursor.remainder().map(Identity::Other), false)
    };
    Key {
        identity,
        is_event_source,
        trivia: Trivia::default(),
    }
}

fn children(
    reader: &mut Reader<'_>,
    cursor: Cursor<'_>,
    depth: usize,
) -> Result<Spanned<Scope>, Diagnostic> {
    let mut cursor = cursor.with_form(CHILDREN);
    let path = cursor.expect(path, "the name of a collection")?;
    if !path.rooted && path.segments.len() > 1 {
        let error = CHILDREN.error(path.span, "expected the name of a collection, found a path");
        reader
            .errors
            .push(error.with_hint("start the path with `$.`"));
    }
    cursor.expect_keyword("identified")?;
    cursor.expect_keyword("by")?;
    let identity = cursor.expect(identity, "a path, `$` or `$member`")?;
    scope(reader, cursor, path, ScopeKind::Children(identity), depth)
}

fn nested(
    reader: &mut Reader<'_>,
    cursor: Cursor<'_>,
    depth: usize,
) -> Result<Spanned<Scope>, Diagnostic> {
    let mut cursor = cursor.with_form(NESTED);
    let path = cursor.expect(field, "the path of an object")?;
    scope(reader, cursor, path, ScopeKind::Nested, depth)
}

pub(crate) fn scopes_too_deep(span: Span) -> Diagnostic {
    let message = format!("blocks are nested more than {MAX_SCOPE_DEPTH} deep");
    let error = ErrorKind::Limit.error(span, message);
    error.with_hint("a path passes several objects in one block, as in `nested a.b.c`")
}

fn scope(
    reader: &mut Reader<'_>,
    cursor: Cursor<'_>,
    path: Spanned<Path>,
    kind: ScopeKind,
    depth: usize,
) -> Result<Spanned<Scope>, Diagnostic> {
    if depth > MAX_SCOPE_DEPTH {
        return Err(scopes_too_deep(cursor.line().whole()));
    }
    let header = reader.header(cursor)?;
    let (mut own_map, mut first_map) = (None, None);
    let (mut appends, mut scopes) = (Vec::new(), Vec::new());
    let trivia = reader.block(header, |reader, line| {
        let mut cursor = Cursor::new(line, IN_SCOPE);
        if cursor.keyword("append").is_some() {
            appends.push(append(reader, cursor)?);
        } else if cursor.keyword("children").is_some() {
            scopes.push(children(reader, cursor, depth + 1)?);
        } else if cursor.keyword("nested").is_some() {
            scopes.push(nested(reader, cursor, depth + 1)?);
        } else if let Some(word) = cursor.keyword("map") {
            let span = word.span;
            only_once(&mut first_map, word, "put all the entries under one `map`")?;
            if !appends.is_empty() || !scopes.is_empty() {
                let above = if appends.is_empty() {
                    "a block"
                } else {
                    "an `append`"
                };
                let error =
                    ErrorKind::Order.error(span, format!("this `map` stands below {above}"));
                return Err(error.with_hint("move it to the top of its block"));
            }
            own_map = Some(map(reader, cursor)?);
        } else {
            let words = ["map", "append", "children", "nested"];
            return Err(cursor.unknown(&words, "`map`, `append`, `children` or `nested`"));
        }
        Ok(())
    });
    Ok(trivia.map(|trivia| Scope {
        path,
        kind,
        map: own_map,
        appends,
        scopes,
        trivia,
    }))
}

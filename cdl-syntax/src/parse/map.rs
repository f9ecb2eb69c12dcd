//! `map` blocks.

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::char;

use super::cursor::{Cursor, LineForm};
use super::outline::Line;
use super::reader::Reader;
use super::tokens::{closed_string, field, simple_value};
use super::values::map_source;
use crate::ast::{
    Literal, Map, MapEntry, MapOperation, Name, Path, Pattern, Split, SplitTarget, Translation,
};
use crate::{Diagnostic, ErrorKind, Spanned};

const MAP: LineForm = LineForm {
    kind: ErrorKind::Map,
    hint: "write `map` alone, with its entries indented under it",
};
const ENTRY: LineForm = LineForm {
    kind: ErrorKind::Map,
    hint: "write `name = source` or `name = source translate`; an expression goes in parentheses",
};
const TRANSLATION: LineForm = LineForm {
    kind: ErrorKind::Translate,
    hint: "write `\"text\" => value`, or `* => value` for the rest",
};
const SPLIT: LineForm = LineForm {
    kind: ErrorKind::Split,
    hint: "write `split source by \",\"`, with one path on each line under it",
};

/// Reads on from just after the word `map`.
pub(super) fn map(reader: &mut Reader<'_>, cursor: Cursor<'_>) -> Result<Spanned<Map>, Diagnostic> {
    let header = reader.header(cursor.with_form(MAP))?;
    let (operations, trivia) = reader.list(header, operation);
    Ok(trivia.map(|trivia| Map { operations, trivia }))
}

pub(super) fn operation(
    reader: &mut Reader<'_>,
    line: &Line<'_>,
) -> Result<Spanned<MapOperation>, Diagnostic> {
    let mut cursor = Cursor::new(line, ENTRY);
    if !cursor.at_assignment() && cursor.keyword("split").is_some() {
        Ok(split(reader, cursor.with_form(SPLIT))?.map(MapOperation::Split))
    } else {
        let target = cursor.assignment(&["split"])?;
        Ok(entry(reader, cursor, single_name(target)?)?.map(MapOperation::Entry))
    }
}

fn single_name(target: Spanned<Path>) -> Result<Name, Diagnostic> {
    match <[Name; 1]>::try_from(target.value.segments) {
        Ok([name]) => Ok(name),
        Err(_) => Err(ENTRY
            .error(target.span, "a `map` entry sets a name, not a path")
            .with_hint("build nested objects in the event's own mappings")),
    }
}

fn entry(
    reader: &mut Reader<'_>,
    mut cursor: Cursor<'_>,
    target: Name,
) -> Result<Spanned<MapEntry>, Diagnostic> {
    let source = cursor.expect(map_source, "a path, a template or a value")?;
    if cursor.keyword("translate").is_none() {
        return reader.leaf(cursor, |trivia| MapEntry {
            target,
            source,
            translate: None,
            trivia,
        });
    }
    let header = reader.header(cursor)?;
    let (translations, trivia) = reader.list(header, translation);
    Ok(trivia.map(|trivia| MapEntry {
        target,
        source,
        translate: Some(translations),
        trivia,
    }))
}

pub(super) fn translation(
    reader: &mut Reader<'_>,
    line: &Line<'_>,
) -> Result<Spanned<Translation>, Diagnostic> {
    let mut cursor = Cursor::new(line, TRANSLATION);
    let text = closed_string.map(|text| Pattern::Literal(Literal::String(text)));
    let from = cursor.expect(
        alt((char('*').map(|_| Pattern::Any), text)),
        "a quoted string",
    )?;
    cursor.expect(tag("=>"), "`=>`")?;
    let to = cursor.expect(simple_value, "a name or a literal")?;
    reader.leaf(cursor, |trivia| Translation { from, to, trivia })
}

fn split(reader: &mut Reader<'_>, mut cursor: Cursor<'_>) -> Result<Spanned<Split>, Diagnostic> {
    let source = cursor.expect(map_source, "what to split")?;
    cursor.expect_keyword("by")?;
    let separator = cursor.expect(closed_string, "a quoted separator")?;
    let header = reader.header(cursor)?;
    let (targets, trivia) = reader.list(header, |reader, line| {
        let mut cursor = Cursor::new(line, SPLIT);
        let path = cursor.expect(field, "a path")?;
        reader.leaf(cursor, |trivia| SplitTarget { path, trivia })
    });
    Ok(trivia.map(|trivia| Split {
        source,
        separator,
        targets,
        trivia,
    }))
}

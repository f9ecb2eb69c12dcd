//! `append` blocks.

use nom::Parser;
use nom::branch::alt;
use nom::character::complete::{char, space0};
use nom::combinator::peek;
use nom::sequence::{preceded, terminated};

use super::cursor::{Cursor, LineForm, quote};
use super::outline::Line;
use super::qualifier::{qualifier, qualifier_start};
use super::reader::{Reader, only_once};
use super::tokens::{Input, Step, keyword, line_end, name, path, simple_value};
use super::values::{mapping_source, template};
use crate::ast::{
    Append, Comment, Literal, Mapping, Name, Path, Pattern, Tag, Trigger, Value, When,
};
use crate::{Diagnostic, ErrorKind, Span, Spanned};

const APPEND: LineForm = LineForm {
    kind: ErrorKind::EventName,
    hint: "write `append EventName`, with one name that starts with a capital from A to Z",
};
pub(super) const MAPPING: LineForm = LineForm {
    kind: ErrorKind::Mapping,
    hint: "an `append` holds `tag` lines, one `when`, and mappings such as `total = $.amount`",
};
pub(super) const TAG: LineForm = LineForm {
    kind: ErrorKind::Tag,
    hint: "write `tag name`, `tag \"text\"` or `tag $.path`",
};
pub(super) const WHEN: LineForm = LineForm {
    kind: ErrorKind::When,
    hint: "after `when` comes `added`, `removed`, `a`, `a or b`, `a and b`, `a from x to y`, or a condition in backticks",
};

/// Reads on from just after the word `append`.
pub(super) fn append(
    reader: &mut Reader<'_>,
    cursor: Cursor<'_>,
) -> Result<Spanned<Append>, Diagnostic> {
    let mut cursor = cursor.with_form(APPEND);
    let event = cursor.expect(name, "the event's name")?;
    let header = reader.header(cursor)?;
    reader.errors.extend(event_name_error(&event));
    let mut body = Body::default();
    let trivia = reader.block(header, |reader, line| body.line(reader, line));
    let Body {
        tags,
        when,
        mappings,
        ..
    } = body;
    Ok(trivia.map(|trivia| Append {
        event,
        tags,
        when,
        mappings,
        trivia,
    }))
}

fn event_name_error(event: &Name) -> Option<Diagnostic> {
    let mut chars = event.as_str().chars();
    let first = chars.next().filter(|first| !first.is_ascii_uppercase())?;
    let error = APPEND.error(
        event.span,
        "an event's name starts with a capital from A to Z",
    );
    if !first.is_ascii_lowercase() {
        return Some(error);
    }
    let capitalised = format!("{}{}", first.to_ascii_uppercase(), chars.as_str());
    Some(error.with_hint(format!("write {}", quote(&capitalised))))
}

/// What an `append` holds so far.
#[derive(Default)]
struct Body {
    tags: Vec<Spanned<Tag>>,
    when: Option<Spanned<When>>,
    mappings: Vec<Spanned<Mapping>>,
    when_word: Option<Span>,
}

impl Body {
    /// Reads a line that is under the `append`, or under its `when`.
    fn line(&mut self, reader: &mut Reader<'_>, line: &Line<'_>) -> Result<(), Diagnostic> {
        let mut cursor = Cursor::new(line, MAPPING);
        if !cursor.at_assignment() {
            if let Some(word) = cursor.keyword("when") {
                return self.when(reader, cursor.with_form(WHEN), word);
            }
            if cursor.keyword("tag").is_some() {
                self.tags.push(tag(reader, cursor.with_form(TAG))?);
                return Ok(());
            }
        }
        let mut mapping = mapping(reader, cursor)?;
        // A mapping level with its `when` continues that block, so the comments stay above it.
        if let Some(when) = &mut self.when {
            let comments: Vec<Comment> = std::mem::take(&mut when.value.trivia.closing);
            mapping.value.trivia.leading.splice(..0, comments);
        }
        self.mappings.push(mapping);
        Ok(())
    }

    fn when(
        &mut self,
        reader: &mut Reader<'_>,
        mut cursor: Cursor<'_>,
        word: Spanned<&str>,
    ) -> Result<(), Diagnostic> {
        let span = word.span;
        only_once(
            &mut self.when_word,
            word,
            "join paths with `or`, or write an `append` for each trigger",
        )?;
        if let Some(mapping) = self.mappings.first() {
            let error =
                ErrorKind::Order.error(mapping.span, "this mapping stands above its `when`");
            reader.errors.push(
                error
                    .with_related(span, "the trigger")
                    .with_hint("move it under the `when`"),
            );
        }
        let trigger = trigger(&mut cursor)?;
        let qualifier = qualifier(&mut cursor, &trigger)?;
        let header = reader.header(cursor)?;
        let trivia = reader.block(header, |reader, line| self.line(reader, line));
        self.when = Some(trivia.map(|trivia| When {
            trigger,
            qualifier,
            trivia,
        }));
        Ok(())
    }
}

pub(super) fn mapping(
    reader: &mut Reader<'_>,
    mut cursor: Cursor<'_>,
) -> Result<Spanned<Mapping>, Diagnostic> {
    let target = cursor.assignment(&["when", "tag"])?;
    let source = cursor.expect(mapping_source, "a value")?;
    reader.leaf(cursor, |trivia| Mapping {
        target,
        source,
        trivia,
    })
}

fn tag(reader: &mut Reader<'_>, mut cursor: Cursor<'_>) -> Result<Spanned<Tag>, Diagnostic> {
    cursor.expect_space()?;
    let source = cursor.expect(tag_source, "a tag")?;
    reader.leaf(cursor, |trivia| Tag { source, trivia })
}

pub(super) fn tag_source(input: Input<'_>) -> Step<'_, Value> {
    let bare = terminated(name, line_end).map(|name| Value::Literal(Literal::String(name)));
    alt((bare, mapping_source)).parse(input)
}

pub(super) fn trigger(cursor: &mut Cursor<'_>) -> Result<Spanned<Trigger>, Diagnostic> {
    let alone = || alt((line_end, peek(qualifier_start)));
    let pathless = alt((
        terminated(keyword("added"), alone()).map(|_| Trigger::Added),
        terminated(keyword("removed"), alone()).map(|_| Trigger::Removed),
        template.map(Trigger::Guard),
        preceded((keyword("becomes"), space0), template).map(Trigger::Becomes),
    ));
    if let Some(trigger) = cursor.eat(pathless)? {
        return Ok(trigger);
    }
    let path = cursor.expect(path, "a trigger")?;
    let start = path.span;
    let trigger = if cursor.keyword("from").is_some() {
        let from = cursor.expect(pattern, "the old value")?;
        cursor.expect_keyword("to")?;
        Trigger::Transition {
            path,
            from,
            to: cursor.expect(pattern, "the new value")?,
        }
    } else {
        chain(cursor, path)?
    };
    Ok(Spanned::new(trigger, cursor.span_from(start)))
}

pub(super) fn pattern(input: Input<'_>) -> Step<'_, Pattern> {
    alt((
        char('*').map(|_| Pattern::Any),
        simple_value.map(Pattern::Literal),
    ))
    .parse(input)
}

/// `a`, `a or b or c`, or `a and b and c`.
fn chain(cursor: &mut Cursor<'_>, first: Spanned<Path>) -> Result<Trigger, Diagnostic> {
    let mut paths = vec![first];
    let mut joiner = None;
    while let Some(word) = cursor.keyword("or").or_else(|| cursor.keyword("and")) {
        let first = joiner.get_or_insert_with(|| word.clone());
        if *first != word {
            return Err(ErrorKind::MixedWhen
                .error(word.span, "one `when` cannot mix `or` and `and`")
                .with_related(
                    first.span,
                    format!("the paths are joined by `{}` here", first.value),
                )
                .with_hint("write an `append` for each case"));
        }
        paths.push(cursor.expect(path, "a path")?);
    }
    Ok(match joiner {
        Some(Spanned { value: "and", .. }) => Trigger::All(paths),
        _ => Trigger::Any(paths),
    })
}

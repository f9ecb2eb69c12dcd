//! Text and tags to parts, with blocks nested.

use super::Parser;
use super::tag::{Tag, TagReader};
use crate::Span;
use crate::ast::{Part, PartKind};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::too_deep;

/// Adds the text from `from` up to the next tag to `parts`, and gives that tag.
fn next_tag<'a>(
    text: &'a str,
    from: usize,
    options: Parser,
    parts: &mut Vec<Part>,
) -> Option<TagReader<'a>> {
    let start = text[from..].find("{{").map(|at| from + at);
    let plain = from..start.unwrap_or(text.len());
    if !plain.is_empty() {
        parts.push(Part {
            kind: PartKind::Text(text[plain.clone()].into()),
            span: plain.into(),
        });
    }
    Some(TagReader {
        text,
        start: start?,
        options,
    })
}

pub(super) fn interpolation(text: &str, options: Parser) -> Result<Vec<Part>> {
    let (mut parts, mut at) = (Vec::new(), 0);
    while let Some(reader) = next_tag(text, at, options, &mut parts) {
        let (expression, end) = reader.interpolation()?;
        parts.push(Part {
            kind: PartKind::Output(expression),
            span: (reader.start..end).into(),
        });
        at = end;
    }
    Ok(parts)
}

pub(super) fn template(text: &str, options: Parser) -> Result<Vec<Part>> {
    let mut nesting = Nesting {
        parts: Vec::new(),
        open: Vec::new(),
        max_depth: options.max_depth,
    };
    let mut at = 0;
    while let Some(reader) = next_tag(text, at, options, &mut nesting.parts) {
        let (tag, end) = reader.template_tag()?;
        nesting.add(tag, (reader.start..end).into())?;
        at = end;
    }
    match nesting.open.last() {
        Some(block) => {
            Err(error(block.span, "this block is never closed").with_hint(block.closing_hint()))
        }
        None => Ok(nesting.parts),
    }
}

struct Nesting {
    /// The parts so far of the innermost open block.
    parts: Vec<Part>,
    open: Vec<OpenBlock>,
    max_depth: usize,
}

struct OpenBlock {
    tag: Tag,
    span: Span,
    /// The parts before the block.
    outside: Vec<Part>,
    /// The parts before the `else`, once there is one.
    then: Option<Vec<Part>>,
}

impl OpenBlock {
    fn closing_hint(&self) -> &'static str {
        match self.tag {
            Tag::If(_) => "close the open `#if` with `{{/if}}`",
            _ => "close the open `#each` with `{{/each}}`",
        }
    }
}

impl Nesting {
    fn add(&mut self, tag: Tag, span: Span) -> Result<()> {
        match tag {
            Tag::Output(expression) => self.parts.push(Part {
                kind: PartKind::Output(expression),
                span,
            }),
            Tag::Include(path) => self.parts.push(Part {
                kind: PartKind::Include(path),
                span,
            }),
            Tag::Each(..) | Tag::If(_) if self.open.len() == self.max_depth => {
                return Err(too_deep("blocks and includes", self.max_depth).at(span));
            }
            Tag::Each(..) | Tag::If(_) => {
                self.open.push(OpenBlock {
                    tag,
                    span,
                    outside: std::mem::take(&mut self.parts),
                    then: None,
                });
            }
            Tag::Else => match self.open.last_mut() {
                Some(OpenBlock {
                    tag: Tag::If(_),
                    then: then @ None,
                    ..
                }) => *then = Some(std::mem::take(&mut self.parts)),
                Some(OpenBlock {
                    tag: Tag::If(_), ..
                }) => return Err(error(span, "this `#if` has an `else` already")),
                _ => return Err(error(span, "this `else` is not directly inside an `#if`")),
            },
            Tag::EndEach | Tag::EndIf => self.close(&tag, span)?,
        }
        Ok(())
    }

    fn close(&mut self, closing: &Tag, span: Span) -> Result<()> {
        let block = self
            .open
            .pop()
            .ok_or_else(|| error(span, "there is no open block to close"))?;
        let hint = block.closing_hint();
        let body = std::mem::replace(&mut self.parts, block.outside);
        let kind = match (block.tag, closing, block.then) {
            (Tag::Each(list, name), Tag::EndEach, _) => PartKind::Each { list, name, body },
            (Tag::If(condition), Tag::EndIf, None) => PartKind::If {
                condition,
                then: body,
                otherwise: Vec::new(),
            },
            (Tag::If(condition), Tag::EndIf, Some(then)) => PartKind::If {
                condition,
                then,
                otherwise: body,
            },
            _ => {
                return Err(
                    error(span, "this tag does not close the innermost block").with_hint(hint)
                );
            }
        };
        self.parts.push(Part {
            kind,
            span: block.span,
        });
        Ok(())
    }
}

fn error(span: Span, message: &str) -> Error {
    ErrorKind::Template.error(message).at(span)
}

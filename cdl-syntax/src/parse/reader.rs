//! Walking blocks by their indentation, and recovering from errors in them.

use std::collections::VecDeque;

use super::cursor::Cursor;
use super::outline::Line;
use crate::ast::{Comment, Trivia};
use crate::{Diagnostic, ErrorKind, Span, Spanned};

/// The lines that are still to be read, and the errors so far.
pub(super) struct Reader<'s> {
    code: VecDeque<Line<'s>>,
    comments: VecDeque<Line<'s>>,
    /// Where the code of the last line read ends, before any comment.
    code_end: usize,
    /// Where the last line taken ends, be it code or comment.
    pub(super) text_end: usize,
    pub(super) errors: Vec<Diagnostic>,
}

/// A line that has been read to its end, and whose block comes next.
pub(super) struct Header {
    indent: usize,
    span: Span,
    trivia: Trivia,
}

impl<'s> Reader<'s> {
    pub(super) fn new(lines: impl Iterator<Item = Line<'s>>) -> Self {
        let (comments, code) = lines.partition(Line::is_comment);
        Reader {
            code,
            comments,
            code_end: 0,
            text_end: 0,
            errors: Vec::new(),
        }
    }

    pub(super) fn peek(&self) -> Option<&Line<'s>> {
        self.code.front()
    }

    pub(super) fn next_line(&mut self) -> Option<Line<'s>> {
        self.code.pop_front()
    }

    /// Ends the line under `cursor`, and gathers the comments above it and at its end.
    pub(super) fn header(&mut self, cursor: Cursor<'_>) -> Result<Header, Diagnostic> {
        let line = cursor.line();
        let (span, trailing) = cursor.finish()?;
        let leading = self.comments_above(line);
        self.code_end = span.end;
        self.text_end = line.whole().end;
        let trivia = Trivia {
            leading,
            blank_above: line.blank_above,
            trailing,
            closing: Vec::new(),
        };
        Ok(Header {
            indent: line.indent,
            span,
            trivia,
        })
    }

    /// Ends a line that takes no block, and makes its node.
    pub(super) fn leaf<T>(
        &mut self,
        cursor: Cursor<'_>,
        node: impl FnOnce(Trivia) -> T,
    ) -> Result<Spanned<T>, Diagnostic> {
        let header = self.header(cursor)?;
        // Lines under it are left to the enclosing block, which finds them out of level.
        Ok(self.close(header).map(node))
    }

    /// Reads each line of the block under `header`. Gives the header's trivia, with the span of
    /// the header and its block.
    pub(super) fn block(
        &mut self,
        header: Header,
        read: impl FnMut(&mut Self, &Line<'s>) -> Result<(), Diagnostic>,
    ) -> Spanned<Trivia> {
        self.siblings(header.indent + 1, read);
        self.close(header)
    }

    /// Reads a block whose lines are all of one type.
    pub(super) fn list<T>(
        &mut self,
        header: Header,
        mut read: impl FnMut(&mut Self, &Line<'s>) -> Result<T, Diagnostic>,
    ) -> (Vec<T>, Spanned<Trivia>) {
        let mut items = Vec::new();
        let trivia = self.block(header, |reader, line| {
            read(reader, line).map(|item| items.push(item))
        });
        (items, trivia)
    }

    /// Reads each line that is indented by `least` or more. The first sets the level.
    pub(super) fn siblings(
        &mut self,
        least: usize,
        mut read: impl FnMut(&mut Self, &Line<'s>) -> Result<(), Diagnostic>,
    ) {
        let mut level = None;
        let mut after_tab = false;
        while let Some(line) =
            pop_front_if(&mut self.code, |line| line.has_tab || line.indent >= least)
        {
            if line.has_tab {
                self.errors.push(tab_error(&line));
                after_tab = true;
                continue;
            }
            let expected = *level.get_or_insert(line.indent);
            if line.indent == expected {
                let result = read(self, &line);
                self.recover(&line, result);
            } else {
                // The depth of a line with a tab is unknown, so this one may be in its block.
                if !after_tab {
                    self.errors.push(level_error(&line, expected));
                }
                self.skip_deeper_than(line.indent.min(expected));
                // Where the first line was the odd one, its siblings are not all blamed.
                level = Some(line.indent.min(expected));
            }
            after_tab = false;
        }
    }

    /// Notes the error, if `line` had one, and passes over its block.
    pub(super) fn recover(&mut self, line: &Line<'_>, result: Result<(), Diagnostic>) {
        if let Err(error) = result {
            self.errors.push(error);
            self.skip_deeper_than(line.indent);
        }
    }

    fn skip_deeper_than(&mut self, indent: usize) {
        while pop_front_if(&mut self.code, |line| !line.has_tab && line.indent > indent).is_some() {
        }
    }

    fn close(&mut self, header: Header) -> Spanned<Trivia> {
        let Header {
            indent,
            span,
            mut trivia,
        } = header;
        let next = self.code.front();
        let closes = |comment: &Line<'_>| {
            comment.indent > indent && next.is_none_or(|next| comment.is_before(next))
        };
        while let Some(comment) = pop_front_if(&mut self.comments, closes) {
            self.text_end = comment.whole().end;
            trivia.closing.push(comment.into_comment());
        }
        Spanned::new(
            trivia,
            Span {
                end: self.code_end,
                ..span
            },
        )
    }

    fn comments_above(&mut self, line: &Line<'_>) -> Vec<Comment> {
        std::iter::from_fn(|| pop_front_if(&mut self.comments, |comment| comment.is_before(line)))
            .map(Line::into_comment)
            .collect()
    }

    pub(super) fn remaining_comments(&mut self) -> Vec<Comment> {
        self.comments.drain(..).map(Line::into_comment).collect()
    }
}

/// `VecDeque` has this only from Rust 1.93 on.
fn pop_front_if<T>(queue: &mut VecDeque<T>, wanted: impl FnOnce(&T) -> bool) -> Option<T> {
    queue
        .front()
        .is_some_and(wanted)
        .then(|| queue.pop_front())?
}

pub(super) fn tab_error(line: &Line<'_>) -> Diagnostic {
    ErrorKind::Tab
        .error(line.indentation(), "this line is indented with a tab")
        .with_hint("indent with spaces")
}

fn level_error(line: &Line<'_>, expected: usize) -> Diagnostic {
    let found = line.indent;
    let hint = if found > expected {
        format!("the line above takes no block; indent this one by {expected}, not {found}")
    } else {
        format!("they are indented by {expected}, and this one by {found}")
    };
    let message = "this line is not level with the others in its block";
    ErrorKind::Indentation
        .error(line.whole(), message)
        .with_hint(hint)
}

/// Refuses the second of something that a block may hold once.
pub(super) fn only_once(
    first: &mut Option<Span>,
    word: Spanned<&str>,
    hint: &str,
) -> Result<(), Diagnostic> {
    match *first {
        Some(first) => Err(ErrorKind::Repeated
            .error(word.span, format!("a second `{}`", word.value))
            .with_related(first, "the first")
            .with_hint(hint)),
        None => {
            *first = Some(word.span);
            Ok(())
        }
    }
}

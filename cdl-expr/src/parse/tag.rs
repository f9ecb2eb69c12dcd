//! Finding a `{{ }}` tag's end, and telling its kind.

use std::ops::Range;

use super::Parser;
use super::cursor::Cursor;
use crate::Text;
use crate::ast::Expr;
use crate::error::{Error, ErrorKind, Result};
use crate::quote::quote;
use crate::tokens::{is_include_path, is_name};

const SPACES: [char; 2] = [' ', '\t'];

pub(super) enum Tag {
    Output(Expr),
    Each(Expr, Text),
    If(Expr),
    Else,
    EndEach,
    EndIf,
    Include(Text),
}

/// The tag that opens at `start` in `text`.
pub(super) struct TagReader<'a> {
    pub(super) text: &'a str,
    pub(super) start: usize,
    pub(super) options: Parser,
}

impl TagReader<'_> {
    /// Reads an interpolation, and gives the offset after it.
    pub(super) fn interpolation(&self) -> Result<(Expr, usize)> {
        let (content, end) = self
            .delimit()
            .map_err(|error| error.with_kind(ErrorKind::ExpressionSyntax))?;
        Ok((self.expression(content)?, end))
    }

    /// Reads any template tag, and gives the offset after it.
    pub(super) fn template_tag(&self) -> Result<(Tag, usize)> {
        if let Some(after) = self.text[self.start + 2..]
            .trim_start_matches(SPACES)
            .strip_prefix('>')
        {
            return self.include(self.text.len() - after.len());
        }
        let (content, end) = self.delimit()?;
        let written = &self.text[content.clone()];
        let word = written.split(SPACES).next().unwrap_or_default();
        let argument = self.trim(content.start + word.len()..content.end);
        let tag = match (word, argument.is_empty()) {
            ("else", true) => Tag::Else,
            ("/each", true) => Tag::EndEach,
            ("/if", true) => Tag::EndIf,
            ("#if", false) => Tag::If(self.expression(argument)?),
            ("#each", _) => self.each(argument, end)?,
            ("#if", true) => {
                return Err(self.error(
                    end,
                    "this `#if` has no condition",
                    "write `{{#if condition}}`",
                ));
            }
            _ if word.starts_with(['#', '/']) => {
                let hint = "the tags are `#each list as name`, `#if condition`, `else`, `/each`, `/if` and `> path`";
                return Err(self.error(end, format!("{} is not a tag", quote(written)), hint));
            }
            _ => Tag::Output(self.expression(content)?),
        };
        Ok((tag, end))
    }

    /// Reads `list as name` from its end, since `as` may be a name too.
    fn each(&self, argument: Range<usize>, end: usize) -> Result<Tag> {
        let split = self.text[argument.clone()]
            .rsplit_once(SPACES)
            .and_then(|(before, name)| {
                let (list, keyword) = before.trim_end_matches(SPACES).rsplit_once(SPACES)?;
                (keyword == "as" && is_name(name)).then_some((list, name))
            });
        let Some((list, name)) = split else {
            return Err(self.error(
                end,
                "this `#each` needs a list and a name",
                "write `{{#each list as name}}`",
            ));
        };
        Ok(Tag::Each(
            self.expression(self.trim(argument.start..argument.start + list.len()))?,
            name.into(),
        ))
    }

    /// Reads an include from after its `>`. Quotes and `{` mean nothing in a path.
    fn include(&self, from: usize) -> Result<(Tag, usize)> {
        let close = from
            + self.text[from..]
                .find("}}")
                .ok_or_else(|| self.unclosed())?;
        let path = &self.text[self.trim(from..close)];
        if !is_include_path(path) {
            let hint = "write `{{> folder/file.txt}}`; a path holds no whitespace, `|` or `}`";
            return Err(self.error(close + 2, "this include has no valid path", hint));
        }
        Ok((Tag::Include(path.into()), close + 2))
    }

    /// Finds the first `}}` outside strings and map braces. Gives what it closes, and the end.
    fn delimit(&self) -> Result<(Range<usize>, usize)> {
        let bytes = self.text.as_bytes();
        let (mut at, mut braces, mut quote) = (self.start + 2, 0_usize, None);
        loop {
            match (*bytes.get(at).ok_or_else(|| self.unclosed())?, quote) {
                (b'\\', Some(_)) => at += 1,
                (byte, Some(open)) if byte == open => quote = None,
                (byte @ (b'\'' | b'"'), None) => quote = Some(byte),
                (b'{', None) => braces += 1,
                (b'}', None) if braces > 0 => braces -= 1,
                (b'}', None) if bytes.get(at + 1) == Some(&b'}') => break,
                _ => {}
            }
            at += 1;
        }
        let content = self.trim(self.start + 2..at);
        if content.is_empty() {
            return Err(self.error(
                at + 2,
                "this tag is empty",
                "for the braces themselves, write `{{ '{{' }}`",
            ));
        }
        Ok((content, at + 2))
    }

    fn trim(&self, range: Range<usize>) -> Range<usize> {
        let trimmed = self.text[range.clone()].trim_start_matches(SPACES);
        let start = range.end - trimmed.len();
        start..start + trimmed.trim_end_matches(SPACES).len()
    }

    fn expression(&self, range: Range<usize>) -> Result<Expr> {
        Cursor::new(self.text, range, ErrorKind::ExpressionSyntax, self.options).whole_expression()
    }

    fn unclosed(&self) -> Error {
        let hint = "close it with `}}` outside any string or map; for the braces themselves, write `{{ '{{' }}`";
        self.error(self.start + 2, "this tag has no end", hint)
    }

    fn error(&self, end: usize, message: impl Into<String>, hint: &str) -> Error {
        ErrorKind::Template
            .error(message)
            .at(self.start..end)
            .with_hint(hint)
    }
}

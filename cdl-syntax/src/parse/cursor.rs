//! Reading one line token by token, and wording what is wrong with it.

use nom::character::complete::{char, space0};
use nom::{Input as _, Parser};

use super::outline::Line;
use super::tokens::{Fault, Input, field, is_name_char, keyword, line_end, spanned};
use crate::ast::Path;
use crate::{Diagnostic, ErrorKind, Span, Spanned};

/// A kind of line: the kind of its errors, and how to write it.
#[derive(Clone, Copy)]
pub(super) struct LineForm {
    pub(super) kind: ErrorKind,
    pub(super) hint: &'static str,
}

impl LineForm {
    pub(super) fn error(self, span: Span, message: impl Into<String>) -> Diagnostic {
        self.kind.error(span, message).with_hint(self.hint)
    }
}

/// A place in a line. Spaces between tokens are skipped.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    rest: Input<'a>,
    form: LineForm,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(line: &'a Line<'a>, form: LineForm) -> Self {
        Cursor {
            rest: Input::new_extra(line.text, line),
            form,
        }
    }

    /// Goes on as another kind of line.
    pub(super) fn with_form(self, form: LineForm) -> Self {
        Cursor { form, ..self }
    }

    pub(super) fn line(&self) -> &'a Line<'a> {
        self.rest.extra
    }

    fn at_token(&self) -> Input<'a> {
        let spaces = self.rest.len() - self.rest.trim_start_matches([' ', '\t']).len();
        self.rest.take_from(spaces)
    }

    /// Takes what `parser` matches, if it does.
    pub(super) fn eat<T>(
        &mut self,
        parser: impl Parser<Input<'a>, Output = T, Error = Fault>,
    ) -> Result<Option<Spanned<T>>, Diagnostic> {
        match spanned(parser).parse(self.at_token()) {
            Ok((rest, token)) => {
                self.rest = rest;
                Ok(Some(token))
            }
            Err(nom::Err::Failure(Fault::Invalid(error))) => Err(error),
            Err(_) => Ok(None),
        }
    }

    /// Takes what `parser` matches, which the error calls `what`.
    pub(super) fn expect<T>(
        &mut self,
        parser: impl Parser<Input<'a>, Output = T, Error = Fault>,
        what: &str,
    ) -> Result<Spanned<T>, Diagnostic> {
        self.eat(parser)?.ok_or_else(|| self.expected(what))
    }

    pub(super) fn keyword(&mut self, word: &'static str) -> Option<Spanned<&'static str>> {
        self.eat(keyword(word)).ok().flatten()
    }

    pub(super) fn expect_keyword(&mut self, word: &'static str) -> Result<(), Diagnostic> {
        self.keyword(word)
            .map(drop)
            .ok_or_else(|| self.expected(&format!("`{word}`")))
    }

    /// Whether `path =` comes next, which makes any word a mere name.
    pub(super) fn at_assignment(mut self) -> bool {
        matches!(self.eat((field, space0, char('='))), Ok(Some(_)))
    }

    /// Takes `path =`, in a block whose other lines start with `words`.
    pub(super) fn assignment(&mut self, words: &[&str]) -> Result<Spanned<Path>, Diagnostic> {
        let start = *self;
        let target = self.expect(field, "a property's name")?;
        match self.expect(char('='), "`=`") {
            Ok(_) => Ok(target),
            Err(error) => Err(start.suggest(words, error)),
        }
    }

    /// Checks that the last word stands apart from the free text after it.
    pub(super) fn expect_space(&self) -> Result<(), Diagnostic> {
        // Only one character is quoted, as the rest may be a credential.
        match self.rest.chars().next() {
            None | Some(' ' | '\t') => Ok(()),
            Some(c) => {
                let message = format!("expected a space, found {}", quote(&c.to_string()));
                Err(self.form.error(self.span(self.rest, c.len_utf8()), message))
            }
        }
    }

    /// Whether more follows with no space before it.
    pub(super) fn is_joined(&self) -> bool {
        self.rest.starts_with(|c| c != ' ' && c != '\t')
    }

    /// Whether at most a comment is left.
    pub(super) fn at_end(&self) -> bool {
        line_end(self.rest).is_ok()
    }

    /// Takes the rest of the line, comments and all.
    pub(super) fn remainder(&mut self) -> Spanned<String> {
        let text = self.at_token();
        self.rest = text.take_from(text.len());
        Spanned::new((*text).to_owned(), self.span(text, text.len()))
    }

    /// From the start of `first` to here.
    pub(super) fn span_from(&self, first: Span) -> Span {
        first.to(self.span(self.rest, 0))
    }

    /// Ends the line. Gives the span of its code, and its comment.
    pub(super) fn finish(mut self) -> Result<(Span, Option<Spanned<String>>), Diagnostic> {
        if !self.at_end() {
            return Err(self.expected("the end of the line"));
        }
        let code = self.line().span(0..self.rest.location_offset());
        Ok((
            code,
            Some(self.remainder()).filter(|comment| !comment.is_empty()),
        ))
    }

    pub(super) fn expected(&self, what: &str) -> Diagnostic {
        if self.at_end() {
            let message = format!("expected {what}, but the line ends");
            return self.form.error(self.span(self.rest, 0), message);
        }
        let found = self.next_token();
        let message = format!("expected {what}, found {}", quote(found.value));
        let error = self.form.error(found.span, message);
        self.hyphen_hint()
            .into_iter()
            .fold(error, Diagnostic::with_hint)
    }

    /// How to write a word with a `-` in it, if that is where the line went wrong.
    fn hyphen_hint(&self) -> Option<String> {
        let (behind, rest) = self.line().text.split_at(self.rest.location_offset());
        if !behind.ends_with(is_name_char) || !rest.strip_prefix('-')?.starts_with(is_name_char) {
            return None;
        }
        let end = rest.trim_start_matches(|c| is_name_char(c) || c == '-');
        let start = behind.trim_end_matches(|c| is_name_char(c) || matches!(c, '.' | '$' | '@'));
        let word = &self.line().text[start.len()..self.line().text.len() - end.len()];
        let (path, name) = word.rsplit_once('.').unwrap_or(("$", word));
        let field = quote(&format!("{path}.\"{name}\""));
        let text = quote(&format!("\"{word}\""));
        let difference = word.replace('-', " - ");
        Some(match self.form.kind {
            ErrorKind::Map | ErrorKind::Split => {
                format!(
                    "write {field} for the field, {text} for the text, or {} to subtract",
                    quote(&format!("({difference})"))
                )
            }
            ErrorKind::When => {
                format!(
                    "write {field} for the field or {text} for the text; to subtract, write {} in a guard",
                    quote(&difference)
                )
            }
            ErrorKind::Translate => format!("write {text} for the text"),
            ErrorKind::Mapping | ErrorKind::Children | ErrorKind::Nested | ErrorKind::Path => {
                format!("write {field} for the field")
            }
            _ => return None,
        })
    }

    /// The error for a line that starts with none of `words`.
    pub(super) fn unknown(&self, words: &[&str], what: &str) -> Diagnostic {
        self.suggest(words, self.expected(what))
    }

    fn suggest(&self, words: &[&str], error: Diagnostic) -> Diagnostic {
        let found = self.next_token().to_lowercase();
        let is_near = |word: &&&str| strsim::osa_distance(&found, word) <= (word.len() / 3).max(1);
        match words.iter().find(is_near) {
            Some(word) => error.with_hint(format!("did you mean `{word}`?")),
            None => error,
        }
    }

    /// The next word, or else everything up to the next space.
    fn next_token(&self) -> Spanned<&'a str> {
        let rest = self.at_token();
        let text = rest.into_fragment();
        let length = match text.find(|c| !is_name_char(c)) {
            Some(0) => text.find([' ', '\t']),
            end => end,
        };
        let token = &text[..length.unwrap_or(text.len())];
        Spanned::new(token, self.span(rest, token.len()))
    }

    fn span(&self, at: Input<'a>, length: usize) -> Span {
        self.line()
            .span(at.location_offset()..at.location_offset() + length)
    }
}

/// Source text for a message: short, and with what cannot be seen spelt out.
pub(crate) fn quote(text: &str) -> String {
    const LONGEST: usize = 80;
    let mut shown = String::new();
    for c in text.chars().take(LONGEST) {
        match c {
            '"' | '\'' | '\\' => shown.push(c),
            _ => shown.extend(c.escape_debug()),
        }
    }
    let more = if text.chars().nth(LONGEST).is_some() {
        "…"
    } else {
        ""
    };
    format!("`{shown}{more}`")
}

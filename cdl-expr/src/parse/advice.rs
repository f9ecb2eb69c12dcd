//! Syntax errors that teach, for people who know another language's expressions.

use super::cursor::Cursor;
use crate::error::Error;

const ONE_LINE: &str = "keep the expression on one line";

/// What may be written where an operator belongs, and what to write instead.
const FOREIGN_OPERATORS: &[(&str, &str)] = &[
    ("&&", "write `and`"),
    ("||", "write `or`"),
    ("&", "write `and`, or `+` to join strings"),
    ("??", "write `a | default(b)`"),
    ("?.", "write `a.b`, which is null when `a` is"),
    ("?", "write `value if condition else other`"),
    ("=~", "write `text | matches('pattern')`"),
    ("=", "to compare, write `==`"),
    ("~", "to join strings, write `+`"),
];

impl Cursor<'_> {
    pub(super) fn expected_operand(&self) -> Error {
        let (behind, rest) = (self.behind(), self.rest());
        let hint = match rest.chars().next() {
            Some('\n' | '\r') => Some(ONE_LINE),
            Some(' ' | '\t') if behind.is_empty() => Some("remove the space before the expression"),
            Some(' ' | '\t') => Some("a minus sign touches its operand: `-1`"),
            Some('=') if behind.ends_with('=') => {
                Some("write `==` or `!=`, which never convert types")
            }
            Some('>') if behind.ends_with('<') => Some("write `!=`"),
            Some('*') if behind.ends_with('*') => Some("there is no power operator"),
            Some('!') => Some("write `not x`"),
            Some('+') => Some("a number takes no plus sign"),
            Some('.') => Some("a number starts with a digit: `0.5`"),
            Some('$') => Some("a binding is a bare name; `$` belongs to captures"),
            Some('`' | '‘' | '’' | '“' | '”') => {
                Some("put a string in straight quotes: `'text'`")
            }
            _ => None,
        };
        self.expected("a value").with_optional_hint(hint)
    }

    pub(super) fn misplaced_keyword(&self, start: usize, keyword: &str) -> Error {
        let hint = match keyword {
            "not" => "`not` takes a space and then its operand: `not (x)`",
            "if" => "the value comes first: `value if condition else other`",
            "else" => "an `else` tag stands alone; nest an `#if` after it",
            _ => "a keyword cannot name a binding",
        };
        self.error(
            self.span_from(start),
            format!("expected a value, found the keyword `{keyword}`"),
        )
        .with_hint(hint)
    }

    pub(super) fn step_after_filter(&self) -> Error {
        self.expected("an operator or another filter")
            .with_hint("to read from a filter's result, group it: `(a | first).name`")
    }

    pub(super) fn expected_after_operand(&mut self, wanted: &str) -> Error {
        let after_digit = self.behind().ends_with(|c: char| c.is_ascii_digit());
        let start = self.offset();
        self.skip_spaces();
        let (at, rest) = (self.offset(), self.rest());
        let spaced = at > start;
        if spaced && rest.is_empty() && wanted == "an operator" {
            return self
                .error(start..at, "the expression ends with a space")
                .with_hint("remove it");
        }
        if let Some((symbol, hint)) = FOREIGN_OPERATORS
            .iter()
            .find(|(symbol, _)| rest.starts_with(symbol))
        {
            return self
                .error(
                    at..at + symbol.len(),
                    format!("`{symbol}` is not an operator"),
                )
                .with_hint(*hint);
        }
        let error = self.expected(wanted);
        let hint = match &rest[..error.span().range().len()] {
            "\n" | "\r" => ONE_LINE,
            word @ ("and" | "or" | "in" | "if" | "else") => {
                return self
                    .error(
                        error.span(),
                        format!("`{word}` needs a space and an operand on each side"),
                    )
                    .with_hint(format!("write `a {word} b`"));
            }
            "not" => "write `a not in b`, with spaces",
            "is" => "write `a == null` or `a != null`",
            "AND" | "OR" | "IN" | "NOT" => "keywords are in lower case",
            "[" | "." | "(" if spaced => "remove the space before it",
            "(" => "there are no functions or methods; use a filter: `name | upper`",
            _ if after_digit && !spaced && rest.starts_with(char::is_alphabetic) => {
                "a duration is whole numbers with the units d, h, m, s and ms: `1h30m`"
            }
            _ => return error,
        };
        error.with_hint(hint)
    }
}

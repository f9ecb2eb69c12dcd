//! The expression grammar, from an operand down.

use std::collections::HashSet;
use std::sync::Arc;

use nom::bytes::complete::tag;
use nom::character::complete::{char, space0, space1};
use nom::combinator::{not, opt};

use super::cursor::Cursor;
use crate::Text;
use crate::ast::{Expr, ExprKind, FilterCall, Literal, MapEntry, Root, Spanned, Step};
use crate::error::Result;
use crate::quote::quote;
use crate::suggest::did_you_mean;
use crate::tokens::KEYWORDS;
use crate::tokens::name;

/// Builds the node of a prefix operator.
type Prefix = fn(Arc<Expr>) -> ExprKind;

impl Cursor<'_> {
    pub(super) fn whole_expression(mut self) -> Result<Expr> {
        self.skip_outer_spaces();
        let expression = self.expression()?;
        self.skip_outer_spaces();
        if self.rest().is_empty() {
            Ok(expression)
        } else {
            Err(self.expected_after_operand("an operator"))
        }
    }

    fn skip_outer_spaces(&mut self) {
        if self.in_capture() {
            self.skip_spaces();
        }
    }

    fn expression(&mut self) -> Result<Expr> {
        let mut pending = Vec::new();
        loop {
            let operand = self.unary()?;
            if let Some(finished) = self.after_operand(&mut pending, operand).transpose() {
                return finished;
            }
        }
    }

    fn unary(&mut self) -> Result<Expr> {
        let prefixes = self.prefixes()?;
        let operand = self
            .primary()
            .and_then(|base| self.postfix(base))
            .and_then(|input| self.filtered(input));
        operand.map(|operand| {
            prefixes
                .into_iter()
                .rfold(operand, |operand, (start, prefix)| {
                    self.leave();
                    self.spanned(start, prefix(operand.into()))
                })
        })
    }

    fn prefixes(&mut self) -> Result<Vec<(usize, Prefix)>> {
        let mut prefixes = Vec::new();
        loop {
            let start = self.offset();
            let prefix: Prefix = if self.eat("-") {
                ExprKind::Negate
            } else if self.take((tag("not"), space1)).is_some()
                || self.in_capture() && self.take((char('!'), space0)).is_some()
            {
                ExprKind::Not
            } else {
                return Ok(prefixes);
            };
            self.enter(start)?;
            prefixes.push((start, prefix));
        }
    }

    fn filtered(&mut self, input: Expr) -> Result<Expr> {
        let mut filters = Vec::new();
        while self
            .take((space0, char('|'), not(char('|')), space0))
            .is_some()
        {
            filters.push(self.filter()?);
        }
        if filters.is_empty() {
            return Ok(input);
        }
        if self.rest().starts_with(['.', '[']) {
            return Err(self.step_after_filter());
        }
        Ok(self.spanned(
            input.span.start,
            ExprKind::Filtered {
                input: input.into(),
                filters,
            },
        ))
    }

    pub(super) fn filter(&mut self) -> Result<Spanned<FilterCall>> {
        let name = self.filter_name()?;
        let arguments = if self.rest().starts_with('(') {
            self.sequence(")", Self::expression)?
        } else {
            Vec::new()
        };
        Ok(self.spanned(name.span.start, FilterCall { name, arguments }))
    }

    fn filter_name(&mut self) -> Result<Spanned<Text>> {
        let start = self.offset();
        match self.take_text((name, opt((char('.'), name)))) {
            Some(name) => Ok(self.spanned(start, name.into())),
            None => Err(self.expected("the name of a filter")),
        }
    }

    fn postfix(&mut self, base: Expr) -> Result<Expr> {
        let mut steps = Vec::new();
        while self.rest().starts_with(['.', '[']) {
            let start = self.offset();
            let step = self.step()?;
            steps.push(self.spanned(start, step));
        }
        if steps.is_empty() {
            return Ok(base);
        }
        Ok(self.spanned(
            base.span.start,
            ExprKind::Access {
                base: base.into(),
                steps,
            },
        ))
    }

    pub(super) fn step(&mut self) -> Result<Step> {
        if self.eat(".") {
            self.member()
        } else if self.rest().starts_with('[') {
            self.enclosed("[", "]").map(Step::Index)
        } else {
            Err(self.expected("`.` or `[`"))
        }
    }

    fn member(&mut self) -> Result<Step> {
        if self.in_capture() {
            if let Some(name) = self.quoted_member()? {
                return Ok(Step::Member(name));
            }
            self.eat("@");
        }
        match self.name() {
            Some(name) => Ok(Step::Member(name.into())),
            None => Err(self
                .expected("the name of a member")
                .with_hint("for a position or any other key, write `a[0]` or `a['some key']`")),
        }
    }

    fn primary(&mut self) -> Result<Expr> {
        let start = self.offset();
        let kind = match self.rest().as_bytes() {
            [b'(', ..] => self.enclosed("(", ")").map(|inner| inner.kind),
            [b'$', b'{', ..] if self.in_guard() => self.enclosed("${", "}").map(|inner| inner.kind),
            [b'[', ..] => self.sequence("]", Self::expression).map(ExprKind::List),
            [b'{', ..] => self
                .sequence("}", Self::map_entry)
                .and_then(|entries| self.map(entries)),
            _ => self.atom(),
        };
        kind.map(|kind| self.spanned(start, kind))
    }

    fn atom(&mut self) -> Result<ExprKind> {
        if let Some(literal) = self.number()? {
            return Ok(ExprKind::Literal(literal));
        }
        if let Some(text) = self.string()? {
            return Ok(ExprKind::Literal(Literal::String(text)));
        }
        if self.in_capture() && self.rest().starts_with('$') {
            return self.source().map(ExprKind::Binding);
        }
        let start = self.offset();
        let escaped = self.in_capture() && self.eat("@");
        match self.name() {
            Some(word) if escaped || !KEYWORDS.contains(&word) => {
                Ok(ExprKind::Binding(Root::Name(word.into())))
            }
            Some("null") => Ok(ExprKind::Literal(Literal::Null)),
            Some("true") => Ok(ExprKind::Literal(Literal::Bool(true))),
            Some("false") => Ok(ExprKind::Literal(Literal::Bool(false))),
            Some(keyword) => self
                .refuse_hyphen()
                .and(Err(self.misplaced_keyword(start, keyword))),
            None => Err(self.expected_operand()),
        }
    }

    fn source(&mut self) -> Result<Root> {
        let start = self.offset();
        let written = self.take_text((char('$'), opt(name))).unwrap_or_default();
        Root::SOURCES
            .into_iter()
            .find(|source| source.as_str() == written)
            .ok_or_else(|| {
                self.error(
                    self.span_from(start),
                    format!("there is no source named {}", quote(written)),
                )
                .with_hint(format!(
                    "for a field of the item, write {}",
                    quote(&format!("$.{}", &written[1..]))
                ))
                .with_optional_hint(did_you_mean(
                    written,
                    Root::SOURCES[1..].iter().map(Root::as_str),
                ))
            })
    }

    pub(super) fn map_entry(&mut self) -> Result<MapEntry> {
        let key = self.map_key()?;
        self.expression().map(|value| MapEntry { key, value })
    }

    /// Reads a key and the colon after it.
    fn map_key(&mut self) -> Result<Spanned<Text>> {
        let start = self.offset();
        let Some(key) = self.string()?.or_else(|| self.name().map(Text::from)) else {
            return Err(self.expected("a name or a string as a key"));
        };
        let key = self.spanned(start, key);
        if self.eat_spaced(":") {
            Ok(key)
        } else {
            Err(self.expected("`:`"))
        }
    }

    fn map(&self, entries: Vec<MapEntry>) -> Result<ExprKind> {
        self.distinct(entries.iter().map(|entry| &entry.key), "key")?;
        Ok(ExprKind::Map(entries))
    }

    pub(super) fn distinct<'t>(
        &self,
        mut texts: impl Iterator<Item = &'t Spanned<Text>>,
        what: &str,
    ) -> Result<()> {
        let mut seen = HashSet::new();
        match texts.find(|text| !seen.insert(&text.kind)) {
            Some(repeat) => Err(self.error(
                repeat.span,
                format!("the {what} {} is repeated", quote(&repeat.kind)),
            )),
            None => Ok(()),
        }
    }

    /// Reads `open ws expression ws close`, where `open` is known to come next.
    fn enclosed(&mut self, open: &str, close: &str) -> Result<Expr> {
        self.open(open.len())?;
        let inner = self.expression()?;
        if self.close(close) {
            Ok(inner)
        } else {
            Err(self.expected_after_operand(&quote(close)))
        }
    }

    /// Reads an opening bracket, then items with commas between them, then `close`.
    pub(super) fn sequence<T>(
        &mut self,
        close: &str,
        item: fn(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.open(1)?;
        let mut items = Vec::new();
        while !self.close(close) {
            if !items.is_empty() {
                self.comma(close)?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn comma(&mut self, close: &str) -> Result<()> {
        if !self.eat_spaced(",") {
            return Err(self.expected_after_operand(&format!("`,` or `{close}`")));
        }
        if self.rest().starts_with(close) {
            return Err(self
                .expected("another item")
                .with_hint("leave out the last comma"));
        }
        Ok(())
    }

    pub(super) fn open(&mut self, length: usize) -> Result<()> {
        let start = self.offset();
        self.skip_bytes(length);
        self.enter(start)?;
        self.skip_spaces();
        Ok(())
    }

    pub(super) fn close(&mut self, bracket: &str) -> bool {
        let closed = self.take((space0, tag(bracket))).is_some();
        if closed {
            self.leave();
        }
        closed
    }
}

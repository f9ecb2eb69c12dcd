//! A document's outline.

use std::fmt::Display;

use cdl_syntax::ast::{Append, Capture, Directive, Scope, ScopeKind};
use cdl_syntax::{Span, Spanned};
use serde_json::{Value, json};

use super::document::Document;
use super::protocol::symbol_kind;
use crate::capture_file;

/// The symbols of as much as parses.
pub(super) fn of(document: &Document) -> Value {
    let captures = capture_file::parse(&document.source).document.captures;
    captures
        .iter()
        .map(|capture| Outline(document).capture(capture))
        .collect()
}

struct Outline<'a>(&'a Document);

impl Outline<'_> {
    fn capture(&self, capture: &Spanned<Capture>) -> Value {
        let children = capture
            .directives
            .iter()
            .map(|directive| self.directive(directive));
        self.symbol(
            &capture.name,
            "capture",
            symbol_kind::MODULE,
            capture.span,
            children,
        )
    }

    fn directive(&self, directive: &Spanned<Directive>) -> Value {
        let block = directive.span;
        match &directive.value {
            Directive::Source(source) => {
                self.symbol(&source.kind, "source", symbol_kind::PROPERTY, block, [])
            }
            Directive::Key(key) => self.symbol(
                &Spanned::new("key", block),
                key,
                symbol_kind::KEY,
                block,
                [],
            ),
            Directive::Map(_) => self.map(block),
            Directive::Append(append) => self.append(append, block),
            Directive::Scope(scope) => self.scope(scope, block),
            _ => self.symbol(
                &Spanned::new("directive", block),
                "",
                symbol_kind::PROPERTY,
                block,
                [],
            ),
        }
    }

    fn map(&self, block: Span) -> Value {
        let word = Spanned::new(
            "map",
            Span {
                end: block.start + "map".len(),
                ..block
            },
        );
        self.symbol(&word, "", symbol_kind::FUNCTION, block, [])
    }

    fn append(&self, append: &Append, block: Span) -> Value {
        let trigger = append
            .when
            .as_ref()
            .map(|when| format!("when {}", when.value));
        self.symbol(
            &append.event,
            trigger.unwrap_or_default(),
            symbol_kind::EVENT,
            block,
            [],
        )
    }

    fn scope(&self, scope: &Scope, block: Span) -> Value {
        let (detail, kind) = match scope.kind {
            ScopeKind::Children(_) => ("children", symbol_kind::ARRAY),
            _ => ("nested", symbol_kind::OBJECT),
        };
        let map = scope.map.iter().map(|map| self.map(map.span));
        let appends = scope
            .appends
            .iter()
            .map(|append| self.append(append, append.span));
        let inner = scope
            .scopes
            .iter()
            .map(|inner| self.scope(inner, inner.span));
        self.symbol(
            &scope.path,
            detail,
            kind,
            block,
            map.chain(appends).chain(inner),
        )
    }

    fn symbol(
        &self,
        name: &Spanned<impl Display>,
        detail: impl Display,
        kind: u8,
        block: Span,
        children: impl IntoIterator<Item = Value>,
    ) -> Value {
        json!({
            "name": name.to_string(),
            "detail": detail.to_string(),
            "kind": kind,
            "range": self.0.range(block.range()),
            "selectionRange": self.0.range(name.span.range()),
            "children": Value::from_iter(children),
        })
    }
}

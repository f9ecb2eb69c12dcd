//! Text to syntax trees.
//!
//! Tokens are `nom` parsers. The rules above them are functions on a [`Cursor`], which keeps the
//! stack shallow and lets each failure explain itself.

mod advice;
mod cursor;
mod expression;
mod hyphen;
mod literal;
mod operator;
mod pieces;
mod tag;
mod template;
mod types;

use std::sync::Arc;

pub(crate) use cursor::Cursor;
pub(crate) use literal::{is_signed_float, is_signed_int, span_in_literal};

use crate::ast::{Expr, Part};
use crate::error::{ErrorKind, Result};
use crate::print::{INVALID, Piece};
use crate::source::SourceText;
use crate::{Limits, Type};

/// Which expression language to read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// The grammar, exactly.
    #[default]
    Standard,
    /// The language of a capture's mappings. It adds `&&`, `||` and `!`, the `$` sources, quoted
    /// members, non-ASCII names, `@` before a keyword that is meant as a name, and outer spaces.
    /// It refuses a `-` with a name or a digit tight on both sides, as in `$.order-id`.
    Capture,
    /// The language of a capture's guards: [`Capture`](Self::Capture), where `${e}` also means
    /// `(e)`, and is an error inside a string.
    CaptureGuard,
}

/// Parses with options. [`Expression::parse`](crate::Expression::parse) and its siblings use the defaults.
///
/// ```
/// use cdl_expr::{Dialect, Parser};
///
/// let guard = Parser::new().dialect(Dialect::CaptureGuard).expression("${$.total}>9&&!paid")?;
/// assert_eq!(guard.to_string(), "$.total > 9 and not paid");
///
/// let error = Parser::new().max_depth(2).expression("[[[1]]]").unwrap_err();
/// assert_eq!(error.code(), "deployment.limit");
/// # Ok::<(), cdl_expr::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Parser {
    dialect: Dialect,
    max_depth: usize,
}

impl Default for Parser {
    fn default() -> Self {
        Self::new()
    }
}

impl Parser {
    /// A parser of the exact grammar, with the default depth limit.
    pub fn new() -> Self {
        Self {
            dialect: Dialect::Standard,
            max_depth: Limits::DEFAULT_DEPTH,
        }
    }

    /// Sets the dialect of expressions.
    #[must_use]
    pub fn dialect(self, dialect: Dialect) -> Self {
        Self { dialect, ..self }
    }

    /// Sets how deep the text may nest; see [`Limits::max_depth`].
    #[must_use]
    pub fn max_depth(self, max_depth: usize) -> Self {
        Self { max_depth, ..self }
    }

    pub(crate) fn parse_expression(self, text: &str) -> Result<Parsed<Expr>> {
        let cursor = Cursor::new(text, 0..text.len(), ErrorKind::ExpressionSyntax, self);
        Parsed::new(None, text, cursor.whole_expression())
    }

    pub(crate) fn parse_interpolation(
        self,
        name: Option<&str>,
        text: &str,
    ) -> Result<Parsed<Vec<Part>>> {
        Parsed::new(name, text, template::interpolation(text, self))
    }

    pub(crate) fn parse_template(
        self,
        name: Option<&str>,
        text: &str,
    ) -> Result<Parsed<Vec<Part>>> {
        Parsed::new(name, text, template::template(text, self))
    }

    /// Parses a type expression.
    pub fn type_expression(self, text: &str) -> Result<Type> {
        let cursor = Cursor::new(
            text,
            0..text.len(),
            ErrorKind::TypeSyntax,
            self.dialect(Dialect::Standard),
        );
        cursor
            .whole_type()
            .map_err(|error| error.within(&SourceText::new(None, text)))
    }
}

/// A syntax tree, and the text that its spans point into.
#[derive(Clone)]
pub(crate) struct Parsed<T> {
    pub(crate) tree: Arc<T>,
    pub(crate) source: Arc<SourceText>,
}

impl<T> Parsed<T> {
    fn new(name: Option<&str>, text: &str, tree: Result<T>) -> Result<Self> {
        let source = SourceText::new(name, text);
        let tree = Arc::new(tree.map_err(|error| error.within(&source))?);
        Ok(Self { tree, source })
    }
}

/// The text of a tree that was built in code. Parsing it then refuses all that the parser would,
/// and gives the tree true spans.
pub(crate) fn text_of(tree: Piece<'_>, kind: ErrorKind) -> Result<String> {
    let mut text = String::new();
    match tree
        .print(&mut text, true)
        .expect("a string takes any text")
    {
        None => Ok(text),
        Some(flaw) => Err(kind
            .error(flaw.message)
            .with_hint(flaw.hint)
            .at(text.len() - INVALID.len()..text.len())
            .within(&SourceText::new(None, &text))),
    }
}

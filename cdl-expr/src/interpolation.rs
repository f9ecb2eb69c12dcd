//! Strings with `{{ }}` tags, alone or throughout a value.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::ast::{Part, PartKind};
use crate::compile::Compiler;
use crate::error::{Error, ErrorKind, Result};
use crate::parse::{Parsed, text_of};
use crate::print::Piece;
use crate::source::SourceText;
use crate::{Bindings, Environment, Parser, Program, Value};

/// A parsed string with `{{ }}` tags. One that is exactly one tag gives that value with its type;
/// any other gives text.
///
/// ```
/// use cdl_expr::{Interpolation, Map, Value};
///
/// let data = Map::from_iter([("count", 3)]);
/// assert_eq!(Interpolation::parse("{{ count }}")?.evaluate(&data)?, Value::from(3));
/// assert_eq!(Interpolation::parse("{{ count }} new")?.evaluate(&data)?, Value::from("3 new"));
/// # Ok::<(), cdl_expr::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Interpolation {
    parts: Arc<Vec<Part>>,
    source: Arc<SourceText>,
    parser: Parser,
}

impl Interpolation {
    /// Parses by the exact grammar. [`Parser`] has the options.
    pub fn parse(text: &str) -> Result<Self> {
        Parser::new().interpolation(text)
    }

    /// The text and the tags, in order.
    pub fn ast(&self) -> &[Part] {
        &self.parts
    }

    /// Makes one of parts that were built in code, as [`Template::from_ast`](crate::Template::from_ast)
    /// does. A block or an include is an error.
    pub fn from_ast(parts: &[Part]) -> Result<Self> {
        Parser::new().interpolation_from_ast(parts)
    }

    /// A copy with its parts changed, checked as by [`from_ast`](Self::from_ast) in its own dialect.
    pub fn edited(&self, edit: impl FnOnce(&mut Vec<Part>)) -> Result<Self> {
        let mut parts = self.ast().to_vec();
        edit(&mut parts);
        self.parser.interpolation_from_ast(&parts)
    }

    /// Compiles with the default [`Environment`], to run many times.
    pub fn compile(&self) -> Result<Program> {
        Environment::new().compile_interpolation(self)
    }

    /// Compiles with the default [`Environment`], and evaluates once.
    pub fn evaluate<'a>(&self, bindings: impl Into<Bindings<'a>>) -> Result<Value> {
        self.compile()?.evaluate(bindings)
    }
}

impl Value {
    /// Reads every string in this value as an [`Interpolation`], and evaluates it. Map keys are
    /// left alone. [`Environment::compile_tree`] does the first half once.
    ///
    /// ```
    /// use cdl_expr::{Map, Value};
    ///
    /// let request = Value::from_json(r#"{"url": "/users/{{ id }}", "ids": ["{{ id }}"]}"#)?;
    /// let filled = request.interpolate(&Map::from_iter([("id", 7)]))?;
    /// assert_eq!(filled.to_json(), r#"{"url":"/users/7","ids":[7]}"#);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn interpolate<'a>(&self, bindings: impl Into<Bindings<'a>>) -> Result<Value> {
        Environment::new().compile_tree(self)?.evaluate(bindings)
    }
}

impl Parser {
    /// Parses a string that may hold `{{ }}` tags.
    pub fn interpolation(self, text: &str) -> Result<Interpolation> {
        let Parsed { tree, source } = self.parse_interpolation(None, text)?;
        Ok(Interpolation {
            parts: tree,
            source,
            parser: self,
        })
    }

    /// [`Interpolation::from_ast`], with these options.
    pub fn interpolation_from_ast(self, parts: &[Part]) -> Result<Interpolation> {
        let kind = ErrorKind::ExpressionSyntax;
        let mut text = text_of(Piece::Template(parts), kind)?;
        // A lone tag gives its value, but beside empty text it gave text.
        let is_empty = |part: &&Part| matches!(&part.kind, PartKind::Text(text) if text.is_empty());
        let mut written = parts.iter().filter(|part| !is_empty(part));
        let first = written.next().map(|part| &part.kind);
        if matches!(first, Some(PartKind::Output(_))) && written.next().is_none() && parts.len() > 1
        {
            text += "{{ '' }}";
        }
        self.interpolation(&text)
    }
}

impl Environment {
    /// Compiles a string with `{{ }}` tags.
    pub fn compile_interpolation(&self, interpolation: &Interpolation) -> Result<Program> {
        Compiler::run(self, &interpolation.source, None, |compiler| {
            compiler.interpolation(&interpolation.parts)
        })
        .map(Program)
    }

    /// Compiles a value, reading each string in it as an [`Interpolation`]. Map keys are left
    /// alone. An error's location is named by the path of its string.
    pub fn compile_tree(&self, tree: &Value) -> Result<Program> {
        let source = SourceText::new(None, "");
        Compiler::run(self, &source, None, |compiler| {
            compiler.tree(tree, &mut Vec::new())
        })
        .map(Program)
    }
}

impl FromStr for Interpolation {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text)
    }
}

impl PartialEq for Interpolation {
    fn eq(&self, other: &Self) -> bool {
        self.parts == other.parts
    }
}

impl fmt::Display for Interpolation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Piece::Template(&self.parts).fmt(f)
    }
}

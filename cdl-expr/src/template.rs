//! Templates, parsed and compiled.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::ast::Part;
use crate::compile::Compiler;
use crate::compiled::{Block, Compiled};
use crate::error::{Error, ErrorKind, Errors, Result};
use crate::eval::Evaluator;
use crate::parse::{Parsed, text_of};
use crate::print::Piece;
use crate::source::SourceText;
use crate::{Bindings, Environment, Escape, Input, Parser, Reference, Schema};

/// A parsed template. It displays with its tags in canonical form.
///
/// ```
/// use cdl_expr::{Escape, Template, Value};
///
/// let list = Template::parse("{{#each names as name}}<li>{{ name }}</li>{{/each}}")?;
/// let data = Value::from_json(r#"{"names": ["Ada", "R&D"]}"#)?;
/// assert_eq!(list.render(&data, Escape::Html)?, "<li>Ada</li><li>R&amp;D</li>");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Template {
    parts: Arc<Vec<Part>>,
    source: Arc<SourceText>,
    parser: Parser,
}

impl Template {
    /// Parses by the exact grammar. [`Parser`] has the options, and can name the template.
    pub fn parse(text: &str) -> Result<Self> {
        Parser::new().template(None, text)
    }

    /// The text, tags and blocks, in order.
    pub fn ast(&self) -> &[Part] {
        &self.parts
    }

    /// Makes a template of parts that were built in code, checked as by
    /// [`Expression::from_ast`](crate::Expression::from_ast). Text stays text: neighbouring texts
    /// are joined, and a brace that would open a tag becomes `{{ '{' }}`.
    ///
    /// ```
    /// use cdl_expr::ast::PartKind;
    /// use cdl_expr::{Escape, Map, Template};
    ///
    /// let parts = [PartKind::Text("{{ secret }} ".into()).into(), "{{ name }}".parse()?];
    /// let data = Map::from_iter([("name", "Ada"), ("secret", "x")]);
    /// assert_eq!(Template::from_ast(&parts)?.render(&data, Escape::None)?, "{{ secret }} Ada");
    /// # Ok::<(), cdl_expr::Error>(())
    /// ```
    pub fn from_ast(parts: &[Part]) -> Result<Self> {
        Parser::new().template_from_ast(None, parts)
    }

    /// A copy with its parts changed, checked as by [`from_ast`](Self::from_ast). It keeps its
    /// name and dialect.
    pub fn edited(&self, edit: impl FnOnce(&mut Vec<Part>)) -> Result<Self> {
        let mut parts = self.ast().to_vec();
        edit(&mut parts);
        (self.parser).template_from_ast(self.source.name.as_deref(), &parts)
    }

    /// Compiles with the default [`Environment`], which has no loader for includes.
    pub fn compile(&self) -> Result<CompiledTemplate> {
        Environment::new().compile_template(self)
    }

    /// Compiles with the default [`Environment`], and renders once.
    pub fn render<'a>(&self, bindings: impl Into<Bindings<'a>>, escape: Escape) -> Result<String> {
        self.compile()?.render(bindings, escape)
    }
}

impl Parser {
    /// Parses a template. Its errors will carry the `name`, if there is one.
    pub fn template(self, name: Option<&str>, text: &str) -> Result<Template> {
        let Parsed { tree, source } = self.parse_template(name, text)?;
        Ok(Template {
            parts: tree,
            source,
            parser: self,
        })
    }

    /// [`Template::from_ast`], with these options and a `name`.
    pub fn template_from_ast(self, name: Option<&str>, parts: &[Part]) -> Result<Template> {
        self.template(name, &text_of(Piece::Template(parts), ErrorKind::Template)?)
    }
}

impl Environment {
    /// Compiles a template, and loads and compiles its includes.
    pub fn compile_template(&self, template: &Template) -> Result<CompiledTemplate> {
        Compiler::run(self, &template.source, None, |compiler| {
            compiler.block(&template.parts, 0)
        })
        .map(CompiledTemplate)
    }
}

impl FromStr for Template {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text)
    }
}

impl PartialEq for Template {
    fn eq(&self, other: &Self) -> bool {
        self.parts == other.parts
    }
}

impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Piece::Template(&self.parts).fmt(f)
    }
}

/// A template that is ready to render, with its includes resolved. It is `Send + Sync`, and
/// cheap to clone.
///
/// ```
/// use cdl_expr::{Escape, Map, Template};
///
/// let body = Template::parse(r#"{"text": "Hello, {{ name }}"}"#)?.compile()?;
/// let json = body.render(&Map::from_iter([("name", "\"Q\"")]), Escape::Json)?;
/// assert_eq!(json, r#"{"text": "Hello, \"Q\""}"#);
/// # Ok::<(), cdl_expr::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct CompiledTemplate(Arc<Compiled<Block>>);

impl CompiledTemplate {
    /// Renders the template. `escape` applies to every value, and never to the template's text.
    pub fn render<'a>(&self, bindings: impl Into<Bindings<'a>>, escape: Escape) -> Result<String> {
        Evaluator::run(&self.0, bindings.into(), |evaluator, block| {
            evaluator.text(block, None, escape)
        })
    }

    /// The bindings that the template and its includes read.
    pub fn inputs(&self) -> &[Input] {
        &self.0.inputs
    }

    /// The full paths that the template reads, followed through `#each` names and includes.
    ///
    /// ```
    /// let template = cdl_expr::Template::parse("{{#each order.lines as line}}{{ line.sku }}{{/each}}")?;
    /// let paths: Vec<_> = template.compile()?.references().iter().map(|path| path.to_string()).collect();
    /// assert_eq!(paths, ["order.lines", "order.lines[*].sku"]);
    /// # Ok::<(), cdl_expr::Error>(())
    /// ```
    pub fn references(&self) -> Vec<Reference> {
        crate::references::references(&self.0, |collector, block| collector.block(block))
    }

    /// Finds every mismatch with the types of the bindings, without any data.
    pub fn check(&self, bindings: &Schema) -> Result<(), Errors> {
        crate::check::run(&self.0, bindings, |checker, block| checker.block(block))
    }
}

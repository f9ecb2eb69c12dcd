//! Templates, interpolations and interpolated trees to nodes.

use std::mem;
use std::sync::Arc;

use super::{Compiler, list, map};
use crate::ast::{Expr, Part, PartKind};
use crate::compiled::{Block, Node, Op, Statement};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::{STEP, too_deep};
use crate::loader::path_under_root;
use crate::parse::Parsed;
use crate::path::path_text;
use crate::quote::{printable, quote};
use crate::{Segment, Span, Text, Value};

/// A block, or a level of a tree, takes about as much stack as this many nodes.
const NODES_PER_BLOCK: usize = 3;

impl Compiler<'_> {
    pub(crate) fn interpolation(&mut self, parts: &[Part]) -> Result<Node> {
        if let [
            Part {
                kind: PartKind::Output(expression),
                ..
            },
        ] = parts
        {
            return self.expression(expression);
        }
        let block = self.block(parts, 0)?;
        let span = block.span;
        self.node(Op::Text(block.into()), span)
    }

    /// Compiles the value at `path` of an interpolated tree.
    pub(crate) fn tree(&mut self, value: &Value, path: &mut Vec<Segment>) -> Result<Node> {
        let op = match value {
            Value::String(text) if text.contains("{{") => self.tree_string(text, path)?,
            Value::List(items) => {
                list(self.subtrees((0..).map(Segment::Index).zip(items.iter()), path)?)
            }
            Value::Map(members) => {
                let keys = members.iter().map(|(key, _)| key.clone());
                let subtrees = self.subtrees(
                    keys.clone().map(Segment::Member).zip(members.values()),
                    path,
                )?;
                map(keys.collect(), subtrees)
            }
            _ => Op::Constant(value.clone()),
        };
        self.node(op, Span::default())
    }

    fn subtrees<'v>(
        &mut self,
        values: impl Iterator<Item = (Segment, &'v Value)>,
        path: &mut Vec<Segment>,
    ) -> Result<Vec<Node>> {
        self.budget.descend(path.len())?;
        let mut nodes = Vec::new();
        self.nesting += NODES_PER_BLOCK;
        for (segment, value) in values {
            path.push(segment);
            nodes.push(self.tree(value, path)?);
            path.pop();
        }
        self.nesting -= NODES_PER_BLOCK;
        Ok(nodes)
    }

    fn tree_string(&mut self, text: &str, path: &[Segment]) -> Result<Op> {
        let name = (!path.is_empty()).then(|| path_text(path));
        self.budget.charge(name.as_ref().map_or(0, String::len))?;
        let parsed = self
            .environment
            .parser()
            .parse_interpolation(name.as_deref(), text)?;
        self.source = Arc::clone(&parsed.source);
        let node = self
            .interpolation(&parsed.tree)
            .map_err(|error| error.within(&parsed.source))?;
        Ok(Op::Within(parsed.source, node.into()))
    }

    /// Compiles the parts inside `depth` blocks and includes.
    pub(crate) fn block(&mut self, parts: &[Part], depth: usize) -> Result<Block> {
        let whole = (0..self.source.text.len()).into();
        self.block_at(whole, parts, depth)
    }

    fn block_at(&mut self, span: Span, parts: &[Part], depth: usize) -> Result<Block> {
        let outer_cost = mem::replace(&mut self.cost, STEP);
        let mut statements = Vec::with_capacity(parts.len());
        self.nesting += NODES_PER_BLOCK;
        for part in parts {
            statements.push(self.statement(part, depth)?);
        }
        self.nesting -= NODES_PER_BLOCK;
        Ok(Block {
            statements,
            cost: mem::replace(&mut self.cost, outer_cost),
            span,
        })
    }

    fn statement(&mut self, part: &Part, depth: usize) -> Result<Statement> {
        let span = part.span;
        self.count(0, span)?;
        match &part.kind {
            PartKind::Text(text) => self.plain_text(text, span),
            PartKind::Output(expression) => self.output(expression),
            _ if depth >= self.budget.limits.max_depth => {
                Err(too_deep("blocks and includes", depth).at(span))
            }
            PartKind::Each { list, name, body } => self.each(span, list, name, body, depth + 1),
            PartKind::If {
                condition,
                then,
                otherwise,
            } => self.branch(span, condition, [then, otherwise], depth + 1),
            PartKind::Include(path) => self.include(span, path, depth + 1),
        }
    }

    fn plain_text(&mut self, text: &str, span: Span) -> Result<Statement> {
        self.cost += text.len();
        self.budget
            .charge(text.len())
            .map_err(|error| error.at(span))?;
        Ok(Statement::Text(text.into()))
    }

    fn output(&mut self, expression: &Expr) -> Result<Statement> {
        let written = quote(&self.source.text[expression.span.range()]).into();
        Ok(Statement::Output {
            value: self.expression(expression)?,
            written,
            null_as_nothing: self.environment.null_as_nothing,
        })
    }

    fn each(
        &mut self,
        span: Span,
        list: &Expr,
        name: &Text,
        body: &[Part],
        depth: usize,
    ) -> Result<Statement> {
        let cost_before = self.cost;
        let list = self.expression(list)?;
        self.bind(name.clone(), self.cost - cost_before);
        let body = self.block_at(span, body, depth)?.into();
        self.locals.pop();
        Ok(Statement::Each {
            list,
            name: name.clone(),
            body,
        })
    }

    fn branch(
        &mut self,
        span: Span,
        condition: &Expr,
        [then, otherwise]: [&[Part]; 2],
        depth: usize,
    ) -> Result<Statement> {
        let condition = self.expression(condition)?;
        let branches = [
            self.block_at(span, then, depth)?,
            self.block_at(span, otherwise, depth)?,
        ]
        .into();
        Ok(Statement::If {
            condition,
            branches,
        })
    }

    /// Compiles an included template in place, so that it sees the bindings there.
    fn include(&mut self, span: Span, path: &str, depth: usize) -> Result<Statement> {
        let Parsed {
            tree: parts,
            source,
        } = self.load(path, span)?;
        let includer = mem::replace(&mut self.source, Arc::clone(&source));
        self.includers.push((Arc::clone(&includer), span));
        let body = self
            .block(&parts, depth)
            .map_err(|error| error.within(&source).included(span))?
            .into();
        self.includers.pop();
        self.source = includer;
        Ok(Statement::Include { source, span, body })
    }

    fn load(&mut self, written: &str, span: Span) -> Result<Parsed<Vec<Part>>> {
        self.budget
            .charge(written.len())
            .map_err(|error| error.at(span))?;
        let refuse = |problem: &str| cannot_include(written, problem).at(span);
        let path = path_under_root(written).ok_or_else(|| {
            refuse("it is not under the root")
                .with_hint("write a relative path, with `/` between folders")
        })?;
        let mut open = self
            .includers
            .iter()
            .map(|(source, _)| source)
            .chain([&self.source]);
        if open.any(|source| source.name.as_deref() == Some(&path)) {
            return Err(refuse("it would include itself without end"));
        }
        if let Some(template) = self.loaded.get(&path) {
            return Ok(template.clone());
        }
        let loader = self
            .environment
            .loader
            .as_ref()
            .ok_or_else(|| refuse("includes have no loader here"))?;
        let text = loader
            .load(&path)
            .map_err(|error| refuse(&printable(&error.to_string())).caused_by_host(error.into()))?;
        self.budget
            .charge(text.len())
            .map_err(|error| error.at(span))?;
        let template = self
            .environment
            .parser()
            .parse_template(Some(&path), &text)
            .map_err(|error| error.included(span))?;
        self.loaded.insert(path, template.clone());
        Ok(template)
    }
}

fn cannot_include(path: &str, problem: &str) -> Error {
    ErrorKind::Template.error(format!("cannot include {}: {problem}", quote(path)))
}

//! Expressions to nodes.

use std::collections::HashMap;
use std::iter::once;
use std::sync::Arc;

use super::{Compiled, FilterStep, Input, Node, Op, Read, Variable};
use crate::ast::{Expr, ExprKind, FilterCall, Literal, Root, Spanned, Step};
use crate::error::{Error, ErrorKind, Result, did_you_mean, quote};
use crate::filters::{Filter, Pattern, check_time_pattern, compile_regex};
use crate::limits::{Budget, STEP};
use crate::parse::span_in_literal;
use crate::source::Source;
use crate::{Environment, Map, Number, Span, Template, Text, Value};

pub(crate) struct Compiler<'a> {
    pub(super) environment: &'a Environment,
    pub(super) budget: Budget<'a>,
    /// The text being compiled.
    pub(super) source: Arc<Source>,
    /// The texts that include it, outermost first, each with its include tag.
    pub(super) includers: Vec<(Arc<Source>, Span)>,
    pub(super) loaded: HashMap<String, Template>,
    /// The names of the open `#each` blocks, outermost first.
    pub(super) locals: Vec<Text>,
    /// The cost of running what has been compiled of the current block.
    pub(super) cost: usize,
    inputs: Vec<Input>,
    slots: HashMap<(Root, Option<Text>), usize>,
    /// The first error of name or type, which waits in case a syntax error follows.
    deferred: Option<Error>,
}

impl<'a> Compiler<'a> {
    pub(crate) fn run<T>(
        environment: &'a Environment,
        source: &Arc<Source>,
        compile: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Arc<Compiled<T>>> {
        let mut compiler = Self {
            environment,
            budget: Budget::to_compile(environment.limits()),
            source: Arc::clone(source),
            includers: Vec::new(),
            loaded: HashMap::new(),
            locals: Vec::new(),
            cost: 0,
            inputs: Vec::new(),
            slots: HashMap::new(),
            deferred: None,
        };
        let body = compile(&mut compiler).map_err(|error| error.within(source))?;
        let Self {
            cost,
            inputs,
            deferred,
            ..
        } = compiler;
        if let Some(error) = deferred {
            return Err(error);
        }
        Ok(Arc::new(Compiled {
            body,
            cost,
            inputs,
            limits: *environment.limits(),
            source: Arc::clone(source),
        }))
    }

    fn defer(&mut self, error: impl FnOnce(&Self) -> Error) {
        if self.deferred.is_none() {
            let mut error = error(self).within(&self.source);
            for (source, span) in self.includers.iter().rev() {
                error = error.included(*span).within(source);
            }
            self.deferred = Some(error);
        }
    }

    /// Counts one node that holds `bytes` of text: against this compilation, and for each run.
    pub(super) fn count(&mut self, bytes: usize, span: Span) -> Result<()> {
        self.cost += STEP + bytes;
        self.budget
            .charge(2 * size_of::<Node>() + bytes)
            .map_err(|error| error.at(span))
    }

    pub(super) fn node(&mut self, op: Op, span: Span) -> Result<Node> {
        self.count(0, span).map(|()| Node { op, span })
    }

    // Every level of nesting passes through here up to nine times, so the frame is kept small.
    pub(crate) fn expression(&mut self, expression: &Expr) -> Result<Node> {
        if let ExprKind::Access { base, steps } = &expression.kind {
            return self.access(base, steps, expression.span);
        }
        let mut nodes = Vec::new();
        for operand in operands(&expression.kind) {
            nodes.push(self.expression(operand)?);
        }
        self.combine(expression, nodes)
    }

    /// Builds the node of `expression` from those of its operands.
    fn combine(&mut self, expression: &Expr, mut operands: Vec<Node>) -> Result<Node> {
        let span = expression.span;
        let op = match &expression.kind {
            ExprKind::Literal(Literal::Null) => Op::Constant(Value::Null),
            ExprKind::Literal(Literal::Bool(truth)) => Op::Constant((*truth).into()),
            ExprKind::Literal(Literal::Int(int)) => Op::Constant((*int).into()),
            ExprKind::Literal(Literal::Float(float)) => {
                Op::Constant(Number::from_f64(*float).into())
            }
            ExprKind::Literal(Literal::Duration(duration)) => Op::Constant((*duration).into()),
            ExprKind::Literal(Literal::String(text)) => return self.string(text, span),
            ExprKind::Binding(root) => return self.path(root, span, &[]).map(|(node, _)| node),
            ExprKind::List(_) => list(operands),
            ExprKind::Map(entries) => {
                self.count(entries.iter().map(|entry| entry.key.kind.len()).sum(), span)?;
                map(
                    entries.iter().map(|entry| entry.key.kind.clone()).collect(),
                    operands,
                )
            }
            ExprKind::Access { .. } => unreachable!("a path has no operands to combine"),
            ExprKind::Filtered { filters, .. } => self.filtered(filters, operands)?,
            ExprKind::Negate(_) => negate(operands.remove(0)),
            ExprKind::Not(_) => Op::Not(operands.remove(0).into()),
            ExprKind::Arithmetic { rest, .. } => {
                Op::Arithmetic(operands, rest.iter().map(|term| term.operator).collect())
            }
            ExprKind::Compare { operator, .. } => {
                Op::Compare(*operator, [operands.remove(0), operands.remove(0)].into())
            }
            ExprKind::And(_) => Op::And(operands),
            ExprKind::Or(_) => Op::Or(operands),
            ExprKind::Conditional { .. } => Op::Conditional(operands),
        };
        self.node(op, span)
    }

    fn string(&mut self, text: &Text, span: Span) -> Result<Node> {
        self.count(text.len(), span).map(|()| Node {
            op: Op::Constant(text.clone().into()),
            span,
        })
    }

    fn variable(&mut self, root: &Root, member: Option<Text>, span: Span) -> Result<Variable> {
        self.count(root.as_str().len() + self.locals.len(), span)?;
        if let Some(distance) = self
            .locals
            .iter()
            .rev()
            .position(|name| name == root.as_str())
        {
            return Ok(Variable::Local(distance));
        }
        let slot = self
            .slots
            .entry((root.clone(), member.clone()))
            .or_insert_with(|| {
                self.inputs.push(Input {
                    root: root.clone(),
                    member,
                    span,
                });
                self.inputs.len() - 1
            });
        Ok(Variable::Input(*slot))
    }

    /// Compiles a path. Its base is not an operand like others, since a `$` source and its first
    /// member are one input.
    fn access(&mut self, base: &Expr, steps: &[Spanned<Step>], span: Span) -> Result<Node> {
        let (mut node, steps) = match &base.kind {
            ExprKind::Binding(root) => self.path(root, base.span, steps)?,
            _ => (self.expression(base)?, steps),
        };
        let mut indexes = Vec::new();
        for step in steps {
            let index = match &step.kind {
                Step::Member(name) => self.string(name, step.span),
                Step::Index(index) => self.expression(index),
            };
            indexes.push(index?);
        }
        if indexes.is_empty() {
            node.span = span;
            return Ok(node);
        }
        self.node(Op::Access(node.into(), indexes), span)
    }

    /// Compiles a root and the members written out after it, and gives the steps that remain.
    fn path<'s>(
        &mut self,
        root: &Root,
        mut span: Span,
        steps: &'s [Spanned<Step>],
    ) -> Result<(Node, &'s [Spanned<Step>])> {
        let mut members: Vec<_> = steps.iter().map_while(written_member).collect();
        let rest = &steps[members.len()..];
        let whole = members.last().map_or(span, |last| span.to(last.span));
        self.count(
            members.iter().map(|member| STEP + member.kind.len()).sum(),
            whole,
        )?;
        let mut first = None;
        if !matches!(root, Root::Name(_) | Root::Member) && !members.is_empty() {
            let member = members.remove(0);
            span = span.to(member.span);
            first = Some(member.kind);
        }
        let variable = self.variable(root, first, span)?;
        Ok((
            Node {
                op: Op::Read(Read { variable, members }),
                span: whole,
            },
            rest,
        ))
    }

    fn filtered(&mut self, calls: &[Spanned<FilterCall>], operands: Vec<Node>) -> Result<Op> {
        let mut operands = operands.into_iter();
        let input = operands.next().expect("the input is the first operand");
        let mut steps = Vec::with_capacity(calls.len());
        for call in calls {
            let arguments = operands.by_ref().take(call.kind.arguments.len()).collect();
            self.count(STEP, call.span)?;
            if let Some(filter) = self.filter(call) {
                steps.push(self.filter_step(filter, arguments, call.span)?);
            }
        }
        Ok(Op::Filter(input.into(), steps))
    }

    fn filter(&mut self, call: &Spanned<FilterCall>) -> Option<Filter> {
        let FilterCall { name, arguments } = &call.kind;
        let filter = self.environment.filter(&name.kind);
        match &filter {
            Some(filter) if filter.takes(arguments.len()) => {}
            Some(filter) => self.defer(|_| filter.wrong_count(arguments.len()).at(call.span)),
            None => self
                .defer(|compiler| unknown_filter(compiler.environment, &name.kind).at(name.span)),
        }
        filter
    }

    fn filter_step(
        &mut self,
        filter: Filter,
        arguments: Vec<Node>,
        span: Span,
    ) -> Result<FilterStep> {
        let mut regex = None;
        if let Some(literal) = arguments.first()
            && let Some(pattern) = literal.constant().and_then(Value::as_str)
        {
            match filter.pattern() {
                Some(Pattern::Regex) => {
                    let compiled = compile_regex(pattern, &mut self.budget).map_err(|error| {
                        let span = span_in_literal(&self.source.text, literal.span, error.span());
                        error.at(span)
                    });
                    regex = Some(Box::new(compiled?));
                }
                Some(Pattern::Time) => {
                    if let Err(error) = check_time_pattern(pattern) {
                        self.defer(|_| error.at(literal.span));
                    }
                }
                None => {}
            }
        }
        Ok(FilterStep {
            constants: constants(&arguments),
            filter,
            arguments,
            regex,
            span,
        })
    }
}

/// The subexpressions of anything but a path, in the order of the text.
fn operands(kind: &ExprKind) -> Vec<&Expr> {
    match kind {
        ExprKind::Literal(_) | ExprKind::Binding(_) | ExprKind::Access { .. } => Vec::new(),
        ExprKind::List(all) | ExprKind::And(all) | ExprKind::Or(all) => all.iter().collect(),
        ExprKind::Map(entries) => entries.iter().map(|entry| &entry.value).collect(),
        ExprKind::Filtered { input, filters } => once(&**input)
            .chain(filters.iter().flat_map(|call| &call.kind.arguments))
            .collect(),
        ExprKind::Negate(operand) | ExprKind::Not(operand) => vec![operand],
        ExprKind::Arithmetic { first, rest } => once(&**first)
            .chain(rest.iter().map(|term| &term.operand))
            .collect(),
        ExprKind::Compare { left, right, .. } => vec![left, right],
        ExprKind::Conditional {
            branches,
            otherwise,
        } => branches
            .iter()
            .flat_map(|branch| [&branch.value, &branch.condition])
            .chain([&**otherwise])
            .collect(),
    }
}

/// The member that `.name` or `['name']` reads.
fn written_member(step: &Spanned<Step>) -> Option<Spanned<Text>> {
    match &step.kind {
        Step::Member(name)
        | Step::Index(Expr {
            kind: ExprKind::Literal(Literal::String(name)),
            ..
        }) => Some(Spanned {
            kind: name.clone(),
            span: step.span,
        }),
        Step::Index(_) => None,
    }
}

fn constants(nodes: &[Node]) -> Option<Box<[Value]>> {
    nodes.iter().map(|node| node.constant().cloned()).collect()
}

pub(super) fn list(items: Vec<Node>) -> Op {
    constants(&items).map_or(Op::List(items), |values| {
        Op::Constant(Value::List(values.into()))
    })
}

pub(super) fn map(keys: Box<[Text]>, members: Vec<Node>) -> Op {
    match constants(&members) {
        Some(values) => Op::Constant(keys.into_iter().zip(values).collect::<Map>().into()),
        None => Op::Map(keys, members),
    }
}

fn negate(operand: Node) -> Op {
    match operand.constant().map(crate::eval::negate) {
        Some(Ok(value)) => Op::Constant(value),
        _ => Op::Negate(operand.into()),
    }
}

fn unknown_filter(environment: &Environment, name: &str) -> Error {
    let filters: Vec<_> = environment.filters().collect();
    let grouping = name
        .split_once('.')
        .filter(|(filter, _)| environment.filter(filter).is_some())
        .map(|(filter, member)| {
            format!("to read from a filter's result, group it: `(a | {filter}).{member}`")
        });
    ErrorKind::UnknownName
        .error(format!("no filter named {}", quote(name)))
        .with_optional_hint(
            grouping.or_else(|| did_you_mean(name, filters.iter().map(Filter::name))),
        )
}

//! Syntax trees to nodes. This file has expressions.

mod parts;

use std::collections::HashMap;
use std::iter::once;
use std::sync::Arc;

use crate::ast::{Expr, ExprKind, FilterCall, IT, Literal, Part, Root, Spanned, Step};
use crate::compiled::{Compiled, FilterStep, Input, Node, Op, Passing, Read, Variable};
use crate::error::{Error, ErrorKind, Result};
use crate::filters::{CallSite, Filter, Question};
use crate::limits::{Budget, SLOT, STEP};
use crate::parse::{Parsed, span_in_literal};
use crate::pattern::compile_regex;
use crate::quote::quote;
use crate::source::SourceText;
use crate::suggest::did_you_mean;
use crate::watch::Watch;
use crate::{Allowance, Environment, Map, Span, Text, Value};

pub(crate) struct Compiler<'a> {
    environment: &'a Environment,
    budget: Budget<'a>,
    /// The text being compiled.
    source: Arc<SourceText>,
    /// The texts that include it, outermost first, each with its include tag.
    includers: Vec<(Arc<SourceText>, Span)>,
    loaded: HashMap<String, Parsed<Vec<Part>>>,
    /// The names that `#each` and filters bind here, outermost first, each with at least the length
    /// of the path that it stands for.
    locals: Vec<(Text, usize)>,
    /// The cost of running what has been compiled of the current block.
    cost: usize,
    /// The costs of the arguments that run for each item, until their filters are compiled.
    item_costs: Vec<usize>,
    /// How many nodes are open, as a measure of the stack in use.
    nesting: usize,
    inputs: Vec<Input>,
    slots: HashMap<(Root, Option<Text>), usize>,
    /// The first error of name or type, which waits in case a syntax error follows.
    deferred: Option<Error>,
}

impl<'a> Compiler<'a> {
    pub(crate) fn run<T>(
        environment: &'a Environment,
        source: &Arc<SourceText>,
        allowance: Option<&'a Allowance>,
        compile: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Arc<Compiled<T>>> {
        let mut compiler = Self {
            environment,
            budget: Budget::to_compile(
                environment.limits(),
                Watch {
                    allowance,
                    flag: environment.interrupt.as_deref(),
                },
            ),
            source: Arc::clone(source),
            includers: Vec::new(),
            loaded: HashMap::new(),
            locals: Vec::new(),
            cost: 0,
            item_costs: Vec::new(),
            nesting: 0,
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
            interrupt: environment.interrupt.clone(),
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
    fn count(&mut self, bytes: usize, span: Span) -> Result<()> {
        self.cost += STEP + bytes;
        self.budget
            .charge(2 * size_of::<Node>() + bytes)
            .map_err(|error| error.at(span))
    }

    fn node(&mut self, op: Op, span: Span) -> Result<Node> {
        self.count(0, span).map(|()| Node { op, span })
    }

    /// Works from a list of tasks, since a tree can be nine nodes deep for each level of nesting.
    pub(crate) fn expression(&mut self, expression: &Expr) -> Result<Node> {
        let (mut tasks, mut nodes) = (vec![Task::Visit(expression)], Vec::new());
        let cost_before = self.cost;
        while let Some(task) = tasks.pop() {
            let node = match task {
                Task::Visit(expression) => {
                    self.nesting += 1;
                    tasks.push(Task::Combine(expression, nodes.len()));
                    tasks.extend(operands(expression, self.environment).into_iter().rev());
                    continue;
                }
                Task::Combine(expression, first) => {
                    self.nesting -= 1;
                    self.combine(expression, nodes.split_off(first))
                }
                Task::EachItem(argument) => {
                    self.bind(IT.into(), self.cost - cost_before);
                    tasks.extend([Task::EndOfItem(self.cost), Task::Visit(argument)]);
                    continue;
                }
                Task::EndOfItem(cost_before) => {
                    self.locals.pop();
                    self.item_costs.push(self.cost - cost_before);
                    continue;
                }
                Task::Path(root, span, members) => self.path(root, span, members),
                Task::Member(name, span) => self.string(name, span),
            };
            nodes.push(node?);
        }
        Ok(nodes.remove(0))
    }

    /// Builds the node of `expression` from those of its operands.
    fn combine(&mut self, expression: &Expr, mut operands: Vec<Node>) -> Result<Node> {
        let span = expression.span;
        let op = match &expression.kind {
            ExprKind::Literal(Literal::Null) => Op::Constant(Value::Null),
            ExprKind::Literal(Literal::Bool(truth)) => Op::Constant((*truth).into()),
            ExprKind::Literal(Literal::Int(int)) => Op::Constant((*int).into()),
            ExprKind::Literal(Literal::Float(float)) => {
                Op::Constant(float.to_float_constant().into())
            }
            ExprKind::Literal(Literal::Duration(duration)) => Op::Constant((*duration).into()),
            ExprKind::Literal(Literal::String(text)) => return self.string(text, span),
            ExprKind::Binding(_) | ExprKind::Access { .. } if operands.len() == 1 => {
                operands.remove(0).op
            }
            ExprKind::Binding(_) | ExprKind::Access { .. } => {
                Op::Access(operands.remove(0).into(), operands)
            }
            ExprKind::List(_) => list(operands),
            ExprKind::Map(entries) => {
                self.count(entries.iter().map(|entry| entry.key.kind.len()).sum(), span)?;
                map(
                    entries.iter().map(|entry| entry.key.kind.clone()).collect(),
                    operands,
                )
            }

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

    /// Opens a name for the items of a list, which took at most `list_cost` to compile.
    fn bind(&mut self, name: Text, list_cost: usize) {
        let outer_path = self.locals.last().map_or(0, |&(_, length)| length);
        let path_length = outer_path + list_cost / STEP;
        self.locals
            .push((name, path_length.min(self.budget.limits.max_depth)));
    }

    fn variable(&mut self, root: &Root, member: Option<Text>, span: Span) -> Result<Variable> {
        self.count(root.as_str().len() + self.locals.len(), span)?;
        if let Some(distance) = self
            .locals
            .iter()
            .rev()
            .position(|(name, _)| name == root.as_str())
        {
            // `references` spells the path out for each use.
            let (_, path_length) = self.locals[self.locals.len() - 1 - distance];
            self.budget
                .charge_each(path_length, 2 * SLOT)
                .map_err(|error| error.at(span))?;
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

    /// Compiles a root and the members written out after it.
    fn path(
        &mut self,
        root: &Root,
        mut span: Span,
        mut members: Vec<Spanned<Text>>,
    ) -> Result<Node> {
        let whole = members.last().map_or(span, |last| span.to(last.span));
        self.count(
            members.iter().map(|member| STEP + member.kind.len()).sum(),
            whole,
        )?;
        let mut first = None;
        if !matches!(root, Root::Name(_) | Root::Member | Root::EventSourceId)
            && !members.is_empty()
        {
            let member = members.remove(0);
            span = span.to(member.span);
            first = Some(member.kind);
        }
        let variable = self.variable(root, first, span)?;
        Ok(Node {
            op: Op::Read(Read { variable, members }),
            span: whole,
        })
    }

    fn filtered(&mut self, calls: &[Spanned<FilterCall>], operands: Vec<Node>) -> Result<Op> {
        let mut operands = operands.into_iter();
        let input = operands.next().expect("the input is the first operand");
        let mut steps = Vec::with_capacity(calls.len());
        let asking = calls
            .iter()
            .filter(|call| question(self.environment, &call.kind).is_some());
        let first_cost = self.item_costs.len() - asking.count();
        let mut item_costs = self.item_costs.split_off(first_cost).into_iter();
        for call in calls {
            let arguments: Vec<_> = operands.by_ref().take(call.kind.arguments.len()).collect();
            let passing = match question(self.environment, &call.kind) {
                Some(question) => Passing::EachItem {
                    question,
                    cost: item_costs.next().expect("each was counted"),
                },
                None => constants(&arguments).map_or(Passing::Computed, Passing::Constants),
            };
            self.count(STEP, call.span)?;
            if let Some(filter) = self.filter(call) {
                steps.push(self.filter_step(filter, arguments, passing, call.span)?);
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
        passing: Passing,
        span: Span,
    ) -> Result<FilterStep> {
        let mut earlier = None;
        for (position, argument) in arguments.iter().enumerate() {
            if let Some(literal) = argument.constant()
                && let Err(error) = filter.check_literal(position, literal, earlier)
            {
                self.defer(|_| error.at(argument.span));
            }
            earlier = argument.constant();
        }
        let mut regex = None;
        if filter.takes_regex()
            && let Some(literal) = arguments.first()
            && let Some(pattern) = literal.constant().and_then(Value::as_str)
        {
            let compiled =
                compile_regex(pattern, self.nesting, &mut self.budget).map_err(|error| {
                    let span = span_in_literal(&self.source.text, literal.span, error.span());
                    // Advice about the pattern is followed inside a string literal.
                    let hint = error.hint().map(|hint| hint.replace('\\', r"\\"));
                    error.at(span).with_optional_hint(hint)
                });
            regex = Some(Box::new(compiled?));
        }
        Ok(FilterStep {
            passing,
            site: CallSite {
                filter,
                regex,
                nesting: self.nesting,
            },
            arguments,
            span,
        })
    }
}

enum Task<'a> {
    Visit(&'a Expr),
    /// Replaces the finished nodes from this position on by that of the expression.
    Combine(&'a Expr, usize),
    /// A root and its members are one operand, since a `$` source and its first member are one input.
    Path(&'a Root, Span, Vec<Spanned<Text>>),
    Member(&'a Text, Span),
    /// Visits an argument in which `it` is bound.
    EachItem(&'a Expr),
    /// Ends that argument, which began at this cost.
    EndOfItem(usize),
}

/// A task for each operand, in the order of the text.
fn operands<'e>(expression: &'e Expr, environment: &Environment) -> Vec<Task<'e>> {
    fn visit<'a>(operands: impl IntoIterator<Item = &'a Expr>) -> Vec<Task<'a>> {
        operands.into_iter().map(Task::Visit).collect()
    }
    match &expression.kind {
        ExprKind::Literal(_) => Vec::new(),
        ExprKind::Binding(_) => path_operands(expression, &[]),
        ExprKind::Access { base, steps } => path_operands(base, steps),
        ExprKind::List(all) | ExprKind::And(all) | ExprKind::Or(all) => visit(all),
        ExprKind::Map(entries) => visit(entries.iter().map(|entry| &entry.value)),
        ExprKind::Filtered { input, filters } => {
            let arguments = filters.iter().flat_map(|call| {
                let task = match question(environment, &call.kind) {
                    Some(_) => Task::EachItem,
                    None => Task::Visit,
                };
                call.kind.arguments.iter().map(task)
            });
            once(Task::Visit(input)).chain(arguments).collect()
        }
        ExprKind::Negate(operand) | ExprKind::Not(operand) => visit([&**operand]),
        ExprKind::Arithmetic { first, rest } => {
            visit(once(&**first).chain(rest.iter().map(|term| &term.operand)))
        }
        ExprKind::Compare { left, right, .. } => visit([&**left, right]),
        ExprKind::Conditional {
            branches,
            otherwise,
        } => visit(
            branches
                .iter()
                .flat_map(|branch| [&branch.value, &branch.condition])
                .chain([&**otherwise]),
        ),
    }
}

/// What the call asks of each item, if its one argument is evaluated for each.
fn question(environment: &Environment, call: &FilterCall) -> Option<Question> {
    match call.arguments.len() {
        1 => environment.filter(&call.name.kind)?.question(),
        _ => None,
    }
}

fn path_operands<'a>(base: &'a Expr, steps: &'a [Spanned<Step>]) -> Vec<Task<'a>> {
    let (start, rest) = match &base.kind {
        ExprKind::Binding(root) => {
            let members: Vec<_> = steps.iter().map_while(written_member).collect();
            let rest = &steps[members.len()..];
            (Task::Path(root, base.span, members), rest)
        }
        _ => (Task::Visit(base), steps),
    };
    let indexes = rest.iter().map(|step| match &step.kind {
        Step::Member(name) => Task::Member(name, step.span),
        Step::Index(index) => Task::Visit(index),
    });
    once(start).chain(indexes).collect()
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

fn list(items: Vec<Node>) -> Op {
    constants(&items).map_or(Op::List(items), |values| {
        Op::Constant(Value::List(values.into()))
    })
}

fn map(keys: Box<[Text]>, members: Vec<Node>) -> Op {
    match constants(&members) {
        Some(values) => Op::Constant(keys.into_iter().zip(values).collect::<Map>().into()),
        None => Op::Map(keys, members),
    }
}

fn negate(operand: Node) -> Op {
    match operand.constant().map(crate::operations::negate) {
        Some(Ok(value)) => Op::Constant(value),
        _ => Op::Negate(operand.into()),
    }
}

fn unknown_filter(environment: &Environment, name: &str) -> Error {
    if environment.has_removed(name) {
        return ErrorKind::UnknownName
            .error(format!("the filter {} is not allowed here", quote(name)))
            .with_hint("the program that runs this has removed it");
    }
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

//! Runs the compiled tree. Values are borrowed from the bindings wherever they can be.

mod bindings;
mod lazy;
mod render;

use std::borrow::Cow;
use std::sync::Arc;

pub use bindings::Bindings;
use lazy::Lazy;
pub use lazy::Supplier;

use crate::ast::{Arithmetic, Comparison, IT};
use crate::compiled::{Block, Compiled, FilterStep, Input, Node, Op, Passing, Read, Variable};
use crate::error::{Error, Result};
use crate::filters::{Call, Question};
use crate::kinds::Kinds;
use crate::limits::{Budget, SLOT};
use crate::operations::{IntOrFloat, RunningTotal, compare, index, member, negate};
use crate::source::SourceText;
use crate::{Escape, Map, Span, Text, Value, type_errors};

/// The item of an open `#each`, or `it`.
pub(crate) struct Local<'a> {
    name: &'a str,
    value: &'a Value,
    outer: Scope<'a>,
}

type Scope<'a> = Option<&'a Local<'a>>;

fn locals(scope: Scope<'_>) -> impl Iterator<Item = &Local<'_>> {
    std::iter::successors(scope, |local| local.outer)
}

pub(crate) struct Evaluator<'a> {
    inputs: &'a [Input],
    bindings: &'a Bindings<'a>,
    lazy: Option<&'a Lazy<'a>>,
    budget: Budget<'a>,
}

impl<'a> Evaluator<'a> {
    #[inline]
    pub(crate) fn run<T, R>(
        compiled: &'a Compiled<T>,
        bindings: Bindings<'a>,
        run: impl FnOnce(&mut Evaluator<'_>, &T) -> Result<R>,
    ) -> Result<R> {
        match bindings.supplier {
            None => Evaluator::start(compiled, &bindings, None, run),
            Some(supplier) => Evaluator::start_lazily(compiled, &bindings, supplier, run),
        }
    }

    #[inline(never)]
    fn start_lazily<T, R>(
        compiled: &Compiled<T>,
        bindings: &Bindings<'_>,
        supplier: &dyn Supplier,
        run: impl FnOnce(&mut Evaluator<'_>, &T) -> Result<R>,
    ) -> Result<R> {
        let lazy = Lazy::new(
            supplier,
            &compiled.inputs,
            compiled.watch(bindings.allowance),
        );
        Evaluator::start(compiled, bindings, Some(&lazy), run)
    }

    #[inline(always)]
    fn start<T, R>(
        compiled: &'a Compiled<T>,
        bindings: &'a Bindings<'a>,
        lazy: Option<&'a Lazy<'a>>,
        run: impl FnOnce(&mut Evaluator<'_>, &T) -> Result<R>,
    ) -> Result<R> {
        let mut evaluator = Self {
            inputs: &compiled.inputs,
            bindings,
            lazy,
            budget: Budget::to_run(&compiled.limits, compiled.watch(bindings.allowance)),
        };
        evaluator
            .budget
            .charge(compiled.cost)
            .and_then(|()| run(&mut evaluator, &compiled.body))
            .map_err(|error| error.within(&compiled.source))
    }

    /// The value of a constant or a plain path, unless reading it fails.
    #[inline]
    fn peek<'v>(&self, node: &'v Node, scope: Scope<'v>) -> Option<&'v Value>
    where
        'a: 'v,
    {
        match &node.op {
            Op::Constant(value) => Some(value),
            Op::Read(read) => self.read(read, scope),
            _ => None,
        }
    }

    #[inline(always)]
    fn variable<'v>(&self, variable: Variable, scope: Scope<'v>) -> Option<&'v Value>
    where
        'a: 'v,
    {
        match variable {
            Variable::Input(slot) => {
                (self.bindings.get(self.inputs, slot)).or_else(|| self.lazy?.get(slot))
            }
            Variable::Local(distance) => locals(scope).nth(distance).map(|local| local.value),
        }
    }

    fn read<'v>(&self, read: &Read, scope: Scope<'v>) -> Option<&'v Value>
    where
        'a: 'v,
    {
        let start = self.variable(read.variable, scope)?;
        read.members
            .iter()
            .try_fold(start, |value, name| member(value, &name.kind))
    }

    /// Explains why `read` gave nothing.
    #[cold]
    fn unreadable(&self, read: &Read, span: Span, scope: Scope<'_>) -> Error {
        let mut value = self.variable(read.variable, scope);
        for name in &read.members {
            if let Some(base) = value {
                value = member(base, &name.kind);
                if value.is_none() {
                    return type_errors::member(Kinds::of(base), &name.kind).at(span.to(name.span));
                }
            }
        }
        let Variable::Input(slot) = read.variable else {
            unreachable!("a local name is always bound")
        };
        let known = locals(scope)
            .map(|local| local.name)
            .chain(self.bindings.names());
        (self.lazy.and_then(|lazy| lazy.failure(slot)))
            .unwrap_or_else(|| type_errors::unknown_binding(self.inputs[slot].root.as_str(), known))
            .at(read.root_span(span))
    }

    #[inline]
    fn value<'v>(&mut self, node: &'v Node, scope: Scope<'v>) -> Result<Cow<'v, Value>>
    where
        'a: 'v,
    {
        match self.peek(node, scope) {
            Some(value) => Ok(Cow::Borrowed(value)),
            None => self.owned(node, scope).map(Cow::Owned),
        }
    }

    pub(crate) fn owned(&mut self, node: &Node, scope: Scope<'_>) -> Result<Value> {
        match &node.op {
            Op::Constant(value) => Ok(value.clone()),
            Op::Read(read) => self.copy(read, node.span, scope),
            Op::Access(base, indexes) => self.access(base, indexes, scope),
            Op::List(items) => self.members(items, scope).map(Value::from),
            Op::Map(keys, members) => self.map(keys, members, scope),
            Op::Filter(input, steps) => self.filters(input, steps, scope),
            Op::Negate(operand) => self.negate(operand, node.span, scope),
            Op::Arithmetic(operands, operators) => self.arithmetic(operands, operators, scope),
            Op::Not(_) | Op::Compare(..) | Op::And(_) | Op::Or(_) => {
                self.test(node, scope).map(Value::Bool)
            }
            Op::Conditional(nodes) => self.conditional(nodes, scope),
            Op::Text(block) => self.string(block, scope),
            Op::Within(source, inner) => self.within(source, inner, scope),
        }
    }

    // These three stand apart because `owned` is on the stack seven times for each level.

    #[inline]
    fn copy(&self, read: &Read, span: Span, scope: Scope<'_>) -> Result<Value> {
        (self.read(read, scope).cloned()).ok_or_else(|| self.unreadable(read, span, scope))
    }

    fn string(&mut self, block: &Block, scope: Scope<'_>) -> Result<Value> {
        self.text(block, scope, Escape::None).map(Value::from)
    }

    fn within(&mut self, source: &Arc<SourceText>, node: &Node, scope: Scope<'_>) -> Result<Value> {
        (self.owned(node, scope)).map_err(|error| error.within(source))
    }

    pub(crate) fn test(&mut self, node: &Node, scope: Scope<'_>) -> Result<bool> {
        match &node.op {
            Op::Compare(operator, operands) => self.compare(*operator, operands, node.span, scope),
            Op::And(operands) => self.short_circuit(operands, false, scope),
            Op::Or(operands) => self.short_circuit(operands, true, scope),
            Op::Not(operand) => self.test(operand, scope).map(|truth| !truth),
            _ => self.truth(node, scope),
        }
    }

    fn truth(&mut self, node: &Node, scope: Scope<'_>) -> Result<bool> {
        match &*self.value(node, scope)? {
            Value::Bool(truth) => Ok(*truth),
            Value::Null => Ok(false),
            other => Err(type_errors::condition(Kinds::of(other)).at(node.span)),
        }
    }

    /// Gives `decisive` as soon as an operand does, and else its opposite.
    fn short_circuit(
        &mut self,
        operands: &[Node],
        decisive: bool,
        scope: Scope<'_>,
    ) -> Result<bool> {
        for operand in operands {
            if self.test(operand, scope)? == decisive {
                return Ok(decisive);
            }
        }
        Ok(!decisive)
    }

    fn compare(
        &mut self,
        operator: Comparison,
        operands: &[Node; 2],
        span: Span,
        scope: Scope<'_>,
    ) -> Result<bool> {
        let left = self.value(&operands[0], scope)?;
        let right = self.value(&operands[1], scope)?;
        compare(operator, &left, &right, &mut self.budget).map_err(|error| error.at(span))
    }

    fn conditional(&mut self, nodes: &[Node], scope: Scope<'_>) -> Result<Value> {
        let (branches, otherwise) = nodes.as_chunks();
        for [value, condition] in branches {
            if self.test(condition, scope)? {
                return self.owned(value, scope);
            }
        }
        self.owned(&otherwise[0], scope)
    }

    fn negate(&mut self, operand: &Node, span: Span, scope: Scope<'_>) -> Result<Value> {
        let operand = self.value(operand, scope)?;
        self.budget
            .charge_scalar(&operand)
            .and_then(|()| negate(&operand))
            .map_err(|error| error.at(span))
    }

    fn arithmetic(
        &mut self,
        operands: &[Node],
        operators: &[Arithmetic],
        scope: Scope<'_>,
    ) -> Result<Value> {
        match self.plain_arithmetic(operands, operators, scope) {
            Some(number) => Ok(number.into()),
            None => self.any_arithmetic(operands, operators, scope),
        }
    }

    /// The usual case, without a `Value` for each step: literals and paths that are ordinary
    /// numbers. It gives up on anything else, errors included.
    fn plain_arithmetic(
        &self,
        operands: &[Node],
        operators: &[Arithmetic],
        scope: Scope<'_>,
    ) -> Option<IntOrFloat> {
        let mut total = self.plain_number(&operands[0], scope)?;
        for (&operator, operand) in operators.iter().zip(&operands[1..]) {
            total = total.apply(operator, self.plain_number(operand, scope)?)?;
        }
        Some(total)
    }

    #[inline]
    fn plain_number(&self, node: &Node, scope: Scope<'_>) -> Option<IntOrFloat> {
        match &node.op {
            Op::Arithmetic(operands, operators) => {
                self.plain_arithmetic(operands, operators, scope)
            }
            _ => IntOrFloat::new(self.peek(node, scope)?.as_number()?),
        }
    }

    fn any_arithmetic(
        &mut self,
        operands: &[Node],
        operators: &[Arithmetic],
        scope: Scope<'_>,
    ) -> Result<Value> {
        let mut total = RunningTotal::default();
        for (at, operand) in operands.iter().enumerate() {
            let value = match &operand.op {
                // Trying the plain way again at each level would take quadratic time.
                Op::Arithmetic(operands, operators) => {
                    self.any_arithmetic(operands, operators, scope)
                }
                _ => self.owned(operand, scope),
            };
            let operator = operators[..at].last().copied();
            total
                .take(operator, value?, &mut self.budget)
                .map_err(|error| error.at(operands[0].span.to(operand.span)))?;
        }
        Ok(total.finish())
    }

    fn access(&mut self, base: &Node, indexes: &[Node], scope: Scope<'_>) -> Result<Value> {
        let start = self.value(base, scope)?;
        let mut value = &*start;
        for node in indexes {
            let key = self.value(node, scope)?;
            value = index(value, &key, &mut self.budget).map_err(|error| error.at(node.span))?;
        }
        Ok(value.clone())
    }

    /// The values for a new list or map.
    fn members(&mut self, nodes: &[Node], scope: Scope<'_>) -> Result<Vec<Value>> {
        let mut values = Vec::with_capacity(nodes.len());
        for node in nodes {
            values.push(self.new_member(node, scope)?);
        }
        Ok(values)
    }

    #[inline]
    fn new_member(&mut self, node: &Node, scope: Scope<'_>) -> Result<Value> {
        let value = self.owned(node, scope)?;
        self.budget
            .charge_value(&value, 1)
            .map_err(|error| error.at(node.span))?;
        Ok(value)
    }

    fn map(&mut self, keys: &[Text], members: &[Node], scope: Scope<'_>) -> Result<Value> {
        self.members(members, scope)
            .map(|values| keys.iter().zip(values).collect::<Map>().into())
    }

    fn filters(&mut self, input: &Node, steps: &[FilterStep], scope: Scope<'_>) -> Result<Value> {
        if let Some(lazy) = self.lazy
            && let Some(length) = lazy.length(input, steps)
        {
            return self.filters(&length, &steps[1..], scope);
        }
        let mut value = self.value(input, scope)?;
        for step in steps {
            value = Cow::Owned(match &step.passing {
                Passing::Constants(arguments) => self.call(step, &value, arguments),
                Passing::Computed => self.call_computed(step, &value, scope),
                Passing::EachItem { question, cost } => {
                    self.call_on_answers(step, &value, *question, *cost, scope)
                }
            }?);
        }
        Ok(value.into_owned())
    }

    fn call_computed(
        &mut self,
        step: &FilterStep,
        input: &Value,
        scope: Scope<'_>,
    ) -> Result<Value> {
        let mut arguments = Vec::with_capacity(step.arguments.len());
        for argument in &step.arguments {
            arguments.push(self.owned(argument, scope)?);
        }
        self.call(step, input, &arguments)
    }

    /// Evaluates the argument for each item, and calls the filter with the list of answers.
    fn call_on_answers(
        &mut self,
        step: &FilterStep,
        input: &Value,
        question: Question,
        cost: usize,
        outer: Scope<'_>,
    ) -> Result<Value> {
        let (argument, mut answers) = (&step.arguments[0], Vec::new());
        for value in input.as_list().unwrap_or_default() {
            self.budget
                .charge(cost + SLOT)
                .map_err(|error| error.at(step.span))?;
            let local = Local {
                name: IT,
                value,
                outer,
            };
            match question {
                Question::Value => answers.push(self.new_member(argument, Some(&local))?),
                Question::Condition { until } => {
                    let holds = self.test(argument, Some(&local))?;
                    answers.push(holds.into());
                    if until == Some(holds) {
                        break;
                    }
                }
            }
        }
        self.call(step, input, &[answers.into()])
    }

    #[inline]
    fn call(&mut self, step: &FilterStep, input: &Value, arguments: &[Value]) -> Result<Value> {
        let mut call = Call {
            site: &step.site,
            input,
            arguments,
            data: self.bindings.data,
            budget: &mut self.budget,
        };
        call.run().map_err(|error| error.at(step.span))
    }
}

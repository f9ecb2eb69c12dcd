//! Finds type errors without running. Each rule passes only if every value of its operands would.

mod filters;
mod narrow;
mod operators;
mod shape;

use std::collections::BTreeMap;
use std::fmt;

use narrow::{NonNull, ValuePath};
use shape::Shape;

use crate::compiled::{Block, Compiled, Input, Node, Op, Read, Statement, Variable};
use crate::error::{Error, ErrorKind, Errors, Result};
use crate::kinds::Kinds;
use crate::limits::Budget;
use crate::{Schema, Span, Text, Type, Value, type_errors};

/// What one error costs, with the search for a near name.
const COST_PER_ERROR: usize = 4096;

/// The type of an expression's result. It displays as `int`, or as `int or null`.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Inferred {
    /// The type of any result but null; `json` where no other type fits. A map literal has a
    /// schema of its own members.
    pub of_type: Type,
    /// Whether the result may be null.
    pub nullable: bool,
}

impl fmt::Display for Inferred {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.of_type.fmt(f)?;
        if self.nullable && self.of_type != Type::Json {
            f.write_str(" or null")
        } else {
            Ok(())
        }
    }
}

pub(crate) fn run<T, R>(
    compiled: &Compiled<T>,
    bindings: &Schema,
    check: impl FnOnce(&mut Checker<'_>, &T) -> R,
) -> Result<R, Errors> {
    let mut checker = Checker {
        inputs: &compiled.inputs,
        bindings,
        declared: vec![None; compiled.inputs.len()],
        locals: Vec::new(),
        non_null: NonNull::default(),
        budget: Budget::to_compile(&compiled.limits, compiled.watch(None)),
        gave_up: false,
        errors: Vec::new(),
    };
    let result = check(&mut checker, &compiled.body);
    checker.amend_errors(0, |error| error.within(&compiled.source));
    Errors(checker.errors).or(result)
}

pub(crate) struct Checker<'a> {
    inputs: &'a [Input],
    bindings: &'a Schema,
    /// The shapes of the inputs that have been read.
    declared: Vec<Option<Shape>>,
    locals: Vec<(Text, Shape)>,
    non_null: NonNull,
    budget: Budget<'a>,
    /// Whether a limit has been reported, after which nothing more is.
    gave_up: bool,
    errors: Vec<Error>,
}

impl Checker<'_> {
    pub(crate) fn infer(&mut self, node: &Node) -> Inferred {
        let shape = self.node(node);
        let of_type = shape.to_type(&mut self.budget).unwrap_or_else(|error| {
            self.report(error, node.span);
            Type::Json
        });
        Inferred {
            of_type,
            nullable: shape.may_be_null() || shape.unknown,
        }
    }

    fn report(&mut self, error: Error, span: Span) {
        let error = self.budget.charge(COST_PER_ERROR).err().unwrap_or(error);
        if !self.gave_up {
            self.gave_up = [self.budget.kind, ErrorKind::Interrupted].contains(&error.kind());
            self.errors.push(error.at(span));
        }
    }

    /// Reports a failed rule. Its result is then unknown, so that one mistake is one error.
    fn settle(&mut self, result: Result<Shape>, span: Span) -> Shape {
        result.unwrap_or_else(|error| {
            self.report(error, span);
            Shape::unknown()
        })
    }

    fn require(
        &mut self,
        shape: &Shape,
        allowed: Kinds,
        span: Span,
        error: impl FnOnce(Kinds) -> Error,
    ) {
        if !shape.kinds.is_within(allowed) {
            self.report(error(shape.kinds.without(allowed)), span);
        }
    }

    fn amend_errors(&mut self, from: usize, amend: impl Fn(Error) -> Error) {
        let later = self.errors.split_off(from);
        self.errors.extend(later.into_iter().map(amend));
    }

    pub(crate) fn block(&mut self, block: &Block) {
        for statement in &block.statements {
            match statement {
                Statement::Text(_) => {}
                Statement::Output {
                    value,
                    written,
                    null_as_nothing,
                } => {
                    let shape = self.node(value);
                    let printable = match null_as_nothing {
                        true => Kinds::SCALAR.or(Kinds::NULL),
                        false => Kinds::SCALAR,
                    };
                    self.require(&shape, printable, value.span, |found| {
                        type_errors::unprintable(&format!("{written} may be"), found)
                    });
                }
                Statement::Each { list, name, body } => {
                    let shape = self.node(list);
                    self.require(
                        &shape,
                        Kinds::LIST.or(Kinds::NULL),
                        list.span,
                        type_errors::each,
                    );
                    self.locals.push((name.clone(), shape.items()));
                    self.block(body);
                    self.locals.pop();
                }
                Statement::If {
                    condition,
                    branches,
                } => {
                    self.condition(condition);
                    for (branch, truth) in branches.iter().zip([true, false]) {
                        let mark = self.assume(condition, truth);
                        self.block(branch);
                        self.non_null.forget(mark);
                    }
                }
                Statement::Include { source, span, body } => {
                    let from = self.errors.len();
                    self.block(body);
                    self.amend_errors(from, |error| error.within(source).included(*span));
                }
            }
        }
    }

    fn node(&mut self, node: &Node) -> Shape {
        match &node.op {
            _ if self.gave_up => Shape::unknown(),
            Op::Constant(value) => self.constant(value, node.span),
            Op::Read(read) => self.read(read, node.span),
            Op::Access(base, indexes) => self.access(base, indexes),
            Op::List(items) => self.collection(None, items, node.span),
            Op::Map(keys, members) => self.collection(Some(keys), members, node.span),
            Op::Filter(input, steps) => self.filters(input, steps),
            Op::Negate(operand) => self.negate(operand, node.span),
            Op::Not(operand) => self.logic(std::slice::from_ref(operand), true),
            Op::And(operands) => self.logic(operands, true),
            Op::Or(operands) => self.logic(operands, false),
            Op::Arithmetic(operands, operators) => self.arithmetic(operands, operators),
            Op::Compare(operator, operands) => self.compare(*operator, operands, node.span),
            Op::Conditional(nodes) => self.conditional(nodes, node.span),
            Op::Text(block) => {
                self.block(block);
                Shape::of(Kinds::STRING)
            }
            Op::Within(source, inner) => {
                let from = self.errors.len();
                let shape = self.node(inner);
                self.amend_errors(from, |error| error.within(source));
                shape
            }
        }
    }

    fn nodes(&mut self, nodes: &[Node]) -> Vec<Shape> {
        let mut shapes = Vec::with_capacity(nodes.len());
        for node in nodes {
            shapes.push(self.node(node));
        }
        shapes
    }

    fn constant(&mut self, value: &Value, span: Span) -> Shape {
        let (keys, shapes): (Option<Vec<_>>, _) = match value {
            Value::List(items) => (
                None,
                items.iter().map(|item| self.constant(item, span)).collect(),
            ),
            Value::Map(map) => (
                Some(map.keys().map(Text::from).collect()),
                map.values()
                    .map(|member| self.constant(member, span))
                    .collect(),
            ),
            scalar => return Shape::of(Kinds::of(scalar)),
        };
        self.collect(keys.as_deref(), shapes, span)
    }

    fn collection(&mut self, keys: Option<&[Text]>, nodes: &[Node], span: Span) -> Shape {
        let shapes = self.nodes(nodes);
        self.collect(keys, shapes, span)
    }

    /// A map of these shapes or, without keys, a list.
    fn collect(&mut self, keys: Option<&[Text]>, shapes: Vec<Shape>, span: Span) -> Shape {
        let depth = shapes.iter().map(|shape| shape.depth).max().unwrap_or(0);
        let collection = self
            .budget
            .descend(depth as usize)
            .and_then(|_| match keys {
                Some(keys) => Ok(Shape::map(
                    keys.iter().cloned().zip(shapes).collect::<BTreeMap<_, _>>(),
                    None,
                    None,
                )),
                None => self.union(&shapes).map(Shape::list),
            });
        self.settle(collection, span)
    }

    fn union<'s>(&mut self, shapes: impl IntoIterator<Item = &'s Shape>) -> Result<Shape> {
        Shape::union(&shapes.into_iter().collect::<Vec<_>>(), &mut self.budget)
    }

    fn read(&mut self, read: &Read, span: Span) -> Shape {
        let start = self.variable(read.variable);
        let mut shape = self.settle(start, read.root_span(span));
        let mut path = self.non_null.id(self.path(read.variable));
        for name in &read.members {
            let member = operators::member(&self.non_null.narrow(path, shape), &name.kind);
            shape = self.settle(member, name.span);
            path = self.non_null.id(ValuePath::Member(path, name.kind.clone()));
        }
        self.non_null.narrow(path, shape)
    }

    fn variable(&mut self, variable: Variable) -> Result<Shape> {
        let slot = match variable {
            Variable::Local(distance) => {
                return Ok(self.locals[self.locals.len() - 1 - distance].1.clone());
            }
            Variable::Input(slot) => slot,
        };
        let Input { root, member, .. } = &self.inputs[slot];
        let Some(field) = self.bindings.get(root.as_str()) else {
            if self.bindings.is_open() {
                return Ok(Shape::unknown());
            }
            let locals = self.locals.iter().rev().map(|(name, _)| name.as_str());
            return Err(type_errors::unknown_binding(
                root.as_str(),
                locals.chain(self.bindings.fields().map(|(name, _)| name)),
            ));
        };
        let shape = self.declared[slot].get_or_insert_with(|| Shape::of_field(field));
        member
            .as_ref()
            .map_or_else(|| Ok(shape.clone()), |name| operators::member(shape, name))
    }
}

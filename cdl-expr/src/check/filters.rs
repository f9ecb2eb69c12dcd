//! The rules for filters.

use super::operators::{comparable, constant, may_be_equal};
use super::{Checker, Shape};
use crate::ast::{Comparison, IT};
use crate::compiled::{FilterStep, Node, Passing, Variable};
use crate::error::Result;
use crate::filters::{Question, ResultType};
use crate::kinds::Kinds;
use crate::type_errors;

fn within(step: &FilterStep, role: &str, shape: &Shape, allowed: Kinds) -> Result<()> {
    match shape.kinds.without(allowed) {
        Kinds::NONE => Ok(()),
        others => Err(type_errors::filter(
            step.site.filter.name(),
            role,
            allowed,
            others,
        )),
    }
}

fn one_family(step: &FilterStep, families: &[Kinds], items: &Shape) -> Result<()> {
    type_errors::one_family(step.site.filter.name(), "its items", families, items.kinds)
}

impl Checker<'_> {
    pub(super) fn filters(&mut self, input: &Node, steps: &[FilterStep]) -> Shape {
        let mut shape = self.node(input);
        for step in steps {
            let arguments = match step.passing {
                Passing::EachItem { question, .. } => {
                    vec![self.ask(question, &step.arguments[0], shape.items())]
                }
                _ => self.nodes(&step.arguments),
            };
            let result = self.call(step, &shape, &arguments);
            shape = self.settle(result, step.span);
        }
        shape
    }

    /// Checks an argument that reads `it`. Gives its value or, for a condition, the items that pass.
    fn ask(&mut self, question: Question, argument: &Node, items: Shape) -> Shape {
        self.locals.push((IT.into(), items.clone()));
        let answer = match question {
            Question::Value => self.node(argument),
            Question::Condition { .. } => {
                self.condition(argument);
                let mark = self.assume(argument, true);
                let it = self.non_null.id(self.path(Variable::Local(0)));
                let passing = self.non_null.narrow(it, items);
                self.non_null.forget(mark);
                passing
            }
        };
        self.locals.pop();
        answer
    }

    fn call(&mut self, step: &FilterStep, input: &Shape, arguments: &[Shape]) -> Result<Shape> {
        within(
            step,
            "its input",
            input,
            step.site.filter.input().or(Kinds::NULL),
        )?;
        for (argument, parameter) in arguments.iter().zip(step.site.filter.parameters()) {
            within(step, &parameter.role(), argument, parameter.kinds)?;
        }
        let passes_null_on = input.may_be_null() && !step.site.filter.input().meets(Kinds::NULL);
        Ok(self
            .result(step, input.clone().not_null(), arguments)?
            .or_null_if(passes_null_on))
    }

    /// What a filter gives for an input that is not null.
    fn result(&mut self, step: &FilterStep, input: Shape, arguments: &[Shape]) -> Result<Shape> {
        let items = input.items();
        Ok(match step.site.filter.gives() {
            ResultType::Kinds(kinds) => Shape::of(kinds),
            ResultType::Strings => Shape::list(Shape::of(Kinds::STRING)),
            ResultType::Rounded if arguments.is_empty() => Shape::of(Kinds::INT),
            ResultType::Same | ResultType::Rounded => input.any_string(),
            ResultType::Item => self
                .union([&items, &input.not_list().any_string()])?
                .or_null_if(true),
            ResultType::Contains => comparable(Comparison::In, &arguments[0], &input)
                .map(|()| Shape::of(Kinds::BOOL))?,
            ResultType::Default => self.union([&input, &arguments[0]])?,
            ResultType::Extreme => {
                one_family(step, &Kinds::ORDERED, &items).map(|()| items.or_null_if(true))?
            }
            ResultType::Sorted => one_family(step, &Kinds::ORDERED, &items).map(|()| input)?,
            ResultType::SortedBy => {
                let (name, keys) = (step.site.filter.name(), arguments[0].kinds);
                type_errors::one_family(name, "its keys", &Kinds::ORDERED, keys).map(|()| input)?
            }
            ResultType::Filtered | ResultType::Mapped => {
                self.collect(None, arguments.to_vec(), step.span)
            }
            ResultType::Sum => {
                one_family(step, &Kinds::SUMMED, &items)?;
                self.union([&items.not_null(), &Shape::of(Kinds::INT)])?
            }
            ResultType::Flattened => Shape::list(self.union([&items.items(), &items.not_list()])?),
            ResultType::Joined => within(step, "its items", &items, Kinds::SCALAR)
                .map(|()| Shape::of(Kinds::STRING))?,
            ResultType::Plucked => Shape::list(self.named_member(step, &items, arguments)?),
            ResultType::Selected => {
                let member = self.named_member(step, &items, arguments)?;
                may_be_equal(&member, &arguments[1], constant(&step.arguments[1]))
                    .map(|()| input)?
            }
            // A map has no items, so they add only that a `json` input has `json` values.
            ResultType::Values => Shape::list(
                self.union(
                    input
                        .members
                        .iter()
                        .flat_map(|members| members.values())
                        .chain([&items]),
                )?,
            ),
        })
    }

    /// The member of each item that the first argument names.
    fn named_member(
        &mut self,
        step: &FilterStep,
        items: &Shape,
        arguments: &[Shape],
    ) -> Result<Shape> {
        within(step, "its items", items, Kinds::MAP.or(Kinds::NULL))?;
        self.index(items, &step.arguments[0], &arguments[0])
    }
}

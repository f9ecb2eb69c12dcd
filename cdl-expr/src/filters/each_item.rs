//! Filters whose argument is evaluated for each item, with `it` bound to the item.
//!
//! The evaluator does that, and hands the filter the list of answers as its argument.

use super::collections::charge_sorting;
use super::{ArgumentSyntax, Builtin, Call, Parameter, ResultType};
use crate::error::Result;
use crate::kinds::Kinds;
use crate::operations::order;
use crate::{Value, type_errors};

/// What is asked of each item.
#[derive(Clone, Copy)]
pub(crate) enum Question {
    Value,
    /// A condition. No item is asked after one that answers `until`.
    Condition {
        until: Option<bool>,
    },
}

const fn asking(name: &'static str, question: Question) -> Parameter {
    Parameter::required(name, Kinds::ANY).written_in(ArgumentSyntax::EachItem(question))
}

const fn condition(until: Option<bool>) -> Parameter {
    asking("condition", Question::Condition { until })
}

pub(super) const FILTERS: &[Builtin] = &[
    Builtin {
        name: "any",
        input: Kinds::LIST,
        parameters: &[condition(Some(true))],
        gives: ResultType::Kinds(Kinds::BOOL),
        description: "Whether the condition holds of some item, which it reads as `it`. It stops at the first that does.",
        examples: &[
            ("[{qty: 1}, {qty: 3}] | any(it.qty > 1)", Ok("true")),
            ("[] | any(true)", Ok("false")),
            ("[1] | any(it)", Err("expression.type")),
        ],
        run: |call| Ok((answers(call).last() == Some(&Value::Bool(true))).into()),
    },
    Builtin {
        name: "all",
        input: Kinds::LIST,
        parameters: &[condition(Some(false))],
        gives: ResultType::Kinds(Kinds::BOOL),
        description: "Whether the condition holds of every item, which it reads as `it`. It stops at the first that fails.",
        examples: &[
            ("[{qty: 1}, {qty: 3}] | all(it.qty > 1)", Ok("false")),
            ("[] | all(false)", Ok("true")),
        ],
        run: |call| Ok((answers(call).last() != Some(&Value::Bool(false))).into()),
    },
    Builtin {
        name: "map",
        input: Kinds::LIST,
        parameters: &[asking("value", Question::Value)],
        gives: ResultType::Mapped,
        description: "The value for each item, which it reads as `it`.",
        examples: &[
            ("[1, 2] | map(it * 1.50)", Ok("[1.50,3.00]")),
            ("[[1, 2], [3]] | map(it | map(it + 1))", Ok("[[2,3],[4]]")),
        ],
        run: |call| Ok(call.arguments[0].clone()),
    },
    Builtin {
        name: "filter",
        input: Kinds::LIST,
        parameters: &[condition(None)],
        gives: ResultType::Filtered,
        description: "The items of which the condition holds. It reads each as `it`.",
        examples: &[("[1, null, 5] | filter(it > 1)", Ok("[5]"))],
        run: |call| {
            let asked = call.items()?.iter().zip(answers(call));
            let kept = asked.filter(|(_, answer)| answer.as_bool() == Some(true));
            call.budget.watch.list(kept.map(|(item, _)| item))
        },
    },
    Builtin {
        name: "sort_by",
        input: Kinds::LIST,
        parameters: &[asking("key", Question::Value)],
        gives: ResultType::SortedBy,
        description: "The items in the order in which `sort` puts their keys. The key reads each item as `it`.",
        examples: &[
            (
                "['ccc', null, 'b', 'a'] | sort_by(it | length)",
                Ok(r#"["b","a","ccc",null]"#),
            ),
            ("[1, 'a'] | sort_by(it)", Err("expression.type")),
        ],
        run: sort_by,
    },
];

fn answers<'a>(call: &Call<'a, '_>) -> &'a [Value] {
    call.arguments[0].as_list().unwrap_or_default()
}

fn sort_by(call: &mut Call<'_, '_>) -> Result<Value> {
    let keys = answers(call);
    charge_sorting(keys, call.budget)?;
    let kinds = keys.iter().map(Kinds::of).fold(Kinds::NONE, Kinds::or);
    type_errors::one_family(call.site.filter.name(), "its keys", &Kinds::ORDERED, kinds)?;
    let keyed: Vec<_> = keys.iter().zip(call.items()?).collect();
    let sorted = call.budget.watch.sort(keyed, &|(left, _), (right, _)| {
        order(left, right).unwrap_or_else(|| left.is_null().cmp(&right.is_null()))
    })?;
    call.budget
        .watch
        .list(sorted.into_iter().map(|(_, item)| item))
}

//! The errors that running and checking share, so that both word them alike.

use crate::ast::{Arithmetic, Comparison, IT};
use crate::error::{Error, ErrorKind};
use crate::kinds::Kinds;
use crate::quote::quote;
use crate::suggest::did_you_mean;

const FOR_NULL: &str = "give null a stand-in with `| default(…)`";

fn type_error(message: String) -> Error {
    ErrorKind::Type.error(message)
}

/// Advice for two operands that do not go together.
fn mixing_hint(left: Kinds, right: Kinds) -> Option<&'static str> {
    match left.or(right) {
        both if !both.meets(Kinds::STRING) => None,
        both if both.meets(Kinds::NUMBER) => {
            Some("convert one side with `| int`, `| float` or `| string`")
        }
        both if both.meets(Kinds::TIMESTAMP) => Some("convert the string with `| timestamp`"),
        both if both.meets(Kinds::DURATION) => {
            Some("convert the string with `| timestamp` or `| duration`")
        }
        _ => None,
    }
}

pub(crate) fn arithmetic(operator: Arithmetic, left: Kinds, right: Kinds) -> Error {
    type_error(format!(
        "`{}` cannot take {left} and {right}",
        operator.as_str()
    ))
    .with_optional_hint(mixing_hint(left, right))
}

pub(crate) fn comparison(operator: Comparison, left: Kinds, right: Kinds) -> Error {
    match operator {
        Comparison::In | Comparison::NotIn => {
            type_error(format!("cannot look for {left} in {right}"))
        }
        _ => type_error(format!(
            "`{}` cannot compare {left} with {right}",
            operator.as_str()
        ))
        .with_optional_hint(mixing_hint(left, right)),
    }
}

pub(crate) fn negation(operand: Kinds) -> Error {
    type_error(format!("`-` cannot negate {operand}"))
}

pub(crate) fn condition(found: Kinds) -> Error {
    type_error(format!("a condition must be a bool, not {found}")).with_hint(
        "compare it with something; `not` binds first, so negate a comparison as `not (a == b)`",
    )
}

pub(crate) fn member(base: Kinds, name: &str) -> Error {
    let hint = base.meets(Kinds::LIST).then_some(
        "read an item as `list[0]`, or use a filter such as `| length` or `| pluck('name')`",
    );
    type_error(format!("{base} has no member {}", quote(name))).with_optional_hint(hint)
}

pub(crate) fn index(base: Kinds, index: Kinds) -> Error {
    let hint = if base.meets(Kinds::STRING) {
        "take part of a string with `| slice(start, end)`"
    } else {
        "a list takes an int, and a map a string"
    };
    type_error(format!("cannot index {base} with {index}")).with_hint(hint)
}

pub(crate) fn each(found: Kinds) -> Error {
    let hint = found
        .meets(Kinds::MAP)
        .then_some("walk a map's `| keys` or `| values`");
    type_error(format!("`#each` walks a list, not {found}")).with_optional_hint(hint)
}

/// `subject` is what cannot be printed, with its verb: "`a.b` is".
pub(crate) fn unprintable(subject: &str, found: Kinds) -> Error {
    let hint = if found == Kinds::NULL {
        FOR_NULL
    } else {
        "print it with `| to_json`"
    };
    type_error(format!("{subject} {found}, which has no form as text")).with_hint(hint)
}

/// `role` is "its input", "its argument `start`", "its items" or the like.
pub(crate) fn filter(name: &str, role: &str, wanted: Kinds, found: Kinds) -> Error {
    type_error(format!(
        "`{name}` takes {} as {role}, not {found}",
        wanted.without(Kinds::NULL)
    ))
    .with_optional_hint(found.meets(Kinds::NULL).then_some(FOR_NULL))
}

/// Refuses items that, but for nulls, do not all belong to one of `families`.
pub(crate) fn one_family(
    name: &str,
    role: &str,
    families: &[Kinds],
    items: Kinds,
) -> Result<(), Error> {
    let items = items.without(Kinds::NULL);
    if families.iter().any(|&family| items.is_within(family)) {
        return Ok(());
    }
    let allowed = families.iter().copied().fold(Kinds::NONE, Kinds::or);
    let first = families.iter().find(|family| family.meets(items));
    let Some(&first) = first.filter(|_| items.is_within(allowed)) else {
        return Err(filter(name, role, allowed, items.without(allowed)));
    };
    let others = items.without(first);
    Err(type_error(format!(
        "`{name}` cannot mix {} with {others}",
        items.without(others)
    )))
}

pub(crate) fn never_equal(left: Kinds, right: Kinds) -> Error {
    type_error(format!("{left} never equals {right}")).with_optional_hint(mixing_hint(left, right))
}

pub(crate) fn unknown_binding<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
    ErrorKind::UnknownName
        .error(format!("no binding named {}", quote(name)))
        .with_optional_hint(match name {
            IT => Some(
                "`it` is bound only in the argument of `any`, `all`, `map`, `filter` and `sort_by`"
                    .into(),
            ),
            _ => did_you_mean(name, known),
        })
}

//! What a node that was built in code can hold, although no text stands for it.
//!
//! Only what would print as something else is here. The parser refuses the rest, such as a
//! repeated key.

use crate::ast::{ExprKind, Literal, Root};
use crate::tokens::{capture_name, is_filter_name, is_include_path, is_name, is_whole};

/// What is wrong, and what to do about it.
#[derive(Clone, Copy)]
pub(crate) struct Flaw {
    pub(crate) message: &'static str,
    pub(crate) hint: &'static str,
}

fn flaw_if(is_flawed: bool, message: &'static str, hint: &'static str) -> Option<Flaw> {
    is_flawed.then_some(Flaw { message, hint })
}

pub(crate) fn of_literal(literal: &Literal) -> Option<Flaw> {
    let is_negative = match literal {
        Literal::Int(int) => *int < 0,
        Literal::Duration(duration) => duration.as_millis() < 0,
        Literal::Float(float) if float.is_int() => {
            let hint = "use `Literal::Int`, or give it a fraction";
            return flaw_if(true, "this float literal holds an int", hint);
        }
        // Its text also tells of a negative zero.
        Literal::Float(float) => float.to_string().starts_with('-'),
        Literal::Null | Literal::Bool(_) | Literal::String(_) => false,
    };
    let hint = "put a positive one inside `ExprKind::Negate`";
    flaw_if(is_negative, "a literal cannot be negative", hint)
}

pub(crate) fn of_root(root: &Root) -> Option<Flaw> {
    flaw_if(
        matches!(root, Root::Name(name) if !is_whole(name, capture_name)),
        "this binding's name is not a name",
        "use letters, digits and `_`, and do not start with a digit",
    )
}

pub(crate) fn of_filter_name(name: &str) -> Option<Flaw> {
    let hint = "use `name` or `namespace.name`";
    flaw_if(!is_filter_name(name), "this is not a filter's name", hint)
}

pub(crate) fn of_each_name(name: &str) -> Option<Flaw> {
    let hint = "use ASCII letters, digits and `_`, and do not start with a digit";
    flaw_if(!is_name(name), "this `#each` has no valid name", hint)
}

pub(crate) fn of_include(path: &str) -> Option<Flaw> {
    let hint = "a path holds no whitespace, `|` or `}`";
    flaw_if(
        !is_include_path(path),
        "this include has no valid path",
        hint,
    )
}

pub(crate) fn of_chain(kind: &ExprKind) -> Option<Flaw> {
    let is_too_short = match kind {
        ExprKind::Access { steps, .. } => steps.is_empty(),
        ExprKind::Filtered { filters, .. } => filters.is_empty(),
        ExprKind::And(operands) | ExprKind::Or(operands) => operands.len() < 2,
        ExprKind::Conditional { branches, .. } => branches.is_empty(),
        ExprKind::Arithmetic { rest, .. } if rest.is_empty() => true,
        ExprKind::Arithmetic { rest, .. } => {
            let precedence = rest[0].operator.precedence();
            return flaw_if(
                (rest.iter()).any(|term| term.operator.precedence() != precedence),
                "one chain of arithmetic has operators of two precedences",
                "give the part that comes first a node of its own",
            );
        }
        ExprKind::Literal(_)
        | ExprKind::Binding(_)
        | ExprKind::List(_)
        | ExprKind::Map(_)
        | ExprKind::Negate(_)
        | ExprKind::Not(_)
        | ExprKind::Compare { .. } => false,
    };
    let hint = "add what it lacks, or put its one operand in its place";
    flaw_if(is_too_short, "this chain has fewer than two parts", hint)
}

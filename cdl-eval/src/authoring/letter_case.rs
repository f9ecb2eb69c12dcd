//! Finds the `from` and `to` values that a sample has only in another letter case.
//!
//! A trigger reads the view, so the values are found by running a variant of the capture whose
//! only events tag each item with what its transitions read.

use cdl_syntax::ast::{Append, Directive, Literal, Pattern, Scope, Tag, Trigger};
use cdl_syntax::{Diagnostic, Span};
use foldhash::{HashMap, HashSet};

use crate::error::quote;
use crate::{Event, Plan};

/// One side of a transition.
struct Side {
    /// The variant's event that reads its path.
    event: String,
    text: String,
    span: Span,
}

/// `observe` gives the events of the sample under a plan.
pub(super) fn warnings(plan: &Plan, observe: impl FnOnce(&Plan) -> Vec<Event>) -> Vec<Diagnostic> {
    let (mut variant, environment) = plan.0.origin.clone();
    let mut sides = Vec::new();
    variant
        .directives
        .retain_mut(|directive| match &mut directive.value {
            Directive::Append(append) => make_probe(append, &mut sides),
            Directive::Scope(scope) => {
                make_probes(scope, &mut sides);
                true
            }
            _ => true,
        });
    if sides.is_empty() {
        return Vec::new();
    }
    let events =
        Plan::compile_with(&variant, &environment).map_or_else(|_| Vec::new(), |it| observe(&it));
    let mut seen = HashMap::<&str, HashSet<String>>::default();
    for event in &events {
        seen.entry(event.name()).or_default().extend(event.tags());
    }
    let check = |side: &Side| check(side, seen.get(side.event.as_str())?);
    sides.iter().filter_map(check).collect()
}

fn make_probes(scope: &mut Scope, sides: &mut Vec<Side>) {
    scope
        .appends
        .retain_mut(|append| make_probe(&mut append.value, sides));
    for inner in &mut scope.scopes {
        make_probes(&mut inner.value, sides);
    }
}

/// Turns an append with a transition into one that always fires, and tells whether it was one.
fn make_probe(append: &mut Append, sides: &mut Vec<Side>) -> bool {
    let trigger = append.when.take().map(|when| when.value.trigger.value);
    let Some(Trigger::Transition { path, from, to }) = trigger else {
        return false;
    };
    let event = format!("At{}", sides.len());
    let before = sides.len();
    for side in [from, to] {
        let text = match side.value {
            Pattern::Literal(Literal::String(text)) => text.text,
            Pattern::Literal(Literal::Bool(truth)) => truth.to_string(),
            _ => continue,
        };
        sides.push(Side {
            event: event.clone(),
            text,
            span: side.span,
        });
    }
    append.event.value.text = event;
    append.tags = vec![path.map(|path| Tag::new(path.into()))];
    append.mappings.clear();
    sides.len() > before
}

fn check(side: &Side, seen: &HashSet<String>) -> Option<Diagnostic> {
    if seen.contains(&side.text) {
        return None;
    }
    let lower = side.text.to_lowercase();
    let other = seen
        .iter()
        .filter(|text| text.to_lowercase() == lower)
        .min()?;
    let message = format!(
        "the sample has {}, but never {}",
        quote(other),
        quote(&side.text)
    );
    let hint = format!("letter case counts; did you mean {}?", quote(other));
    Some(Diagnostic::warning("sample.letter_case", side.span, message).with_hint(hint))
}

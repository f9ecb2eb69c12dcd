//! What a `translate` leaves in the view, and the transitions that this rules out.

use std::sync::Arc;

use cdl_expr::nearest_name;
use cdl_syntax::{Diagnostic, Span};
use foldhash::HashMap;

use super::compile::Compiler;
use super::{Base, Pattern, Slot, Step, ValueSource, Which};
use crate::error::quote;
use crate::item::text_of;

/// How many values a hint lists.
const LISTED: usize = 8;

#[derive(Debug)]
pub(super) struct Vocabulary {
    /// The text that stands in the view for each text in the table.
    replaced: HashMap<String, String>,
    /// The texts that it gives, sorted.
    given: Vec<String>,
    /// Whether it has a `*`, so that no other text passes through.
    is_closed: bool,
}

impl Vocabulary {
    /// Why the view never holds `text`, if it never does.
    fn rules_out(&self, text: &str) -> Option<String> {
        let given = || self.given.iter().map(String::as_str);
        if self
            .given
            .binary_search_by(|it| it.as_str().cmp(text))
            .is_ok()
        {
            return None;
        }
        if let Some(replacement) = self.replaced.get(text) {
            return Some(format!(
                "`translate` turns it into {}, and a trigger reads the translated value",
                quote(replacement)
            ));
        }
        self.is_closed.then(|| match nearest_name(text, given()) {
            Some(nearest) => format!("did you mean {}?", quote(nearest)),
            None => {
                let listed = given().take(LISTED).map(|text| quote(text) + ", ");
                let more = if self.given.len() > LISTED {
                    "…, "
                } else {
                    ""
                };
                format!(
                    "its `translate` gives only {}{more}null",
                    listed.collect::<String>()
                )
            }
        })
    }
}

impl Compiler<'_> {
    /// Notes what the step that has just filled the last slot can give.
    pub(super) fn note_vocabulary(&mut self, step: &Step) {
        let vocabulary = match step {
            Step::Translate {
                table, fallback, ..
            } => {
                let values = table.values().chain(fallback).filter(|it| !it.is_null());
                let mut given: Vec<String> = values.map(|value| text_of(value).into()).collect();
                given.sort_unstable();
                given.dedup();
                let replaced = table.iter();
                let replaced = replaced.map(|(from, to)| (from.clone(), text_of(to).into()));
                Some(Arc::new(Vocabulary {
                    replaced: replaced.collect(),
                    given,
                    is_closed: fallback.is_some(),
                }))
            }
            Step::Copy(source) => self.vocabulary(source).cloned(),
            Step::Split { .. } => None,
        };
        if let Some(vocabulary) = vocabulary {
            let slot = self.scope.slot_names.len() - 1;
            self.scope.vocabularies.insert(slot, vocabulary);
        }
    }

    /// Warns of one side of a transition that `source` can never have.
    pub(super) fn check_transition(&mut self, source: &ValueSource, side: &Pattern, span: Span) {
        if let Pattern::Text(text) = side
            && let Some(hint) = self.vocabulary(source).and_then(|it| it.rules_out(text))
        {
            let message = format!(
                "this never fires: after `map`, the value is never {}",
                quote(text)
            );
            let warning = Diagnostic::warning("capture.impossible_transition", span, message);
            self.diagnostics.push(warning.with_hint(hint));
        }
    }

    fn vocabulary(&self, source: &ValueSource) -> Option<&Arc<Vocabulary>> {
        match source {
            ValueSource::Read {
                base:
                    Base::Name {
                        of: Which::Current,
                        slot: Slot::Mapped(slot),
                        ..
                    },
                path,
            } if path.is_empty() => self.scope.vocabularies.get(slot),
            _ => None,
        }
    }
}

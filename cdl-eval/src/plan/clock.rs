//! Refuses the triggers that wait for the clock to change a value.
//!
//! The old view and the new are worked out at one time, so such a value never differs between them.

use cdl_syntax::Span;

use super::compile::Compiler;
use super::{Base, Expression, Slot, Step, ValueSource, Which};

const HINT: &str = "to fire when a time has come, write, for example, when `status == \"open\"` at `due | timestamp`";

impl Compiler<'_> {
    /// Notes whether the slots that a step fills depend on the clock.
    pub(super) fn note_clock(&mut self, step: &Step) {
        let (Step::Copy(source) | Step::Translate { source, .. } | Step::Split { source, .. }) =
            step;
        let follows = self.source_follows_clock(source);
        let Step::Split { targets, .. } = step else {
            return self.scope.follows_clock.push(follows);
        };
        for target in targets {
            let slots = &mut self.scope.follows_clock;
            slots.push(
                follows || matches!(target, Some((Slot::Mapped(object), _)) if slots[*object]),
            );
        }
    }

    pub(super) fn refuse_clock_in_path(&mut self, path: &ValueSource, span: Span) {
        if self.source_follows_clock(path) {
            let message =
                "`map` makes this from `$context.occurred`, but time passing is no change";
            self.error("capture.clock_trigger", span, message, HINT);
        }
    }

    pub(super) fn refuse_clock_in_becomes(&mut self, guard: &Expression, span: Span) {
        if guard.inputs.iter().any(|input| self.follows_clock(input)) {
            let message = "this guard depends on `$context.occurred`, but `becomes` never fires because time passes";
            self.error("capture.clock_trigger", span, message, HINT);
        }
    }

    /// Whether it can fail and, if it does on an item now, would fail on it later too.
    pub(super) fn fails_at_any_time(&self, source: &ValueSource) -> bool {
        !matches!(source, ValueSource::Read { .. }) && self.is_steady(source)
    }

    fn is_steady(&self, source: &ValueSource) -> bool {
        let is_steady = |input: &Base| {
            let is_passing = matches!(input, Base::Property(_) | Base::Header(_) | Base::SourceId);
            !is_passing && !self.follows_clock(input)
        };
        match source {
            ValueSource::Read { base, .. } => is_steady(base),
            ValueSource::Template(parts) => parts.iter().all(|part| self.is_steady(part)),
            ValueSource::Expression(it) => it.inputs.iter().all(is_steady),
        }
    }

    fn source_follows_clock(&self, source: &ValueSource) -> bool {
        match source {
            ValueSource::Read { base, .. } => self.follows_clock(base),
            ValueSource::Template(parts) => {
                parts.iter().any(|part| self.source_follows_clock(part))
            }
            ValueSource::Expression(it) => it.inputs.iter().any(|input| self.follows_clock(input)),
        }
    }

    pub(super) fn follows_clock(&self, base: &Base) -> bool {
        let levels = |of| {
            self.levels().skip(match of {
                Which::Current | Which::Previous => 0,
                Which::Parent => 1,
                Which::Root => self.outer.len(),
            })
        };
        match *base {
            Base::Occurred => true,
            Base::Whole(of) => levels(of).take(1).any(|scope| {
                // A name that the step in hand sets has no entry yet.
                let mut slots = scope.mapped.values();
                slots.any(|&slot| scope.follows_clock.get(slot) == Some(&true))
            }),
            Base::Name {
                of,
                mut slot,
                inherits,
            } => {
                for scope in levels(of) {
                    match (slot, scope.in_parent(slot)) {
                        (Slot::Mapped(slot), _) => return scope.follows_clock[slot],
                        (_, Some(outer)) if inherits => slot = outer,
                        _ => break,
                    }
                }
                false
            }
            _ => false,
        }
    }
}

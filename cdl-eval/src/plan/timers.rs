//! The compiled form of `` when `guard` for 2d `` and `` when `guard` at `expression` ``.

use cdl_expr::{Dialect, Schema, Type};
use cdl_syntax::{Capture, Span, Spanned, ast};
use cdl_time::Duration;

use super::compile::Compiler;
use super::{Append, Base, Expression, Plan, Trigger, Which};
use crate::item::digest;

/// The head lists them all, and each observation reads it.
const MAX_TIMERS: usize = 1000;

#[derive(Debug)]
pub(crate) struct TimerRule {
    pub(crate) guard: Expression,
    pub(crate) wait: Wait,
    /// Those of the event's name, the guard and the time. They are stored, and show an edit.
    pub(crate) digests: [u64; 3],
}

#[derive(Debug)]
pub(crate) enum Wait {
    For(Duration),
    Until(Expression),
}

fn timers_in(appends: &[Append]) -> impl Iterator<Item = (&Append, &TimerRule)> {
    appends.iter().filter_map(|append| match &append.trigger {
        Trigger::Timer(timer) => Some((append, &**timer)),
        _ => None,
    })
}

impl Plan {
    pub(crate) fn timers(&self) -> impl Iterator<Item = (&Append, &TimerRule)> {
        timers_in(&self.root().appends)
    }
}

/// A digest of the `map` that the timers read through, or 0 if there are none.
pub(super) fn map_digest(capture: &Capture, appends: &[Append]) -> u64 {
    timers_in(appends).next().map_or(0, |_| {
        let mut maps = capture.clone();
        maps.directives
            .retain(|directive| matches!(directive.value, ast::Directive::Map(_)));
        digest(&maps.to_string())
    })
}

impl Compiler<'_> {
    /// The trigger of an append that has a `for` or an `at`.
    pub(super) fn timer(&mut self, append: &ast::Append) -> Option<Trigger> {
        let when = append.when.as_ref()?;
        let (ast::Trigger::Guard(guard), Some(qualifier)) = (&when.trigger.value, &when.qualifier)
        else {
            return None;
        };
        let wait = match &qualifier.value {
            ast::Qualifier::If(_) => return None,
            ast::Qualifier::For(text) => self.duration(text),
            ast::Qualifier::At(time) => self.deadline(&time.source),
            _ => self.unknown_form(qualifier.span, None),
        };
        if !self.outer.is_empty() {
            let hint = "move it up under `capture`; its guard can read the children, as in `lines | any(it.late)`";
            self.error(
                "capture.misplaced_timer",
                qualifier.span,
                "only a root item can have a timer",
                hint,
            );
        } else if timers_in(&self.scope.appends).count() == MAX_TIMERS {
            let message = format!("a capture has at most {MAX_TIMERS} timers");
            self.error(
                "deployment.limit",
                qualifier.span,
                &message,
                "split it into several captures",
            );
        }
        let guard = self.steady(&guard.source, Dialect::CaptureGuard);
        let rule = guard
            .zip(wait)
            .map(|((guard, guard_text), (wait, wait_text))| TimerRule {
                guard,
                wait,
                digests: [append.event.as_str(), &guard_text, &wait_text].map(digest),
            });
        Some(rule.map_or(Trigger::Always, |rule| Trigger::Timer(Box::new(rule))))
    }

    fn duration(&mut self, text: &Spanned<String>) -> Option<(Wait, String)> {
        let parsed = text.parse::<Duration>().inspect_err(|error| {
            let hint = "write, for example, `90s`, `1h30m` or `30d`";
            self.invalid_timer(
                text.span,
                &format!("`for` takes a duration: {}", error.message()),
                hint,
            );
        });
        parsed.ok().map(|wait| (Wait::For(wait), wait.to_string()))
    }

    fn deadline(&mut self, text: &Spanned<String>) -> Option<(Wait, String)> {
        let (time, canonical) = self.steady(text, Dialect::Capture)?;
        let names = time
            .program
            .inputs()
            .iter()
            .map(|input| input.root.to_string());
        let names: std::collections::BTreeSet<String> = names.collect();
        let unknown = names.iter().fold(Schema::new("Item"), |all, name| {
            all.field(name.as_str(), Type::Json)
        });
        if let Ok(inferred) = time.program.check(&unknown)
            && !matches!(inferred.of_type, Type::Timestamp | Type::Json)
        {
            let message = format!(
                "`at` takes a timestamp, and this is of type {}",
                inferred.of_type
            );
            let hint = "write, for example, `due | timestamp`; to wait for a duration, use `for`";
            self.invalid_timer(text.span, &message, hint);
        }
        Some((Wait::Until(time), format!("at {canonical}")))
    }

    /// An expression whose value changes only when the item does, and its canonical text.
    fn steady(&mut self, text: &Spanned<String>, dialect: Dialect) -> Option<(Expression, String)> {
        let expression = self.expression(text, dialect)?;
        let is_previous = |base: &Base| {
            matches!(
                base,
                Base::Whole(Which::Previous)
                    | Base::Name {
                        of: Which::Previous,
                        ..
                    }
            )
        };
        if expression.inputs.iter().any(is_previous) {
            let hint =
                "a timer reads the item as it is; to report a change, use a trigger on a path";
            self.invalid_timer(text.span, "a timer cannot read `$previous`", hint);
        }
        let is_source_id = |base: &Base| matches!(base, Base::SourceId);
        if expression.inputs.iter().any(is_source_id) {
            let message = "no event is in hand when a timer fires, so it has no `$eventSourceId`";
            let hint = "read a field of the item, or make the source id the key";
            self.invalid_timer(text.span, message, hint);
        }
        if expression
            .inputs
            .iter()
            .any(|base| self.follows_clock(base))
        {
            let hint = "give the item's own time, as in when `status == \"open\"` at `due | timestamp`, or count with `for`";
            self.invalid_timer(
                text.span,
                "a timer's guard and time cannot read the clock",
                hint,
            );
        }
        let parsed = self.environment.parser().dialect(dialect).expression(text);
        Some((expression, parsed.ok()?.to_string()))
    }

    fn invalid_timer(&mut self, span: Span, message: &str, hint: &str) {
        self.error("capture.invalid_timer", span, message, hint);
    }
}

//! Notes, for the one item that is being explained, what changed and why each append fires or not.

use cdl_expr::Value;
use cdl_syntax::ast;

use super::{Age, Comparer, Failure, Frame, Subject, View, trigger};
use crate::error::quote;
use crate::explanation::{Change, Reason, Trace, shown};
use crate::item::{Datum, Identity, Item, same_values, spell_path};
use crate::plan::{Append, Expression, Pattern, Trigger, ValueSource, Wait};

impl Comparer<'_> {
    /// A timer looks at the item as it is, whether or not that has changed.
    #[cold]
    pub(super) fn trace_item(&self, trace: &Trace, key: &str, item: Item<'_>) {
        trace.notes().is_compared = true;
        if self.work.begin(item.node.raw().len()).is_err() {
            return;
        }
        let subject = self.subject(key);
        let Ok(view) = View::root(self.root(), item, Age::New).mapped(subject) else {
            return;
        };
        let frame = Frame::of(subject, &view);
        for (append, rule) in self.setup.plan.timers() {
            let mut text = tell(&rule.guard, "its guard", frame);
            if let (Wait::Until(time), Ok(true)) = (&rule.wait, frame.test(&rule.guard)) {
                text += &format!(
                    ", and its time reads{}",
                    inputs(time, frame).trim_start_matches(", with")
                );
            }
            note(trace, append, frame, false, text);
        }
    }
}

#[cold]
pub(super) fn trace_changes(trace: &Trace, old: &View<'_>, new: &View<'_>) {
    let (mut changes, mut in_view) = (Vec::new(), Vec::new());
    let [old_item, new_item] = [old, new].map(|view| view.item.node.to_value());
    differ("", Some(&old_item), Some(&new_item), &mut changes);
    let [old_view, new_view] = [old, new].map(|view| view.whole().into_value());
    differ("", Some(&old_view), Some(&new_view), &mut in_view);
    in_view.retain(|change| !changes.contains(change));
    let mut notes = trace.notes();
    (notes.changes, notes.view_changes) = (changes, in_view);
}

fn differ(path: &str, old: Option<&Value>, new: Option<&Value>, found: &mut Vec<Change>) {
    if same_values(old.unwrap_or(&Value::Null), new.unwrap_or(&Value::Null)) {
        return;
    }
    if let (Some(Some(old)), Some(Some(new))) = (old.map(Value::as_map), new.map(Value::as_map)) {
        let gone = old.iter().filter(|(name, _)| new.get(name).is_none());
        for (name, _) in new.iter().chain(gone) {
            let member = spell_path(&[name.to_string()]);
            let inner = if path.is_empty() {
                member
            } else {
                format!("{path}.{}", member.trim_start_matches("$."))
            };
            differ(&inner, old.get(name), new.get(name), found);
        }
    } else if let (Some(Some(old)), Some(Some(new))) =
        (old.map(Value::as_list), new.map(Value::as_list))
    {
        for at in 0..old.len().max(new.len()) {
            differ(&format!("{path}[{at}]"), old.get(at), new.get(at), found);
        }
    } else {
        let path = if path.is_empty() { "$" } else { path }.to_owned();
        found.push(Change {
            path,
            old: old.cloned(),
            new: new.cloned(),
        });
    }
}

#[cold]
pub(super) fn trace_appends(trace: &Trace, frame: Frame<'_, '_>) {
    for append in &frame.view.scope.appends {
        if matches!(append.trigger, Trigger::Timer(_)) {
            continue;
        }
        let mut text = why(append, frame);
        if let (Some(guard), Ok(true)) = (
            &append.condition,
            trigger::is_triggered(&append.trigger, frame),
        ) {
            text += &format!("; {}", tell(guard, "its `if`", frame));
        }
        note(
            trace,
            append,
            frame,
            matches!(trigger::fires(append, frame), Ok(true)),
            text,
        );
    }
}

fn note(trace: &Trace, append: &Append, frame: Frame<'_, '_>, has_fired: bool, text: String) {
    let Subject { setup, .. } = frame.subject;
    let name = |view: &View<'_>| {
        let path = &setup.plan.0.blocks[view.scope.number.checked_sub(1)?]
            .path
            .spelt;
        Some(match view.scope.identity {
            Identity::Single => path.clone(),
            _ => format!("{path} {}", view.member),
        })
    };
    let mut levels: Vec<String> = frame.view.levels().filter_map(name).collect();
    levels.reverse();
    let reason = Reason {
        event: setup.plan.0.event_names[append.name].clone(),
        line: append.span.line,
        child: (!levels.is_empty()).then(|| levels.join(", ")),
        has_fired,
        text,
    };
    trace.notes().reasons.push((append.name, reason));
}

fn why(append: &Append, frame: Frame<'_, '_>) -> String {
    let is_removed = frame.view.age == Age::Old;
    let what = match frame.previous {
        _ if is_removed => "it is gone",
        None => "it is new",
        Some(_) => "it has changed",
    };
    let before = frame.previous.filter(|_| !is_removed).map(|old| Frame {
        previous: Some(old),
        ..Frame::of(frame.subject, old)
    });
    let each = |paths: &[ValueSource], spelt: &[cdl_syntax::Spanned<ast::Path>], before| {
        let told = paths
            .iter()
            .zip(spelt)
            .map(|(path, spelt)| movement(path, spelt, before, frame).0);
        told.collect::<Vec<_>>().join(", and ")
    };
    match (&append.trigger, &append.written, before) {
        (Trigger::Removed, ..) if is_removed => what.to_owned(),
        _ if is_removed => format!("{what}; only `when removed` fires for that"),
        (Trigger::Always, ..) | (Trigger::Added, _, None) => what.to_owned(),
        (Trigger::Added, ..) => format!("{what}, but was there before"),
        (Trigger::Removed, ..) => format!("{what}, and is still there"),
        (Trigger::Guard(guard), ..) | (Trigger::Becomes(guard), _, None) => {
            format!("{what}, and {}", tell(guard, "its guard", frame))
        }
        (Trigger::Becomes(guard), _, Some(before)) => {
            format!(
                "{}; before, {}",
                tell(guard, "its guard", frame),
                tell(guard, "it", before).replacen(" is ", " was ", 1)
            )
        }
        (Trigger::Any(paths), Some(ast::Trigger::Any(spelt)), Some(before)) => {
            each(paths, spelt, before)
        }
        (Trigger::All(paths), Some(ast::Trigger::All(spelt)), Some(before)) => {
            format!(
                "{}; the rule wants all to change at once",
                each(paths, spelt, before)
            )
        }
        (
            Trigger::Transition { path, from, to },
            Some(ast::Trigger::Transition { path: spelt, .. }),
            Some(before),
        ) => match movement(path, spelt, before, frame) {
            (text, Some((old, _))) if !from.matches(&old) => {
                format!("{text}; the rule wants {} before", wanted(from))
            }
            (text, Some((_, new))) if !to.matches(&new) => {
                format!("{text}; the rule wants {} after", wanted(to))
            }
            (text, _) => text,
        },
        _ => format!("{what}, so no field of it has changed; `when added` fires for that"),
    }
}

/// What became of a path in words, and its two values if they differ.
fn movement<'a>(
    path: &ValueSource,
    spelt: &ast::Path,
    before: Frame<'_, 'a>,
    now: Frame<'_, 'a>,
) -> (String, Option<(Datum<'a>, Datum<'a>)>) {
    let (name, show) = (quote(&spelt.to_string()), |datum: &Datum<'_>| {
        shown(&datum.clone().into_value())
    });
    match before
        .value(path)
        .and_then(|old| Ok((old, now.value(path)?)))
    {
        Ok((old, new)) if old.same(&new) => (format!("{name} is still {}", show(&new)), None),
        Ok((old, new)) => (
            format!("{name} went from {} to {}", show(&old), show(&new)),
            Some((old, new)),
        ),
        Err(failure) => (format!("{name} {}", failed(failure)), None),
    }
}

fn wanted(pattern: &Pattern) -> String {
    match pattern {
        Pattern::Text(text) => quote(text),
        Pattern::Null | Pattern::Any => quote("null"),
    }
}

fn tell(guard: &Expression, noun: &str, frame: Frame<'_, '_>) -> String {
    let verdict = frame
        .test(guard)
        .map_or_else(failed, |is_true| format!("is {is_true}"));
    format!("{noun} {verdict}{}", inputs(guard, frame))
}

fn failed(failure: Failure) -> String {
    match failure {
        Failure::InOldItem => "cannot be worked out for the old item".to_owned(),
        Failure::Invalid(message) | Failure::OverLimit(message) => format!("fails ({message})"),
        Failure::Fatal(error) => format!("fails ({})", error.message()),
    }
}

/// The values that an expression reads, but for those of `$env`, which may be secrets.
fn inputs(expression: &Expression, frame: Frame<'_, '_>) -> String {
    let read = expression.program.inputs().iter().zip(&expression.inputs);
    let told = read
        .filter(|(input, _)| input.root != cdl_expr::Root::Env)
        .filter_map(|(input, base)| {
            let member = input.member.as_ref().map(|member| format!(".{member}"));
            let name = quote(&format!("{}{}", input.root, member.unwrap_or_default()));
            Some(format!("{name} = {}", shown(&frame.input(base).ok()?)))
        });
    let told: Vec<String> = told.collect();
    if told.is_empty() {
        String::new()
    } else {
        format!(", with {}", told.join(" and "))
    }
}

//! Whether an append fires for something that was added, changed or removed.

use super::frame::forgive;
use super::{Age, Failure, Frame};
use crate::item::Datum;
use crate::plan::{Append, Pattern, Trigger, ValueSource};

pub(super) fn fires(append: &Append, frame: Frame<'_, '_>) -> Result<bool, Failure> {
    match (is_triggered(&append.trigger, frame)?, &append.condition) {
        (true, Some(guard)) => forgive(frame.test(guard), false),
        (is_triggered, _) => Ok(is_triggered),
    }
}

pub(super) fn is_triggered(trigger: &Trigger, frame: Frame<'_, '_>) -> Result<bool, Failure> {
    if frame.view.age == Age::Old {
        return Ok(matches!(trigger, Trigger::Removed));
    }
    // The old view had no view before it, so there `$previous` reads the old view itself.
    let before = frame.previous.map(|old| Frame {
        previous: Some(old),
        ..Frame::of(frame.subject, old)
    });
    let fires = match (trigger, before) {
        (Trigger::Always, _) | (Trigger::Added, None) => Ok(true),
        (Trigger::Guard(guard), _) | (Trigger::Becomes(guard), None) => frame.test(guard),
        (Trigger::Becomes(guard), Some(before)) => frame
            .test(guard)
            .and_then(|now| Ok(now && !before.test(guard)?)),
        (Trigger::Added | Trigger::Removed | Trigger::Timer(_), _) | (_, None) => Ok(false),
        (Trigger::Any(paths) | Trigger::All(paths), Some(before)) => {
            let needs_all = matches!(trigger, Trigger::All(_));
            for path in paths {
                if forgive(change(path, &before, &frame), None)?.is_some() != needs_all {
                    return Ok(!needs_all);
                }
            }
            Ok(needs_all)
        }
        (Trigger::Transition { path, from, to }, Some(before)) => change(path, &before, &frame)
            .map(|change| change.is_some_and(|(old, new)| from.matches(&old) && to.matches(&new))),
    };
    forgive(fires, false)
}

/// A path's old and new value, if they differ.
#[inline]
fn change<'a>(
    path: &ValueSource,
    before: &Frame<'_, 'a>,
    now: &Frame<'_, 'a>,
) -> Result<Option<(Datum<'a>, Datum<'a>)>, Failure> {
    let (old, new) = (before.value(path)?, now.value(path)?);
    Ok((!old.same(&new)).then_some((old, new)))
}

impl Pattern {
    pub(super) fn matches(&self, datum: &Datum<'_>) -> bool {
        match self {
            Pattern::Any => true,
            Pattern::Null => datum.is_null(),
            Pattern::Text(wanted) => datum.text().is_some_and(|text| text == *wanted),
        }
    }
}

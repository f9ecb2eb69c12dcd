//! Reads when an item's timers are due, and writes their events.

use cdl_expr::Value;
use cdl_time::Timestamp;
use smallvec::SmallVec;

use super::frame::forgive;
use super::{Age, Comparer, Failure, Frame, Subject, View, align, emit, outcome};
use crate::Error;
use crate::error::quote;
use crate::plan::{Append, TimerRule, Wait};
use crate::problem::Flaw;
use crate::state::agenda::{Status, Timer};
use crate::state::extras::Extras;
use crate::state::record::Record;

#[derive(Debug, Clone, Default)]
pub(crate) struct Deadlines {
    /// For each timer rule, when it would be due if it started now. `None` is never.
    pub(crate) times: SmallVec<[Option<Timestamp>; 2]>,
    /// Whether this is how the item has been all along, so that a passed deadline is no news.
    pub(crate) is_baseline: bool,
}

fn deadline(rule: &TimerRule, frame: Frame<'_, '_>) -> Result<Option<Timestamp>, Failure> {
    if !frame.test(&rule.guard)? {
        return Ok(None);
    }
    let time = match &rule.wait {
        Wait::For(wait) => return Ok(frame.subject.setup.context.occurred.checked_add(*wait)),
        Wait::Until(time) => time,
    };
    match frame.run(time, |program, bindings| program.evaluate(bindings))? {
        Value::Timestamp(time) => Ok(Some(time)),
        Value::Null => Ok(None),
        _ if frame.view.age == Age::Old => Err(Failure::InOldItem),
        other => Err(Failure::Invalid(Flaw::data(format!(
            "line {} of the capture fails: `at` takes a timestamp, and got a value of type {}; convert it with `timestamp` or `parse_time`",
            time.text.span.line,
            other.type_name()
        )).at(time.text.span))),
    }
}

impl Comparer<'_> {
    pub(crate) fn has_timers(&self) -> bool {
        self.setup.plan.has_timers()
    }

    /// Notes the deadlines of an item that is new or has changed.
    pub(super) fn note_deadlines(
        &mut self,
        subject: Subject<'_>,
        view: &View<'_>,
    ) -> Result<(), Failure> {
        if self.has_timers() && !(self.is_silent && self.setup.context.has_stand_ins) {
            let frame = Frame::of(subject, view);
            let deadlines = self.read_deadlines(frame)?;
            // Now the item can still be refused. When the timer fires, a failure is only a null.
            for ((append, _), due) in self.setup.plan.timers().zip(&deadlines.times) {
                for source in append.rehearsed().filter(|_| due.is_some()) {
                    frame.value(source).map_err(|it| it.at(append.span))?;
                }
            }
            self.notes.deadlines = Some(deadlines);
        }
        Ok(())
    }

    fn read_deadlines(&self, frame: Frame<'_, '_>) -> Result<Deadlines, Failure> {
        let rules = self.setup.plan.timers();
        let times = rules.map(|(_, rule)| forgive(deadline(rule, frame), None));
        Ok(Deadlines {
            times: times.collect::<Result<_, _>>()?,
            is_baseline: self.is_silent,
        })
    }

    /// The deadlines of a remembered item. A rule that fails on it has none.
    pub(crate) fn deadlines(&mut self, item: Record<'_>) -> Result<Deadlines, Error> {
        if Extras::decode(item.extras)?.is_invalid {
            return Ok(Deadlines::default());
        }
        self.with_frame(item, |comparer, frame| comparer.read_deadlines(frame))
    }

    /// Writes the event of a timer that is due, and gives what becomes of the timer. It is read
    /// once more, since a value that the host supplies may have changed.
    pub(crate) fn fire(
        &mut self,
        item: Record<'_>,
        append: &Append,
        rule: &TimerRule,
        timer: Timer,
    ) -> Result<Option<Timer>, Error> {
        self.with_frame(item, |comparer, frame| {
            let due = match (forgive(deadline(rule, frame), None)?, &rule.wait) {
                (None, _) => return Ok(None),
                (Some(due), Wait::Until(_)) => due,
                (Some(_), Wait::For(_)) => timer.due,
            };
            if due > comparer.setup.context.occurred {
                return Ok(Some(Timer { due, ..timer }));
            }
            emit::event(append, frame, &mut comparer.events, comparer.size_before)?;
            let status = Status::Fired;
            Ok(Some(Timer {
                due,
                status,
                ..timer
            }))
        })
    }

    /// Nobody can mend an item for the clock's sake, so it counts as old, and trouble never blocks.
    fn with_frame<T>(
        &mut self,
        item: Record<'_>,
        read: impl FnOnce(&mut Self, Frame<'_, '_>) -> Result<T, Failure>,
    ) -> Result<T, Error> {
        let key = self.current_key(item);
        let (subject, root) = (self.subject(&key), self.root());
        self.begin(item.json.len())?;
        let result = align::with_remembered(item, self.setup.reading.trims, |item| {
            let view = View::root(root, item, Age::Old).mapped(subject)?;
            read(self, Frame::of(subject, &view))
        })?;
        outcome(result)?
            .map_err(|flaw| flaw.into_limit(&format!("cannot fire a timer of {}", quote(&key))))
    }
}

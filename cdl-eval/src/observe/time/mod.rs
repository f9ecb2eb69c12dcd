//! All that waits on time: [`timers`] sets them, [`firing`] turns the due ones into events, and
//! [`lacked`] decides when a missing item has been gone for long enough.

mod firing;
pub(super) mod lacked;
mod timers;

use cdl_time::Timestamp;

pub(super) use self::timers::Timers;
use super::Start;
use super::bounded::{self, Bounded, Watched};
use super::staging::Batches;
use crate::plan::settings::Missing;
use crate::{Context, Counts, Delta, Error, Observation, Plan, Staged, Staging, State};

impl Plan {
    /// Whether the capture has a `when … for` or a `when … at`.
    pub fn has_timers(&self) -> bool {
        self.timers().next().is_some()
    }

    /// Fires the timers that are due at the context's time. This changes nothing.
    ///
    /// A snapshot does this itself, and an update does not. So call it when the
    /// [next is due](Self::next_due), and before each update with that update's time.
    ///
    /// ```
    /// # use cdl_eval::*;
    /// let text = "capture Orders\n  key id\n  append Unpaid\n    when `paid == false` for 2d";
    /// let (plan, mut state) = (Plan::compile(&parse_capture(text)?)?, MemoryState::new());
    /// let context = Context::at("2026-01-05T10:00:00Z".parse()?);
    /// let order = Update::replace(r#"{"id": 7, "paid": false}"#);
    /// state.apply(plan.observe_update(&state, order, &context)?.delta)?;
    ///
    /// let due = plan.next_due(&state, &context)?.unwrap();
    /// assert_eq!(due.to_string(), "2026-01-07T10:00:00Z");
    /// let seen = plan.pass_time(&state, &context.with_time(due))?;
    /// assert_eq!(seen.events[0].to_string(), "Unpaid 7 {}");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn pass_time(&self, state: &dyn State, context: &Context) -> Result<Observation, Error> {
        self.stage_time(state, context, Watched(Vec::new(), context.clone()))?
            .into_observation()
    }

    /// [`pass_time`](Self::pass_time) for more events than may fit in memory; see
    /// [`stage`](Self::stage).
    pub fn stage_time<'a>(
        &self,
        state: &dyn State,
        context: &Context,
        staging: impl Staging + 'a,
    ) -> Result<Staged<'a>, Error> {
        let batches = Batches::new(Bounded::new(staging, context));
        bounded::run(self, state, context, |start| stage(start, batches, true))
    }

    /// Applies new and edited timer rules to the known items, as of the context's time, and fires
    /// nothing. It is `None` if there is nothing to apply.
    ///
    /// Any observation does this first. Call it only before updates that are dated in the past.
    pub fn start_timers(
        &self,
        state: &dyn State,
        context: &Context,
    ) -> Result<Option<Observation>, Error> {
        bounded::run(self, state, context, |start| {
            let observe = || stage(start, Batches::new(Vec::new()), false)?.into_observation();
            timers::are_outdated(start).then(observe).transpose()
        })
    }

    /// When [`pass_time`](Self::pass_time) next has something to do, which may be in the past.
    /// After an edit to a timer rule, that is the context's time. It reads only the head.
    pub fn next_due(
        &self,
        state: &dyn State,
        context: &Context,
    ) -> Result<Option<Timestamp>, Error> {
        let start = Start::new(self, state, context)?;
        Ok(match timers::are_outdated(&start) {
            true => Some(context.occurred),
            false => start.head.outlook.next_due.and_then(Timestamp::from_millis),
        })
    }

    /// Whether the last snapshot has to be observed again even if the source has not changed,
    /// since a missing item may be due for removal, or a timer rule was edited.
    pub fn needs_snapshot(&self, state: &dyn State, context: &Context) -> Result<bool, Error> {
        let start = Start::new(self, state, context)?;
        let first = start.head.outlook.first_lacked;
        let is_due = |since| match start.setup.reading.missing {
            Missing::RemoveAfter(wait) => lacked::is_over(since, wait, context.occurred),
            _ => true,
        };
        Ok(timers::are_outdated(&start)
            || first.and_then(Timestamp::from_millis).is_some_and(is_due))
    }
}

fn stage<'a>(
    start: &Start<'_>,
    mut batches: Batches<'a>,
    fires: bool,
) -> Result<Staged<'a>, Error> {
    let (mut timers, mut head) = (Timers::open(start), start.head.clone());
    timers.read_the_others(Vec::new())?;
    if fires {
        timers.fire(&mut batches, &[])?;
    }
    let digest = timers.stage(&mut head, &mut batches)?;
    Ok(Staged {
        counts: Counts {
            items: head.items,
            ..Counts::default()
        },
        events: batches.count_events(&[])?,
        held: Vec::new(),
        stamps: None,
        plan: start.setup.plan.clone(),
        occurred: start.setup.context.occurred,
        batches,
        fates: Vec::new(),
        first: Delta::new(start.base.clone(), head.encode_next(digest)),
    })
}

//! Explains one item from a real observation, so that it cannot disagree with a run.

use std::borrow::Cow;
use std::sync::Arc;

use crate::error::quote;
use crate::explanation::{Trace, Traced};
use crate::plan::{Append, Trigger};
use crate::state::agenda::{Agenda, Status, Timer};
use crate::state::head::Head;
use crate::{
    Context, Delta, Error, Explanation, ItemFate, ItemId, Observation, Plan, Reason, Snapshot,
    State, StateError,
};

impl Plan {
    /// Tells what a snapshot does to the item with this key, and why each `append` fires or not.
    /// It changes nothing, and fails where [`observe`](Self::observe) would.
    ///
    /// ```
    /// # use cdl_eval::*;
    /// let text = "capture Orders\n  key id\n  append Shipped\n    when status from packed to shipped";
    /// let (plan, mut state) = (Plan::compile(&parse_capture(text)?)?, MemoryState::new());
    /// # let context = Context::at("2026-01-05T10:00:00Z".parse()?);
    /// state.apply(plan.observe(&state, Snapshot::new(r#"[{"id": 7, "status": "Packed"}]"#), &context)?.delta)?;
    /// let why = plan.explain(&state, Snapshot::new(r#"[{"id": 7, "status": "shipped"}]"#), "7", &context)?;
    /// assert_eq!(why.reasons[0].text, "`status` went from `Packed` to `shipped`; the rule wants `packed` before");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn explain(
        &self,
        state: &dyn State,
        snapshot: Snapshot<'_>,
        key: &str,
        context: &Context,
    ) -> Result<Explanation, Error> {
        let (trace, mut traced) = (Arc::new(Trace::new(key)), context.clone());
        traced.trace = Some(Arc::clone(&trace));
        let seen = self.observe(&Unindexed { state, after: None }, snapshot, &traced)?;
        let notes = std::mem::take(&mut *trace.notes());
        let known = state.find(key).map_err(Error::state)?;
        let problems = seen.held.iter().filter(|it| it.key.as_deref() == Some(key));
        let held: Vec<String> = problems.map(|it| it.message.clone()).collect();
        let written = seen
            .delta
            .writes()
            .iter()
            .find(|it| it.key() == key)
            .map(|it| it.id());
        let fate = match notes.is_ignored {
            Some(true) => ItemFate::Ignored,
            Some(_) if !held.is_empty() && written.is_none() => ItemFate::Held,
            Some(_) if !notes.is_compared => ItemFate::Stale,
            Some(_) if known.is_none() => ItemFate::Added,
            Some(_) if notes.changes.is_empty() => ItemFate::Unchanged,
            Some(_) => ItemFate::Changed,
            None if seen.delta.removals().iter().any(|it| it.key() == key) => ItemFate::Removed,
            None if known.is_some() => ItemFate::Kept,
            None => ItemFate::Unknown,
        };
        let timers = self.timers_after(state, &seen.delta, written.or(known), context)?;
        let teller = Teller {
            plan: self,
            key,
            fate,
            seen: &seen,
            notes: &notes,
            timers,
        };
        let blocks = self
            .0
            .blocks
            .iter()
            .map(|block| (&block.scope, Some(&*block.path.spelt)));
        let mut reasons = Vec::new();
        for (scope, block) in [(self.root(), None)].into_iter().chain(blocks) {
            reasons.extend(
                scope
                    .appends
                    .iter()
                    .flat_map(|append| teller.reasons(append, block)),
            );
        }
        reasons.sort_by_key(|reason| reason.line);
        let Traced {
            changes,
            view_changes,
            ..
        } = notes;
        Ok(Explanation {
            key: key.to_owned(),
            fate,
            held,
            changes,
            view_changes,
            reasons,
        })
    }

    /// An item's timers once `delta` is applied, each with the number of its append.
    fn timers_after(
        &self,
        state: &dyn State,
        delta: &Delta,
        item: Option<ItemId>,
        context: &Context,
    ) -> Result<Vec<(usize, Timer)>, Error> {
        let Some(item) = item.filter(|_| self.has_timers()) else {
            return Ok(Vec::new());
        };
        let head = Head::open(Some(delta.head()), self, context)?;
        let timers = Agenda::open(
            &head,
            &Unindexed {
                state,
                after: Some(delta),
            },
        )
        .timers_of(item)?;
        let of_rule = |((append, _), (slot, _)): ((&Append, _), &(_, _))| {
            Some((
                append.name,
                *timers.iter().find(|timer| timer.slot == *slot)?,
            ))
        };
        Ok(self
            .timers()
            .zip(&head.outlook.rules)
            .filter_map(of_rule)
            .collect())
    }
}

struct Teller<'a> {
    plan: &'a Plan,
    key: &'a str,
    fate: ItemFate,
    seen: &'a Observation,
    notes: &'a Traced,
    timers: Vec<(usize, Timer)>,
}

impl Teller<'_> {
    fn reasons(&self, append: &Append, block: Option<&str>) -> Vec<Reason> {
        let mut events = self.seen.events.iter();
        let has_events =
            events.any(|event| event.append() == append.name && event.key() == self.key);
        let noted = self
            .notes
            .reasons
            .iter()
            .filter(|(number, _)| *number == append.name);
        let mut reasons: Vec<Reason> = noted.map(|(_, reason)| reason.clone()).collect();
        if reasons.is_empty() {
            reasons.push(Reason {
                event: self.plan.0.event_names[append.name].clone(),
                line: append.span.line,
                child: None,
                has_fired: false,
                text: self.not_asked(block),
            });
        }
        for reason in &mut reasons {
            if matches!(append.trigger, Trigger::Timer(_)) {
                reason.text += &self.timer(append, has_events);
                reason.has_fired = has_events;
            } else if reason.has_fired && !has_events {
                reason.text +=
                    "; but its event is withheld, since it is held or this is a baseline";
                reason.has_fired = false;
            }
        }
        reasons
    }

    fn not_asked(&self, block: Option<&str>) -> String {
        match (self.fate, block) {
            (ItemFate::Added | ItemFate::Changed | ItemFate::Removed, Some(path)) => {
                format!("nothing in {} is new, changed or gone", quote(path))
            }
            (ItemFate::Changed | ItemFate::Unchanged, _) => {
                "the item's view has not changed".into()
            }
            (ItemFate::Removed, _) => "the item is gone".into(),
            _ => "the item is not compared".into(),
        }
    }

    fn timer(&self, append: &Append, has_fired: bool) -> String {
        let timer = self
            .timers
            .iter()
            .find(|(number, _)| *number == append.name);
        match timer.map(|(_, timer)| (timer.status, timer.due)) {
            None => "; no timer is running".into(),
            Some((Status::Running, due)) => format!("; it is due at {due}"),
            Some((Status::Waiting, due)) => {
                format!("; it came due at {due}, and waits until the item is seen again")
            }
            Some((Status::Fired, due)) if has_fired => format!("; it came due at {due}"),
            Some((Status::Fired, due)) => format!("; it was due at {due}, and has fired already"),
            Some((Status::Passed, due)) => {
                format!("; it was due at {due}, which was past when it was set")
            }
        }
    }
}

/// Without an index every item is looked at, whether or not it has changed.
struct Unindexed<'a> {
    state: &'a dyn State,
    /// A delta whose versions count as stored.
    after: Option<&'a Delta>,
}

impl State for Unindexed<'_> {
    fn head(&self) -> Result<Option<String>, StateError> {
        self.state.head()
    }

    fn read(&self, ids: &[ItemId], each: &mut dyn FnMut(ItemId, &[u8])) -> Result<(), StateError> {
        self.state.read(ids, each)
    }

    fn find(&self, key: &str) -> Result<Option<ItemId>, StateError> {
        self.state.find(key)
    }

    fn ids(&self) -> Result<Vec<ItemId>, StateError> {
        self.state.ids()
    }

    fn index(&self) -> Result<Vec<Cow<'_, [u8]>>, StateError> {
        Ok(Vec::new())
    }

    fn version(&self, key: &str) -> Result<Option<String>, StateError> {
        let later = self
            .after
            .and_then(|delta| delta.versions().iter().rfind(|(other, _)| other == key));
        later.map_or_else(
            || self.state.version(key),
            |(_, text)| Ok(Some(text.clone())),
        )
    }
}

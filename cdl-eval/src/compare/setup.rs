//! What stays the same through one observation.

use std::borrow::Cow;
use std::sync::Arc;

use cdl_expr::Value;

use super::total::TotalWork;
use crate::item::{Identity, Item, key};
use crate::plan::Base;
use crate::plan::settings::Reading;
use crate::problem::Flaw;
use crate::{Context, Error, Plan};

#[derive(Debug)]
pub(crate) struct Setup<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) context: &'a Context,
    pub(crate) reading: Cow<'a, Reading>,
    /// That of the event in hand.
    pub(crate) source_id: Option<String>,
    /// It is counted only under a cap.
    pub(crate) total_work: Option<Arc<TotalWork>>,
    pub(super) host_values: Vec<&'a Value>,
}

impl<'a> Setup<'a> {
    pub(crate) fn new(plan: &'a Plan, context: &'a Context) -> Result<Self, Error> {
        let supplied = plan.0.host_values.iter().map(|(value, &span)| {
            (context.supplied(value.is_env, &value.name)).map_err(|it| it.due_to(span))
        });
        let cap = context.limits.max_total_work;
        Ok(Setup {
            plan,
            context,
            source_id: None,
            total_work: cap.map(|cap| Arc::new(TotalWork::new(cap))),
            host_values: supplied.collect::<Result<_, _>>()?,
            reading: plan.0.reading.resolve(context)?,
        })
    }

    /// Where to note what befalls this item, if it is being explained.
    #[inline]
    pub(crate) fn trace(&self, key: &str) -> Option<&'a crate::explanation::Trace> {
        self.context
            .trace
            .as_deref()
            .filter(|trace| trace.key == key)
    }

    /// The `$context` and `$env` values that an expression reads.
    pub(crate) fn host_inputs(
        &self,
        expression: &crate::plan::Expression,
    ) -> impl Iterator<Item = &'a Value> {
        expression.inputs.iter().filter_map(|input| match input {
            Base::Host(number) => Some(self.host_values[*number]),
            _ => None,
        })
    }

    pub(crate) fn identity(&self) -> &'a Identity {
        &self.plan.root().identity
    }

    /// A root item's key, or why it has none.
    pub(crate) fn key<'k>(
        &self,
        item: Item<'k>,
        member: Option<Cow<'k, str>>,
    ) -> Result<Cow<'k, str>, Flaw>
    where
        'a: 'k,
    {
        key::of(self.identity(), item, member, self.plan.name())
            .map_err(|message| Flaw::data(message).at(self.plan.root().key_span))
    }

    /// The `ignore` of snapshots, with the host's values that it reads, and with the time if asked.
    pub(crate) fn ignore_definition(&self, with_time: bool) -> Option<String> {
        let rules = &self.plan.0.rules;
        let inputs = rules
            .ignore_in_snapshots()?
            .inputs
            .iter()
            .filter_map(|input| match input {
                Base::Host(number) => Some(self.host_values[*number].to_json()),
                Base::Occurred if with_time => Some(self.context.occurred.to_string()),
                _ => None,
            });
        Some(inputs.fold(rules.ignore_text.clone(), |text, input| {
            text + "\n" + &input
        }))
    }
}

//! Evaluates `ignore`, `deleted_when` and `version` on a source item.

use cdl_expr::json::Node;

use super::{Age, Comparer, Failure, Frame, View};
use crate::Error;
use crate::error::quote;
use crate::item::{Item, Version};
use crate::plan::Expression;
use crate::problem::Flaw;

/// An item as a setting sees it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Delivered<'a> {
    /// Empty if it has none.
    pub(crate) key: &'a str,
    pub(crate) item: Item<'a>,
    pub(crate) envelope: Option<Node<'a>>,
}

impl<'a> Comparer<'a> {
    pub(crate) fn with_headers(mut self, headers: Option<&'a crate::Headers>) -> Self {
        self.headers = headers;
        self
    }

    /// Whether a setting's guard is there and true. The inner error makes the item invalid.
    pub(crate) fn test(
        &self,
        guard: Option<&Expression>,
        delivered: Delivered<'_>,
    ) -> Result<Result<bool, Flaw>, Error> {
        match guard {
            Some(guard) => self.read_rule(delivered, |frame| frame.test(guard)),
            None => Ok(Ok(false)),
        }
    }

    /// The inner error makes the item invalid.
    pub(crate) fn version(
        &self,
        delivered: Delivered<'_>,
    ) -> Result<Result<Option<Version>, Flaw>, Error> {
        let Some(path) = &self.setup.plan.0.rules.version else {
            return Ok(Ok(None));
        };
        self.read_rule(delivered, |frame| {
            let value = frame.value(path)?;
            let parse = |text: &str| {
                let message =
                    || format!("its version {} is not a number or a timestamp", quote(text));
                Version::parse(text).ok_or_else(|| {
                    Failure::Invalid(Flaw::data(message()).at(self.setup.plan.version_span()))
                })
            };
            value.text().as_deref().map(parse).transpose()
        })
    }

    fn read_rule<T>(
        &self,
        delivered: Delivered<'_>,
        read: impl FnOnce(Frame<'_, '_>) -> Result<T, Failure>,
    ) -> Result<Result<T, Flaw>, Error> {
        let Delivered {
            key,
            item,
            envelope,
        } = delivered;
        let rules = &self.setup.plan.0.rules;
        let around = envelope.map(|node| View::root(&rules.envelope, Item::json(node), Age::New));
        let view = match &around {
            Some(around) => around.child(&rules.item, item, key),
            None => View::root(&rules.item, item, Age::New),
        };
        self.work.begin(item.node.raw().len())?;
        super::outcome(read(Frame::of(self.subject(key), &view)))
    }
}

//! Looks for a path in items that are not being compared.

use super::collection::{Collection, Holder};
use super::view::Presence;
use super::{Age, Comparer, Failure, PathId, Subject, View, align, outcome};
use crate::Error;
use crate::item::{Datum, Item};
use crate::plan::Block;
use crate::state::record::Record;

#[derive(Debug, Default)]
pub(crate) struct Survey {
    /// How many items, or children, could have had the path.
    pub(crate) places: u64,
    pub(crate) any_has_it: bool,
}

impl Comparer<'_> {
    pub(crate) fn survey(
        &mut self,
        record: Record<'_>,
        id: PathId,
        survey: &mut Survey,
    ) -> Result<(), Error> {
        let plan = self.setup.plan;
        let (scope, subject) = (plan.scope(id.scope), self.subject(record.key));
        let mut look = |view: &View<'_>| {
            survey.places += 1;
            survey.any_has_it |= view.presence(&scope.paths[id.path]) > Presence::Absent;
        };
        let way = plan.way_to(id.scope);
        self.begin(record.json.len())?;
        align::with_remembered(record, self.setup.reading.trims, |item| {
            let root = View::root(plan.root(), item, Age::Old);
            outcome(visit(subject, root, &way, &mut look)).map(drop)
        })?
    }
}

/// Shows `look` each view at the end of a way through blocks.
fn visit(
    subject: Subject<'_>,
    view: View<'_>,
    way: &[&Block],
    look: &mut dyn FnMut(&View<'_>),
) -> Result<(), Failure> {
    let Some((block, further)) = way.split_first() else {
        look(&view);
        return Ok(());
    };
    let view = view.mapped(subject)?;
    let holder = Holder::of(Holder::datum(subject, &view, block).unwrap_or(Datum::Null));
    let (mut room, mut children) = (None, Collection::default());
    children.fill(&block.scope.identity, holder.node(&mut room), subject.setup)?;
    for (key, node) in &children.list {
        if let Some(node) = node {
            visit(
                subject,
                view.child(&block.scope, Item::json(*node), key),
                further,
                look,
            )?;
        }
    }
    Ok(())
}

//! A capture, tried on one snapshot.

use cdl_expr::Value;
use cdl_expr::json::Node;
use cdl_syntax::Diagnostic;

use super::pages::Pages;
use super::profile::Profile;
use super::{event_sample, header_guess, letter_case, schema, unseen};
use crate::item::{Identity, follow};
use crate::plan::{Scope, Slot};
use crate::read::{Reader, read_to_string, refuse_foreign};
use crate::{
    Context, Error, ErrorKind, Event, Format, MemoryState, Plan, Problem, Snapshot, Update,
};

/// What one snapshot shows about a capture. [`Plan::sample`] makes it.
#[derive(Debug)]
pub struct Sample {
    plan: Plan,
    /// `None` if the items could not be found.
    profiles: Option<Profiles>,
    case_warnings: Vec<Diagnostic>,
    outcome: Result<Vec<Problem>, Error>,
}

/// The root items, and the children of each block.
#[derive(Debug)]
pub(super) struct Profiles {
    pub(super) root: Profile,
    pub(super) blocks: Vec<Profile>,
}

impl Plan {
    /// Tries the capture on a snapshot, as if it were the first. The snapshot is read into memory.
    ///
    /// `context` need not supply what only the events read. Under a `webhook` or `message` source,
    /// the sample is an update. Under `events`, it is CloudEvents, one after another.
    ///
    /// ```
    /// # use cdl_eval::*;
    /// let plan = Plan::compile(&parse_capture("capture Orders\n  key id\n  append Moved\n    when staus")?)?;
    /// let context = Context::at("2026-01-05T10:00:00Z".parse()?);
    /// let sample = plan.sample(Snapshot::new(r#"[{"id": 1, "status": "open"}]"#), &context);
    /// assert!(sample.outcome().is_ok());
    /// assert_eq!(sample.warnings()[0].hint(), Some("did you mean `status`?"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn sample(&self, snapshot: Snapshot<'_>, context: &Context) -> Sample {
        let reading = self.0.reading.resolve(context);
        let mut wanted = reading
            .map(|reading| crate::Wanted::of(self, &reading, context.limits))
            .unwrap_or_default();
        let (profiles, case_warnings, outcome) = match Pages::load(snapshot, &mut wanted) {
            Ok(pages) => (
                profile(self, &pages, context),
                letter_case::warnings(self, |variant| {
                    // A refusal is the outcome's to tell.
                    let seen = observe(variant, &pages, &with_stand_ins(variant, context).0, false);
                    seen.map(|(events, _)| events).unwrap_or_default()
                }),
                try_out(self, &pages, context),
            ),
            Err(error) => (None, Vec::new(), Err(error)),
        };
        Sample {
            plan: self.clone(),
            profiles,
            case_warnings,
            outcome,
        }
    }

    /// A JSON Schema (draft 2020-12) that every event of this capture meets, whatever the data.
    ///
    /// It describes an event as an object with `capture`, `type`, `key`, `occurred`, `tags` and
    /// `data`. Its `$defs` hold the schema of each type's `data`, under the type's name.
    ///
    /// ```
    /// # use cdl_eval::*;
    /// let plan = Plan::compile(&parse_capture("capture Orders\n  append Seen\n    note = `No. ${id}`")?)?;
    /// let schema = plan.event_schema();
    /// let note = ["$defs", "Seen", "properties", "note", "type"].iter().try_fold(&schema, |it, name| it.get(name));
    /// assert_eq!(note, Some(&Value::from("string")));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn event_schema(&self) -> Value {
        schema::of(self, None)
    }
}

impl Sample {
    /// Why the capture refuses the sample, or else the items that `on_invalid hold` holds back.
    pub fn outcome(&self) -> Result<&[Problem], &Error> {
        self.outcome.as_deref()
    }

    /// A warning for each path that the capture reads and the sample never has, and for each `from`
    /// or `to` value that it has only in another letter case, in the order of the text.
    ///
    /// Nothing is said of what lies under a field that is always null or an empty list.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let profiles = self.profiles.as_ref();
        let mut warnings = profiles.map_or_else(Vec::new, |it| unseen::warnings(&self.plan, it));
        warnings.extend(self.case_warnings.iter().cloned());
        warnings.sort_by_key(|warning| warning.span().start);
        warnings
    }

    /// [`Plan::event_schema`], on the assumption that each field keeps the JSON types that it has
    /// in the sample, or is null.
    pub fn event_schema(&self) -> Value {
        schema::of(&self.plan, self.profiles.as_ref())
    }
}

fn takes_updates(plan: &Plan) -> bool {
    plan.has_source("webhook") || plan.has_source("message") || plan.has_source("events")
}

/// The context with a stand-in for each value that it lacks, and the error for the first of those.
fn with_stand_ins(plan: &Plan, context: &Context) -> (Context, Option<Error>) {
    let (mut complete, mut missing) = (context.clone(), None);
    for value in plan.0.host_values.keys() {
        if let Err(error) = context.supplied(value.is_env, &value.name)
            && error.kind() == crate::ErrorKind::MissingValue
        {
            missing.get_or_insert(error);
            complete.has_stand_ins = true;
            complete = match value.is_env {
                true => complete.with_env(&value.name, ""),
                false => complete.with_value(&value.name, Value::Null),
            };
        }
    }
    (complete, missing)
}

fn observe(
    plan: &Plan,
    pages: &Pages<'_>,
    context: &Context,
    is_silent: bool,
) -> Result<(Vec<Event>, Vec<Problem>), Error> {
    if plan.has_source("events") {
        return event_sample::observe(plan, pages.first().0, context);
    }
    let state = MemoryState::new();
    let seen = if takes_updates(plan) {
        let (body, format) = pages.first();
        plan.observe_update(&state, Update::replace(body).format(format), context)
    } else {
        plan.observe(&state, pages.snapshot().baseline(is_silent), context)
    };
    seen.map(|seen| (seen.events, seen.held))
}

fn try_out(plan: &Plan, pages: &Pages<'_>, context: &Context) -> Result<Vec<Problem>, Error> {
    let (complete, missing) = with_stand_ins(plan, context);
    // An expression that fails on a stand-in says nothing about the sample.
    let mut scopes = plan
        .0
        .blocks
        .iter()
        .map(|block| &block.scope)
        .chain([plan.root()]);
    let may_read_stand_in = takes_updates(plan) || scopes.any(|scope| scope.map_can_fail);
    match (observe(plan, pages, &complete, missing.is_some()), missing) {
        (Err(error), Some(missing))
            if may_read_stand_in && error.kind() == ErrorKind::InvalidItems =>
        {
            Err(missing)
        }
        (outcome, _) => outcome.map(|(_, held)| held),
    }
}

fn profile(plan: &Plan, pages: &Pages<'_>, context: &Context) -> Option<Profiles> {
    let reading = plan.0.reading.resolve(context).ok()?;
    let reader = Reader {
        plan,
        reading: &reading,
        limits: context.limits,
        is_update: takes_updates(plan),
    };
    let mut root = Profile::default();
    let mut blocks: Vec<_> = plan.0.blocks.iter().map(|_| Profile::default()).collect();
    let mut add = |item: Node<'_>| {
        root.add(item);
        add_children(plan, plan.root(), item, &mut blocks);
    };
    if plan.has_source("events") {
        event_sample::read(plan, pages.first().0, context, add)?;
        return Some(Profiles { root, blocks });
    }
    let mut has_rows = false;
    let read = pages.read(reader, |item| {
        if item.style.cells_are_text {
            has_rows = true;
            return;
        }
        add(item.node);
    });
    let (bytes, format) = pages.first();
    match read.as_ref().map(|shape| shape.columns()) {
        Ok(Some(columns)) => root = Profile::of_columns(columns),
        Ok(None) => {}
        // A misspelt key hides the header from the reader.
        Err(_)
            if !has_rows
                && reading.columns.is_empty()
                && (format == Format::Csv || reading.format == Some(Format::Csv)) =>
        {
            refuse_foreign(bytes).ok()?;
            let header = header_guess::guess(&read_to_string(bytes, reading.encoding).ok()?)?;
            root = Profile::of_columns(header.names.iter().map(String::as_str));
        }
        Err(_) => return None,
    }
    Some(Profiles { root, blocks })
}

fn add_children(plan: &Plan, scope: &Scope, parent: Node<'_>, profiles: &mut [Profile]) {
    for &index in &scope.blocks {
        let block = &plan.0.blocks[index];
        let start = match block.slot {
            Some(Slot::Field(_)) => parent.get(&block.path.name),
            Some(Slot::Mapped(_)) => None,
            None => Some(parent),
        };
        let Some(value) = start.and_then(|it| follow(it, &block.path.rest)) else {
            continue;
        };
        let mut add = |child| {
            profiles[index].add(child);
            add_children(plan, &block.scope, child, profiles);
        };
        match block.scope.identity {
            Identity::Single => add(value),
            Identity::Member => value.members().for_each(|(_, child)| add(child)),
            Identity::Fields(_) if value.pairs().next().is_some() => add(value),
            _ => value.elements().for_each(add),
        }
    }
}

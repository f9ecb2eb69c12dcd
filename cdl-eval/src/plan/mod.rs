//! A capture, compiled: names are resolved to slots, and expressions to programs.

mod append;
mod block;
mod clock;
mod compile;
mod error;
mod events;
mod omitted;
mod paths;
mod rules;
mod scope;
mod segments;
pub(crate) mod settings;
mod source;
mod timers;
mod uses;
mod vocabulary;

use std::sync::Arc;

use cdl_expr::Environment;
use cdl_syntax::{Capture, Diagnostic, Span, ast};
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

pub(crate) use append::{Append, Pattern, Trigger};
pub(crate) use block::Block;
pub use error::CompileError;
pub use events::FROM_SETTING;
pub(crate) use paths::SourcePath;
pub(crate) use rules::Rules;
pub(crate) use scope::{Scope, Slot, SplitTarget, Step};
pub(crate) use source::{Base, Expression, HostValue, ValueSource, Which};
pub(crate) use timers::{TimerRule, Wait};
pub(crate) use uses::Use;

use crate::Context;

/// A compiled capture. It is `Send + Sync` and cheap to clone.
#[derive(Debug, Clone)]
pub struct Plan(pub(crate) Arc<Compiled>);

#[derive(Debug)]
pub(crate) struct Compiled {
    name: String,
    pub(crate) name_span: Span,
    /// What it was compiled from, so that a sample can be tried on a variant of it.
    pub(crate) origin: (Capture, Environment),
    source: Option<ast::Source>,
    warnings: Vec<Diagnostic>,
    key_definition: String,
    root: Scope,
    /// At any depth, each before those inside it.
    pub(crate) blocks: Vec<Block>,
    /// The type of each append's events.
    pub(crate) event_names: Vec<String>,
    /// Each with where it is first read.
    pub(crate) host_values: IndexMap<HostValue, Span, RandomState>,
    pub(crate) reading: settings::ReadingSettings,
    pub(crate) rules: Rules,
    pub(crate) events: events::Events,
    /// A digest of the `map` through which the timers read.
    pub(crate) timers_map: u64,
    /// The work that one item may take, whatever its size.
    pub(crate) max_work: usize,
}

impl Plan {
    /// Compiles a capture with the built-in filters. A tree made in code is refused where its text
    /// would be.
    ///
    /// ```
    /// use cdl_eval::{Plan, parse_capture};
    ///
    /// let capture = parse_capture("capture Orders\n  key id\n  map\n    total = (total | flaot)")?;
    /// let error = Plan::compile(&capture).unwrap_err();
    /// assert_eq!(error.hint(), Some("did you mean `float`?"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn compile(capture: &Capture) -> Result<Plan, CompileError> {
        Plan::compile_with(capture, &Environment::default())
    }

    /// Compiles a capture with a host's filters and limits.
    ///
    /// A filter should give the same result for the same input: `map` runs on both the old and the
    /// new item, and any difference between them is a change.
    pub fn compile_with(
        capture: &Capture,
        environment: &Environment,
    ) -> Result<Plan, CompileError> {
        compile::compile(capture, environment).map(|compiled| Plan(Arc::new(compiled)))
    }

    /// The capture's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The capture's `source` block, for a host that fetches the data as it says.
    pub fn source(&self) -> Option<&ast::Source> {
        self.0.source.as_ref()
    }

    /// The type of each `append`'s events. Some may repeat.
    pub fn event_types(&self) -> impl Iterator<Item = &str> {
        self.0.event_names.iter().map(String::as_str)
    }

    /// What compiled, but may not mean what its author intended.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.0.warnings
    }

    /// The names of the `$env` values that the capture's mappings and settings need, each once.
    pub fn env_names(&self) -> impl Iterator<Item = &str> {
        let settings = self.source().into_iter().flat_map(|it| &it.settings);
        let in_settings = settings.flat_map(|setting| Context::env_names(&setting.text));
        let names: IndexSet<_> = self.host_names(true).chain(in_settings).collect();
        names.into_iter()
    }

    /// The names of the `$context` values that a host must supply, each once.
    ///
    /// ```
    /// # use cdl_eval::*;
    /// let text = "capture Orders\n  append Seen\n    by = $context.tenant\n    at = $context.occurred";
    /// assert!(Plan::compile(&parse_capture(text)?)?.context_names().eq(["tenant"]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn context_names(&self) -> impl Iterator<Item = &str> {
        self.host_names(false)
    }

    fn host_names(&self, is_env: bool) -> impl Iterator<Item = &str> {
        let values = self.0.host_values.keys();
        values
            .filter(move |it| it.is_env == is_env)
            .map(|it| it.name.as_str())
    }

    pub(crate) fn version_span(&self) -> Option<Span> {
        settings::find(self.source(), &settings::rules::VERSION).map(|text| text.span)
    }

    pub(crate) fn root(&self) -> &Scope {
        &self.0.root
    }

    /// The scope with this [number](Scope::number).
    pub(crate) fn scope(&self, number: usize) -> &Scope {
        number
            .checked_sub(1)
            .map_or(self.root(), |block| &self.0.blocks[block].scope)
    }

    /// The blocks on the way from the root to a scope, outermost first.
    pub(crate) fn way_to(&self, scope: usize) -> Vec<&Block> {
        let block = |scope: usize| Some(&self.0.blocks[scope.checked_sub(1)?]);
        let mut way: Vec<_> = std::iter::successors(block(scope), |it| block(it.parent)).collect();
        way.reverse();
        way
    }

    pub(crate) fn has_source(&self, kind: &str) -> bool {
        self.source()
            .is_some_and(|source| source.kind.as_str() == kind)
    }

    pub(crate) fn key_definition(&self) -> &str {
        &self.0.key_definition
    }
}

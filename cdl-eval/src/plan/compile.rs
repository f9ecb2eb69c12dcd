//! Walks a capture, gathering every diagnostic on the way.

use cdl_expr::{Allowance, Environment};
use cdl_syntax::{Capture, Diagnostic, Span, Spanned, ast};
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::append::Properties;
use super::events::Events;
use super::segments::names;
use super::settings::{self, ReadingSettings};
use super::{CompileError, Compiled, HostValue, Scope, paths};
use crate::item::{FieldPath, Identity};

/// How many segments a dotted target may have; each nests the value one level deeper.
const MAX_TARGET_SEGMENTS: usize = 64;

pub(super) struct Compiler<'a> {
    pub(super) name: &'a str,
    pub(super) environment: &'a Environment,
    /// The work that all the capture's expressions share.
    pub(super) allowance: Allowance,
    /// Whether an expression passed a limit, after which no more are compiled.
    pub(super) is_past_limit: bool,
    pub(super) diagnostics: Vec<Diagnostic>,
    pub(super) host_values: IndexMap<HostValue, Span, RandomState>,
    pub(super) event_names: Vec<String>,
    /// The scope being compiled, and those around it, outermost first.
    pub(super) scope: Scope,
    pub(super) outer: Vec<Scope>,
    pub(super) in_map: bool,
    /// Whether the scope around is an update's envelope.
    pub(super) in_rules: bool,
    /// How many expressions and templates there have been, which is all that can fail.
    pub(super) fallible: usize,
    pub(super) properties: Properties,
    pub(super) events: Events,
}

pub(super) fn compile(
    capture: &Capture,
    environment: &Environment,
) -> Result<Compiled, CompileError> {
    // A tree made in code is held to the parser's rules, before anything follows its depth.
    capture.to_source().map_err(|error| CompileError {
        diagnostics: vec![error],
    })?;
    let mut compiler = Compiler {
        name: capture.name.as_str(),
        environment,
        allowance: Allowance::new(environment.limits().max_compile_work),
        is_past_limit: false,
        diagnostics: Vec::new(),
        host_values: IndexMap::default(),
        event_names: Vec::new(),
        scope: Scope::default(),
        outer: Vec::new(),
        in_map: false,
        in_rules: false,
        fallible: 0,
        properties: Properties::default(),
        events: Events::default(),
    };
    compiler.read_events(capture);
    let source = capture.source();
    let reading = ReadingSettings::compile(source, &mut compiler.diagnostics);
    let mut rules = compiler.rules(source);
    let faults = std::mem::replace(&mut compiler.diagnostics, cdl_syntax::warnings(capture));
    if let Some(source) = source {
        compiler.diagnostics.extend(settings::judge(source, faults));
    }

    for directive in &capture.directives {
        use ast::Directive::{Append, Key, Map, Scope, Source};
        if !matches!(
            directive.value,
            Source(_) | Key(_) | Map(_) | Append(_) | Scope(_)
        ) {
            compiler.unknown_form(directive.span, ());
        }
    }
    if let Some(key) = capture.key() {
        compiler.identify(key);
    }
    compiler.map(capture.map_operations());
    capture.appends().for_each(|append| compiler.append(append));
    let mut blocks = compiler.blocks(capture.scopes());

    let Compiler {
        mut diagnostics,
        host_values,
        event_names,
        events,
        scope: mut root,
        ..
    } = compiler;
    let is_table = reading.format() == Some(crate::Format::Csv);
    diagnostics.extend(super::omitted::check(
        reading.omitted(),
        is_table,
        [&root, &rules.item],
        &blocks,
    ));
    diagnostics.sort_by_key(|diagnostic| diagnostic.span().start);
    if diagnostics.iter().any(Diagnostic::is_error) {
        return Err(CompileError { diagnostics });
    }
    paths::list(&mut root, &mut blocks);
    paths::watch_ignored(&mut root, &mut rules);
    Ok(Compiled {
        name: capture.name.as_str().to_owned(),
        name_span: capture.name.span,
        origin: (capture.clone(), environment.clone()),
        source: source.cloned(),
        warnings: diagnostics,
        key_definition: key_definition(&root.identity),
        timers_map: super::timers::map_digest(capture, &root.appends),
        root,
        blocks,
        event_names,
        host_values,
        reading,
        rules,
        events,
        max_work: environment.limits().max_work,
    })
}

pub(super) fn key_definition(identity: &Identity) -> String {
    match identity {
        Identity::Fields(parts) => parts
            .iter()
            .map(|part| part.spelt.as_str())
            .collect::<Vec<_>>()
            .join(", "),
        Identity::Member => "$member".to_owned(),
        Identity::Itself => "$".to_owned(),
        Identity::SourceId => "$eventSourceId".to_owned(),
        Identity::Single => String::new(),
    }
}

impl Compiler<'_> {
    pub(super) fn error(&mut self, code: &'static str, span: Span, message: &str, hint: &str) {
        self.diagnostics
            .push(Diagnostic::error(code, span, message).with_hint(hint));
    }

    /// Refuses syntax that a later `cdl-syntax` added, and gives `stand_in` to go on with.
    pub(super) fn unknown_form<T>(&mut self, span: Span, stand_in: T) -> T {
        let message = "this version of `cdl-eval` does not know this form";
        self.error("capture.unsupported", span, message, "upgrade `cdl-eval`");
        stand_in
    }

    /// The segments of a path that is assigned to.
    pub(super) fn target(&mut self, path: &Spanned<ast::Path>) -> Option<Vec<String>> {
        if (1..=MAX_TARGET_SEGMENTS).contains(&path.segments.len()) {
            return Some(names(&path.segments));
        }
        let message = format!("a target has from 1 to {MAX_TARGET_SEGMENTS} segments");
        self.error(
            "deployment.limit",
            path.span,
            &message,
            "use a shorter path",
        );
        None
    }

    pub(super) fn identify(&mut self, identity: &Spanned<ast::Identity>) {
        self.scope.key_span = Some(identity.span);
        self.scope.identity = match &identity.value {
            ast::Identity::Fields(paths) => {
                let parts: Vec<FieldPath> = paths
                    .iter()
                    .map(|path| FieldPath::new(names(&path.segments)))
                    .collect();
                paths.iter().for_each(|path| self.note_source_path(path));
                Identity::Fields(parts)
            }
            ast::Identity::Member => Identity::Member,
            ast::Identity::Itself => Identity::Itself,
            ast::Identity::EventSourceId => {
                self.need_events(identity.span);
                Identity::SourceId
            }
            ast::Identity::Other(text) => {
                let hint = match text.contains('-') {
                    true => {
                        "quote a name that has a `-`, as in `$.\"order-id\"`; a key cannot subtract"
                    }
                    false => {
                        "write `key id`, `key region, id`, `key $.\"Order no\"`, `key $member`, `key $` or `key id is event source`"
                    }
                };
                return self.error(
                    "capture.invalid_key",
                    identity.span,
                    "this does not name a key",
                    hint,
                );
            }
            _ => self.unknown_form(identity.span, Identity::Single),
        };
    }

    /// Compiles a scope inside the current one, and gives it back.
    pub(super) fn nested<T>(&mut self, compile: impl FnOnce(&mut Self) -> T) -> (Scope, T) {
        self.outer.push(std::mem::take(&mut self.scope));
        let result = compile(self);
        let parent = self.outer.pop().unwrap_or_default();
        (std::mem::replace(&mut self.scope, parent), result)
    }

    /// The scope being compiled, and then each one around it.
    pub(super) fn levels(&self) -> impl Iterator<Item = &Scope> {
        [&self.scope].into_iter().chain(self.outer.iter().rev())
    }
}

//! The compiled form of an `append`.

use cdl_expr::{Dialect, Value, write_json_string};
use cdl_syntax::{Diagnostic, Span, Spanned, ast};
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::compile::Compiler;
use super::segments::names;
use super::{Base, Expression, ValueSource};
use crate::error::quote;
use crate::item::{spell_path, text_of};

#[derive(Debug)]
pub(crate) struct Append {
    /// Which of the plan's event names it has.
    pub(crate) name: usize,
    pub(crate) trigger: Trigger,
    /// That trigger as it is written, and the place of the append, to explain them.
    pub(crate) written: Option<ast::Trigger>,
    pub(crate) span: cdl_syntax::Span,
    /// The guard after `if`.
    pub(crate) condition: Option<Expression>,
    pub(crate) tags: Vec<ValueSource>,
    pub(crate) mappings: Vec<ValueSource>,
    /// The property that each mapping sets.
    pub(crate) targets: Vec<Vec<String>>,
    /// The event's data as JSON: each piece of text, then the value of that mapping.
    pub(crate) layout: Vec<(String, usize)>,
    pub(crate) closing: String,
    /// Whether it can make an item invalid, and so must run even where its events are withheld.
    pub(crate) can_fail: bool,
    /// Which of a timer's tags and mappings, counted together, can be tried before it fires.
    rehearsed: Vec<usize>,
}

impl Append {
    pub(crate) fn rehearsed(&self) -> impl Iterator<Item = &ValueSource> {
        let source = |&at: &usize| {
            self.tags
                .get(at)
                .unwrap_or_else(|| &self.mappings[at - self.tags.len()])
        };
        self.rehearsed.iter().map(source)
    }
}

#[derive(Debug)]
pub(crate) enum Trigger {
    /// No `when`.
    Always,
    Added,
    Removed,
    Any(Vec<ValueSource>),
    All(Vec<ValueSource>),
    Transition {
        path: ValueSource,
        from: Pattern,
        to: Pattern,
    },
    Guard(Expression),
    Becomes(Expression),
    /// The clock fires it, and no change does.
    Timer(Box<super::TimerRule>),
}

#[derive(Debug)]
pub(crate) enum Pattern {
    Any,
    Null,
    Text(String),
}

/// The properties of an event so far. Dotted targets make it a tree.
#[derive(Debug, Default)]
pub(super) struct Properties(IndexMap<String, (Span, Property), RandomState>);

#[derive(Debug)]
enum Property {
    Mapping(usize),
    Object(Properties),
}

impl Properties {
    /// Whether `path` is a property, lies inside one, or holds one.
    pub(super) fn overlap(&self, path: &[String]) -> bool {
        self.clash(path).is_some()
    }

    fn clash(&self, path: &[String]) -> Option<Span> {
        match (self.0.get(path.first()?)?, &path[1..]) {
            ((_, Property::Object(inner)), rest @ [_, ..]) => inner.clash(rest),
            ((span, _), _) => Some(*span),
        }
    }

    fn insert(&mut self, path: &[String], span: Span, mapping: usize) {
        if let [name] = path {
            self.0
                .insert(name.clone(), (span, Property::Mapping(mapping)));
        } else if let (_, Property::Object(inner)) = self
            .0
            .entry(path[0].clone())
            .or_insert((span, Property::Object(Properties::default())))
        {
            inner.insert(&path[1..], span, mapping);
        }
    }

    pub(super) fn base(&self, name: &str) -> Base {
        fn collect(property: &Property, path: &[String], mappings: &mut Vec<(usize, Vec<String>)>) {
            match property {
                Property::Mapping(mapping) => mappings.push((*mapping, path.to_vec())),
                Property::Object(inner) => inner.0.iter().for_each(|(name, (_, property))| {
                    collect(
                        property,
                        &[path, std::slice::from_ref(name)].concat(),
                        mappings,
                    );
                }),
            }
        }
        let mut mappings = Vec::new();
        collect(&self.0[name].1, &[], &mut mappings);
        Base::Property(mappings)
    }

    fn lay_out(&self, text: &mut String, layout: &mut Vec<(String, usize)>) {
        text.push('{');
        for (number, (name, (_, property))) in self.0.iter().enumerate() {
            if number > 0 {
                text.push(',');
            }
            write_json_string(name, text);
            text.push(':');
            match property {
                Property::Mapping(mapping) => layout.push((std::mem::take(text), *mapping)),
                Property::Object(inner) => inner.lay_out(text, layout),
            }
        }
        text.push('}');
    }
}

impl Compiler<'_> {
    pub(super) fn append(&mut self, append: &ast::Append) {
        let before = self.fallible;
        let trigger = self.timer(append).unwrap_or_else(|| {
            append
                .when
                .as_ref()
                .map_or(Trigger::Always, |when| self.trigger(&when.trigger))
        });
        let qualifier = append
            .when
            .as_ref()
            .and_then(|when| when.qualifier.as_deref());
        let condition = match qualifier {
            Some(ast::Qualifier::If(guard)) => {
                self.expression(&guard.source, Dialect::CaptureGuard)
            }
            _ => None,
        };
        self.scope.watches_all |= matches!(trigger, Trigger::Always | Trigger::Guard(_));
        let tags: Vec<_> = append
            .tags
            .iter()
            .map(|tag| self.line_value(&tag.source, &tag.trivia))
            .collect();
        let mut mappings = Vec::new();
        for mapping in &append.mappings {
            mappings.push(self.line_value(&mapping.source, &mapping.trivia));
            self.set_property(&mapping.target, mappings.len() - 1);
        }
        let is_timer = matches!(trigger, Trigger::Timer(_));
        let sources = tags.iter().chain(&mappings).enumerate();
        let rehearsed = sources.filter(|(_, source)| is_timer && self.fails_at_any_time(source));
        let rehearsed = rehearsed.map(|(at, _)| at).collect();
        let (mut closing, mut layout) = (String::new(), Vec::new());
        std::mem::take(&mut self.properties).lay_out(&mut closing, &mut layout);
        let name = self.event_names.len();
        self.event_names.push(append.event.as_str().to_owned());
        self.scope.appends.push(Append {
            name,
            trigger,
            written: append.when.as_ref().map(|when| when.trigger.value.clone()),
            span: append.event.span,
            condition,
            tags,
            mappings,
            targets: append
                .mappings
                .iter()
                .map(|mapping| names(&mapping.target.segments))
                .collect(),
            layout,
            closing,
            can_fail: self.fallible > before,
            rehearsed,
        });
    }

    fn set_property(&mut self, target: &Spanned<ast::Path>, mapping: usize) {
        let Some(path) = self.target(target) else {
            return;
        };
        match self.properties.clash(&path) {
            None => self.properties.insert(&path, target.span, mapping),
            Some(first) => self.diagnostics.push(
                Diagnostic::error(
                    "capture.repeated_property",
                    target.span,
                    format!("this event already sets {}", quote(&spell_path(&path))),
                )
                .with_related(first, "first set here")
                .with_hint("rename or remove one of the two"),
            ),
        }
    }

    /// A value that runs to the end of its line, where `//` may be a comment or a division.
    fn line_value(&mut self, source: &Spanned<ast::Value>, trivia: &ast::Trivia) -> ValueSource {
        if let Some(comment) = trivia
            .trailing
            .as_ref()
            .filter(|comment| comment.starts_with("//"))
        {
            let whole = format!("{} {}", source.value, comment.trim_end());
            if self.may_divide(&source.value, comment.trim_end()) {
                let hint = format!("write `({whole})` to divide, or start the comment with `#`");
                self.error(
                    "capture.ambiguous_comment",
                    comment.span,
                    "this `//` may be a comment or a division",
                    &hint,
                );
            }
        }
        self.source(source, source.span)
    }

    /// Whether a `//` comment also reads as a division, perhaps with a comment of its own after it.
    fn may_divide(&self, value: &ast::Value, comment: &str) -> bool {
        let parser = self.environment.parser().dialect(Dialect::Capture);
        let is_division = |tail: &str| parser.expression(&format!("{value} {tail}")).is_ok();
        let next_comment = [" #", "\t#", " //", "\t//"]
            .into_iter()
            .filter_map(|start| comment.find(start))
            .min();
        [comment, &comment[..next_comment.unwrap_or(comment.len())]]
            .into_iter()
            // `// n-1` does not parse as it stands, but is no clearer for that.
            .any(|tail| is_division(tail) || is_division(&tail.replace('-', "+")))
    }

    fn trigger(&mut self, trigger: &Spanned<ast::Trigger>) -> Trigger {
        let mut guard =
            |guard: &ast::Template| self.expression(&guard.source, Dialect::CaptureGuard);
        match &trigger.value {
            ast::Trigger::Guard(template) => {
                guard(template).map_or(Trigger::Always, Trigger::Guard)
            }
            ast::Trigger::Becomes(template) => guard(template)
                .inspect(|guard| self.refuse_clock_in_becomes(guard, template.source.span))
                .map_or(Trigger::Always, Trigger::Becomes),
            ast::Trigger::Added => Trigger::Added,
            ast::Trigger::Removed => Trigger::Removed,
            ast::Trigger::Any(paths) => {
                Trigger::Any(paths.iter().map(|path| self.trigger_path(path)).collect())
            }
            ast::Trigger::All(paths) => {
                Trigger::All(paths.iter().map(|path| self.trigger_path(path)).collect())
            }
            ast::Trigger::Transition { path, from, to } => {
                let path = self.trigger_path(path);
                let [from, to] = [from, to].map(|side| {
                    let pattern = self.pattern(side);
                    self.check_transition(&path, &pattern, side.span);
                    pattern
                });
                Trigger::Transition { path, from, to }
            }
            _ => self.unknown_form(trigger.span, Trigger::Always),
        }
    }

    fn trigger_path(&mut self, path: &Spanned<ast::Path>) -> ValueSource {
        let source = self.own_path(path);
        self.refuse_clock_in_path(&source, path.span);
        source
    }

    pub(super) fn pattern(&mut self, pattern: &Spanned<ast::Pattern>) -> Pattern {
        let literal = match &pattern.value {
            ast::Pattern::Literal(literal) => literal,
            ast::Pattern::Any => return Pattern::Any,
            _ => return self.unknown_form(pattern.span, Pattern::Any),
        };
        match self.literal(literal, pattern.span) {
            Value::Null => Pattern::Null,
            value => Pattern::Text(text_of(&value).into_owned()),
        }
    }
}

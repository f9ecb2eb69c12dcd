//! Where a value comes from, with its names resolved.

use cdl_expr::{Dialect, ErrorKind, Number, Program, Root, Segment, Value};
use cdl_syntax::{Diagnostic, Span, Spanned, ast};

use super::compile::Compiler;
use super::segments::names;
use super::{Scope, Slot};
use crate::item::Identity;

#[derive(Debug)]
pub(crate) enum ValueSource {
    Read { base: Base, path: Vec<String> },
    Template(Vec<ValueSource>),
    Expression(Expression),
}

/// What a path or an expression's input starts at.
#[derive(Debug)]
pub(crate) enum Base {
    Constant(Value),
    /// A top-level name in a view, and whether the views around are tried if it is lacking.
    Name {
        of: Which,
        slot: Slot,
        inherits: bool,
    },
    Whole(Which),
    /// The member name of the child so many levels up.
    Member {
        up: usize,
    },
    Key,
    /// That of the event in hand.
    SourceId,
    Occurred,
    Host(usize),
    Header(String),
    /// The earlier mappings that make up a property: each one's number, and its path inside.
    Property(Vec<(usize, Vec<String>)>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Which {
    Current,
    Previous,
    Parent,
    Root,
}

#[derive(Debug)]
pub(crate) struct Expression {
    pub(crate) program: Program,
    pub(crate) inputs: Vec<Base>,
    /// As it stands in the capture, for messages.
    pub(crate) text: Spanned<String>,
}

impl Expression {
    pub(crate) fn reads_header(&self) -> bool {
        self.inputs.iter().any(|it| matches!(it, Base::Header(_)))
    }
}

/// A `$context` or `$env` value that the host must supply.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct HostValue {
    pub(crate) is_env: bool,
    pub(crate) name: String,
}

const NULL: Base = Base::Constant(Value::Null);

impl From<Base> for ValueSource {
    fn from(base: Base) -> Self {
        ValueSource::Read {
            base,
            path: Vec::new(),
        }
    }
}

impl Compiler<'_> {
    pub(super) fn source(&mut self, value: &ast::Value, span: Span) -> ValueSource {
        let (root, segments) = match value {
            ast::Value::Literal(literal) => {
                return Base::Constant(self.literal(literal, span)).into();
            }
            ast::Value::Template(template) => return self.template(template),
            ast::Value::Expression(text) => {
                return self
                    .expression(text, Dialect::Capture)
                    .map_or(NULL.into(), ValueSource::Expression);
            }
            ast::Value::Path(path) => (Root::Item, &path.segments[..]),
            ast::Value::Previous(segments) => (Root::Previous, &segments[..]),
            ast::Value::Parent(segments) => (Root::Parent, &segments[..]),
            ast::Value::Context(segments) => (Root::Context, &segments[..]),
            ast::Value::Env(name) => (Root::Env, std::slice::from_ref(name)),
            ast::Value::Root(segments) => (Root::Root, &segments[..]),
            ast::Value::EventSourceId => (Root::EventSourceId, &[][..]),
            ast::Value::Member => (Root::Member, &[][..]),
            _ => return self.unknown_form(span, NULL.into()),
        };
        let path = names(segments);
        let is_bare = matches!(value, ast::Value::Path(path) if !path.rooted);
        let base = match path.first() {
            Some(first) if is_bare && self.properties.overlap(&path) => self.properties.base(first),
            first => self.base(&root, first.map(String::as_str), span),
        };
        self.note_path(&base, segments);
        ValueSource::Read {
            base,
            path: path.into_iter().skip(1).collect(),
        }
    }

    /// A trigger's path, which reads the scope's own view and never its parent's.
    pub(super) fn own_path(&mut self, path: &ast::Path) -> ValueSource {
        let base = match path.segments.first() {
            Some(name) => Base::Name {
                of: Which::Current,
                slot: self.own_slot(name.as_str()),
                inherits: false,
            },
            None => self.view(Which::Current, None),
        };
        self.note_path(&base, &path.segments);
        ValueSource::Read {
            base,
            path: names(&path.segments).into_iter().skip(1).collect(),
        }
    }

    pub(super) fn literal(&mut self, literal: &ast::Literal, span: Span) -> Value {
        match literal {
            ast::Literal::Null => Value::Null,
            ast::Literal::Bool(bool) => Value::from(*bool),
            ast::Literal::String(text) => Value::from(text.as_str()),
            ast::Literal::Number(text) => number(text).map(Value::from).unwrap_or_else(|| {
                self.error(
                    "capture.invalid_number",
                    span,
                    "this is not a number",
                    "write digits, such as `-1.5`",
                );
                Value::Null
            }),
            _ => self.unknown_form(span, Value::Null),
        }
    }

    fn template(&mut self, template: &ast::Template) -> ValueSource {
        self.fallible += 1;
        let parts = template.parts.iter().map(|part| match &part.value {
            ast::TemplatePart::Text(text) => Base::Constant(Value::from(text.as_str())).into(),
            ast::TemplatePart::Hole { source, value } => self.source(value, source.span),
            _ => self.unknown_form(part.span, NULL.into()),
        });
        ValueSource::Template(parts.collect())
    }

    pub(super) fn expression(
        &mut self,
        text: &Spanned<String>,
        dialect: Dialect,
    ) -> Option<Expression> {
        if self.is_past_limit {
            return None;
        }
        let parsed = self.environment.parser().dialect(dialect).expression(text);
        let program = match parsed.and_then(|expression| {
            self.environment
                .compile_within(&expression, &self.allowance)
        }) {
            Ok(program) => program,
            Err(error) => {
                self.is_past_limit = error.kind() == ErrorKind::DeploymentLimit;
                let diagnostic = Diagnostic::error(
                    error.code(),
                    text.subspan(error.span().range()),
                    error.message(),
                );
                self.diagnostics.push(
                    error
                        .hint()
                        .into_iter()
                        .fold(diagnostic, Diagnostic::with_hint),
                );
                return None;
            }
        };
        self.fallible += 1;
        let properties = self.properties_read_by(&program);
        let inputs = program.inputs().iter().map(|input| match &input.root {
            Root::Name(name) if properties.iter().any(|property| name.as_str() == property) => {
                self.properties.base(name)
            }
            root => self.base(
                root,
                input.member.as_deref(),
                text.subspan(input.span.range()),
            ),
        });
        let inputs: Vec<Base> = inputs.collect();
        self.note_expression(text, &program, &inputs);
        Some(Expression {
            inputs,
            program,
            text: text.clone(),
        })
    }

    /// The bare names in an expression that stand for properties set earlier in the event.
    fn properties_read_by(&self, program: &Program) -> Vec<String> {
        let paths = program.references().into_iter().filter_map(|reference| {
            let Root::Name(name) = reference.root else {
                return None;
            };
            let members = reference.path.iter().map_while(|segment| match segment {
                Segment::Member(name) => Some(name.to_string()),
                _ => None,
            });
            Some(
                std::iter::once(name.to_string())
                    .chain(members)
                    .collect::<Vec<_>>(),
            )
        });
        paths
            .filter(|path| self.properties.overlap(path))
            .map(|mut path| path.swap_remove(0))
            .collect()
    }

    fn base(&mut self, root: &Root, member: Option<&str>, span: Span) -> Base {
        let (message, hint) = match (root, member) {
            (Root::Name(name), _) => return self.view(Which::Current, Some(name)),
            (Root::Item, _) => return self.view(Which::Current, member),
            (Root::Previous, _) if self.in_map => (
                "`$previous` cannot be used in `map`",
                "`map` sees one item at a time; read `$previous` in a guard or a mapping",
            ),
            (Root::Previous, _) => return self.view(Which::Previous, member),
            (Root::Parent, _) if !self.outer.is_empty() => return self.view(Which::Parent, member),
            (Root::Root, _) if self.outer.is_empty() || self.in_rules => {
                return self.view(Which::Current, member);
            }
            (Root::Root, _) => return self.view(Which::Root, member),
            (Root::Parent, _) => (
                "a root item has no `$parent`",
                "use `$parent` under `children` or `nested`; here, write `$`",
            ),
            (Root::Envelope, _) if self.in_rules => return self.view(Which::Parent, member),
            (Root::Header, Some(name)) if self.in_rules => return Base::Header(name.to_owned()),
            (Root::Header, _) => (
                "only `ignore` and `deleted_when` can read a header, and only by its name",
                "write, for example, ignore `$header.\"X-Event\" == \"ping\"`",
            ),
            (Root::Envelope, _) => (
                "there is no `$envelope` here",
                "use `$envelope` in `version`, `deleted_when` or `ignore`",
            ),
            (Root::Member, _) => match self
                .levels()
                .position(|it| matches!(it.identity, Identity::Member))
            {
                Some(up) if up == self.outer.len() => return Base::Key,
                Some(up) => return Base::Member { up },
                None => (
                    "there is no `$member` here",
                    "it needs `key $member` or `identified by $member`; an item's key is `$context.key`",
                ),
            },
            (Root::EventSourceId, _) => return self.source_id(span),
            (Root::Context, Some("occurred")) => return Base::Occurred,
            (Root::Context, Some("capture")) => return Base::Constant(Value::from(self.name)),
            (Root::Context, Some("key")) => return Base::Key,
            (Root::Context | Root::Env, Some(name)) => {
                let value = HostValue {
                    is_env: matches!(root, Root::Env),
                    name: name.to_owned(),
                };
                let entry = self.host_values.entry(value);
                let number = entry.index();
                entry.or_insert(span);
                return Base::Host(number);
            }
            (Root::Context | Root::Env, None) => (
                "`$context` and `$env` are read one value at a time",
                "name the value, as in `$context.occurred` or `$env.REGION`",
            ),
            _ => (
                "this source has no value here",
                "for a field of the item, write `$.name`",
            ),
        };
        self.error("capture.misplaced_source", span, message, hint);
        NULL
    }

    fn view(&mut self, of: Which, name: Option<&str>) -> Base {
        let level = match of {
            Which::Parent => self.outer.len() - 1,
            Which::Root => 0,
            Which::Current | Which::Previous => return self.own_view(of, name),
        };
        let slot = name.map(|name| self.outer[level].slot(name));
        self.outer[level].is_read_whole |= slot.is_none();
        self.note_map_read(level, slot);
        slot.map_or(Base::Whole(of), |slot| Base::Name {
            of,
            slot,
            inherits: false,
        })
    }

    fn own_view(&mut self, of: Which, name: Option<&str>) -> Base {
        let Some(name) = name else {
            (self.scope.watches_all, self.scope.is_read_whole) = (true, true);
            return Base::Whole(of);
        };
        let slot = self.own_slot(name);
        let mut inner = slot;
        for level in (0..self.outer.len()).rev() {
            // A mapped name is never lacking.
            let Slot::Field(field) = inner else { break };
            inner = self.outer[level].slot(name);
            let inherited = &mut self.inside(level).inherited;
            inherited.resize(inherited.len().max(field + 1), None);
            inherited[field] = Some(inner);
            self.note_map_read(level, Some(inner));
        }
        Base::Name {
            of,
            slot,
            inherits: true,
        }
    }

    /// The scope directly inside one of the outer ones.
    fn inside(&mut self, level: usize) -> &mut Scope {
        self.outer.get_mut(level + 1).unwrap_or(&mut self.scope)
    }

    fn note_map_read(&mut self, level: usize, slot: Option<Slot>) {
        if self.in_map {
            self.inside(level).map_reads_of_parent.push(slot);
        }
    }

    fn own_slot(&mut self, name: &str) -> Slot {
        let slot = self.scope.slot(name);
        if let (Slot::Field(field), false) = (slot, self.in_map) {
            self.scope.watched.insert(field);
        }
        slot
    }
}

/// The capture grammar allows leading zeros, which JSON does not.
fn number(text: &str) -> Option<Number> {
    let (sign, digits) = text.split_at(usize::from(text.starts_with('-')));
    let digits = digits.trim_start_matches('0');
    let zero = if digits.is_empty() || digits.starts_with('.') {
        "0"
    } else {
        ""
    };
    format!("{sign}{zero}{digits}").parse().ok()
}

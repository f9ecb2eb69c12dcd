//! Making nodes in code. They get the default span and no comments.

use crate::Spanned;
use crate::ast::{
    Append, Capture, Comment, Directive, Document, Identity, Key, Literal, Map, MapEntry,
    MapOperation, Mapping, Path, Pattern, Qualifier, Scope, ScopeKind, Setting, Source, Spelling,
    Split, SplitTarget, Tag, Template, TemplatePart, Text, Translation, Trigger, Trivia, Value,
    When,
};
use crate::parse::scan::group_length;
use crate::parse::tokens::is_name;
use crate::print::hole_source;
use crate::printable::steers_terminal;

impl Document {
    /// A file of these captures.
    pub fn new(captures: impl IntoIterator<Item = Capture>) -> Self {
        Document {
            captures: spanned(captures),
            ..Document::default()
        }
    }
}

impl Capture {
    /// `capture Name`, with nothing under it.
    pub fn new(name: impl Into<String>) -> Self {
        Capture {
            numbers: None,
            name: Text::new(name).into(),
            directives: Vec::new(),
            trivia: Trivia::default(),
        }
    }

    /// Adds a [`Source`], [`Key`], [`Map`], [`Append`] or [`Scope`].
    #[must_use]
    pub fn with(mut self, directive: impl Into<Directive>) -> Self {
        self.directives.push(directive.into().into());
        self
    }
}

impl Source {
    /// `source kind`, with no settings.
    pub fn new(kind: impl Into<String>) -> Self {
        Source {
            kind: Text::new(kind).into(),
            settings: Vec::new(),
            trivia: Trivia::default(),
        }
    }

    /// Adds a setting.
    #[must_use]
    pub fn with(mut self, setting: Setting) -> Self {
        self.settings.push(setting.into());
        self
    }
}

impl Setting {
    /// `name text`
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Setting {
            name: Text::new(name).into(),
            text: text.into().into(),
            is_joined: false,
            trivia: Trivia::default(),
        }
    }
}

impl Key {
    /// `key identity`
    pub fn new(identity: Identity) -> Self {
        Key {
            identity: identity.into(),
            is_event_source: false,
            trivia: Trivia::default(),
        }
    }
}

impl Identity {
    /// One path, or several for a composite key.
    pub fn fields(paths: impl IntoIterator<Item = Path>) -> Self {
        Identity::Fields(spanned(paths))
    }
}

impl Map {
    /// `map`, with nothing under it.
    pub fn new() -> Self {
        Map {
            operations: Vec::new(),
            trivia: Trivia::default(),
        }
    }

    /// Adds a [`MapEntry`] or a [`Split`].
    #[must_use]
    pub fn with(mut self, operation: impl Into<MapOperation>) -> Self {
        self.operations.push(operation.into().into());
        self
    }
}

impl Default for Map {
    fn default() -> Self {
        Map::new()
    }
}

impl MapEntry {
    /// `target = source`. An expression gets the parentheses that it needs here.
    pub fn new(target: impl Into<String>, source: Value) -> Self {
        MapEntry {
            target: Text::new(target).into(),
            source: source.grouped().into(),
            translate: None,
            trivia: Trivia::default(),
        }
    }

    /// Adds a line under `translate`.
    #[must_use]
    pub fn with(mut self, translation: Translation) -> Self {
        self.translate
            .get_or_insert_default()
            .push(translation.into());
        self
    }
}

impl Translation {
    /// `"from" => to`
    pub fn new(from: impl Into<String>, to: Literal) -> Self {
        Translation {
            from: Pattern::Literal(Literal::string(from)).into(),
            ..Translation::fallback(to)
        }
    }

    /// `* => to`
    pub fn fallback(to: Literal) -> Self {
        Translation {
            from: Pattern::Any.into(),
            to: to.into(),
            trivia: Trivia::default(),
        }
    }
}

impl Split {
    /// `split source by "separator"`. An expression gets the parentheses that it needs here.
    pub fn new(
        source: Value,
        separator: impl Into<String>,
        targets: impl IntoIterator<Item = Path>,
    ) -> Self {
        Split {
            source: source.grouped().into(),
            separator: Text::quoted(separator).into(),
            targets: spanned(targets.into_iter().map(SplitTarget::new)),
            trivia: Trivia::default(),
        }
    }
}

impl SplitTarget {
    /// A line under `split`.
    pub fn new(path: Path) -> Self {
        SplitTarget {
            path: path.into(),
            trivia: Trivia::default(),
        }
    }
}

impl Append {
    /// `append Event`, with nothing under it.
    pub fn new(event: impl Into<String>) -> Self {
        Append {
            event: Text::new(event).into(),
            tags: Vec::new(),
            when: None,
            mappings: Vec::new(),
            trivia: Trivia::default(),
        }
    }

    /// Adds `tag source`.
    #[must_use]
    pub fn with_tag(mut self, source: Value) -> Self {
        self.tags.push(Tag::new(source).into());
        self
    }

    /// Sets the `when` line.
    #[must_use]
    pub fn with_when(mut self, when: When) -> Self {
        self.when = Some(when.into());
        self
    }

    /// Adds `target = source`.
    #[must_use]
    pub fn with_mapping(mut self, target: Path, source: Value) -> Self {
        self.mappings.push(Mapping::new(target, source).into());
        self
    }
}

impl Tag {
    /// `tag source`
    pub fn new(source: Value) -> Self {
        Tag {
            source: source.into(),
            trivia: Trivia::default(),
        }
    }
}

impl When {
    /// `when trigger`
    pub fn new(trigger: Trigger) -> Self {
        When {
            trigger: trigger.into(),
            qualifier: None,
            trivia: Trivia::default(),
        }
    }

    /// Sets the `if`, `for` or `at`.
    #[must_use]
    pub fn with(mut self, qualifier: Qualifier) -> Self {
        self.qualifier = Some(qualifier.into());
        self
    }
}

impl Trigger {
    /// `a`, or `a or b`.
    pub fn any(paths: impl IntoIterator<Item = Path>) -> Self {
        Trigger::Any(spanned(paths))
    }

    /// `a and b`. For one path it is `a`, which is [`Trigger::Any`].
    pub fn all(paths: impl IntoIterator<Item = Path>) -> Self {
        match spanned(paths) {
            paths if paths.len() == 1 => Trigger::Any(paths),
            paths => Trigger::All(paths),
        }
    }

    /// `path from x to y`
    pub fn transition(path: Path, from: Pattern, to: Pattern) -> Self {
        Trigger::Transition {
            path: path.into(),
            from: from.into(),
            to: to.into(),
        }
    }
}

impl Mapping {
    /// `target = source`
    pub fn new(target: Path, source: Value) -> Self {
        Mapping {
            target: target.into(),
            source: source.into(),
            trivia: Trivia::default(),
        }
    }
}

impl Scope {
    /// `children path identified by identity`, with nothing under it.
    pub fn children(path: Path, identity: Identity) -> Self {
        Scope {
            kind: ScopeKind::Children(identity.into()),
            ..Scope::nested(path)
        }
    }

    /// `nested path`, with nothing under it.
    pub fn nested(path: Path) -> Self {
        Scope {
            path: path.into(),
            kind: ScopeKind::Nested,
            map: None,
            appends: Vec::new(),
            scopes: Vec::new(),
            trivia: Trivia::default(),
        }
    }

    /// Sets the block's `map`.
    #[must_use]
    pub fn with_map(mut self, map: Map) -> Self {
        self.map = Some(map.into());
        self
    }

    /// Adds an append.
    #[must_use]
    pub fn with_append(mut self, append: Append) -> Self {
        self.appends.push(append.into());
        self
    }

    /// Adds a block inside this one.
    #[must_use]
    pub fn with_scope(mut self, scope: Scope) -> Self {
        self.scopes.push(scope.into());
        self
    }
}

impl Comment {
    /// `# text`
    pub fn new(text: &str) -> Self {
        Comment {
            text: format!("# {text}").trim_end().to_owned().into(),
            blank_above: false,
        }
    }
}

impl Text {
    /// Any text, spelt as a name if it is one.
    pub fn new(text: impl Into<String>) -> Self {
        match text.into() {
            text if is_name(&text) => Text {
                text,
                spelling: Spelling::Bare,
            },
            text => Text::quoted(text),
        }
    }

    /// Any text, in the quotes that suit it.
    pub fn quoted(text: impl Into<String>) -> Self {
        let text = text.into();
        let needs_escapes = text.contains(|c| matches!(c, '\\' | '"') || steers_terminal(c));
        let spelling = if needs_escapes {
            Spelling::SingleQuoted
        } else {
            Spelling::DoubleQuoted
        };
        Text { text, spelling }
    }
}

impl Path {
    /// The path through these fields. It prints with `$.`, and quotes a field that is no name.
    ///
    /// ```
    /// let path = cdl_syntax::ast::Path::from_fields(["buyer", "Post code"]);
    /// assert_eq!(path.to_string(), r#"$.buyer."Post code""#);
    /// ```
    pub fn from_fields(fields: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Path {
            rooted: true,
            segments: spanned(fields.into_iter().map(Text::new)),
        }
    }
}

impl Literal {
    /// Any text, as a string.
    pub fn string(text: impl Into<String>) -> Self {
        Literal::String(Text::quoted(text))
    }
}

impl Value {
    /// Any text, as a string.
    pub fn string(text: impl Into<String>) -> Self {
        Value::Literal(Literal::string(text))
    }

    /// The same value, with an expression in one pair of parentheses.
    pub(crate) fn grouped(self) -> Self {
        let is_group = |text: &str| text.starts_with('(') && group_length(text) == Some(text.len());
        match self {
            Value::Expression(text) if !is_group(&text) => {
                Value::Expression(text.map(|text| format!("({text})")))
            }
            value => value,
        }
    }
}

impl Template {
    /// The template of these parts. Plain text cannot hold a backtick, a `${` or a line break; a
    /// hole with a [`Value::string`] can.
    ///
    /// ```
    /// use cdl_syntax::ast::{Template, TemplatePart};
    ///
    /// let parts = [TemplatePart::Text("Hi ".into()), TemplatePart::hole("name".parse()?)];
    /// assert_eq!(Template::from_parts(parts).to_source()?, "`Hi ${name}`");
    /// # Ok::<(), cdl_syntax::Diagnostic>(())
    /// ```
    pub fn from_parts(parts: impl IntoIterator<Item = TemplatePart>) -> Self {
        let mut template = Template {
            source: String::new().into(),
            parts: spanned(parts),
        };
        template.rewrite();
        template
    }

    /// Writes `source` from the parts, and joins plain texts as the parser does.
    pub(crate) fn rewrite(&mut self) {
        self.source.clear();
        for mut part in std::mem::take(&mut self.parts) {
            match (
                &mut part.value,
                self.parts.last_mut().map(|last| &mut last.value),
            ) {
                (TemplatePart::Text(text), _) if text.is_empty() => {}
                (TemplatePart::Text(text), Some(TemplatePart::Text(last))) => {
                    self.source.push_str(text);
                    last.push_str(text);
                }
                (TemplatePart::Text(text), _) => {
                    self.source.push_str(text);
                    self.parts.push(part);
                }
                (TemplatePart::Hole { source, value }, _) => {
                    source.value = hole_source(value);
                    self.source.extend(["${", source, "}"]);
                    self.parts.push(part);
                }
            }
        }
    }
}

impl TemplatePart {
    /// `${value}`
    pub fn hole(mut value: Value) -> Self {
        let source = hole_source(&mut value).into();
        TemplatePart::Hole { source, value }
    }
}

macro_rules! from_variants {
    ($($enum:ident::$variant:ident($node:ty),)*) => {$(
        impl From<$node> for $enum {
            fn from(node: $node) -> Self {
                $enum::$variant(node)
            }
        }
    )*};
}

from_variants! {
    Directive::Source(Source),
    Directive::Key(Key),
    Directive::Map(Map),
    Directive::Append(Append),
    Directive::Scope(Scope),
    MapOperation::Entry(MapEntry),
    MapOperation::Split(Split),
    Pattern::Literal(Literal),
    Value::Literal(Literal),
    Value::Path(Path),
    Value::Template(Template),
}

fn spanned<T>(nodes: impl IntoIterator<Item = T>) -> Vec<Spanned<T>> {
    nodes.into_iter().map(Spanned::from).collect()
}

//! Printing what stands within a line.

use std::fmt::{self, Display, Formatter, Write};

use super::Raw;
use crate::Spanned;
use crate::ast::{
    Comment, Identity, Key, Literal, Name, Path, Pattern, Qualifier, Spelling, Tag, Template, Text,
    Trigger, Value, When,
};
use crate::parse::tokens::is_name;

impl<T: Display> Display for Spanned<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

impl Text {
    /// Whether it prints without quotes.
    pub(super) fn prints_as_name(&self) -> bool {
        matches!(self.spelling, Spelling::Bare | Spelling::At) && is_name(&self.text)
    }
}

/// As it was spelt, or in quotes that can hold it where that spelling cannot.
impl Display for Text {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let text = &self.text;
        if self.prints_as_name() {
            let at = if self.spelling == Spelling::At {
                "@"
            } else {
                ""
            };
            write!(f, "{at}{text}")
        } else if self.spelling == Spelling::SingleQuoted || text.contains(['"', '\n']) {
            write_single_quoted(f, text)
        } else {
            write!(f, "\"{text}\"")
        }
    }
}

fn write_single_quoted(f: &mut Formatter<'_>, text: &str) -> fmt::Result {
    f.write_char('\'')?;
    for c in text.chars() {
        match c {
            '"' => f.write_char(c)?,
            '\0' => write!(f, "{}", c.escape_unicode())?,
            // Spells out what cannot be seen, with the escapes that the grammar has.
            _ => write!(f, "{}", c.escape_debug())?,
        }
    }
    f.write_char('\'')
}

impl Display for Path {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.segments.split_first() {
            Some((first, others)) if !self.rooted && first.prints_as_name() => {
                write_path(f, first, others)
            }
            _ => write_path(f, "$", &self.segments),
        }
    }
}

fn write_path(f: &mut Formatter<'_>, root: impl Display, segments: &[Name]) -> fmt::Result {
    write!(f, "{root}")?;
    segments
        .iter()
        .try_for_each(|segment| write!(f, ".{segment}"))
}

fn write_joined(f: &mut Formatter<'_>, paths: &[Spanned<Path>], joiner: &str) -> fmt::Result {
    paths
        .iter()
        .enumerate()
        .try_for_each(|(index, path)| write!(f, "{}{path}", if index == 0 { "" } else { joiner }))
}

impl Display for Raw<'_, Literal> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            Literal::Null => f.write_str("null"),
            Literal::Bool(value) => value.fmt(f),
            Literal::Number(digits) => digits.fmt(f),
            Literal::String(text) => text.fmt(f),
        }
    }
}

impl Display for Raw<'_, Pattern> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            Pattern::Any => f.write_char('*'),
            Pattern::Literal(literal) => Raw(literal).fmt(f),
        }
    }
}

impl Display for Raw<'_, Identity> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            Identity::Fields(paths) => write_joined(f, paths, ", "),
            Identity::Member => f.write_str("$member"),
            Identity::Itself => f.write_char('$'),
            Identity::EventSourceId => f.write_str("$eventSourceId"),
            Identity::Other(text) => text.fmt(f),
        }
    }
}

impl Display for Raw<'_, Value> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            Value::Literal(literal) => Raw(literal).fmt(f),
            Value::Path(path) => path.fmt(f),
            Value::Previous(segments) => write_path(f, "$previous", segments),
            Value::Parent(segments) => write_path(f, "$parent", segments),
            Value::Root(segments) => write_path(f, "$root", segments),
            Value::EventSourceId => f.write_str("$eventSourceId"),
            Value::Member => f.write_str("$member"),
            Value::Context(segments) => write_path(f, "$context", segments),
            Value::Env(name) => write!(f, "$env.{name}"),
            Value::Template(template) => Raw(template).fmt(f),
            Value::Expression(text) => text.fmt(f),
        }
    }
}

/// Its verbatim source, in backticks.
impl Display for Raw<'_, Template> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.0.source)
    }
}

impl Display for Raw<'_, Trigger> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            Trigger::Added => f.write_str("added"),
            Trigger::Removed => f.write_str("removed"),
            Trigger::Any(paths) => write_joined(f, paths, " or "),
            Trigger::All(paths) => write_joined(f, paths, " and "),
            Trigger::Transition { path, from, to } => {
                write!(f, "{path} from {} to {}", Raw(&from.value), Raw(&to.value))
            }
            Trigger::Guard(guard) => Raw(guard).fmt(f),
            Trigger::Becomes(guard) => write!(f, "becomes {}", Raw(guard)),
        }
    }
}

impl Display for Raw<'_, Qualifier> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            Qualifier::If(guard) => write!(f, "if {}", Raw(guard)),
            Qualifier::For(duration) => write!(f, "for {duration}"),
            Qualifier::At(time) => write!(f, "at {}", Raw(time)),
        }
    }
}

/// What follows the word `when`.
impl Display for Raw<'_, When> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Raw(&self.0.trigger.value).fmt(f)?;
        self.0
            .qualifier
            .iter()
            .try_for_each(|qualifier| write!(f, " {}", Raw(&qualifier.value)))
    }
}

/// What follows the word `key`.
impl Display for Raw<'_, Key> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let words = if self.0.is_event_source {
            " is event source"
        } else {
            ""
        };
        write!(f, "{}{words}", Raw(&self.0.identity.value))
    }
}

/// What follows the word `tag`.
impl Display for Raw<'_, Tag> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Raw(&self.0.source.value).fmt(f)
    }
}

impl Display for Raw<'_, Comment> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.text.fmt(f)
    }
}

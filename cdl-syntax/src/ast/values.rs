//! The names, paths and values within a line.

use crate::Spanned;

/// A name or a path segment, and its place.
pub type Name = Spanned<Text>;

/// A name or a string, and how it was spelt.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
#[non_exhaustive]
pub struct Text {
    /// What it stands for: no quotes, no `@`, escapes decoded.
    pub text: String,
    /// How it was written. Printing picks another spelling where this one would be misread.
    #[cfg_attr(feature = "serde", serde(default))]
    pub spelling: Spelling,
}

impl Text {
    /// What it stands for.
    pub fn as_str(&self) -> &str {
        &self.text
    }
}

/// The ways to write a [`Text`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Spelling {
    /// `name`
    #[default]
    Bare,
    /// `@name`, which is never a keyword.
    At,
    /// `"text"`, which has no escapes.
    DoubleQuoted,
    /// `'text'`, which has escapes.
    SingleQuoted,
}

/// `a.b`, `$.a."b c"`, or `$` alone.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
#[non_exhaustive]
pub struct Path {
    /// Whether it starts with `$`.
    #[cfg_attr(feature = "serde", serde(default))]
    pub rooted: bool,
    /// The field names. `$` alone has none.
    pub segments: Vec<Name>,
}

/// A constant.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Literal {
    /// `null`
    Null,
    /// `true` or `false`
    Bool(bool),
    /// A number as written: `-`, digits, a fraction. It may have leading zeros.
    Number(String),
    /// A quoted string, or a bare name where a name stands for itself.
    String(Text),
}

/// One side of a transition, or the left of a `translate` line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Pattern {
    /// `*`
    Any,
    /// One value. A bare name is a string.
    Literal(Literal),
}

/// What follows `key` or `identified by`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Identity {
    /// One path, or several for a composite key. Each has at least one segment.
    Fields(Vec<Spanned<Path>>),
    /// `$member`: the name of an object's member.
    Member,
    /// `$`: a scalar's own value.
    Itself,
    /// `$eventSourceId`: the source id of an incoming event.
    EventSourceId,
    /// A `key` line that is none of these, verbatim and perhaps empty. The grammar admits it;
    /// compiling rejects it.
    Other(String),
}

/// Where a mapping, a `map` entry, a tag or a `${…}` gets its value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Value {
    /// `"text"`, `42`, `true` or `null`
    Literal(Literal),
    /// `a.b`, `$.a.b` or `$`
    Path(Path),
    /// `$previous.a.b`, or `$previous` with no segments
    Previous(Vec<Name>),
    /// `$parent.a.b`, or `$parent` with no segments
    Parent(Vec<Name>),
    /// `$root.a.b`, or `$root` with no segments
    Root(Vec<Name>),
    /// `$member`
    Member,
    /// `$eventSourceId`
    EventSourceId,
    /// `$context.a.b`, with at least one segment
    Context(Vec<Name>),
    /// `$env.NAME`
    Env(Name),
    /// `` `text ${a}` ``
    Template(Template),
    /// Anything else, verbatim. Compiling parses it as an expression. Text that is one of the other
    /// variants does not belong here; `str::parse` picks the right one.
    Expression(Spanned<String>),
}

/// Text in backticks: a template or a guard.
///
/// Its two fields must agree, or it neither prints nor compiles. To change one, parse a new one, call
/// [`Template::from_parts`], or edit its parts with a [`VisitMut`](crate::visit_mut::VisitMut). In
/// JSON, `parts` may be left out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "super::json::Template"))]
#[non_exhaustive]
pub struct Template {
    /// All that is between the backticks, verbatim.
    pub source: Spanned<String>,
    /// The same text in pieces, whose spans cover it without gaps.
    pub parts: Vec<Spanned<TemplatePart>>,
}

/// A piece of a [`Template`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum TemplatePart {
    /// Plain text, verbatim.
    Text(String),
    /// `${…}`
    Hole {
        /// What is between the braces, verbatim, without outer spaces. It may be empty.
        source: Spanned<String>,
        /// The same text, read as a mapping's value is.
        value: Value,
    },
}

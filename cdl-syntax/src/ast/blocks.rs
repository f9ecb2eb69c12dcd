//! The lines and blocks of a capture.

use super::{Identity, Literal, Name, Path, Pattern, Template, Text, Value};
use crate::Spanned;

/// The captures of one file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
#[non_exhaustive]
pub struct Document {
    /// The `numbers exact` line at the top.
    #[cfg_attr(
        feature = "serde",
        serde(default, skip_serializing_if = "Option::is_none")
    )]
    pub numbers: Option<Spanned<ExactNumbers>>,
    /// The captures, as written.
    #[cfg_attr(feature = "serde", serde(default))]
    pub captures: Vec<Spanned<Capture>>,
    /// The comments after the last capture.
    #[cfg_attr(feature = "serde", serde(default))]
    pub closing: Vec<Comment>,
}

/// The `numbers exact` line. It changes nothing, since numbers are always exact.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
#[non_exhaustive]
pub struct ExactNumbers {
    /// The comments around it.
    #[cfg_attr(
        feature = "serde",
        serde(default, skip_serializing_if = "Trivia::is_empty")
    )]
    pub trivia: Trivia,
}

/// `capture Name` and its block.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
#[non_exhaustive]
pub struct Capture {
    /// The `numbers exact` line above a capture that was parsed alone. A [`Document`] has its own.
    #[cfg_attr(
        feature = "serde",
        serde(default, skip_serializing_if = "Option::is_none")
    )]
    pub numbers: Option<Spanned<ExactNumbers>>,
    /// The capture's name.
    pub name: Name,
    /// Its directives, as written. There is at most one `source` and one `key`.
    #[cfg_attr(feature = "serde", serde(default))]
    pub directives: Vec<Spanned<Directive>>,
    /// The comments around it.
    #[cfg_attr(
        feature = "serde",
        serde(default, skip_serializing_if = "Trivia::is_empty")
    )]
    pub trivia: Trivia,
}

/// A line directly under `capture`, with its block.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[expect(clippy::large_enum_variant, reason = "most directives are appends")]
#[non_exhaustive]
pub enum Directive {
    /// `source kind`
    Source(Source),
    /// `key id`
    Key(Key),
    /// `map`
    Map(Map),
    /// `append Event`
    Append(Append),
    /// `children lines identified by number`, or `nested address`
    Scope(Scope),
}

/// `source kind` and its settings.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
#[non_exhaustive]
pub struct Source {
    /// The kind, which may be any name.
    pub kind: Name,
    /// The settings, as written, repeats included.
    #[cfg_attr(feature = "serde", serde(default))]
    pub settings: Vec<Spanned<Setting>>,
    /// The comments around it.
    #[cfg_attr(
        feature = "serde",
        serde(default, skip_serializing_if = "Trivia::is_empty")
    )]
    pub trivia: Trivia,
}

/// A line under `source`, such as `poll 5m`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
#[non_exhaustive]
pub struct Setting {
    /// The name that the line starts with.
    pub name: Name,
    /// The rest of the line, verbatim, without outer spaces. It may be empty.
    pub text: Spanned<String>,
    /// Whether no space stands between the two, as in `route/invoices`.
    #[cfg_attr(
        feature = "serde",
        serde(default, skip_serializing_if = "std::ops::Not::not")
    )]
    pub is_joined: bool,
    /// The comments around it.
    #[cfg_attr(
        feature = "serde",
        serde(default, skip_serializing_if = "Trivia::is_empty")
    )]
    pub trivia: Trivia,
}

/// The `key` line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
#[non_exhaustive]
pub struct Key {
    /// What tells one item from another.
    pub identity: Spanned<Identity>,
    /// Whether `is event source` follows, which it can only after one path.
    #[cfg_attr(
        feature = "serde",
        serde(default, skip_serializing_if = "std::ops::Not::not")
    )]
    pub is_event_source: bool,
    /// The comments around it.
    #[cfg_attr(
        feature = "serde",
        serde(default, skip_serializing_if = "Trivia::is_empty")
    )]
    pub trivia: Trivia,
}

/// `map` and its block.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
#[non_exhaustive]
pub struct Map {
    /// The operations, in the order that they run.
    #[cfg_attr(feature = "serde", serde(default))]
    pub operations: Vec<Spanned<MapOperation>>,
    /// The comments around it.
    #[cfg_attr(
        feature = "serde",
        serde(default, skip_serializing_if = "Trivia::is_empty")
    )]
    pub trivia: Trivia,
}

/// A line under `map`, with its block.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum MapOperation {
    /// `target = source`
    Entry(MapEntry),
    /// `split source by ","`
    Split(Split),
}

/// `target = source`, perhaps with `translate`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
#[non_exhaustive]
pub struct MapEntry {
    /// The field of the view that it sets.
    pub target: Name,
    /// Where the value comes from. An expression keeps its parentheses.
    pub source: Spanned<Value>,
    /// The lines under `translate`, where the entry has that word.
    pub translate: Option<Vec<Spanned<Translation>>>,
    /// The comments around it.
    #[cfg_attr(
        feature = "serde",
        serde(default, skip_serializing_if = "Trivia::is_empty")
    )]
    pub trivia: Trivia,
}

/// `"from" => to`
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
#[non_exhaustive]
pub struct Translation {
    /// A string, or `*` for the fallback.
    pub from: Spanned<Pattern>,
    /// The replacement. A bare name is a string.
    pub to: Spanned<Literal>,
    /// The comments around it.
    #[cfg_attr(
        feature = "serde",
        serde(default, skip_serializing_if = "Trivia::is_empty")
    )]
    pub trivia: Trivia,
}

/// `split source by "separator"` and its targets.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
#[non_exhaustive]
pub struct Split {
    /// The value to split. An expression keeps its parentheses.
    pub source: Spanned<Value>,
    /// The separator, which may be empty.
    pub separator: Spanned<Text>,
    /// Where the parts go.
    #[cfg_attr(feature = "serde", serde(default))]
    pub targets: Vec<Spanned<SplitTarget>>,
    /// The comments around it.
    #[cfg_attr(
        feature = "serde",
        serde(default, skip_serializing_if = "Trivia::is_empty")
    )]
    pub trivia: Trivia,
}

/// A line under `split`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
#[non_exhaustive]
pub struct SplitTarget {
    /// The field that takes a part. It has at least one segment.
    pub path: Spanned<Path>,
    /// The comments around it.
    #[cfg_attr(
        feature = "serde",
        serde(default, skip_serializing_if = "Trivia::is_empty")
    )]
    pub trivia: Trivia,
}

/// `append Event` and its block.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
#[non_exhaustive]
pub struct Append {
    /// The event's type.
    pub event: Name,
    /// The `tag` lines, wherever they stood in the block.
    #[cfg_attr(feature = "serde", serde(default))]
    pub tags: Vec<Spanned<Tag>>,
    /// The `when` line.
    pub when: Option<Spanned<When>>,
    /// The event's properties, whether they stood under `when` or level with it.
    #[cfg_attr(feature = "serde", serde(default))]
    pub mappings: Vec<Spanned<Mapping>>,
    /// The comments around it.
    #[cfg_attr(
        feature = "serde",
        serde(default, skip_serializing_if = "Trivia::is_empty")
    )]
    pub trivia: Trivia,
}

/// A `tag` line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
#[non_exhaustive]
pub struct Tag {
    /// The tag's value. A bare name, even `true`, is a string literal.
    pub source: Spanned<Value>,
    /// The comments around it.
    #[cfg_attr(
        feature = "serde",
        serde(default, skip_serializing_if = "Trivia::is_empty")
    )]
    pub trivia: Trivia,
}

/// A `when` line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
#[non_exhaustive]
pub struct When {
    /// What follows the word.
    pub trigger: Spanned<Trigger>,
    /// The `if`, `for` or `at` after the trigger.
    #[cfg_attr(
        feature = "serde",
        serde(default, skip_serializing_if = "Option::is_none")
    )]
    pub qualifier: Option<Spanned<Qualifier>>,
    /// The comments around it.
    #[cfg_attr(
        feature = "serde",
        serde(default, skip_serializing_if = "Trivia::is_empty")
    )]
    pub trivia: Trivia,
}

/// The change that makes an `append` fire.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Trigger {
    /// `added`
    Added,
    /// `removed`
    Removed,
    /// `a`, or `a or b`: one or more paths.
    Any(Vec<Spanned<Path>>),
    /// `a and b`: two or more paths.
    All(Vec<Spanned<Path>>),
    /// `a from x to y`
    Transition {
        /// The field that changes.
        path: Spanned<Path>,
        /// Its old value.
        from: Spanned<Pattern>,
        /// Its new value.
        to: Spanned<Pattern>,
    },
    /// `` `guard` ``
    Guard(Template),
    /// `` becomes `guard` ``
    Becomes(Template),
}

/// What narrows a [`Trigger`], or puts it off.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Qualifier {
    /// `` if `guard` ``, after `added`, `removed` or a form on paths.
    If(Template),
    /// `for 2d`, after [`Trigger::Guard`]. The duration is verbatim: digits and units.
    For(Spanned<String>),
    /// `` at `expression` ``, after [`Trigger::Guard`].
    At(Template),
}

/// `target = source` in an `append`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
#[non_exhaustive]
pub struct Mapping {
    /// The event's property. It has at least one segment.
    pub target: Spanned<Path>,
    /// Where the value comes from.
    pub source: Spanned<Value>,
    /// The comments around it.
    #[cfg_attr(
        feature = "serde",
        serde(default, skip_serializing_if = "Trivia::is_empty")
    )]
    pub trivia: Trivia,
}

/// A `children` or `nested` block.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
#[non_exhaustive]
pub struct Scope {
    /// Where the collection or object is in the item. Only `children $` has no segment.
    pub path: Spanned<Path>,
    /// Which of the two blocks this is.
    pub kind: ScopeKind,
    /// The block's `map`.
    pub map: Option<Spanned<Map>>,
    /// The block's appends.
    #[cfg_attr(feature = "serde", serde(default))]
    pub appends: Vec<Spanned<Append>>,
    /// The blocks inside it, wherever they stood among its appends.
    #[cfg_attr(
        feature = "serde",
        serde(default, skip_serializing_if = "Vec::is_empty")
    )]
    pub scopes: Vec<Spanned<Scope>>,
    /// The comments around it.
    #[cfg_attr(
        feature = "serde",
        serde(default, skip_serializing_if = "Trivia::is_empty")
    )]
    pub trivia: Trivia,
}

/// Whether a [`Scope`] is a collection or one object.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum ScopeKind {
    /// `children … identified by …`. The identity is fields, `$member` or `$`.
    Children(Spanned<Identity>),
    /// `nested …`
    Nested,
}

/// The comments and spacing that belong to a line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
#[non_exhaustive]
pub struct Trivia {
    /// The comment lines above it.
    #[cfg_attr(feature = "serde", serde(default))]
    pub leading: Vec<Comment>,
    /// Whether a blank line stands directly above it.
    #[cfg_attr(feature = "serde", serde(default))]
    pub blank_above: bool,
    /// The comment at its end, verbatim, with its `#` or `//`.
    pub trailing: Option<Spanned<String>>,
    /// The comment lines that end its block: indented under it, with no code after them there.
    #[cfg_attr(feature = "serde", serde(default))]
    pub closing: Vec<Comment>,
}

impl Trivia {
    /// Whether there is no comment and no blank line.
    pub fn is_empty(&self) -> bool {
        *self == Trivia::default()
    }
}

/// A comment on a line of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
#[non_exhaustive]
pub struct Comment {
    /// The comment, verbatim, with its `#` or `//`.
    pub text: Spanned<String>,
    /// Whether a blank line stands directly above it.
    #[cfg_attr(feature = "serde", serde(default))]
    pub blank_above: bool,
}

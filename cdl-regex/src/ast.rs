//! A pattern as it was written.
//!
//! Spans are byte ranges of the pattern. `Display` prints a tree back, normalizing only the
//! spelling of numbers. A [`Literal`] whose spelling would mean something else gets another.
//!
//! ```
//! use cdl_regex::ast::{Atom, Repeat};
//!
//! let pattern = cdl_regex::parse(r"\x{00e9}(ab){02,}")?;
//! let item = &pattern.branches[0].items[1];
//! assert!(matches!(item.atom, Atom::Group(_)));
//! assert_eq!(item.quantifier.as_ref().unwrap().repeat, Repeat::AtLeast(2));
//! assert_eq!(pattern.to_string(), r"\x{E9}(ab){2,}");
//! # Ok::<(), cdl_regex::Error>(())
//! ```

use std::ops::Range;

/// A whole pattern, or the body of a group: alternatives separated by `|`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pattern {
    /// Where it is written.
    pub span: Range<usize>,
    /// The alternatives in order of preference; at least one.
    pub branches: Vec<Branch>,
}

impl Pattern {
    /// How many capturing groups it holds, at any depth.
    pub fn group_count(&self) -> usize {
        let count = |item: &Item| match &item.atom {
            Atom::Group(group) => {
                usize::from(matches!(group.kind, GroupKind::Capture(_))) + group.body.group_count()
            }
            _ => 0,
        };
        self.branches
            .iter()
            .flat_map(|branch| &branch.items)
            .map(count)
            .sum()
    }
}

/// One alternative: items that match one after another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Branch {
    /// Where it is written.
    pub span: Range<usize>,
    /// The items; there may be none.
    pub items: Vec<Item>,
}

/// An atom and its quantifier.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Item {
    /// Where it is written, the quantifier included.
    pub span: Range<usize>,
    /// What to match.
    pub atom: Atom,
    /// How often; once if absent. An assertion or a flag change has none.
    pub quantifier: Option<Quantifier>,
}

/// The smallest part of a pattern.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Atom {
    /// One character.
    Literal(Literal),
    /// `.`
    Dot,
    /// `\d` and its kin.
    Shorthand(Shorthand),
    /// `[...]`
    Class(Class),
    /// A position, such as `^`.
    Assertion(Assertion),
    /// `(?i)`, which holds to the end of the enclosing group.
    FlagChange(FlagSpec),
    /// `(...)`, `(?:...)` or `(?i:...)`.
    Group(Box<Group>),
}

/// One character, and how it is spelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Literal {
    /// The character.
    pub value: char,
    /// Its spelling.
    pub spelling: Spelling,
}

/// How a [`Literal`] is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Spelling {
    /// As itself.
    Plain,
    /// With a backslash: `\.` or `\n`.
    Escaped,
    /// As `\x{...}`.
    Hex,
}

/// A fixed ASCII class, or its complement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shorthand {
    /// Which class.
    pub kind: ShorthandKind,
    /// Whether it is the uppercase form.
    pub negated: bool,
}

/// The classes that have a [`Shorthand`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ShorthandKind {
    /// `\d`
    Digit,
    /// `\w`
    Word,
    /// `\s`
    Space,
}

/// A set of characters in brackets.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Class {
    /// Whether it starts with `^`.
    pub negated: bool,
    /// The items; at least one.
    pub items: Vec<ClassItem>,
}

/// One member of a [`Class`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClassItem {
    /// Where it is written.
    pub span: Range<usize>,
    /// What it adds to the class.
    pub kind: ClassItemKind,
}

/// What a [`ClassItem`] adds to its class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClassItemKind {
    /// One character.
    Literal(Literal),
    /// The characters from the first to the second, inclusive.
    Range(Literal, Literal),
    /// `\d` and its kin.
    Shorthand(Shorthand),
}

/// A test of the position, which consumes no text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Assertion {
    /// `^`
    Start,
    /// `$`
    End,
    /// `\A`
    TextStart,
    /// `\z`
    TextEnd,
    /// `\b`
    WordBoundary,
    /// `\B`
    NotWordBoundary,
}

/// A pattern in parentheses.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Group {
    /// How it opens.
    pub kind: GroupKind,
    /// What is inside.
    pub body: Pattern,
}

/// How a [`Group`] opens.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GroupKind {
    /// `(`, with the group's number, from 1.
    Capture(u32),
    /// `(?:`
    NonCapture,
    /// `(?i:`
    Flags(FlagSpec),
}

/// Flags to set and to clear, as in `im-s`. There is at least one, and none is repeated.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FlagSpec {
    /// The flags before the `-`.
    pub set: Vec<Flag>,
    /// The flags after it.
    pub clear: Vec<Flag>,
}

/// A matching mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flag {
    /// `i`
    IgnoreCase,
    /// `m`
    MultiLine,
    /// `s`
    DotAll,
}

/// How often an atom repeats.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Quantifier {
    /// Where it is written.
    pub span: Range<usize>,
    /// The counts.
    pub repeat: Repeat,
    /// Whether a `?` follows, so that fewer repetitions are preferred.
    pub lazy: bool,
}

/// The counts of a [`Quantifier`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Repeat {
    /// `*`
    ZeroOrMore,
    /// `+`
    OneOrMore,
    /// `?`
    ZeroOrOne,
    /// `{n}`
    Exactly(u32),
    /// `{n,}`
    AtLeast(u32),
    /// `{n,m}`
    Between(u32, u32),
}

impl Repeat {
    /// The least count, and the greatest if there is one.
    pub fn bounds(self) -> (u32, Option<u32>) {
        match self {
            Self::ZeroOrMore => (0, None),
            Self::OneOrMore => (1, None),
            Self::ZeroOrOne => (0, Some(1)),
            Self::Exactly(count) => (count, Some(count)),
            Self::AtLeast(min) => (min, None),
            Self::Between(min, max) => (min, Some(max)),
        }
    }
}

/// Gives each node a constructor. One that was not written anywhere has an empty span.
macro_rules! constructors {
    ($($node:ident($($field:ident: $of_type:ty),*) $($span:ident)?;)*) => {$(
        impl $node {
            /// Makes one from its parts.
            pub fn new($($field: $of_type),*) -> Self {
                Self { $($field,)* $($span: 0..0)? }
            }
        }
    )*};
}

constructors! {
    Pattern(branches: Vec<Branch>) span;
    Branch(items: Vec<Item>) span;
    Item(atom: Atom, quantifier: Option<Quantifier>) span;
    Literal(value: char, spelling: Spelling);
    Shorthand(kind: ShorthandKind, negated: bool);
    Class(items: Vec<ClassItem>, negated: bool);
    ClassItem(kind: ClassItemKind) span;
    Group(kind: GroupKind, body: Pattern);
    FlagSpec(set: Vec<Flag>, clear: Vec<Flag>);
    Quantifier(repeat: Repeat, lazy: bool) span;
}

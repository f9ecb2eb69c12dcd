//! Places in source text.

use std::fmt;
use std::ops::{Deref, DerefMut, Range};
use std::str::FromStr;

/// A stretch of source text: its bytes, and the line and column of its start.
///
/// It displays as `line 3, column 7`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Span {
    /// The offset of the first byte.
    pub start: usize,
    /// The offset after the last byte.
    pub end: usize,
    /// The line of `start`, counted from 1.
    pub line: usize,
    /// The column of `start`, counted from 1 in characters.
    pub column: usize,
}

impl Span {
    /// The bytes, for slicing the source.
    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }

    /// From the start of this span to the end of `last`.
    #[must_use]
    pub fn to(self, last: Span) -> Span {
        Span {
            end: last.end,
            ..self
        }
    }

    #[cfg(feature = "serde")]
    fn is_default(&self) -> bool {
        *self == Span::default()
    }
}

/// The empty span at the start of the text.
impl Default for Span {
    fn default() -> Self {
        Span {
            start: 0,
            end: 0,
            line: 1,
            column: 1,
        }
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}", self.line, self.column)
    }
}

/// A value and where it was written. It dereferences to the value.
///
/// `==` ignores the span, so two trees are equal when they differ only in layout.
///
/// In JSON it is `{"value": …, "span": …}`. The default span is not written, and need not be.
#[derive(Clone, Debug, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Spanned<T> {
    /// What was written.
    pub value: T,
    /// Where it was written. A block's span runs to the end of its last line of code.
    #[cfg_attr(
        feature = "serde",
        serde(default, skip_serializing_if = "Span::is_default")
    )]
    pub span: Span,
}

impl<T> Spanned<T> {
    /// Pairs a value with its place.
    pub fn new(value: T, span: Span) -> Self {
        Spanned { value, span }
    }

    /// Changes the value and keeps the place.
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Spanned<U> {
        Spanned::new(change(self.value), self.span)
    }
}

impl Spanned<String> {
    /// The span of some bytes of this verbatim text: how an error found inside a guard, an
    /// expression or a setting is placed in the file.
    ///
    /// A range that reaches past the text or into a character is cut back.
    ///
    /// ```
    /// use cdl_syntax::{Span, Spanned};
    ///
    /// let span = Span { start: 40, end: 51, line: 4, column: 9 };
    /// let expression = Spanned::new("name | uper".to_owned(), span);
    /// assert_eq!(expression.subspan(7..11), Span { start: 47, end: 51, line: 4, column: 16 });
    /// ```
    pub fn subspan(&self, bytes: Range<usize>) -> Span {
        let start = self.value.floor_char_boundary(bytes.start);
        let end = self.value.floor_char_boundary(bytes.end).max(start);
        Span {
            start: self.span.end.min(self.span.start.saturating_add(start)),
            end: self.span.end.min(self.span.start.saturating_add(end)),
            line: self.span.line,
            column: self
                .span
                .column
                .saturating_add(self.value[..start].chars().count()),
        }
    }
}

/// Gives the value the default span, for trees built in code.
impl<T> From<T> for Spanned<T> {
    fn from(value: T) -> Self {
        Spanned::new(value, Span::default())
    }
}

impl<T> Deref for Spanned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Spanned<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

/// Parses the value, and gives it the default span.
impl<T: FromStr> FromStr for Spanned<T> {
    type Err = T::Err;

    fn from_str(text: &str) -> Result<Self, T::Err> {
        text.parse::<T>().map(Spanned::from)
    }
}

impl<T: PartialEq> PartialEq for Spanned<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

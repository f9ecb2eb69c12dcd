//! The error type for parsing, compiling, checking and running.

use std::fmt;
use std::ops::Deref;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use crate::source::{Location, Place, SourceText, Span};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// The error of a host's own code.
pub(crate) type HostError = Box<dyn std::error::Error + Send + Sync>;

/// What kind of thing went wrong. Each kind has a stable code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// `syntax.expression`: the text is not an expression, or a literal is out of range.
    ExpressionSyntax,
    /// `document.template`: a tag, the nesting of blocks or an include is invalid.
    Template,
    /// `syntax.regex`: a pattern is invalid, whether literal or computed.
    RegexSyntax,
    /// `syntax.type`: the text is not a type expression.
    TypeSyntax,
    /// `syntax.name`: the text is not that kind of name, path or code.
    NameSyntax,
    /// `syntax.number`: the text is not a number.
    NumberSyntax,
    /// `syntax.json`: the text to decode is not JSON.
    JsonSyntax,
    /// `expression.unknown_name`: there is no such binding or filter, or, to a check, member.
    UnknownName,
    /// `expression.type`: a value has the wrong type, or a filter the wrong number of arguments.
    Type,
    /// `expression.value`: an overflow, a zero divisor, or a conversion that fails.
    Value,
    /// `expression.value` too: one of the host's own filters failed. Its error is the
    /// [`source`](std::error::Error::source).
    HostFilter,
    /// `expression.binding`: the host failed to supply a [lazy](crate::Bindings::lazy) binding. Its
    /// error is the [`source`](std::error::Error::source).
    HostBinding,
    /// `deployment.limit`: a limit was passed before running.
    DeploymentLimit,
    /// `flow.limit`: a limit was passed while running.
    FlowLimit,
    /// `flow.interrupted`: the host set the flag of the [`Environment`](crate::Environment), or of
    /// an [`Allowance`](crate::Allowance).
    Interrupted,
}

impl ErrorKind {
    /// The stable code, such as `syntax.expression`.
    pub fn code(self) -> &'static str {
        match self {
            Self::ExpressionSyntax => "syntax.expression",
            Self::Template => "document.template",
            Self::RegexSyntax => "syntax.regex",
            Self::TypeSyntax => "syntax.type",
            Self::NameSyntax => "syntax.name",
            Self::NumberSyntax => "syntax.number",
            Self::JsonSyntax => "syntax.json",
            Self::UnknownName => "expression.unknown_name",
            Self::Type => "expression.type",
            Self::Value | Self::HostFilter => "expression.value",
            Self::HostBinding => "expression.binding",
            Self::DeploymentLimit => "deployment.limit",
            Self::FlowLimit => "flow.limit",
            Self::Interrupted => "flow.interrupted",
        }
    }

    /// Whether a limit was passed, before running or while running.
    pub fn is_limit(self) -> bool {
        matches!(self, Self::DeploymentLimit | Self::FlowLimit)
    }

    #[cold]
    pub(crate) fn error(self, message: impl Into<String>) -> Error {
        Error(Box::new(Details {
            kind: self,
            message: message.into(),
            hint: None,
            location: Location::default(),
            included_from: Vec::new(),
            host_cause: None,
        }))
    }
}

/// An error with a stable code, a place in the source and, often, a hint.
///
/// ```
/// let text = "name | uper";
/// let error = cdl_expr::Expression::parse(text)?.compile().unwrap_err();
/// assert_eq!(error.code(), "expression.unknown_name");
/// assert_eq!(&text[error.span().range()], "uper");
/// assert_eq!(
///     error.to_string(),
///     "no filter named `uper` at line 1, column 8; did you mean `upper`?",
/// );
/// # Ok::<(), cdl_expr::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
    location: Location,
    included_from: Vec<Location>,
    host_cause: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    /// The kind, to match on.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The kind's stable code, such as `syntax.expression`.
    pub fn code(&self) -> &'static str {
        self.0.kind.code()
    }

    /// Where the fault starts, in the text that [`location`](Self::location) names.
    pub fn place(&self) -> Place {
        self.0.location.place()
    }

    /// The bytes at fault, in the text that [`location`](Self::location) names.
    pub fn span(&self) -> Span {
        self.0.location.span
    }

    /// What is wrong, without the place or the hint.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What to do about it.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// The text at fault, with its name, line and column.
    pub fn location(&self) -> &Location {
        &self.0.location
    }

    /// The include tags that lead to the location, innermost first.
    pub fn included_from(&self) -> &[Location] {
        &self.0.included_from
    }

    /// Whether a host's own filter or lazy binding failed, as a lookup does when it times out. The
    /// same data may then pass another time. [`source`](std::error::Error::source) gives its error.
    ///
    /// It is false for an input or argument that the filter does not take, which is bad data.
    pub fn is_host_failure(&self) -> bool {
        matches!(self.0.kind, ErrorKind::HostFilter | ErrorKind::HostBinding)
    }

    /// The error that the host's own code gave, to downcast.
    pub fn cause(&self) -> Option<&(dyn std::error::Error + Send + Sync + 'static)> {
        self.0.host_cause.as_deref()
    }

    pub(crate) fn caused_by_host(mut self, cause: HostError) -> Self {
        self.0.host_cause = Some(cause.into());
        self
    }

    pub(crate) fn at(mut self, span: impl Into<Span>) -> Self {
        self.0.location.span = span.into();
        self
    }

    pub(crate) fn with_hint(self, hint: impl Into<String>) -> Self {
        self.with_optional_hint(Some(hint))
    }

    pub(crate) fn with_optional_hint(mut self, hint: Option<impl Into<String>>) -> Self {
        self.0.hint = hint.map(Into::into).or(self.0.hint.take());
        self
    }

    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// Names the text of the outermost span, unless that is known already.
    pub(crate) fn within(mut self, source: &Arc<SourceText>) -> Self {
        let details = &mut *self.0;
        let outermost = details
            .included_from
            .last_mut()
            .unwrap_or(&mut details.location);
        outermost.source.get_or_insert_with(|| Arc::clone(source));
        self
    }

    /// Carries an error out of an included template, to the tag at `span`.
    pub(crate) fn included(mut self, span: Span) -> Self {
        self.0.included_from.push(Location { source: None, span });
        self
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.0.host_cause.as_deref()?)
    }
}

// A host's cause is only ever read, so it need not cost the error these two.
impl UnwindSafe for Error {}
impl RefUnwindSafe for Error {}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for Details {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}", self.message, self.location)?;
        for location in &self.included_from {
            write!(f, ", included from {location}")?;
        }
        self.hint
            .as_ref()
            .map_or(Ok(()), |hint| write!(f, "; {hint}"))
    }
}

/// Every error that a check or a validation found: at least one. It displays one to a line.
///
/// It dereferences to a slice. `code` and its neighbours describe the first error.
#[derive(Debug, Clone)]
pub struct Errors<E = Error>(pub(crate) Vec<E>);

impl<E> Errors<E> {
    /// Gives `value` if there are no errors.
    pub(crate) fn or<T>(self, value: T) -> Result<T, Self> {
        if self.0.is_empty() {
            Ok(value)
        } else {
            Err(self)
        }
    }
}

/// Gives `Errors<$error>` the methods that every error has.
macro_rules! describe_first {
    ($error:ty, $place:ty) => {
        impl Errors<$error> {
            /// The first error's kind.
            pub fn kind(&self) -> ErrorKind {
                self[0].kind()
            }

            /// The first error's code.
            pub fn code(&self) -> &'static str {
                self[0].code()
            }

            /// The first error's place.
            pub fn place(&self) -> $place {
                self[0].place()
            }

            /// The first error's message.
            pub fn message(&self) -> &str {
                self[0].message()
            }

            /// The first error's hint.
            pub fn hint(&self) -> Option<&str> {
                self[0].hint()
            }
        }
    };
}
pub(crate) use describe_first;

describe_first!(Error, Place);

impl<E> From<E> for Errors<E> {
    fn from(error: E) -> Self {
        Self(vec![error])
    }
}

impl<E> Deref for Errors<E> {
    type Target = [E];

    fn deref(&self) -> &[E] {
        &self.0
    }
}

impl<E> IntoIterator for Errors<E> {
    type Item = E;
    type IntoIter = std::vec::IntoIter<E>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<E: fmt::Display> fmt::Display for Errors<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> = self.iter().map(E::to_string).collect();
        f.write_str(&lines.join("\n"))
    }
}

impl<E: std::error::Error> std::error::Error for Errors<E> {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.first()?.source()
    }
}

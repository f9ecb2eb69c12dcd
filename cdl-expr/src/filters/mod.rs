//! Filters: what each takes and gives, how it is documented, and the code that runs it.

mod call;
mod case;
mod collections;
mod conversion;
mod each_item;
mod host;
mod numbers;
mod regex;
mod text;
mod time;
mod zone;

use std::fmt;
use std::sync::Arc;

pub(crate) use call::{Call, CallSite};
pub(crate) use each_item::Question;
pub use host::{Data, FilterArgument, FilterFunction, FilterOutput};

use crate::error::{Error, ErrorKind, Result};
use crate::kinds::Kinds;
use crate::{Value, type_errors};

static GROUPS: [(&str, &[Builtin]); 7] = [
    ("Text", text::FILTERS),
    ("Regular expressions", regex::FILTERS),
    ("Lists and maps", collections::FILTERS),
    ("For each item", each_item::FILTERS),
    ("Numbers", numbers::FILTERS),
    ("Conversion", conversion::FILTERS),
    ("Time", time::FILTERS),
];

/// A filter, as an editor or a reference page describes it.
///
/// ```
/// let slice = cdl_expr::Environment::new().filter("slice").unwrap();
/// assert_eq!(slice.signature(), "string/list | slice(start: int[, end: int])");
/// ```
#[derive(Clone)]
pub struct Filter(Definition);

#[derive(Clone)]
enum Definition {
    Builtin {
        group: &'static str,
        builtin: &'static Builtin,
    },
    Host(Arc<host::HostFilter>),
}

/// An expression that shows a filter at work, with its value as JSON or its error's code.
pub type Example = (&'static str, Result<&'static str, &'static str>);

struct Builtin {
    name: &'static str,
    /// Null gives null without a call, unless it is among these.
    input: Kinds,
    parameters: &'static [Parameter],
    gives: ResultType,
    description: &'static str,
    examples: &'static [Example],
    run: fn(&mut Call<'_, '_>) -> Result<Value>,
}

#[derive(Clone, Copy)]
pub(crate) struct Parameter {
    pub(crate) name: &'static str,
    pub(crate) kinds: Kinds,
    optional: bool,
    language: Option<ArgumentSyntax>,
}

impl Parameter {
    const fn required(name: &'static str, kinds: Kinds) -> Self {
        Self {
            name,
            kinds,
            optional: false,
            language: None,
        }
    }

    const fn optional(name: &'static str, kinds: Kinds) -> Self {
        Self {
            optional: true,
            ..Self::required(name, kinds)
        }
    }

    const fn pattern(language: ArgumentSyntax) -> Self {
        Self::required("pattern", Kinds::STRING).written_in(language)
    }

    const fn written_in(self, language: ArgumentSyntax) -> Self {
        Self {
            language: Some(language),
            ..self
        }
    }

    pub(crate) fn role(&self) -> String {
        format!("its argument `{}`", self.name)
    }
}

/// The language of an argument that is checked at compile time when it is a literal.
#[derive(Clone, Copy)]
enum ArgumentSyntax {
    Regex,
    TimeToWrite,
    TimeToRead,
    NumberMark,
    Places,
    Zone,
    /// An expression that reads `it`.
    EachItem(Question),
}

/// How a check finds the type of a filter's result, and what it asks of the input's items.
#[derive(Clone, Copy)]
pub(crate) enum ResultType {
    Kinds(Kinds),
    Strings,
    /// The input's own type.
    Same,
    /// One item of the input, or null.
    Item,
    Contains,
    Default,
    Extreme,
    Filtered,
    Flattened,
    Joined,
    Mapped,
    Plucked,
    Rounded,
    Selected,
    Sorted,
    SortedBy,
    Sum,
    Values,
}

impl ResultType {
    /// Whether the result holds the input's items as they are.
    pub(crate) fn keeps_items(self) -> bool {
        matches!(
            self,
            Self::Same
                | Self::Default
                | Self::Filtered
                | Self::Selected
                | Self::Sorted
                | Self::SortedBy
        )
    }
}

impl Filter {
    pub(crate) fn builtins() -> impl Iterator<Item = Self> {
        GROUPS.iter().flat_map(|&(group, filters)| {
            filters
                .iter()
                .map(move |builtin| Self(Definition::Builtin { group, builtin }))
        })
    }

    /// The name after the `|`.
    pub fn name(&self) -> &str {
        match &self.0 {
            Definition::Builtin { builtin, .. } => builtin.name,
            Definition::Host(host) => &host.name,
        }
    }

    /// The heading of a built-in filter, such as `Text`; `None` for a host's.
    pub fn group(&self) -> Option<&'static str> {
        match &self.0 {
            Definition::Builtin { group, .. } => Some(group),
            Definition::Host(_) => None,
        }
    }

    /// What the filter does, in Markdown.
    pub fn description(&self) -> &str {
        match &self.0 {
            Definition::Builtin { builtin, .. } => builtin.description,
            Definition::Host(host) => &host.description,
        }
    }

    /// Examples that need no bindings. A host's filter has none.
    pub fn examples(&self) -> &'static [Example] {
        match &self.0 {
            Definition::Builtin { builtin, .. } => builtin.examples,
            Definition::Host(_) => &[],
        }
    }

    /// Whether its argument is evaluated for each item of the input, with `it` bound to the item.
    pub fn binds_it(&self) -> bool {
        self.question().is_some()
    }

    /// The types of the input and of the arguments, in the shape of a call.
    pub fn signature(&self) -> String {
        let mut list = String::new();
        for Parameter {
            name,
            kinds,
            optional,
            ..
        } in self.parameters()
        {
            let parameter = format!(
                "{}{name}: {}",
                if list.is_empty() { "" } else { ", " },
                self.question()
                    .map_or_else(|| kinds.brief(), |_| "expression".into())
            );
            list += &if *optional {
                format!("[{parameter}]")
            } else {
                parameter
            };
        }
        let call = format!("{} | {}", self.input().brief(), self.name());
        if list.is_empty() {
            call
        } else {
            format!("{call}({list})")
        }
    }

    #[inline]
    pub(crate) fn input(&self) -> Kinds {
        match &self.0 {
            Definition::Builtin { builtin, .. } => builtin.input,
            Definition::Host(host) => host.input,
        }
    }

    #[inline]
    pub(crate) fn parameters(&self) -> &[Parameter] {
        match &self.0 {
            Definition::Builtin { builtin, .. } => builtin.parameters,
            Definition::Host(host) => &host.parameters,
        }
    }

    pub(crate) fn gives(&self) -> ResultType {
        match &self.0 {
            Definition::Builtin { builtin, .. } => builtin.gives,
            Definition::Host(host) => ResultType::Kinds(host.output),
        }
    }

    /// Whether the first argument is a regular expression.
    pub(crate) fn takes_regex(&self) -> bool {
        let first = self.parameters().first();
        first.is_some_and(|first| matches!(first.language, Some(ArgumentSyntax::Regex)))
    }

    /// What the filter asks of each item, if its argument is evaluated for each.
    pub(crate) fn question(&self) -> Option<Question> {
        match self.parameters().first()?.language? {
            ArgumentSyntax::EachItem(question) => Some(question),
            _ => None,
        }
    }

    /// Refuses a literal with which no call could succeed. `earlier` is the literal before it.
    pub(crate) fn check_literal(
        &self,
        position: usize,
        literal: &Value,
        earlier: Option<&Value>,
    ) -> Result<()> {
        let Some(parameter) = self.parameters().get(position) else {
            return Ok(());
        };
        let kinds = Kinds::of(literal);
        if !kinds.meets(parameter.kinds) {
            return Err(type_errors::filter(
                self.name(),
                &parameter.role(),
                parameter.kinds,
                kinds,
            ));
        }
        let text = literal.as_str().unwrap_or_default();
        match parameter.language {
            Some(ArgumentSyntax::TimeToWrite) => time::check_pattern_to_write(text),
            Some(ArgumentSyntax::TimeToRead) => time::check_pattern_to_read(text),
            Some(ArgumentSyntax::NumberMark) => match earlier.and_then(Value::as_str) {
                Some(decimal_mark) => numbers::marks(decimal_mark, Some(text)).map(drop),
                None => numbers::marks(text, None).map(drop),
            },
            Some(ArgumentSyntax::Places) => numbers::places(literal).map(drop),
            Some(ArgumentSyntax::Zone) => zone::find(text).map(drop),
            Some(ArgumentSyntax::Regex | ArgumentSyntax::EachItem(_)) | None => Ok(()),
        }
    }

    pub(crate) fn takes(&self, count: usize) -> bool {
        self.parameters()
            .get(count..)
            .is_some_and(|left_out| left_out.iter().all(|parameter| parameter.optional))
    }

    pub(crate) fn wrong_count(&self, count: usize) -> Error {
        let arguments = if count == 1 { "argument" } else { "arguments" };
        ErrorKind::Type
            .error(format!(
                "`{}` does not take {count} {arguments}",
                self.name()
            ))
            .with_hint(format!("its form is `{}`", self.signature()))
    }
}

impl fmt::Debug for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Filter").field(&self.signature()).finish()
    }
}

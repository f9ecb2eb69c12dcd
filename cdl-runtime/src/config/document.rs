//! The TOML of a `cdl.toml`: its values with their places, and `$env` in them.

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cdl_eval::{Context, Timestamp};
use cdl_expr::{Map, Number, Value};
use cdl_syntax::Span;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Error, ErrorKind};

pub(super) type Env = Arc<dyn Fn(&str) -> Option<String> + Send + Sync>;

#[derive(Clone)]
pub(super) struct Document {
    pub(super) path: PathBuf,
    pub(super) text: Arc<str>,
    pub(super) env: Env,
}

/// A string as it was written, and where.
#[derive(Clone)]
pub(super) struct Text {
    pub(super) text: String,
    pub(super) bytes: Range<usize>,
}

impl Document {
    pub(super) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    pub(super) fn parse(&self) -> Result<Spanned<DeValue<'_>>, Error> {
        // The parser's own error would display the line, so it is not kept as the source.
        let table = DeTable::parse(&self.text).map_err(|error| {
            let message = format!("this is not TOML: {}", error.message());
            self.error(ErrorKind::Syntax, &error.span().unwrap_or(0..0), message)
        })?;
        Ok(Spanned::new(0..0, DeValue::Table(table.into_inner())))
    }

    pub(super) fn error(
        &self,
        kind: ErrorKind,
        bytes: &Range<usize>,
        message: impl Into<String>,
    ) -> Error {
        let before = &self.text[..self.text.floor_char_boundary(bytes.start)];
        let line = before.rsplit('\n').next().unwrap_or_default();
        Error::new(kind, &self.path, message).at(Span {
            start: bytes.start,
            end: bytes.end,
            line: before.matches('\n').count() + 1,
            column: line.trim_start_matches('\u{feff}').chars().count() + 1,
        })
    }

    /// `context` with those of the variables that are set.
    fn supply<'a>(&self, context: Context, names: impl Iterator<Item = &'a str>) -> Context {
        names.fold(context, |context, name| match (self.env)(name) {
            Some(value) => context.with_env(name, &value),
            None => context,
        })
    }

    /// The text with each `$env.NAME` replaced.
    pub(super) fn expand(&self, Text { text, bytes }: &Text) -> Result<String, Error> {
        let names = || Context::env_names(text);
        let context = self.supply(Context::at(Timestamp::UNIX_EPOCH), names());
        context.expand(text).map_err(|_| {
            let name = names().find(|name| (self.env)(name).is_none());
            let name = name.unwrap_or_default();
            let message = format!("`$env.{name}` has no value");
            self.error(ErrorKind::MissingValue, bytes, message)
                .with_hint(&*format!("set the environment variable {name}"))
        })
    }
}

/// A key and its value. No error quotes the value, which may be a credential.
#[derive(Clone)]
pub(super) struct Entry<'a> {
    document: &'a Document,
    pub(super) key: &'a str,
    key_bytes: Range<usize>,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Entry<'a> {
    pub(super) fn root(document: &'a Document, value: &'a Spanned<DeValue<'a>>) -> Self {
        Entry {
            document,
            key: "",
            key_bytes: 0..0,
            value,
        }
    }

    pub(super) fn name(&self) -> Text {
        Text {
            text: self.key.to_owned(),
            bytes: self.key_bytes.clone(),
        }
    }

    pub(super) fn bytes(&self) -> Range<usize> {
        self.value.span()
    }

    pub(super) fn wrong(&self, cause: impl Display) -> Error {
        let message = format!("wrong {}: {cause}", shown(self.key));
        self.document
            .error(ErrorKind::Value, &self.bytes(), message)
    }

    pub(super) fn unknown<'k>(&self, known: impl IntoIterator<Item = &'k str>) -> Error {
        let message = format!("unknown key {}", shown(self.key));
        self.document
            .error(ErrorKind::UnknownKey, &self.key_bytes, message)
            .suggesting(self.key, known)
    }

    fn expected(&self, what: &str) -> Error {
        self.wrong(format_args!("expected {what}"))
    }

    /// The entries of a table, in the order of the text.
    pub(super) fn table(&self) -> Result<Vec<Entry<'a>>, Error> {
        let table = self.value.get_ref().as_table();
        let entry = |(key, value): (&'a Spanned<std::borrow::Cow<'a, str>>, _)| Entry {
            document: self.document,
            key: key.get_ref(),
            key_bytes: key.span(),
            value,
        };
        let table = table.ok_or_else(|| self.expected("a table"))?;
        let mut entries: Vec<_> = table.iter().map(entry).collect();
        entries.sort_by_key(|entry| entry.key_bytes.start);
        Ok(entries)
    }

    /// The items of a list, each under this key.
    pub(super) fn items(&self) -> Option<Vec<Entry<'a>>> {
        let item = |value| Entry {
            value,
            ..self.clone()
        };
        Some(self.value.get_ref().as_array()?.iter().map(item).collect())
    }

    pub(super) fn text(&self) -> Result<Text, Error> {
        let text = self.value.get_ref().as_str();
        Ok(self.spelt(text.ok_or_else(|| self.expected("a string"))?.to_owned()))
    }

    fn spelt(&self, text: String) -> Text {
        let bytes = self.bytes();
        Text { text, bytes }
    }

    /// A list of at least one string.
    pub(super) fn texts(&self) -> Result<Vec<Text>, Error> {
        let items = self.items().filter(|items| !items.is_empty());
        let items = items.ok_or_else(|| self.expected("a list of one or more strings"))?;
        items.iter().map(Entry::text).collect()
    }

    /// A string, a number or a bool, as a flag would spell it.
    pub(super) fn scalar(&self) -> Result<Text, Error> {
        match self.tree()? {
            Value::String(text) => Ok(self.spelt(text.to_string())),
            value @ (Value::Number(_) | Value::Bool(_)) => Ok(self.spelt(value.to_json())),
            _ => Err(self.expected("a string, a number, `true` or `false`")),
        }
    }

    /// A table of such values.
    pub(super) fn scalars(&self) -> Result<Vec<(String, Text)>, Error> {
        let pair = |entry: &Entry| Ok((entry.key.to_owned(), entry.scalar()?));
        self.table()?.iter().map(pair).collect()
    }

    pub(super) fn flag(&self) -> Result<bool, Error> {
        let flag = self.value.get_ref().as_bool();
        flag.ok_or_else(|| self.expected("`true` or `false`"))
    }

    pub(super) fn count(&self) -> Result<std::num::NonZeroUsize, Error> {
        let count = (self.tree()?.as_i64()).and_then(|count| usize::try_from(count).ok());
        (count.and_then(std::num::NonZeroUsize::new))
            .ok_or_else(|| self.expected("a whole number above zero"))
    }

    /// Any value. A date becomes its text. The parser has limited the depth.
    pub(super) fn tree(&self) -> Result<Value, Error> {
        Ok(match self.value.get_ref() {
            DeValue::String(text) => Value::from(&**text),
            DeValue::Boolean(flag) => Value::from(*flag),
            DeValue::Datetime(time) => Value::from(time.to_string()),
            DeValue::Integer(int) => i64::from_str_radix(int.as_str(), int.radix())
                .map(Value::from)
                .map_err(|_| self.wrong("the number is too large"))?,
            DeValue::Float(float) => (float.as_str().trim_start_matches('+').parse::<Number>())
                .map(Value::from)
                .map_err(|_| self.expected("a finite number"))?,
            DeValue::Array(_) => {
                let items = self.items().unwrap_or_default();
                Value::List(items.iter().map(Entry::tree).collect::<Result<_, _>>()?)
            }
            DeValue::Table(_) => {
                let member = |entry: &Entry<'a>| Ok((entry.key, entry.tree()?));
                let members = self.table()?;
                Value::from(members.iter().map(member).collect::<Result<Map, Error>>()?)
            }
        })
    }
}

/// Whether a word could be the name of a sink, and so is no path or URL.
pub(super) fn is_name(word: &str) -> bool {
    word.starts_with(char::is_alphanumeric)
        && word
            .chars()
            .all(|c| c.is_alphanumeric() || "_-".contains(c))
}

/// A name in quotes. What is no name may be a URL or a header in the wrong place.
pub(super) fn shown(name: &str) -> String {
    if is_name(name) {
        cdl_expr::quote(name)
    } else {
        "`…`".to_owned()
    }
}

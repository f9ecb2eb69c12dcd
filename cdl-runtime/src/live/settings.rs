//! Reads the lines of a `source` block.

use std::fmt::Display;
use std::time::Duration;

use cdl_eval::{Context, Plan};
use cdl_syntax::Span;

use super::Error;

/// A capture's source settings, with `$env` filled in. No `Debug`: they hold credentials.
pub(super) struct Settings {
    pub(super) kind: String,
    span: Span,
    pub(super) lines: Vec<Setting>,
}

pub(super) struct Setting {
    pub(super) name: String,
    pub(super) value: String,
    span: Span,
}

impl Settings {
    pub(super) fn of(plan: &Plan, context: &Context) -> Result<Settings, Error> {
        let Some(source) = plan.source() else {
            return Err(Error::setting(None, "the capture has no `source` to run")
                .with_hint("add a `source` block, or name the snapshots to apply"));
        };
        let mut warnings = plan.warnings().iter();
        if let Some(unknown) = warnings.find(|w| {
            matches!(
                w.code(),
                "capture.unknown_source" | "capture.unknown_setting"
            )
        }) {
            return Err(
                Error::setting(Some(unknown.span()), unknown.message()).with_hint(unknown.hint())
            );
        }
        let lines = source.settings.iter().map(|line| {
            let value = context.expand(&line.text)?.trim().to_owned();
            let setting = Setting {
                name: line.name.as_str().to_owned(),
                value,
                span: line.span,
            };
            if setting.value.is_empty() {
                Err(setting.wrong("it is empty"))
            } else {
                Ok(setting)
            }
        });
        Ok(Settings {
            kind: source.kind.as_str().to_owned(),
            span: source.kind.span,
            lines: lines.collect::<Result<_, _>>()?,
        })
    }

    pub(super) fn get(&self, name: &str) -> Option<&Setting> {
        self.lines.iter().find(|setting| setting.name == name)
    }

    /// The setting that this kind of source cannot do without.
    pub(super) fn require(&self, name: &str, example: &str) -> Result<&Setting, Error> {
        self.get(name).ok_or_else(|| {
            self.wrong(format!("needs a `{name}`"))
                .with_hint(&*format!("add a line such as `{name} {example}`"))
        })
    }

    pub(super) fn read<T, E: Display>(
        &self,
        name: &str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>, Error> {
        self.get(name)
            .map(|setting| setting.read(parse))
            .transpose()
    }

    pub(super) fn duration(&self, name: &str) -> Result<Option<Duration>, Error> {
        self.read(name, |text| {
            let duration = text
                .parse::<cdl_time::Duration>()
                .ok()
                .and_then(|d| Duration::try_from(d).ok());
            duration
                .filter(|d| !d.is_zero())
                .ok_or("expected a duration above zero, such as `30s` or `5m`")
        })
    }

    /// A fault of the block as a whole.
    pub(super) fn wrong(&self, fault: impl Display) -> Error {
        Error::setting(Some(self.span), format!("`source {}` {fault}", self.kind))
    }
}

impl Setting {
    pub(super) fn read<T, E: Display>(
        &self,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<T, Error> {
        parse(&self.value).map_err(|cause| self.wrong(cause))
    }

    /// `cause` must not quote the value.
    pub(super) fn wrong(&self, cause: impl Display) -> Error {
        Error::setting(
            Some(self.span),
            format!("wrong `{}` setting: {cause}", self.name),
        )
    }
}

/// The first word of a value, and the rest.
#[cfg(any(feature = "http", feature = "webhook"))]
pub(super) fn first_word(text: &str) -> (&str, &str) {
    text.split_once([' ', '\t'])
        .map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

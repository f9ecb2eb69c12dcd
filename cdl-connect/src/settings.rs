//! Reads the lines of a `source` block.

use std::fmt::{self, Display};
use std::time::Duration;

use cdl_eval::{Context, Plan, SETTINGS, Secret, SettingInfo, check_settings, env_references};
use cdl_syntax::{Diagnostic, Span, Spanned, ast};
use cdl_time::Timestamp;

use crate::credentials::shown_names;
use crate::{Error, ErrorKind};

/// The lines of a `source` block, with `$env` filled in.
///
/// ```
/// use cdl_connect::Settings;
/// use cdl_eval::{Context, Plan, SettingInfo, parse_capture};
///
/// const DEPTH: SettingInfo = SettingInfo::new("depth", "NUMBER", "How far down to look.").by_default("1");
///
/// let plan = Plan::compile(&parse_capture("capture Files\n  source folder\n    depth $env.DEPTH")?)?;
/// let context = Context::at("2026-01-05T10:00:00Z".parse()?).with_env("DEPTH", "3");
/// let settings = Settings::of(&plan, &context, &[DEPTH])?;
/// assert_eq!(settings.value(&DEPTH, str::parse::<u32>)?, 3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Settings {
    kind: String,
    span: Span,
    pub(crate) lines: Vec<Setting>,
    /// There is none while the block is only checked.
    run: Option<(Plan, Context)>,
}

/// One line of a `source` block.
pub struct Setting {
    pub(crate) name: String,
    /// The rest of the line, which may be a credential.
    pub value: String,
    /// The same before `$env` was filled in.
    pub(crate) written: String,
    /// Nothing can be said of the value until `$env` is given.
    awaits_env: bool,
    span: Span,
    /// The `$env` values in it, in order.
    pub(crate) variables: Vec<Variable>,
}

/// A character that no argument and no query can hold.
#[cfg(any(feature = "command", feature = "postgres"))]
pub(crate) const HOLE: char = '\0';

#[derive(Clone)]
pub(crate) struct Variable {
    pub(crate) name: String,
    pub(crate) value: String,
}

impl Settings {
    /// Reads the plan's block, for a source that declares `own`. Any other setting that the plan
    /// does not read is an error, and so is one that is empty or wrongly repeated.
    pub fn of(plan: &Plan, context: &Context, own: &[SettingInfo]) -> Result<Settings, Error> {
        let source = source_of(plan)?;
        let warnings = plan.warnings().iter();
        let passed_over = warnings.filter(|it| {
            matches!(
                it.code(),
                "capture.invalid_setting" | "capture.repeated_setting"
            )
        });
        let is_own = |fault: &&Diagnostic| {
            let lines = source
                .settings
                .iter()
                .filter(|line| line.span.range().contains(&fault.span().start));
            lines
                .into_iter()
                .any(|line| own.iter().any(|it| it.name == line.name.as_str()))
        };
        let faults = check_settings(source, own, true);
        if let Some(fault) = faults
            .iter()
            .chain(passed_over.filter(|it| !is_own(it)))
            .next()
        {
            return Err(refusal(fault));
        }
        let lines = source.settings.iter().map(|line| {
            let value = context.expand(&line.text).map_err(Error::unset)?;
            let mut setting = Setting::new(line, Some(value.trim().to_owned()));
            for (bytes, name) in env_references(&line.text) {
                let value = context.expand(&line.text[bytes]).map_err(Error::unset)?;
                let name = name.to_owned();
                setting.variables.push(Variable { name, value });
            }
            let declared = own.iter().find(|it| it.name == setting.name);
            setting.check_credentials(declared.map_or(Secret::Nothing, |it| it.secret), context)?;
            if setting.value.is_empty() {
                Err(setting.empty())
            } else {
                Ok(setting)
            }
        });
        Ok(Settings {
            run: Some((plan.clone(), context.clone())),
            ..Settings::new(source, lines.collect::<Result<_, _>>()?)
        })
    }

    /// What the source is opened for.
    #[cfg_attr(not(feature = "http"), allow(dead_code))]
    pub(crate) fn run(&self) -> &(Plan, Context) {
        self.run
            .as_ref()
            .expect("only `Settings::of` leads to an open source")
    }

    /// Fills in the `$env` values of a part of a line, or of a file that a line names.
    #[cfg(feature = "http")]
    pub(crate) fn expand(&self, text: &str) -> Result<String, Error> {
        self.run().1.expand(text).map_err(Error::unset)
    }

    fn new(source: &ast::Source, lines: Vec<Setting>) -> Settings {
        Settings {
            kind: source.kind.as_str().to_owned(),
            span: source.kind.span,
            lines,
            run: None,
        }
    }

    /// The declared settings before any `$env` is given, for [`faults`](Self::faults).
    pub(crate) fn as_written(source: &ast::Source, own: &[SettingInfo]) -> Settings {
        let without_env = Context::at(Timestamp::UNIX_EPOCH);
        let is_literal = |text: &str| without_env.expand(text).is_ok();
        let lines = source.settings.iter().filter_map(|line| {
            let (name, text) = (line.name.as_str(), line.text.trim());
            let declared = own.iter().chain(SETTINGS).find(|it| it.name == name)?;
            // Any text will do as a credential, but not as what stands around it.
            let value = match declared.secret {
                _ if is_literal(text) => Some(text.to_owned()),
                Secret::AfterFirstWord => is_literal(first_word(text).0).then(|| text.to_owned()),
                Secret::InUrl => text
                    .split_once("://")
                    .filter(|(scheme, _)| is_literal(scheme))
                    .map(|(scheme, _)| format!("{scheme}://host")),
                _ => None,
            };
            Some(Setting::new(line, value))
        });
        Settings::new(source, lines.collect())
    }

    /// Every line that has this setting and a value.
    pub fn all(&self, setting: &SettingInfo) -> impl Iterator<Item = &Setting> + use<'_> {
        let name = setting.name;
        self.lines
            .iter()
            .filter(move |line| line.name == name && !line.value.is_empty())
    }

    /// The faults of the lines that have no value.
    pub(crate) fn empty_lines(&self) -> impl Iterator<Item = Error> {
        let empty = self
            .lines
            .iter()
            .filter(|line| !line.awaits_env && line.value.is_empty());
        empty.map(Setting::empty)
    }

    /// What `parse` finds wrong with a setting's lines.
    pub(crate) fn faults<T, E: Display>(
        &self,
        setting: &SettingInfo,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Vec<Error> {
        self.all(setting)
            .filter_map(|line| line.read(&parse).err())
            .collect()
    }

    /// The first line that has this setting.
    pub fn get(&self, setting: &SettingInfo) -> Option<&Setting> {
        self.lines.iter().find(|line| line.name == setting.name)
    }

    /// The line of a setting that the source cannot do without.
    pub fn require(&self, setting: &SettingInfo) -> Result<&Setting, Error> {
        self.get(setting).ok_or_else(|| self.lacks(setting))
    }

    /// What `parse` makes of a setting, if it is given. Its error must not quote the value.
    pub fn read<T, E: Display>(
        &self,
        setting: &SettingInfo,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>, Error> {
        self.get(setting).map(|line| line.read(parse)).transpose()
    }

    /// The same for a setting that has a default, or else is required.
    pub fn value<T, E: Display>(
        &self,
        setting: &SettingInfo,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<T, Error> {
        match self.get(setting) {
            Some(line) => line.read(parse),
            None => (setting.default.and_then(|text| parse(text).ok()))
                .ok_or_else(|| self.lacks(setting)),
        }
    }

    fn lacks(&self, SettingInfo { name, form, .. }: &SettingInfo) -> Error {
        self.wrong(format!("needs a `{name}`"))
            .with_hint(&*format!("add the line `{name} {form}`"))
    }

    pub(crate) fn not_built(&self) -> Error {
        self.wrong("is not in this build").with_hint(
            "`api` needs the feature `http`, `message` needs `nats`, and each other kind the one of its name",
        )
    }

    /// Refuses what a [confined](crate::Options::confine) capture may not do.
    pub(crate) fn not_allowed(&self, doing: &str) -> Error {
        self.wrong(format_args!("{doing}, which this host does not allow"))
            .with_hint("a host that trusts the capture leaves `Options::confine` off")
    }

    /// A fault of the block as a whole.
    pub fn wrong(&self, fault: impl Display) -> Error {
        Error::setting(Some(self.span), format!("`source {}` {fault}", self.kind))
    }
}

impl Setting {
    fn new(line: &Spanned<ast::Setting>, value: Option<String>) -> Setting {
        Setting {
            name: line.name.as_str().to_owned(),
            written: line.text.trim().to_owned(),
            awaits_env: value.is_none(),
            value: value.unwrap_or_default(),
            span: line.span,
            variables: Vec::new(),
        }
    }

    /// The value as it was written, with a [`HOLE`] in the place of each of its `variables`.
    #[cfg(any(feature = "command", feature = "postgres"))]
    pub(crate) fn with_holes(&self) -> String {
        let (mut text, mut done) = (String::new(), 0);
        for (bytes, _) in env_references(&self.written) {
            text.push_str(&self.written[done..bytes.start]);
            text.push(HOLE);
            done = bytes.end;
        }
        text + &self.written[done..]
    }

    /// What `parse` makes of the value. Its error must not quote it.
    pub fn read<T, E: Display>(
        &self,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<T, Error> {
        parse(&self.value).map_err(|cause| self.wrong(cause))
    }

    fn check_credentials(&self, secret: Secret, context: &Context) -> Result<(), Error> {
        let value = |name: &str| {
            let variable = self.variables.iter().find(|it| it.name == name);
            variable.map(|it| it.value.clone())
        };
        let mut shown = shown_names(&self.written, secret, value).into_iter();
        shown.find(|name| context.is_credential(name)).map_or(Ok(()), |name| {
            Err(self
                .wrong(format_args!("`$env.{name}` is a credential, and here it could be seen"))
                .of_kind(ErrorKind::Credential)
                .with_hint("if the value is no secret, supply it under a second name, and read that here"))
        })
    }

    fn empty(&self) -> Error {
        self.wrong("it is empty")
    }

    /// A fault of this line. `cause` must not quote the value.
    pub fn wrong(&self, cause: impl Display) -> Error {
        Error::setting(
            Some(self.span),
            format!("wrong `{}` setting: {cause}", self.name),
        )
    }
}

/// Leaves out the values, which may be credentials.
impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Settings")
            .field(&self.kind)
            .field(&self.lines)
            .finish()
    }
}

impl fmt::Debug for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Setting").field(&self.name).finish()
    }
}

pub(crate) fn source_of(plan: &Plan) -> Result<&ast::Source, Error> {
    plan.source().ok_or_else(|| {
        Error::setting(None, "the capture has no `source` to run")
            .with_hint("add a `source` block, or name the snapshots to apply")
    })
}

/// What is only a warning for named files stops a live run.
pub(crate) fn refusal(fault: &Diagnostic) -> Error {
    Error::setting(Some(fault.span()), fault.message()).with_hint(fault.hint())
}

pub(crate) fn duration(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse::<cdl_time::Duration>().ok();
    duration
        .and_then(|duration| Duration::try_from(duration).ok())
        .filter(|duration| !duration.is_zero())
        .ok_or("expected a duration above zero, such as `30s` or `5m`")
}

#[cfg(any(feature = "command", feature = "http", feature = "postgres"))]
pub(crate) fn size(text: &str) -> Result<usize, &'static str> {
    let bytes = cdl_eval::parse_size(text).and_then(|bytes| bytes.try_into().ok());
    bytes.ok_or("expected a size such as `500KB`, `20MB` or `2GB`")
}

/// The first word of a value, and the rest.
pub(crate) fn first_word(text: &str) -> (&str, &str) {
    text.split_once([' ', '\t'])
        .map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

//! What `diff` and `run` share: their flags, opening snapshots, and saying how each one went.

use std::io::{self, Write};
use std::path::Path;
use std::time::SystemTime;

use cdl_connect::source::{supply_credentials, supply_env};
use cdl_eval::{Context, Counts, Plan, Problem, Snapshot, Stamps, Timestamp};
use cdl_runtime::config::Overrides;
use cdl_runtime::counted;
use cdl_syntax::{Capture, Diagnostic};

use crate::capture_file::{self, CaptureFile};
use crate::failure::{Failure, Result};
use crate::flag_hints;
use crate::output::Output;
use crate::report::{self, Report};
use crate::snapshot_file::{self, name};

/// How many held items are listed for one snapshot.
const LISTED_HELD: usize = 10;

#[derive(clap::Args)]
pub(crate) struct Flags {
    /// When the snapshots were taken, such as 2026-01-05T10:00:00Z [default: now]
    #[arg(long, value_name = "TIMESTAMP")]
    pub(crate) at: Option<Timestamp>,
    #[command(flatten)]
    plan: PlanFlags,
    /// Accept a snapshot that is refused only as doubtful, such as one that removes most items
    #[arg(long)]
    pub(crate) force: bool,
    /// How to print events [default: pretty on a terminal, else json]
    #[arg(long, value_name = "FORM")]
    pub(crate) output: Option<Output>,
}

/// The flags that say which capture runs, and with what.
#[derive(clap::Args)]
pub(crate) struct PlanFlags {
    /// Supply $context.NAME
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    context: Vec<(String, String)>,
    /// Override a source setting
    #[arg(long, value_name = "SETTING=VALUE")]
    set: Vec<String>,
    /// Which capture to use, where the file has several
    #[arg(long, value_name = "NAME")]
    capture: Option<String>,
    /// The variables that are credentials in `cdl.toml`.
    #[arg(skip)]
    credentials: Vec<String>,
}

pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

pub(crate) fn assignment(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((name, value)) if !name.is_empty() => Ok((name.to_owned(), value.to_owned())),
        _ => Err("write a name, `=` and a value"),
    }
}

/// The reverse of [`assignment`].
pub(crate) fn assigned((name, value): &(String, String)) -> String {
    format!("{name}={value}")
}

impl Flags {
    /// Whether `--set` gives this setting.
    pub(crate) fn overrides(&self, setting: &str) -> bool {
        self.plan
            .settings()
            .flatten()
            .any(|(name, _)| name == setting)
    }

    pub(crate) fn capture<'a>(&self, file: &'a CaptureFile) -> Result<&'a Capture> {
        self.plan.capture(file)
    }

    /// Puts what `cdl.toml` says before the flags, which so have the last word.
    pub(crate) fn fall_back_on(&mut self, overrides: &Overrides) {
        self.plan.fall_back_on(overrides);
    }

    pub(crate) fn plan(&self, file: &CaptureFile) -> Result<Plan> {
        self.plan.plan(file)
    }

    /// The context for a snapshot that is taken now, or `--at`.
    pub(crate) fn context(&self, plan: &Plan) -> Result<Context> {
        self.plan.context(plan, self.at.map_or_else(now, Ok)?)
    }
}

pub(crate) fn now() -> Result<Timestamp> {
    Timestamp::try_from(SystemTime::now())
        .map_err(|error| Failure::Invalid(format!("the clock is wrong: {error}")))
}

impl PlanFlags {
    /// Takes what a `cdl.toml` says, where the flags do not say otherwise.
    pub(crate) fn fall_back_on(&mut self, overrides: &Overrides) {
        self.credentials.clone_from(&overrides.credentials);
        self.context.splice(..0, overrides.context.clone());
        self.set.splice(..0, overrides.set.iter().map(assigned));
    }

    pub(crate) fn capture<'f>(&self, file: &'f CaptureFile) -> Result<&'f Capture> {
        file.choose(self.capture.as_deref())
    }

    /// Clap would quote a wrong `--set`, and a warning an odd name. Either may hold a secret.
    fn settings(&self) -> impl Iterator<Item = Result<(&str, &str)>> {
        let is_name = |name: &str| {
            !name.is_empty()
                && name
                    .chars()
                    .all(|c| c.is_alphanumeric() || "_-".contains(c))
        };
        self.set.iter().map(move |text| {
            text.split_once('=')
                .filter(|(name, _)| is_name(name))
                .ok_or_else(|| {
                    Failure::Usage("--set takes a setting's name, `=` and a value".into())
                })
        })
    }

    /// Compiles the chosen capture with the overrides, printing its diagnostics.
    pub(crate) fn plan(&self, file: &CaptureFile) -> Result<Plan> {
        let (plan, warnings) = self.compile_with_warnings(file)?;
        report::diagnostics(&file.source, &warnings)?;
        Ok(plan)
    }

    /// The same, but it prints only if there are errors.
    pub(crate) fn compile(&self, file: &CaptureFile) -> Result<Plan> {
        Ok(self.compile_with_warnings(file)?.0)
    }

    fn compile_with_warnings(&self, file: &CaptureFile) -> Result<(Plan, Vec<Diagnostic>)> {
        let mut capture = file.choose(self.capture.as_deref())?.clone();
        for setting in self.settings() {
            let (name, value) = setting?;
            capture.set(name, value);
        }
        match capture_file::compile(&capture) {
            (Some(plan), warnings) => Ok((plan, warnings)),
            (None, found) => {
                report::diagnostics(&file.source, &found)?;
                Err(Failure::Reported)
            }
        }
    }

    pub(crate) fn context(&self, plan: &Plan, occurred: Timestamp) -> Result<Context> {
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        let mut context = Context::at(occurred).with_threads(threads);
        for (name, value) in &self.context {
            if ["occurred", "capture", "key"].contains(&name.as_str()) {
                return Err(Failure::Usage(format!(
                    "$context.{name} is built in, so --context cannot set it"
                )));
            }
            context = context.with_value(name, value.as_str());
        }
        let context = supply_credentials(context, &self.credentials, variable);
        Ok(supply_env(plan, context, variable))
    }
}

/// Opens a snapshot's file, or standard input for `-`.
pub(crate) fn open(path: &Path) -> Result<Snapshot<'static>> {
    snapshot_file::open(path).map_err(|error| Failure::file("read", path, error))
}

fn describe(path: &Path, problem: &Problem) -> String {
    let Problem {
        place,
        key,
        message,
        ..
    } = problem;
    let item = key
        .as_deref()
        .map(|key| format!("item {}: ", cdl_expr::quote(key)));
    let (line, column, item) = (place.line, place.column, item.unwrap_or_default());
    format!("{}:{line}:{column}: {item}{message}", name(path))
}

/// Prints why a snapshot was not taken.
pub(crate) fn refused(path: &Path, error: &cdl_eval::Error) -> Failure {
    let mut message = match (error.is_refusal(), error.place()) {
        (false, _) => String::new(),
        (true, Some(place)) => format!("refused {}:{}:{}: ", name(path), place.line, place.column),
        (true, None) => format!("refused {}: ", name(path)),
    };
    message.push_str(error.message());
    for problem in error.problems() {
        message = format!("{message}\n{}", describe(path, problem));
    }
    Report::error(&message)
        .code(error.code())
        .hint(flag_hints::of_eval(error).as_deref())
        .print();
    Failure::Reported
}

pub(crate) fn list_held(path: &Path, held: &[Problem]) {
    for problem in held.iter().take(LISTED_HELD) {
        Report::warning(&format!("held {}", describe(path, problem)))
            .code("snapshot.invalid_item")
            .print();
    }
}

pub(crate) fn offer_omit(stamps: Option<&Stamps>) {
    if let Some(stamps) = stamps {
        let (message, hint) = (stamps.to_string(), stamps.hint());
        Report::warning(&message)
            .code(stamps.code())
            .hint(Some(&hint))
            .print();
    }
}

/// Prints the held items and the one line that ends a snapshot.
pub(crate) fn summarize(path: &Path, counts: Counts, events: u64, held: &[Problem]) {
    list_held(path, held);
    let events = counted(events, "event");
    let mut line = format!("{}: {counts}, {events}", name(path));
    for (count, remark) in [
        (held.len() as u64, "held"),
        (counts.spared, "missing but kept, since an item has no key"),
        (
            counts.uncompared,
            "not compared, since the capture fails on the old value",
        ),
        (counts.stale, "older than what is known"),
        (counts.ignored, "ignored"),
    ] {
        if count > 0 {
            line += &format!(" ({count} {remark})");
        }
    }
    // There is nowhere left to say that standard error is closed.
    let _ = writeln!(io::stderr(), "{}", report::escape(&line));
}

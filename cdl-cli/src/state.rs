//! What the commands on a state share.

use std::path::{Path, PathBuf};

use cdl_runtime::config::{Config, state_beside};
use cdl_runtime::postgres::Database;
use cdl_runtime::{Error, ErrorKind, Location, Log, Plan};
use clap::builder::{PathBufValueParser, TypedValueParser};

use crate::capture_file::CaptureFile;
use crate::failure::{Failure, Result};
use crate::flag_hints;
use crate::report::Report;
use crate::source_file::is_standard_input;

#[derive(clap::Args)]
pub(crate) struct StateArg {
    /// A state file that `cdl run` made, or a postgres:// URL
    #[arg(value_name = "STATE")]
    state: PathBuf,
    #[command(flatten)]
    which: Which,
}

/// Which of a database's states is meant.
#[derive(clap::Args)]
pub(crate) struct Which {
    /// The capture, where STATE is a database
    #[arg(long, value_name = "NAME")]
    pub(crate) capture: Option<String>,
    /// One shard of a capture that has several, from 0
    #[arg(long, value_name = "N", requires = "capture")]
    pub(crate) shard: Option<u32>,
}

/// A state, and its log.
pub(crate) struct Opened {
    pub(crate) location: Location,
    pub(crate) log: Log,
}

impl StateArg {
    /// The state, or each of its shards.
    pub(crate) fn all(&self) -> Result<Vec<Opened>> {
        let all = self.which.of_one_capture(&self.state)?;
        all.into_iter().map(Opened::new).collect()
    }

    pub(crate) fn one(&self) -> Result<Opened> {
        Opened::new(only(self.which.of_one_capture(&self.state)?)?)
    }
}

impl Which {
    /// The file, or those of the database's states that the flags leave. There is at least one.
    pub(crate) fn find(&self, state: &Path) -> Result<Vec<Location>> {
        let Some(database) = database(state)? else {
            self.check_file(state)?;
            return Ok(vec![state.into()]);
        };
        let mut places = database.places().map_err(|it| failed(None, &it))?;
        let mut names: Vec<_> = places.iter().map(|it| it.capture().to_owned()).collect();
        names.dedup();
        places.retain(|it| {
            self.capture
                .as_ref()
                .is_none_or(|name| it.capture() == name)
        });
        let count = places.len();
        places.retain(|it| {
            self.shard
                .is_none_or(|shard| it.shard().unwrap_or(0) == shard)
        });
        let hint = match (&places[..], count) {
            ([_, ..], _) => return Ok(places.into_iter().map(Location::from).collect()),
            _ if names.is_empty() => "it has none yet; a capture's first run makes one".to_owned(),
            (_, 0) => format!("its captures are {}", names.join(", ")),
            _ => format!("the capture's shards go from 0 to {}", count - 1),
        };
        let message = format!("{database} has no such state");
        Err(failed(None, &Error::new(ErrorKind::Missing, message, hint)))
    }

    pub(crate) fn of_one_capture(&self, state: &Path) -> Result<Vec<Location>> {
        if self.capture.is_none() && database(state)?.is_some() {
            let message = "a database may keep many states; name one with --capture";
            return Err(Failure::Usage(message.into()));
        }
        self.find(state)
    }

    fn check_file(&self, path: &Path) -> Result {
        if self.shard.is_some() {
            return Err(Failure::Usage("a state file has no shards".into()));
        }
        let Some(name) = &self.capture else {
            return Ok(());
        };
        let file = Opened::new(path.into())?;
        match file.report(file.log.status())?.capture {
            Some(own) if own != *name => Err(Failure::Invalid(format!(
                "{} is the state of `{own}`, not of `{name}`",
                path.display()
            ))),
            _ => Ok(()),
        }
    }
}

impl Opened {
    pub(crate) fn new(location: Location) -> Result<Opened> {
        let log = report(&location, location.log())?;
        Ok(Opened { location, log })
    }

    pub(crate) fn report<T>(&self, result: Result<T, Error>) -> Result<T> {
        report(&self.location, result)
    }
}

pub(crate) fn only(mut shards: Vec<Location>) -> Result<Location> {
    match shards.len() {
        1 => Ok(shards.remove(0)),
        count => Err(Failure::Usage(format!(
            "the capture has {count} shards; name one with --shard"
        ))),
    }
}

/// Parses a file's name where `--state` may have been left out. Messages and the state quote it.
pub(crate) fn no_database() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| {
        let text = path.to_string_lossy();
        match text.contains("://") && Database::is_url(&text) {
            true => Err("expected a file; the URL of a state goes after --state"),
            false => Ok(path),
        }
    })
}

fn database(state: &Path) -> Result<Option<Database>> {
    let text = state.to_string_lossy();
    let parsed = Database::is_url(&text).then(|| Database::new(&text));
    parsed.transpose().map_err(|error| failed(None, &error))
}

/// The state file, or the capture's place in the database, which need not exist yet.
pub(crate) fn named(state: &Path, capture: &str) -> Result<Location> {
    Ok(database(state)?.map_or_else(|| state.into(), |it| it.place(capture).into()))
}

/// Where a run of `plan`, from the file at `path`, keeps its state: as `flag` says, or else a
/// `config` that covers it, or else beside that file.
pub(crate) fn of_run(
    flag: Option<&Path>,
    config: Option<&Config>,
    (path, file): (&Path, &CaptureFile),
    plan: &Plan,
) -> Result<Location> {
    if let Some(state) = flag {
        return named(state, plan.name());
    }
    let mut configured = config
        .map(|it| it.states_of(plan.name()))
        .unwrap_or_default();
    match configured.len() {
        0 if is_standard_input(path) => Err(Failure::Usage(
            "a capture from standard input needs --state".into(),
        )),
        0 => Ok(state_beside(path, plan.name(), file.document.captures.len()).into()),
        1 => Ok(configured.remove(0)),
        count => Err(Failure::Usage(format!(
            "the capture has {count} shards, which only `cdl serve` runs"
        ))),
    }
}

pub(crate) fn report<T>(state: &Location, result: Result<T, Error>) -> Result<T> {
    result.map_err(|error| failed(Some(state), &error))
}

/// Prints an error from a state, or from one of its sinks.
pub(crate) fn failed(state: Option<&Location>, error: &Error) -> Failure {
    let is_in_state = matches!(error.kind(), ErrorKind::Damaged | ErrorKind::Storage)
        || error
            .eval()
            .is_some_and(|error| error.code().starts_with("state."));
    let place = state.filter(|_| is_in_state).map(|it| format!("{it}: "));
    let hint = error
        .eval()
        .map_or_else(|| error.hint().map(str::to_owned), flag_hints::of_eval);
    Report::error(&format!("{}{}", place.unwrap_or_default(), error.message()))
        .code(error.code())
        .hint(hint.as_deref())
        .print();
    Failure::Reported
}

/// A `cdl` command on this state, ready to paste into a shell.
pub(crate) fn command(name: &str, state: &Location, rest: &[&str]) -> String {
    let state = state.arguments();
    let words = ["cdl", name]
        .into_iter()
        .chain(state.iter().map(String::as_str));
    shlex::Quoter::new()
        .allow_nul(true)
        .join(words.chain(rest.iter().copied()))
        .expect("only a NUL cannot be quoted")
}

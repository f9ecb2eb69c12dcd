//! Finding and compiling the captures that a `cdl.toml` lists.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;
use std::{fmt, fs};

use cdl_connect::source::{supply_credentials, supply_env, supply_env_of_files};
use cdl_eval::{Capture, Context, Plan, Timestamp};
use cdl_syntax::{Diagnostic, Parsed};
use glob::{MatchOptions, Pattern};

use super::document::{Document, Entry, Text};
use super::{Config, Error, ErrorKind, Overrides};
use crate::live::Options;
use crate::{Location, Log};

/// One capture, with all that a run of it needs but its [sinks](Config::sinks).
#[derive(Clone)]
#[non_exhaustive]
pub struct Deployment {
    /// The capture's name, which no other deployment has. A file in which no capture can be made
    /// out goes by its path.
    pub name: String,
    /// The file that holds it.
    pub file: PathBuf,
    /// That file's text, into which diagnostics point. It may hold credentials.
    pub text: Arc<str>,
    /// The capture compiled with its [`Overrides`], or why it cannot run.
    pub plan: Result<Plan, Error>,
    /// Its `$context` and `$env` values, with the time at which it was read, and one thread.
    pub context: Context,
    /// Its baseline, its services' URLs and its folder.
    pub options: Options,
    /// Its state, which may not exist yet, or that of each of its shards.
    pub states: Vec<Location>,
    /// The state files of all the captures that were found with it.
    pub(super) all_states: Arc<[PathBuf]>,
}

impl Deployment {
    pub(super) fn state_file(&self) -> Option<&Path> {
        self.states.first()?.file()
    }
}

/// Where the capture `name`, one of the `count` in `file`, keeps its state unless something says
/// otherwise: `FILE.db` if it is alone, and else `FILE.NAME.db`.
///
/// It keeps the state that it has when others join or leave the file, since a new one would tell of
/// every item as added.
pub fn state_beside(file: &Path, name: &str, count: usize) -> PathBuf {
    let alone = file.with_extension("db");
    let named = file.with_extension(format!("{name}.db"));
    let (usual, earlier) = match count {
        1 => (alone, named),
        _ => (named, alone),
    };
    // One that cannot be read may be its own, and the run then says what is wrong with it.
    let may_be_own = |state: &Path| match Log::open(state).and_then(|log| log.status()) {
        Ok(status) => status.capture.as_deref() == Some(name),
        Err(_) => true,
    };
    if !usual.exists() && earlier.exists() && may_be_own(&earlier) {
        earlier
    } else {
        usual
    }
}

pub(super) fn patterns(document: &Document, entry: &Entry) -> Result<Vec<Text>, Error> {
    let patterns = entry.texts()?;
    for Text { text, bytes } in &patterns {
        Pattern::new(text).map_err(|error| {
            let message = format!("wrong `captures`: {}", error.msg);
            document.error(ErrorKind::Value, bytes, message)
        })?;
    }
    Ok(patterns)
}

impl Config {
    /// Reads and compiles every capture that `captures` finds, in the order of their names.
    ///
    /// One that cannot run has its error as its [`plan`](Deployment::plan). The whole fails only
    /// if the `cdl.toml` names a capture or an event type that none has, or a folder is unreadable.
    pub fn captures(&self) -> Result<Vec<Deployment>, Error> {
        let mut deployments = self.deploy_all(self.files()?);
        let files = deployments.iter().filter_map(Deployment::state_file);
        let states: Arc<[PathBuf]> = files.map(Path::to_owned).collect();
        for deployment in &mut deployments {
            deployment.all_states = Arc::clone(&states);
        }
        self.share_credentials(&mut deployments)?;
        self.check_names(&deployments)?;
        Ok(deployments)
    }

    /// Checks the names in the `cdl.toml` as [`captures`](Self::captures) does, for a run of the
    /// captures in `file`, which it need not list. `text` is what that holds.
    pub fn check_with(&self, file: &Path, text: &str) -> Result<(), Error> {
        let mut others = self.files()?;
        others.retain(|other| identity(other) != identity(file));
        let mut deployments = self.deploy_all(others);
        deployments.extend(self.deploy_text(file, text.into()));
        self.check_names(&deployments)
    }

    /// Whether `state` and `[capture.NAME]` speak of the captures in this file: `captures` finds
    /// it, or is left out.
    pub fn covers(&self, file: &Path) -> Result<bool, Error> {
        let file = identity(file);
        Ok(self.patterns.is_empty() || self.files()?.iter().any(|it| identity(it) == file))
    }

    pub(super) fn files(&self) -> Result<Vec<PathBuf>, Error> {
        let folder = self.document.folder();
        let escaped = PathBuf::from(Pattern::escape(&folder.to_string_lossy()));
        // As in a shell, `*` passes over an editor's hidden files.
        let options = MatchOptions {
            require_literal_leading_dot: true,
            ..MatchOptions::new()
        };
        let mut files = Vec::new();
        for Text { text, bytes } in &self.patterns {
            // A file that is named outright must be there.
            if Pattern::escape(text) == *text {
                files.push(folder.join(text));
                continue;
            }
            let found = glob::glob_with(&escaped.join(text).to_string_lossy(), options)
                .map_err(|error| self.document.error(ErrorKind::Value, bytes, error.msg))?;
            for file in found {
                let file = file.map_err(|error| {
                    let folder = error.path().to_owned();
                    Error::io(&folder, "read it", error.into())
                })?;
                files.extend(Some(file).filter(|file| !file.is_dir()));
            }
        }
        let mut seen = HashSet::new();
        files.retain(|file| seen.insert(identity(file)));
        Ok(files)
    }

    fn deploy_all(&self, files: Vec<PathBuf>) -> Vec<Deployment> {
        let deploy_file = |file: &PathBuf| match fs::read_to_string(file) {
            Ok(text) => self.deploy_text(file, text.into()),
            Err(cause) => vec![nameless(file, "".into(), Error::io(file, "read it", cause))],
        };
        let mut by_name: BTreeMap<String, Deployment> = BTreeMap::new();
        for next in files.iter().flat_map(deploy_file) {
            match by_name.get_mut(&next.name) {
                Some(first) => first.plan = Err(repeated(first, &next)),
                None => drop(by_name.insert(next.name.clone(), next)),
            }
        }
        by_name.into_values().collect()
    }

    fn deploy_text(&self, file: &Path, text: Arc<str>) -> Vec<Deployment> {
        let Parsed {
            document, errors, ..
        } = parse(file, &text);
        let captures = &document.captures;
        if captures.is_empty() {
            let error = match errors.is_empty() {
                true if is_play(file) => return Vec::new(),
                true => Error::new(ErrorKind::Value, file, "it holds no capture")
                    .with_hint("start one with `capture Name`"),
                false => Error::of_capture(file, errors),
            };
            return vec![nameless(file, text, error)];
        }
        // A syntax error spoils only the capture in which it stands.
        let mut faults: Vec<Vec<Diagnostic>> = vec![Vec::new(); captures.len()];
        for error in errors {
            let begun = captures.partition_point(|it| it.span.start <= error.span().start);
            faults[begun.saturating_sub(1)].push(error);
        }
        let deploy = |(capture, faults): (&Capture, Vec<Diagnostic>)| {
            let name = capture.name.as_str();
            let mut states = self.states_of(name);
            if states.is_empty() {
                states.push(state_beside(file, name, captures.len()).into());
            }
            let overrides = self.own_overrides(capture);
            let plan = match &overrides {
                _ if !faults.is_empty() => Err(Error::of_capture(file, faults)),
                Ok(overrides) => compile(file, capture, overrides),
                Err(error) => Err(error.clone()),
            };
            let overrides = overrides.unwrap_or_default();
            Deployment {
                all_states: Arc::default(),
                name: name.to_owned(),
                file: file.to_owned(),
                text: Arc::clone(&text),
                context: self.context(file, plan.as_ref().ok(), &overrides),
                options: options(file, overrides),
                plan,
                states,
            }
        };
        captures
            .iter()
            .map(|it| -> &Capture { it })
            .zip(faults)
            .map(deploy)
            .collect()
    }

    fn context(&self, file: &Path, plan: Option<&Plan>, overrides: &Overrides) -> Context {
        let values = overrides.context.iter();
        let context = values.fold(Context::at(now()), |context, (name, value)| {
            context.with_value(name, value.as_str())
        });
        let Some(plan) = plan else {
            return context;
        };
        let env = &*self.document.env;
        let context = supply_env(
            plan,
            supply_credentials(context, &overrides.credentials, env),
            env,
        );
        supply_env_of_files(plan, context, &options(file, overrides.clone()), env)
    }
}

fn compile(file: &Path, capture: &Capture, overrides: &Overrides) -> Result<Plan, Error> {
    let mut capture = capture.clone();
    for (setting, value) in &overrides.set {
        capture.set(setting, value);
    }
    let (plan, diagnostics) = cdl_connect::source::compile(&capture);
    plan.ok_or_else(|| Error::of_capture(file, diagnostics))
}

fn is_play(file: &Path) -> bool {
    (file.extension()).is_some_and(|it| it.eq_ignore_ascii_case("play"))
}

pub(super) fn parse(file: &Path, text: &str) -> Parsed {
    match is_play(file) {
        true => Parsed::embedded(text),
        false => Parsed::document(text),
    }
}

pub(super) fn options(file: &Path, overrides: Overrides) -> Options {
    let mut options = Options::default();
    options.baseline = overrides.baseline;
    options.apis = overrides.apis.into_iter().collect();
    options.folder = file.parent().map(PathBuf::from).unwrap_or_default();
    options
}

fn nameless(file: &Path, text: Arc<str>, error: Error) -> Deployment {
    Deployment {
        all_states: Arc::default(),
        name: file.display().to_string(),
        file: file.to_owned(),
        text,
        plan: Err(error),
        context: Context::at(now()),
        options: Options::default(),
        states: vec![file.with_extension("db").into()],
    }
}

/// Neither runs, since nothing says which of them the state belongs to.
fn repeated(first: &Deployment, second: &Deployment) -> Error {
    let (name, other) = (&first.name, second.file.display());
    let message = format!("a second capture in {other} is also named `{name}`");
    Error::new(ErrorKind::RepeatedCapture, &first.file, message)
        .with_hint("rename one, since a capture's state goes by its name")
}

fn identity(file: &Path) -> PathBuf {
    fs::canonicalize(file).unwrap_or_else(|_| file.to_owned())
}

fn now() -> Timestamp {
    SystemTime::now()
        .try_into()
        .unwrap_or(Timestamp::UNIX_EPOCH)
}

/// Leaves out the text and the plan, which may hold credentials.
impl fmt::Debug for Deployment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Deployment")
            .field("name", &self.name)
            .field("file", &self.file)
            .field("states", &self.states)
            .field("error", &self.plan.as_ref().err())
            .finish_non_exhaustive()
    }
}

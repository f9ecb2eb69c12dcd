//! What a host is asked to run.

use std::fmt;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::live::{self, Options};
use crate::{Context, Location, Plan, Sink, SinkError};

/// All that a [`Host`](super::Host) should be running.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Roster {
    /// Where two want one name or one webhook path, the first has it.
    pub captures: Vec<Capture>,
    /// What was running under such a name, or from such a file, goes on as it was.
    pub broken: Vec<Broken>,
    /// The address of every webhook. By default each has its own `listen`, which they may share.
    pub listen: Option<SocketAddr>,
    /// The age at which events that every sink has are pruned. By default, none is.
    pub keep: Option<Duration>,
}

impl Roster {
    /// Lets its captures have `source command`; see [`Options::allow_commands`].
    #[must_use]
    pub fn allowing_commands(mut self) -> Self {
        for capture in &mut self.captures {
            capture.options.allow_commands = true;
        }
        self
    }
}

/// A capture, and what it needs to run.
#[derive(Clone)]
pub struct Capture {
    pub(super) file: PathBuf,
    pub(super) plan: Plan,
    pub(super) context: Context,
    pub(super) options: Options,
    pub(super) state: Location,
    pub(super) open_sinks: Arc<OpenSinks>,
    pub(super) revision: Option<u64>,
}

type OpenSinks = dyn Fn() -> Result<Vec<Box<dyn Sink>>, Fault> + Send + Sync;

impl Capture {
    /// The capture that was compiled from `file`, with no sink yet. The folder of a `state` file
    /// must exist. A state in PostgreSQL is shared with the other hosts that have this capture; for
    /// each of its shards, add a capture with that [`Options::shard`].
    pub fn new(
        file: impl Into<PathBuf>,
        plan: Plan,
        context: Context,
        options: Options,
        state: impl Into<Location>,
    ) -> Self {
        Capture {
            file: file.into(),
            plan,
            context,
            options,
            state: state.into(),
            open_sinks: Arc::new(|| Ok(Vec::new())),
            revision: None,
        }
    }

    /// Its name, and that of any shard, as in `Orders/2`.
    pub(super) fn title(&self) -> String {
        title(self.plan.name(), self.state.shard())
    }

    /// Says how to open its sinks. That is done for each start, where it may block.
    #[must_use]
    pub fn sinks(
        mut self,
        open: impl Fn() -> Result<Vec<Box<dyn Sink>>, Fault> + Send + Sync + 'static,
    ) -> Self {
        self.open_sinks = Arc::new(open);
        self
    }

    /// Gives a digest of all that it was made from. A deployment leaves a running capture alone if
    /// that is unchanged, and else starts it anew.
    #[must_use]
    pub fn revision(mut self, digest: u64) -> Self {
        self.revision = Some(digest);
        self
    }
}

pub(super) fn title(name: &str, shard: Option<u32>) -> String {
    shard.map_or_else(|| name.to_owned(), |shard| format!("{name}/{shard}"))
}

impl fmt::Debug for Capture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Capture")
            .field("name", &self.plan.name())
            .field("file", &self.file)
            .field("state", &self.state)
            .finish_non_exhaustive()
    }
}

/// A capture that does not compile, or a file in which none can be made out.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Broken {
    /// The capture's name, if it has one.
    pub name: Option<String>,
    /// As [`Capture::new`] would have been given it.
    pub file: PathBuf,
    /// What is wrong.
    pub fault: Fault,
}

impl Broken {
    /// The arguments are the fields of the same names.
    pub fn new(name: Option<String>, file: impl Into<PathBuf>, fault: Fault) -> Self {
        let file = file.into();
        Broken { name, file, fault }
    }

    pub(super) fn title(&self) -> String {
        (self.name.clone()).unwrap_or_else(|| self.file.display().to_string())
    }
}

/// Why a capture cannot run. Its code is shown wherever the host reports, and its message only in
/// the log.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    code: &'static str,
    message: String,
}

impl Fault {
    pub(super) const PANIC: &str = "host.panic";

    /// The message is the cause and the way forward, and must hold no credential.
    pub fn new(code: &'static str, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        Fault { code, message }
    }

    /// The stable name of this kind of trouble.
    pub fn code(&self) -> &'static str {
        self.code
    }

    /// The cause and the way forward.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Fault {}

impl From<live::Error> for Fault {
    fn from(error: live::Error) -> Self {
        Fault::new(error.code(), error)
    }
}

impl From<crate::Error> for Fault {
    fn from(error: crate::Error) -> Self {
        Fault::new(error.code(), error)
    }
}

impl From<SinkError> for Fault {
    fn from(error: SinkError) -> Self {
        Fault::new("sink.failed", error.cause())
    }
}

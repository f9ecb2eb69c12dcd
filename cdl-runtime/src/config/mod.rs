//! `cdl.toml`, which says how captures are deployed: their states, their flags and their sinks.
//!
//! ```
//! use cdl_runtime::config::Config;
//! use cdl_runtime::Snapshot;
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("cdl.toml");
//! # std::fs::write(folder.path().join("orders.cdl"), "capture Orders\n  key id\n  append Placed")?;
//! std::fs::write(&path, "captures = ['*.cdl']\nstate = 'state'\nsinks.all.to = 'events.jsonl'")?;
//!
//! let config = Config::load(&path, |name| std::env::var(name).ok())?;
//! for capture in config.captures()? {
//!     let sinks = config.sinks(&capture)?;
//!     let mut store = capture.states[0].store()?;
//!     store.apply(&capture.plan?, Snapshot::new(r#"[{"id": 7}]"#), &capture.context)?;
//!     for sink in sinks {
//!         assert_eq!(store.delivery(sink)?.finish()?, 1);
//!     }
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod captures;
mod document;
mod error;
mod names;
mod neighbours;
mod overrides;
mod sinks;
mod states;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, fs};

pub use self::captures::{Deployment, state_beside};
use self::document::{Document, Entry, Text};
pub use self::error::{Error, ErrorKind};
use self::overrides::CaptureTable;
pub use self::overrides::Overrides;
use self::sinks::SinkTable;
use self::states::Keeper;

/// What the file is called where none is named.
pub const FILE_NAME: &str = "cdl.toml";

const KEYS: [&str; 6] = ["captures", "state", "listen", "keep", "capture", "sinks"];

/// A `cdl.toml` whose keys and values are checked. Its paths start at its folder.
///
/// An `$env.NAME` that is not set is an error only for the call that needs it, so a program that
/// only reads the states needs no sink's credential.
#[derive(Clone)]
pub struct Config {
    document: Document,
    patterns: Vec<Text>,
    state: Option<Keeper>,
    listen: Option<Text>,
    keep: Option<Duration>,
    tables: Vec<CaptureTable>,
    sinks: Vec<SinkTable>,
}

impl Config {
    /// Reads and checks a file. `env` gives the value of each `$env.NAME`, in it and in its
    /// captures. Nothing is created or connected to.
    pub fn load(
        path: impl AsRef<Path>,
        env: impl Fn(&str) -> Option<String> + Send + Sync + 'static,
    ) -> Result<Config, Error> {
        let path = path.as_ref();
        let text = fs::read_to_string(path).map_err(|cause| Error::io(path, "read it", cause))?;
        let document = Document {
            path: path.to_owned(),
            text: text.into(),
            env: Arc::new(env),
        };
        let mut config = Config {
            document: document.clone(),
            patterns: Vec::new(),
            state: None,
            listen: None,
            keep: None,
            tables: Vec::new(),
            sinks: Vec::new(),
        };
        let root = document.parse()?;
        for entry in Entry::root(&document, &root).table()? {
            match entry.key {
                "captures" => config.patterns = captures::patterns(&document, &entry)?,
                "state" => config.state = Some(Keeper::read(&document, &entry)?),
                "listen" => config.listen = Some(entry.scalar()?),
                "keep" => config.keep = Some(age(&entry)?),
                "capture" => {
                    for table in entry.table()? {
                        config.tables.push(CaptureTable::read(&table)?);
                    }
                }
                "sinks" => {
                    for table in entry.table()? {
                        config.sinks.push(SinkTable::read(&document, &table)?);
                    }
                }
                _ => return Err(entry.unknown(KEYS)),
            }
        }
        config.check_shards()?;
        Ok(config)
    }

    /// The file, as it was named.
    pub fn path(&self) -> &Path {
        &self.document.path
    }

    #[cfg(feature = "host")]
    pub(crate) fn text(&self) -> &str {
        &self.document.text
    }

    /// `listen`: the `[ADDRESS:]PORT` of every webhook. Each [`Deployment`] of a webhook has it as
    /// its `listen` setting.
    pub fn listen(&self) -> Result<Option<String>, Error> {
        let expand = |listen| self.document.expand(listen);
        self.listen.as_ref().map(expand).transpose()
    }

    /// `keep`: the age at which an event that every sink has may be pruned.
    pub fn keep(&self) -> Option<Duration> {
        self.keep
    }
}

fn age(entry: &Entry) -> Result<Duration, Error> {
    let age = entry.scalar()?.text.parse::<cdl_expr::Duration>().ok();
    age.and_then(|age| age.try_into().ok())
        .ok_or_else(|| entry.wrong("expected a duration, such as \"90d\""))
}

/// Leaves out the values, which may be credentials.
impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Config")
            .field("path", &self.path())
            .field("sinks", &self.sink_names().collect::<Vec<_>>())
            .finish_non_exhaustive()
    }
}

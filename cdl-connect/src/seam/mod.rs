//! What a source is. One gives whole snapshots when it is asked, and the other updates as they come.
//!
//! The driver in `cdl-runtime` does the rest for every source: polling, further reads, group
//! commits, retries and the status.

mod queue;
mod snapshot;
mod update;

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::pin::Pin;

use cdl_eval::SettingInfo;

pub use self::snapshot::{POLL, Reading, SnapshotSource};
pub use self::update::{Action, Inbox, Incoming, Receipt, Session, UpdateSource};
// The driver's end of a session, which only `cdl-runtime` needs.
#[doc(hidden)]
pub use self::{
    queue::{Queue, Queued},
    update::Input,
};
use crate::{Error, Options, Settings};

/// The size of a webhook's body, and of a line of messages.
pub(crate) const MAX_UPDATE_BYTES: usize = 25 << 20;

/// What a source's method gives: `Box::pin(async move { … })`.
pub type Task<'a, T> = Pin<Box<dyn Future<Output = Result<T, Error>> + Send + 'a>>;

/// The name of a short value that commits with the state, and its new text, or none to delete it.
/// It must hold no credential.
pub type Note = (&'static str, Option<String>);

/// A source of either kind.
pub enum Source {
    /// It is polled.
    Snapshots(Box<dyn SnapshotSource>),
    /// It runs by itself.
    Updates(Box<dyn UpdateSource>),
}

impl Source {
    /// What tells it from other sources.
    pub fn address(&self) -> String {
        match self {
            Source::Snapshots(source) => source.address(),
            Source::Updates(source) => source.address(),
        }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Source").field(&self.address()).finish()
    }
}

/// A kind of source that a capture can name.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Connector {
    /// The word after `source`.
    pub kind: &'static str,
    /// Its own settings, besides [those that a plan reads](cdl_eval::SETTINGS).
    pub settings: &'static [SettingInfo],
    /// Whether it gives updates, and not snapshots.
    pub gives_updates: bool,
    pub(crate) open: fn(&Settings, &Options) -> Result<Source, Error>,
    /// All that is wrong whatever `$env` and the options may give. It touches nothing outside.
    pub(crate) faults: fn(&Settings) -> Vec<Error>,
}

/// What the state knows of its source.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Known {
    /// The notes that were committed, by name.
    pub notes: BTreeMap<String, String>,
    /// The last [`Reading::validator`], for as long as it can be believed.
    pub validator: Option<String>,
    /// Whether the state has taken nothing yet.
    pub is_blank: bool,
    /// Whether the notes come from a source at another address.
    pub has_moved: bool,
    /// Where data may wait, in files that have no name, as safely as the state does.
    pub spool_folder: PathBuf,
}

//! What a host may choose about a live run.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use cdl_time::Timestamp;

use crate::Timing;

/// How a source is run. The capture's own settings say what it reads.
///
/// ```
/// let mut options = cdl_connect::Options::default();
/// options.apis.insert("Billing".into(), "https://billing.example.com/v2".into());
/// options.once = true;
/// ```
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// The base URL of each service that an `api NAME` setting may name.
    pub apis: BTreeMap<String, String>,
    /// Where a source's relative paths start, and its command runs. By default, the working directory.
    pub folder: PathBuf,
    /// Keeps a capture that you did not write inside [`folder`](Self::folder). Each `path`, `@FILE`
    /// and `sqlite:PATH` must be relative, have no `..`, and lead to a regular file there. Commands,
    /// standard input and PostgreSQL, whose login may come from this process, are refused.
    ///
    /// It does not limit the network. Links are checked just before each read, so it does not hold
    /// against someone who can make links in the folder at that moment.
    pub confine: bool,
    /// Lets `source command` run its program, with all the rights of this process.
    pub allow_commands: bool,
    /// Polls once, or reads the messages that a broker holds now, and then stops.
    pub once: bool,
    /// On an empty state, takes without events the first snapshot, or all that a broker holds at
    /// the first start. For `broker -` it needs [`once`](Self::once), and covers the whole input.
    pub baseline: bool,
    /// Accepts a source at another address, and forces the first poll's snapshot.
    pub force: bool,
    /// The time of every event. By default, the time at which its input was taken.
    pub at: Option<Timestamp>,
    /// Reads only this share of a Kafka topic's partitions. Any other source refuses it.
    pub shard: Option<Shard>,
    /// Lets a webhook share its port with others. By default it binds its own.
    #[cfg(feature = "webhook")]
    pub door: Option<crate::net::listen::ports::Door>,
    /// How long things may take, and how long to wait before trying again.
    pub timing: Timing,
}

/// Leaves out the URLs, which may hold credentials.
impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("apis", &self.apis.keys())
            .field("folder", &self.folder)
            .field("confine", &self.confine)
            .field("allow_commands", &self.allow_commands)
            .field("once", &self.once)
            .field("baseline", &self.baseline)
            .field("force", &self.force)
            .field("at", &self.at)
            .field("shard", &self.shard)
            .field("timing", &self.timing)
            .finish()
    }
}

/// One of several states that share a topic. It has the partitions whose number leaves the
/// remainder [`index`](Self::index) when it is divided by [`count`](Self::count).
///
/// ```
/// let shard = cdl_connect::Shard::new(1, 4);
/// assert_eq!((shard.index(), shard.count()), (1, 4));
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    /// The shard `index` of `count`.
    ///
    /// # Panics
    ///
    /// Unless `index` is less than `count`.
    pub fn new(index: u32, count: u32) -> Shard {
        assert!(index < count, "there is no shard {index} among {count}");
        Shard { index, count }
    }

    /// Which one it is, from 0.
    pub fn index(self) -> u32 {
        self.index
    }

    /// How many there are.
    pub fn count(self) -> u32 {
        self.count
    }
}

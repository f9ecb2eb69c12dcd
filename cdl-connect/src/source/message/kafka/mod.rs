//! Reads a Kafka topic: each partition in order, and all of them merged by time.
//!
//! The state alone knows the offsets. No group is joined and nothing is committed at the broker, so
//! there is no second position to disagree with ours. librdkafka blocks, so a thread does the work.

mod bookmark;
mod connection;
mod content;
mod lane;
mod reader;
mod resume;

use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio::time::timeout;

use self::bookmark::Bookmark;
use self::content::Content;
use self::reader::Reader;
use crate::net::kafka::Cluster;
use crate::seam::{Action, Session, Task, UpdateSource};
use crate::{Error, Options, Settings};

/// How long a stop waits for the thread, which may be in a request that cannot be interrupted.
const CLOSING_TIME: Duration = Duration::from_secs(2);

pub(super) struct Kafka {
    address: String,
    cluster: Cluster,
    topic: String,
    content: Content,
    options: Options,
}

/// Why a connection ended.
enum Break {
    Outage(String),
    /// The partitions may not be as they were. A new connection finds out.
    Doubt(&'static str),
    Stopped,
}

impl From<String> for Break {
    fn from(cause: String) -> Self {
        Break::Outage(cause)
    }
}

impl Kafka {
    pub(super) fn new(
        topic: String,
        cluster: Cluster,
        action: Action,
        settings: &Settings,
        options: &Options,
    ) -> Self {
        let mut address = cluster.address_of(&topic);
        // Another share of the partitions has other items.
        if let Some(shard) = options.shard.filter(|shard| shard.count() > 1) {
            address += &format!(" (shard {} of {})", shard.index(), shard.count());
        }
        Kafka {
            address,
            cluster,
            topic,
            content: Content::of(action, settings),
            options: options.clone(),
        }
    }

    fn reads(&self, partition: i32) -> bool {
        let shard = self.options.shard;
        shard.is_none_or(|it| partition.unsigned_abs() % it.count() == it.index())
    }
}

impl UpdateSource for Kafka {
    fn address(&self) -> String {
        self.address.clone()
    }

    fn has_backlog(&self) -> bool {
        true
    }

    fn run(self: Box<Self>, session: Session) -> Task<'static, ()> {
        let Session {
            inbox, stop, known, ..
        } = session;
        Box::pin(async move {
            let bookmark = Bookmark::stored(&known, self.options.baseline)?;
            let stop = stop.child_token();
            let _stops_the_thread = stop.drop_guard_ref();
            // The inbox here outlives the thread's. A run stops when the last is gone, and would
            // not hear how the thread ended.
            let reader = Reader::new(
                *self,
                bookmark,
                inbox.clone(),
                stop.clone(),
                Handle::current(),
            );
            let ((report, mut ending), span) = (oneshot::channel(), tracing::Span::current());
            let failed = |cause| Error::unavailable(format!("cannot read from Kafka: {cause}"));
            (std::thread::Builder::new().name("kafka".into()))
                .spawn(move || report.send(span.in_scope(|| reader.read())))
                .map_err(|cause| failed(cause.to_string()))?;
            let Some(ending) = stop.run_until_cancelled(&mut ending).await else {
                timeout(CLOSING_TIME, ending).await.ok();
                return Ok(());
            };
            ending.map_err(|_| failed("its thread failed".into()))?
        })
    }
}

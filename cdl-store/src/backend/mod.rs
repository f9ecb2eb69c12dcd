//! What a database must do to keep a state. [`Store`](crate::Store) and [`Log`](crate::Log) do the
//! rest, the same way for every database.

mod batch;
mod documents;
mod memory;
mod part;

use std::fmt::Debug;
use std::path::PathBuf;
use std::sync::Arc;

use cdl_eval::State;
use cdl_eval::outbox::EventId;
use cdl_time::Timestamp;

pub use self::batch::Batch;
pub(crate) use self::documents::Acceptance;
pub use self::documents::{Captured, Delivered, Notice, SinkRecord};
pub use self::memory::Memory;
pub use self::part::Part;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
pub(crate) use self::part::index_rows;
pub(crate) use self::part::{index_changes, key_changes};
use crate::{BadMessage, Error};

/// A connection to one state. It is asked for one reader or one writer at a time.
pub trait Backend: Debug + Send + Sync {
    /// Another connection to the same state, which shares this one's lease.
    fn connect(&self) -> Result<Box<dyn Backend>, Error>;

    /// Starts to read one moment of the state. A writer on another connection must not wait for it.
    fn read(&self) -> Result<Box<dyn Reader + '_>, Error>;

    /// Starts a transaction, once no other connection has one.
    fn write(&self) -> Result<Box<dyn Writer + '_>, Error>;

    /// The right to capture into the state, if this connection has it.
    fn lease(&self) -> Option<Arc<dyn Lease>>;

    /// Whether the state is on another machine. Updates are then [fetched for](Reader::prefetch)
    /// together, and no sink is asked to [recover](cdl_eval::outbox::Sink::recover).
    fn is_remote(&self) -> bool {
        false
    }

    /// Asks this connection, and those made from it, to keep little between transactions.
    fn be_frugal(&mut self) {}

    /// Where to stage a large snapshot, in a file that has no name and that only its owner can read.
    fn spool_folder(&self) -> PathBuf {
        std::env::temp_dir()
    }
}

/// The right of one run to capture into a state. It ends when it is dropped or its process dies.
/// If it can end sooner, each writer must then fail with [`LeaseLost`](crate::ErrorKind::LeaseLost).
pub trait Lease: Debug + Send + Sync {
    /// Changes what [`Reader::notice`] tells others. It should work when nothing else can be written.
    fn announce(&self, change: &mut dyn FnMut(&mut Notice)) -> Result<(), Error>;

    /// Has `wake` called when events may have been logged without the lease. It does not block.
    fn on_events_of_others(&self, _wake: Box<dyn Fn() + Send + Sync>) {}
}

/// One moment of a state. As a [`State`], it gives the known items.
///
/// Its methods on those should fail with an [`Error`], which then reaches the host as it is.
pub trait Reader: State + Send {
    /// What [`Writer::save_captured`] last saved, or the default.
    fn captured(&self) -> Result<Captured, Error>;

    /// What [`Writer::save_delivered`] last saved, or the default.
    fn delivered(&self) -> Result<Delivered, Error>;

    /// What the holder of the lease has announced or, if it is gone, [what is left](Notice::orphaned).
    fn notice(&self) -> Result<Notice, Error>;

    /// Pushes the events that follow `batch`, until it is full or has the one numbered `last`.
    /// The log has them all.
    fn fill(&self, batch: &mut Batch, last: u64) -> Result<(), Error>;

    /// The id of an event that the log has. It may be asked for millions, in falling order.
    fn event_id(&self, seq: u64) -> Result<Option<EventId>, Error> {
        let mut batch = Batch::after(seq - 1);
        self.fill(&mut batch, seq)?;
        Ok(batch.entries().next().and_then(|event| event.id()))
    }

    /// Says that the items and the versions under these keys will be asked for, one by one.
    fn prefetch(&self, _keys: &[String]) -> Result<(), Error> {
        Ok(())
    }

    /// Calls `each` with the key and the text of every version, some at a time.
    fn all_versions(&self, each: &mut EachVersions<'_>) -> Result<(), Error>;

    /// The marks that were [added](Writer::add_inputs), oldest first.
    fn inputs(&self) -> Result<Vec<u64>, Error>;

    /// The oldest bad message with a number above `after`, and its number. Numbers rise from 1.
    fn bad_message_after(&self, after: u64) -> Result<Option<(u64, BadMessage)>, Error>;

    /// How many bad messages there are, and the newest.
    fn last_bad_message(&self) -> Result<Option<(u64, BadMessage)>, Error>;

    /// Reads everything, to find damage.
    fn verify(&self) -> Result<(), Error>;
}

/// What [`Reader::all_versions`] calls.
pub type EachVersions<'a> = dyn FnMut(Vec<(String, String)>) -> Result<(), Error> + 'a;

/// A transaction. Dropping it, or a kill, undoes all that it did.
pub trait Writer {
    /// The state as the transaction found it. It is asked only before the first change.
    fn reader(&self) -> &dyn Reader;

    /// Stores deltas and their events. A large snapshot comes in many parts, so keep none of them.
    fn apply(&mut self, part: Part) -> Result<(), Error>;

    /// It is called once, after the last part.
    fn save_captured(&mut self, captured: Captured) -> Result<(), Error>;

    /// Replaces what is known of the sinks.
    fn save_delivered(&mut self, delivered: Delivered) -> Result<(), Error>;

    /// Deletes the events up to and including the one numbered `seq`.
    fn delete_events(&mut self, seq: u64) -> Result<(), Error>;

    /// Adds to the marks of the inputs.
    fn add_inputs(&mut self, marks: &[u64]) -> Result<(), Error>;

    /// Deletes all those marks.
    fn clear_inputs(&mut self) -> Result<(), Error>;

    /// Keeps a bad message.
    fn add_bad_message(&mut self, message: BadMessage) -> Result<(), Error>;

    /// Deletes the oldest bad messages, as far as the first that is not from before `time`, and
    /// says how many went.
    fn delete_bad_messages(&mut self, time: Timestamp) -> Result<u64, Error>;

    /// Returns once all of it is durable. After any error but [`InDoubt`](crate::ErrorKind::InDoubt),
    /// none of it is.
    fn commit(self: Box<Self>) -> Result<(), Error>;
}

//! A state in memory, which goes with its last connection.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use cdl_eval::outbox::{Entry, EventId};
use cdl_eval::{Event, ItemId, MemoryState, State, StateError};
use cdl_time::Timestamp;

use super::{
    Backend, Batch, Captured, Delivered, EachVersions, Lease, Notice, Part, Reader, Writer,
};
use crate::{BadMessage, Error, lock};

/// A state in memory. A clone is another connection to the same one, and every clone has the lease.
#[derive(Debug, Clone)]
pub struct Memory {
    contents: Arc<Mutex<Contents>>,
    lease: Arc<Announced>,
}

/// A reader has a clone, so a commit copies a collection only if that is being read just then.
#[derive(Debug, Clone, Default)]
struct Contents {
    known: Arc<MemoryState>,
    captured: Captured,
    delivered: Delivered,
    /// Those after the last that was pruned.
    events: Arc<VecDeque<(EventId, Event)>>,
    inputs: Arc<Vec<u64>>,
    bad_messages: Arc<VecDeque<BadMessage>>,
    pruned_bad_messages: u64,
    announced: Weak<Announced>,
    is_dry_run: bool,
}

#[derive(Debug, Default)]
struct Announced(Mutex<Notice>);

impl Default for Memory {
    fn default() -> Self {
        let lease = Arc::default();
        let contents = Contents {
            announced: Arc::downgrade(&lease),
            ..Contents::default()
        };
        Memory {
            contents: Arc::new(Mutex::new(contents)),
            lease,
        }
    }
}

impl Memory {
    /// Its events are never stored, so they have no ids.
    #[cfg(feature = "postgres")]
    pub(crate) fn for_dry_run() -> Self {
        let memory = Memory::default();
        lock(&memory.contents).is_dry_run = true;
        memory
    }
}

impl Backend for Memory {
    fn connect(&self) -> Result<Box<dyn Backend>, Error> {
        Ok(Box::new(self.clone()))
    }

    fn read(&self) -> Result<Box<dyn Reader + '_>, Error> {
        Ok(Box::new(lock(&self.contents).clone()))
    }

    fn write(&self) -> Result<Box<dyn Writer + '_>, Error> {
        Ok(Box::new(Writing {
            contents: lock(&self.contents),
            steps: Vec::new(),
        }))
    }

    fn lease(&self) -> Option<Arc<dyn Lease>> {
        Some(self.lease.clone())
    }
}

impl Lease for Announced {
    fn announce(&self, change: &mut dyn FnMut(&mut Notice)) -> Result<(), Error> {
        change(&mut lock(&self.0));
        Ok(())
    }
}

impl State for Contents {
    fn head(&self) -> Result<Option<String>, StateError> {
        self.known.head()
    }

    fn read(&self, ids: &[ItemId], each: &mut dyn FnMut(ItemId, &[u8])) -> Result<(), StateError> {
        self.known.read(ids, each)
    }

    fn find(&self, key: &str) -> Result<Option<ItemId>, StateError> {
        self.known.find(key)
    }

    fn ids(&self) -> Result<Vec<ItemId>, StateError> {
        self.known.ids()
    }

    fn index(&self) -> Result<Vec<Cow<'_, [u8]>>, StateError> {
        self.known.index()
    }

    fn version(&self, key: &str) -> Result<Option<String>, StateError> {
        self.known.version(key)
    }
}

impl Reader for Contents {
    fn captured(&self) -> Result<Captured, Error> {
        Ok(self.captured.clone())
    }

    fn delivered(&self) -> Result<Delivered, Error> {
        Ok(self.delivered.clone())
    }

    fn notice(&self) -> Result<Notice, Error> {
        let announced = self.announced.upgrade();
        Ok(announced.map(|it| lock(&it.0).clone()).unwrap_or_default())
    }

    fn fill(&self, batch: &mut Batch, last: u64) -> Result<(), Error> {
        while batch.last_seq() < last && !batch.is_full() {
            let (id, event) = &self.events[(batch.last_seq() - self.delivered.pruned) as usize];
            let entry = Entry::new(event, batch.last_seq() + 1);
            batch.push(Entry::stored(
                entry.seq(),
                (!self.is_dry_run).then_some(*id),
                entry.occurred(),
                entry.texts(),
            ));
        }
        Ok(())
    }

    fn all_versions(&self, each: &mut EachVersions<'_>) -> Result<(), Error> {
        let versions = self.known.all_versions();
        each((versions.map(|(key, text)| (key.to_owned(), text.to_owned()))).collect())
    }

    fn inputs(&self) -> Result<Vec<u64>, Error> {
        Ok(self.inputs.to_vec())
    }

    fn bad_message_after(&self, after: u64) -> Result<Option<(u64, BadMessage)>, Error> {
        let after = after.max(self.pruned_bad_messages);
        let next = self
            .bad_messages
            .get((after - self.pruned_bad_messages) as usize);
        Ok(next.map(|message| (after + 1, message.clone())))
    }

    fn last_bad_message(&self) -> Result<Option<(u64, BadMessage)>, Error> {
        let count = self.bad_messages.len() as u64;
        Ok(self.bad_messages.back().map(|last| (count, last.clone())))
    }

    fn verify(&self) -> Result<(), Error> {
        Ok(())
    }
}

type Step = Box<dyn FnOnce(&mut Contents)>;

/// No step can fail, so doing them all at the end is atomic.
struct Writing<'a> {
    contents: MutexGuard<'a, Contents>,
    steps: Vec<Step>,
}

impl Writing<'_> {
    fn later(&mut self, step: impl FnOnce(&mut Contents) + 'static) -> Result<(), Error> {
        self.steps.push(Box::new(step));
        Ok(())
    }
}

impl Writer for Writing<'_> {
    fn reader(&self) -> &dyn Reader {
        &*self.contents
    }

    fn apply(&mut self, part: Part) -> Result<(), Error> {
        self.later(move |contents| {
            let known = Arc::make_mut(&mut contents.known);
            for delta in part.deltas {
                known
                    .apply(delta)
                    .expect("a part's heads have been checked");
            }
            let ids = (part.first_seq..).map(|seq| EventId::new(part.seed, seq));
            Arc::make_mut(&mut contents.events).extend(ids.zip(part.events));
        })
    }

    fn save_captured(&mut self, captured: Captured) -> Result<(), Error> {
        self.later(|contents| contents.captured = captured)
    }

    fn save_delivered(&mut self, delivered: Delivered) -> Result<(), Error> {
        self.later(|contents| contents.delivered = delivered)
    }

    fn delete_events(&mut self, seq: u64) -> Result<(), Error> {
        let count = (seq - self.contents.delivered.pruned) as usize;
        self.later(move |contents| drop(Arc::make_mut(&mut contents.events).drain(..count)))
    }

    fn add_inputs(&mut self, marks: &[u64]) -> Result<(), Error> {
        let marks = marks.to_vec();
        self.later(|contents| Arc::make_mut(&mut contents.inputs).extend(marks))
    }

    fn clear_inputs(&mut self) -> Result<(), Error> {
        self.later(|contents| contents.inputs = Arc::default())
    }

    fn add_bad_message(&mut self, message: BadMessage) -> Result<(), Error> {
        self.later(|contents| Arc::make_mut(&mut contents.bad_messages).push_back(message))
    }

    fn delete_bad_messages(&mut self, time: Timestamp) -> Result<u64, Error> {
        let messages = self.contents.bad_messages.iter();
        let count = messages.take_while(|message| message.at < time).count();
        self.later(move |contents| {
            Arc::make_mut(&mut contents.bad_messages).drain(..count);
            contents.pruned_bad_messages += count as u64;
        })?;
        Ok(count as u64)
    }

    fn commit(mut self: Box<Self>) -> Result<(), Error> {
        let Writing { contents, steps } = &mut *self;
        steps.drain(..).for_each(|step| step(contents));
        Ok(())
    }
}

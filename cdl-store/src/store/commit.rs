//! Writing what a transaction has gathered.

use std::collections::BTreeMap;

use cdl_eval::{Event, Staged};
use cdl_time::Timestamp;

use super::parts::Parts;
use super::pending::Pending;
use crate::backend::{Captured, Writer};
use crate::{BadMessage, Error, Gap, GoodSnapshot, Refusal};

/// How many gaps the status shows.
const KEPT_GAPS: usize = 5;

pub(super) struct Commit {
    pub(super) pending: Pending,
    pub(super) events: Vec<Event>,
    pub(super) staged: Option<Staged<'static>>,
    pub(super) changes: Changes,
}

/// All that a transaction stores besides its deltas and events.
#[derive(Debug, Default)]
pub(super) struct Changes {
    pub(super) verdicts: Vec<Verdict>,
    pub(super) last_update: Option<Timestamp>,
    pub(super) notes: BTreeMap<String, Option<String>>,
    pub(super) bad_messages: Vec<BadMessage>,
    pub(super) gaps: Vec<Gap>,
    /// A snapshot that was added could not be read back, so its notes must not be stored.
    pub(super) is_spoilt: bool,
    pub(super) clears_inputs: bool,
    pub(super) inputs: Vec<u64>,
}

/// What became of a snapshot.
#[derive(Debug)]
pub(super) enum Verdict {
    Good(GoodSnapshot),
    Unchanged(Timestamp),
    Refused(Refusal),
}

impl Commit {
    /// It asks for the writer only if there is something to write.
    pub(super) fn store<'a>(
        self,
        writer: impl FnOnce() -> Result<Box<dyn Writer + 'a>, Error>,
    ) -> Result<(), Error> {
        if self.changes.is_spoilt {
            return Err(Error::storage(
                "a snapshot's staged changes could not be read back",
            ));
        }
        if self.pending.head().is_none() && self.staged.is_none() && self.changes.is_empty() {
            return Ok(());
        }
        let mut writer = writer()?;
        let mut captured = writer.reader().captured()?;
        let mut parts = Parts::new(&mut *writer, &mut captured)?;
        parts.store((self.pending.into_deltas(), self.events))?;
        if let Some(staged) = self.staged {
            parts.store_staged(staged)?;
        }
        self.changes.write(&mut *writer, captured)?;
        writer.commit()
    }
}

impl Changes {
    fn is_empty(&self) -> bool {
        self.verdicts.is_empty()
            && self.notes.is_empty()
            && self.bad_messages.is_empty()
            && self.gaps.is_empty()
            && self.inputs.is_empty()
            && !self.clears_inputs
    }

    fn write(self, writer: &mut dyn Writer, mut captured: Captured) -> Result<(), Error> {
        captured.last_update = self.last_update.or(captured.last_update);
        for verdict in &self.verdicts {
            captured.stands_refused = matches!(verdict, Verdict::Refused(_));
            match verdict {
                Verdict::Good(good) => captured.last_good = Some(good.clone()),
                // What the last snapshot held is held still.
                &Verdict::Unchanged(at) => {
                    let (held, first_held) = captured
                        .last_good
                        .take()
                        .map(|last| (last.held, last.first_held))
                        .unwrap_or_default();
                    captured.last_good = Some(GoodSnapshot {
                        at,
                        events: 0,
                        held,
                        first_held,
                    });
                }
                Verdict::Refused(refusal) => captured.last_refusal = Some(refusal.clone()),
            }
        }
        for (name, value) in &self.notes {
            match value {
                Some(value) => captured.notes.insert(name.clone(), value.clone()),
                None => captured.notes.remove(name),
            };
        }
        for message in self.bad_messages {
            writer.add_bad_message(message)?;
        }
        if self.clears_inputs {
            writer.clear_inputs()?;
        }
        writer.add_inputs(&self.inputs)?;
        captured.gaps.extend_from_slice(&self.gaps);
        captured
            .gaps
            .drain(..captured.gaps.len().saturating_sub(KEPT_GAPS));
        writer.save_captured(captured)
    }
}

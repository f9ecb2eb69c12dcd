//! Copying a state from one backend to another.

use cdl_eval::outbox::EventId;
use cdl_eval::{Delta, Event, ItemId};

use crate::backend::{Batch, Part, Reader, Writer};
use crate::{Error, ErrorKind, Log, Store, log};

const ITEMS_AT_A_TIME: usize = 2048;

impl Store {
    /// Makes this state, which must have taken nothing, a copy of another: its items, timers and
    /// notes, its events with their numbers and ids, its bad messages and its sinks' positions.
    /// It commits all of that or nothing.
    pub fn copy_from(&mut self, original: &Log) -> Result<(), Error> {
        original.reading(|from| {
            let mut to = self.0.backend_mut().write()?;
            if to.reader().captured()?.head.is_some() {
                return Err(Error::new(
                    ErrorKind::NotEmpty,
                    "the state to copy into is in use already",
                    "copy into a new one, or delete this one first",
                ));
            }
            copy_known(from, &mut *to)?;
            copy_events(from, &mut *to)?;
            let mut number = 0;
            while let Some((next, message)) = from.bad_message_after(number)? {
                to.add_bad_message(message)?;
                number = next;
            }
            to.save_delivered(from.delivered()?)?;
            to.save_captured(from.captured()?)?;
            to.commit()
        })
    }
}

/// Copies what an observation reads, but for the [document](Writer::save_captured) that ends it.
pub(crate) fn copy_known(from: &dyn Reader, to: &mut dyn Writer) -> Result<(), Error> {
    to.clear_inputs()?;
    to.add_inputs(&from.inputs()?)?;
    let Some(head) = from.captured()?.head else {
        return Ok(());
    };
    let mut is_first = true;
    let mut add = |items: &[(ItemId, Vec<u8>)], versions, block| {
        let delta = Delta::copied(std::mem::take(&mut is_first), &head, items, versions, block)?;
        to.apply(part(vec![delta], Vec::new(), 0, 0))
    };
    add(&[], Vec::new(), None)?;
    let mut ids = from.ids().map_err(Error::of_state)?;
    ids.sort_unstable();
    for ids in ids.chunks(ITEMS_AT_A_TIME) {
        let mut items = Vec::with_capacity(ids.len());
        (from.read(ids, &mut |id, record| items.push((id, record.to_vec()))))
            .map_err(Error::of_state)?;
        add(&items, Vec::new(), None)?;
    }
    from.all_versions(&mut |versions| add(&[], versions, None))?;
    let index = from.index().map_err(Error::of_state)?;
    (index.into_iter()).try_for_each(|block| add(&[], Vec::new(), Some(block.into_owned())))
}

fn copy_events(from: &dyn Reader, to: &mut dyn Writer) -> Result<(), Error> {
    let mut batch = log::read(from, 0, usize::MAX)?;
    while !batch.is_empty() {
        parts(&batch).into_iter().try_for_each(|it| to.apply(it))?;
        batch = log::read(from, batch.last_seq(), usize::MAX)?;
    }
    Ok(())
}

/// One for each run of events whose ids come from one seed.
fn parts(batch: &Batch) -> Vec<Part> {
    let mut parts: Vec<Part> = Vec::new();
    for entry in batch.entries() {
        let (seq, event) = (entry.seq(), Event::stored(entry.occurred(), entry.texts()));
        match parts.last_mut() {
            Some(last) if Some(EventId::new(last.seed, seq)) == entry.id() => {
                last.events.push(event);
            }
            _ => {
                let bits = entry.id().map_or(0, EventId::as_u128);
                let seed = bits.wrapping_sub(seq.into());
                parts.push(part(Vec::new(), vec![event], seq, seed));
            }
        }
    }
    parts
}

fn part(deltas: Vec<Delta>, events: Vec<Event>, first_seq: u64, seed: u128) -> Part {
    Part {
        deltas,
        events,
        first_seq,
        seed,
    }
}

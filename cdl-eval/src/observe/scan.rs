//! The fast path: passes over known items by their fingerprints, and batches the others.

use std::ops::Range;

use super::pool::Submit;
use super::{Start, refuse};
use crate::Error;
use crate::input::Page;
use crate::read::{Records, Shape, Spot, Window};
use crate::state::fingerprint::Hasher;
use crate::state::index::{Index, Position};

/// Small enough that a batch, its old items and their tokens stay in the processor's cache.
const BATCH_BYTES: usize = 64 * 1024;

/// How far ahead of the expected item to look, to get past a few that changed or went.
pub(super) const NEARBY: usize = 8;

/// The snapshot's order.
#[derive(Debug)]
pub(super) enum Step {
    /// Items whose bytes are as remembered.
    Known(Range<Position>),
    /// So many of the next batched records.
    Unknown(usize),
    NextPage,
}

#[derive(Debug)]
pub(super) struct Scanned {
    pub(super) steps: Vec<Step>,
    /// The header's names, if the snapshot is CSV.
    pub(super) columns: Vec<String>,
}

impl Scanned {
    /// Takes in what the batches found: for each batched record, where the index has its bytes.
    pub(super) fn refine(&mut self, mut recognised: impl Iterator<Item = Option<Position>>) {
        for step in std::mem::take(&mut self.steps) {
            match step {
                Step::Unknown(count) => {
                    recognised
                        .by_ref()
                        .take(count)
                        .for_each(|found| match found {
                            Some(position) => push_known(&mut self.steps, position),
                            None => push_unknown(&mut self.steps),
                        })
                }
                step => self.steps.push(step),
            }
        }
    }
}

#[inline]
fn push_known(steps: &mut Vec<Step>, position: Position) {
    match steps.last_mut() {
        Some(Step::Known(run)) if run.end == position => run.end += 1,
        _ => steps.push(Step::Known(position..position + 1)),
    }
}

#[inline]
fn push_unknown(steps: &mut Vec<Step>) {
    match steps.last_mut() {
        Some(Step::Unknown(count)) => *count += 1,
        _ => steps.push(Step::Unknown(1)),
    }
}

/// Records of one shape that the scanner did not recognise.
#[derive(Debug)]
pub(super) struct Batch {
    pub(super) shape: Shape,
    pub(super) bytes: Vec<u8>,
    pub(super) records: Vec<Unknown>,
}

#[derive(Debug)]
pub(super) struct Unknown {
    pub(super) bytes: Range<usize>,
    pub(super) fingerprint: u128,
    pub(super) spot: Spot,
}

struct Scanner<'a> {
    start: &'a Start<'a>,
    index: &'a Index<'a>,
    force: bool,
    submit: Submit<'a, Batch>,
    /// What the hasher is for: [`Shape::purpose`].
    purpose: Vec<u8>,
    hasher: Hasher,
    /// The item that followed, last time, the last one recognised.
    expected: Position,
    /// How many records have been batched since then.
    unrecognised: usize,
    /// The bytes passed, less those hashed for wrong guesses, so that guessing stays linear.
    credit: isize,
    batch: Batch,
    scanned: Scanned,
}

pub(super) fn scan(
    start: &Start<'_>,
    index: &Index<'_>,
    pages: Vec<Page<'_>>,
    force: bool,
    submit: Submit<'_, Batch>,
) -> Result<Scanned, Error> {
    let purpose = Shape::Value.purpose();
    let mut scanner = Scanner {
        start,
        index,
        force,
        submit,
        hasher: Hasher::new(start.head.secret(), &purpose),
        purpose,
        expected: 0,
        unrecognised: 0,
        credit: 0,
        batch: Batch {
            shape: Shape::Value,
            bytes: Vec::new(),
            records: Vec::new(),
        },
        scanned: Scanned {
            steps: Vec::new(),
            columns: Vec::new(),
        },
    };
    let read = pages.into_iter().zip(1..).try_for_each(|(page, number)| {
        scanner.scanned.steps.push(Step::NextPage);
        start.reader().read(page, number, &mut scanner)
    });
    // After an error too: a fault in a batched item comes earlier in the text.
    scanner.flush()?;
    read.map(|()| scanner.scanned)
}

impl Scanner<'_> {
    fn flush(&mut self) -> Result<(), Error> {
        if self.batch.records.is_empty() {
            return Ok(());
        }
        let empty = Batch {
            shape: self.batch.shape.clone(),
            bytes: Vec::new(),
            records: Vec::new(),
        };
        (self.submit)(std::mem::replace(&mut self.batch, empty))
    }

    #[inline]
    fn known(&mut self, position: Position) {
        (self.expected, self.unrecognised) = (position + 1, 0);
        push_known(&mut self.scanned.steps, position);
    }

    /// A lookup in the whole index waits on memory, and a batch can wait for many at once. So here
    /// it is done only now and then, to find the place again after a long gap.
    fn recognise(&self, fingerprint: u128, length: usize) -> Option<Position> {
        let is_due = self.unrecognised >= NEARBY / 2
            && (self.unrecognised.is_power_of_two() || self.unrecognised.is_multiple_of(256));
        (self.expected..self.expected + NEARBY)
            .find(|&position| {
                self.index
                    .get(position)
                    .is_some_and(|entry| entry.matches(fingerprint, length))
            })
            .or_else(|| is_due.then(|| self.index.find(fingerprint, length))?)
    }

    fn unknown(
        &mut self,
        window: &mut Window<'_>,
        length: usize,
        fingerprint: u128,
    ) -> Result<(), Error> {
        self.unrecognised += 1;
        push_unknown(&mut self.scanned.steps);
        let Batch { bytes, records, .. } = &mut self.batch;
        if records.is_empty() {
            bytes.reserve(BATCH_BYTES + 2 * length.min(BATCH_BYTES));
        }
        let spot = window.spot(length)?;
        records.push(Unknown {
            bytes: bytes.len()..bytes.len() + length,
            fingerprint,
            spot,
        });
        bytes.extend_from_slice(&window.rest()[..length]);
        if bytes.len() >= BATCH_BYTES {
            self.flush()
        } else {
            Ok(())
        }
    }
}

impl Records for Scanner<'_> {
    fn begin(&mut self, shape: Shape) -> Result<(), Error> {
        if let Some(header) = shape.header() {
            if !self.force {
                refuse::lost_column(self.start.setup.plan, &self.start.head.columns, header)?;
            }
            self.scanned.columns = header.names().map(str::to_owned).collect();
        }
        let purpose = shape.purpose();
        if purpose != self.purpose {
            self.flush()?;
            self.hasher = Hasher::new(self.start.head.secret(), &purpose);
            (self.purpose, self.batch.shape) = (purpose, shape);
        }
        Ok(())
    }

    #[inline]
    fn take_expected(
        &mut self,
        window: &mut Window<'_>,
        ends: impl Fn(u8) -> bool,
    ) -> Result<bool, Error> {
        let position = self.expected;
        let Some(entry) = self.index.get(position).filter(|_| self.unrecognised == 0) else {
            return Ok(false);
        };
        let length = entry.length as usize;
        if length == 0 || self.credit < 0 {
            return Ok(false);
        }
        let Some((bytes, after)) = window.look_ahead(length + 1).split_at_checked(length) else {
            return Ok(false);
        };
        if !after.first().is_none_or(|&byte| ends(byte)) {
            return Ok(false);
        }
        if self.hasher.fingerprint(bytes) != entry.fingerprint {
            self.credit -= length as isize;
            return Ok(false);
        }
        self.known(position);
        self.credit = self.credit.saturating_add_unsigned(length);
        window.advance(length);
        Ok(true)
    }

    fn take(&mut self, window: &mut Window<'_>, length: usize) -> Result<(), Error> {
        let fingerprint = self.hasher.fingerprint(&window.rest()[..length]);
        match self.recognise(fingerprint, length) {
            Some(position) => self.known(position),
            None => self.unknown(window, length, fingerprint)?,
        }
        self.credit = self.credit.saturating_add_unsigned(length);
        window.advance(length);
        Ok(())
    }
}

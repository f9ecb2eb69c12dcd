//! The fast path: passes over known items by their fingerprints, and batches the others.

use std::ops::Range;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};

use super::Start;
use super::mask::Mask;
use super::pool::Submit;
use crate::guard::{Doubts, more_pages, source_errors, vanished_field};
use crate::input::Page;
use crate::read::{Records, Shape, Spot, Window};
use crate::state::fingerprint::Hasher;
use crate::state::index::{Index, Position};
use crate::{Error, ErrorKind};

/// Small enough that a batch, its old items and their tokens stay in the processor's cache.
const BATCH_BYTES: usize = 128 * 1024;
const BATCH_STEPS: usize = 4096;
/// The longest run of known items that one step stands for.
pub(super) const LONGEST_RUN: usize = u16::MAX as usize;

/// How far ahead of the expected item to look, to get past a few that changed or went.
pub(super) const NEARBY: usize = 8;

const LEAST_PATIENCE: usize = NEARBY / 2;
const MOST_PATIENCE: usize = 256;

/// Comparing one item costs about as much as entering this many in a table.
const ENTRIES_PER_COMPARISON: usize = 64;
/// A table of so few entries costs nothing to speak of.
const FEW_ENTRIES: usize = 4096;

/// The snapshot's order.
#[derive(Debug)]
pub(super) enum Step<T> {
    Page {
        is_first: bool,
    },
    /// Items whose bytes are as remembered.
    Known(Range<Position>),
    Other(T),
}

#[inline]
pub(super) fn push_known<T>(steps: &mut Vec<Step<T>>, position: Position) {
    match steps.last_mut() {
        Some(Step::Known(run)) if run.end == position && run.len() < LONGEST_RUN => run.end += 1,
        _ => steps.push(Step::Known(position..position + 1)),
    }
}

/// What the snapshot showed besides its items.
#[derive(Debug)]
pub(super) struct Scanned {
    /// The header's names, if it is a table.
    pub(super) columns: Vec<String>,
    pub(super) are_cells: bool,
    pub(super) encoding: &'static Encoding,
    /// Those of the last read.
    pub(super) pages: more_pages::Pages,
    /// Whether every page ends its last line, in a format where any line could be the last.
    pub(super) has_line_end: Option<bool>,
}

/// A stretch of the snapshot, with the records of one shape that the scanner did not recognise.
#[derive(Debug)]
pub(super) struct Stretch {
    pub(super) shape: Shape,
    pub(super) mask: Arc<Mask>,
    pub(super) encoding: &'static Encoding,
    pub(super) bytes: Vec<u8>,
    pub(super) steps: Vec<Step<Unknown>>,
    /// Whether to look for its records in the whole index. That takes a table, which is built once
    /// many records are unknown or the scanner has lost its place, and then serves all the rest.
    pub(super) seeks_moved: bool,
}

#[derive(Debug)]
pub(super) struct Unknown {
    pub(super) bytes: Range<usize>,
    pub(super) fingerprint: u128,
    /// Its fingerprint under the [`Mask`], if that hides anything.
    pub(super) masked: Option<u128>,
    pub(super) spot: Spot,
}

struct Scanner<'a> {
    start: &'a Start<'a>,
    index: &'a Index<'a>,
    doubts: Doubts<'a>,
    submit: Submit<'a, Stretch>,
    /// What the hasher is for: [`Shape::purpose`].
    purpose: Vec<u8>,
    hasher: Hasher,
    mask_buffer: Vec<u8>,
    /// The item that followed, last time, the last one recognised.
    expected: Position,
    /// How many records have been batched since then.
    unrecognised: usize,
    /// How many it takes before the place is sought in the whole index. It doubles while each place
    /// that is found leads nowhere, as in a shuffled snapshot.
    patience: usize,
    /// How many have been batched in all.
    batched: usize,
    /// The bytes passed, less those hashed for wrong guesses, so that guessing stays linear.
    credit: isize,
    stretch: Stretch,
    scanned: Scanned,
}

pub(super) fn scan(
    start: &Start<'_>,
    index: &Index<'_>,
    pages: Vec<Page<'_>>,
    doubts: Doubts<'_>,
    submit: Submit<'_, Stretch>,
) -> Result<Scanned, Error> {
    let mut scanner = Scanner {
        start,
        index,
        doubts,
        submit,
        hasher: Hasher::new(start.head.secret(), &[]),
        mask_buffer: Vec::new(),
        purpose: Vec::new(),
        expected: 0,
        unrecognised: 0,
        patience: LEAST_PATIENCE,
        batched: 0,
        credit: 0,
        stretch: Stretch {
            shape: Shape::Value,
            mask: Arc::new(Mask::Nothing),
            encoding: UTF_8,
            bytes: Vec::new(),
            steps: Vec::new(),
            seeks_moved: false,
        },
        scanned: Scanned {
            columns: Vec::new(),
            are_cells: false,
            encoding: UTF_8,
            pages: more_pages::Pages::default(),
            has_line_end: None,
        },
    };
    let mut number = 0;
    let read = pages.into_iter().try_for_each(|page| {
        number = if page.is_first { 1 } else { number + 1 };
        scanner.page(page, number)
    });
    // After an error too: a fault in a batched item comes earlier in the text.
    scanner.flush()?;
    read.map(|()| scanner.scanned)
}

impl Scanner<'_> {
    fn page(&mut self, page: Page<'_>, number: u32) -> Result<(), Error> {
        let (reader, labels, is_first) = (self.start.reader(), page.labels.clone(), page.is_first);
        if is_first {
            (self.scanned.pages, self.scanned.has_line_end, self.expected) = Default::default();
        }
        self.scanned.encoding = reader.encoding(&labels);
        if self.scanned.encoding != self.stretch.encoding {
            self.flush()?;
            self.stretch.encoding = self.scanned.encoding;
        }
        self.stretch.steps.push(Step::Page { is_first });
        let ending = reader.read(page, number, self)?;
        self.scanned.pages.add(&ending.envelope, &labels);
        let so_far = self.scanned.has_line_end.unwrap_or(true);
        self.scanned.has_line_end = ending
            .has_line_end
            .map(|has_line_end| has_line_end && so_far);
        self.doubts.raise(ErrorKind::SourceErrors, || {
            source_errors::check(&ending.envelope, number)
        })
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.start.setup.context.check_interrupt()?;
        if self.stretch.steps.is_empty() {
            return Ok(());
        }
        let Stretch {
            shape,
            mask,
            encoding,
            bytes,
            steps,
            seeks_moved,
        } = &mut self.stretch;
        *seeks_moved |= self.index.len() < FEW_ENTRIES + self.batched * ENTRIES_PER_COMPARISON;
        (self.submit)(Stretch {
            shape: shape.clone(),
            mask: Arc::clone(mask),
            encoding,
            bytes: std::mem::take(bytes),
            steps: std::mem::take(steps),
            seeks_moved: *seeks_moved,
        })
    }

    #[inline]
    fn known(&mut self, position: Position) -> Result<(), Error> {
        if self.unrecognised == 0 {
            self.patience = LEAST_PATIENCE;
        }
        (self.expected, self.unrecognised) = (position + 1, 0);
        push_known(&mut self.stretch.steps, position);
        self.start.setup.context.check_interrupt()?;
        self.flush_if_full()
    }

    #[inline]
    fn flush_if_full(&mut self) -> Result<(), Error> {
        match self.stretch.bytes.len() >= BATCH_BYTES || self.stretch.steps.len() >= BATCH_STEPS {
            true => self.flush(),
            false => Ok(()),
        }
    }

    /// A lookup in the whole index waits on memory, and a batch can wait for many at once. So here
    /// it is done only now and then, to find the place again after a long gap. From then on the
    /// batches [seek moved items](Stretch::seeks_moved) too.
    fn recognise(&mut self, fingerprint: u128, length: usize) -> Option<Position> {
        let is_due = self.unrecognised >= self.patience
            && (self.unrecognised.is_power_of_two()
                || self.unrecognised.is_multiple_of(MOST_PATIENCE));
        (self.expected..self.expected + NEARBY)
            .find(|&position| {
                self.index
                    .get(position)
                    .is_some_and(|entry| entry.matches(fingerprint, length))
            })
            .or_else(|| {
                self.stretch.seeks_moved |= is_due;
                let position = is_due.then(|| self.index.find(fingerprint, length))??;
                self.patience = MOST_PATIENCE.min(self.patience * 2);
                Some(position)
            })
    }

    #[inline]
    fn masked(&mut self, bytes: &[u8]) -> Option<u128> {
        (self.stretch.mask).fingerprint(bytes, &self.hasher, &mut self.mask_buffer)
    }

    fn unknown(
        &mut self,
        window: &mut Window<'_>,
        length: usize,
        (fingerprint, masked): (u128, Option<u128>),
    ) -> Result<(), Error> {
        self.unrecognised += 1;
        self.batched += 1;
        let Stretch { bytes, steps, .. } = &mut self.stretch;
        if bytes.is_empty() {
            bytes.reserve(BATCH_BYTES + 2 * length.min(BATCH_BYTES));
            steps.reserve((BATCH_BYTES / length.max(1)).min(BATCH_STEPS));
        }
        let spot = window.spot(length)?;
        steps.push(Step::Other(Unknown {
            bytes: bytes.len()..bytes.len() + length,
            fingerprint,
            masked,
            spot,
        }));
        bytes.extend_from_slice(&window.rest()[..length]);
        self.flush_if_full()
    }
}

impl Records for Scanner<'_> {
    fn begin(&mut self, shape: Shape) -> Result<(), Error> {
        let Start { setup, head, .. } = self.start;
        if let Some(columns) = shape.columns() {
            let check = || vanished_field::check_header(setup.plan, &head.columns, &columns);
            self.doubts.raise(ErrorKind::VanishedField, check)?;
            self.scanned.columns = columns.into_iter().map(str::to_owned).collect();
        }
        self.scanned.are_cells = shape.style().cells_are_text;
        let purpose = shape.purpose();
        if purpose != self.purpose {
            self.flush()?;
            // Under another `ignore` or `omit`, a known item has to be looked at again.
            let omit = self.start.omitting.plain_extras.as_bytes();
            let ignore = setup.ignore_definition(true).unwrap_or_default();
            self.hasher = Hasher::new(
                head.secret(),
                &[&purpose[..], b"\0", ignore.as_bytes(), omit].concat(),
            );
            self.stretch.mask = Arc::new(self.start.omitting.mask(&shape));
            (self.purpose, self.stretch.shape) = (purpose, shape);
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
        if self.masked(bytes) != Some(entry.fingerprint)
            && self.hasher.fingerprint(bytes) != entry.fingerprint
        {
            self.credit -= length as isize;
            return Ok(false);
        }
        self.known(position)?;
        self.credit = self.credit.saturating_add_unsigned(length);
        window.advance(length);
        Ok(true)
    }

    fn take(&mut self, window: &mut Window<'_>, length: usize) -> Result<(), Error> {
        let fingerprint = self.hasher.fingerprint(&window.rest()[..length]);
        let masked = self.masked(&window.rest()[..length]);
        match masked
            .into_iter()
            .chain([fingerprint])
            .find_map(|it| self.recognise(it, length))
        {
            Some(position) => self.known(position)?,
            None => self.unknown(window, length, (fingerprint, masked))?,
        }
        self.credit = self.credit.saturating_add_unsigned(length);
        window.advance(length);
        Ok(())
    }
}

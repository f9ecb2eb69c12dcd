//! Follows a topic from a bookmark, over one connection after another.
//!
//! It goes in rounds. A look finds where each partition ends, and then the messages before those
//! ends are queued, the earliest first. So time never passes a message that is still unread.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Range;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use cdl_eval::Arrival;
use rdkafka::Offset;
use rdkafka::consumer::Consumer as _;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::bookmark::{Bookmark, Mark, Position};
use super::connection::{Consumer, Look, Lookout, consumer, hear_complaints, list};
use super::lane::{Ahead, Lane, Record};
use super::resume::Finding;
use super::{Break, Kafka};
use crate::seam::{Inbox, Note};
use crate::{Backoff, Error};

/// The least and, while nothing comes, the most time between two looks.
const LOOK_PACE: Range<Duration> = Duration::from_millis(10)..Duration::from_millis(400);
const LONGEST_ROUND: Duration = Duration::from_secs(1);
/// In a longer time without a look, the topic could be made anew and grow past our offsets.
const LONGEST_ABSENCE: Duration = Duration::from_secs(5);
/// More doubts than this in a row are an outage.
const MOST_DOUBTS: u32 = 3;

pub(super) struct Reader {
    source: Arc<Kafka>,
    bookmark: Bookmark,
    inbox: Inbox,
    stop: CancellationToken,
    runtime: Handle,
    backoff: Backoff,
    doubts: u32,
    /// For a single run, what the first look found.
    goal: Option<(SystemTime, BTreeMap<i32, i64>)>,
}

impl Reader {
    pub(super) fn new(
        source: Kafka,
        bookmark: Bookmark,
        inbox: Inbox,
        stop: CancellationToken,
        runtime: Handle,
    ) -> Self {
        Reader {
            backoff: Backoff::new(source.options.timing),
            source: Arc::new(source),
            bookmark,
            inbox,
            stop,
            runtime,
            doubts: 0,
            goal: None,
        }
    }

    pub(super) fn read(mut self) -> Result<(), Error> {
        let source = Arc::clone(&self.source);
        while !self.stop.is_cancelled() {
            let cause = match self.read_one_connection(&source) {
                Ok(()) | Err(Break::Stopped) => break,
                Err(_) if self.stop.is_cancelled() => break,
                Err(Break::Doubt(cause)) if self.doubts < MOST_DOUBTS => {
                    tracing::debug!("{}: {cause}", source.address);
                    self.doubts += 1;
                    continue;
                }
                Err(Break::Doubt(cause)) => cause.to_owned(),
                Err(Break::Outage(cause)) => cause,
            };
            let error = Error::unavailable(format!("{}: {cause}", source.address));
            self.inbox.trouble(Some(&error));
            if source.options.once {
                return Err(error);
            }
            let wait = self.backoff.fail(None);
            tracing::warn!("{error}; trying again in {wait:.1?}");
            // The runtime's timers may be gone by now.
            let until = Instant::now() + wait;
            while Instant::now() < until && !self.stop.is_cancelled() {
                thread::sleep(wait.min(LOOK_PACE.end / 4));
            }
        }
        Ok(())
    }

    /// Queues messages for as long as the connection lasts or, with `once`, those that wait now.
    fn read_one_connection(&mut self, source: &Kafka) -> Result<(), Break> {
        let lookout = Lookout::new(source)?;
        let first = self.look(&lookout)?;
        let consumer = consumer(source, first.partitions.len())?;
        let mut lanes = self.open(source, &lookout, &consumer, &first)?;
        tracing::info!(partitions = lanes.len(), "reading {}", source.address);
        let (mut time, mut looked, mut is_new) = (first.time, Instant::now(), true);
        loop {
            let is_drained = self.take_round(&mut lanes, time, looked)?;
            if !hear_complaints(&consumer) {
                return Err(Break::Doubt("a message came outside its partition's queue"));
            }
            if is_drained || lanes.iter().all(|lane| !lane.is_waiting()) {
                if std::mem::take(&mut is_new) {
                    self.inbox.trouble(None);
                }
                self.backoff.reset();
                self.doubts = 0;
            }
            if is_drained {
                self.queue(self.inbox.caught_up(time))?;
                if source.options.once {
                    return Ok(());
                }
                self.wait_for_message(&mut lanes, looked)?;
            }
            let look = self.look(&lookout)?;
            if looked.elapsed() > LONGEST_ABSENCE {
                return Err(Break::Doubt("the topic was out of sight for too long"));
            }
            if look.partitions != first.partitions {
                return Err(Break::Doubt("the partitions have changed"));
            }
            for (lane, end) in lanes.iter_mut().zip(self.ends(&look)) {
                if end < lane.end {
                    return Err(Break::Doubt("a partition has shrunk"));
                }
                lane.end = end;
            }
            (time, looked) = (look.time, Instant::now());
        }
    }

    /// A single run stays at the time of its first look.
    fn look(&mut self, lookout: &Lookout<'_>) -> Result<Look, Break> {
        let mut look = lookout.look()?;
        if self.source.options.once {
            let ends = look.partitions.iter().copied().zip(look.ends.clone());
            look.time = self.goal.get_or_insert((look.time, ends.collect())).0;
        }
        Ok(look)
    }

    /// How far each partition is to be read.
    fn ends(&self, look: &Look) -> Vec<i64> {
        let ends = look.partitions.iter().zip(&look.ends);
        let ends = ends.map(|(partition, &end)| match &self.goal {
            Some((_, goal)) => goal.get(partition).map_or(0, |goal| end.min(*goal)),
            None => end,
        });
        ends.collect()
    }

    /// Starts a lane for each partition, behind the word on what it has lost.
    fn open<'a>(
        &mut self,
        source: &'a Kafka,
        lookout: &Lookout<'_>,
        consumer: &Arc<Consumer>,
        look: &Look,
    ) -> Result<Vec<Lane<'a>>, Break> {
        let starts = lookout.offsets(&look.partitions, Offset::Beginning)?;
        let held = starts.into_iter().zip(&look.ends);
        let held: Vec<_> = held.map(|(start, &end)| start..end.max(start)).collect();
        let mut lanes = Vec::new();
        for (&partition, held) in look.partitions.iter().zip(&held) {
            let start = self.bookmark.position(partition).first_wanted(held);
            lanes.push(Lane::new(source, consumer, partition, start, held.end)?);
        }
        let starts = (lanes.iter()).map(|lane| (lane.partition, Offset::Offset(lane.reached())));
        consumer.assign(&list(&source.topic, starts)?)?;

        let mut findings = Vec::new();
        for (lane, held) in lanes.iter_mut().zip(&held) {
            let position = self.bookmark.position(lane.partition);
            findings.push(position.examine(held, |offset| self.first_from(lane, offset))?);
        }
        let is_known = self.bookmark.address() == Some(&source.address)
            || findings.iter().any(|it| matches!(it, Finding::Same(_)));
        let note = if is_known {
            self.bookmark.move_to(&source.address)
        } else {
            findings.fill(Finding::Plausible);
            let partitions = look.partitions.iter().zip(&held);
            let partitions = partitions.map(|(&id, held)| (id, held.start, held.end));
            Some(self.bookmark.begin(&source.address, partitions))
        };
        if let Some(note) = note {
            self.queue(self.inbox.progress(note, None))?;
        }
        let ends = self.ends(look);
        for (((lane, held), finding), end) in lanes.iter_mut().zip(&held).zip(findings).zip(ends) {
            let mut position = self.bookmark.position(lane.partition);
            if let Some(loss) = position.resume(finding, held, look.time) {
                let gap = format!("partition {} of {} {loss}", lane.partition, source.topic);
                let note = self.note(lane, position);
                self.queue(self.inbox.progress(note, Some(gap)))?;
            }
            lane.go_to(position.next)?;
            lane.end = end;
        }
        Ok(lanes)
    }

    fn first_from(&self, lane: &mut Lane<'_>, offset: i64) -> Result<Option<Mark>, Break> {
        lane.go_to(offset)?;
        while matches!(lane.ahead()?, Ahead::NotYetKnown) {
            self.check_stop()?;
        }
        Ok(lane.take().map(|record| record.mark))
    }

    /// Queues the messages before the lanes' ends, and says whether there was time for them all.
    fn take_round(
        &mut self,
        lanes: &mut [Lane<'_>],
        time: SystemTime,
        began: Instant,
    ) -> Result<bool, Break> {
        let mut unknown: Vec<usize> = (0..lanes.len()).collect();
        let mut earliest = BinaryHeap::new();
        while began.elapsed() < LONGEST_ROUND {
            self.check_stop()?;
            if let Some(index) = unknown.pop() {
                match lanes[index].ahead()? {
                    // One with no timestamp is dated now, which is after all the others.
                    Ahead::Message(mark) => {
                        earliest.push(Reverse((mark.time.unwrap_or(i64::MAX), index)))
                    }
                    Ahead::Nothing => self.note_end(&lanes[index])?,
                    Ahead::NotYetKnown => unknown.push(index),
                }
            } else if let Some(Reverse((_, index))) = earliest.pop() {
                self.take(&mut lanes[index], time)?;
                unknown.push(index);
            } else {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn take(&mut self, lane: &mut Lane<'_>, found_at: SystemTime) -> Result<(), Break> {
        let Record { mark, mut update } = lane.take().expect("a message is ahead");
        let mut position = self.bookmark.position(lane.partition);
        let is_new = position.pass(mark, found_at);
        let note = self.note(lane, position);
        if !is_new {
            return self.queue(self.inbox.progress(note, None));
        }
        update.note = Some(note);
        // A producer may give any time, and one in the future would fire timers early.
        let time = (mark.time)
            .and_then(|it| UNIX_EPOCH.checked_add(Duration::from_millis(it.unsigned_abs())));
        update.time = Some(time.map_or(found_at, |time| time.min(found_at)));
        update.number = Some(mark.offset.unsigned_abs());
        update.arrival = Arrival::Broker;
        update.is_silent = mark.offset < position.silent_until;
        self.queue(self.inbox.send(update))
    }

    /// Passes the last offsets if they hold no message, so that they are never taken for a gap.
    fn note_end(&mut self, lane: &Lane<'_>) -> Result<(), Break> {
        let mut position = self.bookmark.position(lane.partition);
        if position.next >= lane.reached() {
            return Ok(());
        }
        position.next = lane.reached();
        let note = self.note(lane, position);
        self.queue(self.inbox.progress(note, None))
    }

    fn note(&mut self, lane: &Lane<'_>, position: Position) -> Note {
        self.bookmark.set(lane.partition, lane.note_name, position)
    }

    fn wait_for_message(&self, lanes: &mut [Lane<'_>], looked: Instant) -> Result<(), Break> {
        thread::sleep(LOOK_PACE.start.saturating_sub(looked.elapsed()));
        while let Some(left) = LOOK_PACE.end.checked_sub(looked.elapsed()) {
            for lane in &mut *lanes {
                if lane.has_message()? {
                    return Ok(());
                }
            }
            thread::park_timeout(left);
            self.check_stop()?;
        }
        Ok(())
    }

    /// Waits for room in the inbox.
    fn queue(&self, sending: impl Future<Output = bool>) -> Result<(), Break> {
        match self
            .runtime
            .block_on(self.stop.run_until_cancelled(sending))
        {
            Some(true) => Ok(()),
            _ => Err(Break::Stopped),
        }
    }

    fn check_stop(&self) -> Result<(), Break> {
        match self.stop.is_cancelled() {
            true => Err(Break::Stopped),
            false => Ok(()),
        }
    }
}

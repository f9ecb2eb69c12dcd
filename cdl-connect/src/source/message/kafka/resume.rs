//! Whether a partition is still the one in which a position was reached, and where to go on.
//!
//! A topic that is made anew, or a partition that is cut back, uses its offsets again.

use std::ops::Range;
use std::time::{SystemTime, UNIX_EPOCH};

use super::Break;
use super::bookmark::{Mark, Position, Survivors};

#[derive(Clone, Copy, PartialEq, Debug)]
pub(super) enum Finding {
    /// It has the last message that was taken, at this offset.
    Same(i64),
    /// Retention or compaction may have removed that message, and nothing else is amiss.
    Plausible,
    Other,
}

impl Position {
    /// The first offset that [`examine`](Self::examine) will ask for, or else the one to go on at.
    pub(super) fn first_wanted(&self, held: &Range<i64>) -> i64 {
        let last = self.last.map(|last| last.offset);
        last.filter(|it| held.contains(it)).unwrap_or(held.start)
    }

    /// `held` are the partition's offsets, and `first_from` reads its first message from one on.
    pub(super) fn examine(
        &self,
        held: &Range<i64>,
        mut first_from: impl FnMut(i64) -> Result<Option<Mark>, Break>,
    ) -> Result<Finding, Break> {
        if let Some(last) = self.last.filter(|last| held.contains(&last.offset)) {
            match first_from(last.offset)? {
                Some(found) if found == last => return Ok(Finding::Same(last.offset)),
                Some(found) if found.offset < self.next => return Ok(Finding::Other),
                _ => {}
            }
        }
        if held.end < self.next {
            return Ok(Finding::Other);
        }
        // Whatever is left of the messages that were taken is no later than the latest of them.
        let is_unread = |oldest: Mark| oldest.offset < self.next && oldest.time > self.latest;
        if held.start < self.next && first_from(held.start)?.is_some_and(is_unread) {
            return Ok(Finding::Other);
        }
        Ok(Finding::Plausible)
    }

    /// Moves to where reading goes on, and says what was lost, if anything may have been.
    pub(super) fn resume(
        &mut self,
        finding: Finding,
        held: &Range<i64>,
        now: SystemTime,
    ) -> Option<String> {
        let next = self.next;
        match finding {
            Finding::Same(last) => {
                self.next = last + 1;
                None
            }
            Finding::Plausible => {
                self.next = next.max(held.start);
                match self.next - next {
                    0 => None,
                    1 => Some(format!("dropped message {next} unread")),
                    _ => Some(format!(
                        "dropped messages {next} to {} unread",
                        self.next - 1
                    )),
                }
            }
            Finding::Other => {
                // The last need not be the latest, and a time yet to come would hide all that is new.
                let last = self.last.take().and_then(|last| last.time);
                let time = (last.filter(|time| *time <= milliseconds(now)))
                    .max(self.latest_past)
                    .max(self.survivors.map(|it| it.up_to_time));
                self.survivors = time.map(|up_to_time| Survivors {
                    before_offset: held.end,
                    up_to_time,
                });
                (self.next, self.silent_until) = (held.start, 0);
                Some(format!(
                    "was made anew or cut back after it was read up to offset {next}; \
                     reading goes on at its first message that is newer than those taken"
                ))
            }
        }
    }

    /// Moves past a message, and says whether it is to be taken.
    pub(super) fn pass(&mut self, mark: Mark, found_at: SystemTime) -> bool {
        self.next = mark.offset.saturating_add(1);
        self.latest = self.latest.max(mark.time);
        let past = mark.time.map(|time| time.min(milliseconds(found_at)));
        self.latest_past = self.latest_past.max(past);
        self.last = Some(mark);
        self.survivors = self.survivors.filter(|old| {
            mark.offset < old.before_offset && mark.time.is_some_and(|it| it <= old.up_to_time)
        });
        self.survivors.is_none()
    }
}

fn milliseconds(time: SystemTime) -> i64 {
    let since = time.duration_since(UNIX_EPOCH).unwrap_or_default();
    since.as_millis().try_into().unwrap_or(i64::MAX)
}

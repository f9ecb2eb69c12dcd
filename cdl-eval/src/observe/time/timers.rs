//! Starts, keeps and cancels timers as items and rules change.

use cdl_time::Timestamp;

use crate::compare::{Comparer, Deadlines, Work};
use crate::observe::Start;
use crate::observe::batch::Batch;
use crate::observe::staging::{Batches, Fate};
use crate::observe::tally::{Found, Tally};
use crate::plan::{Append, TimerRule, Wait};
use crate::state::agenda::{Agenda, RuleSlot, Status, Timer};
use crate::state::head::Head;
use crate::state::record::Fetched;
use crate::{Error, ItemId};

const PAGES_IN_A_BATCH: usize = 256;

/// Which of its name, guard and time a rule must share with an old one to be that one, best first.
const LIKENESSES: [&[usize]; 6] = [&[0, 1, 2], &[0, 1], &[0, 2], &[1, 2], &[0], &[1]];

/// What has happened to a rule since the items were last read by it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Edit {
    None,
    /// Its guard and time may read other values now, but nothing starts anew.
    OfTheMap,
    /// It is new, or has another name, guard or time.
    OfTheRule,
}

pub(super) struct Rule<'a> {
    pub(super) append: &'a Append,
    pub(super) timer: &'a TimerRule,
    pub(super) slot: RuleSlot,
    edit: Edit,
}

pub(in crate::observe) struct Timers<'a> {
    pub(super) start: &'a Start<'a>,
    pub(in crate::observe) agenda: Agenda<'a>,
    /// In the capture's order.
    pub(super) rules: Vec<Rule<'a>>,
}

/// Whether some known items have not been read by the rules as they are now.
pub(super) fn are_outdated(start: &Start<'_>) -> bool {
    let (plan, outlook) = (start.setup.plan, &start.head.outlook);
    let now = plan.timers().map(|(_, timer)| timer.digests);
    let is_same = now.eq(outlook.rules.iter().map(|(_, digests)| *digests));
    start.head.items > 0 && !(is_same && outlook.map == footing(start))
}

/// A digest of what the rules read besides the item: the `map`, and the host's values.
fn footing(start: &Start<'_>) -> u64 {
    let setup = &start.setup;
    let expressions = setup.plan.timers().flat_map(|(_, rule)| match &rule.wait {
        Wait::Until(time) => [Some(&rule.guard), Some(time)],
        Wait::For(_) => [Some(&rule.guard), None],
    });
    let values = expressions.flatten().flat_map(|it| setup.host_inputs(it));
    values.fold(setup.plan.0.timers_map, |digest, value| {
        digest.rotate_left(7) ^ start.head.keys().digest(&value.to_json())
    })
}

impl<'a> Timers<'a> {
    pub(in crate::observe) fn open(start: &'a Start<'a>) -> Self {
        let (plan, outlook) = (start.setup.plan, &start.head.outlook);
        let (mut unmatched, timers) = (outlook.rules.clone(), plan.timers());
        let mut matches: Vec<_> = timers
            .map(|(append, timer)| (append, timer, None))
            .collect();
        for shared in LIKENESSES {
            for (_, timer, old) in matches.iter_mut().filter(|(.., old)| old.is_none()) {
                let is_like = |(_, old): &(_, [u64; 3])| {
                    shared.iter().all(|&part| old[part] == timer.digests[part])
                };
                *old = unmatched
                    .iter()
                    .position(is_like)
                    .map(|at| unmatched.remove(at));
            }
        }
        let footing = footing(start);
        let mut free = (0..).filter(|slot| outlook.rules.iter().all(|(old, _)| old != slot));
        let rules = matches.into_iter().map(|(append, timer, old)| Rule {
            append,
            timer,
            slot: old
                .map(|(slot, _)| slot)
                .or_else(|| free.next())
                .expect("rules are few"),
            edit: match old.filter(|(_, digests)| *digests == timer.digests) {
                Some(_) if outlook.map == footing => Edit::None,
                Some(_) => Edit::OfTheMap,
                None => Edit::OfTheRule,
            },
        });
        let (rules, mut agenda) = (
            rules.collect::<Vec<_>>(),
            Agenda::open(&start.head, start.state),
        );
        agenda.outlook.rules = rules.iter().map(|it| (it.slot, it.timer.digests)).collect();
        agenda.outlook.map = footing;
        Timers {
            start,
            agenda,
            rules,
        }
    }

    /// Whether anything is kept, or may have to be.
    pub(in crate::observe) fn are_used(&self) -> bool {
        !(self.rules.is_empty() && self.agenda.is_empty())
    }

    /// Takes the deadlines of the items that a snapshot changes, and gives those items.
    pub(in crate::observe) fn take_found(
        &mut self,
        tally: &Tally,
        fates: &[Fate],
        moved: &[(ItemId, ItemId)],
    ) -> Result<Vec<ItemId>, Error> {
        let mut items = Vec::new();
        let Found { findings, times } = &tally.deadlines;
        for &(old, item) in moved {
            for timer in self.agenda.timers_of(old)? {
                self.agenda
                    .replace(Some(timer), Some(Timer { item, ..timer }))?;
            }
            items.push(old);
        }
        for (&(finding, is_baseline), times) in
            findings.iter().zip(times.chunks(self.rules.len().max(1)))
        {
            let (fate, item) = (fates[finding as usize], tally.entries[finding as usize].id);
            if fate != Fate::Dropped {
                let deadlines = Deadlines {
                    times: times.iter().map(|&it| Timestamp::from_millis(it)).collect(),
                    is_baseline: is_baseline || fate == Fate::TakenSilently,
                };
                self.take(item, &deadlines)?;
                items.extend((item < self.start.head.next_id).then_some(item));
            }
        }
        Ok(items)
    }

    /// Takes the deadlines of an item that is new or has changed.
    pub(in crate::observe) fn take(
        &mut self,
        item: ItemId,
        deadlines: &Deadlines,
    ) -> Result<(), Error> {
        let is_known = item < self.start.head.next_id;
        // What the edit alone makes of it is no news, so that comes first.
        if is_known && self.rules.iter().any(|rule| rule.edit == Edit::OfTheMap) {
            self.read_again(&[item])?;
        }
        self.set(item, deadlines, |edit| match edit {
            Edit::OfTheRule if is_known => edit,
            _ => Edit::None,
        })
    }

    /// Cancels an item's timers.
    pub(in crate::observe) fn cancel(&mut self, item: ItemId) -> Result<(), Error> {
        self.set(item, &Deadlines::default(), |edit| edit)
    }

    /// See [`Agenda::set_absences`]. Without a timer, nothing waits on them.
    pub(in crate::observe) fn set_absences(
        &mut self,
        absent: impl Iterator<Item = ItemId>,
        unchanged: impl Iterator<Item = ItemId>,
    ) -> Result<(), Error> {
        let matters = |_: &ItemId| !self.rules.is_empty();
        self.agenda
            .set_absences(absent.take_while(matters), unchanged.take_while(matters))
    }

    /// Notes that an update has spoken of a known item.
    pub(in crate::observe) fn hear_of(&mut self, item: ItemId, is_held: bool) -> Result<(), Error> {
        if self.agenda.outlook.first_lacked.is_some() {
            self.agenda.set_lacked(item, None)?;
        }
        self.agenda
            .set_absent(item, is_held && !self.rules.is_empty())
    }

    /// After an edit, reads all the known items but those that are `done`.
    pub(in crate::observe) fn read_the_others(
        &mut self,
        mut done: Vec<ItemId>,
    ) -> Result<(), Error> {
        let Start { state, .. } = self.start;
        if !are_outdated(self.start) {
            return Ok(());
        }
        let mut ids = state.ids().map_err(Error::state)?;
        done.sort_unstable();
        ids.retain(|id| done.binary_search(id).is_err());
        ids.sort_unstable();
        if self.rules.is_empty() {
            return ids.into_iter().try_for_each(|id| self.cancel(id));
        }
        self.read_again(&ids)
    }

    /// Reads remembered items by the rules as they are now.
    fn read_again(&mut self, ids: &[ItemId]) -> Result<(), Error> {
        let Start { setup, state, .. } = self.start;
        let work = Work::new(setup);
        let mut comparer = Comparer::new(setup, &work, true);
        for chunk in ids.chunks(Fetched::CHUNK) {
            let records = Fetched::read(*state, chunk.iter().copied())?;
            for &id in chunk {
                let old = self.start.omitting.remembered(records.get(id)?, None)?;
                self.set(id, &comparer.deadlines(old.record())?, |edit| edit)?;
            }
        }
        Ok(())
    }

    /// `counted` says what an edit counts as, for this item.
    fn set(
        &mut self,
        item: ItemId,
        deadlines: &Deadlines,
        counted: impl Fn(Edit) -> Edit,
    ) -> Result<(), Error> {
        let (now, mut before) = (
            self.start.setup.context.occurred,
            self.agenda.timers_of(item)?,
        );
        for (rule, &due) in self.rules.iter().zip(&deadlines.times) {
            let Some(due) = due else { continue };
            let old = before.iter().position(|timer| timer.slot == rule.slot);
            let old = old.map(|place| before.swap_remove(place));
            let (edit, is_deadline) = (
                counted(rule.edit),
                matches!(rule.timer.wait, Wait::Until(_)),
            );
            let is_past =
                is_deadline && due <= now && (deadlines.is_baseline || edit != Edit::None);
            let status = match old {
                Some(old) if edit != Edit::OfTheRule && (!is_deadline || old.due == due) => {
                    continue;
                }
                Some(old) if edit != Edit::None && old.status == Status::Fired => Status::Fired,
                _ if is_past => Status::Passed,
                _ => Status::Running,
            };
            let new = Timer {
                item,
                slot: rule.slot,
                due,
                status,
            };
            self.agenda.replace(old, Some(new))?;
        }
        before
            .into_iter()
            .try_for_each(|timer| self.agenda.replace(Some(timer), None))
    }

    /// Notes it all in `head` and stages what is to be stored. It gives a digest of that.
    pub(in crate::observe) fn stage(
        self,
        head: &mut Head,
        batches: &mut Batches<'_>,
    ) -> Result<u64, Error> {
        let (mut changed, mut digest) = (self.agenda.save(head)?.peekable(), 0_u64);
        while changed.peek().is_some() {
            let versions: Vec<_> = changed.by_ref().take(PAGES_IN_A_BATCH).collect();
            let hasher = head.keys();
            for (_, text) in &versions {
                digest = digest.rotate_left(7) ^ hasher.digest(text);
            }
            batches.push(Batch {
                versions,
                ..Batch::default()
            })?;
        }
        Ok(digest)
    }
}

//! What a worker does every second: it says that it lives, ends the transactions of those that do
//! not, and takes and gives leases. Each step is one statement, so it cannot freeze inside one.

use std::collections::{BTreeMap, BTreeSet};
use std::pin::pin;
use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::time::error::Elapsed;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tokio_postgres::types::Type;

use super::claim::Bid;
use super::error::Failure;
use super::link::Link;
use super::session::{document, json};
use super::shares::{self, Bidder};
use super::worker::{LEASE_SECONDS, Worker};
use crate::backend::Notice;
use crate::{Error, lock};

const PERIOD: Duration = Duration::from_secs(1);
/// A connection that is slower is replaced, while there is still time to keep the leases.
const LONGEST_ROUND: Duration = Duration::from_secs(5);
/// The wait after a round that failed, or found a row locked.
const SOON: Duration = Duration::from_millis(100);
/// A worker that has been silent for this long may be dead, and is given nothing more.
const PROMPT_SECONDS: f64 = 2.5;
/// A holder that is seen again this much later is alive, and not just about to let go.
const ALIVE_SECONDS: f64 = 1.5;

const CLEAR_AWAY: &str = "
    with gone as (delete from cdl.workers where seen < now() - interval '1 hour' returning id)
    delete from cdl.commits where worker in (select id from gone)";

pub(super) async fn keep_going(worker: Weak<Worker>, link: Link) {
    let mut line = Line {
        link: Some(link),
        time_to_log_in: LONGEST_ROUND,
        unanswered_since: None,
        has_cleared_away: false,
    };
    let mut is_failing = false;
    while let Some(worker) = worker.upgrade() {
        let began = Instant::now();
        let done = line.round(&worker).await;
        let wait = match done {
            Ok(is_settled) => {
                if std::mem::take(&mut is_failing) {
                    tracing::info!("the database is back");
                }
                if is_settled { PERIOD } else { SOON }
            }
            Err(failure) => {
                if !std::mem::replace(&mut is_failing, true) {
                    tracing::warn!(
                        "cannot renew the leases: {}",
                        Error::from(failure).message()
                    );
                }
                line.link = None;
                sleep(SOON).await;
                SOON
            }
        };
        let hurry = Arc::clone(&worker.hurry);
        drop(worker);
        // However many claims come, the rounds leave time for other work.
        if timeout(wait, hurry.notified()).await.is_ok() {
            sleep(began.elapsed().min(SOON) / 4).await;
        }
    }
}

/// The rounds' own way to the server.
struct Line {
    link: Option<Link>,
    /// It grows, since a login may have to wait out a host that is down before it tries the next.
    time_to_log_in: Duration,
    unanswered_since: Option<Instant>,
    has_cleared_away: bool,
}

impl Line {
    /// Says whether it has done all that it set out to.
    async fn round(&mut self, worker: &Worker) -> Result<bool, Failure> {
        let asked = *self.unanswered_since.get_or_insert_with(Instant::now);
        let answer = {
            let mut beat = pin!(self.beat(worker));
            match timeout_at(asked + Duration::from_secs(LEASE_SECONDS.into()), &mut beat).await {
                Ok(answer) => answer,
                Err(_) => {
                    worker.pool.is_silent.send_replace(true);
                    beat.await
                }
            }
        };
        let answer = answer.map_err(|_| Failure::unanswered())?;
        (self.unanswered_since, self.time_to_log_in) = (None, LONGEST_ROUND);
        worker.pool.is_silent.send_if_modified(std::mem::take);
        let rest = timeout_at(answer? + LONGEST_ROUND, self.after_beat(worker));
        rest.await.map_err(|_| Failure::unanswered())?
    }

    /// Gives the time at which it was sent.
    async fn beat(&mut self, worker: &Worker) -> Result<Result<Instant, Failure>, Elapsed> {
        let link = match &mut self.link {
            Some(link) => link,
            none => {
                let time = self.time_to_log_in;
                self.time_to_log_in = time.saturating_mul(2);
                match timeout(time, worker.pool.connect_apart()).await? {
                    Ok(link) => none.insert(link),
                    Err(failure) => return Ok(Err(failure)),
                }
            }
        };
        let sent = Instant::now();
        let beaten = timeout(LONGEST_ROUND, worker.beat(link)).await?;
        Ok(beaten.map(|()| sent))
    }

    async fn after_beat(&mut self, worker: &Worker) -> Result<bool, Failure> {
        let link = self.link.as_ref().expect("the beat went over it");
        worker.reap(link).await?;
        // Only now, since a transaction of the dead may have had one of the rows.
        if !std::mem::replace(&mut self.has_cleared_away, true) {
            link.run(CLEAR_AWAY).await?;
        }
        let round = Round { worker, link };
        let has_told = round.tell().await?;
        Ok(round.share_out().await? && has_told)
    }
}

struct Round<'a> {
    worker: &'a Worker,
    link: &'a Link,
}

/// A state's lease, as the round found it.
struct Lease {
    /// Only if it is alive, with when it was last seen.
    holder: Option<(String, f64)>,
    term: i64,
    last_seq: i64,
}

impl Round<'_> {
    /// The first bid for each state, once those that are over have gone.
    fn bids(&self) -> BTreeMap<i32, Arc<Bid>> {
        let (mut bids, mut first) = (lock(&self.worker.bids), BTreeMap::<_, Arc<Bid>>::new());
        bids.retain(|bid| {
            let is_in_the_way = |it: &Arc<Bid>| !it.standing.borrow().is_withdrawn;
            let is_refused = !bid.is_fair && first.get(&bid.state).is_some_and(is_in_the_way);
            bid.standing.send_if_modified(|it| {
                let ends = it.term.is_none() && (it.is_withdrawn || is_refused);
                it.is_over |= ends;
                ends
            });
            let stays = !bid.standing.borrow().is_over;
            if stays {
                first.entry(bid.state).or_insert_with(|| Arc::clone(bid));
            }
            stays
        });
        first
    }

    /// Writes the new notices, and gives back the leases of the claims that were withdrawn.
    async fn tell(&self) -> Result<bool, Failure> {
        const TELL: &str = "
            with free as (
                select state from cdl.leases where state = any ($2) for no key update skip locked
            )
            update cdl.leases l set notice = n.notice, holder = case when n.stays then l.holder end
            from unnest($2, $3, $4, $5) n (state, term, notice, stays) join free using (state)
            where l.state = n.state and l.term = n.term and l.holder = $1 returning l.state";
        let bids = self.bids();
        let (mut states, mut terms, mut notices, mut stay) = (vec![], vec![], vec![], vec![]);
        for bid in bids.values() {
            let it = bid.standing.borrow();
            if let Some(term) = it.term.filter(|_| it.has_news || it.is_withdrawn) {
                states.push(bid.state);
                terms.push(term);
                notices.push(json(&it.notice));
                stay.push(!it.is_withdrawn);
            }
        }
        if states.is_empty() {
            return Ok(true);
        }
        let with = [
            (&self.worker.id as _, Type::TEXT),
            (&states as _, Type::INT4_ARRAY),
            (&terms as _, Type::INT8_ARRAY),
            (&notices as _, Type::TEXT_ARRAY),
            (&stay as _, Type::BOOL_ARRAY),
        ];
        let told = self.link.all(TELL, &with).await?;
        for row in &told {
            let state: i32 = row.try_get(0)?;
            let at = states.partition_point(|&it| it < state);
            bids[&state].standing.send_modify(|it| {
                it.has_news = json(&it.notice) != notices[at];
                it.is_over |= !stay[at];
            });
        }
        Ok(told.len() == states.len())
    }

    /// Takes what is this worker's due, and recalls what is another's.
    async fn share_out(&self) -> Result<bool, Failure> {
        let bids = self.bids();
        let fair = bids.values().filter(|bid| bid.is_fair);
        let bidders = self.bidders(fair.map(|bid| bid.state).collect()).await?;
        let wanted = bidders.iter().flat_map(|bidder| &bidder.wants);
        let leases = self
            .leases(wanted.chain(bids.keys()).copied().collect())
            .await?;
        let holders = leases
            .iter()
            .filter_map(|(&state, lease)| Some((state, lease.holder.as_ref()?.0.as_str())));
        let shares = shares::assign(&bidders, &holders.collect());

        let me = self.worker.id.as_str();
        let mut due = Vec::new();
        for (state, bid) in &bids {
            let is_due = !bid.is_fair || shares.get(state) == Some(&me);
            let mut has_events = false;
            bid.standing.send_modify(|it| {
                let Some(lease) = leases.get(state) else {
                    it.is_over = true;
                    return;
                };
                let rival = lease.holder.as_ref().filter(|(holder, _)| holder != me);
                match (it.term, rival) {
                    (Some(term), _) if term != lease.term || lease.holder.is_none() => {
                        it.is_over = true;
                    }
                    (Some(_), _) => {
                        it.is_recalled |= !is_due;
                        has_events =
                            std::mem::replace(&mut it.last_seq, lease.last_seq) < lease.last_seq;
                    }
                    (None, None) => due.extend(is_due.then_some(*state)),
                    (None, Some(&(_, seen))) => {
                        let is_alive = seen > *it.rival_seen.get_or_insert(seen) + ALIVE_SECONDS;
                        it.is_over |= is_alive && !bid.is_fair;
                    }
                }
            });
            if has_events {
                bid.wake();
            }
        }
        // The answer to an earlier round's taking may have been lost.
        let is_stray = |state: &i32, lease: &Lease| {
            lease
                .holder
                .as_ref()
                .is_some_and(|(holder, _)| holder == me)
                && bids
                    .get(state)
                    .is_none_or(|bid| bid.standing.borrow().term.is_none())
        };
        if leases.iter().any(|(state, lease)| is_stray(state, lease)) {
            let held = bids
                .values()
                .filter(|bid| bid.standing.borrow().term.is_some());
            self.give_back_all_but(held.map(|bid| bid.state).collect())
                .await?;
        }
        self.take(&bids, due).await
    }

    /// The live workers, once this one's row says what it wants.
    async fn bidders(&self, wants: Vec<i32>) -> Result<Vec<Bidder>, Failure> {
        let select = format!(
            "select id, wants, seen > now() - interval '{PROMPT_SECONDS} s' from cdl.workers
             where seen > now() - interval '{LEASE_SECONDS} s' order by id"
        );
        let mut bidders = Vec::new();
        for row in self.link.all(&select, &[]).await? {
            let mut bidder = Bidder {
                id: row.try_get(0)?,
                wants: row.try_get(1)?,
                is_prompt: row.try_get(2)?,
            };
            if bidder.id == self.worker.id && bidder.wants != wants {
                let with = [
                    (&bidder.id as _, Type::TEXT),
                    (&wants as _, Type::INT4_ARRAY),
                ];
                (self
                    .link
                    .change("update cdl.workers set wants = $2 where id = $1", &with))
                .await?;
                bidder.wants.clone_from(&wants);
            }
            bidders.push(bidder);
        }
        Ok(bidders)
    }

    /// Those of these states, and any others that this worker has.
    async fn leases(&self, states: BTreeSet<i32>) -> Result<BTreeMap<i32, Lease>, Failure> {
        let select = format!(
            "select l.state, w.id, extract(epoch from w.seen)::float8, l.term, s.last_seq
             from cdl.leases l join cdl.states s on s.id = l.state left join cdl.workers w
                 on w.id = l.holder and (w.id = $1 or w.seen > now() - interval '{LEASE_SECONDS} s')
             where l.state in (select unnest($2)) or l.holder = $1"
        );
        let states: Vec<i32> = states.into_iter().collect();
        let with = [
            (&self.worker.id as _, Type::TEXT),
            (&states as _, Type::INT4_ARRAY),
        ];
        let mut leases = BTreeMap::new();
        for row in self.link.all(&select, &with).await? {
            let holder: Option<String> = row.try_get(1)?;
            let lease = Lease {
                holder: holder.zip(row.try_get(2)?),
                term: row.try_get(3)?,
                last_seq: row.try_get(4)?,
            };
            leases.insert(row.try_get(0)?, lease);
        }
        Ok(leases)
    }

    async fn give_back_all_but(&self, held: Vec<i32>) -> Result<(), Failure> {
        const GIVE_BACK: &str = "update cdl.leases set holder = null where state in (
            select state from cdl.leases where holder = $1 and state <> all ($2)
            for no key update skip locked)";
        let with = [
            (&self.worker.id as _, Type::TEXT),
            (&held as _, Type::INT4_ARRAY),
        ];
        self.link.change(GIVE_BACK, &with).await.map(drop)
    }

    /// A lease cannot be taken while its last holder is still in a transaction.
    async fn take(&self, bids: &BTreeMap<i32, Arc<Bid>>, due: Vec<i32>) -> Result<bool, Failure> {
        if due.is_empty() {
            return Ok(true);
        }
        let take = format!(
            "update cdl.leases set holder = $1, term = term + 1 where state in (
                 select state from cdl.leases l where state = any ($2) and not exists (
                     select from cdl.workers
                     where id = l.holder and seen > now() - interval '{LEASE_SECONDS} s')
                 for update skip locked)
             returning state, term, notice"
        );
        let with = [
            (&self.worker.id as _, Type::TEXT),
            (&due as _, Type::INT4_ARRAY),
        ];
        let taken = self.link.all(&take, &with).await?;
        for row in &taken {
            let (state, term): (i32, i64) = (row.try_get(0)?, row.try_get(1)?);
            let left: Notice = document(row, 2).unwrap_or_default();
            bids[&state].standing.send_modify(|it| {
                (it.term, it.notice) = (Some(term), left.clone().orphaned());
                it.has_news = it.notice != left;
            });
        }
        Ok(taken.len() == due.len())
    }
}

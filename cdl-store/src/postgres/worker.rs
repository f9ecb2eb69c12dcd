//! This process as the database knows it: one row that says that it lives, for all its leases.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::Notify;
use tokio_postgres::types::Type;

use super::claim::Bid;
use super::error::Failure;
use super::link::{Link, Pool};
use super::{rounds, schema};
use crate::backend::Notice;
use crate::{Error, lock};

/// A worker that has not been seen for this long is taken for dead.
pub(super) const LEASE_SECONDS: u32 = 8;
/// A look for the tables that took longer than this to fail stands for as long again.
const SLOW: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(super) struct Worker {
    /// Random, in hex.
    pub(super) id: String,
    pub(super) pool: Pool,
    /// Oldest first. Only the first for a state is acted on.
    pub(super) bids: Mutex<Vec<Arc<Bid>>>,
    /// Asks for the next round now.
    pub(super) hurry: Arc<Notify>,
    tables: Mutex<Tables>,
    enlisting: Mutex<()>,
    is_enlisted: AtomicBool,
}

#[derive(Debug, Default)]
enum Tables {
    #[default]
    Unseen,
    /// So that a thousand captures do not each wait out a server that is silent from the start.
    OutOfReach(Instant, Error),
    There,
}

impl Worker {
    pub(super) fn new(pool: Pool) -> Result<Self, Failure> {
        Ok(Worker {
            id: format!("{:016x}", getrandom::u64().map_err(Failure::unavailable)?),
            pool,
            bids: Mutex::default(),
            hurry: Arc::default(),
            tables: Mutex::default(),
            enlisting: Mutex::default(),
            is_enlisted: AtomicBool::new(false),
        })
    }

    /// See [`schema::prepare`].
    pub(super) fn prepare(&self, may_create: bool) -> Result<bool, Failure> {
        let mut tables = lock(&self.tables);
        match &*tables {
            Tables::There => return Ok(true),
            Tables::OutOfReach(at, error) if at.elapsed() < SLOW => {
                return Err(error.restated().into());
            }
            _ => {}
        }
        let began = Instant::now();
        let found = (self.pool).with(async |link| schema::prepare(link, may_create).await);
        let found = found.map_err(Error::from);
        *tables = match &found {
            Ok(true) => Tables::There,
            Err(error) if began.elapsed() > SLOW => {
                Tables::OutOfReach(Instant::now(), error.restated())
            }
            _ => Tables::Unseen,
        };
        Ok(found?)
    }

    /// Whoever writes must be a worker, so that others can end its transactions if it freezes.
    pub(super) fn enlist(self: &Arc<Self>) -> Result<(), Failure> {
        let _alone = lock(&self.enlisting);
        if !self.is_enlisted.load(Ordering::Acquire) {
            let link = self.pool.wait(self.pool.connect_apart())?;
            self.pool.wait(self.beat(&link))?;
            self.is_enlisted.store(true, Ordering::Release);
            self.pool
                .runtime
                .spawn(rounds::keep_going(Arc::downgrade(self), link));
        }
        Ok(())
    }

    pub(super) async fn beat(&self, link: &Link) -> Result<(), Failure> {
        // One that has been gone for long finds its row cleared away.
        let is_back = self.is_enlisted.load(Ordering::Acquire);
        let beat = format!(
            "insert into cdl.workers as w (id, woke) values ($1, case when {is_back} then now() end)
             on conflict (id) do update set seen = now(),
             woke = case when w.seen < now() - interval '{LEASE_SECONDS} s' then now() else w.woke end"
        );
        link.change(&beat, &[(&self.id, Type::TEXT)])
            .await
            .map(drop)
    }

    /// What `pg_stat_activity` shows for them, by which [`reap`](Self::reap) finds them.
    pub(super) fn name_of_transactions(&self, link: &Link) -> String {
        match self.is_enlisted.load(Ordering::Acquire) {
            true => format!("cdl:{}:{}", self.id, link.number),
            false => "cdl".to_owned(),
        }
    }

    /// Ends the transactions of dead workers, and of connections that this one has lost. No
    /// timeout of the server's ends one that is in the middle of a `COPY`.
    pub(super) async fn reap(&self, link: &Link) -> Result<(), Failure> {
        let reap = format!(
            "with ours as materialized (
                 select pid, split_part(application_name, ':', 2) worker,
                     split_part(application_name, ':', 3)::bigint link
                 from pg_stat_activity
                 where datname = current_database() and pg_has_role(usesysid, 'usage')
                     and application_name ~ '^cdl:[0-9a-f]{{16}}:[0-9]{{1,18}}$'
             )
             select pg_terminate_backend(pid) from ours where case
                 when worker = $1 then link <= $2 and link <> all ($3)
                 else not exists (select from cdl.workers
                     where id = worker and seen > now() - interval '{LEASE_SECONDS} s')
             end"
        );
        let census = self.pool.census();
        let open: Vec<i64> = census.open.into_iter().collect();
        let with = [
            (&self.id as _, Type::TEXT),
            (&census.last as _, Type::INT8),
            (&open as _, Type::INT8_ARRAY),
        ];
        link.all(&reap, &with).await.map(drop)
    }

    fn bid_for(&self, state: i32) -> Option<Arc<Bid>> {
        lock(&self.bids)
            .iter()
            .find(|bid| bid.state == state)
            .cloned()
    }

    /// What this worker announces, if it has the state. The database hears of it a moment later.
    pub(super) fn own_notice(&self, state: i32) -> Option<Notice> {
        self.bid_for(state)?.notice()
    }

    pub(super) fn wake_holder(&self, state: i32) {
        self.bid_for(state).inspect(|bid| bid.wake());
    }
}

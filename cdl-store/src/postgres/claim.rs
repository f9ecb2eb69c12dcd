//! Asking for a state's lease, having it, and giving it up. The [rounds](super::rounds) do the
//! talking to the database.

use std::fmt;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::timeout;
use tokio_postgres::types::Type;

use super::connection::Connection;
use super::error::Failure;
use super::link::Link;
use super::place::Found;
use super::session::json;
use super::worker::{LEASE_SECONDS, Worker};
use crate::backend::{Lease, Notice};
use crate::{Error, ErrorKind, Store, lock};

/// A lease that cannot be given back in this time is left to run out.
const LONGEST_RELEASE: Duration = Duration::from_secs(3);
const LONGEST_WAIT: Duration = Duration::from_secs(3 * LEASE_SECONDS as u64);

/// A worker's wish for a state; see [`Place::claim`](super::Place::claim). The workers that claim
/// states get even shares of them.
///
/// It is granted once. When it is recalled, stop using the store, release it, and claim again.
#[derive(Debug)]
pub struct Claim {
    found: Found,
    bid: Arc<Bid>,
}

/// What a claim and the rounds share.
pub(super) struct Bid {
    pub(super) state: i32,
    /// Whether it takes only its share, and gives way to others.
    pub(super) is_fair: bool,
    pub(super) standing: watch::Sender<Standing>,
    wakers: Mutex<Vec<Box<dyn Fn() + Send + Sync>>>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Standing {
    /// From the grant on.
    pub(super) term: Option<i64>,
    pub(super) is_recalled: bool,
    pub(super) is_withdrawn: bool,
    /// Whether the rounds are done with it: it was refused, lost or given back.
    pub(super) is_over: bool,
    pub(super) notice: Notice,
    /// Whether the database may have another notice.
    pub(super) has_news: bool,
    /// The newest event that the holder has been woken for.
    pub(super) last_seq: i64,
    /// When the worker that has the state had last been seen, as this began to wait for it.
    pub(super) rival_seen: Option<f64>,
}

/// A lease that was granted.
#[derive(Debug)]
pub(super) struct Tenure {
    pub(super) term: i64,
    /// That of the last commit under it.
    revision: AtomicI64,
    worker: Arc<Worker>,
    bid: Arc<Bid>,
    /// That of a run which keeps the lease for as long as its store.
    claim: Option<Claim>,
}

impl Claim {
    pub(super) fn new(found: Found, is_fair: bool) -> Result<Claim, Failure> {
        let worker = &found.place.database.0;
        worker.enlist()?;
        let bid = Arc::new(Bid {
            state: found.state,
            is_fair,
            standing: watch::Sender::default(),
            wakers: Mutex::default(),
        });
        lock(&worker.bids).push(Arc::clone(&bid));
        worker.hurry.notify_one();
        Ok(Claim { found, bid })
    }

    /// Takes the lease unless a live worker has it, and keeps it.
    pub(super) fn insist(found: Found) -> Result<Store, Error> {
        let claim = Claim::new(found.clone(), false)?;
        let pool = &found.place.database.0.pool;
        let term = pool.wait(async { timeout(LONGEST_WAIT, claim.bid.granted()).await });
        match term {
            Ok(Some(term)) => {
                let bid = Arc::clone(&claim.bid);
                Ok(store(found.clone(), term, bid, Some(claim)))
            }
            Ok(None) => Err(Error::new(
                ErrorKind::Locked,
                format!("another run is using {}", found.place),
                "wait for it to end, or stop it; a worker's lease goes within seconds of its process",
            )),
            Err(_) => Err(Failure::unavailable("it has not granted the lease").into()),
        }
    }

    /// Waits for this worker's turn. It is `None` if the state has been dropped. The store fails
    /// with [`LeaseLost`](ErrorKind::LeaseLost) once the claim is released or another has the state.
    pub async fn granted(&self) -> Option<Store> {
        let term = self.bid.granted().await?;
        Some(store(self.found.clone(), term, Arc::clone(&self.bid), None))
    }

    /// Waits until another worker should have the state, or has it.
    pub async fn recalled(&self) {
        self.bid.wait_for(|it| it.is_recalled || it.is_over).await;
    }

    /// Gives the state up, and waits a moment for the database to know. Dropping it does not wait.
    pub async fn release(self) {
        let (worker, bid) = (
            Arc::clone(&self.found.place.database.0),
            Arc::clone(&self.bid),
        );
        drop(self);
        let released = async move { timeout(LONGEST_RELEASE, bid.wait_for(|it| it.is_over)).await };
        worker.pool.runtime.spawn(released).await.ok();
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.bid.standing.send_modify(|it| it.is_withdrawn = true);
        self.found.place.database.0.hurry.notify_one();
    }
}

fn store(found: Found, term: i64, bid: Arc<Bid>, claim: Option<Claim>) -> Store {
    let tenure = Tenure {
        term,
        revision: AtomicI64::new(0),
        worker: Arc::clone(&found.place.database.0),
        bid,
        claim,
    };
    Store::new(Connection::new(found, Some(Arc::new(tenure))))
}

impl Bid {
    async fn wait_for(&self, is_reached: impl FnMut(&Standing) -> bool) {
        self.standing.subscribe().wait_for(is_reached).await.ok();
    }

    async fn granted(&self) -> Option<i64> {
        self.wait_for(|it| it.term.is_some() || it.is_over).await;
        self.standing.borrow().term
    }

    pub(super) fn notice(&self) -> Option<Notice> {
        let it = self.standing.borrow();
        let notice = (it.term.is_some() && !it.is_over).then(|| it.notice.clone())?;
        Some(if it.is_withdrawn {
            notice.orphaned()
        } else {
            notice
        })
    }

    pub(super) fn wake(&self) {
        lock(&self.wakers).iter().for_each(|wake| wake());
    }
}

impl Tenure {
    pub(super) fn revision(&self) -> i64 {
        self.revision.load(Ordering::Relaxed)
    }

    pub(super) fn has_reached(&self, revision: i64) {
        self.revision.fetch_max(revision, Ordering::Relaxed);
    }

    /// Puts a new notice into a transaction, so that no one sees a sink's commit before its notice.
    pub(super) async fn publish_notice(&self, link: &Link) -> Result<(), Failure> {
        let notice = {
            let it = self.bid.standing.borrow();
            it.has_news.then(|| json(&it.notice))
        };
        if let Some(notice) = notice {
            let with = [
                (&self.bid.state as _, Type::INT4),
                (&notice as _, Type::TEXT),
            ];
            (link.change("update cdl.leases set notice = $2 where state = $1", &with)).await?;
            // A round may have written a newer one meanwhile.
            self.bid.standing.send_modify(|it| it.has_news = true);
        }
        Ok(())
    }
}

impl Lease for Tenure {
    fn announce(&self, change: &mut dyn FnMut(&mut Notice)) -> Result<(), Error> {
        let has_changed = self.bid.standing.send_if_modified(|it| {
            let before = it.notice.clone();
            change(&mut it.notice);
            it.has_news |= it.notice != before;
            it.notice != before
        });
        if has_changed {
            self.worker.hurry.notify_one();
        }
        Ok(())
    }

    fn on_events_of_others(&self, wake: Box<dyn Fn() + Send + Sync>) {
        lock(&self.bid.wakers).push(wake);
        // A round may have just seen some, with no one to tell.
        self.bid.wake();
    }
}

impl Drop for Tenure {
    fn drop(&mut self) {
        if let Some(claim) = self.claim.take() {
            self.worker.pool.wait(claim.release());
        }
    }
}

impl fmt::Debug for Bid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Bid").field(&self.state).finish()
    }
}

//! Connections to the server.
//!
//! Nothing outlives a transaction on one: no setting, lock or named statement. So a pooler may give
//! each transaction another.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use bytes::Bytes;
use cdl_net::postgres::Server;
use futures_util::SinkExt;
use futures_util::future::{Either, select};
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::{Semaphore, SemaphorePermit, watch};
use tokio::task::AbortHandle;
use tokio::time::timeout;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Row};

use super::error::Failure;
use crate::lock;

/// How many transactions a worker has at once.
const MOST_IN_USE: usize = 8;
/// The time for one statement, which may have to wait for another's commit.
const PATIENCE: Duration = Duration::from_secs(120);

pub(super) type Parameters<'a> = [(&'a (dyn ToSql + Sync), Type)];

#[derive(Debug)]
pub(super) struct Pool {
    pub(super) server: Server,
    pub(super) runtime: Handle,
    /// Whether the server has left the rounds unanswered for as long as a lease lasts. Nothing else
    /// waits for it then, so that senders get their answers and a run can stop.
    pub(super) is_silent: watch::Sender<bool>,
    idle: Mutex<Vec<Link>>,
    seats: Semaphore,
    census: Arc<Mutex<Census>>,
}

/// Which connections there are. The server may not know that one has gone.
#[derive(Debug, Clone, Default)]
pub(super) struct Census {
    pub(super) last: i64,
    pub(super) open: BTreeSet<i64>,
}

#[derive(Debug)]
pub(super) struct Link {
    /// No other connection of this worker has had it.
    pub(super) number: i64,
    client: Client,
    task: AbortHandle,
    is_silent: watch::Sender<bool>,
    /// Whether a statement has failed, after which it is not used again.
    is_spoilt: AtomicBool,
    commits: AtomicI64,
    census: Arc<Mutex<Census>>,
}

/// A connection that goes back to its pool.
#[derive(Debug)]
pub(super) struct Loan<'a> {
    link: Option<Link>,
    pool: &'a Pool,
    _seat: SemaphorePermit<'a>,
}

impl Pool {
    pub(super) fn new(server: Server) -> Result<Self, Failure> {
        // Our own, so that a host whose threads are all busy or blocked keeps its leases.
        static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
            let mut builder = Builder::new_multi_thread();
            (builder
                .worker_threads(2)
                .thread_name("cdl-postgres")
                .enable_all())
            .build()
        });
        Ok(Pool {
            server,
            runtime: RUNTIME
                .as_ref()
                .map_err(Failure::unavailable)?
                .handle()
                .clone(),
            is_silent: watch::Sender::default(),
            idle: Mutex::default(),
            seats: Semaphore::new(MOST_IN_USE),
            census: Arc::default(),
        })
    }

    /// Blocks, on any thread. `Handle::block_on` would panic on one of a runtime's.
    pub(super) fn wait<T>(&self, future: impl Future<Output = T>) -> T {
        let _in_runtime = self.runtime.enter();
        pollster::block_on(tokio::task::coop::unconstrained(future))
    }

    pub(super) fn census(&self) -> Census {
        lock(&self.census).clone()
    }

    /// Gives a connection on which `first` has worked. That must be safe to repeat, since only
    /// using an idle connection shows whether the server still has it.
    pub(super) async fn lend<T>(
        &self,
        first: impl AsyncFn(&Link) -> Result<T, Failure>,
    ) -> Result<(Loan<'_>, T), Failure> {
        let _seat = self.seats.acquire().await.expect("it is never closed");
        let mut idle = lock(&self.idle).pop();
        loop {
            let was_idle = idle.is_some();
            let link = match idle.take() {
                Some(link) => link,
                None => self.connect(self.is_silent.clone()).await?,
            };
            match first(&link).await {
                Ok(result) => {
                    let (link, pool) = (Some(link), self);
                    return Ok((Loan { link, pool, _seat }, result));
                }
                Err(Failure::Client(_)) if was_idle => {}
                Err(failure) => return Err(failure),
            }
        }
    }

    /// Blocks for work that is safe to repeat, and is in no transaction at its end.
    pub(super) fn with<T>(
        &self,
        work: impl AsyncFn(&Link) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        Ok(self.wait(self.lend(work))?.1)
    }

    /// A connection that does not count among the pool's, and waits for a silent server.
    pub(super) async fn connect_apart(&self) -> Result<Link, Failure> {
        self.connect(watch::Sender::default()).await
    }

    async fn connect(&self, is_silent: watch::Sender<bool>) -> Result<Link, Failure> {
        let (mut config, tls) = self.server.login().map_err(Failure::unavailable)?;
        config
            .keepalives_idle(Duration::from_secs(5))
            .keepalives_interval(Duration::from_secs(5))
            .keepalives_retries(3);
        let (client, connection) = patiently(&is_silent, config.connect(tls)).await?;
        let mut census = lock(&self.census);
        let number = census.last + 1;
        census.last = number;
        census.open.insert(number);
        Ok(Link {
            number,
            client,
            task: self.runtime.spawn(connection).abort_handle(),
            is_silent,
            is_spoilt: AtomicBool::new(false),
            commits: AtomicI64::new(0),
            census: Arc::clone(&self.census),
        })
    }
}

async fn patiently<T>(
    is_silent: &watch::Sender<bool>,
    work: impl Future<Output = Result<T, tokio_postgres::Error>>,
) -> Result<T, Failure> {
    let mut is_silent = is_silent.subscribe();
    let silence = async { drop(is_silent.wait_for(|&it| it).await) };
    match select(pin!(timeout(PATIENCE, silence)), pin!(work)).await {
        Either::Left(_) => Err(Failure::unanswered()),
        Either::Right((result, _)) => Ok(result?),
    }
}

impl Link {
    async fn watch<T>(
        &self,
        work: impl Future<Output = Result<T, tokio_postgres::Error>>,
    ) -> Result<T, Failure> {
        patiently(&self.is_silent, work)
            .await
            .inspect_err(|_| self.spoil())
    }

    /// Runs statements that have no parameters.
    pub(super) async fn run(&self, sql: &str) -> Result<(), Failure> {
        self.watch(self.client.batch_execute(sql)).await
    }

    pub(super) async fn all(&self, sql: &str, with: &Parameters<'_>) -> Result<Vec<Row>, Failure> {
        self.watch(self.client.query_typed(sql, with)).await
    }

    pub(super) async fn one(&self, sql: &str, with: &Parameters<'_>) -> Result<Row, Failure> {
        self.watch(self.client.query_typed_one(sql, with)).await
    }

    /// Gives how many rows it changed.
    pub(super) async fn change(&self, sql: &str, with: &Parameters<'_>) -> Result<u64, Failure> {
        self.watch(self.client.execute_typed(sql, with)).await
    }

    /// It names its statement for a moment, so it must be in a transaction.
    pub(super) async fn copy_in(&self, sql: &str, data: Bytes) -> Result<u64, Failure> {
        self.watch(async {
            let mut sink = pin!(self.client.copy_in(sql).await?);
            sink.send(data).await?;
            sink.finish().await
        })
        .await
    }

    /// Tells the next commit from the others on this connection.
    pub(super) fn next_commit(&self) -> i64 {
        self.commits.fetch_add(1, Ordering::Relaxed) + 1
    }

    pub(super) fn is_spoilt(&self) -> bool {
        self.is_spoilt.load(Ordering::Relaxed)
    }

    fn spoil(&self) {
        self.is_spoilt.store(true, Ordering::Relaxed);
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        // It might wait for ever on a statement that was given up.
        self.task.abort();
        lock(&self.census).open.remove(&self.number);
    }
}

impl Deref for Loan<'_> {
    type Target = Link;

    fn deref(&self) -> &Link {
        self.link.as_ref().expect("it is there until the drop")
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        lock(&self.pool.idle).extend(self.link.take().filter(|link| !link.is_spoilt()));
    }
}

//! A transaction on one state. The lease is checked as it begins, and holds until it ends.

use std::time::{Duration, Instant};

use futures_util::future::try_join;
use serde::de::DeserializeOwned;
use tokio_postgres::Row;
use tokio_postgres::types::Type;

use super::connection::Connection;
use super::error::{Failure, damaged, lease_lost};
use super::link::{Link, Loan};
use super::place::Found;
use super::worker::LEASE_SECONDS;
use crate::backend::{Captured, Delivered, Notice};
use crate::{Error, ErrorKind};

/// How long a worker that was taken for dead refuses to commit without the lease. The requests
/// that waited for it may have been sent to others since, and must not undo later ones.
const WAKING_SECONDS: u32 = 2;
/// How long a commit whose answer was lost is asked after.
const LONGEST_DOUBT: Duration = Duration::from_secs(60);
const PAUSE: Duration = Duration::from_millis(200);

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Read,
    Write,
}

#[derive(Debug)]
pub(super) struct Session<'a> {
    connection: &'a Connection,
    /// Until the transaction ends.
    link: Option<Loan<'a>>,
    pub(super) opening: Opening,
}

/// The state's row, as the transaction found it.
#[derive(Debug)]
pub(super) struct Opening {
    pub(super) revision: i64,
    pub(super) captured: Captured,
    pub(super) delivered: Delivered,
    pub(super) notice: Notice,
    /// Why the capture takes no more input.
    pub(super) stopped: Option<String>,
    /// Whether this worker has been in touch with the database all the while.
    pub(super) is_awake: bool,
}

impl<'a> Session<'a> {
    pub(super) fn begin(connection: &'a Connection, mode: Mode) -> Result<Self, Failure> {
        let pool = &connection.worker().pool;
        // A commit that ends meanwhile may not be in this transaction's view.
        let least_revision = connection.tenure.as_ref().map_or(0, |it| it.revision());
        let (link, row) = pool.wait(pool.lend(async |link| {
            let (start, select) = statements(connection, link, mode);
            let (_, mut rows) = try_join(link.run(&start), link.all(&select, &[])).await?;
            Ok(rows.pop())
        }))?;
        let opening = (row.ok_or_else(|| gone(connection))).and_then(|row| {
            let opening = opening(connection, &row)?;
            // A standby that was promoted may lack commits which a source has gone on from.
            match opening.revision < least_revision {
                true => Err(lease_lost()),
                false => Ok(opening),
            }
        });
        match opening {
            Ok(opening) => Ok(Session {
                connection,
                link: Some(link),
                opening,
            }),
            Err(failure) => {
                pool.wait(link.run("rollback")).ok();
                Err(failure)
            }
        }
    }

    /// Blocks for some statements of this transaction.
    pub(super) fn run<T>(
        &self,
        work: impl AsyncFnOnce(&Link, &Found) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let link = self.link.as_ref().expect("it has not ended");
        (self.connection.worker().pool).wait(work(link, &self.connection.found))
    }

    /// Rolls back, and has every shard of the capture stop.
    pub(super) fn stop_capture(&self, why: String) -> Failure {
        let stop = "update cdl.captures set stopped = $2 where id = $1 and stopped is null";
        // If this fails, the same key stops the capture when it is read again.
        let recorded = self.run(async |link, found| {
            link.run("rollback").await?;
            let with = [(&found.capture as _, Type::INT4), (&why as _, Type::TEXT)];
            link.change(stop, &with).await
        });
        recorded.ok();
        self.stopped(&why)
    }

    pub(super) fn check_not_stopped(&self) -> Result<(), Failure> {
        (self.opening.stopped.as_ref()).map_or(Ok(()), |why| Err(self.stopped(why)))
    }

    fn stopped(&self, why: &str) -> Failure {
        let hint = format!(
            "each key must stay in one partition, which growing a topic undoes; {}",
            self.connection.found.place.way_to_start_anew()
        );
        Error::new(ErrorKind::KeyInTwoShards, why, hint).into()
    }

    /// If the answer is lost, it asks the database what became of the transaction.
    pub(super) fn commit(mut self) -> Result<(), Failure> {
        const MARK: &str = "insert into cdl.commits as c values ($1, $2, $3)
            on conflict (worker, link) do update set number = greatest(c.number, $3) returning number";
        let worker = self.connection.worker();
        let mark = async |link: &Link, of_link: i64, number: i64| {
            let with = [
                (&worker.id as _, Type::TEXT),
                (&of_link as _, Type::INT8),
                (&number as _, Type::INT8),
            ];
            Ok::<i64, Failure>(link.one(MARK, &with).await?.try_get(0)?)
        };
        let (of_link, number) = self.run(async |link, _| {
            Ok((
                link.number,
                mark(link, link.number, link.next_commit()).await?,
            ))
        })?;
        let (link, began) = (self.link.take().expect("it has not ended"), Instant::now());
        let Err(failure) = worker.pool.wait(link.run("commit")) else {
            return Ok(());
        };
        drop(link);
        loop {
            // This waits for the transaction to end, since that has the row. The worker's next
            // round ends it, if the server has not noticed that its connection is gone.
            let last = worker.pool.with(async |link| mark(link, of_link, 0).await);
            // Much later, the row may have been cleared away.
            let is_late = began.elapsed() > LONGEST_DOUBT;
            match last {
                Ok(last) if last == number => return Ok(()),
                _ if is_late => return Err(in_doubt(failure)),
                Ok(_) => return Err(failure),
                Err(_) => std::thread::sleep(PAUSE),
            }
        }
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        // Closing a spoilt connection rolls back too.
        if let Some(link) = self.link.take().filter(|link| !link.is_spoilt()) {
            self.connection
                .worker()
                .pool
                .wait(link.run("rollback"))
                .ok();
        }
    }
}

/// Those that start the transaction, and the one that reads the state's row. They hold only
/// numbers and the worker's id.
fn statements(connection: &Connection, link: &Link, mode: Mode) -> (String, String) {
    let (worker, state) = (connection.worker(), connection.found.state);
    let (id, name) = (&worker.id, worker.name_of_transactions(link));
    // Our statements all have an index, and a table that was just filled has no statistics.
    // A transaction is idle while a snapshot is compared, however long that takes.
    let settings = format!(
        "set local application_name = '{name}'; set local enable_seqscan = off; set local jit = off;
         set local idle_in_transaction_session_timeout = 0"
    );
    let start = match mode {
        Mode::Read => format!("begin isolation level repeatable read read only; {settings}"),
        Mode::Write => format!(
            "begin isolation level read committed; {settings};
             select set_config('synchronous_commit', 'on', true)
             where current_setting('synchronous_commit') = 'off';
             select from cdl.states where id = {state} for no key update"
        ),
    };
    let of_holder = match (&connection.tenure, mode) {
        (None, _) => String::new(),
        (Some(it), Mode::Read) => format!("and l.holder = '{id}' and l.term = {}", it.term),
        (Some(it), Mode::Write) => {
            format!(
                "and l.holder = '{id}' and l.term = {} for key share of l",
                it.term
            )
        }
    };
    let is_live = format!("w.seen > clock_timestamp() - interval '{LEASE_SECONDS} s'");
    let select = format!(
        "select s.revision, s.captured, s.delivered, l.notice, c.stopped,
             exists (select from cdl.workers w where w.id = l.holder and {is_live}),
             exists (select from cdl.workers w where w.id = '{id}' and {is_live}
                 and coalesce(w.woke < clock_timestamp() - interval '{WAKING_SECONDS} s', true))
         from cdl.states s join cdl.leases l on l.state = s.id join cdl.captures c on c.id = s.capture
         where s.id = {state} {of_holder}"
    );
    (start, select)
}

fn opening(connection: &Connection, row: &Row) -> Result<Opening, Failure> {
    let (notice, is_held): (Notice, bool) = (document(row, 3)?, row.try_get(5)?);
    let stored = if is_held { notice } else { notice.orphaned() };
    Ok(Opening {
        revision: row.try_get(0)?,
        captured: document(row, 1)?,
        delivered: document(row, 2)?,
        notice: (connection.worker().own_notice(connection.found.state)).unwrap_or(stored),
        stopped: row.try_get(4)?,
        is_awake: row.try_get(6)?,
    })
}

pub(super) fn document<T: DeserializeOwned + Default>(row: &Row, at: usize) -> Result<T, Failure> {
    match row.try_get(at)? {
        None => Ok(T::default()),
        Some(text) => serde_json::from_str(text).map_err(|_| damaged("its row is unreadable")),
    }
}

pub(super) fn json(document: &impl serde::Serialize) -> String {
    serde_json::to_string(document).expect("a document is plain data")
}

fn gone(connection: &Connection) -> Failure {
    if connection.tenure.is_some() {
        return lease_lost();
    }
    let message = format!("the state of {} has been dropped", connection.found.place);
    Error::new(ErrorKind::Missing, message, "its next run makes a new one").into()
}

fn in_doubt(cause: Failure) -> Failure {
    let cause = Error::from(cause);
    Failure::Own(Error::new(
        ErrorKind::InDoubt,
        format!(
            "a commit may or may not have been stored: {}",
            cause.message()
        ),
        "run again once the database is back; a source that is polled or has a broker goes on from \
         what was stored, and for a pipe the state's events show how far it got",
    ))
}

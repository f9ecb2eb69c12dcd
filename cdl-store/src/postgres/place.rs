//! One state of a database, and the ways to open it.

use std::fmt;

use tokio_postgres::types::Type;

use super::connection::Connection;
use super::error::Failure;
use super::link::Link;
use super::{Claim, Database};
use crate::backend::{Backend, Delivered, Memory};
use crate::{Error, ErrorKind, Log, Store, copy};

/// Where a capture, or one shard of it, keeps its state in a [`Database`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    pub(super) database: Database,
    pub(super) capture: String,
    pub(super) shard: u32,
    shards: u32,
}

/// A place that exists, and the ids of its rows.
#[derive(Debug, Clone)]
pub(super) struct Found {
    pub(super) place: Place,
    pub(super) capture: i32,
    pub(super) state: i32,
}

impl Place {
    pub(super) fn new(database: &Database, capture: &str, shard: u32, shards: u32) -> Self {
        Place {
            database: database.clone(),
            capture: capture.to_owned(),
            shard,
            shards,
        }
    }

    /// Its database.
    pub fn database(&self) -> &Database {
        &self.database
    }

    /// The same place, through another handle on an equal database, so that both are one worker.
    #[must_use]
    pub fn through(self, database: &Database) -> Place {
        let database = database.clone();
        Place { database, ..self }
    }

    /// The capture's name.
    pub fn capture(&self) -> &str {
        &self.capture
    }

    /// Which shard it is, from 0, if its capture has several.
    pub fn shard(&self) -> Option<u32> {
        (self.shards > 1).then_some(self.shard)
    }

    /// Opens or creates the state for a run, which keeps its lease until the store and its
    /// deliveries are dropped. It waits out the lease of a run that has died, for some seconds.
    pub fn store(&self) -> Result<Store, Error> {
        Claim::insist(self.create()?)
    }

    /// Creates the state if need be, and asks for it as one of the workers that share the states.
    pub fn claim(&self) -> Result<Claim, Error> {
        Ok(Claim::new(self.create()?, true)?)
    }

    /// Opens or creates the state without its lease, to take updates that their senders can send
    /// again. A commit fails as [stale](Error::is_stale) if another has come between.
    pub fn guest_store(&self) -> Result<Store, Error> {
        let found = self.create()?;
        // Now, so that a database which takes no writes shows at the start.
        self.database.0.enlist()?;
        Ok(Store::new(Connection::new(found, None)))
    }

    /// Opens the log of a state that must exist.
    pub fn log(&self) -> Result<Log, Error> {
        let found = self.find()?.ok_or_else(|| {
            let message = format!("there is no state for {self}");
            Error::new(ErrorKind::Missing, message, "its first run makes it")
        })?;
        Ok(Log::new(Connection::new(found, None)))
    }

    /// Works on a copy of the state in memory, and changes nothing. Deliveries get only the new
    /// events, which have no ids.
    pub fn dry_run(&self) -> Result<Store, Error> {
        let memory = Memory::for_dry_run();
        if let Some(found) = self.find()? {
            let original = Connection::new(found, None);
            let (from, mut to) = (original.read()?, memory.write()?);
            let captured = from.captured()?;
            copy::copy_known(&*from, &mut *to)?;
            to.save_delivered(Delivered {
                pruned: captured.last_seq,
                ..Delivered::default()
            })?;
            to.save_captured(captured)?;
            to.commit()?;
        }
        Ok(Store::new(memory))
    }

    fn find(&self) -> Result<Option<Found>, Failure> {
        let worker = &self.database.0;
        match worker.prepare(false)? {
            true => worker.pool.with(async |link| self.look_up(link).await),
            false => Ok(None),
        }
    }

    fn create(&self) -> Result<Found, Failure> {
        const CREATE: &str = "
            with capture as (
                insert into cdl.captures (name, shards) values ($1, $2) on conflict do nothing returning id
            ), states as (
                insert into cdl.states (capture, shard)
                select id, generate_series(0, $2 - 1) from capture returning id
            )
            insert into cdl.leases (state) select id from states";
        let (worker, shards) = (&self.database.0, self.shards as i32);
        worker.prepare(true)?;
        let found = worker.pool.with(async |link| {
            if let Some(found) = self.look_up(link).await? {
                return Ok(Some(found));
            }
            let with = [(&self.capture as _, Type::TEXT), (&shards as _, Type::INT4)];
            link.change(CREATE, &with).await?;
            self.look_up(link).await
        })?;
        found.ok_or_else(|| Failure::unavailable("the capture was dropped as it was made"))
    }

    async fn look_up(&self, link: &Link) -> Result<Option<Found>, Failure> {
        const FIND: &str = "
            select c.id, c.shards, s.id from cdl.captures c
            left join cdl.states s on s.capture = c.id and s.shard = $2 where c.name = $1";
        let shard = self.shard as i32;
        let with = [(&self.capture as _, Type::TEXT), (&shard as _, Type::INT4)];
        let Some(row) = link.all(FIND, &with).await?.pop() else {
            return Ok(None);
        };
        let (name, wanted, stored) = (&self.capture, self.shards, row.try_get::<_, i32>(1)?);
        if stored as u32 != wanted {
            let message = format!("`{name}` was made with `shards = {stored}`, not {wanted}");
            let hint = format!("keep that number, or {}", self.way_to_start_anew());
            return Err(Error::new(ErrorKind::Shards, message, hint).into());
        }
        Ok(Some(Found {
            place: self.clone(),
            capture: row.try_get(0)?,
            state: row.try_get(2)?,
        }))
    }

    pub(super) fn way_to_start_anew(&self) -> String {
        format!(
            "start from a new baseline: stop the capture, set `baseline = true`, and delete its \
             state and events with `select cdl.drop_capture('{}')`",
            self.capture.replace('\'', "''")
        )
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(shard) = self.shard() {
            write!(f, "shard {shard} of ")?;
        }
        write!(f, "{} in {}", self.capture, self.database)
    }
}

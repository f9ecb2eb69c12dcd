//! A database that keeps states.

use std::fmt;
use std::sync::Arc;

use cdl_net::postgres::{Server, Url};

use super::Place;
use super::link::Pool;
use super::worker::Worker;
use crate::{Error, ErrorKind};

/// A PostgreSQL database, in whose schema `cdl` the states of many captures are kept.
///
/// It and its clones are one worker: they share at most nine connections, and keep their leases
/// together. It displays as its URL without the password, and equals one that has the same URL.
#[derive(Clone)]
pub struct Database(pub(super) Arc<Worker>);

impl Database {
    /// Whether the text starts like a URL of any scheme, or is another try at naming a database,
    /// such as libpq's keywords. It may hold a password, so it must not be taken for a path.
    pub fn is_url(text: &str) -> bool {
        let text = text.to_ascii_lowercase();
        let is_scheme = |it: &str| it.len() > 1 && !it.contains(['/', '\\']);
        (text.split_once("://")).is_some_and(|(scheme, _)| is_scheme(scheme))
            || ["postgres:", "postgresql:"]
                .iter()
                .any(|it| text.starts_with(it))
            || ["password=", "dbname="].iter().any(|it| text.contains(it))
    }

    /// Reads a URL as libpq does, with the `PG*` variables and `~/.pgpass`. Nothing is connected
    /// to yet, and no error quotes the URL.
    pub fn new(url: &str) -> Result<Database, Error> {
        let url = Url::parse(url).unwrap_or_else(|| Err("it must start with `postgres://`".into()));
        let server = url.and_then(Server::new).map_err(|cause| {
            Error::new(
                ErrorKind::Url,
                format!("the URL of the state is wrong: {cause}"),
                "write it as postgres://USER@HOST:PORT/DATABASE",
            )
        })?;
        Ok(Database(Arc::new(Worker::new(Pool::new(server)?)?)))
    }

    /// The state of the capture with this name, which need not exist yet.
    pub fn place(&self, capture: &str) -> Place {
        Place::new(self, capture, 0, 1)
    }

    /// The states of a capture that is split into this many shards, in order.
    pub fn shards(&self, capture: &str, count: u32) -> Vec<Place> {
        let shard = |shard| Place::new(self, capture, shard, count);
        (0..count).map(shard).collect()
    }

    /// The states that the database has, by capture and shard.
    pub fn places(&self) -> Result<Vec<Place>, Error> {
        if !self.0.prepare(false)? {
            return Ok(Vec::new());
        }
        Ok(self.0.pool.with(async |link| {
            let mut places = Vec::new();
            let captures = "select name, shards from cdl.captures order by name";
            for row in link.all(captures, &[]).await? {
                places.extend(self.shards(row.try_get(0)?, row.try_get::<_, i32>(1)? as u32));
            }
            Ok(places)
        })?)
    }
}

impl PartialEq for Database {
    fn eq(&self, other: &Self) -> bool {
        self.0.pool.server == other.0.pool.server
    }
}

impl Eq for Database {}

impl fmt::Display for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.pool.server.url())
    }
}

impl fmt::Debug for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Database({self})")
    }
}

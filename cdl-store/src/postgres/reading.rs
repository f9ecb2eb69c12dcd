//! One moment of a state.

use std::borrow::Cow;
use std::sync::{Mutex, OnceLock};

use cdl_eval::{ItemId, State, StateError, Summary};
use foldhash::HashMap;
use tokio_postgres::types::Type;

use super::connection::{Connection, IndexBlock};
use super::error::{Failure, damaged};
use super::events;
use super::items::{self, Item};
use super::link::Link;
use super::place::Found;
use super::session::{Mode, Session};
use crate::backend::{Batch, Captured, Delivered, EachVersions, Notice, Reader};
use crate::{BadMessage, Error, lock};

/// What was fetched by key is forgotten at this size, once more is asked for.
const MOST_FETCHED_BYTES: usize = 64 << 20;
const OVERHEAD_BYTES: usize = 128;

#[derive(Debug)]
pub(super) struct Reading<'a> {
    connection: &'a Connection,
    /// It begins with the first question, so that a reader which is not asked takes no connection.
    session: OnceLock<Session<'a>>,
    beginning: Mutex<()>,
    fetched: Mutex<Fetched>,
    index: OnceLock<Vec<IndexBlock>>,
}

/// All that is stored under some keys, so that an update asks the server once.
#[derive(Debug, Default)]
struct Fetched {
    keys: HashMap<String, Under>,
    records: HashMap<ItemId, Vec<u8>>,
    bytes: usize,
}

#[derive(Debug)]
struct Under {
    id: Option<ItemId>,
    is_of_another_shard: bool,
    version: Option<String>,
}

impl<'a> Reading<'a> {
    pub(super) fn later(connection: &'a Connection) -> Self {
        Reading {
            connection,
            session: OnceLock::new(),
            beginning: Mutex::default(),
            fetched: Mutex::default(),
            index: OnceLock::new(),
        }
    }

    pub(super) fn within(connection: &'a Connection, session: Session<'a>) -> Self {
        Reading {
            session: session.into(),
            ..Reading::later(connection)
        }
    }

    pub(super) fn session(&self) -> Result<&Session<'a>, Failure> {
        let _alone = lock(&self.beginning);
        if let Some(session) = self.session.get() {
            return Ok(session);
        }
        let session = Session::begin(self.connection, Mode::Read)?;
        Ok(self.session.get_or_init(|| session))
    }

    pub(super) fn into_session(self) -> Option<Session<'a>> {
        self.session.into_inner()
    }

    pub(super) fn run<T>(
        &self,
        work: impl AsyncFnOnce(&Link, &Found) -> Result<T, Failure>,
    ) -> Result<T, Error> {
        Ok(self.session()?.run(work)?)
    }

    /// What `pick` makes of each of `keys`, which are fetched unless they have been.
    fn under<T>(&self, keys: &[&str], pick: impl Fn(&Under) -> T) -> Result<Vec<T>, Error> {
        let mut fetched = lock(&self.fetched);
        let lacks = |key: &&str| !fetched.keys.contains_key(*key);
        let mut lacking: Vec<&str> = keys.iter().copied().filter(lacks).collect();
        if !lacking.is_empty() {
            if fetched.bytes > MOST_FETCHED_BYTES {
                (*fetched, lacking) = (Fetched::default(), keys.to_vec());
            }
            lacking.sort_unstable();
            lacking.dedup();
            let found =
                self.run(async |link, found| items::under_keys(link, found, &lacking).await)?;
            (lacking.into_iter().zip(found)).for_each(|(key, it)| fetched.add(key, it));
        }
        Ok(keys.iter().map(|&key| pick(&fetched.keys[key])).collect())
    }
}

impl Fetched {
    fn add(&mut self, key: &str, found: items::Keyed) {
        self.bytes += OVERHEAD_BYTES + key.len() + found.version.as_ref().map_or(0, String::len);
        let mut under = Under {
            id: None,
            is_of_another_shard: matches!(found.item, Some(Item::OfAnotherShard)),
            version: found.version,
        };
        if let Some(Item::Own(id, record)) = found.item {
            self.bytes += record.len();
            self.records.insert(id, record);
            under.id = Some(id);
        }
        self.keys.insert(key.to_owned(), under);
    }
}

impl State for Reading<'_> {
    fn head(&self) -> Result<Option<String>, StateError> {
        let session = self.session().map_err(Error::from)?;
        session.check_not_stopped().map_err(Error::from)?;
        Ok(session.opening.captured.head.clone())
    }

    fn read(&self, ids: &[ItemId], each: &mut dyn FnMut(ItemId, &[u8])) -> Result<(), StateError> {
        let (fetched, mut others) = (lock(&self.fetched), Vec::new());
        for &id in ids {
            match fetched.records.get(&id) {
                Some(record) => each(id, record),
                None => others.push(id as i64),
            }
        }
        drop(fetched);
        if !others.is_empty() {
            self.run(async |link, found| items::read(link, found, &others, each).await)?;
        }
        Ok(())
    }

    fn find(&self, key: &str) -> Result<Option<ItemId>, StateError> {
        Ok(self.find_all(&[key])?.pop().flatten())
    }

    /// A key of another shard must not pass for unknown, or its removal would be lost.
    fn find_all(&self, keys: &[&str]) -> Result<Vec<Option<ItemId>>, StateError> {
        let found = self.under(keys, |it| (it.id, it.is_of_another_shard))?;
        if let Some(at) = found.iter().position(|&(_, is_stray)| is_stray) {
            let (key, shard) = (keys[at], self.connection.found.place.shard);
            let why =
                format!("the key {key:.100?} has come to shard {shard}, and another has its item");
            let session = self.session().map_err(Error::from)?;
            return Err(Error::from(session.stop_capture(why)).into());
        }
        Ok(found.into_iter().map(|(id, _)| id).collect())
    }

    fn ids(&self) -> Result<Vec<ItemId>, StateError> {
        Ok(self.run(items::ids)?)
    }

    fn index(&self) -> Result<Vec<Cow<'_, [u8]>>, StateError> {
        let mut kept = lock(&self.connection.index);
        if self.index.get().is_none() {
            let earlier = std::mem::take(&mut *kept);
            *kept = self.run(async |link, found| items::index(link, found, earlier).await)?;
        }
        let blocks = self.index.get_or_init(|| kept.clone());
        Ok(blocks.iter().map(|(_, body)| Cow::from(&**body)).collect())
    }

    fn version(&self, key: &str) -> Result<Option<String>, StateError> {
        Ok(self.versions(&[key])?.pop().flatten())
    }

    fn versions(&self, keys: &[&str]) -> Result<Vec<Option<String>>, StateError> {
        Ok(self.under(keys, |it| it.version.clone())?)
    }
}

impl Reader for Reading<'_> {
    fn captured(&self) -> Result<Captured, Error> {
        Ok(self.session()?.opening.captured.clone())
    }

    fn delivered(&self) -> Result<Delivered, Error> {
        Ok(self.session()?.opening.delivered.clone())
    }

    fn notice(&self) -> Result<Notice, Error> {
        Ok(self.session()?.opening.notice.clone())
    }

    fn fill(&self, batch: &mut Batch, last: u64) -> Result<(), Error> {
        self.run(async |link, found| events::fill(link, found, batch, last).await)
    }

    fn prefetch(&self, keys: &[String]) -> Result<(), Error> {
        let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
        self.under(&keys, |_| ()).map(drop)
    }

    fn all_versions(&self, each: &mut EachVersions<'_>) -> Result<(), Error> {
        let mut after = None;
        loop {
            let some =
                self.run(async |link, it| items::versions_after(link, it, after.as_deref()).await)?;
            let Some((last, _)) = some.last() else {
                return Ok(());
            };
            after = Some(last.clone());
            each(some)?;
        }
    }

    fn inputs(&self) -> Result<Vec<u64>, Error> {
        const SELECT: &str = "select marks from cdl.inputs where state = $1 order by number";
        self.run(async |link, found| {
            let mut marks = Vec::new();
            for row in link.all(SELECT, &[(&found.state, Type::INT4)]).await? {
                let some: Vec<i64> = row.try_get(0)?;
                marks.extend(some.into_iter().map(i64::cast_unsigned));
            }
            Ok(marks)
        })
    }

    fn bad_message_after(&self, after: u64) -> Result<Option<(u64, BadMessage)>, Error> {
        self.run(async |link, found| events::bad_message(link, found, Some(after)).await)
    }

    fn last_bad_message(&self) -> Result<Option<(u64, BadMessage)>, Error> {
        self.run(async |link, found| events::bad_message(link, found, None).await)
    }

    /// The server checks its own pages, so this looks only for rows that have gone.
    fn verify(&self) -> Result<(), Error> {
        let (captured, pruned) = (self.captured()?, self.delivered()?.pruned);
        let summary = captured
            .head
            .as_deref()
            .map(Summary::from_head)
            .transpose()?;
        self.run(async |link, found| {
            if items::ids(link, found).await?.len() as u64 != summary.map_or(0, |it| it.items) {
                return Err(damaged(
                    "`cdl.items` does not have the items that it should",
                ));
            }
            events::verify(link, found, (pruned, captured.last_seq)).await
        })
    }
}

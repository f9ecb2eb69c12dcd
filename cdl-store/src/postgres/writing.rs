//! One commit to a state.

use cdl_time::Timestamp;
use tokio_postgres::types::{ToSql, Type};

use super::connection::Connection;
use super::error::Failure;
use super::reading::Reading;
use super::session::{Mode, Session, json};
use super::{events, items};
use crate::backend::{Captured, Delivered, Part, Reader, Writer};
use crate::{BadMessage, Error};

#[derive(Debug)]
pub(super) struct Writing<'a> {
    connection: &'a Connection,
    reading: Reading<'a>,
    has_captured: bool,
}

impl<'a> Writing<'a> {
    pub(super) fn begin(connection: &'a Connection) -> Result<Self, Error> {
        connection.worker().enlist()?;
        let session = Session::begin(connection, Mode::Write)?;
        if let Some(tenure) = &connection.tenure {
            session.run(async |link, _| tenure.publish_notice(link).await)?;
        }
        Ok(Writing {
            connection,
            reading: Reading::within(connection, session),
            has_captured: false,
        })
    }

    /// Runs a statement in which `$1` is the state, and `$2` the value.
    fn set(&self, sql: &str, value: &(dyn ToSql + Sync), kind: Type) -> Result<(), Error> {
        self.reading.run(async |link, found| {
            let with = [(&found.state as _, Type::INT4), (value, kind)];
            link.change(sql, &with).await.map(drop)
        })
    }
}

impl Writer for Writing<'_> {
    fn reader(&self) -> &dyn Reader {
        &self.reading
    }

    fn apply(&mut self, part: Part) -> Result<(), Error> {
        let session = self.reading.session()?;
        session.check_not_stopped()?;
        if self.connection.tenure.is_none() && !session.opening.is_awake {
            return Err(Failure::unavailable("this worker has been out of touch with it").into());
        }
        let applied = session.run(async |link, found| {
            items::apply(link, found, &part).await?;
            events::append(link, found, &part).await
        });
        match (applied, self.connection.found.place.shard()) {
            (Err(failure), Some(shard)) if failure.is_repeated_key() => {
                let why = format!("a key has come to shard {shard} and to another at once");
                Err(session.stop_capture(why).into())
            }
            (applied, _) => Ok(applied?),
        }
    }

    fn save_captured(&mut self, captured: Captured) -> Result<(), Error> {
        self.has_captured = true;
        let update = format!(
            "update cdl.states set captured = $2, last_seq = {}, revision = revision + 1 where id = $1",
            captured.last_seq
        );
        self.set(&update, &json(&captured), Type::TEXT)
    }

    fn save_delivered(&mut self, delivered: Delivered) -> Result<(), Error> {
        let update = "update cdl.states set delivered = $2 where id = $1";
        self.set(update, &json(&delivered), Type::TEXT)
    }

    fn delete_events(&mut self, seq: u64) -> Result<(), Error> {
        let range = (self.reading.delivered()?.pruned, seq);
        (self.reading).run(async |link, found| events::delete(link, found, range).await)
    }

    fn add_inputs(&mut self, marks: &[u64]) -> Result<(), Error> {
        if marks.is_empty() {
            return Ok(());
        }
        let marks: Vec<i64> = marks.iter().map(|mark| mark.cast_signed()).collect();
        let insert = "insert into cdl.inputs (state, marks) values ($1, $2)";
        self.set(insert, &marks, Type::INT8_ARRAY)
    }

    fn clear_inputs(&mut self) -> Result<(), Error> {
        let delete = "delete from cdl.inputs where state = $1";
        (self.reading).run(async |link, found| {
            (link.change(delete, &[(&found.state, Type::INT4)]).await).map(drop)
        })
    }

    fn add_bad_message(&mut self, message: BadMessage) -> Result<(), Error> {
        (self.reading).run(async |link, found| events::add_bad_message(link, found, &message).await)
    }

    fn delete_bad_messages(&mut self, time: Timestamp) -> Result<u64, Error> {
        (self.reading).run(async |link, found| events::delete_bad_messages(link, found, time).await)
    }

    fn commit(self: Box<Self>) -> Result<(), Error> {
        let session = self.reading.into_session().expect("it began at once");
        let revision = session.opening.revision + i64::from(self.has_captured);
        session.commit()?;
        match &self.connection.tenure {
            Some(tenure) => tenure.has_reached(revision),
            None => self
                .connection
                .worker()
                .wake_holder(self.connection.found.state),
        }
        Ok(())
    }
}

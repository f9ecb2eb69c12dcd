//! The event log and the bad messages.

use cdl_eval::outbox::{Entry, EventId};
use cdl_time::Timestamp;
use tokio_postgres::Row;
use tokio_postgres::types::Type;

use super::error::{Failure, damaged};
use super::keys::without_nul;
use super::link::Link;
use super::place::Found;
use super::rows::{Rows, time_cell, time_of};
use crate::BadMessage;
use crate::backend::{Batch, Part};

const MOST_EVENTS_READ: u64 = 8192;
/// As they are stored, which the server can tell without unpacking them.
const MOST_BYTES_READ: usize = 2 << 20;

pub(super) async fn append(link: &Link, found: &Found, part: &Part) -> Result<(), Failure> {
    let (place, mut rows) = (&found.place, Rows::new());
    for event in part.entries() {
        let key = without_nul(event.key());
        rows.push([
            Some(place.capture.as_bytes()),
            Some(&place.shard.to_be_bytes()),
            Some(&event.seq().to_be_bytes()),
            Some(&event.id().map_or(0, EventId::as_u128).to_be_bytes()),
            Some(event.name().as_bytes()),
            Some(key.as_bytes()),
            Some(&time_cell(event.occurred())),
            Some(event.tags_json().as_bytes()),
            Some(event.data_json().as_bytes()),
            (key != event.key()).then(|| event.key().as_bytes()),
        ]);
    }
    rows.copy_to(link, "cdl.events").await
}

/// Runs a statement on the events after `after` and up to `last`.
async fn between(
    link: &Link,
    found: &Found,
    [verb, rest]: [&str; 2],
    (after, last): (u64, u64),
) -> Result<Vec<Row>, Failure> {
    let sql = format!(
        "{verb} from cdl.events where capture = $1 and shard = $2 and seq > $3 and seq <= $4 {rest}"
    );
    let (shard, after, last) = (found.place.shard as i32, after as i64, last as i64);
    let with = [
        (&found.place.capture as _, Type::TEXT),
        (&shard as _, Type::INT4),
        (&after as _, Type::INT8),
        (&last as _, Type::INT8),
    ];
    link.all(&sql, &with).await
}

pub(super) async fn fill(
    link: &Link,
    found: &Found,
    batch: &mut Batch,
    last: u64,
) -> Result<(), Failure> {
    const SELECT: &str = "
        select uuid_send(id), timestamptz_send(occurred), type, key, exact_key, tags::text, data::text, seq
        from (select *, sum(size) over (order by seq rows unbounded preceding) - size as before
            from (select *, pg_column_size(key) + pg_column_size(tags) + pg_column_size(data) as size";
    let rest = format!(") sized) summed where before < {MOST_BYTES_READ} order by seq");
    while batch.last_seq() < last && !batch.is_full() {
        let after = batch.last_seq();
        let range = (after, last.min(after + MOST_EVENTS_READ));
        let rows = between(link, found, [SELECT, &rest], range).await?;
        let newest: i64 = rows.last().ok_or_else(missing_events)?.try_get(7)?;
        if newest as u64 != after + rows.len() as u64 {
            return Err(missing_events());
        }
        for row in &rows {
            if !batch.is_full() {
                batch.push(entry(found, batch.last_seq() + 1, row)?);
            }
        }
    }
    Ok(())
}

fn entry<'a>(found: &'a Found, seq: u64, row: &'a Row) -> Result<Entry<'a>, Failure> {
    let id = row.try_get::<_, &[u8]>(0)?.try_into();
    let id = EventId::new(u128::from_be_bytes(id.expect("a UUID has 16 bytes")), 0);
    let key = match row.try_get(4)? {
        Some(exact) => str::from_utf8(exact).map_err(|_| damaged("a key is no text"))?,
        None => row.try_get(3)?,
    };
    let (name, tags, data) = (row.try_get(2)?, row.try_get(5)?, row.try_get(6)?);
    let texts = [&*found.place.capture, name, key, tags, data];
    Ok(
        Entry::stored(seq, Some(id), time_of(row.try_get(1)?)?, texts)
            .in_shard(found.place.shard()),
    )
}

/// Checks that the log has all the events after the first number and up to the second.
pub(super) async fn verify(link: &Link, found: &Found, range: (u64, u64)) -> Result<(), Failure> {
    let counted = between(link, found, ["select count(*)", ""], range).await?;
    match counted[0].try_get::<_, i64>(0)? as u64 == range.1 - range.0 {
        true => Ok(()),
        false => Err(missing_events()),
    }
}

fn missing_events() -> Failure {
    damaged("rows have been deleted from `cdl.events`, and not by pruning")
}

pub(super) async fn delete(link: &Link, found: &Found, range: (u64, u64)) -> Result<(), Failure> {
    between(link, found, ["delete", ""], range).await.map(drop)
}

/// A time goes in as a number, which no setting of the server changes.
const TIME: &str =
    "timestamptz 'epoch' + ($2 / 1000) * interval '1 s' + ($2 % 1000) * interval '1 ms'";

pub(super) async fn add_bad_message(
    link: &Link,
    found: &Found,
    message: &BadMessage,
) -> Result<(), Failure> {
    let insert = format!(
        "insert into cdl.bad_messages (state, at, position, cause, body) values ($1, {TIME}, $3, $4, $5)"
    );
    let (position, cause) = (without_nul(&message.position), without_nul(&message.cause));
    let at = message.at.as_millis();
    let with = [
        (&found.state as _, Type::INT4),
        (&at as _, Type::INT8),
        (&position as _, Type::TEXT),
        (&cause as _, Type::TEXT),
        (&message.body as _, Type::BYTEA),
    ];
    link.change(&insert, &with).await.map(drop)
}

/// The first message above a number, with its own; or else the newest, with how many there are.
pub(super) async fn bad_message(
    link: &Link,
    found: &Found,
    after: Option<u64>,
) -> Result<Option<(u64, BadMessage)>, Failure> {
    let (number, order) = match after {
        Some(_) => ("number", "asc"),
        None => (
            "(select count(*) from cdl.bad_messages where state = $1)",
            "desc",
        ),
    };
    let select = format!(
        "select {number}, timestamptz_send(at), position, cause, body from cdl.bad_messages m
         where state = $1 and m.number > $2 order by m.number {order} limit 1"
    );
    let after = after.unwrap_or(0) as i64;
    let with = [(&found.state as _, Type::INT4), (&after as _, Type::INT8)];
    let Some(row) = link.all(&select, &with).await?.pop() else {
        return Ok(None);
    };
    let message = BadMessage {
        at: time_of(row.try_get(1)?)?,
        position: row.try_get(2)?,
        cause: row.try_get(3)?,
        body: row.try_get(4)?,
    };
    Ok(Some((row.try_get::<_, i64>(0)? as u64, message)))
}

pub(super) async fn delete_bad_messages(
    link: &Link,
    found: &Found,
    before: Timestamp,
) -> Result<u64, Failure> {
    let delete = format!(
        "delete from cdl.bad_messages where state = $1 and number < all (
             select number from cdl.bad_messages where state = $1 and at >= {TIME}
             order by number limit 1)"
    );
    let before = before.as_millis();
    let with = [(&found.state as _, Type::INT4), (&before as _, Type::INT8)];
    link.change(&delete, &with).await
}

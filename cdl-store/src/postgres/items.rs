//! The known items, their versions and the index.

use std::sync::Arc;

use cdl_eval::{ItemId, ItemWrite};
use tokio_postgres::Row;
use tokio_postgres::types::Type;

use super::connection::IndexBlock;
use super::error::{Failure, damaged};
use super::keys::{long, lookup};
use super::link::Link;
use super::place::Found;
use super::rows::Rows;
use crate::backend::{Part, index_rows};

/// How many rows are read at a time where all are wanted.
const PAGE: usize = 10_000;

/// What is stored under a key.
#[derive(Debug)]
pub(super) struct Keyed {
    pub(super) item: Option<Item>,
    pub(super) version: Option<String>,
}

#[derive(Debug)]
pub(super) enum Item {
    Own(ItemId, Vec<u8>),
    OfAnotherShard,
}

/// For each of `keys`, in their order.
pub(super) async fn under_keys(
    link: &Link,
    found: &Found,
    keys: &[&str],
) -> Result<Vec<Keyed>, Failure> {
    // As subqueries with a limit, these cannot be planned as anything but one probe for each key.
    const SELECT: &str = "
        select i.state, i.id, i.record, v.value from unnest($3) with ordinality k (lookup, place)
        left join lateral (
            select * from cdl.items where capture = $1 and lookup = k.lookup limit 1) i on true
        left join lateral (
            select * from cdl.versions where state = $2 and lookup = k.lookup limit 1) v on true
        order by k.place";
    let lookups: Vec<_> = keys.iter().map(|key| lookup(key)).collect();
    let with = [
        (&found.capture as _, Type::INT4),
        (&found.state as _, Type::INT4),
        (&lookups as _, Type::BYTEA_ARRAY),
    ];
    let keyed = |row: &Row| {
        let item = match row.try_get::<_, Option<i32>>(0)? {
            Some(state) if state == found.state => {
                Some(Item::Own(row.try_get::<_, i64>(1)? as u64, row.try_get(2)?))
            }
            other => other.map(|_| Item::OfAnotherShard),
        };
        let version = row.try_get::<_, Option<_>>(3)?.map(text).transpose()?;
        Ok(Keyed { item, version })
    };
    link.all(SELECT, &with).await?.iter().map(keyed).collect()
}

fn text(bytes: Vec<u8>) -> Result<String, Failure> {
    String::from_utf8(bytes).map_err(|_| damaged("a version is no text"))
}

pub(super) async fn read(
    link: &Link,
    found: &Found,
    ids: &[i64],
    each: &mut dyn FnMut(ItemId, &[u8]),
) -> Result<(), Failure> {
    const SELECT: &str = "select id, record from cdl.items where state = $1 and id = any ($2)";
    let with = [
        (&found.state as _, Type::INT4),
        (&ids as _, Type::INT8_ARRAY),
    ];
    for row in link.all(SELECT, &with).await? {
        each(row.try_get::<_, i64>(0)? as u64, row.try_get(1)?);
    }
    Ok(())
}

pub(super) async fn ids(link: &Link, found: &Found) -> Result<Vec<ItemId>, Failure> {
    let select = format!(
        "select array(select id from cdl.items where state = $1 and id > $2 order by id limit {PAGE})"
    );
    let mut ids: Vec<ItemId> = Vec::new();
    loop {
        let after = ids.last().map_or(-1, |&last| last as i64);
        let with = [(&found.state as _, Type::INT4), (&after as _, Type::INT8)];
        let page: Vec<i64> = link.one(&select, &with).await?.try_get(0)?;
        ids.extend(page.iter().map(|&id| id as u64));
        if page.len() < PAGE {
            return Ok(ids);
        }
    }
}

/// The versions that follow the one with the key `after`, some at a time.
pub(super) async fn versions_after(
    link: &Link,
    found: &Found,
    after: Option<&str>,
) -> Result<Vec<(String, String)>, Failure> {
    let follows = if after.is_some() { ">" } else { ">=" };
    let select = format!(
        "select coalesce(long_key, lookup), value from cdl.versions
         where state = $1 and lookup {follows} $2 order by lookup limit {PAGE}"
    );
    let after = lookup(after.unwrap_or_default());
    let with = [(&found.state as _, Type::INT4), (&after as _, Type::BYTEA)];
    let pair = |row: &Row| Ok((text(row.try_get(0)?)?, text(row.try_get(1)?)?));
    link.all(&select, &with).await?.iter().map(pair).collect()
}

/// Fetches only the blocks that are not among those `kept`.
pub(super) async fn index(
    link: &Link,
    found: &Found,
    kept: Vec<IndexBlock>,
) -> Result<Vec<IndexBlock>, Failure> {
    const SELECT: &str = "select number, case when number <> all ($2) then body end
        from cdl.index_blocks where state = $1 order by number";
    let numbers: Vec<i64> = kept.iter().map(|(number, _)| *number).collect();
    let with = [
        (&found.state as _, Type::INT4),
        (&numbers as _, Type::INT8_ARRAY),
    ];
    let block = |row: Row| {
        let number = row.try_get(0)?;
        let body = match row.try_get::<_, Option<&[u8]>>(1)? {
            Some(body) => Arc::from(body),
            None => Arc::clone(&kept[numbers.partition_point(|&it| it < number)].1),
        };
        Ok((number, body))
    };
    link.all(SELECT, &with)
        .await?
        .into_iter()
        .map(block)
        .collect()
}

/// A changed row is deleted and added again, since `COPY` only adds.
pub(super) async fn apply(link: &Link, found: &Found, part: &Part) -> Result<(), Failure> {
    let state = (&found.state as _, Type::INT4);
    let (mut old, mut rows) = (Vec::new(), Rows::new());
    for (id, write) in part.writes() {
        if !write.is_some_and(ItemWrite::is_new) {
            old.push(id as i64);
        }
        if let Some(write) = write {
            rows.push([
                Some(&id.to_be_bytes()),
                Some(&found.state.to_be_bytes()),
                Some(&found.capture.to_be_bytes()),
                Some(&lookup(write.key())),
                Some(write.record()),
            ]);
        }
    }
    if !old.is_empty() {
        let delete = "delete from cdl.items where state = $1 and id = any ($2)";
        (link.change(delete, &[state.clone(), (&old, Type::INT8_ARRAY)])).await?;
    }
    rows.copy_to(link, "cdl.items").await?;

    let (mut old, mut rows) = (Vec::new(), Rows::new());
    for (key, value) in part.versions() {
        let (state, lookup) = (found.state.to_be_bytes(), lookup(key));
        rows.push([
            Some(&state),
            Some(&lookup),
            long(key),
            Some(value.as_bytes()),
        ]);
        old.push(lookup);
    }
    if !old.is_empty() {
        let delete = "delete from cdl.versions where state = $1 and lookup = any ($2)";
        (link.change(delete, &[state.clone(), (&old, Type::BYTEA_ARRAY)])).await?;
    }
    rows.copy_to(link, "cdl.versions").await?;

    let (is_cleared, blocks) = index_rows(&part.deltas);
    if is_cleared {
        let delete = "delete from cdl.index_blocks where state = $1";
        link.change(delete, std::slice::from_ref(&state)).await?;
    }
    let mut rows = Rows::new();
    for block in &blocks {
        rows.push([Some(&found.state.to_be_bytes()), Some(block)]);
    }
    rows.copy_to(link, "cdl.index_blocks (state, body)").await
}

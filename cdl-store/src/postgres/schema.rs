//! Making the tables, and bringing them up to date.

use super::error::Failure;
use super::link::Link;
use crate::{Error, ErrorKind};

const MIGRATIONS: [&str; 1] = [include_str!("schema.sql")];
/// The advisory lock under which one worker at a time migrates: `CDLS` in ASCII.
const LOCK: i32 = i32::from_be_bytes(*b"CDLS");

/// Says whether there are tables. If `may_create` is false, an empty database is left as it is.
pub(super) async fn prepare(link: &Link, may_create: bool) -> Result<bool, Failure> {
    let found = "select current_setting('server_encoding'), exists (
        select from pg_tables where schemaname = 'cdl' and tablename = 'migrations')";
    let found = link.one(found, &[]).await?;
    let (encoding, exists): (&str, bool) = (found.try_get(0)?, found.try_get(1)?);
    let done = match exists {
        true => {
            let count = "select coalesce(max(number), 0) from cdl.migrations";
            link.one(count, &[]).await?.try_get::<_, i32>(0)? as usize
        }
        false if !may_create => return Ok(false),
        false if encoding == "UTF8" || encoding == "SQL_ASCII" => 0,
        false => {
            let message =
                format!("the database is encoded in {encoding}, which cannot hold all text");
            let hint = "use one that was created with `encoding 'UTF8'`";
            return Err(Error::new(ErrorKind::Foreign, message, hint).into());
        }
    };
    let Some(due) = MIGRATIONS.get(done..) else {
        let known = MIGRATIONS.len();
        let message =
            format!("the schema `cdl` has format {done}, and this version reads up to {known}");
        return Err(Error::new(ErrorKind::Newer, message, "upgrade CDL").into());
    };
    for (number, migration) in (done + 1..).zip(due) {
        // As one message, so that a worker cannot freeze while it has the lock.
        link.run(&format!(
            "begin isolation level read committed;
             select pg_advisory_xact_lock({LOCK});
             do $migration$ begin
                 if not exists (select from pg_namespace where nspname = 'cdl') then
                     create schema cdl;
                 end if;
                 create table if not exists cdl.migrations (number integer primary key);
                 if not exists (select from cdl.migrations where number = {number}) then
                     {migration}
                     insert into cdl.migrations values ({number});
                 end if;
             end $migration$;
             commit"
        ))
        .await?;
    }
    Ok(true)
}

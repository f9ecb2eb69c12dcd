//! A query of an SQLite file. One statement is one transaction.

use std::path::Path;

use cdl_eval::StateError;
use cdl_expr::short::write_if_plain;
use cdl_syntax::printable;
use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, params_from_iter};
use serde_json::to_writer;
use tokio_util::sync::CancellationToken;

use super::failed;
use super::query::Query;
use super::rows::{Filling, Table};
use crate::Error;
use crate::source::folder::LocalFile;
use crate::source::spooled::Spooled;

/// How many of SQLite's instructions run between two looks at whether to stop.
const STEPS: i32 = 10_000;
/// 3.29.0, the first that can be told not to read a name in double quotes as text.
const OLDEST: i32 = 3_029_000;

pub(super) fn read(
    file: &LocalFile,
    query: &Query,
    spooled: Spooled,
    cancel: CancellationToken,
) -> Result<Table, Error> {
    if rusqlite::version_number() < OLDEST {
        let linked = rusqlite::version();
        return Err(Error::unavailable(format!(
            "this program has SQLite {linked}, and a query needs 3.29.0 or later"
        ))
        .with_hint("upgrade the system's SQLite, or build with the feature `bundled`"));
    }
    let path = file
        .resolve()
        .map_err(|cause| failed("cannot open the database", cause))?;
    // With a folder before it, SQLite takes no name for a URI or for `:memory:`.
    let connection = connect(&Path::new(".").join(path), cancel)
        .map_err(|cause| failed("cannot open the database", cause))?;
    let refused = |cause| failed("the query failed", cause);
    let mut statement = connection.prepare(&query.text).map_err(refused)?;
    if !statement.readonly() {
        return Err(Error::unavailable("the query would change the database")
            .with_hint("write one `select` statement"));
    }
    // SQLite counts `attach` as reading, though it opens any file.
    if statement.column_count() == 0 {
        return Err(Error::unavailable("the query gives no columns")
            .with_hint("write one `select` statement"));
    }
    query.check_parameters(statement.parameter_count())?;
    let names = (0..statement.column_count())
        .map(|at| statement.column_name(at).map(str::to_owned))
        .collect::<Result<Vec<_>, _>>()
        .map_err(refused)?;
    let mut table = Filling::new(names.clone(), spooled)?;
    let parameters = params_from_iter(&query.parameters);
    let mut rows = statement.query(parameters).map_err(refused)?;
    while let Some(row) = rows.next().map_err(refused)? {
        for (at, name) in names.iter().enumerate() {
            // It is lent, since moving it takes as long as writing it.
            let written = match row.get_ref(at) {
                Ok(ref value) => table.cell(|json| write(value, json)),
                Err(cause) => return Err(refused(cause)),
            };
            written.map_err(|cause| {
                Error::unavailable(format!("cannot read `{}`: {cause}", printable(name)))
                    .with_hint("read it as bytes, with `cast(… as blob)`")
            })?;
        }
        table.end_row()?;
    }
    table.finish()
}

fn connect(path: &Path, cancel: CancellationToken) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    #[allow(unused_mut, reason = "only a newer `rusqlite` needs it")]
    let mut connection = Connection::open_with_flags(path, flags)?;
    // Or else a column in double quotes that has been renamed would be read as that text.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
    // An older `rusqlite` gives no result, and a newer one fails only on a borrowed connection.
    _ = connection.progress_handler(STEPS, Some(move || cancel.is_cancelled()));
    Ok(connection)
}

/// Bytes and infinities are spelt as PostgreSQL spells them.
#[inline(always)]
fn write(value: &ValueRef<'_>, json: &mut Vec<u8>) -> Result<(), StateError> {
    Ok(match *value {
        ValueRef::Null => to_writer(json, &()),
        ValueRef::Integer(number) => to_writer(json, &number),
        ValueRef::Real(f64::INFINITY) => to_writer(json, "Infinity"),
        ValueRef::Real(f64::NEG_INFINITY) => to_writer(json, "-Infinity"),
        ValueRef::Real(number) => to_writer(json, &number),
        ValueRef::Text(bytes) if bytes.is_ascii() && write_if_plain(bytes, json) => Ok(()),
        ValueRef::Text(bytes) => to_writer(json, str::from_utf8(bytes)?),
        ValueRef::Blob(bytes) => to_writer(json, &format!("\\x{}", hex::encode(bytes))),
    }?)
}

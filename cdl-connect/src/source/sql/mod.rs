//! `source sql`: the rows of one query, in one read-only transaction.

mod postgres;
mod query;
mod rows;
#[cfg(feature = "sql")]
mod sqlite;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use cdl_eval::{Secret, SettingInfo};
use cdl_syntax::printable;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use self::query::Query;
use super::folder::Folder;
use super::spooled::{Bounds, Spooled, TIMEOUT};
use crate::seam::{Connector, Known, POLL, Reading, SnapshotSource, Source, Task};
use crate::{Error, Options, Settings};

const URL: SettingInfo =
    SettingInfo::new("url", "postgres://…|sqlite:PATH", "The database.").hiding(Secret::InUrl);
const QUERY: SettingInfo =
    SettingInfo::new("query", "TEXT|@FILE", "The query whose rows are the items.");

/// How long a query that is too slow is given to hear that it is cancelled.
const CANCEL_GRACE: Duration = Duration::from_secs(5);

pub(super) const CONNECTOR: Connector = Connector {
    kind: "sql",
    settings: &[URL, QUERY, POLL, TIMEOUT],
    gives_updates: false,
    open,
    faults: |settings| {
        let of_url = settings.faults(&URL, |url| Url::parse(url).map(drop));
        of_url.into_iter().chain(Bounds::faults(settings)).collect()
    },
};

enum Url<'a> {
    Postgres(cdl_net::postgres::Url),
    Sqlite(&'a str),
}

impl<'a> Url<'a> {
    fn parse(url: &'a str) -> Result<Self, String> {
        if let Some(parsed) = cdl_net::postgres::Url::parse(url) {
            return parsed.map(Url::Postgres);
        }
        match url.split_once(':') {
            Some(("sqlite", path)) if !path.is_empty() => Ok(Url::Sqlite(path)),
            _ => Err("expected `postgres://USER@HOST/DATABASE` or `sqlite:PATH`; `source command` reads other databases".to_owned()),
        }
    }
}

#[derive(Clone)]
enum Database {
    Postgres(Arc<postgres::Server>),
    #[cfg(feature = "sql")]
    Sqlite(super::folder::LocalFile),
}

struct Sql {
    address: String,
    database: Database,
    query: Query,
    bounds: Bounds,
}

fn open(settings: &Settings, options: &Options) -> Result<Source, Error> {
    let (url, folder) = (settings.require(&URL)?, Folder::of(options));
    let (address, database) = match Url::parse(&url.value).map_err(|cause| url.wrong(cause))? {
        Url::Postgres(_) if options.confine => {
            return Err(settings.not_allowed("may log in to PostgreSQL as this process"));
        }
        Url::Postgres(parsed) => {
            let server = postgres::Server::new(parsed).map_err(|cause| url.wrong(cause))?;
            (server.address(), Database::Postgres(Arc::new(server)))
        }
        #[cfg(not(feature = "sql"))]
        Url::Sqlite(path) => {
            let path = printable(path);
            return Err(url.wrong(format!(
                "this build has no SQLite to read {path} with; it needs the feature `sql`"
            )));
        }
        #[cfg(feature = "sql")]
        Url::Sqlite(path) => (
            format!("the database {}", path.trim_start_matches("./")),
            Database::Sqlite(folder.file(path).map_err(|cause| url.wrong(cause))?),
        ),
    };
    Ok(Source::Snapshots(Box::new(Sql {
        address,
        database,
        query: Query::of(settings.require(&QUERY)?, &folder)?,
        bounds: Bounds::of(settings)?,
    })))
}

impl SnapshotSource for Sql {
    fn address(&self) -> String {
        self.address.clone()
    }

    fn interval(&self) -> Duration {
        self.bounds.interval
    }

    fn read<'a>(&'a mut self, known: &'a Known) -> Task<'a, Option<Box<dyn Reading>>> {
        Box::pin(async {
            let (query, cancel) = (self.query.clone(), CancellationToken::new());
            let spooled = Spooled::new(&known.spool_folder, self.bounds);
            // The work has a task of its own, so that a stop can still cancel the query.
            let running = cancel.clone().drop_guard();
            let mut task = match self.database.clone() {
                Database::Postgres(server) => {
                    tokio::spawn(async move { server.read(&query, spooled, &cancel).await })
                }
                #[cfg(feature = "sql")]
                Database::Sqlite(file) => tokio::task::spawn_blocking(move || {
                    sqlite::read(&file, &query, spooled, cancel)
                }),
            };
            let Ok(ended) = timeout(self.bounds.timeout, &mut task).await else {
                drop(running);
                _ = timeout(CANCEL_GRACE, task).await;
                return Err(self.bounds.too_slow("the query"));
            };
            let table = ended.map_err(|cause| failed("the query was cut short", cause))??;
            Ok(Some(Box::new(table) as _))
        })
    }

    fn path(&self) -> Option<&Path> {
        match &self.database {
            #[cfg(feature = "sql")]
            Database::Sqlite(file) => Some(&file.path),
            Database::Postgres(_) => None,
        }
    }
}

/// A database's messages quote its data.
fn failed(what: &str, cause: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::unavailable(printable(&format!("{what}: {cause}"))).caused_by(cause)
}

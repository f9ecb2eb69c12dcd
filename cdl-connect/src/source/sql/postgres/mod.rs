//! A query of a PostgreSQL server, on a connection that lasts for one read.

mod values;

use std::pin::pin;

use cdl_net::postgres::{Url, describe};
use cdl_syntax::printable;
use futures_util::TryStreamExt;
use tokio_postgres::Client;
use tokio_util::sync::CancellationToken;

use self::values::{AsText, BEGIN, as_json, is_text};
use super::query::Query;
use super::rows::{Filling, Table};
use crate::Error;
use crate::source::spooled::Spooled;

pub(super) struct Server(cdl_net::postgres::Server);

impl Server {
    pub(super) fn new(url: Url) -> Result<Self, String> {
        let server = cdl_net::postgres::Server::new(url)?;
        server.login()?;
        Ok(Server(server))
    }

    pub(super) fn address(&self) -> String {
        printable(&self.0.address())
    }

    pub(super) async fn read(
        &self,
        query: &Query,
        spooled: Spooled,
        cancel: &CancellationToken,
    ) -> Result<Table, Error> {
        let cancelled = || Error::unavailable("the query was cancelled");
        let (config, tls) = self.0.login().map_err(Error::unavailable)?;
        let connected = cancel.run_until_cancelled(config.connect(tls.clone()));
        let (client, connection) = (connected.await.ok_or_else(cancelled)?)
            .map_err(|cause| failed(&format!("cannot connect to {}", self.address()), cause))?;
        let mut connection = pin!(connection);
        let read = tokio::select! {
            biased;
            () = cancel.cancelled() => {
                // A server does not notice that its client has gone until it has a row to send.
                _ = client.cancel_token().cancel_query(tls).await;
                return Err(cancelled());
            }
            read = rows(&client, query, spooled) => read,
            ended = &mut connection => return Err(match ended {
                Err(cause) => failed("the connection was lost", cause),
                Ok(()) => Error::unavailable("the connection was lost"),
            }),
        };
        if read.is_ok() {
            // The connection says goodbye, which keeps the server's log quiet.
            drop(client);
            cancel.run_until_cancelled(connection).await;
        }
        read
    }
}

async fn rows(client: &Client, query: &Query, spooled: Spooled) -> Result<Table, Error> {
    let refused = |cause| failed("the query failed", cause);
    client.batch_execute(BEGIN).await.map_err(refused)?;
    // This proves that the text is one statement, and gives its columns' types.
    let statement = client.prepare(&query.text).await.map_err(refused)?;
    query.check_parameters(statement.params().len())?;
    let columns = statement.columns();
    let names = columns.iter().map(|column| column.name().to_owned());
    let mut table = Filling::new(names.collect(), spooled)?;
    let parameters = query.parameters.iter().map(|text| AsText(text));
    let sql = as_json(query.unterminated(), columns);
    let mut rows = pin!(client.query_raw(&sql, parameters).await.map_err(refused)?);
    while let Some(row) = rows.try_next().await.map_err(refused)? {
        for (at, column) in columns.iter().enumerate() {
            let cell: Option<&str> = row.try_get(at).map_err(refused)?;
            table.cell(|json| match cell {
                Some(text) if is_text(column) => {
                    serde_json::to_writer(json, text).expect("a `Vec` takes any bytes")
                }
                _ => json.extend_from_slice(cell.unwrap_or("null").as_bytes()),
            });
        }
        table.end_row()?;
    }
    client.batch_execute("rollback").await.map_err(refused)?;
    table.finish()
}

fn failed(what: &str, cause: tokio_postgres::Error) -> Error {
    let hint = (cause.as_db_error().and_then(|it| it.hint())).map(printable);
    Error::unavailable(printable(&format!("{what}: {}", describe(&cause))))
        .with_hint(hint.as_deref())
        .caused_by(cause)
}

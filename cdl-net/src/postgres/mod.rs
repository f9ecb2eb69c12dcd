//! Logging in to PostgreSQL as libpq does. No error here quotes a value.

mod keywords;
mod password;
mod tls;

use std::fmt;

use tokio_postgres::Config;
use tokio_postgres_rustls::MakeRustlsConnect;

use self::keywords::Keywords;

/// A `postgres://` URL, without what the environment adds.
pub struct Url(Keywords);

impl Url {
    /// It is `None` if the text has another scheme, or none.
    pub fn parse(text: &str) -> Option<Result<Url, String>> {
        let (scheme, rest) = text.split_once("://")?;
        let is_ours = matches!(&*scheme.to_ascii_lowercase(), "postgres" | "postgresql");
        is_ours.then(|| Keywords::of_url(rest).map(Url))
    }
}

/// A server, a database on it, and the way to log in.
#[derive(PartialEq, Eq)]
pub struct Server(Keywords);

impl Server {
    /// The `PG*` variables give what the URL leaves out.
    pub fn new(url: Url) -> Result<Self, String> {
        url.0.completed(|name| std::env::var(name).ok()).map(Server)
    }

    /// Its hosts, its ports and its database, wherever they came from.
    pub fn address(&self) -> String {
        self.0.address()
    }

    /// Its URL as it was written, without the password.
    pub fn url(&self) -> &str {
        &self.0.shown
    }

    /// Passwords and certificates are read from their files each time, since they get renewed.
    pub fn login(&self) -> Result<(Config, MakeRustlsConnect), String> {
        let mut config = self.0.config()?;
        if config.get_password().is_none()
            && let Some(password) = password::from_file(&self.0)
        {
            config.password(password);
        }
        Ok((config, MakeRustlsConnect::new(tls::config(&self.0)?)))
    }
}

/// The cause of an error, whose own text names only its kind.
pub fn describe(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), std::error::Error::source(error)) {
        (Some(of_server), _) => of_server.message().to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}

impl fmt::Debug for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Url").field(&self.0.address()).finish()
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Server").field(&self.address()).finish()
    }
}

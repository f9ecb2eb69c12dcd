//! Which server to ask, and as whom: libpq's keywords, from a URL and the `PG*` variables.
//!
//! `tokio_postgres` reads URLs too, but knows neither the variables nor the keywords for
//! certificates, and may take a part of a password for the host. No error here quotes a value.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::SslMode;

/// Those that `tokio_postgres` reads, each with its variable.
const PASSED_ON: &[(&str, &str)] = &[
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("sslnegotiation", "PGSSLNEGOTIATION"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("load_balance_hosts", "PGLOADBALANCEHOSTS"),
];
const OURS: &[(&str, &str)] = &[
    ("passfile", "PGPASSFILE"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
];
/// To pass over one of these would be to ask another server, or to check less than was asked.
const UNSUPPORTED: &[&str] = &["PGSERVICE", "PGSSLCRL", "PGSSLCRLDIR", "PGREQUIREAUTH"];
/// Where the builds of libpq look for a local server.
pub(super) const SOCKET_FOLDERS: [&str; 2] = ["/var/run/postgresql", "/tmp"];

#[derive(Default, PartialEq, Eq)]
pub(super) struct Keywords {
    values: BTreeMap<&'static str, String>,
    home: Option<PathBuf>,
    /// The URL as it was written, without its password.
    pub(super) shown: String,
}

impl Keywords {
    /// Reads what follows `postgres://`.
    pub(super) fn of_url(url: &str) -> Result<Self, String> {
        const ESCAPES: &str = "in a password, write `/` as `%2F` and `?` as `%3F`";
        let (url, query) = url.split_once('?').unwrap_or((url, ""));
        let (authority, database) = url.split_once('/').unwrap_or((url, ""));
        let (login, servers) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let (hosts, ports): (Vec<_>, Vec<_>) = servers.split(',').map(host_and_port).unzip();
        let is_port = |port: &&str| port.is_empty() || port.parse::<u16>().is_ok();
        if database.contains('@') || !ports.iter().all(is_port) {
            return Err(format!(
                "expected USER:PASSWORD@HOST:PORT/DATABASE; {ESCAPES}"
            ));
        }
        let mut keywords = Keywords::default();
        keywords.set("user", user)?;
        keywords.set("password", password)?;
        keywords.set("host", &hosts.join(","))?;
        keywords.set("port", &ports.join(","))?;
        keywords.set("dbname", database)?;
        for parameter in query.split('&').filter(|it| !it.is_empty()) {
            let known = parameter.split_once('=').and_then(|(name, value)| {
                Some((all().find(|(known, _)| *known == name)?.0, value))
            });
            let Some((name, value)) = known else {
                let names: Vec<_> = all().map(|(name, _)| name).collect();
                return Err(format!(
                    "its query may set only {}; {ESCAPES}",
                    names.join(", ")
                ));
            };
            keywords.set(name, value)?;
        }
        keywords.config()?;
        let is_shown = |it: &&str| !it.is_empty() && !it.starts_with("password=");
        let query = query
            .split('&')
            .filter(is_shown)
            .collect::<Vec<_>>()
            .join("&");
        let mark = |part: &str, mark| if part.is_empty() { "" } else { mark };
        let (at, slash, question) = (mark(user, "@"), mark(database, "/"), mark(&query, "?"));
        keywords.shown =
            format!("postgres://{user}{at}{servers}{slash}{database}{question}{query}");
        Ok(keywords)
    }

    fn set(&mut self, name: &'static str, encoded: &str) -> Result<(), String> {
        let value = percent_decode_str(encoded).decode_utf8();
        let value = value.map_err(|_| format!("its `{name}` is not UTF-8"))?;
        if !value.is_empty() {
            self.values.insert(name, value.into_owned());
        }
        Ok(())
    }

    /// Adds what the environment says, and then libpq's defaults.
    pub(super) fn completed(
        mut self,
        env: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, String> {
        let env = |name: &str| env(name).filter(|value| !value.is_empty());
        if let Some(name) = UNSUPPORTED.iter().find(|name| env(name).is_some()) {
            return Err(format!("{name} is set, which is not supported; unset it"));
        }
        self.home = env("HOME").map(PathBuf::from);
        let of_env = all().filter_map(|(name, variable)| Some((name, env(variable)?)));
        of_env.for_each(|(name, value)| self.default_to(name, value));
        if self.get("user").is_none() {
            let user = whoami::username().or(Err("it names no user, nor does PGUSER"))?;
            self.default_to("user", user);
        }
        self.default_to("dbname", self.values["user"].clone());
        self.default_to("port", "5432");
        self.default_to("application_name", "cdl");
        self.default_to("connect_timeout", "30");
        let socket = SOCKET_FOLDERS.into_iter().find(|it| Path::new(it).is_dir());
        let host = self.get("hostaddr").or(socket).unwrap_or("localhost");
        self.default_to("host", host.to_owned());
        if self.get("sslrootcert") == Some("system") {
            self.default_to("sslmode", "verify-full");
        }
        Ok(self)
    }

    fn default_to(&mut self, name: &'static str, value: impl Into<String>) {
        self.values.entry(name).or_insert(value.into());
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }

    /// The file that a keyword names, or else the `usual` one in the home folder if it is there.
    pub(super) fn file(&self, name: &str, usual: &str) -> Option<PathBuf> {
        let usual = || Some(self.home.as_ref()?.join(usual)).filter(|path| path.exists());
        self.get(name).map(PathBuf::from).or_else(usual)
    }

    pub(super) fn address(&self) -> String {
        let [host, port, database] =
            ["host", "port", "dbname"].map(|name| self.get(name).unwrap_or_default());
        format!("postgres://{host}:{port}/{database}")
    }

    pub(super) fn config(&self) -> Result<Config, String> {
        let pairs = PASSED_ON.iter().filter_map(|(name, _)| {
            let value = self.get(name)?.replace('\\', r"\\").replace('\'', r"\'");
            Some(format!("{name}='{value}' "))
        });
        let config = pairs.collect::<String>().parse();
        let mut config: Config = config.map_err(|error| super::describe(&error))?;
        let is_local = self.get("hostaddr").is_none()
            && (self.get("host")).is_some_and(|it| it.split(',').all(|it| it.starts_with('/')));
        let mode =
            match self.get("sslmode").unwrap_or("prefer") {
                "disable" => SslMode::Disable,
                "allow" | "prefer" => SslMode::Prefer,
                "require" | "verify-ca" | "verify-full" => SslMode::Require,
                _ => return Err(
                    "`sslmode` must be disable, allow, prefer, require, verify-ca or verify-full"
                        .into(),
                ),
            };
        config.ssl_mode(if is_local { SslMode::Disable } else { mode });
        Ok(config)
    }
}

fn all() -> impl Iterator<Item = (&'static str, &'static str)> {
    PASSED_ON.iter().chain(OURS).copied()
}

fn host_and_port(server: &str) -> (&str, &str) {
    match server.strip_prefix('[').and_then(|it| it.split_once(']')) {
        Some((ipv6, rest)) => (ipv6, rest.trim_start_matches(':')),
        None => server.split_once(':').unwrap_or((server, "")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn completed(url: &str, env: &[(&str, &str)]) -> Result<Keywords, String> {
        let find = |name: &str| Some(env.iter().find(|it| it.0 == name)?.1.to_owned());
        Keywords::of_url(url)?.completed(find)
    }

    #[test]
    fn the_url_wins_and_the_variables_give_the_rest() {
        let env = [("PGHOST", "b"), ("PGPORT", "7"), ("PGUSER", "ann")];
        for (url, address) in [
            ("", "postgres://b:7/ann"),
            ("a/erp", "postgres://a:7/erp"),
            ("bob:x@[::1]:8", "postgres://::1:8/bob"),
            (
                "/my%20erp?host=/run/pg&user=a@b",
                "postgres:///run/pg:7/my erp",
            ),
        ] {
            assert_eq!(completed(url, &env).unwrap().address(), address);
        }
        assert!(completed("a", &[("PGSERVICE", "erp")]).is_err());
    }

    #[test]
    fn a_password_is_taken_whole_or_not_quoted() {
        let config = completed(r"ann:a@b:'\ #%2F@db", &[]).unwrap().config();
        assert_eq!(config.unwrap().get_password(), Some(&br"a@b:'\ #/"[..]));
        let shown = |url| Keywords::of_url(url).unwrap().shown;
        assert_eq!(shown("a:hunter2@x@db:1/erp"), "postgres://a@db:1/erp");
        assert_eq!(shown("db?password=hunter2&user=a"), "postgres://db?user=a");
        for url in [
            "a:hunter2/@db",
            "a:1/hunter2@db",
            "a:1?hunter2=@db",
            "db?sslmode=hunter2",
            "db?port=hunter2",
        ] {
            let error = completed(url, &[]).err().expect(url);
            assert!(!error.contains("hunter2"), "{error}");
        }
    }
}

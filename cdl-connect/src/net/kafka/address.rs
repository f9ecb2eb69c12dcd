//! A Kafka cluster's address. It may name several hosts, so it is no URL that `url` could read.

use std::net::Ipv6Addr;

use percent_encoding::percent_decode_str;

const MECHANISMS: [&str; 3] = ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"];
const SASL: &str = "`?sasl=plain`, `?sasl=scram-sha-256` or `?sasl=scram-sha-512`";
const HOSTS: &str = "expected `HOST:PORT`, or several with commas; in a password, write `/`, `?` and `#` as `%2F`, `%3F` and `%23`";

#[derive(Clone)]
pub(crate) struct Cluster {
    /// In order and with their ports, so that one list has one spelling.
    pub(super) hosts: String,
    pub(super) needs_tls: bool,
    pub(super) login: Option<Login>,
}

#[derive(Clone)]
pub(super) struct Login {
    pub(super) mechanism: &'static str,
    pub(super) user: String,
    pub(super) password: String,
}

pub(crate) fn has_scheme(text: &str) -> bool {
    text.starts_with("kafka://") || text.starts_with("kafkas://")
}

impl Cluster {
    /// Reads `kafka[s]://[USER:PASSWORD@]HOST[:PORT][,…][/PATH][?sasl=MECHANISM]`, and gives the
    /// path too. The error never quotes it.
    pub(crate) fn parse(text: &str) -> Result<(Cluster, &str), String> {
        let (scheme, rest) = (text.split_once("://").filter(|_| has_scheme(text)))
            .ok_or("expected a URL that starts with kafka:// or kafkas://")?;
        let needs_tls = scheme == "kafkas";
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        let (login, hosts) = authority.rsplit_once('@').unwrap_or(("", authority));
        let hosts: Option<Vec<String>> = hosts.split(',').map(host).collect();
        let mut hosts = hosts.filter(|_| !path.contains('@')).ok_or(HOSTS)?;
        hosts.sort_unstable();
        hosts.dedup();
        let cluster = Cluster {
            hosts: hosts.join(","),
            needs_tls,
            login: Login::parse(login, query, needs_tls)?,
        };
        Ok((cluster, path))
    }

    /// The topic's address, without any credential.
    pub(crate) fn address_of(&self, topic: &str) -> String {
        let scheme = if self.needs_tls { "kafkas" } else { "kafka" };
        format!("{scheme}://{}/{topic}", self.hosts)
    }
}

impl Login {
    fn parse(login: &str, query: &str, has_tls: bool) -> Result<Option<Login>, String> {
        let mechanism = match (login, query) {
            ("", "") => return Ok(None),
            (_, "") if has_tls => MECHANISMS[0],
            (_, "") => {
                return Err(format!(
                    "without TLS the password could be read on the way; use kafkas://, or end with {SASL}"
                ));
            }
            _ => (query.strip_prefix("sasl="))
                .and_then(|name| MECHANISMS.iter().find(|it| it.eq_ignore_ascii_case(name)))
                .ok_or_else(|| format!("the query can only be {SASL}"))?,
        };
        let decode = |text| {
            let text = percent_decode_str(text).decode_utf8().ok()?;
            (!text.is_empty() && !text.contains('\0')).then(|| text.into_owned())
        };
        let (user, password) = (login.split_once(':'))
            .and_then(|(user, password)| decode(user).zip(decode(password)))
            .ok_or("a login needs `USER:PASSWORD@` before the host")?;
        Ok(Some(Login {
            mechanism,
            user,
            password,
        }))
    }
}

fn host(text: &str) -> Option<String> {
    let (name, port) = match text.rsplit_once(':') {
        Some((name, port)) if !text.ends_with(']') => (name, port.parse::<u16>().ok()?),
        _ => (text, 9092),
    };
    let is_sound = match name.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
        Some(address) => address.parse::<Ipv6Addr>().is_ok(),
        None => is_name(name),
    };
    (is_sound && port > 0).then(|| format!("{}:{port}", name.to_ascii_lowercase()))
}

fn is_name(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
    !matches!(text, "" | "." | "..") && text.bytes().all(is_allowed)
}

pub(crate) fn topic(text: &str) -> Result<String, &'static str> {
    (is_name(text) && text.len() <= 249)
        .then(|| text.to_owned())
        .ok_or("expected one Kafka topic, of letters, digits, `.`, `_` and `-`")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_list_of_hosts_has_one_address() {
        let text = "kafkas://ann:p%40ss@B.example,[::1],a:9093,b.example:9092/t?sasl=scram-sha-512";
        let (cluster, path) = Cluster::parse(text).unwrap();
        assert_eq!(
            cluster.address_of(path),
            "kafkas://[::1]:9092,a:9093,b.example:9092/t"
        );
        let login = cluster.login.unwrap();
        assert_eq!(
            (login.mechanism, &*login.user, &*login.password),
            ("SCRAM-SHA-512", "ann", "p@ss")
        );
    }

    #[test]
    fn a_bad_address_is_refused_and_not_quoted() {
        for text in [
            "kafka://",
            "kafka://a,,b",
            "kafka://a:0",
            "kafka://ann:hunter2@a",
            "kafkas://hunter2@a",
            "kafkas://ann:hunter2/@a",
            "kafkas://ann:12/hunter2@a",
            "kafkas://ann:12?hunter2@a",
            "kafkas://ann:hunter2%00@a",
            "kafkas://ann:b@a?sasl=hunter2",
            "kafkas://a?sasl=plain",
        ] {
            let error = Cluster::parse(text).err().expect(text);
            assert!(!error.contains("hunter2"), "{error}");
        }
    }
}

//! A NATS server's address, and the sink's connection to it.

use async_nats::{Client, ConnectOptions, Event};
use cdl_net::tls;
use tokio_util::sync::CancellationToken;
use url::Url;

use super::address::{self, Login};

pub(crate) struct Broker {
    /// The scheme, the host and the port.
    pub(crate) origin: String,
    pub(crate) host: String,
    pub(crate) port: u16,
    pub(crate) needs_tls: bool,
    pub(crate) login: Option<Login>,
}

impl Broker {
    /// Reads `nats://[LOGIN@]HOST[:PORT][/PATH]`, and gives the path too.
    pub(crate) fn parse(text: &str) -> Result<(Broker, String), String> {
        let mut url: Url = address::parse(text, ["nats", "tls"])?;
        let login = address::take_login(&mut url);
        // Spelt out, so that the default port and the same one written down are one address.
        let port = url.port().unwrap_or(4222);
        url.set_port(Some(port)).ok();
        let path = percent_encoding::percent_decode_str(url.path().trim_start_matches('/'));
        Ok((
            Broker {
                origin: address::origin(&url),
                host: url
                    .host_str()
                    .unwrap_or_default()
                    .trim_matches(['[', ']'])
                    .to_owned(),
                port,
                needs_tls: url.scheme() == "tls",
                login,
            },
            path.decode_utf8_lossy().into_owned(),
        ))
    }

    /// A client, and a token that is cancelled when its connection breaks.
    ///
    /// The client would reconnect by itself, but without a word of what was lost in between.
    pub(crate) async fn connect(&self) -> Result<(Client, CancellationToken), String> {
        // async-nats does not read a login from the URL.
        let options = match self.login.clone() {
            Some((user, Some(password))) => ConnectOptions::with_user_and_password(user, password),
            Some((token, None)) => ConnectOptions::with_token(token),
            None => ConnectOptions::new(),
        };
        let broken = CancellationToken::new();
        let on_break = broken.clone();
        let watch = move |event| {
            if matches!(event, Event::Disconnected) {
                on_break.cancel();
            }
            std::future::ready(())
        };
        let options = options
            .name("cdl")
            .tls_client_config(tls::client_config())
            // TLS is used where the URL or the server asks for it, and not because it is configured.
            .tls_optional()
            .event_callback(watch);
        // Without a limit, a dropped client would go on knocking for as long as the server is down.
        let connected = options.max_reconnects(1).connect(&self.origin).await;
        Ok((
            connected.map_err(|error| format!("cannot connect: {error}"))?,
            broken,
        ))
    }
}

/// Whether `subject` is words between dots. Only a subscription may use `*` and a last `>`.
pub(crate) fn is_subject(subject: &str, may_be_wild: bool) -> bool {
    let is_word = |word: &str| {
        !word.is_empty() && !word.contains(|c: char| c.is_whitespace() || c.is_control())
    };
    let is_wild = |word: &str| matches!(word, "*" | ">");
    subject
        .split('.')
        .all(|word| is_word(word) && (may_be_wild || !is_wild(word)))
        && !subject.split('.').rev().skip(1).any(|word| word == ">")
}

//! Who may send: a bearer token, a signature, both, or any program on this machine.

use std::time::SystemTime;

use axum::http::header::{AUTHORIZATION, ORIGIN};
use axum::http::{HeaderMap, HeaderName, StatusCode};
use cdl_eval::{Secret, SettingInfo};
use ring::hmac;

use super::signature::{Scheme, Signature};
use crate::net::listen::answer::Answer;
use crate::settings::first_word;
use crate::{Error, Settings};

pub(super) const AUTH: SettingInfo =
    SettingInfo::new("auth", "bearer TOKEN", "What each request must carry.")
        .hiding(Secret::AfterFirstWord);
pub(super) const SECRET: SettingInfo = SettingInfo::new(
    "secret",
    "KEY",
    "The key of the HMAC-SHA256 signature over each body.",
)
.hiding(Secret::Whole);
pub(super) const SIGNATURE: SettingInfo = SettingInfo::new(
    "signature",
    "stripe|standard|slack",
    "The sender's scheme, which signs the time too. By default the body alone is signed.",
);
pub(super) const SIGNATURE_HEADER: SettingInfo = SettingInfo::new(
    "signature_header",
    "NAME",
    "The header that holds the signature.",
)
.by_default("X-Hub-Signature-256");

pub(super) struct Gate {
    token: Option<Token>,
    signature: Option<Signature>,
}

/// A token's MAC. Comparing MACs takes the same time whatever a guess's length or content.
struct Token {
    key: hmac::Key,
    tag: hmac::Tag,
}

impl Gate {
    pub(super) fn new(settings: &Settings) -> Result<Gate, Error> {
        let token = settings.read(&AUTH, token)?;
        let scheme = settings.read(&SIGNATURE, Scheme::parse)?;
        let scheme = scheme.unwrap_or(Scheme::Plain);
        let header = match (settings.get(&SIGNATURE_HEADER), scheme.header()) {
            (None, Some(own)) => own,
            _ => settings.value(&SIGNATURE_HEADER, header_name)?,
        };
        require_secret(settings)?;
        let key = settings.read(&SECRET, |secret| scheme.key(secret))?;
        Ok(Gate {
            token,
            signature: key.map(|key| Signature {
                scheme,
                header,
                key,
            }),
        })
    }

    pub(super) fn faults(settings: &Settings) -> impl Iterator<Item = Error> {
        let scheme = settings.read(&SIGNATURE, Scheme::parse).ok().flatten();
        let scheme = scheme.unwrap_or(Scheme::Plain);
        settings
            .faults(&AUTH, token)
            .into_iter()
            .chain(settings.faults(&SIGNATURE_HEADER, header_name))
            .chain(settings.faults(&SIGNATURE, Scheme::parse))
            .chain(settings.faults(&SECRET, |secret| scheme.key(secret)))
            .chain(require_secret(settings).err())
    }

    fn is_open(&self) -> bool {
        self.token.is_none() && !self.is_signed()
    }

    pub(super) fn is_signed(&self) -> bool {
        self.signature.is_some()
    }

    /// What can be checked before the body is read.
    pub(super) fn admit(&self, headers: &HeaderMap) -> Result<(), Answer> {
        // Any web page can make a browser post to this machine, and a browser says where it was.
        if self.is_open() && headers.contains_key(ORIGIN) {
            let message = "a webhook without `auth` or `secret` takes no requests from web pages";
            return Err(Answer::refusal(
                StatusCode::FORBIDDEN,
                "webhook.origin",
                message,
            ));
        }
        if let Some(Token { key, tag }) = &self.token {
            let (scheme, offered) = first_word(text(headers, &AUTHORIZATION));
            let is_right = hmac::verify(key, offered.as_bytes(), tag.as_ref()).is_ok();
            if !(is_right && scheme.eq_ignore_ascii_case("bearer")) {
                return Err(unauthorized("the bearer token is missing or wrong"));
            }
        }
        match &self.signature {
            Some(Signature { header: name, .. }) if !headers.contains_key(name) => {
                Err(unauthorized(&format!("`{name}` is missing")))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn verify(&self, headers: &HeaderMap, body: &[u8]) -> Result<(), Answer> {
        let Some(signature) = &self.signature else {
            return Ok(());
        };
        let verified = signature.verify(headers, body, SystemTime::now());
        verified.map_err(|cause| unauthorized(&cause))
    }

    pub(super) fn is_for_slack(&self) -> bool {
        self.signature
            .as_ref()
            .is_some_and(|it| it.scheme == Scheme::Slack)
    }
}

fn token(text: &str) -> Result<Token, &'static str> {
    match first_word(text) {
        (scheme, _) if !scheme.eq_ignore_ascii_case("bearer") => Err("expected `bearer TOKEN`"),
        (_, "") => Err("the credential is empty"),
        (_, token) => {
            let key = hmac::Key::new(hmac::HMAC_SHA256, token.as_bytes());
            Ok(Token {
                tag: hmac::sign(&key, token.as_bytes()),
                key,
            })
        }
    }
}

fn header_name(text: &str) -> Result<HeaderName, &'static str> {
    text.parse().or(Err("expected a header's name"))
}

fn require_secret(settings: &Settings) -> Result<(), Error> {
    if settings
        .get(&SIGNATURE_HEADER)
        .or(settings.get(&SIGNATURE))
        .is_some()
    {
        settings.require(&SECRET)?;
    }
    Ok(())
}

fn text<'a>(headers: &'a HeaderMap, name: &HeaderName) -> &'a str {
    headers
        .get(name)
        .and_then(|value| str::from_utf8(value.as_bytes()).ok())
        .unwrap_or_default()
}

fn unauthorized(message: &str) -> Answer {
    Answer::refusal(StatusCode::UNAUTHORIZED, "webhook.unauthorized", message)
}

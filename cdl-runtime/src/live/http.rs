//! The HTTP client that the `api` source and the HTTP sink share.

use std::error::Error as _;
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::header::{DATE, HeaderMap, HeaderName, HeaderValue, RETRY_AFTER};
use reqwest::{Client, StatusCode, redirect};

use super::address::Login;
use super::tls;

pub(super) const SCHEMES: [&str; 2] = ["http", "https"];

/// A client that follows no redirect, since reqwest would pass our headers on to any origin.
pub(super) fn client(timeout: Duration) -> Client {
    Client::builder()
        .tls_backend_preconfigured(tls::client_config())
        .redirect(redirect::Policy::none())
        .user_agent(concat!("cdl/", env!("CARGO_PKG_VERSION")))
        .timeout(timeout)
        .build()
        .expect("nothing in this configuration can be refused")
}

/// A header value that `Debug` does not show.
pub(super) fn secret_value(text: &str) -> Result<HeaderValue, &'static str> {
    let mut value = HeaderValue::from_str(text).map_err(|_| "it holds a control character")?;
    value.set_sensitive(true);
    Ok(value)
}

pub(super) fn basic_auth((user, password): Login) -> HeaderValue {
    let encoded = BASE64_STANDARD.encode(format!("{user}:{}", password.unwrap_or_default()));
    secret_value(&format!("Basic {encoded}")).expect("base64 is printable")
}

/// Why a request failed, without its URL.
pub(super) fn describe(error: reqwest::Error) -> String {
    if error.is_timeout() {
        return "no complete answer came in time".to_owned();
    }
    let error = error.without_url();
    let what = if error.is_connect() {
        "cannot connect".to_owned()
    } else {
        error.to_string()
    };
    match std::iter::successors(error.source(), |&cause| cause.source()).last() {
        Some(cause) => format!("{what}: {cause}"),
        None => what,
    }
}

/// Whether the same request may well succeed in a moment.
pub(super) fn is_transient(status: StatusCode) -> bool {
    status.is_server_error() || matches!(status.as_u16(), 408 | 425 | 429)
}

pub(super) fn text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    str::from_utf8(headers.get(name)?.as_bytes()).ok()
}

pub(super) fn date(headers: &HeaderMap, name: HeaderName) -> Option<SystemTime> {
    httpdate::parse_http_date(text(headers, name)?).ok()
}

/// The wait that `Retry-After` asks for, in seconds or as a date on the server's own clock.
pub(super) fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    if let Ok(seconds) = text(headers, RETRY_AFTER)?.parse() {
        return Some(Duration::from_secs(seconds));
    }
    let now = date(headers, DATE).unwrap_or_else(SystemTime::now);
    date(headers, RETRY_AFTER)?.duration_since(now).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let asked = |value| {
            let now = HeaderValue::from_static("Mon, 05 Jan 2026 10:00:00 GMT");
            let headers = [(DATE, now), (RETRY_AFTER, HeaderValue::from_static(value))];
            retry_after(&headers.into_iter().collect()).map(|wait| wait.as_secs())
        };
        assert_eq!(asked("120"), Some(120));
        assert_eq!(asked("Mon, 05 Jan 2026 10:01:30 GMT"), Some(90));
        assert_eq!(asked("Mon, 05 Jan 2026 09:00:00 GMT"), None);
        assert_eq!(asked("soon"), None);
    }
}

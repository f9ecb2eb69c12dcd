//! The HTTP client that the `api` source and the HTTP sink share.

use std::error::Error as _;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::prelude::{BASE64_STANDARD, Engine};
use cdl_net::tls;
use reqwest::header::{DATE, HeaderMap, HeaderName, HeaderValue, RETRY_AFTER};
use reqwest::{Client, StatusCode, redirect};

use super::address::Login;

pub(crate) const SCHEMES: [&str; 2] = ["http", "https"];

/// A client that follows no redirect, since reqwest would pass our headers on to any origin.
/// Nor does it decompress, since reqwest would stop after the first member of a gzip body.
pub(crate) fn client(timeout: Duration) -> Client {
    Client::builder()
        .tls_backend_preconfigured(tls::client_config())
        .redirect(redirect::Policy::none())
        .no_gzip()
        .user_agent(concat!("cdl/", env!("CARGO_PKG_VERSION")))
        .timeout(timeout)
        .build()
        .expect("nothing in this configuration can be refused")
}

/// A header value that `Debug` does not show.
pub(crate) fn secret_value(text: &str) -> Result<HeaderValue, &'static str> {
    let mut value = HeaderValue::from_str(text).map_err(|_| "it holds a control character")?;
    value.set_sensitive(true);
    Ok(value)
}

pub(crate) fn basic_auth((user, password): Login) -> HeaderValue {
    let encoded = BASE64_STANDARD.encode(format!("{user}:{}", password.unwrap_or_default()));
    secret_value(&format!("Basic {encoded}")).expect("base64 is printable")
}

/// Why a request failed, without its URL.
pub(crate) fn describe(error: reqwest::Error) -> String {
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
pub(crate) fn is_transient(status: StatusCode) -> bool {
    status.is_server_error() || matches!(status.as_u16(), 408 | 425 | 429)
}

pub(crate) fn text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    str::from_utf8(headers.get(name)?.as_bytes()).ok()
}

pub(crate) fn date(headers: &HeaderMap, name: HeaderName) -> Option<SystemTime> {
    httpdate::parse_http_date(text(headers, name)?).ok()
}

/// The wait that `Retry-After` asks for, in seconds or as a date on the server's own clock.
pub(crate) fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    seconds(headers, RETRY_AFTER).or_else(|| {
        date(headers, RETRY_AFTER)?
            .duration_since(server_time(headers))
            .ok()
    })
}

/// The wait until `x-ratelimit-reset`, if it is the rate limit that refused the request. Many
/// servers put the header on every answer.
pub(crate) fn rate_limit_reset(status: StatusCode, headers: &HeaderMap) -> Option<Duration> {
    /// No server asks for a wait of 31 years, and no clock stands before 2001.
    const LEAST_EPOCH: Duration = Duration::from_secs(1_000_000_000);
    let header = |name| seconds(headers, HeaderName::from_static(name));
    let is_used_up = header("x-ratelimit-remaining").is_some_and(|left| left.is_zero());
    let is_limited =
        status == StatusCode::TOO_MANY_REQUESTS || (status == StatusCode::FORBIDDEN && is_used_up);
    let reset = header("x-ratelimit-reset").filter(|_| is_limited)?;
    if reset < LEAST_EPOCH {
        return Some(reset);
    }
    let is_in_milliseconds = reset >= LEAST_EPOCH * 1000;
    let reset = if is_in_milliseconds {
        reset / 1000
    } else {
        reset
    };
    Some(reset.saturating_sub(server_time(headers).duration_since(UNIX_EPOCH).ok()?))
}

/// A number of seconds, which may have a fraction.
fn seconds(headers: &HeaderMap, name: HeaderName) -> Option<Duration> {
    let is_decimal = |text: &&str| text.chars().all(|c| c.is_ascii_digit() || c == '.');
    let seconds = text(headers, name).filter(is_decimal)?.parse().ok()?;
    Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}

fn server_time(headers: &HeaderMap) -> SystemTime {
    date(headers, DATE).unwrap_or_else(SystemTime::now)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The headers of an answer that was given at 1767607200.
    fn answer(headers: &[(&str, &str)]) -> HeaderMap {
        let headers = headers
            .iter()
            .chain(&[("date", "Mon, 05 Jan 2026 10:00:00 GMT")]);
        headers
            .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
            .collect()
    }

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let asked =
            |value| retry_after(&answer(&[("retry-after", value)])).map(|wait| wait.as_secs_f64());
        assert_eq!(asked("120"), Some(120.0));
        assert_eq!(asked("1.5"), Some(1.5));
        assert_eq!(asked("Mon, 05 Jan 2026 10:01:30 GMT"), Some(90.0));
        assert!(asked("99999999999999999999999").unwrap() > 1e18);
        for wrong in [
            "Mon, 05 Jan 2026 09:00:00 GMT",
            "soon",
            "-1",
            "inf",
            "1.2.3",
            "",
        ] {
            assert_eq!(asked(wrong), None, "{wrong}");
        }
    }

    #[test]
    fn a_rate_limits_reset_is_a_moment_or_a_delay() {
        for (reset, wait) in [
            ("30", 30.0),
            ("0.25", 0.25),
            ("1767607290", 90.0),
            ("1767607290500", 90.5),
            ("1767600000", 0.0),
        ] {
            let headers = answer(&[("x-ratelimit-reset", reset)]);
            let asked = rate_limit_reset(StatusCode::TOO_MANY_REQUESTS, &headers);
            assert_eq!(asked.unwrap().as_secs_f64(), wait, "{reset}");
        }
    }
}

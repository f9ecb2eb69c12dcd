//! Conditional requests. A validator is stored as `DIGEST HEADER VALUE`, where the digest is that
//! of the settings under which it was given.

use reqwest::header::{DATE, ETAG, HeaderMap, IF_MODIFIED_SINCE, IF_NONE_MATCH, LAST_MODIFIED};

use crate::live::http;

/// The validator that an answer offers.
pub(super) fn of(headers: &HeaderMap, digest: &str) -> Option<String> {
    if let Some(tag) = http::text(headers, ETAG) {
        return Some(format!("{digest} {IF_NONE_MATCH} {tag}"));
    }
    // A date counts whole seconds, so one that is not yet past would hide a change within it.
    let modified = http::text(headers, LAST_MODIFIED)?;
    (http::date(headers, LAST_MODIFIED)? < http::date(headers, DATE)?)
        .then(|| format!("{digest} {IF_MODIFIED_SINCE} {modified}"))
}

/// The header that asks whether `validator` still holds; none if the settings have changed since.
pub(super) fn conditions(validator: &str, digest: &str) -> HeaderMap {
    let header = || {
        let (name, value) = validator
            .strip_prefix(digest)?
            .trim_start()
            .split_once(' ')?;
        Some((name.parse().ok()?, value.parse().ok()?))
    };
    header().into_iter().collect()
}

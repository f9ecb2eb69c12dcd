//! What some senders ask before they deliver anything.

use axum::http::header::ALLOW;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method};
use serde::Deserialize;
use serde_json::json;

use crate::net::listen::answer::{Answer, METHODS};

const MAX_CHALLENGE_BYTES: usize = 4096;

/// The validation request of CloudEvents. It carries no credential, and its answer grants none.
pub(super) fn cloudevents(method: &Method, headers: &HeaderMap) -> Option<Answer> {
    let origin = headers
        .get("webhook-request-origin")
        .filter(|_| method == Method::OPTIONS)?;
    let mut answer = Answer::ok("{}".to_owned());
    answer.headers.extend([
        (
            HeaderName::from_static("webhook-allowed-origin"),
            origin.clone(),
        ),
        (
            HeaderName::from_static("webhook-allowed-rate"),
            HeaderValue::from_static("*"),
        ),
        (ALLOW, HeaderValue::from_static(METHODS)),
    ]);
    Some(answer)
}

/// Slack's `url_verification`. Unless Slack signed it, a body that has other members is an item.
pub(super) fn slack(body: &[u8], is_from_slack: bool) -> Option<Answer> {
    const TYPE: &str = "url_verification";
    #[derive(Deserialize)]
    struct Verification {
        r#type: String,
        challenge: String,
        #[serde(flatten)]
        others: serde_json::Map<String, serde_json::Value>,
    }
    let body = Some(body).filter(|body| body.len() <= MAX_CHALLENGE_BYTES)?;
    // Every delivery comes this way, and looking is much quicker than parsing. An escape may hide a letter.
    let text = str::from_utf8(body)
        .ok()
        .filter(|text| text.contains(TYPE) || text.contains("\\u"))?;
    let asked: Verification = serde_json::from_str(text).ok()?;
    let is_bare = asked.others.keys().all(|name| name == "token");
    (asked.r#type == TYPE && (is_from_slack || is_bare))
        .then(|| Answer::ok(json!({ "challenge": asked.challenge }).to_string()))
}

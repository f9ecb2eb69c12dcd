//! What particular senders do: signatures with a time, pings and handshakes.

use std::time::{SystemTime, UNIX_EPOCH};

use super::rig::{NOTHING, TOKEN, added};
use super::webhook::{mac, rig};

const POST: &str = "POST /orders";

/// Slack's headers for a body that was signed so many seconds ago.
fn from_slack(body: &str, age: u64) -> [String; 2] {
    let time = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap()
        .as_secs()
        - age;
    let tag = hex::encode(mac(TOKEN, &format!("v0:{time}:{body}")));
    [
        format!("X-Slack-Request-Timestamp: {time}"),
        format!("X-Slack-Signature: v0={tag}"),
    ]
}

#[test]
fn slack_is_answered_and_heard_only_with_a_fresh_signature() {
    let rig = rig("secret $env.TOKEN\nsignature slack");
    let hook = rig.start();
    let send = |status, body, age| {
        let [time, signature] = from_slack(body, age);
        hook.expect(status, POST, &[&time, &signature], body).body
    };
    let asked = r#"{"token":"t","challenge":"a\"b","type":"url_verification"}"#;
    assert_eq!(send(200, asked, 0).trim(), r#"{"challenge":"a\"b"}"#);
    let escaped = r#"{"challenge":"c","type":"url\u005fverification"}"#;
    assert_eq!(send(200, escaped, 0).trim(), r#"{"challenge":"c"}"#);
    hook.expect(401, POST, &[], asked);
    send(401, r#"{"id":1}"#, 3600);
    send(200, r#"{"id":2}"#, 0);
    hook.stop();
    assert_eq!(rig.take_events(), added([2]));
}

#[test]
fn an_item_that_looks_like_a_handshake_is_an_item() {
    let rig = rig("");
    let hook = rig.start();
    hook.expect(
        200,
        POST,
        &[],
        r#"{"id":1,"challenge":"c","type":"url_verification"}"#,
    );
    hook.stop();
    assert_eq!(rig.take_events(), added([1]));
}

#[test]
fn cloudevents_are_allowed_at_the_webhooks_own_path() {
    let rig = rig("auth bearer $env.TOKEN");
    let hook = rig.start();
    let origin = ["WebHook-Request-Origin: events.example.com"];
    let answer = hook.expect(200, "OPTIONS /orders", &origin, "");
    assert_eq!(
        answer.header("webhook-allowed-origin"),
        Some("events.example.com")
    );
    assert_eq!(answer.header("webhook-allowed-rate"), Some("*"));
    hook.expect(404, "OPTIONS /other", &origin, "");
    hook.expect(405, "OPTIONS /orders", &[], "");
    hook.expect(401, POST, &origin, r#"{"id":1}"#);
    hook.stop();
}

#[test]
fn the_manuals_github_webhook_passes_over_pings_and_comments() {
    let page = include_str!("../../../../docs/sources.md");
    let ignore = page
        .lines()
        .find(|line| line.contains("ignore `$header"))
        .unwrap();
    let rig = rig(&format!(
        "items issue\n{}\ndeleted_when `action == \"deleted\"`",
        ignore.trim()
    ));
    let hook = rig.start();
    let send =
        |status, kind, body| hook.expect(status, POST, &[&format!("x-github-event: {kind}")], body);
    let deleted = r#"{"action":"deleted","issue":{"id":1}}"#;
    send(200, "ping", r#"{"zen":"hello"}"#);
    send(200, "ping", "");
    send(400, "issues", r#"{"zen":"hello"}"#);
    send(200, "issues", r#"{"action":"opened","issue":{"id":1}}"#);
    send(200, "issue_comment", deleted);
    send(200, "issues", r#"{"action":"opened","issue":{"id":2}}"#);
    send(200, "issues", deleted);
    hook.stop();
    assert_eq!(rig.take_events(), ["Added 1", "Added 2", "Removed 1"]);
}

#[test]
fn the_envelope_can_pass_over_a_delivery_that_has_no_item() {
    let rig = rig("items order\nignore `type != \"order\"`");
    let hook = rig.start();
    hook.expect(200, POST, &[], r#"{"type":"ping"}"#);
    hook.expect(400, POST, &[], r#"{"type":"order"}"#);
    hook.expect(400, POST, &[], r#"{"type":"order","order":{"#);
    hook.stop();
    assert_eq!(rig.take_events(), NOTHING);
}

#[test]
fn a_guard_that_fails_does_not_quote_the_header() {
    let rig = rig("ignore `($header.Authorization | int) > 1`");
    let hook = rig.start();
    let answer = hook.expect(422, POST, &["Authorization: hunter2"], r#"{"id":1}"#);
    assert!(!answer.body.contains(TOKEN), "{}", answer.body);
    hook.stop();
}

//! From a request to a queued update, and from its fate to an answer.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, HttpBody};
use axum::extract::{Request, State};
use axum::http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use http_body_util::BodyExt;
use percent_encoding::percent_decode_str;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

use super::gate::Gate;
use super::handshake;
use crate::Timing;
use crate::net::listen::answer::Answer;
use crate::seam::{Action, Inbox, Incoming, MAX_UPDATE_BYTES};

/// The bytes of all the bodies under way, which are read before their signatures can be checked.
const BODIES_BUDGET: usize = 10 * MAX_UPDATE_BYTES;

pub(super) struct Endpoint {
    path: String,
    gate: Gate,
    inbox: Inbox,
    body_timeout: Duration,
    bodies: Semaphore,
}

impl Endpoint {
    pub(super) fn new(path: String, gate: Gate, inbox: Inbox, timing: Timing) -> Self {
        Endpoint {
            path,
            gate,
            inbox,
            body_timeout: timing.request_timeout,
            bodies: Semaphore::new(BODIES_BUDGET),
        }
    }

    /// The path is matched here and not by a route, in which `{`, `:` and `*` have meanings.
    pub(super) fn into_router(self) -> Router {
        let handle = async |State(endpoint): State<Arc<Endpoint>>, request: Request| {
            endpoint
                .take(request)
                .await
                .unwrap_or_else(|refusal| refusal)
        };
        Router::new().fallback(handle).with_state(Arc::new(self))
    }

    async fn take(&self, request: Request) -> Result<Answer, Answer> {
        let (head, body) = request.into_parts();
        let key = self.key_in(head.uri.path())?;
        if let Some(answer) = handshake::cloudevents(&head.method, &head.headers) {
            return Ok(answer);
        }
        let action = action(&head.method)?;
        self.gate.admit(&head.headers)?;
        refuse_other_media(&head.headers)?;
        let too_slow = |_| {
            Answer::refusal(
                StatusCode::REQUEST_TIMEOUT,
                "webhook.timeout",
                "the body came too slowly",
            )
        };
        let (body, _share) = timeout(self.body_timeout, self.read(body))
            .await
            .map_err(too_slow)??;
        self.gate.verify(&head.headers, &body)?;
        if let Some(answer) = handshake::slack(&body, self.gate.is_for_slack()) {
            return Ok(answer);
        }

        // A signature does not cover the URL, so a signed request must have its key in its body.
        let is_signed = self.gate.is_signed();
        let (action, key) = match action {
            Action::Remove if key.is_some() && body.is_empty() && !is_signed => {
                (Action::RemoveKey, key)
            }
            Action::Merge if is_signed => (action, None),
            _ => (action, key),
        };
        let mut update = Incoming::new("webhook", action, body);
        update.key = key;
        let headers = head.headers.iter();
        update.headers = headers
            .map(|(name, value)| (name.as_str(), String::from_utf8_lossy(value.as_bytes())))
            .collect();
        if let Some(Ok(content_type)) = head.headers.get(CONTENT_TYPE).map(HeaderValue::to_str) {
            update.set_content_type(content_type);
        }
        Ok(self.inbox.request(update).await.into())
    }

    /// The key after the webhook's own path, if there is one.
    fn key_in(&self, path: &str) -> Result<Option<String>, Answer> {
        let path = percent_decode_str(path).decode_utf8().ok();
        match path
            .as_deref()
            .and_then(|path| path.strip_prefix(&self.path))
        {
            Some("" | "/") => Ok(None),
            Some(rest) if rest.starts_with('/') => Ok(Some(rest[1..].to_owned())),
            _ => Err(Answer::refusal(
                StatusCode::NOT_FOUND,
                "webhook.path",
                "nothing listens at this path",
            )),
        }
    }

    async fn read(&self, mut body: Body) -> Result<(Vec<u8>, SemaphorePermit<'_>), Answer> {
        let claim = |bytes: usize| {
            let share = self.bodies.try_acquire_many(bytes as u32);
            share.map_err(|_| Answer::unavailable("too many large requests are under way"))
        };
        let mut bytes = Vec::new();
        let mut share = claim(0)?;
        check_size(body.size_hint().lower())?;
        while let Some(frame) = body.frame().await {
            let cut = |_| {
                Answer::refusal(
                    StatusCode::BAD_REQUEST,
                    "webhook.body",
                    "the body was cut short",
                )
            };
            let chunk = frame.map_err(cut)?.into_data().unwrap_or_default();
            check_size((bytes.len() + chunk.len()) as u64)?;
            share.merge(claim(chunk.len())?);
            bytes.extend_from_slice(&chunk);
        }
        Ok((bytes, share))
    }
}

fn action(method: &Method) -> Result<Action, Answer> {
    match *method {
        Method::POST | Method::PUT => Ok(Action::Replace),
        Method::PATCH => Ok(Action::Merge),
        Method::DELETE => Ok(Action::Remove),
        _ => Err(Answer::refusal(
            StatusCode::METHOD_NOT_ALLOWED,
            "webhook.method",
            "use POST, PUT, PATCH or DELETE",
        )),
    }
}

/// These would be misread: a JSON Patch's list of operations looks like a list of items.
fn refuse_other_media(headers: &HeaderMap) -> Result<(), Answer> {
    let is_json_patch = |content_type: &HeaderValue| {
        let mut parts = content_type.as_bytes().split(|&byte| byte == b';');
        parts.next().is_some_and(|media| {
            media
                .trim_ascii()
                .eq_ignore_ascii_case(b"application/json-patch+json")
        })
    };
    let (code, message) = if headers
        .get(CONTENT_ENCODING)
        .is_some_and(|encoding| encoding != "identity")
    {
        (
            "webhook.encoding",
            "send the body without a `Content-Encoding`",
        )
    } else if headers.get(CONTENT_TYPE).is_some_and(is_json_patch) {
        (
            "webhook.json_patch",
            "JSON Patch is not taken; PATCH the members that change, as `application/merge-patch+json`",
        )
    } else {
        return Ok(());
    };
    Err(Answer::refusal(
        StatusCode::UNSUPPORTED_MEDIA_TYPE,
        code,
        message,
    ))
}

fn check_size(bytes: u64) -> Result<(), Answer> {
    if bytes <= MAX_UPDATE_BYTES as u64 {
        return Ok(());
    }
    let message = format!("the body has more than {} MB", MAX_UPDATE_BYTES >> 20);
    Err(Answer::refusal(
        StatusCode::PAYLOAD_TOO_LARGE,
        "webhook.too_large",
        &message,
    ))
}

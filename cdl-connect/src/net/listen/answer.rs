//! What a sender is told.

use axum::http::header::{ALLOW, CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::json;

pub(crate) const METHODS: &str = "POST, PUT, PATCH, DELETE";

/// A status and a JSON object.
pub(crate) struct Answer {
    status: StatusCode,
    pub(crate) headers: Box<HeaderMap>,
    json: String,
}

impl Answer {
    pub(crate) fn ok(json: String) -> Answer {
        Answer {
            status: StatusCode::OK,
            headers: Box::default(),
            json,
        }
    }

    /// Logs the refusal too, since a sender's own log is often out of reach.
    pub(crate) fn refusal(status: StatusCode, code: &str, message: &str) -> Answer {
        tracing::warn!(code, "answered {status}: {message}");
        Answer {
            status,
            headers: Box::default(),
            json: json!({ "code": code, "message": message }).to_string(),
        }
    }

    pub(crate) fn unavailable(message: &str) -> Answer {
        Answer::refusal(
            StatusCode::SERVICE_UNAVAILABLE,
            "webhook.unavailable",
            message,
        )
    }
}

impl IntoResponse for Answer {
    fn into_response(self) -> Response {
        let mut response = (self.status, *self.headers, self.json + "\n").into_response();
        let mut set = |name, value| {
            response
                .headers_mut()
                .insert(name, HeaderValue::from_static(value))
        };
        set(CONTENT_TYPE, "application/json");
        match self.status {
            StatusCode::UNAUTHORIZED => set(WWW_AUTHENTICATE, "Bearer"),
            StatusCode::METHOD_NOT_ALLOWED => set(ALLOW, METHODS),
            _ => None,
        };
        response
    }
}

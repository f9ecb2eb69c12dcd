//! What a sender is told of its update.

use axum::http::StatusCode;
use cdl_eval::{Counts, ErrorKind};

use crate::net::listen::answer::Answer;
use crate::seam::Receipt;

impl From<Receipt> for Answer {
    fn from(receipt: Receipt) -> Answer {
        match receipt {
            Receipt::Taken {
                counts,
                events,
                held,
            } => {
                let Counts {
                    added,
                    changed,
                    removed,
                    stale,
                    ..
                } = counts;
                let json = format!(
                    r#"{{"added":{added},"changed":{changed},"removed":{removed},"stale":{stale},"held":{held},"events":{events}}}"#
                );
                Answer::ok(json)
            }
            Receipt::Refused {
                kind,
                code,
                message,
            } => {
                let status = match kind {
                    ErrorKind::Limit => StatusCode::PAYLOAD_TOO_LARGE,
                    ErrorKind::InvalidItems => StatusCode::UNPROCESSABLE_ENTITY,
                    ErrorKind::UnknownItem => StatusCode::NOT_FOUND,
                    _ => StatusCode::BAD_REQUEST,
                };
                Answer::refusal(status, code, &message)
            }
            Receipt::NotStored => {
                Answer::unavailable("the update could not be stored; send it again")
            }
        }
    }
}

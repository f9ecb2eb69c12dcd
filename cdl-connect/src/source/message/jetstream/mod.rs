//! Reads a NATS JetStream stream in order.
//!
//! The state file alone knows the position. Each connection makes a consumer that starts there and
//! takes no acknowledgements, and any doubt ends the connection. So there is no second position at
//! the broker to disagree with ours.

mod api;
mod position;
mod reader;
mod wire;

use self::position::{Bookmark, Position};
use self::reader::Reader;
use crate::net::nats::{Broker, is_subject};
use crate::seam::{Action, Known, Session, Task, UpdateSource};
use crate::{Error, ErrorKind, Options};

const POSITION_NOTE: &str = "source.position";
const PROGRESS_NOTE: &str = "source.progress";

pub(super) struct JetStream {
    address: String,
    broker: Broker,
    topic: String,
    action: Action,
    options: Options,
}

impl JetStream {
    pub(super) fn new(topic: String, broker: Broker, action: Action, options: &Options) -> Self {
        JetStream {
            address: format!("{}/{topic}", broker.origin),
            broker,
            topic,
            action,
            options: options.clone(),
        }
    }
}

impl UpdateSource for JetStream {
    fn address(&self) -> String {
        self.address.clone()
    }

    fn has_backlog(&self) -> bool {
        true
    }

    fn run(self: Box<Self>, session: Session) -> Task<'static, ()> {
        let Session {
            inbox, stop, known, ..
        } = session;
        Box::pin(async move {
            let Options {
                baseline,
                once,
                timing,
                ..
            } = self.options;
            let bookmark = stored_bookmark(&known, baseline)?;
            let reader = Reader {
                source: &self,
                inbox,
                bookmark,
                once,
            };
            stop.run_until_cancelled(reader.read(timing))
                .await
                .unwrap_or(Ok(()))
        })
    }
}

fn stored_bookmark(known: &Known, baseline: bool) -> Result<Bookmark, Error> {
    let damaged = || {
        let message = "the state is damaged: its position in the stream is unreadable";
        Error::new(ErrorKind::DamagedNote, message).with_hint("restore it from a backup")
    };
    let position = known
        .notes
        .get(POSITION_NOTE)
        .map(|note| Position::parse(note).ok_or_else(damaged));
    let progress = known
        .notes
        .get(PROGRESS_NOTE)
        .map(|note| serde_json::from_str(note).map_err(|_| damaged()));
    Ok(Bookmark {
        position: position.transpose()?,
        progress: progress.transpose()?,
        has_moved: known.has_moved,
        wants_baseline: baseline && known.is_blank,
    })
}

pub(super) fn topic(text: &str) -> Result<String, &'static str> {
    is_subject(text, true)
        .then(|| text.to_owned())
        .ok_or("expected a NATS subject such as `orders.changed` or `orders.>`")
}

pub(super) fn broker(text: &str) -> Result<Broker, String> {
    let is_nats = text.starts_with("nats:") || text.starts_with("tls:");
    let or_kafka = if is_nats {
        ""
    } else {
        "; for Kafka, with kafka:// or kafkas://"
    };
    match Broker::parse(text).map_err(|cause| cause + or_kafka)? {
        (broker, path) if path.is_empty() => Ok(broker),
        _ => Err("a broker's URL has no path; the subject goes in `topic`".to_owned()),
    }
}

//! The two JSON documents that say where everything stands. Both always exist.

use rusqlite::Connection;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::bytes::malformed;
use super::error::Error;
use super::items::Queue;
use super::table::{DOCUMENTS, RowId, Sealed};
use crate::backend::{Captured, Delivered};

const CAPTURED: RowId = 1;
const DELIVERED: RowId = 2;

/// The first document has one more member than [`Captured`].
#[derive(Serialize, Deserialize)]
struct WithQueue<Q> {
    #[serde(rename = "heap")]
    queue: Q,
}

pub(super) fn captured(db: &Connection) -> Result<Captured, Error> {
    load(db, CAPTURED)
}

pub(super) fn queue(db: &Connection) -> Result<Queue, Error> {
    load(db, CAPTURED).map(|WithQueue { queue }| queue)
}

pub(super) fn delivered(db: &Connection) -> Result<Delivered, Error> {
    load(db, DELIVERED)
}

pub(super) fn save_captured(
    db: &Connection,
    captured: &Captured,
    queue: &Queue,
) -> Result<(), Error> {
    #[derive(Serialize)]
    struct Both<'a> {
        #[serde(flatten)]
        captured: &'a Captured,
        #[serde(flatten)]
        queue: WithQueue<&'a Queue>,
    }
    save(
        db,
        CAPTURED,
        &Both {
            captured,
            queue: WithQueue { queue },
        },
    )
}

pub(super) fn save_delivered(db: &Connection, delivered: &Delivered) -> Result<(), Error> {
    save(db, DELIVERED, delivered)
}

fn load<T: DeserializeOwned>(db: &Connection, id: RowId) -> Result<T, Error> {
    let parsed = DOCUMENTS.get(db, id, |body| {
        serde_json::from_slice(body.0).map_err(|_| malformed())
    });
    parsed?.ok_or_else(|| DOCUMENTS.missing_row())
}

fn save(db: &Connection, id: RowId, document: &impl Serialize) -> Result<(), Error> {
    let body = serde_json::to_vec(document).expect("a document is plain data");
    DOCUMENTS.put(db, &Sealed::new(id, body))
}

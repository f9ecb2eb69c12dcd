//! A host's own types, on the way in as items and on the way out as events.

mod decode;
mod event_form;
mod write;

pub(crate) use write::{Typed, write_json};

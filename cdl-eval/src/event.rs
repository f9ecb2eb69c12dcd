//! A named change.

use std::fmt;
use std::sync::Arc;

use cdl_expr::{Value, json};
use cdl_time::Timestamp;

use crate::error::printable;

/// What all the events of one `append` share.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct EventType {
    pub(crate) capture: String,
    pub(crate) name: String,
}

/// A named change to one item. It displays as `InvoicePaid INV-1 {"amount":19.90}`.
///
/// Its tags and data are held as JSON text, ready to be stored or sent.
#[derive(Clone, PartialEq, Eq)]
pub struct Event {
    pub(crate) kind: Arc<EventType>,
    pub(crate) occurred: Timestamp,
    /// The key, the tags and the data, end to end, so that an event is one allocation.
    pub(crate) text: Box<str>,
    pub(crate) key_end: usize,
    pub(crate) tags_end: usize,
}

impl Event {
    /// The name of the capture that made it.
    pub fn capture(&self) -> &str {
        &self.kind.capture
    }

    /// Its type: the name after `append`.
    pub fn name(&self) -> &str {
        &self.kind.name
    }

    /// The key of the root item, also for an event about a child.
    pub fn key(&self) -> &str {
        &self.text[..self.key_end]
    }

    /// When the snapshot or update was taken.
    pub fn occurred(&self) -> Timestamp {
        self.occurred
    }

    /// Its tags, as written.
    pub fn tags(&self) -> Vec<String> {
        let tags = own_json(self.tags_json());
        tags.root()
            .elements()
            .filter_map(|tag| Some(tag.as_str()?.into_owned()))
            .collect()
    }

    /// Its tags as a compact JSON list.
    pub fn tags_json(&self) -> &str {
        &self.text[self.key_end..self.tags_end]
    }

    /// Its properties, in the order of the mappings.
    pub fn data(&self) -> Value {
        own_json(self.data_json()).root().to_value()
    }

    /// Its properties as a compact JSON object, in which numbers have the digits of the source.
    pub fn data_json(&self) -> &str {
        &self.text[self.tags_end..]
    }
}

fn own_json(text: &str) -> json::Document<'_> {
    json::parse(text, usize::MAX).expect("an event holds the JSON that we wrote")
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {} {}",
            self.name(),
            printable(self.key()),
            printable(self.data_json())
        )
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event")
            .field("capture", &self.capture())
            .field("name", &self.name())
            .field("key", &self.key())
            .field("occurred", &self.occurred)
            .field("tags", &format_args!("{}", self.tags_json()))
            .field("data", &format_args!("{}", self.data_json()))
            .finish()
    }
}

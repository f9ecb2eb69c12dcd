//! A named change.

use std::fmt;
use std::sync::Arc;

use cdl_expr::{Value, json};
use cdl_syntax::printable;
use cdl_time::Timestamp;

use crate::Plan;

/// The text of some events that were made together, so that an event needs no allocation.
struct SharedText {
    names: Names,
    occurred: Timestamp,
    text: String,
}

/// Where the capture's name and the events' types are.
enum Names {
    Of(Plan),
    Stored { capture: String, name: String },
}

/// Where an event's parts are in its block. The key, the tags and the data stand end to end.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Parts {
    /// Which of the plan's event names it has.
    pub(crate) name: usize,
    pub(crate) key: usize,
    pub(crate) tags: usize,
    pub(crate) data: usize,
    pub(crate) end: usize,
}

/// Events that are still being written.
#[derive(Debug, Clone, Default)]
pub(crate) struct Drafts {
    pub(crate) text: String,
    pub(crate) parts: Vec<Parts>,
}

impl Drafts {
    pub(crate) fn len(&self) -> usize {
        self.parts.len()
    }

    /// About how much memory they take.
    pub(crate) fn size(&self) -> usize {
        self.text.len() + size_of_val(&self.parts[..])
    }

    pub(crate) fn truncate(&mut self, count: usize) {
        self.parts.truncate(count);
        self.text
            .truncate(self.parts.last().map_or(0, |last| last.end));
    }

    pub(crate) fn finish(mut self, plan: &Plan, occurred: Timestamp) -> Vec<Event> {
        self.text.shrink_to_fit();
        let block = Arc::new(SharedText {
            names: Names::Of(plan.clone()),
            occurred,
            text: self.text,
        });
        self.parts
            .into_iter()
            .map(|parts| Event {
                block: block.clone(),
                parts,
            })
            .collect()
    }
}

/// A named change to one item. It displays as `InvoicePaid INV-1 {"amount":19.90}`.
///
/// Its tags and data are held as JSON text, ready to be stored or sent. Neighbouring events share
/// a buffer, which lives as long as any of them.
#[derive(Clone)]
pub struct Event {
    block: Arc<SharedText>,
    parts: Parts,
}

impl Event {
    /// The event with these [texts](crate::outbox::Entry::texts), for a store that copies that log.
    #[doc(hidden)]
    pub fn stored(occurred: Timestamp, [capture, name, key, tags, data]: [&str; 5]) -> Event {
        let (capture, name) = (capture.to_owned(), name.to_owned());
        let text = [key, tags, data].concat();
        Event {
            parts: Parts {
                name: 0,
                key: 0,
                tags: key.len(),
                data: key.len() + tags.len(),
                end: text.len(),
            },
            block: Arc::new(SharedText {
                names: Names::Stored { capture, name },
                occurred,
                text,
            }),
        }
    }

    /// The name of the capture that made it.
    pub fn capture(&self) -> &str {
        match &self.block.names {
            Names::Of(plan) => plan.name(),
            Names::Stored { capture, .. } => capture,
        }
    }

    /// Its type: the name after `append`.
    pub fn name(&self) -> &str {
        match &self.block.names {
            Names::Of(plan) => &plan.0.event_names[self.parts.name],
            Names::Stored { name, .. } => name,
        }
    }

    /// The number of the `append` that made it.
    pub(crate) fn append(&self) -> usize {
        self.parts.name
    }

    /// The key of the root item, also for an event about a child.
    pub fn key(&self) -> &str {
        &self.block.text[self.parts.key..self.parts.tags]
    }

    /// When the snapshot or update was taken.
    pub fn occurred(&self) -> Timestamp {
        self.block.occurred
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
        &self.block.text[self.parts.tags..self.parts.data]
    }

    /// Its properties, in the order of the mappings.
    pub fn data(&self) -> Value {
        own_json(self.data_json()).root().to_value()
    }

    /// Its properties as a compact JSON object, in which numbers have the digits of the source.
    pub fn data_json(&self) -> &str {
        &self.block.text[self.parts.data..self.parts.end]
    }
}

fn own_json(text: &str) -> json::Document<'_> {
    json::parse(text, usize::MAX).expect("an event holds the JSON that we wrote")
}

impl PartialEq for Event {
    fn eq(&self, other: &Event) -> bool {
        let [ours, theirs] = [self, other].map(|event| {
            [
                event.capture(),
                event.name(),
                event.key(),
                event.tags_json(),
                event.data_json(),
            ]
        });
        ours == theirs && self.occurred() == other.occurred()
    }
}

impl Eq for Event {}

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
            .field("occurred", &self.occurred())
            .field("tags", &format_args!("{}", self.tags_json()))
            .field("data", &format_args!("{}", self.data_json()))
            .finish()
    }
}

//! What a record's key, value and headers mean as an update.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rdkafka::message::{BorrowedMessage, Headers, Message};
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::Settings;
use crate::seam::{Action, Incoming};

#[derive(Clone, Copy)]
pub(super) enum Content {
    Items,
    Debezium,
    CloudEvents,
}

impl Content {
    pub(super) fn of(action: Action, settings: &Settings) -> Content {
        let format = settings.lines.iter().find(|line| line.name == "format");
        if action == Action::CloudEvent {
            Content::CloudEvents
        } else if format.is_some_and(|it| it.value.eq_ignore_ascii_case("debezium")) {
            Content::Debezium
        } else {
            Content::Items
        }
    }

    pub(super) fn update(self, noun: &'static str, record: &BorrowedMessage<'_>) -> Incoming {
        let update = |action, body: &[u8]| Incoming::new(noun, action, body.to_vec());
        let attributes = match self {
            Content::CloudEvents => binary_attributes(record),
            _ => None,
        };
        match (self, attributes, record.payload()) {
            (_, Some(attributes), data) => {
                Incoming::new(noun, Action::CloudEvent, structured(&attributes, data))
            }
            (Content::CloudEvents, _, Some(body)) => update(Action::CloudEvent, body),
            (_, _, Some(body)) => update(Action::Replace, body),
            // The change event before it has removed the row, and this body says nothing.
            (Content::Debezium, _, None) => update(Action::Replace, b"null"),
            (_, _, None) => tombstone(noun, record.key().unwrap_or_default()),
        }
    }
}

/// The key is the item's own as text, or as a JSON string, or a JSON object of the key's fields.
fn tombstone(noun: &'static str, key: &[u8]) -> Incoming {
    let mut update = Incoming::new(noun, Action::RemoveKey, key.to_vec());
    match (serde_json::from_slice(key), str::from_utf8(key)) {
        (Ok(Value::Object(_)), _) => update.action = Action::Remove,
        (Ok(Value::String(text)), _) => update.key = Some(text),
        // Java's numbers and a schema registry's formats start with a zero byte.
        (_, Ok(text)) if !text.is_empty() && !text.starts_with('\0') => {
            update.key = Some(text.to_owned());
        }
        _ => update.fault = Some("it is a tombstone, but its key is missing or no text".into()),
    }
    update
}

/// The attributes of a CloudEvent in binary mode. Any other record has none.
fn binary_attributes(record: &BorrowedMessage<'_>) -> Option<BTreeMap<String, String>> {
    let (headers, mut attributes) = (record.headers()?, BTreeMap::new());
    for index in 0..headers.count() {
        // `rdkafka` panics at a name that is not UTF-8, and no such name is one of ours.
        let Ok(Some(header)) = catch_unwind(AssertUnwindSafe(|| headers.try_get(index))) else {
            continue;
        };
        let Some(value) = header.value.map(String::from_utf8_lossy) else {
            continue;
        };
        if let Some(name) = header.key.strip_prefix("ce_").filter(|it| *it != "data") {
            attributes.insert(name.to_owned(), value.into_owned());
        } else if header.key.eq_ignore_ascii_case("content-type")
            && (value.to_ascii_lowercase()).starts_with("application/cloudevents")
        {
            return None;
        }
    }
    attributes.contains_key("specversion").then_some(attributes)
}

/// Data that is not JSON becomes a string, which is refused only if the event's type is wanted.
fn structured(attributes: &BTreeMap<String, String>, data: Option<&[u8]>) -> Vec<u8> {
    let mut event = serde_json::to_vec(attributes).expect("it is plain data");
    if let Some(data) = data.filter(|data| !data.is_empty()) {
        event.pop();
        event.extend_from_slice(br#","data":"#);
        match serde_json::from_slice::<IgnoredAny>(data) {
            Ok(_) if str::from_utf8(data).is_ok() => event.extend_from_slice(data),
            _ => serde_json::to_writer(&mut event, &String::from_utf8_lossy(data))
                .expect("it is plain data"),
        }
        event.push(b'}');
    }
    event
}

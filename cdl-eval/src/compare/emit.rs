//! Writes an event's JSON straight from the views.

use cdl_expr::write_json_string;

use super::frame::forgive;
use super::{Datum, Frame};
use crate::Event;
use crate::plan::Append;

pub(super) fn event(
    append: &Append,
    frame: Frame<'_, '_>,
    text: &mut String,
) -> Result<Event, String> {
    let context = frame.subject.setup.context;
    text.clear();
    text.push_str(frame.subject.key);
    let key_end = text.len();

    text.push('[');
    for tag in &append.tags {
        let tag = forgive(
            Frame {
                properties: Some(&[]),
                ..frame
            }
            .value(tag),
            Datum::NULL,
        )?;
        if let Some(tag) = tag.text() {
            text.extend((text.len() > key_end + 1).then_some(','));
            write_json_string(&tag, text);
        }
    }
    text.push(']');
    let tags_end = text.len();

    let mut properties = Vec::with_capacity(append.mappings.len());
    for mapping in &append.mappings {
        let value = Frame {
            properties: Some(&properties),
            ..frame
        }
        .value(mapping);
        properties.push(forgive(value, Datum::NULL)?);
    }
    let limit = context.limits.item_bytes();
    for (before, mapping) in &append.layout {
        text.push_str(before);
        properties[*mapping].write_json(text);
        if text.len() - tags_end > limit {
            return Err(format!(
                "the data of `{}` is larger than the limit of {limit} bytes",
                append.kind.name
            ));
        }
    }
    text.push_str(&append.closing);
    Ok(Event {
        kind: append.kind.clone(),
        occurred: context.occurred,
        text: text.as_str().into(),
        key_end,
        tags_end,
    })
}

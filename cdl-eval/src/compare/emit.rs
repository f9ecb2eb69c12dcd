//! Writes an event's JSON straight from the views.

use cdl_expr::write_json_string;

use smallvec::SmallVec;

use super::frame::forgive;
use super::{Failure, Frame};
use crate::event::{Drafts, Parts};
use crate::item::Datum;
use crate::plan::Append;
use crate::problem::Flaw;

/// `start` is the [size](Drafts::size) that the drafts had before this item.
pub(super) fn event(
    append: &Append,
    frame: Frame<'_, '_>,
    drafts: &mut Drafts,
    start: usize,
) -> Result<(), Failure> {
    let limit = frame.subject.setup.context.limits.item_bytes();
    // The length past which the text makes this item's events too large.
    let end = (start + limit).saturating_sub(drafts.size() - drafts.text.len());
    let check = |length: usize| match length <= end {
        true => Ok(()),
        false => {
            frame.subject.work.note_over_limit();
            Err(Failure::OverLimit(Flaw::limit(format!(
                "its events are larger than the limit of {limit} bytes"
            ))))
        }
    };
    let text = &mut drafts.text;
    let key = text.len();
    text.push_str(frame.subject.key);
    let tags = text.len();

    text.push('[');
    for tag in &append.tags {
        let tag = forgive(
            Frame {
                properties: Some(&[]),
                ..frame
            }
            .value(tag),
            Datum::Null,
        )?;
        if let Some(tag) = tag.text() {
            check(text.len() + tag.len())?;
            text.extend((text.len() > tags + 1).then_some(','));
            write_json_string(&tag, text);
        }
    }
    text.push(']');
    let data = text.len();

    let mut properties = SmallVec::<[Datum<'_>; 8]>::with_capacity(append.mappings.len());
    for mapping in &append.mappings {
        let value = Frame {
            properties: Some(&properties),
            ..frame
        }
        .value(mapping);
        properties.push(forgive(value, Datum::Null)?);
    }
    for (before, mapping) in &append.layout {
        text.push_str(before);
        properties[*mapping].write_json(text);
        check(text.len())?;
    }
    text.push_str(&append.closing);
    check(text.len())?;
    drafts.parts.push(Parts {
        name: append.name,
        key,
        tags,
        data,
        end: text.len(),
    });
    Ok(())
}

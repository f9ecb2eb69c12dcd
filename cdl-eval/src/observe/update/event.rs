//! Takes an incoming event as an update of one item.

use cdl_expr::Value;

use crate::input::EventHead;
use crate::observe::{Start, versions};
use crate::read::{CloudEvent, read_to_string};
use crate::{Counts, Error, Format, Observation, Place, Update};

pub(super) fn observe(
    start: &mut Start<'_>,
    update: Update<'_>,
    head: EventHead<'_>,
) -> Result<Observation, Error> {
    let events = &start.setup.plan.0.events;
    let text = read_to_string(update.body.unwrap_or_default(), update.charset)?;
    let unwanted = Counts {
        ignored: 1,
        ..Counts::default()
    };
    if let EventHead::Given {
        event_type,
        source_id,
    } = head
    {
        return match events.takes(event_type) {
            true => take(start, update, Some(source_id), &text),
            false => pass_over(start, update, unwanted),
        };
    }
    let event = CloudEvent::parse(&text, start.setup.context.limits)?;
    if !events.takes(&event.event_type()) {
        return pass_over(start, update, unwanted);
    }
    // Delivery is at least once, and an event that came again would undo those after it.
    let mark = event.identity().map(|identity| {
        let digest = start.head.keys().fingerprint(identity.as_bytes());
        start.head.side_key(&format!("{digest:032x}"))
    });
    let subject = event.subject();
    // A state with no head has no marks, and its secret is drawn anew for each observation.
    let stored_mark = mark.as_deref().filter(|_| start.base.is_some());
    let marks = versions::fetch(start.state, stored_mark.as_slice()).map_err(|error| {
        error.also_needing(|| {
            let taken =
                (event.data()).and_then(|data| take(start, update, subject.as_deref(), data));
            let needs = taken.err().and_then(|error| error.needs().cloned());
            needs.unwrap_or_default().keys
        })
    })?;
    if marks.iter().any(Option::is_some) {
        return pass_over(
            start,
            update,
            Counts {
                stale: 1,
                ..Counts::default()
            },
        );
    }
    let mut taken = take(start, update, subject.as_deref(), event.data()?)?;
    let was_held = !taken.held.is_empty() && taken.delta.writes.is_empty();
    let mark = mark
        .filter(|_| !was_held)
        .map(|mark| (mark, "seen".to_owned()));
    taken.delta.versions.extend(mark);
    Ok(taken)
}

fn take(
    start: &mut Start<'_>,
    update: Update<'_>,
    source_id: Option<&str>,
    data: &str,
) -> Result<Observation, Error> {
    if !data.trim_start().starts_with('{') {
        let error = Error::unreadable("the event's data is not a JSON object", Place::start_of(1));
        return Err(error.with_hint("send its properties as the members of one object"));
    }
    start.setup.source_id = source_id.map(str::to_owned);
    let update = Update {
        body: Some(data.as_bytes()),
        format: Format::Json,
        charset: None,
        ..update
    };
    super::observe_body(start, update)
}

fn pass_over(start: &Start<'_>, update: Update<'_>, counts: Counts) -> Result<Observation, Error> {
    let mut nothing = super::observe_body(
        start,
        Update {
            body: None,
            ..update
        },
    )?;
    nothing.counts = Counts {
        items: nothing.counts.items,
        ..counts
    };
    Ok(nothing)
}

/// Unlike in a merge, null is a value, and an object replaces the one that was there.
pub(super) fn overlay(known: &Value, properties: &Value) -> Value {
    let mut item = known.as_map().cloned().unwrap_or_default();
    for (name, value) in properties.as_map().into_iter().flat_map(|map| map.iter()) {
        item.insert(name, value.clone());
    }
    item.into()
}

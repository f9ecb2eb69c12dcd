//! Reads an update's body into entries: an item, its key, and what the capture's settings say of it.

use std::borrow::Cow;

use cdl_expr::json::{self, Document, Node};
use encoding_rs::UTF_8;

use super::debezium;
use crate::compare::{Comparer, Delivered};
use crate::error::quote;
use crate::input::{self, Action, Content, Labels, Page};
use crate::item::{Identity, Item, Style, Version};
use crate::observe::{Start, omitting};
use crate::plan::settings::Reading;
use crate::problem::Flaw;
use crate::read::{self, Opened, Reader, Records, Shape, Spot, Window};
use crate::state::record::Record;
use crate::{Arrival, Context, Error, Format, Place, Problem, Update};

#[derive(Debug)]
pub(super) struct Entry {
    pub(super) place: Place,
    pub(super) key: String,
    pub(super) action: Action,
    pub(super) version: Option<Version>,
    pub(super) may_have_placeholders: bool,
    json: String,
    style: Style,
}

impl Entry {
    pub(super) fn record(&self) -> Record<'_> {
        Record {
            key: &self.key,
            style: self.style,
            extras: "",
            json: &self.json,
        }
    }

    pub(super) fn problem(&self, flaw: Flaw) -> Problem {
        flaw.of_item(self.place, Some(&self.key))
    }
}

/// One for each item. `None` is one that `ignore` passes over.
pub(super) type Entries = Vec<Option<Result<Entry, Problem>>>;

pub(super) fn entries(
    start: &Start<'_>,
    comparer: &Comparer<'_>,
    update: Update<'_>,
) -> Result<Entries, Error> {
    let setup = &start.setup;
    let body = Body {
        start,
        comparer,
        update,
    };
    let Some(bytes) = update.body else {
        if update.action != Action::Remove {
            return Ok(Vec::new());
        }
        let key = update.key.unwrap_or_default().to_owned();
        let entry = Entry {
            place: Place::start_of(1),
            key,
            action: update.action,
            version: None,
            may_have_placeholders: false,
            json: "null".to_owned(),
            style: Style::default(),
        };
        return Ok(vec![Some(body.with_needed_version(entry))]);
    };
    let text = read::read_to_string(bytes, setup.reading.encoding.or(update.charset))?;
    if setup.reading.format_of(update.format) == Format::Debezium {
        return body.changes(&text);
    }
    let reading = Reading {
        encoding: Some(UTF_8),
        ..setup.reading.as_ref().clone()
    };
    let mut found = Found {
        context: setup.context,
        shape: Shape::Value,
        records: Vec::new(),
    };
    let page = Page {
        body: input::Body::Text(Content::Bytes(text.as_bytes())),
        labels: Labels {
            format: update.format,
            ..Labels::default()
        },
        is_first: true,
    };
    Reader {
        reading: &reading,
        is_update: true,
        ..start.reader()
    }
    .read(page, 1, &mut found)?;

    let Found { shape, records, .. } = found;
    let has_envelopes =
        !reading.items.is_empty() && !setup.plan.0.rules.is_empty() && shape.header().is_none();
    let envelopes = if has_envelopes {
        body.envelopes(&text)
    } else {
        Vec::new()
    };
    let mut entries = Vec::new();
    for &(ref bytes, spot) in &records {
        let opened = shape.open(bytes, spot)?;
        let json = match &opened {
            Opened::Nothing => continue,
            Opened::Item(json) => &**json,
            Opened::Ragged(row) => &row.readings[0],
        };
        let document = shape.parse(json, spot, setup.context.limits)?;
        let Some((item, member)) = shape.item(&document) else {
            continue;
        };
        let around =
            envelopes[..envelopes.partition_point(|(place, _)| *place <= spot.place)].last();
        let envelope = around
            .and_then(|(_, document)| document.as_ref())
            .map(Document::root);
        entries.push(
            match (body.entry(item, member, envelope, spot.place)?, &opened) {
                (Some(_), Opened::Ragged(row)) if !reading.hold => {
                    return Err(row.error(spot.place));
                }
                (Some(_), Opened::Ragged(row)) => {
                    Some(Err(Flaw::data(&row.message).of_item(spot.place, None)))
                }
                (entry, _) => entry,
            },
        );
    }
    Ok(entries)
}

struct Found<'a> {
    context: &'a Context,
    shape: Shape,
    records: Vec<(Vec<u8>, Spot)>,
}

impl Records for Found<'_> {
    fn begin(&mut self, shape: Shape) -> Result<(), Error> {
        self.shape = shape;
        Ok(())
    }

    fn take_expected(&mut self, _: &mut Window<'_>, _: impl Fn(u8) -> bool) -> Result<bool, Error> {
        Ok(false)
    }

    fn take(&mut self, window: &mut Window<'_>, length: usize) -> Result<(), Error> {
        self.context.check_interrupt()?;
        self.records
            .push((window.rest()[..length].to_vec(), window.spot(length)?));
        window.advance(length);
        Ok(())
    }
}

struct Body<'a> {
    start: &'a Start<'a>,
    comparer: &'a Comparer<'a>,
    update: Update<'a>,
}

impl Body<'_> {
    /// The entries of Debezium's events, which may come alone, one after another or in a list.
    fn changes(&self, text: &str) -> Result<Entries, Error> {
        let mut entries = Vec::new();
        for (place, text) in read::documents(text) {
            let spot = Spot {
                place,
                is_last: true,
            };
            let document = Shape::Value.parse(text, spot, self.start.setup.context.limits)?;
            let root = document.root();
            let alone = (root.kind() != json::Kind::List).then_some(root);
            for message in root.elements().chain(alone) {
                match debezium::change(message) {
                    Ok(Some(change)) => self.add_change(&change, place, &mut entries)?,
                    Ok(None) => entries.push(None),
                    Err(message) => {
                        entries.push(Some(Err(Flaw::data(message).of_item(place, None))))
                    }
                }
            }
        }
        Ok(entries)
    }

    fn add_change(
        &self,
        change: &debezium::Change<'_>,
        place: Place,
        entries: &mut Entries,
    ) -> Result<(), Error> {
        let key = |row| self.start.setup.key(Item::json(row), None).ok();
        // The capture's key need not be the table's, so an update may change it.
        let rekeyed = change.before.filter(|&before| {
            key(before)
                .zip(key(change.row))
                .is_some_and(|(old, new)| old != new)
        });
        let action = if change.is_delete {
            Action::Remove
        } else {
            Action::Replace
        };
        let removal = rekeyed.map(|before| (Action::Remove, before));
        // Nothing is known under the new key, so only `before` can tell what a placeholder hides.
        let filled = rekeyed.and_then(|before| debezium::with_values_from(change.row, before));
        let spot = Spot {
            place,
            is_last: true,
        };
        let limits = self.start.setup.context.limits;
        let filled = filled
            .as_deref()
            .map(|json| Shape::Value.parse(json, spot, limits))
            .transpose()?;
        let after = filled.as_ref().map_or(change.row, |it| it.root());
        for (action, row) in removal.into_iter().chain([(action, after)]) {
            let update = Update {
                action,
                key: None,
                ..self.update
            };
            let body = Body { update, ..*self };
            let mut entry = body.entry(Item::json(row), None, Some(change.envelope), place)?;
            if let Some(Ok(entry)) = &mut entry {
                entry.may_have_placeholders = true;
            }
            entries.push(entry);
        }
        Ok(())
    }

    /// Each envelope, and where it starts. Broken text is reported where its items are parsed.
    fn envelopes<'t>(&self, text: &'t str) -> Vec<(Place, Option<Document<'t>>)> {
        let max_depth = self
            .start
            .setup
            .context
            .limits
            .max_depth
            .saturating_mul(2)
            .saturating_add(1);
        let documents = read::documents(text).into_iter();
        documents
            .map(|(place, text)| (place, json::parse(text, max_depth).ok()))
            .collect()
    }

    fn entry(
        &self,
        item: Item<'_>,
        member: Option<Cow<'_, str>>,
        envelope: Option<Node<'_>>,
        place: Place,
    ) -> Result<Option<Result<Entry, Problem>>, Error> {
        self.start.setup.context.check_interrupt()?;
        let stripped = self.start.omitting.strip(item);
        let stripped = stripped.as_deref().map(omitting::parse).transpose()?;
        let node = stripped.as_ref().map_or(item.node, Document::root);
        let item = Item { node, ..item };
        let rules = &self.start.setup.plan.0.rules;
        let key = self.key(item, member, place);
        let delivered = Delivered {
            key: key.as_deref().unwrap_or_default(),
            item,
            envelope,
        };
        let is_ignored = self.comparer.test(rules.ignore.as_ref(), delivered)?;
        let key = match &key {
            _ if is_ignored == Ok(true) => return Ok(None),
            Ok(key) => key.clone(),
            Err(problem) => return Ok(Some(Err(problem.clone()))),
        };
        let entry = Entry {
            place,
            key,
            action: self.update.action,
            version: None,
            may_have_placeholders: false,
            json: item.node.raw().to_owned(),
            style: item.style,
        };
        let (is_deleted, version) = (
            self.comparer.test(rules.deleted_when.as_ref(), delivered)?,
            self.comparer.version(delivered)?,
        );
        Ok(Some(
            match is_ignored.and_then(|_| Ok((is_deleted?, version?))) {
                Ok((true, version)) => self.with_needed_version(Entry {
                    action: Action::Remove,
                    version,
                    ..entry
                }),
                Ok((false, version)) => self.with_needed_version(Entry { version, ..entry }),
                Err(message) => Err(entry.problem(message)),
            },
        ))
    }

    fn key(
        &self,
        item: Item<'_>,
        member: Option<Cow<'_, str>>,
        place: Place,
    ) -> Result<String, Problem> {
        let (setup, is_merge) = (&self.start.setup, self.update.action == Action::Merge);
        let source_id = setup.source_id.as_deref();
        let member = match setup.identity() {
            Identity::SourceId => source_id.map(Cow::from),
            _ => member,
        };
        let is_source = self.update.event.is_some() && setup.plan.0.events.are_keyed_by_source;
        match (setup.key(item, member), self.update.key) {
            (Ok(key), _) if is_source && source_id != Some(&key) => {
                Err(Flaw::data(match source_id {
                    Some(id) => format!("its key is not the event's source id, {}", quote(id)),
                    None => "the event has no source id, which its key must be".to_owned(),
                })
                .at(setup.plan.root().key_span)
                .of_item(place, Some(&key)))
            }
            (own, Some(wanted))
                if is_merge && (own.is_err() || !setup.identity().is_spelt_out(item)) =>
            {
                Ok(wanted.to_owned())
            }
            (Ok(key), Some(wanted)) if key != wanted => {
                Err(Flaw::data(format!("the update is for {}", quote(wanted)))
                    .of_item(place, Some(&key)))
            }
            (Ok(key), _) => Ok(key.into_owned()),
            (Err(flaw), _) => Err(flaw.of_item(place, None)),
        }
    }

    fn with_needed_version(&self, entry: Entry) -> Result<Entry, Problem> {
        if entry.version.is_some() || self.start.setup.plan.0.rules.version.is_none() {
            return Ok(entry);
        }
        let lacks = |message| {
            Err(entry.problem(Flaw::data(message).at(self.start.setup.plan.version_span())))
        };
        match (entry.action, self.update.arrival) {
            (Action::Replace, _) => lacks("it has nothing where `version` points"),
            (Action::Remove, Arrival::Pipe) => lacks(
                "this removal has nothing where `version` points, so it cannot be put in order if the input comes again",
            ),
            _ => Ok(entry),
        }
    }
}

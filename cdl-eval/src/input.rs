//! The two kinds of input: snapshots and updates.

use std::fmt;
use std::io::Read;

use encoding_rs::Encoding;
use serde::Serialize;

use crate::items::{Items, Rows, Serialized, Written};
use crate::typed::Typed;
use crate::{Format, StateError, Wanted};

/// The whole source at one moment: an item that it lacks has been removed.
///
/// ```
/// use cdl_eval::{Format, Snapshot};
///
/// let json = Snapshot::new(r#"[{"id": 1}]"#);
/// let csv = Snapshot::from_reader(std::io::stdin()).format(Format::Csv).baseline(true);
/// let paged = Snapshot::new(r#"[{"id": 1}]"#).then(Snapshot::new(r#"[{"id": 2}]"#));
/// ```
#[derive(Debug)]
pub struct Snapshot<'a> {
    pub(crate) pages: Vec<Page<'a>>,
    pub(crate) force: bool,
    pub(crate) forced: Option<crate::ErrorKind>,
    pub(crate) baseline: bool,
    pub(crate) is_dated: bool,
    pub(crate) is_window: bool,
}

#[derive(Debug)]
pub(crate) struct Page<'a> {
    pub(crate) body: Body<'a>,
    pub(crate) labels: Labels,
    /// Whether it is the first page of a read.
    pub(crate) is_first: bool,
}

/// What is known of some content from outside it: a file's name, or an answer's headers.
#[derive(Debug, Clone, Default)]
pub(crate) struct Labels {
    pub(crate) format: Format,
    pub(crate) charset: Option<&'static Encoding>,
    pub(crate) total: Option<u64>,
    pub(crate) stated_total: Option<(String, u64)>,
    pub(crate) says_more: Option<String>,
    pub(crate) is_last: bool,
    /// It is CSV that was made of a sheet, so the settings for text do not describe it.
    pub(crate) is_sheet: bool,
}

impl<'a> Page<'a> {
    /// The page itself, or what it opens to if it is deferred.
    pub(crate) fn opened(mut self, wanted: &mut Wanted) -> Result<Page<'a>, StateError> {
        while let Body::Deferred(open) = self.body {
            let Ok([inner]) = <[Page<'a>; 1]>::try_from(open(wanted)?.pages) else {
                return Err("a deferred snapshot must open to one page".into());
            };
            self.body = inner.body;
            self.labels.format = inner.labels.format;
            self.labels.is_sheet = inner.labels.is_sheet;
            self.labels.charset = inner.labels.charset.or(self.labels.charset);
        }
        Ok(self)
    }
}

pub(crate) fn charset(label: &str) -> Option<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes())
}

pub(crate) enum Content<'a> {
    Bytes(&'a [u8]),
    Reader(Box<dyn Read + Send + 'a>),
}

pub(crate) enum Body<'a> {
    Text(Content<'a>),
    Items(Box<dyn Items + 'a>),
    Deferred(Box<Open<'a>>),
}

type Open<'a> = dyn FnOnce(&mut Wanted) -> Result<Snapshot<'a>, StateError> + Send + 'a;

impl fmt::Debug for Body<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Body::Text(Content::Bytes(bytes)) => write!(f, "{} bytes", bytes.len()),
            Body::Text(Content::Reader(_)) => f.write_str("a reader"),
            Body::Items(_) => f.write_str("items"),
            Body::Deferred(_) => f.write_str("not yet opened"),
        }
    }
}

impl<'a> Snapshot<'a> {
    /// A snapshot that is in memory, as text or bytes.
    pub fn new(content: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Snapshot::of(Body::Text(Content::Bytes(content.as_ref())))
    }

    /// A snapshot that is streamed through a small buffer. The reader needs no buffer of its own.
    pub fn from_reader(reader: impl Read + Send + 'a) -> Self {
        Snapshot::of(Body::Text(Content::Reader(Box::new(reader))))
    }

    /// A snapshot of a host's own values. Messages name an item's position as its line.
    ///
    /// They are read one at a time, in the shape that `serde_json` gives them, but with maps and
    /// `HashSet`s in sorted order. One that cannot be JSON, such as NaN, refuses the snapshot.
    ///
    /// A snapshot can go to another thread, so the iterator must be `Send`. Any other can be
    /// [collected](Self::from_iter).
    ///
    /// ```
    /// # use cdl_eval::*;
    /// #[derive(serde::Serialize)]
    /// struct Order { id: u32 }
    ///
    /// let plan = Plan::compile(&parse_capture("capture Orders\n  key id\n  append Placed")?)?;
    /// # let context = Context::at("2026-01-05T10:00:00Z".parse()?);
    /// let seen = plan.observe(&MemoryState::new(), Snapshot::from_items(&[Order { id: 7 }]), &context)?;
    /// assert_eq!(seen.events[0].key(), "7");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn from_items(items: impl IntoIterator<Item: Serialize, IntoIter: Send + 'a>) -> Self {
        Snapshot::from_raw(Serialized::new(items.into_iter()))
    }

    /// A snapshot of a table of text, whose rows compare as those of a CSV file do.
    pub fn from_rows(
        columns: impl IntoIterator<Item: Into<String>>,
        rows: impl IntoIterator<Item: IntoIterator<Item: AsRef<str>>, IntoIter: Send + 'a>,
    ) -> Self {
        let columns = columns.into_iter().map(Into::into).collect();
        Snapshot::from_raw(Rows::new(columns, rows.into_iter()))
    }

    /// A snapshot in any other format. The settings for text, such as `format`, do not apply.
    pub fn from_raw(items: impl Items + 'a) -> Self {
        Snapshot::of(Body::Items(Box::new(items)))
    }

    /// A snapshot of a sheet, under all the rules for CSV, such as the search for its header.
    ///
    /// `csv` is RFC 4180 in UTF-8, whatever the capture's `delimiter`, `quote` or `encoding` say.
    pub fn from_sheet(csv: impl Read + Send + 'a) -> Self {
        let snapshot = Snapshot::from_reader(csv).format(Format::Csv);
        snapshot.labelled(|labels| labels.is_sheet = true)
    }

    /// One page that is opened when its turn comes, with the capture's settings at hand.
    ///
    /// ```
    /// # use cdl_eval::*;
    /// let capture = "capture Stock\n  source file\n    entry east\n  key id\n  append Listed";
    /// let plan = Plan::compile(&parse_capture(capture)?)?;
    /// let snapshot = Snapshot::deferred(|wanted| match wanted.entry.as_deref() {
    ///     Some("east") => Ok(Snapshot::new(r#"[{"id": 7}]"#)),
    ///     _ => Err(BadInput::unreadable("there is no such depot", "set `entry east`").into()),
    /// });
    /// # let context = Context::at("2026-01-05T10:00:00Z".parse()?);
    /// assert_eq!(plan.observe(&MemoryState::new(), snapshot, &context)?.events[0].key(), "7");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn deferred(
        open: impl FnOnce(&mut Wanted) -> Result<Snapshot<'a>, StateError> + Send + 'a,
    ) -> Self {
        Snapshot::of(Body::Deferred(Box::new(open)))
    }

    fn of(body: Body<'a>) -> Self {
        let pages = vec![Page {
            body,
            labels: Labels::default(),
            is_first: true,
        }];
        Snapshot {
            pages,
            force: false,
            forced: None,
            baseline: false,
            is_dated: false,
            is_window: false,
        }
    }

    /// Says what the file's name or the content type shows the format to be; else it is JSON.
    /// The capture's own `format` setting wins over this.
    #[must_use]
    pub fn format(self, format: Format) -> Self {
        self.labelled(|labels| labels.format = format)
    }

    /// Gives the `charset` of the content type. A byte order mark and the capture's own `encoding`
    /// win over it, and a label that WHATWG does not know says nothing.
    #[must_use]
    pub fn charset(self, label: &str) -> Self {
        self.labelled(|labels| labels.charset = charset(label))
    }

    /// Gives the `X-Total-Count` of an answer. A snapshot with fewer items is partial.
    #[must_use]
    pub fn total(self, count: u64) -> Self {
        self.labelled(|labels| labels.total = Some(count))
    }

    /// Says that `sign`, such as "the `Link` header", points to a page after this one. A snapshot
    /// that ends with such a page is partial.
    #[must_use]
    pub fn says_more(self, sign: &str) -> Self {
        self.labelled(|labels| labels.says_more = Some(sign.to_owned()))
    }

    /// Gives the count that `name` holds, in place of any total that the envelope seems to have.
    #[must_use]
    pub fn total_in(self, name: &str, count: u64) -> Self {
        self.labelled(|labels| labels.stated_total = Some((name.to_owned(), count)))
    }

    /// Says that paging has found this page to be the last, so that a link or a cursor on it is no
    /// sign of more. A true has-more flag still is.
    #[must_use]
    pub fn last_page(self, is_last: bool) -> Self {
        self.labelled(|labels| labels.is_last = is_last)
    }

    fn labelled(mut self, label: impl Fn(&mut Labels)) -> Self {
        self.pages
            .iter_mut()
            .for_each(|page| label(&mut page.labels));
        self
    }

    /// Adds the pages of `more`. Of an item that is on two pages, the later copy counts. A flag
    /// that either snapshot has holds for the whole.
    #[must_use]
    pub fn then(self, mut more: Snapshot<'a>) -> Self {
        more.pages[0].is_first = false;
        self.again(more)
    }

    /// Adds a later read of the whole source.
    ///
    /// A list that changes while it is paged can hide an item between two pages. Given several
    /// reads, missing items are removed only if the reads together leave no such place. Otherwise
    /// they are kept, and [counted](crate::Counts::unconfirmed).
    #[must_use]
    pub fn again(mut self, read: Snapshot<'a>) -> Self {
        self.pages.extend(read.pages);
        self.force |= read.force;
        self.forced = self.forced.or(read.forced);
        self.baseline |= read.baseline;
        self.is_dated |= read.is_dated;
        self.is_window |= read.is_window;
        self
    }

    /// Says that the context's time is the snapshot's own, and not the clock's. One that is dated
    /// before the last is refused.
    #[must_use]
    pub fn dated(mut self, is_dated: bool) -> Self {
        self.is_dated = is_dated;
        self
    }

    /// Says that this is only a part of the source, such as the items that changed since a time.
    /// What it lacks stays as it was, and no guard on removals or cut files applies. An API's
    /// window must still have all its pages.
    #[must_use]
    pub fn window(mut self, is_window: bool) -> Self {
        self.is_window = is_window;
        self
    }

    /// Accepts a snapshot that is only doubtful; see [`Error::can_force`](crate::Error::can_force).
    #[must_use]
    pub fn force(mut self, force: bool) -> Self {
        self.force = force;
        self
    }

    /// [Forces](Self::force) it for one kind of doubt alone. Any other still refuses it.
    #[must_use]
    pub fn force_only(mut self, doubt: Option<crate::ErrorKind>) -> Self {
        self.forced = doubt;
        self
    }

    /// On a state that has taken nothing, withholds the events. On any other it has no effect.
    #[must_use]
    pub fn baseline(mut self, baseline: bool) -> Self {
        self.baseline = baseline;
        self
    }
}

/// [`from_items`](Snapshot::from_items) for any iterator, such as one over `Rc`s. It writes all the
/// values as JSON at once, so the snapshot borrows nothing. They may nest 128 deep.
///
/// ```
/// let tags = [std::cell::RefCell::new("new")];
/// let snapshot: cdl_eval::Snapshot = tags.iter().collect();
/// ```
impl<T: Serialize> FromIterator<T> for Snapshot<'_> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Snapshot::from_raw(Written::new(items.into_iter()))
    }
}

/// Some items, such as a webhook delivery or a message. It says nothing about the other items.
///
/// A body holds one item or a list of them.
///
/// ```
/// use cdl_eval::Update;
///
/// let whole = Update::replace(r#"{"id": "INV-1", "status": "sent"}"#);
/// let patch = Update::merge(r#"{"status": "paid"}"#).for_key("INV-1");
/// let gone = Update::remove_key("INV-1");
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Update<'a> {
    pub(crate) action: Action,
    pub(crate) body: Option<&'a [u8]>,
    /// A host's values, which become the body.
    pub(crate) items: Option<&'a dyn Typed>,
    pub(crate) key: Option<&'a str>,
    pub(crate) event: Option<EventHead<'a>>,
    pub(crate) format: Format,
    pub(crate) charset: Option<&'static Encoding>,
    pub(crate) arrival: Arrival,
    pub(crate) is_silent: bool,
    pub(crate) headers: Option<&'a crate::Headers>,
}

/// How an update came, which says what its `version` must do.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Arrival {
    /// It may be a retry of an earlier one. With the stored version, it is dropped if its content
    /// has been seen at that version.
    #[default]
    Request,
    /// The same, but the whole stream may come again, so a removal needs a version too.
    Pipe,
    /// A position ensures that it comes once and in order, so with the stored version it applies.
    Broker,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Action {
    Replace,
    Merge,
    /// Sets the top-level members that it has, and adds the item if that is unknown.
    Overlay,
    Remove,
}

/// Where an update that is an event has its type and its source id.
#[derive(Debug, Clone, Copy)]
pub(crate) enum EventHead<'a> {
    Given {
        event_type: &'a str,
        source_id: &'a str,
    },
    InCloudEvent,
}

impl<'a> Update<'a> {
    /// Adds or replaces the items in `body`.
    pub fn replace(body: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Update::of(Action::Replace, Some(body.as_ref()))
    }

    /// Merges the items in `body` into known items, by RFC 7396.
    pub fn merge(body: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Update::of(Action::Merge, Some(body.as_ref()))
    }

    /// Removes the items whose keys are in `body`. Removing an unknown item does nothing.
    pub fn remove(body: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Update::of(Action::Remove, Some(body.as_ref()))
    }

    /// [`replace`](Self::replace) for a host's own value, or a list of them. They are read as in
    /// [`Snapshot::from_items`], so the settings for text, such as `format` and `items`, do not apply.
    ///
    /// ```
    /// # use cdl_eval::*;
    /// #[derive(serde::Serialize)]
    /// struct Order { id: u32 }
    ///
    /// let plan = Plan::compile(&parse_capture("capture Orders\n  key id\n  append Placed")?)?;
    /// # let context = Context::at(Timestamp::UNIX_EPOCH);
    /// let seen = plan.observe_update(&MemoryState::new(), Update::replace_items(&Order { id: 7 }), &context)?;
    /// assert_eq!(seen.events[0].key(), "7");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn replace_items(items: &'a (impl Serialize + Sync)) -> Self {
        Update::typed(Action::Replace, items)
    }

    /// The same for [`merge`](Self::merge). A `None` is null, which removes the member: to leave it
    /// as it is, skip the field.
    pub fn merge_items(patches: &'a (impl Serialize + Sync)) -> Self {
        Update::typed(Action::Merge, patches)
    }

    /// The same for [`remove`](Self::remove).
    pub fn remove_items(items: &'a (impl Serialize + Sync)) -> Self {
        Update::typed(Action::Remove, items)
    }

    fn typed(action: Action, items: &'a dyn Typed) -> Self {
        Update {
            items: Some(items),
            ..Update::of(action, None)
        }
    }

    /// Removes the item with this key, spelt as [`Event::key`](crate::Event::key) spells it.
    pub fn remove_key(key: &'a str) -> Self {
        Update::of(Action::Remove, None).for_key(key)
    }

    /// An event, whose properties are the JSON object in `data`. Each replaces what was known under
    /// its name, and the first event of a key adds the item. Under `source events`, a type that no
    /// `from` names is passed over.
    ///
    /// ```
    /// # use cdl_eval::*;
    /// let text = "capture Doors\n  source events\n    from Opened\n  key $eventSourceId\n  append Used\n    by = $.by";
    /// let (plan, context) = (Plan::compile(&parse_capture(text)?)?, Context::at(Timestamp::UNIX_EPOCH));
    /// let opened = Update::event("Opened", "front", r#"{"by": "Ada"}"#);
    /// let seen = plan.observe_update(&MemoryState::new(), opened, &context)?;
    /// assert_eq!(seen.events[0].to_string(), r#"Used front {"by":"Ada"}"#);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn event(
        event_type: &'a str,
        source_id: &'a str,
        data: &'a (impl AsRef<[u8]> + ?Sized),
    ) -> Self {
        Update {
            event: Some(EventHead::Given {
                event_type,
                source_id,
            }),
            ..Update::of(Action::Overlay, Some(data.as_ref()))
        }
    }

    /// An [event](Self::event) in the structured JSON of CloudEvents, whose `subject` is the source
    /// id. One that has an `id`, and has been taken before, is dropped as stale.
    pub fn cloud_event(json: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Update {
            event: Some(EventHead::InCloudEvent),
            ..Update::of(Action::Overlay, Some(json.as_ref()))
        }
    }

    fn of(action: Action, body: Option<&'a [u8]>) -> Self {
        Update {
            action,
            body,
            items: None,
            key: None,
            event: None,
            format: Format::Json,
            charset: None,
            arrival: Arrival::Request,
            is_silent: false,
            headers: None,
        }
    }

    /// Gives what `$header` reads.
    #[must_use]
    pub fn headers(mut self, headers: &'a crate::Headers) -> Self {
        self.headers = Some(headers);
        self
    }

    /// Says how the update came.
    #[must_use]
    pub fn arrival(mut self, arrival: Arrival) -> Self {
        self.arrival = arrival;
        self
    }

    /// Withholds the events, on any state. It is for the updates that make up a baseline.
    #[must_use]
    pub fn silent(mut self, is_silent: bool) -> Self {
        self.is_silent = is_silent;
        self
    }

    /// Gives the `charset` of the content type; see [`Snapshot::charset`].
    #[must_use]
    pub fn charset(mut self, label: &str) -> Self {
        self.charset = charset(label);
        self
    }

    /// Says which item the update is for. An item with another key is invalid, and a merge may
    /// leave the key out of its body.
    #[must_use]
    pub fn for_key(mut self, key: &'a str) -> Self {
        self.key = Some(key);
        self
    }

    /// Says what the content type shows the format to be; see [`Snapshot::format`].
    #[must_use]
    pub fn format(mut self, format: Format) -> Self {
        self.format = format;
        self
    }
}

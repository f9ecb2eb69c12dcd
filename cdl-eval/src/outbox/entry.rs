//! A numbered event, and the two forms in which it is sent.

use std::borrow::Cow;
use std::fmt;

use cdl_expr::short::write_if_plain;
use cdl_time::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use uuid::Uuid;

use crate::Event;
use crate::item::with_json_of;

/// A capture's name may hold any letter, and a URI may not.
const ESCAPED_IN_SOURCE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_');

/// An event's identity: the same on every delivery, and unique everywhere. It displays as a UUID.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct EventId(Uuid);

impl EventId {
    /// Draw `seed` at random for each commit, so that two copies of a state never share an id.
    #[inline]
    pub fn new(seed: u128, seq: u64) -> Self {
        let bytes = seed.wrapping_add(seq.into()).to_be_bytes();
        EventId(uuid::Builder::from_custom_bytes(bytes).into_uuid())
    }

    /// Its bits. `EventId::new(bits, 0)` gives it back.
    pub fn as_u128(self) -> u128 {
        self.0.as_u128()
    }

    /// Whether it displays as `text`.
    pub fn is_spelt(self, text: &[u8]) -> bool {
        self.0
            .hyphenated()
            .encode_lower(&mut Uuid::encode_buffer())
            .as_bytes()
            == text
    }

    fn write(self, out: &mut Vec<u8>) {
        let mut buffer = Uuid::encode_buffer();
        out.extend_from_slice(self.0.hyphenated().encode_lower(&mut buffer).as_bytes());
    }
}

impl fmt::Display for EventId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// How an event is written.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// See [`Entry::write_json`].
    #[default]
    Json,
    /// See [`Entry::write_cloudevent`].
    CloudEvents,
}

impl Form {
    /// Appends `entry` and a line end.
    pub fn write_line(self, entry: &Entry<'_>, out: &mut Vec<u8>) {
        match self {
            Form::Json => entry.write_json(out),
            Form::CloudEvents => entry.write_cloudevent(out),
        }
        out.push(b'\n');
    }

    /// What every line in this form starts with.
    pub fn opening(self) -> &'static [u8] {
        match self {
            Form::Json => br#"{"seq":"#,
            Form::CloudEvents => br#"{"specversion":"1.0""#,
        }
    }
}

/// An event with its number, as the log holds it.
///
/// ```
/// use cdl_eval::{outbox::Entry, *};
///
/// let plan = Plan::compile(&parse_capture("capture Orders\n  key id\n  append Placed")?)?;
/// let context = Context::at("2026-01-05T10:00:00Z".parse()?);
/// let seen = plan.observe(&MemoryState::new(), Snapshot::new(r#"[{"id": 7}]"#), &context)?;
///
/// let mut line = Vec::new();
/// Entry::new(&seen.events[0], 1).write_json(&mut line);
/// assert_eq!(
///     line,
///     br#"{"seq":1,"capture":"Orders","type":"Placed","key":"7","occurred":"2026-01-05T10:00:00Z","tags":[],"data":{}}"#,
/// );
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Entry<'a> {
    seq: u64,
    id: Option<EventId>,
    shard: Option<u32>,
    occurred: Timestamp,
    capture: &'a str,
    name: &'a str,
    key: &'a str,
    tags: &'a str,
    data: &'a str,
}

impl<'a> Entry<'a> {
    /// Numbers an event that is in no log, and so has no id.
    #[inline]
    pub fn new(event: &'a Event, seq: u64) -> Self {
        Entry {
            seq,
            id: None,
            shard: None,
            occurred: event.occurred(),
            capture: event.capture(),
            name: event.name(),
            key: event.key(),
            tags: event.tags_json(),
            data: event.data_json(),
        }
    }

    /// An event as a store has kept it, from what [`texts`](Self::texts) gave.
    #[inline]
    pub fn stored(seq: u64, id: Option<EventId>, occurred: Timestamp, texts: [&'a str; 5]) -> Self {
        let [capture, name, key, tags, data] = texts;
        Entry {
            seq,
            id,
            shard: None,
            occurred,
            capture,
            name,
            key,
            tags,
            data,
        }
    }

    /// Says which shard's log holds it.
    #[inline]
    #[must_use]
    pub fn in_shard(self, shard: Option<u32>) -> Self {
        Entry { shard, ..self }
    }

    /// The capture, the type, the key, the tags and the data.
    #[inline]
    pub fn texts(&self) -> [&'a str; 5] {
        [self.capture, self.name, self.key, self.tags, self.data]
    }

    /// Its number. A log counts from 1, without gaps.
    pub fn seq(&self) -> u64 {
        self.seq
    }

    /// Its identity. Only an event that was never stored, as in a dry run, has none.
    pub fn id(&self) -> Option<EventId> {
        self.id
    }

    /// Where a capture is split into shards, the one in which its [`seq`](Self::seq) counts.
    pub fn shard(&self) -> Option<u32> {
        self.shard
    }

    /// The name of the capture that made it.
    pub fn capture(&self) -> &'a str {
        self.capture
    }

    /// Its type: the name after `append`.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// The key of the root item.
    pub fn key(&self) -> &'a str {
        self.key
    }

    /// When the snapshot or update was taken.
    pub fn occurred(&self) -> Timestamp {
        self.occurred
    }

    /// Its tags as a compact JSON list.
    pub fn tags_json(&self) -> &'a str {
        self.tags
    }

    /// Its properties as a compact JSON object.
    pub fn data_json(&self) -> &'a str {
        self.data
    }

    /// Appends one JSON object: `seq`, `id`, `capture`, any `shard`, `type`, `key`, `occurred`,
    /// `tags`, `data`.
    pub fn write_json(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(Form::Json.opening());
        out.extend_from_slice(itoa::Buffer::new().format(self.seq).as_bytes());
        self.write_id(out);
        write_text(out, r#","capture":"#, self.capture);
        self.write_shard(out);
        write_text(out, r#","type":"#, self.name);
        write_text(out, r#","key":"#, self.key);
        write_time(out, r#","occurred":"#, self.occurred);
        out.extend_from_slice(br#","tags":"#);
        out.extend_from_slice(self.tags.as_bytes());
        self.write_data(out);
    }

    /// Appends one event in the structured JSON of CloudEvents 1.0.
    ///
    /// The `source` is `/cdl/` and the capture's name, and the `subject` is the key, with control
    /// characters percent-encoded. Attributes cannot be lists, so `tags` is a string that holds
    /// one. `sequence` has 20 digits, and counts within any `shard`.
    pub fn write_cloudevent(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(Form::CloudEvents.opening());
        self.write_id(out);
        out.extend_from_slice(br#","source":"/cdl/"#);
        for part in utf8_percent_encode(self.capture, ESCAPED_IN_SOURCE) {
            out.extend_from_slice(part.as_bytes());
        }
        write_text(out, r#"","type":"#, self.name);
        write_text(out, r#","subject":"#, &attribute(self.key, percent_escape));
        write_time(out, r#","time":"#, self.occurred);
        out.extend_from_slice(br#","datacontenttype":"application/json","sequence":""#);
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(self.seq);
        out.extend_from_slice(&[b'0'; 20][digits.len()..]);
        out.extend_from_slice(digits.as_bytes());
        write_text(out, r#"","tags":"#, &attribute(self.tags, json_escape));
        self.write_shard(out);
        self.write_data(out);
    }

    fn write_id(&self, out: &mut Vec<u8>) {
        if let Some(id) = self.id {
            out.extend_from_slice(br#","id":""#);
            id.write(out);
            out.push(b'"');
        }
    }

    fn write_shard(&self, out: &mut Vec<u8>) {
        if let Some(shard) = self.shard {
            out.extend_from_slice(br#","shard":"#);
            out.extend_from_slice(itoa::Buffer::new().format(shard).as_bytes());
        }
    }

    fn write_data(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(br#","data":"#);
        out.extend_from_slice(self.data.as_bytes());
        out.push(b'}');
    }
}

/// CloudEvents allows no control character and no noncharacter in an attribute.
fn attribute(text: &str, escape: fn(char) -> String) -> Cow<'_, str> {
    let is_barred = |c: char| {
        c.is_control() || matches!(c, '\u{fdd0}'..='\u{fdef}') || u32::from(c) & 0xfffe == 0xfffe
    };
    if !text.contains(is_barred) {
        return text.into();
    }
    let spell = |c| if is_barred(c) { escape(c) } else { c.into() };
    text.chars().map(spell).collect()
}

fn percent_escape(c: char) -> String {
    utf8_percent_encode(&c.to_string(), NON_ALPHANUMERIC).collect()
}

fn json_escape(c: char) -> String {
    let escape = |unit: &u16| format!("\\u{unit:04x}");
    c.encode_utf16(&mut [0; 2]).iter().map(escape).collect()
}

#[inline(always)]
fn write_text(out: &mut Vec<u8>, before: &str, text: &str) {
    out.extend_from_slice(before.as_bytes());
    if !write_if_plain(text.as_bytes(), out) {
        serde_json::to_writer(out, text).expect("a vector takes any text");
    }
}

#[inline(always)]
fn write_time(out: &mut Vec<u8>, before: &str, time: Timestamp) {
    out.extend_from_slice(before.as_bytes());
    with_json_of(time, |json| out.extend_from_slice(json.as_bytes()));
}

//! The settings that say how to read a snapshot, under every kind of source.

use std::borrow::Cow;

use cdl_syntax::{Diagnostic, ast};
use encoding_rs::Encoding;

use super::{SettingInfo, keeping};
use crate::context::env_references;
use crate::item::names::fold;
use crate::plan::segments::names;
use crate::{Context, Error, ErrorKind, Format};

/// Takes a setting's value. On failure, it says what the setting takes.
type Set = fn(&mut Reading, &str) -> Result<(), String>;

/// A setting that a connector reads too, to bound what it fetches.
pub const MAX_BYTES: SettingInfo = SettingInfo::new(
    "max_bytes",
    "SIZE",
    "How large a fetched or compressed snapshot may be, once it is unpacked.",
)
.by_default("1GB");

#[rustfmt::skip]
pub(super) const SETTINGS: &[(SettingInfo, Set)] = &[
    (
        SettingInfo::new("format", "json|ndjson|csv|xlsx|xml|parquet|debezium", "How the items are written. By default the content type or the file's extension decides, else `json`."),
        |reading, text| put(&mut reading.format, format(text).map(Some)),
    ),
    (
        SettingInfo::new("items", "PATH", "The path to the items inside an envelope."),
        |reading, text| put(&mut reading.items, path(text)),
    ),
    (
        SettingInfo::new("entry", "NAME", "Which file of a ZIP archive to read."),
        |reading, text| put(&mut reading.entry, Ok(Some(text.to_owned()))),
    ),
    (
        SettingInfo::new("sheet", "NAME", "Which sheet of a workbook to read. By default the one that has the key's columns."),
        |reading, text| put(&mut reading.sheet, Ok(Some(text.to_owned()))),
    ),
    (
        MAX_BYTES,
        |reading, text| put(&mut reading.max_bytes, parse_size(text).ok_or_else(|| "a size such as `500KB`, `20MB` or `2GB`".into())),
    ),
    (
        SettingInfo::new("columns", "NAME, …", "The columns of a CSV file that has no header."),
        |reading, text| put(&mut reading.columns, columns(text)),
    ),
    (
        SettingInfo::new("delimiter", "CHARACTER|tab", "What stands between CSV cells. By default the header shows it."),
        |reading, text| put(&mut reading.delimiter, delimiter(text).map(Some)),
    ),
    (
        SettingInfo::new("quote", "\"|'|none", "What stands around a CSV cell.").by_default("\""),
        |reading, text| put(&mut reading.quote, one_of(text, [("\"", Some(b'"')), ("'", Some(b'\'')), ("none", None)])),
    ),
    (
        SettingInfo::new("escape", "\\|none", "Whether a backslash makes the next quote or delimiter text.").by_default("none"),
        |reading, text| put(&mut reading.escape, one_of(text, [("\\", Some(b'\\')), ("none", None)])),
    ),
    (
        SettingInfo::new("spaces", "trim|keep", "What becomes of a CSV cell's outer spaces.").by_default("trim"),
        |reading, text| put(&mut reading.trims, one_of(text, [("trim", true), ("keep", false)])),
    ),
    (
        SettingInfo::new("encoding", "LABEL", "The text's encoding, such as `windows-1252`. By default the answer's charset, else UTF-8; a byte order mark always wins."),
        |reading, text| put(&mut reading.encoding, encoding(text).map(Some)),
    ),
    (
        SettingInfo::new("max_removed", "PERCENT", "The share of the known items that one snapshot may remove.").by_default("50%"),
        |reading, text| put(&mut reading.max_removed, share(text)),
    ),
    (
        SettingInfo::new("on_invalid", "refuse|hold", "Whether invalid items refuse the whole input, or are held while the rest is taken.").by_default("refuse"),
        |reading, text| put(&mut reading.hold, one_of(text, [("refuse", false), ("hold", true)])),
    ),
    (
        SettingInfo::new("on_duplicate", "invalid|first|last", "Which of the unequal copies of a key counts.").by_default("invalid"),
        |reading, text| put(&mut reading.on_duplicate, one_of(text, OnDuplicate::WORDS)),
    ),
    (
        SettingInfo::new("accept", "DOUBT, …", "The doubts that are normal for this source, such as `partial, vanished_field`."),
        |reading, text| put(&mut reading.accepted, doubts(text)),
    ),
    (keeping::MISSING, |reading, text| put(&mut reading.missing, keeping::missing(text))),
    (keeping::OMIT, |reading, text| put(&mut reading.omitted, keeping::omit(text))),
];

const MILLION: u64 = 1_000_000;

#[derive(Debug, Clone, Default)]
pub(crate) struct Reading {
    pub(crate) format: Option<Format>,
    pub(crate) items: Vec<String>,
    pub(crate) entry: Option<String>,
    pub(crate) sheet: Option<String>,
    pub(crate) max_bytes: u64,
    /// Empty if the file has a header.
    pub(crate) columns: Vec<String>,
    pub(crate) delimiter: Option<u8>,
    pub(crate) quote: Option<u8>,
    pub(crate) escape: Option<u8>,
    /// Whether cells lose their outer spaces.
    pub(crate) trims: bool,
    pub(crate) encoding: Option<&'static Encoding>,
    /// In millionths of the known items.
    pub(crate) max_removed: u64,
    pub(crate) hold: bool,
    pub(crate) on_duplicate: OnDuplicate,
    pub(crate) accepted: Vec<ErrorKind>,
    pub(crate) missing: keeping::Missing,
    pub(crate) omitted: Vec<Vec<String>>,
}

/// Which of the unequal copies of a key counts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum OnDuplicate {
    #[default]
    Invalid,
    First,
    Last,
}

impl OnDuplicate {
    const WORDS: [(&str, OnDuplicate); 3] = [
        ("invalid", OnDuplicate::Invalid),
        ("first", OnDuplicate::First),
        ("last", OnDuplicate::Last),
    ];
}

impl Reading {
    pub(crate) fn by_default() -> Self {
        let mut reading = Reading::default();
        for (setting, set) in SETTINGS {
            if let Some(default) = setting.default {
                set(&mut reading, default).expect("a default is a right value");
            }
        }
        reading
    }

    /// The format of text that is `labelled` so. JSON is also the label of what has none.
    pub(crate) fn format_of(&self, labelled: Format) -> Format {
        match (self.format, labelled) {
            (Some(format), _) => format,
            (None, Format::Json) if !self.columns.is_empty() => Format::Csv,
            (None, _) => labelled,
        }
    }

    /// The settings for the CSV that is made of a sheet.
    pub(crate) fn for_sheet(&self) -> Self {
        Reading {
            format: Some(Format::Csv),
            delimiter: Some(b','),
            quote: Some(b'"'),
            escape: None,
            encoding: Some(encoding_rs::UTF_8),
            ..self.clone()
        }
    }

    pub(crate) fn allows_removing(&self, removed: u64, known: u64) -> bool {
        removed * MILLION <= known * self.max_removed
    }

    pub(crate) fn max_removed_percent(&self) -> f64 {
        self.max_removed as f64 / (MILLION / 100) as f64
    }
}

fn put<T>(field: &mut T, value: Result<T, String>) -> Result<(), String> {
    value.map(|value| *field = value)
}

fn format(text: &str) -> Result<Format, String> {
    Ok(Format::from_word(text)
        .ok_or("`json`, `ndjson`, `csv`, `xlsx`, `xml`, `parquet` or `debezium`")?)
}

fn path(text: &str) -> Result<Vec<String>, String> {
    let takes = "a path, such as `data.orders` or `$.\"order-list\"`";
    let path: ast::Path = text.parse().or(Err(takes))?;
    Ok(names(&path.segments))
}

/// The bytes in a size such as `20MB`. The units count in 1,024s.
pub fn parse_size(text: &str) -> Option<u64> {
    let units = [("KB", 1 << 10), ("MB", 1 << 20), ("GB", 1 << 30)];
    let with_unit = units
        .into_iter()
        .find_map(|(name, unit)| Some((text.strip_suffix(name)?, unit)));
    let (number, unit) = with_unit.unwrap_or((text, 1));
    let number: std::num::NonZeroU64 = number.trim_end().parse().ok()?;
    number.get().checked_mul(unit)
}

fn columns(text: &str) -> Result<Vec<String>, String> {
    let unquoted = |name: &str| {
        let inside = name.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
        inside.unwrap_or(name).to_owned()
    };
    let mut is_quoted = false;
    let names = text.split(|character| {
        is_quoted ^= character == '"';
        character == ',' && !is_quoted
    });
    let names: Vec<_> = names.map(|name| unquoted(name.trim())).collect();
    let different: foldhash::HashSet<_> = names.iter().map(|name| fold(name)).collect();
    if is_quoted || different.len() < names.len() || different.contains("") {
        return Err("a different name for each column, such as `id, name, \"size, in cm\"`".into());
    }
    Ok(names)
}

fn encoding(text: &str) -> Result<&'static Encoding, String> {
    let takes = "a WHATWG label, such as `utf-8`, `utf-16le` or `windows-1252`";
    Ok(Encoding::for_label_no_replacement(text.as_bytes()).ok_or(takes)?)
}

fn doubts(text: &str) -> Result<Vec<ErrorKind>, String> {
    let choices = ErrorKind::DOUBTS.map(|kind| (kind.short_name(), kind));
    let names = text.split([',', ' ', '\t']).filter(|name| !name.is_empty());
    let kinds = names.map(|name| one_of(name.trim_start_matches("snapshot."), choices));
    kinds.collect()
}

fn one_of<T: Copy, const N: usize>(text: &str, choices: [(&str, T); N]) -> Result<T, String> {
    let chosen = choices.iter().find(|(word, _)| *word == text);
    chosen.map(|&(_, value)| value).ok_or_else(|| {
        let words = choices.map(|(word, _)| format!("`{word}`"));
        format!("{} or {}", words[..N - 1].join(", "), words[N - 1])
    })
}

fn delimiter(text: &str) -> Result<u8, String> {
    match *text.as_bytes() {
        _ if text == "tab" => Ok(b'\t'),
        [byte] | [b'"', byte, b'"'] | [b'\'', byte, b'\''] if !b"\"\r\n".contains(&byte) => {
            Ok(byte)
        }
        _ => Err("one ASCII character other than `\"`, or `tab`".into()),
    }
}

fn share(text: &str) -> Result<u64, String> {
    let percent = text
        .strip_suffix('%')
        .map(|it| it.trim_end().parse::<f64>());
    match percent {
        Some(Ok(percent @ 0.0..=100.0)) => Ok((percent * (MILLION / 100) as f64).round() as u64),
        _ => Err("a share from `0%` to `100%`".into()),
    }
}

/// The reading settings of a plan. Those that use `$env` wait for the context.
#[derive(Debug)]
pub(crate) struct ReadingSettings {
    fixed: Reading,
    from_env: Vec<(&'static str, Set, String)>,
}

impl ReadingSettings {
    pub(crate) fn compile(source: Option<&ast::Source>, diagnostics: &mut Vec<Diagnostic>) -> Self {
        let (mut fixed, mut from_env) = (Reading::by_default(), Vec::new());
        for (setting, set) in SETTINGS {
            let (name, Some(text)) = (setting.name, super::find(source, setting)) else {
                continue;
            };
            // What is omitted has to be known now, since reading it is an error.
            if env_references(text).next().is_some() && name != keeping::OMIT.name {
                from_env.push((name, *set, text.value.clone()));
            } else if let Err(takes) = set(&mut fixed, text) {
                let error = Diagnostic::error(
                    "capture.invalid_setting",
                    text.span,
                    format!("`{name}` cannot have this value"),
                );
                diagnostics.push(error.with_hint(format!("it takes {takes}")));
            }
        }
        ReadingSettings { fixed, from_env }
    }

    /// The format, where the capture itself fixes it.
    pub(crate) fn format(&self) -> Option<Format> {
        let has_columns = !self.fixed.columns.is_empty();
        self.fixed.format.or(has_columns.then_some(Format::Csv))
    }

    pub(crate) fn omitted(&self) -> &[Vec<String>] {
        &self.fixed.omitted
    }

    pub(crate) fn resolve(&self, context: &Context) -> Result<Cow<'_, Reading>, Error> {
        let mut reading = Cow::Borrowed(&self.fixed);
        for (name, set, text) in &self.from_env {
            // These end up in messages and in items, so none may be a credential.
            env_references(text)
                .try_for_each(|(_, name)| context.supplied(true, name).map(drop))?;
            set(reading.to_mut(), &context.expand(text)?).map_err(|takes| {
                Error::new(
                    ErrorKind::Setting,
                    format!("`{name}` cannot have the value of `{text}`"),
                )
                .with_hint(format!("it takes {takes}"))
            })?;
        }
        Ok(reading)
    }
}

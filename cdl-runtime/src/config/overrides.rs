//! `[capture.NAME]`: what the flags of a run would say.

use std::fmt;

use cdl_connect::credential_names;
use cdl_connect::source::CONNECTORS;
use cdl_eval::{Capture, SETTINGS, Secret};

use super::document::{Entry, Text};
use super::{Config, Error};

const KEYS: [&str; 5] = ["baseline", "context", "set", "api", "shards"];
const MOST_SHARDS: u32 = 1024;
/// The settings that may name a file, and what then stands before its path.
const FILE_SETTINGS: [(&str, &str); 3] = [("path", ""), ("url", "sqlite:"), ("query", "@")];
const BUILT_IN_CONTEXT: [&str; 3] = ["occurred", "capture", "key"];

#[derive(Clone)]
pub(super) struct CaptureTable {
    pub(super) name: Text,
    pub(super) shards: u32,
    baseline: bool,
    context: Vec<(String, Text)>,
    pub(super) set: Vec<(String, Text)>,
    apis: Vec<(String, Text)>,
}

/// What a `cdl.toml` says of one capture. A [`Deployment`](super::Deployment) has it applied.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Overrides {
    /// Whether an empty state takes its first input without events.
    pub baseline: bool,
    /// The `$context` values.
    pub context: Vec<(String, String)>,
    /// The settings for [`Capture::set`], in order.
    pub set: Vec<(String, String)>,
    /// The base URL of each service.
    pub apis: Vec<(String, String)>,
    /// The `$env` names that the file's sinks, services and captures use as credentials, which the
    /// capture therefore [cannot read](cdl_eval::Context::with_credential).
    pub credentials: Vec<String>,
}

impl CaptureTable {
    pub(super) fn read(table: &Entry) -> Result<Self, Error> {
        let mut read = CaptureTable {
            name: table.name(),
            shards: 1,
            baseline: false,
            context: Vec::new(),
            set: Vec::new(),
            apis: Vec::new(),
        };
        for entry in table.table()? {
            match entry.key {
                "baseline" => read.baseline = entry.flag()?,
                "context" => read.context = context(&entry)?,
                "set" => read.set = settings(&entry)?,
                "api" => read.apis = entry.scalars()?,
                "shards" => read.shards = shards(&entry)?,
                _ => return Err(entry.unknown(KEYS)),
            }
        }
        Ok(read)
    }
}

fn shards(entry: &Entry) -> Result<u32, Error> {
    let count = u32::try_from(entry.count()?.get()).ok();
    (count.filter(|&count| count <= MOST_SHARDS))
        .ok_or_else(|| entry.wrong(format_args!("a capture may have {MOST_SHARDS} at most")))
}

fn context(table: &Entry) -> Result<Vec<(String, Text)>, Error> {
    let values = table.table()?;
    match values.iter().find(|it| BUILT_IN_CONTEXT.contains(&it.key)) {
        Some(value) => Err(value.wrong("this `$context` value is built in")),
        None => table.scalars(),
    }
}

fn settings(table: &Entry) -> Result<Vec<(String, Text)>, Error> {
    let of_connectors = CONNECTORS.iter().flat_map(|it| it.settings);
    let known = SETTINGS.iter().chain(of_connectors).map(|it| it.name);
    let mut settings = Vec::new();
    for entry in table.table()? {
        if !known.clone().any(|name| name == entry.key) {
            return Err(entry.unknown(known));
        }
        // Of any other setting, a second value would replace the first.
        let lines = entry.items().filter(|_| entry.key == "header");
        for line in lines.unwrap_or_else(|| vec![entry]) {
            settings.push((line.key.to_owned(), line.scalar()?));
        }
    }
    Ok(settings)
}

impl Config {
    pub(super) fn own_overrides(&self, capture: &Capture) -> Result<Overrides, Error> {
        let mut overrides = Overrides {
            credentials: self.credentials(),
            ..Overrides::default()
        };
        let is_webhook = (capture.source()).is_some_and(|it| it.kind.as_str() == "webhook");
        if let Some(listen) = self.listen.as_ref().filter(|_| is_webhook) {
            overrides.set.push(("listen".into(), listen.text.clone()));
        }
        let name = capture.name.as_str();
        let Some(table) = self.tables.iter().find(|it| it.name.text == name) else {
            return Ok(overrides);
        };
        let expand = |values: &[(String, Text)]| -> Result<Vec<_>, Error> {
            (values.iter())
                .map(|(name, value)| Ok((name.clone(), self.document.expand(value)?)))
                .collect()
        };
        overrides.baseline = table.baseline;
        overrides.context = expand(&table.context)?;
        overrides.apis = expand(&table.apis)?;
        for (setting, value) in &table.set {
            // The plan fills in `$env`, but would start a path at the capture's folder.
            let names_file = |(name, mark): &&(&str, &str)| {
                name == setting && value.text.starts_with(mark) && !is_webhook
            };
            let value = match FILE_SETTINGS.iter().find(names_file) {
                Some((_, mark)) => self.with_whole_path(mark, value)?,
                None => value.text.clone(),
            };
            overrides.set.push((setting.clone(), value));
        }
        Ok(overrides)
    }

    fn credentials(&self) -> Vec<String> {
        let apis = self.tables.iter().flat_map(|table| &table.apis);
        let of_apis = apis.map(|(_, url)| (&*url.text, Secret::InUrl));
        let of_sinks = self
            .sinks
            .iter()
            .flat_map(|sink| sink.secrets(&self.document));
        let of_state = self.state_url().into_iter();
        let of_state =
            of_state.flat_map(|url| [(url, Secret::InUrl), ("$env.PGPASSWORD", Secret::Whole)]);
        let names = (of_apis.chain(of_sinks).chain(of_state))
            .flat_map(|(value, secret)| credential_names(value, secret, &*self.document.env));
        names.map(str::to_owned).collect()
    }

    fn with_whole_path(&self, mark: &str, value: &Text) -> Result<String, Error> {
        let value = self.document.expand(value)?;
        let path = self.document.folder().join(value[mark.len()..].trim());
        let whole = std::path::absolute(&path).unwrap_or(path);
        Ok(format!("{mark}{}", whole.display()))
    }
}

/// Leaves out the values, which may be credentials.
impl fmt::Debug for Overrides {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Overrides")
            .field("baseline", &self.baseline)
            .finish_non_exhaustive()
    }
}

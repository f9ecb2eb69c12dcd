//! A sink by its address. All of it is checked before anything is created or stored.

mod chosen;
mod clash;

use std::fs::{self, OpenOptions};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use cdl_connect::{Body, CommandSink, FileSink, StreamSink};
use cdl_eval::outbox::{Form, STANDARD_OUTPUT, Sink, SinkError, Start};

use self::chosen::{Choice, Chosen};
use super::{SourceError, SourceErrorKind};

const SCHEMES: &str = "http://, https://, kafka://, kafkas://, nats:// or tls://";
/// A name that ends so is no host's.
const FILE_ENDINGS: [&str; 5] = [".jsonl", ".ndjson", ".json", ".log", ".txt"];

/// A sink that is not yet open: where it sends, which events, and in what shape.
///
/// No error quotes a URL or a credential.
///
/// ```
/// use cdl_runtime::live::Target;
/// use cdl_runtime::{Form, Start};
///
/// # let folder = tempfile::tempdir()?;
/// let sink = Target::parse("overdue.jsonl", folder.path())?
///     .named("overdue")
///     .only(["InvoiceOverdue"])
///     .starting(Start::Now)
///     .open(Form::Json)?;
/// assert_eq!(sink.address(), "overdue");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Target {
    receiver: Receiver,
    body: Option<Body>,
    choice: Choice,
}

#[derive(Debug)]
enum Receiver {
    Output,
    File(PathBuf),
    Command(CommandSink),
    #[cfg(feature = "http")]
    Http(Box<super::HttpSink>),
    #[cfg(feature = "kafka")]
    Kafka(Box<super::KafkaSink>),
    #[cfg(feature = "nats")]
    Nats(Box<super::NatsSink>),
}

impl Target {
    /// Reads `-` for standard output, a URL, or a file's path, which starts at `folder`.
    pub fn parse(to: &str, folder: &Path) -> Result<Target, SourceError> {
        let receiver = match to.split_once("://").map(|(scheme, _)| scheme) {
            #[cfg(feature = "http")]
            Some("http" | "https") => Receiver::Http(super::HttpSink::new(to)?.into()),
            #[cfg(feature = "kafka")]
            Some("kafka" | "kafkas") => Receiver::Kafka(super::KafkaSink::new(to)?.into()),
            #[cfg(not(feature = "kafka"))]
            Some("kafka" | "kafkas") => {
                let error = wrong("the sink for Kafka is not in this build");
                return Err(error.with_hint(cdl_connect::HOW_TO_GET_KAFKA));
            }
            #[cfg(feature = "nats")]
            Some("nats" | "tls") => Receiver::Nats(super::NatsSink::new(to)?.into()),
            Some(scheme) if scheme.bytes().all(|byte| byte.is_ascii_alphanumeric()) => {
                return Err(wrong(format!(
                    "there is no sink for {scheme}:// addresses; use {SCHEMES}"
                )));
            }
            None if to.is_empty() => return Err(wrong("a sink's address is empty")),
            None if to == STANDARD_OUTPUT => Receiver::Output,
            None if !looks_like_url(to, folder) => Receiver::File(folder.join(to)),
            _ => {
                return Err(wrong(format!(
                    "a sink's address looks like a URL with no scheme; start it with {SCHEMES}, \
                     or with ./ if it is a file"
                )));
            }
        };
        Ok(Target::new(receiver))
    }

    /// A command that is run for each batch.
    pub fn command(command: CommandSink) -> Target {
        Target::new(Receiver::Command(command))
    }

    fn new(receiver: Receiver) -> Target {
        Target {
            receiver,
            body: None,
            choice: Choice::default(),
        }
    }

    /// Has the state know it by this name, so that its address may change.
    #[must_use]
    pub fn named(mut self, name: &str) -> Self {
        self.choice.name = Some(name.to_owned());
        self
    }

    /// Passes over the events of every other type.
    #[must_use]
    pub fn only(mut self, types: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.choice.only = Some(types.into_iter().map(Into::into).collect());
        self
    }

    /// Says where it begins in a state that does not know it yet.
    #[must_use]
    pub fn starting(mut self, start: Start) -> Self {
        self.choice.start = start;
        self
    }

    /// Sends this in place of each event.
    #[must_use]
    pub fn with_body(mut self, body: Body) -> Self {
        self.body = Some(body);
        self
    }

    /// Sends up to this many events at once: to a URL, in one request.
    #[must_use]
    pub fn with_batch(mut self, events: NonZeroUsize) -> Self {
        match self.receiver {
            #[cfg(feature = "http")]
            Receiver::Http(sink) => self.receiver = Receiver::Http(sink.with_batch(events).into()),
            _ => self.choice.batch = Some(events),
        }
        self
    }

    /// Whether it is standard output, with no name and every event as it is.
    pub fn is_plain_output(&self) -> bool {
        matches!(self.receiver, Receiver::Output)
            && self.body.is_none()
            && self.choice == Choice::default()
    }

    /// The file, pipe or device that it writes to.
    pub fn file(&self) -> Option<&Path> {
        match &self.receiver {
            Receiver::File(file) => Some(file),
            _ => None,
        }
    }

    /// Creates its file, if need be. `form` is that of the lines that a file or a stream gets.
    pub fn open(self, form: Form) -> Result<Box<dyn Sink>, SinkError> {
        let body = self.body;
        let sink: Box<dyn Sink> = match self.receiver {
            Receiver::Output => Box::new(StreamSink::stdout(form).with_body(body)),
            Receiver::File(file) if is_stream(&file) => {
                let name = file.display().to_string();
                let stream = OpenOptions::new()
                    .append(true)
                    .open(file)
                    .map_err(|cause| {
                        SinkError::failed(format!("cannot write events to {name}: {cause}"))
                    })?;
                Box::new(StreamSink::new(name, stream, form).with_body(body))
            }
            Receiver::File(file) => Box::new(FileSink::open(file, form)?.with_body(body)),
            Receiver::Command(sink) => Box::new(sink.with_body(body)),
            #[cfg(feature = "http")]
            Receiver::Http(sink) => Box::new(sink.with_body(body)),
            #[cfg(feature = "kafka")]
            Receiver::Kafka(sink) => Box::new(sink.with_body(body)),
            #[cfg(feature = "nats")]
            Receiver::Nats(sink) => Box::new(sink.with_body(body)),
        };
        let choice = self.choice;
        Ok(Box::new(Chosen { sink, choice }))
    }
}

/// What only an `http://` or `https://` address takes.
#[cfg(feature = "http")]
impl Target {
    /// See [`HttpSink::with_header`](super::HttpSink::with_header).
    pub fn with_header(self, name: &str, value: &str) -> Result<Self, SourceError> {
        self.change_http("headers", |sink| sink.with_header(name, value))
    }

    /// See [`HttpSink::with_auth`](super::HttpSink::with_auth).
    pub fn with_auth(self, auth: &str) -> Result<Self, SourceError> {
        self.change_http("auth", |sink| sink.with_auth(auth))
    }

    /// See [`HttpSink::with_ok`](super::HttpSink::with_ok).
    pub fn with_ok(self, guard: super::AnswerGuard) -> Result<Self, SourceError> {
        self.change_http("ok", |sink| Ok(sink.with_ok(guard)))
    }

    fn change_http(
        mut self,
        key: &str,
        change: impl FnOnce(super::HttpSink) -> Result<super::HttpSink, SourceError>,
    ) -> Result<Self, SourceError> {
        let Receiver::Http(sink) = self.receiver else {
            let message = format!("only a sink at an http:// or https:// address takes `{key}`");
            return Err(SourceError::new(SourceErrorKind::SinkSetting, message));
        };
        self.receiver = Receiver::Http(change(*sink)?.into());
        Ok(self)
    }
}

fn wrong(message: impl Into<String>) -> SourceError {
    SourceError::new(SourceErrorKind::SinkAddress, message)
}

/// As a file's name, a login or a token would be shown, stored and left on the disk.
fn looks_like_url(to: &str, folder: &Path) -> bool {
    let is_plainly_path = (Path::new(to).is_absolute() && !to.starts_with("//"))
        || to.starts_with("./")
        || to.starts_with("../");
    let has_login = to
        .rsplit_once('@')
        .is_some_and(|(login, _)| login.contains(':'));
    let has_query = to
        .split_once('?')
        .is_some_and(|(_, query)| query.contains('='));
    let first = to.split('/').next().unwrap_or_default();
    let starts_with_host = (first.contains(['@', ':']) || (first != to && first.contains('.')))
        && !folder.join(first).exists()
        && !FILE_ENDINGS.iter().any(|ending| to.ends_with(ending));
    !is_plainly_path && (has_login || has_query || starts_with_host)
}

/// A pipe or a device, which can be neither synced nor read back.
fn is_stream(file: &Path) -> bool {
    fs::metadata(file).is_ok_and(|metadata| !metadata.is_file())
}

//! `[sinks.NAME]`: where events go, which of them, and in what shape.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::Path;

use cdl_connect::{AnswerGuard, Body, CommandSink};
use cdl_eval::Secret;
use cdl_eval::outbox::{Form, Sink, Start};

use super::document::{Document, Entry, Text, is_name, shown};
use super::{Config, Deployment, Error, ErrorKind};
use crate::live::{SourceError, Target};

const KEYS: [&str; 10] = [
    "to", "run", "captures", "only", "start", "body", "headers", "auth", "ok", "batch",
];

#[derive(Clone)]
pub(super) struct SinkTable {
    name: Text,
    to: Option<Text>,
    run: Vec<Text>,
    pub(super) captures: Vec<Text>,
    pub(super) only: Vec<Text>,
    start: Start,
    body: Option<Body>,
    headers: Vec<(String, Text)>,
    auth: Option<Text>,
    ok: Option<(AnswerGuard, Text)>,
    batch: Option<NonZeroUsize>,
}

impl SinkTable {
    pub(super) fn read(document: &Document, table: &Entry) -> Result<Self, Error> {
        let mut sink = SinkTable {
            name: table.name(),
            to: None,
            run: Vec::new(),
            captures: Vec::new(),
            only: Vec::new(),
            start: Start::Oldest,
            body: None,
            headers: Vec::new(),
            auth: None,
            ok: None,
            batch: None,
        };
        if !is_name(table.key) {
            let message = "a sink's name has only letters, digits, `_` and `-`";
            return Err(document.error(ErrorKind::Value, &sink.name.bytes, message));
        }
        for entry in table.table()? {
            match entry.key {
                "to" => sink.to = Some(entry.text()?),
                "run" => sink.run = entry.texts()?,
                "captures" => sink.captures = entry.texts()?,
                "only" => sink.only = entry.texts()?,
                "start" => sink.start = start(&entry)?,
                "body" => sink.body = Some(body(&entry)?),
                "headers" => sink.headers = entry.scalars()?,
                "auth" => sink.auth = Some(entry.text()?),
                "ok" => sink.ok = Some(guard(document, entry.text()?)?),
                "batch" => sink.batch = Some(entry.count()?),
                _ => return Err(entry.unknown(KEYS)),
            }
        }
        match sink.target(document) {
            Err(error) if error.kind() != ErrorKind::MissingValue => Err(error),
            _ => Ok(sink),
        }
    }

    pub(super) fn takes(&self, capture: &str) -> bool {
        self.captures.is_empty() || self.captures.iter().any(|it| it.text == capture)
    }

    /// The values that may hold a credential, and which part of each.
    pub(super) fn secrets(&self, document: &Document) -> impl Iterator<Item = (&str, Secret)> {
        // A chat service's hook has its secret in the path.
        let is_web = |to: &str| to.starts_with("http://") || to.starts_with("https://");
        let web = (self.to.as_ref()).filter(|to| document.expand(to).is_ok_and(|to| is_web(&to)));
        let path = web.and_then(|to| match is_web(&to.text) {
            true => to.text.splitn(4, '/').nth(3),
            false => Some(&*to.text),
        });
        let headers = self.headers.iter().map(|(_, value)| value);
        let values = headers.chain(&self.auth).chain(self.run.iter().skip(1));
        let whole = values.map(|value| &*value.text).chain(path);
        let to = self.to.iter().map(|to| (&*to.text, Secret::InUrl));
        whole.map(|text| (text, Secret::Whole)).chain(to)
    }

    fn target(&self, document: &Document) -> Result<Target, Error> {
        let at = |value: &Text| {
            let bytes = value.bytes.clone();
            move |error| wrong(document, &bytes, error)
        };
        let folder = document.folder();
        let mut target = match (&self.to, self.run.as_slice()) {
            (Some(to), []) => Target::parse(&document.expand(to)?, folder).map_err(at(to))?,
            (None, [program, arguments @ ..]) => {
                let arguments = arguments.iter().map(|it| document.expand(it));
                let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
                Target::command(CommandSink::new(
                    document.expand(program)?,
                    arguments,
                    folder,
                ))
            }
            _ => {
                let message = format!("the sink `{}` needs either `to` or `run`", self.name.text);
                return Err(document.error(ErrorKind::Value, &self.name.bytes, message));
            }
        };
        for (name, value) in &self.headers {
            target = (target.with_header(name, &document.expand(value)?)).map_err(at(value))?;
        }
        if let Some(auth) = &self.auth {
            target = (target.with_auth(&document.expand(auth)?)).map_err(at(auth))?;
        }
        if let Some((guard, ok)) = &self.ok {
            target = target.with_ok(guard.clone()).map_err(at(ok))?;
        }
        if let Some(body) = &self.body {
            target = target.with_body(body.clone());
        }
        if let Some(batch) = self.batch {
            target = target.with_batch(batch);
        }
        if !self.only.is_empty() {
            target = target.only(self.only.iter().map(|it| it.text.clone()));
        }
        Ok(target.named(&self.name.text).starting(self.start))
    }
}

fn wrong(document: &Document, bytes: &Range<usize>, error: SourceError) -> Error {
    (document.error(ErrorKind::Value, bytes, error.message()))
        .with_hint(error.hint())
        .caused_by(error)
}

fn start(entry: &Entry) -> Result<Start, Error> {
    match entry.text()?.text.as_str() {
        "oldest" => Ok(Start::Oldest),
        "now" => Ok(Start::Now),
        _ => Err(entry.wrong("expected \"oldest\" or \"now\"")),
    }
}

fn guard(document: &Document, ok: Text) -> Result<(AnswerGuard, Text), Error> {
    let guard = AnswerGuard::new(&ok.text).map_err(|error| wrong(document, &ok.bytes, error))?;
    Ok((guard, ok))
}

fn body(entry: &Entry) -> Result<Body, Error> {
    Body::new(&entry.tree()?).map_err(|error| {
        (entry.wrong(format_args!("{} at {}", error.message(), error.location())))
            .with_hint(error.hint())
            .caused_by(error)
    })
}

impl Config {
    /// The name of every sink, in the order of the text.
    pub fn sink_names(&self) -> impl Iterator<Item = &str> {
        self.sinks.iter().map(|sink| sink.name.text.as_str())
    }

    /// Opens the sinks that get a capture's events, ready for
    /// [`Store::delivery`](crate::Store::delivery) or [`Service::sink`](crate::live::Service::sink).
    /// Each has its name as its [address](Sink::address).
    ///
    /// It also makes the [folder of the states](Self::create_state_folder).
    pub fn sinks(&self, capture: &Deployment) -> Result<Vec<Box<dyn Sink>>, Error> {
        let tables: Vec<_> = (self.sinks.iter())
            .filter(|sink| sink.takes(&capture.name))
            .collect();
        let mut files = self.files()?;
        files.extend(polled_file(capture));
        let inputs: Vec<&Path> = (files.iter().map(Path::new)).chain([self.path()]).collect();
        let mut targets = Vec::new();
        for table in &tables {
            let target = table.target(&self.document)?;
            (target.check(&targets, capture.state_file(), &inputs))
                .and_then(|()| target.check_states(&capture.all_states))
                .map_err(|error| wrong(&self.document, &table.name.bytes, error))?;
            targets.push(target);
        }
        self.create_state_folder()?;
        let open = |(target, table): (Target, &SinkTable)| {
            target.open(Form::Json).map_err(|error| {
                (self
                    .document
                    .error(ErrorKind::Io, &table.name.bytes, error.cause()))
                .caused_by(error)
            })
        };
        targets.into_iter().zip(tables).map(open).collect()
    }

    /// One sink by its name, for the capture of that name. It is not yet open.
    pub fn sink(&self, name: &str, capture: &str) -> Result<Target, Error> {
        let Some(table) = self.sinks.iter().find(|sink| sink.name.text == name) else {
            let message = format!("no sink is named {}", shown(name));
            return Err(Error::new(ErrorKind::UnknownName, self.path(), message)
                .suggesting(name, self.sink_names()));
        };
        if !table.takes(capture) {
            let message = format!("the sink `{name}` does not take the capture `{capture}`");
            return Err((self
                .document
                .error(ErrorKind::Value, &table.name.bytes, message))
            .with_hint("add it to the sink's `captures`"));
        }
        table.target(&self.document)
    }

    /// Whether a word could be a sink's name. No URL could, nor a path with a `.` or a `/`.
    pub fn is_sink_name(word: &str) -> bool {
        is_name(word)
    }
}

/// What a `file` source reads.
fn polled_file(capture: &Deployment) -> Option<std::path::PathBuf> {
    let source = capture.plan.as_ref().ok()?.source()?;
    let path = source.settings.iter().find(|it| it.name.as_str() == "path");
    let path = path.filter(|_| source.kind.as_str() == "file")?;
    let path = capture.context.expand(&path.text).ok()?;
    Some(capture.options.folder.join(Path::new(path.trim())))
}

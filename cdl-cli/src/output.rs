//! Printing events on standard output.

use std::io::{self, IsTerminal, Write};

use anstream::AutoStream;
use cdl_eval::{Timestamp, Value};
use cdl_expr::json;
use cdl_runtime::{Entry, Form};
use cdl_syntax::printable;
use clap::builder::styling::{AnsiColor, Style};

const FLUSH_BYTES: usize = 64 * 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Output {
    /// For people
    Pretty,
    /// One JSON object on each line
    Json,
    /// CloudEvents 1.0, one on each line
    Cloudevents,
}

impl Output {
    pub(crate) fn or_default(chosen: Option<Output>) -> Output {
        chosen.unwrap_or(if io::stdout().is_terminal() {
            Output::Pretty
        } else {
            Output::Json
        })
    }

    /// The form for machines; `pretty` is none.
    pub(crate) fn form(self) -> Option<Form> {
        match self {
            Output::Pretty => None,
            Output::Json => Some(Form::Json),
            Output::Cloudevents => Some(Form::CloudEvents),
        }
    }
}

/// Writes events to standard output, in large pieces.
pub(crate) struct Printer {
    form: Option<Form>,
    has_colour: bool,
    /// The time under which the last `pretty` event stands.
    dateline: Option<Timestamp>,
    buffer: Vec<u8>,
}

impl Printer {
    pub(crate) fn new(output: Option<Output>) -> Self {
        let has_colour = AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
        Printer {
            form: Output::or_default(output).form(),
            has_colour,
            dateline: None,
            buffer: Vec::new(),
        }
    }

    /// Prints all the entries, and flushes.
    pub(crate) fn print<'a>(
        &mut self,
        entries: impl IntoIterator<Item = Entry<'a>>,
    ) -> io::Result<()> {
        let mut out = io::stdout().lock();
        self.buffer.clear();
        for entry in entries {
            match self.form {
                Some(form) => form.write_line(&entry, &mut self.buffer),
                None => self.pretty(&entry)?,
            }
            if self.buffer.len() >= FLUSH_BYTES {
                out.write_all(&self.buffer)?;
                self.buffer.clear();
            }
        }
        out.write_all(&self.buffer)?;
        out.flush()
    }

    /// A headline for each event, with its properties under it and a dateline when the time moves.
    fn pretty(&mut self, entry: &Entry<'_>) -> io::Result<()> {
        let style = |style: Style| if self.has_colour { style } else { Style::new() };
        let (faint, bold) = (style(Style::new().dimmed()), style(Style::new().bold()));
        let (headline, tagged) = (
            style(AnsiColor::Green.on_default().bold()),
            style(AnsiColor::Cyan.on_default()),
        );
        let out = &mut self.buffer;
        if self.dateline.replace(entry.occurred()) != Some(entry.occurred()) {
            writeln!(
                out,
                "{faint}{} at {}{faint:#}",
                entry.capture(),
                entry.occurred()
            )?;
        }
        write!(
            out,
            "{faint}{:>4}{faint:#}  {headline}{}{headline:#}  {bold}{}{bold:#}",
            entry.seq(),
            entry.name(),
            printable(entry.key())
        )?;
        for tag in parse(entry.tags_json())?.as_list().unwrap_or_default() {
            write!(out, "  {tagged}#{}{tagged:#}", show(tag))?;
        }
        writeln!(out)?;
        let mut rows = Vec::new();
        flatten("", &parse(entry.data_json())?, &mut rows);
        let width = rows
            .iter()
            .map(|(name, _)| name.chars().count())
            .max()
            .unwrap_or(0);
        rows.iter().try_for_each(|(name, value)| {
            writeln!(
                out,
                "        {faint}{name:width$}{faint:#}  {value}",
                width = width.min(40)
            )
        })
    }
}

fn parse(text: &str) -> io::Result<Value> {
    Ok(json::parse(text, usize::MAX)
        .map_err(io::Error::other)?
        .root()
        .to_value())
}

/// Gives nested properties dotted names.
fn flatten(prefix: &str, object: &Value, rows: &mut Vec<(String, String)>) {
    for (name, value) in object.as_map().into_iter().flat_map(|map| map.iter()) {
        let name = format!("{prefix}{}", printable(name));
        match value.as_map() {
            Some(inner) if !inner.is_empty() => flatten(&format!("{name}."), value, rows),
            _ => rows.push((name, show(value))),
        }
    }
}

/// Text goes without quotes, unless its edges would be invisible.
fn show(value: &Value) -> String {
    match value.as_str() {
        Some(text) if !text.is_empty() && text.trim() == text => printable(text),
        _ => printable(&value.to_json()),
    }
}

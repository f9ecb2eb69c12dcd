//! What `eval` and `render` share: their data, their budget and the drawing of their errors.

use std::path::PathBuf;

use cdl_expr::{Environment, Error, Limits, Location, Map, Value};

use crate::failure::{Failure, Result};
use crate::report::Report;
use crate::source_file::SourceFile;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A JSON object whose members are the bindings, or - for standard input
    #[arg(long, value_name = "FILE")]
    pub(crate) data: Option<PathBuf>,
    /// The most work to do, in about bytes read and made
    #[arg(long, value_name = "UNITS", default_value_t = Limits::default().max_work)]
    budget: usize,
}

impl Options {
    pub(crate) fn environment(&self) -> Environment {
        let mut limits = Limits::default();
        limits.max_work = self.budget;
        Environment::new().with_limits(limits)
    }

    pub(crate) fn bindings(&self) -> Result<Value> {
        let Some(path) = &self.data else {
            return Ok(Map::new().into());
        };
        let file = SourceFile::read(path)?;
        let text = file.text.trim_start_matches('\u{feff}');
        let skipped = file.text.len() - text.len();
        let data = Value::from_json(text).map_err(|error| {
            let bytes = skipped + error.span().start..skipped + error.span().end;
            Report::error(error.message())
                .code(error.code())
                .hint(error.hint())
                .at(&file, bytes)
                .print();
            Failure::Reported
        })?;
        if data.as_map().is_none() {
            let (name, found) = (file.name, data.type_name());
            return Err(Failure::Invalid(format!(
                "the data in {name} is of type {found}, but it must be an object, whose members are the bindings"
            )));
        }
        Ok(data)
    }
}

/// Draws an error, and the chain of includes that leads to it. `name` says what to call a text.
pub(crate) fn report(error: &Error, name: impl Fn(&Location) -> String) -> Failure {
    let includers = error.included_from().iter().map(|location| {
        let (line, column) = location.line_and_column();
        format!("included from {}:{line}:{column}", name(location))
    });
    let help: Vec<_> = error
        .hint()
        .map(String::from)
        .into_iter()
        .chain(includers)
        .collect();
    let source = SourceFile::new(name(error.location()), error.location().text());
    Report::error(error.message())
        .code(error.code())
        .hint(Some(help.join("\n").as_str()).filter(|help| !help.is_empty()))
        .at(&source, error.span().range())
        .print();
    Failure::Reported
}

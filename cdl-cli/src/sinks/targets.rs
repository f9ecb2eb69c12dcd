//! What `--to` names. All of it is checked before anything is created or stored.

use std::path::Path;

use cdl_runtime::config::Config;
use cdl_runtime::live::{SourceError, Target};
use cdl_runtime::{Location, Sink};

use crate::failure::{Failure, Result};
use crate::output::{Output, Printer};
use crate::report::Report;
use crate::{config_file, state};

/// Where the sinks of a capture have names.
#[derive(Clone, Copy)]
pub(crate) struct Names<'a> {
    pub(crate) config: &'a Config,
    pub(crate) capture: &'a str,
}

impl Names<'_> {
    /// Where sinks have names, a misspelt one must not become a new file.
    fn claim(&self, to: &str) -> bool {
        let names = || self.config.sink_names();
        names().any(|name| name == to)
            || (names().next().is_some() && Config::is_sink_name(to) && !Path::new(to).exists())
    }
}

/// Reads every `--to` of a run that keeps its state at `state` and reads the files `inputs`.
pub(crate) fn targets(
    to: &[String],
    names: Option<Names>,
    state: &Location,
    inputs: &[&Path],
) -> Result<Vec<Target>> {
    let wrong = |error: SourceError| Failure::Usage(format!("--to: {error}"));
    let mut targets = Vec::new();
    for to in to {
        let target = match names.filter(|names| names.claim(to)) {
            Some(names) => config_file::report(names.config.sink(to, names.capture))?,
            None => Target::parse(to, Path::new("")).map_err(wrong)?,
        };
        target
            .check(&targets, state.file(), inputs)
            .map_err(wrong)?;
        targets.push(target);
    }
    Ok(targets)
}

pub(crate) fn open(target: Target, output: Option<Output>) -> Result<Box<dyn Sink>> {
    if target.is_plain_output() {
        return Ok(Box::new(Printer::new(output)));
    }
    let form = output.unwrap_or(Output::Json).form();
    let file = target.file().map(Path::to_owned);
    if let (None, Some(file)) = (form, &file) {
        let file = file.display();
        Report::warning(&format!(
            "{file} gets JSON, since `pretty` is only for standard output"
        ))
        .print();
    }
    (target.open(form.unwrap_or_default())).map_err(|error| state::failed(None, &error.into()))
}

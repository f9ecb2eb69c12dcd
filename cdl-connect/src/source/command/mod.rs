//! `source command`: what a program prints, if it exits 0.

mod line;
mod process;

use std::time::Duration;

use cdl_eval::{Secret, SettingInfo, Snapshot};

use self::line::CommandLine;
use self::process::Program;
use super::spooled::{Bounds, Spooled, TIMEOUT};
use crate::format::Media;
use crate::seam::{Connector, Known, POLL, Reading, SnapshotSource, Source, Task};
use crate::{Error, Options, Settings};

const RUN: SettingInfo = SettingInfo::new(
    "run",
    "PROGRAM [ARGUMENT…]",
    "The program that prints a snapshot. No shell runs it.",
)
.hiding(Secret::AfterFirstWord);

pub(super) const CONNECTOR: Connector = Connector {
    kind: "command",
    settings: &[RUN, POLL, TIMEOUT],
    gives_updates: false,
    open,
    faults: |settings| {
        let of_line = settings.faults(&RUN, line::split).into_iter();
        of_line.chain(Bounds::faults(settings)).collect()
    },
};

struct Command {
    program: Program,
    bounds: Bounds,
}

struct Printed(Spooled);

fn open(settings: &Settings, options: &Options) -> Result<Source, Error> {
    if options.confine {
        return Err(settings.not_allowed("runs a program"));
    }
    if !options.allow_commands {
        return Err(settings
            .wrong("runs a program, which this host does not allow")
            .with_hint("a host that trusts the capture sets `Options::allow_commands`"));
    }
    let line = CommandLine::of(settings.require(&RUN)?)?;
    Ok(Source::Snapshots(Box::new(Command {
        program: Program::new(line, &options.folder)?,
        bounds: Bounds::of(settings)?,
    })))
}

impl SnapshotSource for Command {
    /// The arguments are its query and its login, which may both change.
    fn address(&self) -> String {
        format!("the command {}", self.program.name())
    }

    fn interval(&self) -> Duration {
        self.bounds.interval
    }

    fn read<'a>(&'a mut self, known: &'a Known) -> Task<'a, Option<Box<dyn Reading>>> {
        Box::pin(async {
            let mut output = Spooled::new(&known.spool_folder, self.bounds);
            self.program.run(&mut output, self.bounds).await?;
            Ok(Some(Box::new(Printed(output)) as _))
        })
    }
}

impl Reading for Printed {
    fn snapshot(&mut self) -> Snapshot<'_> {
        Media::default().snapshot(self.0.reader())
    }
}

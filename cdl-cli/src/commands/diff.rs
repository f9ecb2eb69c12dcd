//! `cdl diff`

use std::path::{Path, PathBuf};

use cdl_eval::{MemoryState, Plan};
use cdl_runtime::Entry;

use crate::capture_file::CaptureFile;
use crate::failure::{self, Result};
use crate::observing::{self, Flags};
use crate::output::Printer;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A .cdl or .play file
    #[arg(value_name = "CAPTURE")]
    file: PathBuf,
    /// The snapshot to start from, which gives no events; - is standard input
    old: PathBuf,
    /// The later snapshots, in order
    #[arg(required = true)]
    new: Vec<PathBuf>,
    #[command(flatten)]
    flags: Flags,
}

pub(crate) fn run(args: Args) -> Result {
    let plan = args.flags.plan(&CaptureFile::load(&args.file)?)?;
    let printer = Printer::new(args.flags.output);
    let mut diff = Diff {
        plan,
        flags: &args.flags,
        state: MemoryState::new(),
        printer,
        printed: 0,
    };
    diff.take(&args.old)?;
    let outcome = failure::try_each(&args.new, |path| diff.take(path));
    // Freeing every item, one by one, would only delay the exit.
    std::mem::forget(diff.state);
    outcome
}

struct Diff<'a> {
    plan: Plan,
    flags: &'a Flags,
    state: MemoryState,
    printer: Printer,
    printed: u64,
}

impl Diff<'_> {
    fn take(&mut self, path: &Path) -> Result {
        let snapshot = observing::open(path)?
            .baseline(true)
            .force(self.flags.force);
        let refused = |error| observing::refused(path, &error);
        let seen = self
            .plan
            .observe(&self.state, snapshot, &self.flags.context(&self.plan)?)
            .map_err(refused)?;
        self.printer.print(
            seen.events
                .iter()
                .zip(self.printed + 1..)
                .map(|(event, seq)| Entry::new(event, seq)),
        )?;
        self.printed += seen.events.len() as u64;
        observing::summarize(path, seen.counts, seen.events.len() as u64, &seen.held);
        self.state.apply(seen.delta).map_err(refused)
    }
}

//! `cdl diff`

use std::path::{Path, PathBuf};

use cdl_eval::{MemoryState, Plan};
use cdl_runtime::Entry;

use crate::capture_file::CaptureFile;
use crate::failure::Result;
use crate::observing::{self, Flags};
use crate::output::Printer;
use crate::report::try_each;
use crate::snapshot_file;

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
    diff.take(&args.old, true)?;
    let outcome = try_each(&args.new, |path| diff.take(path, false));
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
    fn take(&mut self, path: &Path, is_baseline: bool) -> Result {
        let context = self.flags.context(&self.plan)?;
        let observed = snapshot_file::observe(path, |snapshot| {
            let snapshot = snapshot
                .force(self.flags.force)
                .dated(self.flags.at.is_some());
            self.plan
                .observe(&self.state, snapshot.baseline(is_baseline), &context)
        });
        let seen = observed?.map_err(|error| observing::refused(path, &error))?;
        self.printer.print(
            seen.events
                .iter()
                .zip(self.printed + 1..)
                .map(|(event, seq)| Entry::new(event, seq)),
        )?;
        self.printed += seen.events.len() as u64;
        observing::offer_omit(seen.stamps.as_ref());
        observing::summarize(path, seen.counts, seen.events.len() as u64, &seen.held);
        self.state
            .apply(seen.delta)
            .map_err(|error| observing::refused(path, &error))
    }
}

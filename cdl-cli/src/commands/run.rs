//! `cdl run`

mod live;

use std::path::{Path, PathBuf};

use cdl_runtime::config::Config;
use cdl_runtime::live::{Error, Options, Replay, runtime};
use cdl_runtime::{Context, Location, Plan, Sink, Store};

use crate::capture_file::CaptureFile;
use crate::config_file::{self, ConfigFlag};
use crate::failure::{Failure, Result};
use crate::observing::{self, Flags};
use crate::report::Report;
use crate::sinks::{self, Deliveries, Names, STANDARD_OUTPUT};
use crate::{snapshot_file, state};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A .cdl or .play file
    #[arg(value_name = "CAPTURE")]
    file: PathBuf,
    /// The snapshots to apply, in order; - is standard input. With none, the capture's source runs
    #[arg(value_name = "SNAPSHOT", value_parser = state::no_database())]
    snapshots: Vec<PathBuf>,
    /// Apply each committed version of this file, at its commit's time
    #[arg(long, value_name = "FILE", conflicts_with_all = ["snapshots", "at", "LiveFlags"])]
    git: Option<PathBuf>,
    /// The state file, or a postgres:// URL [default: NAME.db beside NAME.cdl, or NAME.CAPTURE.db if that has several]
    #[arg(long, value_name = "STATE")]
    state: Option<PathBuf>,
    /// On an empty state, remember the first snapshot without events
    #[arg(long)]
    baseline: bool,
    /// Print the events on standard output, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Where events go: - for standard output, a file, an http(s):// or nats:// URL, or a sink of cdl.toml; may be repeated
    #[arg(long, value_name = "SINK", default_value = "-")]
    to: Vec<String>,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    config_flag: ConfigFlag,
    #[command(flatten)]
    live: live::LiveFlags,
    #[arg(skip)]
    config: Option<Box<Config>>,
}

pub(crate) fn run(mut args: Args) -> Result {
    let file = CaptureFile::load(&args.file)?;
    let is_covered = args.configure(&file)?;
    let plan = args.flags.plan(&file)?;
    let context = args.flags.context(&plan)?;
    let config = args.config.as_deref().filter(|_| is_covered);
    let state = state::of_run(args.state.as_deref(), config, (&args.file, &file), &plan)?;
    if args.snapshots.is_empty() && args.git.is_none() {
        return live::run(&args, &file, &plan, &context, &state);
    }
    let failed = |error| live::failed(&file, &state, &error);
    let runtime = runtime().map_err(crate::failure::cannot_start)?;
    let (store, sinks) = args.open(&plan, &context, &state, args.git.as_deref())?;
    let mut deliveries = Deliveries::attach(&store, &state, sinks)?;
    let replay = match &args.git {
        Some(file) => {
            runtime.block_on(Replay::from_git(plan, context, args.options(), store, file))
        }
        None => Replay::new(plan, context, args.options(), store, &args.snapshots),
    };
    let mut replay = replay.map_err(failed)?;
    if replay.passed_over() > 0 {
        let last = args.snapshots[replay.passed_over()].display();
        let message = format!(
            "going on from {last}, which this state has taken; the snapshots before it are passed over"
        );
        Report::warning(&message).print();
    }
    let mut any_refused = false;
    while let Some(snapshot) = replay.upcoming().map(Path::to_owned) {
        let progress = snapshot_file::progress(&snapshot);
        let taken = runtime.block_on(replay.take_next(progress.watcher()));
        drop(progress);
        match taken.expect("there is a next file") {
            Ok(outcome) => {
                let delivered = deliveries.catch_up();
                observing::offer_omit(outcome.stamps.as_ref());
                observing::summarize(&snapshot, outcome.counts, outcome.events, &outcome.held);
                delivered?;
            }
            Err(error) if !error.is_refusal() => return Err(failed(error)),
            Err(error) => {
                report_refusal(&snapshot, &error);
                any_refused = true;
                deliveries.catch_up()?;
            }
        }
    }
    let delivered = deliveries.end(args.dry_run);
    if any_refused {
        return Err(Failure::Reported);
    }
    delivered?;
    runtime.block_on(replay.clear_live_run()).map_err(failed)
}

fn report_refusal(snapshot: &Path, error: &Error) {
    match error.runtime().and_then(|error| error.eval()) {
        Some(refusal) => drop(observing::refused(snapshot, refusal)),
        None => Report::error(error.message()).code(error.code()).print(),
    }
}

impl Args {
    /// Takes from `cdl.toml` what the flags leave open, so that this run and `cdl serve` agree.
    /// It says whether that file covers the capture.
    fn configure(&mut self, file: &CaptureFile) -> Result<bool> {
        let Some(config) = self.config_flag.find()? else {
            return Ok(false);
        };
        let is_covered = config_file::report(config.covers(&self.file))?;
        let names_a_sink = (config.sink_names()).any(|name| self.to.iter().any(|to| to == name));
        if is_covered || names_a_sink {
            config_file::report(config.check_with(&self.file, &file.source.text))?;
        }
        if is_covered {
            let capture = self.flags.capture(file)?;
            let overrides = config_file::report(config.overrides(capture))?;
            self.baseline |= overrides.baseline;
            self.flags.fall_back_on(&overrides);
            (self.live.api).splice(..0, overrides.apis.iter().map(observing::assigned));
            if self.state.is_none() && !self.dry_run {
                config_file::report(config.create_state_folder())?;
            }
        }
        self.config = Some(Box::new(config));
        Ok(is_covered)
    }

    /// Those that hold for named snapshots too.
    fn options(&self) -> Options {
        let mut options = Options::default();
        (options.baseline, options.force, options.at) =
            (self.baseline, self.flags.force, self.flags.at);
        options
    }

    /// Opens the state and the sinks. `source_file` is what a live source reads.
    fn open(
        &self,
        plan: &Plan,
        context: &Context,
        state: &Location,
        source_file: Option<&Path>,
    ) -> Result<(Store, Vec<Box<dyn Sink>>)> {
        let failed = |error| state::failed(Some(state), &error);
        let targets = if self.dry_run {
            sinks::targets(&[STANDARD_OUTPUT.into()], None, state, &[])?
        } else {
            let named = self.snapshots.iter().chain([&self.file]).map(Path::new);
            let config = self.config.as_deref();
            let inputs: Vec<_> =
                (named.chain(source_file).chain(config.map(Config::path))).collect();
            let capture = plan.name();
            let names = config.map(|config| Names { config, capture });
            sinks::targets(&self.to, names, state, &inputs)?
        };
        let opened = if self.dry_run {
            state.dry_run()
        } else {
            state.store()
        };
        let mut store = opened.map_err(failed)?;
        store.check(plan, context).map_err(failed)?;
        let sinks = targets
            .into_iter()
            .map(|target| sinks::open(target, self.flags.output))
            .collect::<Result<_>>()?;
        Ok((store, sinks))
    }
}

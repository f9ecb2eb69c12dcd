//! `cdl explain`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cdl_eval::{Explanation, ItemFate, MemoryState, Plan, Timestamp};
use cdl_runtime::Location;
use cdl_runtime::config::Config;

use crate::capture_file::CaptureFile;
use crate::config_file::{self, ConfigFlag};
use crate::failure::{Failure, Result};
use crate::observing::{self, PlanFlags};
use crate::state;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A .cdl or .play file
    #[arg(value_name = "CAPTURE")]
    file: PathBuf,
    /// The old and the new snapshot; or one, to compare with the state
    #[arg(value_name = "SNAPSHOT", required = true, num_args = 1..=2, value_parser = state::no_database())]
    snapshots: Vec<PathBuf>,
    /// The item's key, as its events spell it
    #[arg(long, value_name = "KEY", allow_hyphen_values = true)]
    key: String,
    /// The state file or postgres:// URL, for one snapshot [default: that of `cdl run`]
    #[arg(long, value_name = "STATE")]
    state: Option<PathBuf>,
    /// When the new snapshot was taken [default: now]
    #[arg(long, value_name = "TIMESTAMP")]
    at: Option<Timestamp>,
    /// When the old snapshot was taken, from which `for` counts [default: as the new one]
    #[arg(long, value_name = "TIMESTAMP", conflicts_with = "state")]
    old_at: Option<Timestamp>,
    /// Explain a snapshot that would be refused as doubtful
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    flags: PlanFlags,
    #[command(flatten)]
    config_flag: ConfigFlag,
}

pub(crate) fn run(mut args: Args) -> Result {
    let file = CaptureFile::load(&args.file)?;
    let config = args.configure(&file)?;
    let (plan, at) = (
        args.flags.plan(&file)?,
        args.at.map_or_else(observing::now, Ok)?,
    );
    let explanation = match (&args.snapshots[..], args.state.as_deref()) {
        ([new], flag) => {
            let state = state::of_run(flag, config.as_ref(), (&args.file, &file), &plan)?;
            args.against_state(&plan, &state, new, at)?
        }
        ([old, new], None) => args.between(&plan, old, new, at)?,
        _ => return Err(Failure::Usage("--state goes with one snapshot".into())),
    };
    if explanation.fate == ItemFate::Unknown {
        let key = cdl_expr::quote(&args.key);
        return Err(Failure::Invalid(format!(
            "no item has the key {key}; spell it as its events do"
        )));
    }
    Ok(write!(io::stdout(), "{explanation}")?)
}

impl Args {
    /// Applies a `cdl.toml` that covers the capture, as `run` does, and gives it.
    fn configure(&mut self, file: &CaptureFile) -> Result<Option<Config>> {
        match self.config_flag.find()? {
            Some(config) if config_file::report(config.covers(&self.file))? => {
                let capture = self.flags.capture(file)?;
                self.flags
                    .fall_back_on(&config_file::report(config.overrides(capture))?);
                Ok(Some(config))
            }
            _ => Ok(None),
        }
    }

    fn between(&self, plan: &Plan, old: &Path, new: &Path, at: Timestamp) -> Result<Explanation> {
        let (mut state, context) = (MemoryState::new(), self.flags.context(plan, at)?);
        let then = context.clone().with_time(self.old_at.unwrap_or(at));
        let baseline = observing::open(old)?.baseline(true).force(self.force);
        let seen = plan.observe(&state, baseline, &then);
        seen.and_then(|seen| state.apply(seen.delta))
            .map_err(|error| observing::refused(old, &error))?;
        let snapshot = observing::open(new)?.force(self.force);
        plan.explain(&state, snapshot, &self.key, &context)
            .map_err(|error| observing::refused(new, &error))
    }

    fn against_state(
        &self,
        plan: &Plan,
        state: &Location,
        new: &Path,
        at: Timestamp,
    ) -> Result<Explanation> {
        let (context, snapshot) = (
            self.flags.context(plan, at)?,
            observing::open(new)?.force(self.force),
        );
        let explained = state
            .log()
            .and_then(|log| log.explain(plan, snapshot, &self.key, &context));
        explained.map_err(
            |error| match error.eval().filter(|error| error.is_refusal()) {
                Some(refusal) => observing::refused(new, refusal),
                None => state::failed(Some(state), &error),
            },
        )
    }
}

//! `--sample`, for `check` and `schema`.

use std::path::{Path, PathBuf};

use cdl_eval::{Plan, Sample};

use crate::capture_file::CaptureFile;
use crate::failure::{Failure, Result};
use crate::observing::{self, PlanFlags};
use crate::report;
use crate::source_file::is_standard_input;

pub(crate) fn refuse_shared_input(sample: Option<&Path>, files: &[PathBuf]) -> Result {
    match files {
        _ if !sample.is_some_and(is_standard_input) => Ok(()),
        [only] if !is_standard_input(only) => Ok(()),
        _ => Err(Failure::Usage(
            "standard input can be read only once, so `--sample -` takes one capture file".into(),
        )),
    }
}

/// Tries a capture on a sample, and gives the number of warnings that it printed.
pub(crate) fn try_on(
    path: &Path,
    plan: &Plan,
    file: &CaptureFile,
    flags: &PlanFlags,
) -> Result<(Sample, usize)> {
    let context = flags.context(plan, observing::now()?)?;
    let sample = plan.sample(observing::open(path)?, &context);
    let warnings = sample.warnings();
    report::diagnostics(&file.source, &warnings)?;
    let held = sample
        .outcome()
        .map_err(|error| observing::refused(path, error))?;
    observing::list_held(path, held);
    let count = warnings.len() + held.len();
    Ok((sample, count))
}

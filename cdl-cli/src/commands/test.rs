//! `cdl test`

use std::io::{self, Write};
use std::path::PathBuf;

use cdl_runtime::testing::{Case, Error, ErrorKind, FIRST_TIME};
use cdl_runtime::{Context, Plan, Timestamp, counted};

use crate::capture_file::CaptureFile;
use crate::failure::{Failure, Result};
use crate::observing::{self, PlanFlags};
use crate::report::{Report, escape, try_each};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// .cdl or .play files. The tests of NAME.cdl are the folders in NAME.tests
    #[arg(required = true, value_name = "CAPTURE")]
    files: Vec<PathBuf>,
    /// Write each folder's events.jsonl from what the capture gives now
    #[arg(long)]
    update: bool,
    /// The time of each first snapshot. The others follow a minute apart, unless they are named by date
    #[arg(long, value_name = "TIMESTAMP", default_value = FIRST_TIME)]
    at: Timestamp,
    #[command(flatten)]
    flags: PlanFlags,
}

pub(crate) fn run(args: Args) -> Result {
    try_each(&args.files, |path| {
        let plan = args.flags.plan(&CaptureFile::load(path)?)?;
        let context = args.flags.context(&plan, args.at)?;
        let tests = path.with_extension("tests");
        let cases = Case::all_in(&tests).map_err(|error| {
            let hint = format!(
                "put snapshots such as 1.json and 2.json in {}",
                tests.join("NAME").display()
            );
            Report::error(&format!("no tests were found: {error}"))
                .hint(Some(&hint))
                .print();
            Failure::Reported
        })?;
        try_each(cases, |case| check(&case, &plan, &context, args.update))
    })
}

fn check(case: &Case, plan: &Plan, context: &Context, update: bool) -> Result {
    let events = case.run(plan, context).map_err(failed)?;
    let (name, count) = (
        case.folder().display(),
        counted(events.lines().count() as u64, "event"),
    );
    let difference = match update {
        true => case.update(&events).map(|()| None),
        false => case.compare(&events),
    };
    let difference = difference.map_err(failed)?;
    let text = match &difference {
        None if update => format!("{name}: wrote {count}\n"),
        None => format!("{name}: ok, {count}\n"),
        Some(lines) => format!("{name}: failed; - was expected, and + was given\n{lines}"),
    };
    // The verdict outranks a reader that has seen enough.
    io::stdout().write_all(escape(&text).as_bytes()).ok();
    difference.map_or(Ok(()), |_| Err(Failure::Reported))
}

fn failed(error: Error) -> Failure {
    let refusal = error.snapshot().and_then(|it| it.runtime()?.eval());
    match (refusal, error.kind()) {
        (Some(refusal), _) => observing::refused(error.path(), refusal),
        (_, ErrorKind::NoneExpected) => {
            Report::error(&error.to_string())
                .hint(Some("`--update` writes it; then read it"))
                .print();
            Failure::Reported
        }
        _ => Failure::Invalid(error.to_string()),
    }
}

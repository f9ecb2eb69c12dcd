//! `cdl schema`

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use crate::capture_file::CaptureFile;
use crate::failure::Result;
use crate::observing::PlanFlags;
use crate::sampling;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A .cdl or .play file, or - for standard input
    #[arg(value_name = "CAPTURE")]
    file: PathBuf,
    /// Take the types of the source's fields from this snapshot
    #[arg(long, value_name = "SNAPSHOT")]
    sample: Option<PathBuf>,
    #[command(flatten)]
    flags: PlanFlags,
}

pub(crate) fn run(args: Args) -> Result {
    sampling::refuse_shared_input(args.sample.as_deref(), std::slice::from_ref(&args.file))?;
    let file = CaptureFile::load(&args.file)?;
    let plan = args.flags.plan(&file)?;
    let schema = match &args.sample {
        Some(path) => sampling::try_on(path, &plan, &file, &args.flags)?
            .0
            .event_schema(),
        None => plan.event_schema(),
    };
    let mut out = BufWriter::new(io::stdout().lock());
    serde_json::to_writer_pretty(&mut out, &schema).map_err(io::Error::from)?;
    writeln!(out)?;
    Ok(out.flush()?)
}

//! `cdl parse`

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use crate::capture_file::CaptureFile;
use crate::failure::Result;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A .cdl or .play file, or - for standard input
    file: PathBuf,
    /// Print only the capture with this name
    #[arg(long, value_name = "NAME")]
    capture: Option<String>,
}

pub(crate) fn run(args: Args) -> Result {
    let file = CaptureFile::load(&args.file)?;
    let mut out = BufWriter::new(io::stdout().lock());
    match args.capture.as_deref() {
        Some(name) => serde_json::to_writer_pretty(&mut out, file.choose(Some(name))?),
        None => serde_json::to_writer_pretty(&mut out, &file.document),
    }
    .map_err(io::Error::from)?;
    writeln!(out)?;
    Ok(out.flush()?)
}

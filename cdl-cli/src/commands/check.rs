//! `cdl check`

use std::path::PathBuf;

use crate::failure::{Result, try_each};
use crate::source_file::SourceFile;
use crate::{capture_file, report};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// .cdl or .play files, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

pub(crate) fn run(args: Args) -> Result {
    try_each(&args.files, |path| {
        let source = SourceFile::read(path)?;
        let diagnostics = capture_file::diagnose(&source);
        report::diagnostics(&source, &diagnostics)?;
        report::note(&match diagnostics.len() {
            0 => format!("{}: ok", source.name),
            1 => format!("{}: ok, with 1 warning", source.name),
            count => format!("{}: ok, with {count} warnings", source.name),
        });
        Ok(())
    })
}

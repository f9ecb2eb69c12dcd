//! Reading the snapshots that a command names.

use std::fs::File;
use std::io;
use std::path::Path;

use cdl_eval::{Observation, Snapshot};
use cdl_runtime::live::{NamedFile, SourceError, Timing};

use crate::failure::{Failure, Result};
use crate::progress::Progress;
use crate::source_file::is_standard_input;

/// Gives `read` a snapshot's file, or standard input for `-`, to be read once.
pub(crate) fn open(path: &Path) -> io::Result<Snapshot<'static>> {
    Ok(if is_standard_input(path) {
        cdl_connect::snapshot(path, io::stdin())
    } else {
        cdl_connect::snapshot(path, File::open(path)?)
    })
}

/// Observes a snapshot, and again for as long as its writer adds to it.
pub(crate) fn observe(
    path: &Path,
    observe: impl Fn(Snapshot<'_>) -> Result<Observation, cdl_eval::Error>,
) -> Result<Result<Observation, cdl_eval::Error>> {
    let failed = |error: SourceError| Failure::Invalid(error.message().to_owned());
    let progress = progress(path);
    let file = NamedFile::new(path, Timing::default())
        .unmarked()
        .watched(progress.watcher());
    let mut read = file.open().map_err(failed)?;
    loop {
        let observed = observe(read.snapshot());
        if !read
            .must_start_again(observed.as_ref().map(|it| &it.counts))
            .map_err(failed)?
        {
            return Ok(observed);
        }
    }
}

pub(crate) fn progress(path: &Path) -> Progress {
    let metadata = path
        .metadata()
        .ok()
        .filter(|it| it.is_file() && !is_standard_input(path));
    Progress::reading(&name(path), metadata.map(|file| file.len()))
}

/// How messages call it.
pub(crate) fn name(path: &Path) -> String {
    if is_standard_input(path) {
        "<stdin>".to_owned()
    } else {
        path.display().to_string()
    }
}

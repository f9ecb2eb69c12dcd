//! The names of the files that lie beside a state.

use std::path::{Path, PathBuf};

/// What follows a state's name in the names of the files that belong to it.
pub(crate) const SIDE_FILES: [&str; 9] = [
    "-wal",
    "-shm",
    "-journal",
    "-lock",
    "-run",
    "-new",
    "-new-wal",
    "-new-shm",
    "-new-journal",
];

/// The state file and all that may lie beside it.
pub(crate) fn files_of(state: &Path) -> Vec<PathBuf> {
    let beside = SIDE_FILES.iter().map(|suffix| beside(state, suffix));
    beside.chain([state.to_owned()]).collect()
}

pub(crate) fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

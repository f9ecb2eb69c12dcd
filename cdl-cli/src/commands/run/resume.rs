//! Lets a command with several snapshots be run again, after a kill or with more at the end.
//! Applying the older ones a second time would undo the newer, and invent those changes.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use crate::source_file::is_standard_input;

/// The note that holds the mark of the last snapshot taken.
pub(super) const NOTE: &str = "run.snapshots";

/// For each snapshot, a mark that stands for it and all before it, as the files are now. A stream
/// has none, nor has anything after it.
pub(super) fn marks(snapshots: &[PathBuf]) -> Vec<Option<String>> {
    let mut hasher = Some(DefaultHasher::new());
    let mark = |path: &PathBuf| {
        hasher = hasher.take().and_then(|hasher| add_file(hasher, path));
        hasher
            .as_ref()
            .map(|hasher| format!("{:016x}", hasher.finish()))
    };
    snapshots.iter().map(mark).collect()
}

fn add_file(mut hasher: DefaultHasher, path: &Path) -> Option<DefaultHasher> {
    path.hash(&mut hasher);
    match fs::metadata(path) {
        _ if is_standard_input(path) => return None,
        Ok(file) if !file.is_file() => return None,
        Ok(file) => {
            (file.len(), file.modified().ok()?).hash(&mut hasher);
            // Unlike the time of modification, this cannot be set back.
            #[cfg(unix)]
            {
                use std::os::unix::fs::MetadataExt;
                (file.ino(), file.ctime(), file.ctime_nsec()).hash(&mut hasher);
            }
        }
        Err(_) => {}
    }
    Some(hasher)
}

/// How many snapshots come before the last one taken. That one is taken again, which gives nothing.
pub(super) fn superseded(marks: &[Option<String>], note: Option<String>) -> usize {
    marks
        .iter()
        .position(|mark| mark.is_some() && *mark == note)
        .unwrap_or(0)
}

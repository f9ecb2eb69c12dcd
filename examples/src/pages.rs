//! Finds the manual's pages, for this package's build script and for the tests of `cdl-cli`.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// `README.md` and every Markdown file under `docs`, in order, as paths from `root`.
pub(crate) fn all(root: &Path) -> io::Result<Vec<PathBuf>> {
    let mut pages = Vec::new();
    let mut pending = vec![PathBuf::from("README.md"), PathBuf::from("docs")];
    while let Some(path) = pending.pop() {
        let whole = root.join(&path);
        if whole.is_dir() {
            for entry in fs::read_dir(whole)? {
                pending.push(path.join(entry?.file_name()));
            }
        } else if whole.is_file() && path.extension().is_some_and(|ending| ending == "md") {
            pages.push(path);
        }
    }
    pages.sort();
    Ok(pages)
}

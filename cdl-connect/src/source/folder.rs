//! Where a capture's paths start, and may have to stay.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use crate::Options;

pub(super) struct Folder<'a> {
    path: &'a Path,
    is_confined: bool,
}

/// A file that a capture names.
#[derive(Clone)]
pub(super) struct LocalFile {
    pub(super) path: PathBuf,
    /// The folder that it must be in.
    confined_to: Option<PathBuf>,
}

impl<'a> Folder<'a> {
    pub(super) fn of(options: &'a Options) -> Self {
        Folder {
            path: &options.folder,
            is_confined: options.confine,
        }
    }

    /// This does not look at the disk, so a refusal tells nothing of what is outside.
    pub(super) fn file(&self, name: &str) -> io::Result<LocalFile> {
        let is_plain = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if self.is_confined && !Path::new(name).components().all(is_plain) {
            return Err(refusal(
                "this host allows only a relative path with no `..`",
            ));
        }
        Ok(LocalFile {
            path: self.path.join(name),
            confined_to: self.is_confined.then(|| Path::new(".").join(self.path)),
        })
    }

    /// The text of an `@FILE`.
    pub(super) fn read(&self, name: &str) -> io::Result<String> {
        let text = fs::read_to_string(self.file(name)?.resolve()?)?;
        Ok(text.trim_start_matches('\u{feff}').to_owned())
    }
}

impl LocalFile {
    /// The path to open now. Ask before each read, since a link may have taken the file's place.
    pub(super) fn resolve(&self) -> io::Result<PathBuf> {
        let Some(folder) = &self.confined_to else {
            return Ok(self.path.clone());
        };
        let real = fs::canonicalize(&self.path)?;
        match real.starts_with(fs::canonicalize(folder)?) && real.is_file() {
            true => Ok(real),
            false => Err(refusal(
                "this host allows only a regular file inside the capture's folder",
            )),
        }
    }
}

fn refusal(message: &str) -> io::Error {
    io::Error::new(io::ErrorKind::PermissionDenied, message)
}

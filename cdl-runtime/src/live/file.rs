//! `source file`: a file that something else keeps writing.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::PathBuf;
use std::time::SystemTime;

use cdl_eval::{Format, Snapshot};
use tokio::time::{sleep, timeout};

use super::poll::{Failure, Feed, Reading};
use super::settings::Settings;
use super::{Error, Options, Timing};

pub(super) struct FileFeed {
    pub(super) address: String,
    pub(super) path: PathBuf,
    timing: Timing,
}

impl FileFeed {
    pub(super) fn new(settings: &Settings, options: &Options) -> Result<Self, Error> {
        let path = &settings.require("path", "export.csv")?.value;
        let address = format!("the file {}", path.trim_start_matches("./"));
        Ok(FileFeed {
            address,
            path: options.folder.join(path),
            timing: options.timing,
        })
    }

    /// Opens the file, and waits until it is at rest: half of a CSV file reads as a whole one.
    async fn open(&self) -> io::Result<File> {
        let file = tokio::fs::File::open(&self.path).await?.into_std().await;
        let mut stamp = Stamp::of(&file)?;
        let mut age = stamp.modified.elapsed().unwrap_or_default();
        while age < self.timing.settle {
            sleep(self.timing.settle - age).await;
            let before = std::mem::replace(&mut stamp, Stamp::of(&file)?);
            if stamp == before {
                break;
            }
            age = Default::default();
        }
        Ok(file)
    }
}

impl Feed for FileFeed {
    type Reading = OpenFile;

    async fn read(&self, _: Option<&str>) -> Result<Option<OpenFile>, Failure> {
        let opened = timeout(self.timing.read_timeout, self.open())
            .await
            .unwrap_or_else(|_| Err(changing()));
        let file = opened.map_err(|error| {
            Error::unavailable(format!("cannot read {}: {error}", self.path.display()))
        })?;
        Ok(Some(OpenFile {
            file,
            format: Format::from_path(&self.path).unwrap_or_default(),
        }))
    }
}

pub(super) struct OpenFile {
    file: File,
    format: Format,
}

impl Reading for OpenFile {
    fn snapshot(&self) -> Snapshot<'_> {
        Snapshot::from_reader(SteadyReader {
            file: &self.file,
            stamp: None,
        })
        .format(self.format)
    }
}

#[derive(PartialEq, Clone, Copy)]
struct Stamp {
    length: u64,
    modified: SystemTime,
}

impl Stamp {
    fn of(file: &File) -> io::Result<Stamp> {
        let metadata = file.metadata()?;
        Ok(Stamp {
            length: metadata.len(),
            modified: metadata.modified()?,
        })
    }
}

/// Reads a file from its start, and fails at its end if it has changed meanwhile.
struct SteadyReader<'a> {
    file: &'a File,
    stamp: Option<Stamp>,
}

impl Read for SteadyReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.stamp.is_none() {
            self.stamp = Some(Stamp::of(self.file)?);
            self.file.rewind()?;
        }
        match self.file.read(buffer)? {
            0 if self.stamp != Some(Stamp::of(self.file)?) => Err(changing()),
            length => Ok(length),
        }
    }
}

fn changing() -> io::Error {
    io::Error::other("it is still being written")
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_file_that_changes_while_it_is_read_is_an_error() {
        let mut writer = tempfile::NamedTempFile::new().unwrap();
        writer.write_all(b"id\n1\n").unwrap();
        let file = writer.reopen().unwrap();
        let mut reader = SteadyReader {
            file: &file,
            stamp: None,
        };
        reader.read_exact(&mut [0; 2]).unwrap();
        writer.write_all(b"2\n").unwrap();
        assert_eq!(
            io::read_to_string(reader).unwrap_err().to_string(),
            "it is still being written"
        );
        assert_eq!(
            io::read_to_string(SteadyReader {
                file: &file,
                stamp: None
            })
            .unwrap(),
            "id\n1\n2\n"
        );
    }
}

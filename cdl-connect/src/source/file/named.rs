//! A file that is named as one snapshot.

use std::fmt;
use std::fs::File;
use std::hash::Hasher;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use cdl_eval::{Counts, Snapshot};
use twox_hash::XxHash3_64;

use super::SteadyFile;
use crate::format::Media;
use crate::seam::{Known, Reading, SnapshotSource, Task};
use crate::{Error, ErrorKind, Timing};

/// A file that is taken once, as a snapshot. `-` is standard input.
///
/// It is read at once. Where the result may come from a file that is unfinished, it waits for the
/// writer, and starts again if there was more.
#[derive(Clone)]
pub struct NamedFile {
    path: PathBuf,
    timing: Timing,
    is_marked: bool,
    watcher: Arc<dyn Fn(Activity) + Send + Sync>,
}

/// What a [`NamedFile`] is doing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Activity {
    /// It has read this many bytes.
    Read(u64),
    /// It waits for the file's writer.
    Waiting,
}

impl NamedFile {
    /// Nothing is opened yet.
    pub fn new(path: impl Into<PathBuf>, timing: Timing) -> Self {
        NamedFile {
            path: path.into(),
            timing,
            is_marked: true,
            watcher: Arc::new(drop),
        }
    }

    /// Tells `watcher` how the reading goes.
    #[must_use]
    pub fn watched(mut self, watcher: impl Fn(Activity) + Send + Sync + 'static) -> Self {
        self.watcher = Arc::new(watcher);
        self
    }

    /// Spares its reads the working out of a [mark](Reading::mark), where no state will keep one.
    #[must_use]
    pub fn unmarked(mut self) -> Self {
        self.is_marked = false;
        self
    }

    /// Whether it is standard input, a pipe or a device, which can be read only once.
    pub fn is_stream(&self) -> bool {
        self.is_standard_input()
            || self
                .path
                .metadata()
                .is_ok_and(|metadata| !metadata.is_file())
    }

    fn is_standard_input(&self) -> bool {
        self.path == Path::new("-")
    }

    /// A digest of its name, without its folder, and of its content, unless it is a stream or
    /// cannot be read. States store it.
    pub fn mark(&self) -> Option<u64> {
        let file = (!self.is_stream()).then(|| File::open(&self.path))?;
        self.new_mark().finish(file.ok()?).ok()
    }

    /// Opens it. For a pipe, that waits for a writer.
    pub fn open(&self) -> Result<Box<dyn Reading>, Error> {
        let open = || -> io::Result<Box<dyn Reading>> {
            let named = self.clone();
            Ok(if self.is_standard_input() {
                Box::new(Stream(named, Box::new(io::stdin())))
            } else if self.is_stream() {
                Box::new(Stream(named, Box::new(File::open(&self.path)?)))
            } else {
                let file = SteadyFile::new(File::open(&self.path)?, self.timing)?;
                Box::new(Regular {
                    marking: self.new_mark(),
                    mark: None,
                    named,
                    file,
                })
            })
        };
        open().map_err(|cause| self.failed(cause))
    }

    fn failed(&self, cause: io::Error) -> Error {
        let message = format!("cannot read {}: {cause}", self.path.display());
        Error::new(ErrorKind::NamedFile, message).caused_by(cause)
    }

    fn new_mark(&self) -> Marking {
        let mut hasher = XxHash3_64::new();
        hasher.write(self.path.file_name().unwrap_or_default().as_encoded_bytes());
        hasher.write(b"/");
        Marking(hasher)
    }

    fn snapshot<'a>(
        &'a self,
        reader: impl Read + Send + 'a,
        mut see: impl FnMut(&[u8]) + Send + 'a,
    ) -> Snapshot<'a> {
        let mut total = 0;
        let see = move |bytes: &[u8]| {
            see(bytes);
            total += bytes.len() as u64;
            (self.watcher)(Activity::Read(total));
        };
        Media::of(None, &self.path).snapshot(Watched { reader, see })
    }
}

impl SnapshotSource for NamedFile {
    fn address(&self) -> String {
        format!("the file {}", self.path.display())
    }

    fn interval(&self) -> Duration {
        Duration::MAX
    }

    fn read<'a>(&'a mut self, _: &'a Known) -> Task<'a, Option<Box<dyn Reading>>> {
        Box::pin(async { self.open().map(Some) })
    }

    fn path(&self) -> Option<&Path> {
        Some(&self.path)
    }
}

impl fmt::Debug for NamedFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("NamedFile").field(&self.path).finish()
    }
}

struct Stream(NamedFile, Box<dyn Read + Send>);

impl Reading for Stream {
    fn snapshot(&mut self) -> Snapshot<'_> {
        self.0.snapshot(&mut self.1, |_| {})
    }

    fn is_final(&self) -> bool {
        true
    }
}

struct Regular {
    named: NamedFile,
    file: SteadyFile,
    marking: Marking,
    mark: Option<u64>,
}

impl Regular {
    fn has_grown(&mut self, seen: Result<&Counts, &cdl_eval::Error>) -> io::Result<bool> {
        if seen.is_ok() && self.named.is_marked {
            self.mark = Some(self.marking.finish(self.file.rest())?);
        }
        if !self.file.has_changed()? && !may_be_unfinished(seen) {
            return Ok(false);
        }
        (self.named.watcher)(Activity::Waiting);
        self.file.wait_for_rest()
    }
}

impl Reading for Regular {
    fn snapshot(&mut self) -> Snapshot<'_> {
        self.marking = self.named.new_mark();
        let (Marking(hasher), is_marked) = (&mut self.marking, self.named.is_marked);
        self.named.snapshot(self.file.reader(), move |bytes| {
            if is_marked {
                hasher.write(bytes);
            }
        })
    }

    fn must_start_again(&mut self, seen: Result<&Counts, &cdl_eval::Error>) -> Result<bool, Error> {
        self.has_grown(seen)
            .map_err(|cause| self.named.failed(cause))
    }

    fn is_final(&self) -> bool {
        true
    }

    fn mark(&self) -> Option<u64> {
        self.mark
    }
}

fn may_be_unfinished(seen: Result<&Counts, &cdl_eval::Error>) -> bool {
    use cdl_eval::ErrorKind::*;
    match seen {
        Ok(counts) => counts.removed + counts.spared > 0,
        Err(error) => matches!(
            error.kind(),
            Unreadable | InvalidItems | Partial | CutRow | MassRemoval | VanishedField
        ),
    }
}

/// A mark that has seen the start of its file.
struct Marking(XxHash3_64);

impl Marking {
    fn finish(&mut self, reader: impl Read) -> io::Result<u64> {
        let see = |bytes: &[u8]| self.0.write(bytes);
        io::copy(&mut Watched { reader, see }, &mut io::sink())?;
        Ok(self.0.finish())
    }
}

struct Watched<R, F> {
    reader: R,
    see: F,
}

impl<R: Read, F: FnMut(&[u8])> Read for Watched<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader
            .read(buffer)
            .inspect(|&count| (self.see)(&buffer[..count]))
    }
}

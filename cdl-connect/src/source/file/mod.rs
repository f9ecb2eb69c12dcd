//! `source file`: a file that something else keeps writing. And files that are named one by one.

mod named;
mod steady;

use std::fs::File;
use std::io;
use std::path::Path;
use std::time::Duration;

use cdl_eval::{SettingInfo, Snapshot};
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};

pub use self::named::{Activity, NamedFile};
pub use self::steady::SteadyFile;
use super::folder::{Folder, LocalFile};
use crate::format::Media;
use crate::seam::{Connector, Known, POLL, Reading, SnapshotSource, Source, Task};
use crate::settings::duration;
use crate::{Error, Options, Settings, Timing};

const PATH: SettingInfo = SettingInfo::new("path", "FILE", "The file to read.");

pub(super) const CONNECTOR: Connector = Connector {
    kind: "file",
    settings: &[PATH, POLL],
    gives_updates: false,
    open,
    faults: |settings| settings.faults(&POLL, duration),
};

struct PolledFile {
    address: String,
    file: LocalFile,
    interval: Duration,
    timing: Timing,
}

fn open(settings: &Settings, options: &Options) -> Result<Source, Error> {
    let line = settings.require(&PATH)?;
    let path = &line.value;
    Ok(Source::Snapshots(Box::new(PolledFile {
        address: format!("the file {}", path.trim_start_matches("./")),
        file: line.read(|name| Folder::of(options).file(name))?,
        interval: settings.interval()?,
        timing: options.timing,
    })))
}

impl PolledFile {
    async fn open_at_rest(&self) -> io::Result<SteadyFile> {
        let file = self.file.clone();
        let opening = spawn_blocking(move || File::open(file.resolve()?));
        let file = timeout(self.timing.read_timeout, opening).await???;
        let mut file = SteadyFile::new(file, self.timing)?;
        while let Some(wait) = file.next_wait()? {
            sleep(wait).await;
        }
        Ok(file)
    }
}

impl SnapshotSource for PolledFile {
    fn address(&self) -> String {
        self.address.clone()
    }

    fn interval(&self) -> Duration {
        self.interval
    }

    fn read<'a>(&'a mut self, _: &'a Known) -> Task<'a, Option<Box<dyn Reading>>> {
        Box::pin(async {
            let file = self.open_at_rest().await.map_err(|cause| {
                Error::unavailable(format!("cannot read {}: {cause}", self.file.path.display()))
                    .caused_by(cause)
            })?;
            Ok(Some(
                Box::new(AtRest(file, Media::of(None, &self.file.path))) as _,
            ))
        })
    }

    fn path(&self) -> Option<&Path> {
        Some(&self.file.path)
    }
}

struct AtRest(SteadyFile, Media);

impl Reading for AtRest {
    fn snapshot(&mut self) -> Snapshot<'_> {
        self.1.snapshot(self.0.reader())
    }
}

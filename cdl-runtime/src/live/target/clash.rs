//! Sinks that would spoil each other, the state or an input.

use std::fs;
use std::path::{Path, PathBuf};

use cdl_eval::outbox::Sink;

use super::{Receiver, Target, is_stream, wrong};
use crate::Store;
use crate::live::SourceError;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

impl Target {
    /// Refuses a sink that is one of the `others` of its capture, or whose file belongs to the
    /// file of its `state` or is among the `inputs`.
    pub fn check(
        &self,
        others: &[Target],
        state: Option<&Path>,
        inputs: &[&Path],
    ) -> Result<(), SourceError> {
        if let Some(file) = self.file() {
            refuse_own_file(file, state, inputs)?;
        }
        match others.iter().find_map(|other| self.clash(other)) {
            Some(clash) => Err(wrong(clash)),
            None => Ok(()),
        }
    }

    /// Refuses a file that has the name of one that belongs to any of these states.
    #[cfg(feature = "config")]
    pub(crate) fn check_states(&self, states: &[PathBuf]) -> Result<(), SourceError> {
        let Some(file) = self.file() else {
            return Ok(());
        };
        // Names first, since there may be hundreds of states.
        let name = |path: &Path| {
            path.file_name()
                .unwrap_or_default()
                .as_encoded_bytes()
                .to_vec()
        };
        let own = name(&real_path(file));
        let mut alike = states.iter().filter(|state| own.starts_with(&name(state)));
        alike.try_for_each(|state| refuse_own_file(file, Some(state), &[]))
    }

    /// The state keeps one position for an address, so a second sink would get nothing. In one
    /// file, each would take the other's lines for its own.
    fn clash(&self, earlier: &Target) -> Option<String> {
        match (&earlier.receiver, &self.receiver) {
            (Receiver::Output, Receiver::Output) => Some("standard output is named twice".into()),
            (Receiver::Output, Receiver::File(file)) | (Receiver::File(file), Receiver::Output)
                if FileId::of(file) == FileId::of("/dev/stdout") =>
            {
                let file = file.display();
                Some(format!(
                    "standard output is named twice, as - and as {file}"
                ))
            }
            (Receiver::File(a), Receiver::File(b)) if FileId::of(a) == FileId::of(b) => {
                let (a, b) = (a.display(), b.display());
                Some(format!("one file is named twice, as {a} and as {b}"))
            }
            _ => match (self.address()?, &self.choice.name) {
                (address, _) if Some(&address) != earlier.address().as_ref() => None,
                (name, Some(_)) => Some(format!("the sink `{name}` is named twice")),
                (address, None) => Some(format!(
                    "{address} is named twice; a login or a query does not tell two sinks apart"
                )),
            },
        }
    }

    /// What the state will know it by, where that is plain before it is open.
    fn address(&self) -> Option<String> {
        self.choice.name.clone().or_else(|| match &self.receiver {
            Receiver::Output | Receiver::File(_) => None,
            Receiver::Command(sink) => Some(sink.address()),
            #[cfg(feature = "http")]
            Receiver::Http(sink) => Some(sink.address()),
            #[cfg(feature = "kafka")]
            Receiver::Kafka(sink) => Some(sink.address()),
            #[cfg(feature = "nats")]
            Receiver::Nats(sink) => Some(sink.address()),
        })
    }
}

fn refuse_own_file(to: &Path, state: Option<&Path>, inputs: &[&Path]) -> Result<(), SourceError> {
    // One terminal may well be both an input and a sink.
    if is_stream(to) {
        return Ok(());
    }
    let sink = FileId::of(to);
    let is_sink = |path: &Path| FileId::of(path) == sink;
    let owner = if inputs.iter().copied().chain(state).any(is_sink) {
        "this run reads"
    } else if (state.iter().flat_map(|it| Store::files(real_path(it)))).any(|file| is_sink(&file)) {
        "belongs to the state"
    } else {
        return Ok(());
    };
    let to = to.display();
    Err(wrong(format!("a sink cannot be {to}, which {owner}")))
}

/// The same for every name of a file, whether it exists or not. Finding it opens nothing, since
/// closing a state file would drop SQLite's locks.
#[derive(PartialEq)]
enum FileId {
    #[cfg(unix)]
    Inode(u64, u64),
    Path(PathBuf),
}

impl FileId {
    fn of(path: impl AsRef<Path>) -> FileId {
        #[cfg(unix)]
        if let Ok(metadata) = fs::metadata(&path) {
            use std::os::unix::fs::MetadataExt;
            return FileId::Inode(metadata.dev(), metadata.ino());
        }
        FileId::Path(real_path(path.as_ref()))
    }
}

/// Where the file is, or would be created.
fn real_path(path: &Path) -> PathBuf {
    let mut path = Path::new(".").join(path);
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else {
            break;
        };
        path.set_file_name(target);
    }
    let folder = path
        .parent()
        .and_then(|folder| fs::canonicalize(folder).ok());
    match (folder, path.file_name()) {
        (Some(folder), Some(name)) => folder.join(name),
        _ => path,
    }
}

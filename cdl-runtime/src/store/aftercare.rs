//! What a large commit leaves to do, done while its events are being delivered.

use std::thread::{self, JoinHandle};

use crate::file::Database;

/// With fewer items and events than this, a commit tidies up after itself.
pub(super) const LARGE_COMMIT: usize = 20_000;

#[derive(Debug, Default)]
pub(super) struct Aftercare {
    checkpoint: Option<JoinHandle<()>>,
}

impl Aftercare {
    /// Copies the write-ahead log into the file, and frees `spent`.
    ///
    /// The commit is durable already, and a later checkpoint makes up for one that fails.
    pub(super) fn start(&mut self, database: &Database, spent: impl Send + 'static) {
        self.wait();
        thread::spawn(|| drop(spent));
        self.checkpoint = database
            .reconnect()
            .ok()
            .map(|own| thread::spawn(move || drop(own.checkpoint())));
    }

    /// The write-ahead log can start again from its beginning only once this has returned.
    pub(super) fn wait(&mut self) {
        if let Some(checkpoint) = self.checkpoint.take() {
            checkpoint.join().ok();
        }
    }
}

impl Drop for Aftercare {
    fn drop(&mut self) {
        self.wait();
    }
}

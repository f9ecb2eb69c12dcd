//! `state` and `shards`: where the captures keep their states.

use std::fs;
use std::path::{Path, PathBuf};

use super::document::{Document, Entry, Text};
use super::{Config, Error, ErrorKind};
use crate::Location;
use crate::postgres::Database;

#[derive(Clone)]
pub(super) enum Keeper {
    Folder(PathBuf),
    /// With its URL as it was written.
    Database(Database, Text),
}

impl Keeper {
    pub(super) fn read(document: &Document, entry: &Entry) -> Result<Keeper, Error> {
        let written = entry.text()?;
        let state = document.expand(&written)?;
        if state.is_empty() {
            return Err(entry.wrong("expected a folder, or a postgres:// URL"));
        }
        if !Database::is_url(&state) {
            return Ok(Keeper::Folder(document.folder().join(state)));
        }
        match Database::new(&state) {
            Ok(database) => Ok(Keeper::Database(database, written)),
            Err(error) => Err(
                (document.error(ErrorKind::Value, &written.bytes, error.message()))
                    .with_hint(error.hint()),
            ),
        }
    }
}

impl Config {
    /// Where `state` has the capture `name` kept: in one place, or in one for each of its `shards`.
    /// Without `state` there is none, and the capture's state lies [beside it](super::state_beside).
    pub fn states_of(&self, name: &str) -> Vec<Location> {
        match &self.state {
            None => Vec::new(),
            Some(Keeper::Folder(folder)) => vec![folder.join(format!("{name}.db")).into()],
            Some(Keeper::Database(database, _)) => {
                let table = self.tables.iter().find(|it| it.name.text == name);
                let shards = database.shards(name, table.map_or(1, |it| it.shards));
                shards.into_iter().map(Location::from).collect()
            }
        }
    }

    /// The folder that `state` names, if it names one.
    pub fn state_folder(&self) -> Option<&Path> {
        match &self.state {
            Some(Keeper::Folder(folder)) => Some(folder),
            _ => None,
        }
    }

    /// Makes the [folder of the states](Self::state_folder), for its owner alone, unless it exists.
    pub fn create_state_folder(&self) -> Result<(), Error> {
        let Some(folder) = self.state_folder() else {
            return Ok(());
        };
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        (builder.recursive(true).create(folder))
            .map_err(|cause| Error::io(folder, "make this folder for the states", cause))
    }

    /// The URL that `state` gives, before any `$env.NAME` in it is replaced.
    pub(super) fn state_url(&self) -> Option<&str> {
        match &self.state {
            Some(Keeper::Database(_, url)) => Some(&url.text),
            _ => None,
        }
    }

    pub(super) fn check_shards(&self) -> Result<(), Error> {
        match self.tables.iter().find(|table| table.shards > 1) {
            Some(table) if self.state_url().is_none() => {
                let message = "only a database can keep the states of `shards`";
                Err((self
                    .document
                    .error(ErrorKind::Value, &table.name.bytes, message))
                .with_hint("set `state` to a postgres:// URL"))
            }
            _ => Ok(()),
        }
    }
}

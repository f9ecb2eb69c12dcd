//! The roster that a `cdl.toml` describes.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use cdl_connect::source::socket_address;

use super::{Broken, Capture, Fault, Roster};
use crate::config::{self, Config};
use crate::live::Shard;

impl Roster {
    /// Reads and compiles the captures of a `cdl.toml`, which blocks. A capture's
    /// [revision](Capture::revision) covers its own file and the `cdl.toml`.
    pub fn of(config: Config) -> Result<Roster, Fault> {
        let wrong_listen = |cause| {
            let message = format!("{}: wrong `listen`: {cause}", config.path().display());
            Fault::new("config.value", message)
        };
        let listen = config.listen()?.map(|it| socket_address(&it));
        let mut roster = Roster {
            listen: listen.transpose().map_err(wrong_listen)?,
            keep: config.keep(),
            ..Roster::default()
        };
        let config = Arc::new(config);
        for it in config.captures()? {
            let plan = match it.plan.clone() {
                Ok(plan) => plan,
                Err(error) => {
                    let name = Some(it.name).filter(|name| *name != it.file.to_string_lossy());
                    let (file, fault) = (it.file, error.into());
                    roster.broken.push(Broken::new(name, file, fault));
                    continue;
                }
            };
            let it = Arc::new(it);
            for state in &it.states {
                let mut digest = DefaultHasher::new();
                (config.text(), &it.text, &it.file, state.to_string()).hash(&mut digest);
                // Another capture may have made one of its variables a credential.
                (plan.env_names())
                    .for_each(|name| it.context.is_credential(name).hash(&mut digest));
                let (context, mut options) = (it.context.clone(), it.options.clone());
                options.shard =
                    (state.shard()).map(|index| Shard::new(index, it.states.len() as u32));
                let capture = Capture::new(&it.file, plan.clone(), context, options, state.clone());
                let (config, it) = (Arc::clone(&config), Arc::clone(&it));
                let capture = capture.sinks(move || Ok(config.sinks(&it)?));
                roster.captures.push(capture.revision(digest.finish()));
            }
        }
        Ok(roster)
    }
}

impl From<config::Error> for Fault {
    fn from(error: config::Error) -> Self {
        Fault::new(error.code(), error)
    }
}

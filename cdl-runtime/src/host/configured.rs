//! The roster that a `cdl.toml` describes.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use cdl_connect::source::socket_address;

use super::{Broken, Capture, Fault, Roster};
use crate::config::{self, Config};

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
            let mut digest = DefaultHasher::new();
            (config.text(), &it.text, &it.file, &it.state).hash(&mut digest);
            let (context, options) = (it.context.clone(), it.options.clone());
            let config = Arc::clone(&config);
            let capture = Capture::new(&it.file, plan, context, options, &it.state)
                .revision(digest.finish())
                .sinks(move || Ok(config.sinks(&it)?));
            roster.captures.push(capture);
        }
        Ok(roster)
    }
}

impl From<config::Error> for Fault {
    fn from(error: config::Error) -> Self {
        Fault::new(error.code(), error)
    }
}

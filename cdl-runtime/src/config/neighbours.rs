//! The captures of one `cdl.toml` share an environment, so none may read another's credentials.

use std::collections::BTreeSet;
use std::fs;

use cdl_connect::source::{credentials_of, supply_credentials};
use cdl_eval::Capture;

use super::captures::{options, parse};
use super::{Config, Deployment, Error, Overrides};

impl Config {
    /// The capture's own table, and `listen` if it is a webhook. It reads the other captures, for
    /// their [credentials](Overrides::credentials).
    pub fn overrides(&self, capture: &Capture) -> Result<Overrides, Error> {
        let mut overrides = self.own_overrides(capture)?;
        (overrides.credentials).extend(self.credentials_of_captures()?);
        Ok(overrides)
    }

    pub(super) fn share_credentials(&self, deployments: &mut [Deployment]) -> Result<(), Error> {
        let credentials = self.credentials_of_captures()?;
        for Deployment { plan, context, .. } in deployments {
            let read = plan.iter().flat_map(|plan| plan.env_names());
            let names = read.filter(|&name| credentials.contains(name));
            *context = supply_credentials(context.clone(), names, &*self.document.env);
        }
        Ok(())
    }

    /// A capture that cannot run counts too, as far as it can be read.
    fn credentials_of_captures(&self) -> Result<BTreeSet<String>, Error> {
        let mut names = BTreeSet::new();
        for file in self.files()? {
            let text = fs::read_to_string(&file).unwrap_or_default();
            let options = options(&file, Overrides::default());
            for capture in &parse(&file, &text).document.captures {
                let mut capture = Capture::clone(capture);
                let table = (self.tables.iter()).find(|it| it.name.text == capture.name.as_str());
                for (setting, value) in table.iter().flat_map(|it| &it.set) {
                    capture.set(setting, &value.text);
                }
                names.extend(credentials_of(&capture, &options, &*self.document.env));
            }
        }
        Ok(names)
    }
}

//! `source message`: each message is an update, and a bad one never stops the rest.

#[cfg(feature = "nats")]
mod jetstream;
mod lines;
mod waits;

use cdl_eval::{Secret, SettingInfo};

use self::lines::Lines;
use crate::seam::{Action, Connector, Source};
use crate::{Error, Options, Settings};

pub(super) const TOPIC: SettingInfo =
    SettingInfo::new("topic", "SUBJECT", "The NATS subject to read.");
pub(super) const BROKER: SettingInfo = SettingInfo::new(
    "broker",
    "URL|-",
    "The NATS server, or `-` for lines on standard input.",
)
.by_default("nats://127.0.0.1:4222")
.hiding(Secret::InUrl);

pub(super) const CONNECTOR: Connector = Connector {
    kind: "message",
    settings: &[TOPIC, BROKER],
    gives_updates: true,
    open: |settings, options| open(settings, &TOPIC, Action::Replace, options),
    faults,
};

fn is_pipe(settings: &Settings) -> bool {
    settings
        .get(&BROKER)
        .is_some_and(|broker| broker.value == "-")
}

pub(super) fn is_kafka(settings: &Settings) -> bool {
    let scheme = settings
        .get(&BROKER)
        .and_then(|it| it.value.split_once("://"));
    matches!(scheme, Some(("kafka" | "kafkas", _)))
}

/// Reads messages that each do `action`. `topic` is the setting that names their subject.
#[cfg_attr(not(feature = "nats"), expect(unused_variables))]
pub(super) fn open(
    settings: &Settings,
    topic: &SettingInfo,
    action: Action,
    options: &Options,
) -> Result<Source, Error> {
    if is_pipe(settings) && options.confine {
        return Err(settings.not_allowed("reads standard input"));
    }
    if is_pipe(settings) {
        return Ok(Source::Updates(Box::new(Lines::new(action, options)?)));
    }
    #[cfg(feature = "nats")]
    return Ok(Source::Updates(Box::new(jetstream::JetStream::new(
        settings.value(topic, jetstream::topic)?,
        settings.value(&BROKER, jetstream::broker)?,
        action,
        options,
    ))));
    #[cfg(not(feature = "nats"))]
    Err(settings.not_built())
}

pub(super) fn faults(settings: &Settings) -> Vec<Error> {
    match is_pipe(settings) {
        #[cfg(feature = "nats")]
        false => {
            let mut faults = settings.faults(&TOPIC, jetstream::topic);
            faults.extend(settings.faults(&BROKER, jetstream::broker));
            faults
        }
        _ => Vec::new(),
    }
}

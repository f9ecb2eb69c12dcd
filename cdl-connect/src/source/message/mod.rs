//! `source message`: each message is an update, and a bad one never stops the rest.

#[cfg(feature = "nats")]
mod jetstream;
#[cfg(feature = "kafka")]
mod kafka;
mod lines;
mod waits;

use cdl_eval::{Secret, SettingInfo};

use self::lines::Lines;
use crate::net::kafka::{self as address, Cluster};
use crate::seam::{Action, Connector, Source};
use crate::{Error, Options, Settings};

pub(super) const TOPIC: SettingInfo = SettingInfo::new(
    "topic",
    "NAME",
    "The NATS subject or the Kafka topic to read.",
);
pub(super) const BROKER: SettingInfo = SettingInfo::new(
    "broker",
    "URL|-",
    "The NATS server or the Kafka brokers, or `-` for lines on standard input.",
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
    let broker = settings.get(&BROKER);
    broker.is_some_and(|broker| address::has_scheme(&broker.value))
}

fn cluster(text: &str) -> Result<Cluster, String> {
    match Cluster::parse(text)? {
        (cluster, "") => Ok(cluster),
        _ => Err("a broker's URL has no path; the topic goes in `topic`".to_owned()),
    }
}

/// Reads messages that each do `action`. `topic` is the setting that names their subject.
#[cfg_attr(
    not(any(feature = "kafka", feature = "nats")),
    expect(unused_variables)
)]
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
    if is_kafka(settings) {
        #[cfg(feature = "kafka")]
        return Ok(Source::Updates(Box::new(kafka::Kafka::new(
            settings.value(topic, address::topic)?,
            settings.value(&BROKER, cluster)?,
            action,
            settings,
            options,
        ))));
        #[cfg(not(feature = "kafka"))]
        return Err(settings
            .wrong("reads Kafka, which is not in this build")
            .with_hint(crate::HOW_TO_GET_KAFKA));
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
        false if is_kafka(settings) => {
            let mut faults = settings.faults(&TOPIC, address::topic);
            faults.extend(settings.faults(&BROKER, cluster));
            faults
        }
        #[cfg(feature = "nats")]
        false => {
            let mut faults = settings.faults(&TOPIC, jetstream::topic);
            faults.extend(settings.faults(&BROKER, jetstream::broker));
            faults
        }
        _ => Vec::new(),
    }
}

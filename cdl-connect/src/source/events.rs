//! `source events`: CloudEvents, read as messages are.

use cdl_eval::{FROM_SETTING, SettingInfo};

use super::message::{self, BROKER, TOPIC};
use crate::Settings;
use crate::seam::{Action, Connector};

const SEQUENCE: SettingInfo = SettingInfo::new(
    "sequence",
    "NAME",
    "The sequence that holds the events. It is the subject or the topic, unless `topic` gives one.",
);

pub(super) const CONNECTOR: Connector = Connector {
    kind: "events",
    settings: &[FROM_SETTING, SEQUENCE, TOPIC, BROKER],
    gives_updates: true,
    open: |settings, options| {
        message::open(settings, subject(settings), Action::CloudEvent, options)
    },
    faults: message::faults,
};

fn subject(settings: &Settings) -> &'static SettingInfo {
    match (settings.get(&TOPIC), settings.get(&SEQUENCE)) {
        (None, Some(_)) => &SEQUENCE,
        _ => &TOPIC,
    }
}

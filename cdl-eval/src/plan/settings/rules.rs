//! The settings whose values are compiled with the capture.

use super::SettingInfo;

pub(in crate::plan) const IGNORE: SettingInfo = SettingInfo::new(
    "ignore",
    "`GUARD`",
    "An item for which this is true is not there.",
);
pub(in crate::plan) const VERSION: SettingInfo = SettingInfo::new(
    "version",
    "PATH",
    "The number or timestamp by which stale items are dropped.",
);
pub(in crate::plan) const DELETED_WHEN: SettingInfo = SettingInfo::new(
    "deleted_when",
    "`GUARD`",
    "An update for which this is true removes its item.",
)
.for_updates();

//! The settings that say what is kept of a source.

use cdl_syntax::ast;
use cdl_time::Duration;

use super::SettingInfo;
use crate::plan::segments::names;

pub(crate) const MAX_OMIT_SEGMENTS: usize = 64;

pub(super) const MISSING: SettingInfo = SettingInfo::new(
    "missing",
    "remove|keep|remove after DURATION",
    "What becomes of a known item that a snapshot lacks.",
)
.by_default("remove");

pub(super) const OMIT: SettingInfo = SettingInfo::new(
    "omit",
    "PATH, …",
    "The members that are dropped before anything is compared or stored.",
);

/// Each member of each changed item is held against them.
const MAX_OMITTED: usize = 1000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Missing {
    #[default]
    Remove,
    Keep,
    RemoveAfter(Duration),
}

impl Missing {
    pub(crate) fn wait(self) -> Option<Duration> {
        match self {
            Missing::RemoveAfter(wait) => Some(wait),
            _ => None,
        }
    }
}

pub(super) fn missing(text: &str) -> Result<Missing, String> {
    let missing = match text.split_whitespace().collect::<Vec<_>>()[..] {
        ["remove"] => Some(Missing::Remove),
        ["keep"] => Some(Missing::Keep),
        ["remove", "after", wait] => wait
            .parse()
            .ok()
            .filter(|&wait| wait > Duration::ZERO)
            .map(Missing::RemoveAfter),
        _ => None,
    };
    Ok(missing
        .ok_or("`remove`, `keep`, or `remove after` and a duration above zero, such as `2d`")?)
}

/// The paths, sorted.
pub(super) fn omit(text: &str) -> Result<Vec<Vec<String>>, String> {
    let takes = || {
        format!(
            "up to {MAX_OMITTED} paths with commas between them, such as `fetchedAt, owner.ssn, $.\"last-seen\"`"
        )
    };
    let (mut paths, mut start) = (Vec::new(), 0);
    let ends = text
        .match_indices(',')
        .map(|(end, _)| end)
        .chain([text.len()]);
    // A comma ends a path unless it is in a quoted name, before whose end nothing parses.
    for end in ends.take(MAX_OMITTED) {
        if let Ok(path) = text[start..end].trim().parse::<ast::Path>() {
            paths.push(names(&path.segments));
            start = end + 1;
        }
    }
    let fits = |path: &Vec<String>| (1..=MAX_OMIT_SEGMENTS).contains(&path.len());
    if start <= text.len() || !paths.iter().all(fits) {
        return Err(takes());
    }
    paths.sort_unstable();
    paths.dedup();
    Ok(paths)
}

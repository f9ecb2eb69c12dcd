//! The lines under `source` that say how to read and compare. A connector declares its own.

mod info;
mod keeping;
mod reading;
pub(super) mod rules;

use cdl_expr::nearest_name;
use cdl_syntax::{Diagnostic, Spanned, ast};
use foldhash::HashMap;

pub use info::{Secret, SettingInfo};
pub(crate) use keeping::{MAX_OMIT_SEGMENTS, Missing};
pub use reading::{MAX_BYTES, parse_size};
pub(crate) use reading::{OnDuplicate, Reading, ReadingSettings};

use crate::error::quote;

/// The words that CDL gives a meaning after `source`. Under any other, a host's own settings may
/// share a name with ours, so none is an error.
pub const SOURCE_KINDS: &[&str] = &[
    "file", "api", "webhook", "message", "events", "sql", "command",
];

/// The settings that a plan reads, whatever the source.
pub const SETTINGS: &[SettingInfo] = &{
    let mut all = [rules::IGNORE; reading::SETTINGS.len() + 3];
    let mut at = 0;
    while at < reading::SETTINGS.len() {
        all[at] = reading::SETTINGS[at].0;
        at += 1;
    }
    (all[at + 1], all[at + 2]) = (rules::VERSION, rules::DELETED_WHEN);
    all
};

pub(super) fn find<'a>(
    source: Option<&'a ast::Source>,
    setting: &SettingInfo,
) -> Option<&'a Spanned<String>> {
    let mut lines = source?.settings.iter();
    let line = lines.find(|line| line.name.as_str() == setting.name)?;
    Some(&line.text)
}

/// Adds to `faults`, which are those of our settings' values, what is wrong with the block itself.
pub(super) fn judge(source: &ast::Source, mut faults: Vec<Diagnostic>) -> Vec<Diagnostic> {
    faults.extend(repeats(source, SETTINGS));
    let kind = source.kind.as_str();
    if SOURCE_KINDS.contains(&kind) {
        return faults;
    }
    let passed_over = |fault: Diagnostic| {
        let warning = Diagnostic::warning(fault.code(), fault.span(), fault.message());
        warning.with_hint("CDL passes over this line; it may be meant for the host's own source")
    };
    let message = format!("no source kind is named {}", quote(kind));
    let unknown = Diagnostic::warning("capture.unknown_source", source.kind.span, message);
    let unknown = unknown.with_hint(suggest(kind, SOURCE_KINDS));
    faults
        .into_iter()
        .map(passed_over)
        .chain([unknown])
        .collect()
}

/// Finds the settings that are neither in [`SETTINGS`] nor among a connector's `own`, which are
/// warnings, and those of `own` that are repeated, which are errors.
///
/// ```
/// use cdl_eval::{SettingInfo, check_settings, parse_capture};
///
/// let capture = parse_capture("capture Mail\n  source imap\n    fodler INBOX\n    items data")?;
/// let own = [SettingInfo::new("folder", "NAME", "The folder to list.")];
/// let found = check_settings(capture.source().unwrap(), &own, false);
/// assert_eq!((found.len(), found[0].hint()), (1, Some("did you mean `folder`?")));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn check_settings(
    source: &ast::Source,
    own: &[SettingInfo],
    gives_updates: bool,
) -> Vec<Diagnostic> {
    let ours = SETTINGS
        .iter()
        .filter(|it| gives_updates || !it.is_for_updates);
    let known: Vec<&str> = ours.chain(own).map(|setting| setting.name).collect();
    let names = source.settings.iter().map(|line| &line.name);
    let unknown = names.filter(|name| !known.contains(&name.as_str()));
    let warn = |name: &ast::Name| {
        let (kind, shown) = (quote(source.kind.as_str()), quote(name.as_str()));
        let message = format!("a source of kind {kind} has no setting {shown}");
        Diagnostic::warning("capture.unknown_setting", name.span, message)
            .with_hint(suggest(name.as_str(), &known))
    };
    unknown.map(warn).chain(repeats(source, own)).collect()
}

fn repeats(source: &ast::Source, declared: &[SettingInfo]) -> Vec<Diagnostic> {
    let is_single = |name| declared.iter().any(|it| it.name == name && !it.may_repeat);
    let (mut first_uses, mut errors) = (HashMap::default(), Vec::new());
    for line in source
        .settings
        .iter()
        .filter(|it| is_single(it.name.as_str()))
    {
        let (name, span) = (line.name.as_str(), line.name.span);
        if let Some(&first) = first_uses.get(name) {
            let message = format!("{} is set twice", quote(name));
            let error = Diagnostic::error("capture.repeated_setting", span, message);
            let error = error.with_related(first, "first set here");
            errors.push(error.with_hint("remove one of the two"));
        }
        first_uses.entry(name).or_insert(span);
    }
    errors
}

fn suggest(name: &str, known: &[&str]) -> String {
    match nearest_name(name, known.iter().copied()) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => format!("the choices are {}", known.join(", ")),
    }
}

//! Keeping credentials out of quoted source, since diagnostics end up in logs.
//!
//! This goes by the look of a line, because the line may be one that does not parse.

use std::ops::Range;

use cdl_connect::source::CONNECTORS;
use cdl_eval::{SETTINGS, Secret, SettingInfo};
use cdl_expr::nearest_name;

/// The words that may follow a `source` block.
const DIRECTIVES: [&str; 6] = ["capture", "key", "map", "append", "children", "nested"];

/// A capture file with a `*` for each byte that may be part of a credential.
pub(super) fn hide(text: &str) -> String {
    let mut hidden = String::with_capacity(text.len());
    // The depth of the `source` line, for as long as its settings last.
    let mut source: Option<usize> = None;
    for line in text.split_inclusive('\n') {
        let content = line.trim_end();
        let (word, value) = split_word(content).unwrap_or((content.trim_start(), ""));
        let is_assignment = value.starts_with('=');
        if word == "source" && !is_assignment {
            source = Some(depth(content));
            hidden += &hide_in_line(content, false);
        } else {
            source.take_if(|source| {
                depth(content) <= *source && nearest_name(word, DIRECTIVES).is_some()
            });
            if is_assignment && source.is_none() {
                hidden += content;
            } else {
                hidden += &hide_in_line(content, source.is_some());
            }
        }
        hidden += &line[content.len()..];
    }
    hidden
}

/// An argument of the command, without the login and the query of any URL in it.
pub(crate) fn hide_in_argument(argument: &str) -> String {
    match argument.contains("://") {
        true => hide_in_line(argument, false),
        false => argument.to_owned(),
    }
}

fn depth(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn hide_in_line(line: &str, is_setting: bool) -> String {
    let mut hidden = line.to_owned();
    for secret in setting_secret(line, is_setting)
        .into_iter()
        .chain(url_secrets(line))
    {
        let text = &line[secret.clone()];
        if !is_variable(text) {
            hidden.replace_range(secret, &"*".repeat(text.len()));
        }
    }
    hidden
}

fn is_variable(text: &str) -> bool {
    text.strip_prefix("$env.")
        .is_some_and(|name| name.chars().all(|c| c.is_alphanumeric() || c == '_'))
}

fn declared() -> impl Iterator<Item = &'static SettingInfo> {
    SETTINGS
        .iter()
        .chain(CONNECTORS.iter().flat_map(|it| it.settings))
}

/// The names of the settings that have such a secret, under any kind of source.
fn hiding(secret: Secret) -> impl Iterator<Item = &'static str> {
    declared()
        .filter(move |it| it.secret == secret)
        .map(|it| it.name)
}

/// What a setting declares as secret, even where its name is misspelt or out of place; and all
/// that follows the name of an unknown setting, which may be meant as any.
fn setting_secret(line: &str, is_setting: bool) -> Option<Range<usize>> {
    let is_mark = |c: char| !c.is_alphanumeric() && c != '_';
    let (name, value) = line.trim_start_matches(is_mark).split_once(is_mark)?;
    let value = value.trim_start_matches([' ', '\t', ':', '=']);
    let first_word = line.split_whitespace().next()?;
    let is_known = declared().any(|setting| setting.name == first_word);
    let names = hiding(Secret::Whole).chain(hiding(Secret::AfterFirstWord));
    let secret = match nearest_name(name, names) {
        _ if is_setting && !is_known => value,
        Some(meant) if hiding(Secret::Whole).any(|name| name == meant) => value,
        Some(_) => split_word(value).map_or(value, |(_, rest)| rest),
        None => return None,
    };
    Some(line.len() - secret.len()..line.len())
}

fn split_word(text: &str) -> Option<(&str, &str)> {
    let (word, rest) = text.trim_start().split_once(char::is_whitespace)?;
    Some((word, rest.trim_start()))
}

/// The user, password and query of a line's URL, which may lack its scheme, or `route`.
fn url_secrets(line: &str) -> impl Iterator<Item = Range<usize>> {
    let route = split_word(line)
        .filter(|&(name, _)| hiding(Secret::InUrl).any(|it| it == name))
        .map(|(_, route)| line.len() - route.len());
    let start = line
        .find("://")
        .map(|at| at + "://".len())
        .or(route)
        .unwrap_or(line.len());
    let url = line[start..]
        .split(char::is_whitespace)
        .next()
        .unwrap_or_default();
    let user = url.rfind('@').map(|at| start..start + at);
    let query = url.find('?').map(|at| start + at + 1..start + url.len());
    user.into_iter().chain(query)
}

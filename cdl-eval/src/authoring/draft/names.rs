//! Names for a capture, its events and their properties, and the spelling of paths.

use std::path::Path;

use cdl_syntax::ast;

/// What envelopes call their list, whatever is in it.
pub(super) const LIST_WORDS: &str = "items data results result records rows entries value values \
    list hits docs content elements objects edges nodes";
/// What formats call the object that holds an item's own fields.
pub(super) const WRAPPER_WORDS: &str = "node properties attributes fields _source data doc record \
    resource item";
/// Words in a file's name that say when or how it was made, and not what it holds.
const OCCASION_WORDS: &str = "old new before after first second today yesterday latest current \
    previous next snapshot snapshots sample export dump copy final monday tuesday wednesday \
    thursday friday saturday sunday day week v t z tmp temp downloads desktop documents dev fd stdin";
/// Words that mean something else where a bare path may stand.
const KEYWORDS: &str = "added removed becomes true false null and or from to identified by";

/// Whether `word` is one of `words`, which spaces separate.
pub(super) fn is_among(word: &str, words: &str) -> bool {
    words
        .split(' ')
        .any(|known| known.eq_ignore_ascii_case(word))
}

/// The words of `orderID`, `order_id` or `Order ID`, in lower case.
pub(super) fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut last) = (String::new(), ' ');
    for character in name.chars() {
        if character.is_uppercase() && last.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if character.is_alphanumeric() {
            character
        } else {
            ' '
        });
        last = character;
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

fn capitalized(word: &str) -> String {
    let mut characters = word.chars();
    let first = characters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(characters).collect()
}

fn needs_quotes(name: &str) -> bool {
    rooted(&[name]).ends_with(['"', '\''])
}

/// The words as a name that an event can start with, if they make one.
fn type_name(words: &[String]) -> Option<String> {
    let name: String = words.iter().map(|word| capitalized(word)).collect();
    let is_usable = name.starts_with(|first: char| first.is_ascii_uppercase());
    (is_usable && name.len() <= 64 && !needs_quotes(&name)).then_some(name)
}

/// The first that says what the items are: their place in the envelope, the file, or its folder.
pub(super) fn capture(items: &[String], file: Option<&Path>) -> String {
    // A compressed file has a second extension.
    let stem = match file.and_then(Path::file_stem).map(Path::new) {
        Some(inner) if crate::Format::from_path(inner).is_some() => inner.file_stem(),
        stem => stem.map(Path::as_os_str),
    };
    let folder = file.and_then(Path::parent).and_then(Path::file_name);
    let of_file = [stem, folder].into_iter().flatten().filter_map(|name| {
        let mut words = words(name.to_str()?);
        words.retain(|word| {
            let letters = word.trim_end_matches(char::is_numeric);
            word.starts_with(char::is_alphabetic) && !is_among(letters, OCCASION_WORDS)
        });
        Some(words)
    });
    let names = items.iter().rev().map(|name| words(name)).chain(of_file);
    names
        .filter_map(|words| type_name(&words))
        .find(|name| name.len() > 1 && !is_among(name, LIST_WORDS))
        .unwrap_or_else(|| "Items".to_owned())
}

/// What to call one of the things in a list with this name.
pub(super) fn singular(name: &str) -> String {
    let ends = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    match name.strip_suffix('s') {
        _ if ends(&["sses", "xes", "ches", "shes", "tuses"]) => name[..name.len() - 2].to_owned(),
        _ if ends(&["ies"]) && !ends(&["ovies", "ookies", "eries"]) => {
            format!("{}y", &name[..name.len() - 3])
        }
        Some(stem) if !ends(&["ss", "us", "is", "eries"]) => stem.to_owned(),
        _ => format!("{name}Item"),
    }
}

/// What a field adds to the names of the events about it.
pub(super) fn part(field: &str) -> String {
    type_name(&words(field)).unwrap_or_else(|| "Part".to_owned())
}

/// An event's property for a path: a name such as `unit_price` itself, or else in camel case.
pub(super) fn property(path: &[String]) -> String {
    let name = match path {
        [name] if name.starts_with(char::is_lowercase) && !needs_quotes(name) => name.clone(),
        _ => {
            let words = words(&path.join(" ")).into_iter();
            words
                .reduce(|name, word| name + &capitalized(&word))
                .unwrap_or_default()
        }
    };
    match name {
        name if !needs_quotes(&name) && !is_among(&name, "true false null") => name,
        name => Some(format!("field{}", capitalized(&name)))
            .filter(|name| !needs_quotes(name))
            .unwrap_or_else(|| "field".to_owned()),
    }
}

/// `$.a."b c"`
pub(super) fn rooted(path: &[impl AsRef<str>]) -> String {
    ast::Path::from_fields(path.iter().map(AsRef::as_ref)).to_string()
}

/// Like [`rooted`], but without `$.` where that means the same.
pub(super) fn bare(path: &[String]) -> String {
    let rooted = path.first().is_none_or(|first| is_among(first, KEYWORDS));
    let mut path = ast::Path::from_fields(path);
    path.rooted = rooted;
    path.to_string()
}

/// The parts of a key.
pub(super) fn list(paths: &[Vec<String>]) -> String {
    let parts: Vec<_> = paths.iter().map(|path| bare(path)).collect();
    parts.join(", ")
}

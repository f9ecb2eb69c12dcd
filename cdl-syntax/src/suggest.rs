//! Guessing what a misspelt word meant.

/// The candidate that `word` is most likely a misspelling of, if any is close enough.
///
/// ```
/// assert_eq!(cdl_syntax::nearest("apend", ["map", "append"]), Some("append"));
/// assert_eq!(cdl_syntax::nearest("emit", ["map", "append"]), None);
/// ```
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let length = word.chars().count();
    // Comparing takes quadratic time, and nobody types a longer name.
    if length > 100 {
        return None;
    }
    let allowed = (length / 3).max(1);
    candidates
        .into_iter()
        .filter(|candidate| candidate.chars().count().abs_diff(length) <= allowed)
        .map(|candidate| {
            (
                strsim::osa_distance(&word, &candidate.to_lowercase()),
                candidate,
            )
        })
        .filter(|&(distance, _)| distance <= allowed)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}

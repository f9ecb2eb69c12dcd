//! Unicode simple case folding, as the `i` flag applies it.
//!
//! The tables do not follow the compiler's or `regex-syntax`'s Unicode version, so a pattern keeps
//! its meaning when those change.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};

/// The version of Unicode that defines the folding.
pub const UNICODE_VERSION: (u8, u8, u8) = (17, 0, 0);

const _: () = assert!(matches!(unicode_case_mapping::UNICODE_VERSION, (16, 0, 0)));

/// No later character folds.
const LAST_FOLDED: char = '\u{1E921}';

/// Every ordered pair of distinct characters that fold to the same one, sorted.
static PAIRS: LazyLock<Vec<(char, char)>> = LazyLock::new(|| {
    let mut classes = BTreeMap::new();
    for c in ('\0'..=LAST_FOLDED).filter(|&c| simple(c) != c) {
        classes
            .entry(simple(c))
            .or_insert_with_key(|&folded| vec![folded])
            .push(c);
    }
    let mut pairs = Vec::new();
    for class in classes.values() {
        for &c in class {
            pairs.extend(
                class
                    .iter()
                    .filter(|&&other| other != c)
                    .map(|&other| (c, other)),
            );
        }
    }
    pairs.sort_unstable();
    pairs
});

/// The simple case folding of `c` (statuses C and S), which is `c` itself if it has none.
///
/// ```
/// use cdl_regex::fold;
///
/// assert_eq!(fold::simple('\u{212A}'), 'k');
/// assert_eq!(fold::simple('ß'), 'ß');
/// ```
pub fn simple(c: char) -> char {
    let folded = match c {
        // The 28 foldings that Unicode 17 adds to Unicode 16.
        '\u{A7CE}' | '\u{A7D2}' | '\u{A7D4}' => Some(u32::from(c) + 1),
        '\u{16EA0}'..='\u{16EB8}' => Some(u32::from(c) - 0x16EA0 + 0x16EBB),
        _ => unicode_case_mapping::case_folded(c).map(u32::from),
    };
    folded.and_then(char::from_u32).unwrap_or(c)
}

/// The other characters that fold as `c` does, in ascending order.
///
/// ```
/// assert!(cdl_regex::fold::equivalents('k').eq(['K', '\u{212A}']));
/// ```
pub fn equivalents(c: char) -> impl Iterator<Item = char> {
    equivalents_outside(ClassUnicodeRange::new(c, c))
}

/// Adds to `class` every character that folds as one of its members does.
pub(crate) fn close(class: &mut ClassUnicode) {
    let added = class.iter().flat_map(|&range| equivalents_outside(range));
    class.union(&ClassUnicode::new(
        added.map(|c| ClassUnicodeRange::new(c, c)),
    ));
}

/// Walks the table and not the range, so a huge range costs no more than the table's length.
fn equivalents_outside(range: ClassUnicodeRange) -> impl Iterator<Item = char> {
    let range = range.start()..=range.end();
    let first = PAIRS.partition_point(|(c, _)| c < range.start());
    let end = PAIRS.partition_point(|(c, _)| c <= range.end());
    PAIRS[first..end]
        .iter()
        .map(|&(_, other)| other)
        .filter(move |other| !range.contains(other))
}

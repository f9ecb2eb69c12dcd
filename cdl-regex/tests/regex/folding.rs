use std::collections::HashMap;

use cdl_regex::fold;

use crate::{outside, regex};

#[test]
#[ignore = "reads outside data"]
fn every_scalar_folds_as_unicode_17_says() {
    let scalar = |hex| char::from_u32(u32::from_str_radix(hex, 16).unwrap()).unwrap();
    let table = outside::read("unicode/CaseFolding-17.0.0.txt");
    let mut folded = HashMap::new();
    let mut classes = HashMap::new();
    for line in table.lines().filter(|line| !line.starts_with('#')) {
        if let [from, "C" | "S", to, ..] = line.split("; ").collect::<Vec<_>>()[..] {
            folded.insert(scalar(from), scalar(to));
            classes
                .entry(scalar(to))
                .or_insert_with(|| vec![scalar(to)])
                .push(scalar(from));
        }
    }
    assert_eq!(folded.len(), 1512);

    for c in '\0'..=char::MAX {
        let target = folded.get(&c).copied().unwrap_or(c);
        assert_eq!(fold::simple(c), target, "{c:?}");
        let mut others = classes.get(&target).cloned().unwrap_or_default();
        others.retain(|&other| other != c);
        others.sort_unstable();
        assert!(fold::equivalents(c).eq(others), "{c:?}");
    }
    for (from, to) in folded {
        assert!(
            regex(&format!("(?i)^{from}{to}$")).is_match(&format!("{to}{from}")),
            "{from:?}"
        );
    }
}

#[test]
fn folding_covers_whole_equivalence_classes() {
    for pattern in [
        "(?i)k",
        "(?i)K",
        r"(?i)\x{212A}",
        "(?i)[j-l]",
        r"(?i)[\x{2129}-\x{212B}]",
    ] {
        assert_eq!(
            regex(pattern).extract_all("kK\u{212A}x").count(),
            3,
            "{pattern}"
        );
    }
}

#[test]
fn a_class_is_folded_before_it_is_negated() {
    assert_eq!(
        regex("(?i)[^r-t]+").extract("sS\u{17F}uU\u{17F}"),
        Some("uU")
    );
}

#[test]
fn shorthands_never_fold() {
    assert!(!regex(r"(?i)\w|[\w]").is_match("\u{212A}\u{17F}"));
    assert!(!regex(r"(?i)\W|[\W]|[^\w]").is_match("kKsS"));
}

#[test]
fn letters_new_in_unicode_17_fold() {
    assert_eq!(fold::UNICODE_VERSION, (17, 0, 0));
    assert!(regex(r"(?i)^\x{A7D4}\x{16ED3}$").is_match("\u{A7D5}\u{16EB8}"));
}

#[test]
fn a_huge_range_folds() {
    let regex = regex(r"(?i)[\x{100}-\x{10FFFF}]");
    assert_eq!(
        regex.extract_all("aks\u{B5}").collect::<Vec<_>>(),
        ["k", "s", "\u{B5}"]
    );
}

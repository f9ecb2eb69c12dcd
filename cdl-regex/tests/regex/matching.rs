use cdl_regex::Regex;

use crate::{backtrack, regex};

#[track_caller]
fn assert_all(pattern: &str, text: &str, expected: &[&str]) {
    let regex = regex(pattern);
    assert_eq!(regex.extract_all(text).collect::<Vec<_>>(), expected);
    backtrack::assert_agrees(&regex, text);
}

#[test]
fn the_earlier_alternative_and_the_quantifier_decide() {
    assert_all("go|gone", "gone", &["go"]);
    assert_all("<.+>", "<a><b>", &["<a><b>"]);
    assert_all("<.+?>", "<a><b>", &["<a>", "<b>"]);
    assert_all("x{2,3}?", "xxxxx", &["xx", "xx"]);
    assert_all(r"\w*a|\w*b", "ab", &["a", "b"]);
}

#[test]
fn an_empty_match_counts_after_any_other_and_once_at_the_end() {
    assert_all(r"\d*", "12€3", &["12", "", "3", ""]);
    assert_all("", "é€", &["", "", ""]);
    assert_all("", "", &[""]);
}

#[test]
fn group_one_is_selected_whenever_the_pattern_has_it() {
    assert_all("(x)(y)", "xy", &["x"]);
    assert_all("(x)?y", "y", &[""]);
    assert_all("(x){0}(y)", "y", &[""]);
    assert_all("(?:x)(?i:y)", "xY", &["xY"]);
    assert_all("(x|y)+", "xy", &["y"]);
}

#[test]
fn a_loop_takes_no_empty_last_turn() {
    assert_all("(x*)+", "xx", &["xx", ""]);
    assert_all("(x*?)*y", "xxy", &["xx"]);
    assert_all(r"((?:x|[^\d\D])*?)*y", "xxy", &["xx"]);
}

#[test]
fn flags_hold_to_the_end_of_their_group() {
    assert_all("x(?i)y|z", "XY xY Z", &["xY", "Z"]);
    assert_all("(?:(?i)x)y", "Xy XY", &["Xy"]);
    assert_all("(?is)x(?-i:y.)", "XY\nXy\n", &["Xy\n"]);
    assert_all(r"(?m)^.$", "a\nb\r\nc", &["a", "c"]);
    assert_all(r"(?m)\A.|.\z", "a\nb\nc", &["a", "c"]);
}

#[test]
fn no_match_splits_a_scalar_value() {
    assert_all(r"\B", "x€x", &[]);
    assert_all(r"\B|x€x", "x€x", &["x€x"]);
    assert_all(r"(\B)|(€)", "x€x", &[""]);
    assert_all(r"()\B|y", "x€y", &[""]);
}

#[test]
fn a_negated_class_may_border_the_surrogates() {
    assert_all(r"[^\x{D7FF}\x{E000}]", "\u{D7FF}x\u{E000}", &["x"]);
    assert_all(r"[^\x{0}-\x{D7FF}]", "\u{D7FF}\u{E000}", &["\u{E000}"]);
    assert_all(r"[^\x{E000}-\x{10FFFF}]", "\u{D7FF}\u{E000}", &["\u{D7FF}"]);
}

#[test]
fn groups_have_positions() {
    let regex = regex("(é)(x)?(y)");
    let groups = regex.captures("€éy").unwrap();
    let ranges: Vec<_> = groups.iter().map(|group| Some(group?.range())).collect();
    assert_eq!(ranges, [Some(3..6), Some(3..5), None, Some(5..6)]);
    assert_eq!((groups.get(4), groups.get(usize::MAX)), (None, None));
    assert_eq!(regex.captures_iter("éyéxy").count(), 2);
}

#[test]
fn threads_share_one_regex() {
    fn assert_send_and_sync<T: Send + Sync>() {}
    assert_send_and_sync::<Regex>();

    let (regex, text) = (regex("x*y|x"), "x".repeat(1000));
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(regex.extract_all(&text).count(), 1000));
        }
    });
}

#[test]
fn a_literal_that_is_built_in_code_prints_as_itself() {
    use cdl_regex::ast::{Atom, Class, ClassItem, ClassItemKind, Literal, Spelling};

    for spelling in [Spelling::Plain, Spelling::Escaped, Spelling::Hex] {
        for value in '\0'..='é' {
            let literal = Literal::new(value, spelling);
            let class = Class::new(
                vec![ClassItem::new(ClassItemKind::Literal(literal)); 3],
                false,
            );
            for atom in [Atom::Literal(literal), Atom::Class(class)] {
                let regex = cdl_regex::Regex::new(&format!("^{atom}$")).unwrap();
                assert!(
                    regex.is_match(&value.to_string()) && !regex.is_match("€"),
                    "{atom}"
                );
            }
        }
    }
}

#[test]
fn a_tree_with_no_branch_or_an_empty_class_prints_as_what_it_means() {
    use cdl_regex::ast::{Atom, Branch, Class, Item, Pattern};

    let class = |negated| {
        let item = Item::new(Atom::Class(Class::new(Vec::new(), negated)), None);
        Pattern::new(vec![Branch::new(vec![item])])
    };
    for (tree, matches) in [
        (Pattern::new(Vec::new()), false),
        (class(false), false),
        (class(true), true),
    ] {
        let regex = cdl_regex::Regex::new(&tree.to_string()).unwrap();
        assert_eq!(regex.is_match("a"), matches, "{tree}");
    }
}

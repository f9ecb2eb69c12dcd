//! Trees that are built or changed in code.

use std::fmt::Display;
use std::str::FromStr;
use std::sync::Arc;

use cdl_expr::ast::{Expr, ExprKind, FilterCall, Literal, MapEntry, Part, PartKind, Step};
use cdl_expr::visit::{self, Visit};
use cdl_expr::visit_mut::{self, VisitMut};
use cdl_expr::{Dialect, Escape, Expression, Interpolation, Map, Parser, Root, Template, Value};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

#[test]
fn any_tree_is_refused_or_reads_back_as_itself() {
    const CASES: usize = 4000;
    let mut runner = TestRunner::new(crate::seeded(0));
    let mut taken = [0; 2];
    for _ in 0..CASES {
        let bytes = proptest::collection::vec(any::<u8>(), 0..80).new_tree(&mut runner);
        let outcome = crate::arbitrary::assert_no_other_program(&bytes.unwrap().current());
        taken = [0, 1].map(|at| taken[at] + usize::from(outcome[at]));
    }
    let is_mixed = |count: &usize| (CASES / 10..CASES * 9 / 10).contains(count);
    assert!(taken.iter().all(is_mixed), "{taken:?}");
}

#[test]
fn a_flaw_is_shown_in_its_place() {
    let odd = ExprKind::Binding(Root::Name("b or true".into()));
    let tree = ExprKind::And(vec!["a".parse().unwrap(), odd.into()]).into();
    let error = Expression::from_ast(&tree).unwrap_err();
    assert_eq!(tree.to_string(), "a and <invalid>");
    assert_eq!(&error.location().text()[error.span().range()], "<invalid>");
    assert_eq!(error.message(), "this binding's name is not a name");
}

#[test]
fn a_tree_has_the_parsers_depth_limit() {
    let nested = |depth| {
        let leaf: Expr = "a".parse().unwrap();
        (0..depth).fold(leaf, |inner, _| ExprKind::Not(Arc::new(inner)).into())
    };
    assert!(Expression::from_ast(&nested(128)).is_ok());
    for depth in [129, 100_000] {
        let tree = nested(depth);
        assert_eq!(
            Expression::from_ast(&tree).unwrap_err().code(),
            "deployment.limit"
        );
        // Dropping it would recurse.
        std::mem::forget(tree);
    }
}

#[test]
fn each_part_parses_from_what_it_prints() {
    fn check<T: FromStr<Err = cdl_expr::Error> + Display>(good: &[&str], bad: &[&str]) {
        for text in good {
            assert_eq!(text.parse::<T>().unwrap().to_string(), *text);
        }
        assert!(bad.iter().all(|text| text.parse::<T>().is_err()), "{bad:?}");
    }
    check::<Expr>(&["a + 1", "$.'a b' | upper", "@if"], &["", "a +"]);
    check::<Literal>(&["1.50", "'a'", "1h"], &["-1", "a"]);
    check::<Root>(&["a", "$previous"], &["a.b", "null"]);
    check::<Step>(&[".a", "[0]"], &["a", ".a.b", "", "é"]);
    check::<MapEntry>(&["'a b': 1"], &["a: 1, b: 2"]);
    check::<FilterCall>(&[" | slice(1, 2)"], &["a | b"]);
    check::<Part>(&["a{", "{{#if a}}b{{/if}}"], &["", "a{{ b }}"]);
    assert_eq!(
        "trim".parse().ok(),
        Some(FilterCall::new("trim", Vec::new()))
    );
}

#[test]
fn the_visitors_reach_every_name_in_the_order_of_the_text() {
    struct Names(String);
    impl Visit<'_> for Names {
        fn visit_root(&mut self, root: &Root) {
            self.0 += root.as_str();
        }
    }
    struct Shout;
    impl VisitMut for Shout {
        fn visit_root(&mut self, root: &mut Root) {
            *root = Root::Name(root.as_str().to_uppercase().into());
        }
    }
    let text = "{{#each [a, {x: b}] as x}}{{ c[d].x | f(e) }}{{/each}}\
        {{#if -f + g < h and not i or j}}{{ k if l else m }}{{else}}{{ n }}{{/if}}";
    let old = Template::parse(text).unwrap();
    let new = old.edited(|parts| visit_mut::walk_parts(&mut Shout, parts));
    for (template, expected) in [(&old, "abcdefghijklmn"), (&new.unwrap(), "ABCDEFGHIJKLMN")] {
        let mut names = Names(String::new());
        visit::walk_parts(&mut names, template.ast());
        assert_eq!(names.0, expected);
    }
}

#[test]
fn an_edited_template_prints_and_fails_as_its_new_text_under_its_old_name() {
    let parser = Parser::new().dialect(Dialect::Capture);
    let old = parser
        .template(Some("mail.txt"), "Hi {{ $.name }}")
        .unwrap();
    let new = (old.edited(|parts| parts[0].kind = PartKind::Text("Dear\n{".into()))).unwrap();
    assert_eq!(new.to_string(), "Dear\n{{ '{' }}{{ $.name }}");
    let error = new.render(&Map::new(), Escape::None).unwrap_err();
    assert_eq!(
        error.location().to_string(),
        "line 2, column 13 of `mail.txt`"
    );
}

#[test]
fn an_interpolation_stays_text_or_a_value_and_takes_no_block() {
    let old = Interpolation::parse("n={{ 1 }}").unwrap();
    let value = |edit: fn(&mut Vec<Part>)| old.edited(edit)?.evaluate(&Map::new());
    assert_eq!(
        value(|parts| parts[0].kind = PartKind::Text("".into())).unwrap(),
        "1".into()
    );
    assert_eq!(
        value(|parts| drop(parts.remove(0))).unwrap(),
        Value::from(1)
    );
    assert!(value(|parts| parts.push("{{#if true}}{{/if}}".parse().unwrap())).is_err());
    assert!(value(|parts| parts.push("{{> a}}".parse().unwrap())).is_err());
}

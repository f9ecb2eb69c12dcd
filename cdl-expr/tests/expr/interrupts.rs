//! The environment's interrupt flag, and the filters that work in pieces in order to heed it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use cdl_expr::{Environment, ErrorKind, Escape, Expression, Map, Schema, Template, Value};

#[test]
fn the_flag_stops_compiling_checking_and_running_until_it_is_cleared() {
    let flag = Arc::new(AtomicBool::new(false));
    let environment = Environment::new().with_interrupt(Arc::clone(&flag));
    let expression = Expression::parse("[1, 2] | map(it + 1)").unwrap();
    let program = environment.compile(&expression).unwrap();

    flag.store(true, Ordering::Relaxed);
    let kinds = [
        environment.compile(&expression).unwrap_err().kind(),
        program.check(&Schema::new("None")).unwrap_err().kind(),
        program.evaluate(&Map::new()).unwrap_err().kind(),
    ];
    assert_eq!(kinds, [ErrorKind::Interrupted; 3]);

    flag.store(false, Ordering::Relaxed);
    assert_eq!(program.evaluate(&Map::new()).unwrap().to_json(), "[2,3]");
}

#[test]
fn a_loop_calls_no_host_filter_after_the_flag_is_set() {
    let (flag, calls) = (Arc::<AtomicBool>::default(), Arc::<AtomicUsize>::default());
    let counted = Arc::clone(&calls);
    let environment = Environment::new()
        .with_interrupt(Arc::clone(&flag))
        .with_filter("slow", "", move |_: i64| {
            let is_third = counted.fetch_add(1, Ordering::Relaxed) == 2;
            flag.store(is_third, Ordering::Relaxed);
            true
        });
    let template = Template::parse("{{#each xs as x}}{{ x | slow }}{{/each}}").unwrap();
    let data = Map::from_iter([("xs", (0..100).collect::<Value>())]);
    let compiled = environment.compile_template(&template).unwrap();
    let error = compiled.render(&data, Escape::None).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Interrupted);
    assert_eq!(calls.load(Ordering::Relaxed), 3);
}

fn filtered(input: impl Into<Value>, filter: &str) -> Value {
    let expression = Expression::parse(&format!("x | {filter}")).unwrap();
    let data = Map::from_iter([("x", input)]);
    expression.evaluate(&data).unwrap()
}

#[test]
fn a_long_text_gives_what_the_library_gives() {
    let blank = "\u{2003} ".repeat(40_000);
    let text = format!("{blank}{}{blank}", "Straße \"€\" ab,".repeat(9000));
    for (filter, expected) in [
        ("upper", text.to_uppercase()),
        ("lower", text.to_lowercase()),
        ("trim", text.trim().into()),
        ("reverse", text.chars().rev().collect()),
        ("replace('€', 'euro')", text.replace('€', "euro")),
        ("replace('€', 'E')", text.replace('€', "E")),
        ("replace('', '-')", text.replace("", "-")),
        ("split('b,S') | join('+')", text.replace("b,S", "+")),
        ("slice(90001)", text.chars().skip(90_001).collect()),
        ("slice(999999)", String::new()),
        ("to_json", Value::from(&*text).to_json()),
    ] {
        assert!(filtered(&*text, filter) == expected.into(), "{filter}");
    }
    assert_eq!(filtered(&*blank, "trim"), "".into());
}

#[test]
fn a_sigma_sees_its_neighbours_in_other_pieces() {
    for around in ["aΣ", "aΣa", " Σ", "a''Σ''", "a''Σ''a", "ΣΣΣ", " 'Σ"] {
        for before in 65_528..65_538 {
            let text = format!("{}{around} end", " ".repeat(before));
            let lower = filtered(&*text, "lower");
            assert!(lower == text.to_lowercase().into(), "{around} {before}");
        }
    }
}

#[test]
fn a_long_list_is_sorted_and_thinned() {
    let scrambled: Value = (0..5000).map(|at| at * 7919 % 2500).collect();
    assert_eq!(
        filtered(scrambled.clone(), "unique | sort"),
        (0..2500).collect()
    );
    let descending: Value = (0..5000).rev().map(|at| at / 2).collect();
    assert_eq!(filtered(scrambled, "sort_by(-it)"), descending);
}

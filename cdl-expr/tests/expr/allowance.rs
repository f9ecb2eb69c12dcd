//! Work that several runs share, and the flag that stops it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cdl_expr::{Allowance, Bindings, Environment, Error, Expression, Limits, Map, Value};

fn run(environment: &Environment, text: &str, allowance: &Allowance) -> Result<Value, Error> {
    let data = Map::from_iter([
        ("text", Value::from("x".repeat(300_000))),
        ("lines", Value::from(vec![Value::Null; 30_000])),
    ]);
    let program = environment.compile(&Expression::parse(text)?)?;
    program.evaluate(Bindings::from(&data).with_allowance(allowance))
}

fn cost(text: &str) -> usize {
    let allowance = Allowance::unlimited();
    run(&Environment::new(), text, &allowance).ok();
    allowance.spent()
}

#[test]
fn runs_pass_until_the_allowance_is_spent() {
    let allowance = Allowance::new(2 * cost("text | upper"));
    let run = || run(&Environment::new(), "text | upper", &allowance);
    assert!(run().is_ok() && run().is_ok());
    assert_eq!(allowance.left(), 0);
    assert_eq!(run().unwrap_err().code(), "flow.limit");
}

#[test]
fn a_run_that_fails_pays_too() {
    assert!(cost("text | upper | int") > cost("text | upper"));
}

#[test]
fn a_run_keeps_its_own_budget() {
    let mut limits = Limits::default();
    limits.max_work = 1000;
    let allowance = Allowance::new(10_000_000);
    let result = run(
        &Environment::new().with_limits(limits),
        "text | upper",
        &allowance,
    );
    assert!(result.unwrap_err().message().ends_with("of 1000 units"));
    assert_eq!(allowance.left(), 9_999_000);
}

#[test]
fn a_look_at_a_long_list_is_cheap() {
    for text in [
        "lines | length",
        "lines | first",
        "lines | last",
        "lines[7]",
        "lines == null",
        "lines | default([]) | length",
    ] {
        assert!(cost(text) < 300, "{text}");
    }
}

#[test]
fn compilations_share_an_allowance() {
    let expression = Expression::parse("a | matches('x{1000}')").unwrap();
    let allowance = Allowance::new(10_000_000);
    let compile = || Environment::new().compile_within(&expression, &allowance);
    assert!(compile().is_ok());
    let error = (0..100).find_map(|_| compile().err()).unwrap();
    assert_eq!(error.code(), "deployment.limit");
}

#[test]
fn the_flag_stops_a_run_midway_and_every_later_one() {
    let flag = Arc::new(AtomicBool::new(false));
    let allowance = Allowance::unlimited().with_interrupt(Arc::clone(&flag));
    let environment = Environment::new().with_filter("stop", "", move |_: i64| {
        flag.store(true, Ordering::Relaxed);
        true
    });
    assert!(run(&environment, "text | upper", &allowance).is_ok());
    for text in ["1 | stop and text | upper == ''", "1"] {
        let error = run(&environment, text, &allowance).unwrap_err();
        assert_eq!(error.code(), "flow.interrupted");
    }
}

//! Compiled expressions on data that each side holds in its own value type.

use std::cell::RefCell;
use std::hint::black_box;
use std::sync::Arc;

use cdl_expr::{Expression, Value};

use crate::expr_workload::{ARITHMETIC, FILTERS, GUARD, ORDER};
use crate::race::{Side, Table};

/// One expression in each language.
struct Case {
    name: &'static str,
    ours: &'static str,
    minijinja: &'static str,
    cel: &'static str,
    rhai: &'static str,
}

const CASES: [Case; 3] = [
    Case {
        name: "evaluate a guard of three comparisons",
        ours: GUARD,
        minijinja: GUARD,
        cel: "order.status == 'open' && order.total > 1000.0 && order.customer.country != 'US'",
        rhai: r#"order.status == "open" && order.total > 1000.0 && order.customer.country != "US""#,
    },
    Case {
        name: "evaluate decimal arithmetic on four fields",
        ours: ARITHMETIC,
        minijinja: ARITHMETIC,
        cel: ARITHMETIC,
        rhai: ARITHMETIC,
    },
    Case {
        name: "evaluate a chain of three filters",
        ours: FILTERS,
        minijinja: FILTERS,
        cel: "order.customer.name.trim().lowerAscii().replace(' ', '-')",
        // Rhai's string functions work in place.
        rhai: r#"let s = order.customer.name; s.trim(); s.make_lower(); s.replace(" ", "-"); s"#,
    },
];

pub(crate) fn compare(table: &mut Table) {
    let json: serde_json::Value = serde_json::from_str(ORDER).unwrap();
    let data = Value::from_json(ORDER).unwrap();

    let jinja = minijinja::Environment::new();
    let jinja_data = minijinja::Value::from(minijinja::value::Serde(&json));

    let mut cel = cel::Env::stdlib();
    cel.add_library(cel::extensions::Strings::default())
        .unwrap();
    let cel = Arc::new(cel);
    let mut cel_data = cel::Context::with_env(Arc::clone(&cel));
    cel_data.add_variable("order", &json["order"]).unwrap();

    let rhai = rhai::Engine::new();
    let mut rhai_data = rhai::Scope::new();
    rhai_data.push_dynamic("order", rhai::serde::to_dynamic(&json["order"]).unwrap());
    let (rhai_data, rhai_vm) = (
        RefCell::new(rhai_data),
        RefCell::new(rhai::grain::Vm::new(&rhai)),
    );

    for case in CASES {
        let ours = Expression::parse(case.ours).unwrap().compile().unwrap();
        let jinja_program = jinja.compile_expression(case.minijinja).unwrap();
        let cel_program = cel.compile(case.cel).unwrap();
        let rhai_tree = rhai.compile(case.rhai).unwrap();
        let rhai_bytecode = rhai::grain::Compiler::new().compile(&rhai_tree);
        let walk_rhai = || {
            in_scope(&rhai_data, |scope| {
                rhai.eval_ast_with_scope(scope, &rhai_tree).unwrap()
            })
        };
        let run_rhai = || {
            in_scope(&rhai_data, |scope| {
                rhai_vm
                    .borrow_mut()
                    .eval_with_scope(scope, &rhai_bytecode)
                    .unwrap()
            })
        };
        let sides = vec![
            Side::new(
                "cdl",
                || ours.evaluate(black_box(&data)).unwrap(),
                |result| serde_json::to_value(result).unwrap(),
            ),
            Side::new(
                "minijinja",
                || jinja_program.eval(black_box(&jinja_data).clone()).unwrap(),
                |result| serde_json::to_value(result).unwrap(),
            ),
            Side::new(
                "cel",
                || cel_program.execute(black_box(&cel_data)).unwrap(),
                |result| result.json().unwrap(),
            ),
            Side::new("rhai", walk_rhai, |result| {
                serde_json::to_value(result).unwrap()
            }),
            Side::new("rhai::grain", run_rhai, |result| {
                serde_json::to_value(result).unwrap()
            }),
        ];
        table.row(case.name, 3.0, sides);
    }
}

/// Runs a script, and drops the variables that it declared.
fn in_scope(
    scope: &RefCell<rhai::Scope<'_>>,
    run: impl FnOnce(&mut rhai::Scope<'_>) -> rhai::Dynamic,
) -> rhai::Dynamic {
    let mut scope = black_box(scope).borrow_mut();
    let result = run(&mut scope);
    scope.rewind(1);
    result
}

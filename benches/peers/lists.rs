//! Expressions that are evaluated for each of 100 elements, beside CEL's macros.

use std::hint::black_box;
use std::sync::Arc;

use cdl_expr::{Expression, Value};
use serde_json::json;

use crate::race::{Side, Table};

/// The case, our expression and CEL's. Only the last element satisfies the `any`. The prices are in
/// quarters, so that CEL's binary floats give the same results as our decimals.
const CASES: [[&str; 3]; 4] = [
    [
        "`any` over 100 elements",
        "lines | any(it.quantity > 99)",
        "lines.exists(it, it.quantity > 99)",
    ],
    [
        "`map` over 100 elements",
        "lines | map(it.quantity * 2)",
        "lines.map(it, it.quantity * 2)",
    ],
    [
        "`map` with decimal arithmetic over 100 elements",
        "lines | map(it.price * 1.25 - it.discount)",
        "lines.map(it, it.price * 1.25 - it.discount)",
    ],
    [
        "`filter` over 100 elements",
        "lines | filter(it.quantity > 50)",
        "lines.filter(it, it.quantity > 50)",
    ],
];

pub(crate) fn compare(table: &mut Table) {
    let line = |n: i32| json!({"quantity": n, "price": f64::from(n * 7) + 0.75, "discount": 0.5});
    let json = json!({"lines": (1..=100).map(line).collect::<Vec<_>>()}).to_string();
    let data = Value::from_json(&json).unwrap();

    let cel = Arc::new(cel::Env::stdlib());
    let mut cel_data = cel::Context::with_env(Arc::clone(&cel));
    // Through JSON, CEL would take the quantities as unsigned.
    let cel_line = |n: i32| {
        let members = [
            ("quantity", cel::Value::Int(n.into())),
            ("price", cel::Value::Float(f64::from(n * 7) + 0.75)),
            ("discount", cel::Value::Float(0.5)),
        ];
        cel::Value::from(std::collections::HashMap::from(members))
    };
    cel_data.add_variable_from_value("lines", (1..=100).map(cel_line).collect::<Vec<_>>());

    for [case, ours, theirs] in CASES {
        let ours = Expression::parse(ours).unwrap().compile().unwrap();
        let theirs = cel.compile(theirs).unwrap();
        let sides = vec![
            Side::new(
                "cdl",
                || ours.evaluate(black_box(&data)).unwrap(),
                |result| serde_json::from_str::<serde_json::Value>(&result.to_json()).unwrap(),
            ),
            Side::new(
                "cel",
                || theirs.execute(black_box(&cel_data)).unwrap(),
                |result| result.json().unwrap(),
            ),
        ];
        table.row(case, 3.0, sides);
    }
}

//! Expressions, templates and types. `library-peers` compares the same cases with other crates.

#[path = "../../workloads/expr.rs"]
mod workload;

use std::hint::black_box;

use cdl_expr::{Escape, Expression, Template, Type, Value};
use criterion::Criterion;
use workload::{ARITHMETIC, FILTERS, GUARD, ORDER, TABLE, rows};

use crate::scaled;

pub(crate) fn benches(criterion: &mut Criterion) {
    expressions(criterion);
    templates(criterion);
    types(criterion);
}

fn expressions(criterion: &mut Criterion) {
    let data = Value::from_json(ORDER).unwrap();
    let long_sum = vec!["order.total"; scaled(10_000)].join(" + ");
    for (case, text) in [
        ("guard", GUARD),
        ("arithmetic", ARITHMETIC),
        ("filters", FILTERS),
        ("long_sum", &long_sum),
    ] {
        let expression = Expression::parse(text).unwrap();
        let program = expression.compile().unwrap();
        criterion
            .bench_function(&format!("expr/parse/{case}/cdl"), |b| {
                b.iter(|| Expression::parse(black_box(text)))
            })
            .bench_function(&format!("expr/compile/{case}/cdl"), |b| {
                b.iter(|| black_box(&expression).compile())
            })
            .bench_function(&format!("expr/evaluate/{case}/cdl"), |b| {
                b.iter(|| program.evaluate(black_box(&data)).unwrap())
            });
    }
}

fn templates(criterion: &mut Criterion) {
    let data = Value::from_json(&rows()).unwrap();
    let template = Template::parse(TABLE).unwrap().compile().unwrap();
    criterion.bench_function("template/parse/table/cdl", |b| {
        b.iter(|| Template::parse(black_box(TABLE)))
    });
    for (case, escape) in [("plain", Escape::None), ("html", Escape::Html)] {
        criterion.bench_function(&format!("template/render/{case}/cdl"), |b| {
            b.iter(|| template.render(black_box(&data), escape).unwrap())
        });
    }
}

fn types(criterion: &mut Criterion) {
    let text = "map[string, list[enum['draft', 'sent', 'paid', 'void']]]";
    let timestamps = Type::list(Type::Timestamp);
    let data: Value = std::iter::repeat_n("2026-03-14T15:09:26Z", 100).collect();
    criterion
        .bench_function("type/parse/nested/cdl", |b| {
            b.iter(|| Type::parse(black_box(text)).unwrap())
        })
        .bench_function("type/decode/timestamps/cdl", |b| {
            b.iter(|| timestamps.decode(black_box(&data)).unwrap())
        });
}

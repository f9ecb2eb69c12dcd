//! Parsing and compiling captures.

use std::hint::black_box;

use cdl_benches::invoices::CAPTURE;
use cdl_eval::{Plan, parse_capture};
use criterion::{BenchmarkId, Criterion, Throughput};

use crate::scaled;

fn long_capture(lines: usize) -> String {
    let append = |n| {
        format!(
            "  append Changed{n}\n    when field{n} or other{n}\n      now = $.field{n}\n      text = `${{other{n} | upper}}`\n"
        )
    };
    "capture Long\n  key id\n".to_owned() + &(0..lines / 4).map(append).collect::<String>()
}

pub(crate) fn benches(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("capture");
    for text in [
        CAPTURE.to_owned(),
        long_capture(scaled(1_000)),
        long_capture(scaled(10_000)),
    ] {
        let (capture, lines) = (parse_capture(&text).unwrap(), text.lines().count());
        group.throughput(Throughput::Elements(lines as u64));
        group.bench_function(BenchmarkId::new("parse", lines), |b| {
            b.iter(|| parse_capture(black_box(&text)).unwrap())
        });
        group.bench_function(BenchmarkId::new("compile", lines), |b| {
            b.iter(|| Plan::compile(black_box(&capture)).unwrap())
        });
    }
}

//! Parsing and compiling captures.

use std::hint::black_box;

use cdl_benches::invoices::CAPTURE;
use cdl_benches::long_capture;
use cdl_eval::{Plan, parse_capture};
use criterion::{BenchmarkId, Criterion, Throughput};

use crate::scaled;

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

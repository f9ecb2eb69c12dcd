//! Durations and timestamps, beside `jiff`.

use std::hint::black_box;

use cdl_time::{Duration, Timestamp};
use criterion::Criterion;

pub(crate) fn benches(criterion: &mut Criterion) {
    timestamps(criterion);
    durations(criterion);
}

fn timestamps(criterion: &mut Criterion) {
    for (case, text) in [
        ("utc", "2026-03-14T15:09:26Z"),
        ("offset", "2026-03-14T15:09:26.535-08:00"),
    ] {
        let ours: Timestamp = text.parse().unwrap();
        let theirs: jiff::Timestamp = text.parse().unwrap();
        assert_eq!(ours.to_string(), theirs.to_string());

        criterion
            .benchmark_group(format!("time/parse_timestamp/{case}"))
            .bench_function("cdl", |b| b.iter(|| black_box(text).parse::<Timestamp>()))
            .bench_function("jiff", |b| {
                b.iter(|| black_box(text).parse::<jiff::Timestamp>())
            });
        criterion
            .benchmark_group(format!("time/print_timestamp/{case}"))
            .bench_function("cdl", |b| b.iter(|| black_box(ours).to_string()))
            .bench_function("jiff", |b| b.iter(|| black_box(theirs).to_string()));
    }
}

fn durations(criterion: &mut Criterion) {
    let text = "1h30m15s250ms";
    let ours: Duration = text.parse().unwrap();
    assert_eq!(text.parse::<jiff::SignedDuration>().unwrap(), ours.into());

    criterion
        .benchmark_group("time/parse_duration")
        .bench_function("cdl", |b| b.iter(|| black_box(text).parse::<Duration>()))
        .bench_function("jiff", |b| {
            b.iter(|| black_box(text).parse::<jiff::SignedDuration>())
        });
    criterion.bench_function("time/print_duration/cdl", |b| {
        b.iter(|| black_box(ours).to_string())
    });
}

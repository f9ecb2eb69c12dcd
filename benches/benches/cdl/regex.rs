//! Regular expressions, beside the `regex` crate.

#[path = "../../workloads/regex.rs"]
mod workload;

use std::fmt::Debug;
use std::hint::black_box;

use criterion::{Criterion, SamplingMode, Throughput};
use workload::{ORDINARY, Peer, log_line};

use crate::scaled;

/// Patterns, and a unit whose repetition is quadratic for the peer.
const HARD: [(&str, &str, &str); 10] = [
    ("not_upper", ".*[^A-Z]|[A-Z]", "A"),
    ("star_or_one", "(a*b|a)", "a"),
    ("nested_plus", "(?:x+x+)+y|x", "x"),
    ("optional_user", r"(\w+@)?\w", "w"),
    ("earlier_start", "a.*z|b", "ab"),
    ("open_comment", r"(?s)/\*.*?\*/|\w+", "/* x\n"),
    ("folded", "(?i)é*!|É", "é"),
    ("lines", r"(?m)^(?:.*\n)*;|^.", "line\n"),
    ("sentence", r"(?:\w+ )+\.|\w+", "word "),
    ("counted", "(?:a{20})*b|a", "a"),
];

pub(crate) fn benches(criterion: &mut Criterion) {
    compiling(criterion);
    ordinary(criterion);
    for (case, pattern, unit) in HARD {
        for bytes in [2_000, 16_000] {
            hard(
                criterion,
                &format!("{case}/{bytes}"),
                pattern,
                &unit.repeat(scaled(bytes) / unit.len()),
            );
        }
    }
    hard(
        criterion,
        "not_upper/100000",
        HARD[0].1,
        &"A".repeat(scaled(100_000)),
    );
}

fn compiling(criterion: &mut Criterion) {
    let pattern = r"^([a-z0-9._]+)@([a-z0-9\-]+\.)+(?:com|org|[a-z]{2})$";
    criterion.bench_function("regex/parse/cdl", |b| {
        b.iter(|| cdl_regex::parse(black_box(pattern)))
    });
    criterion
        .benchmark_group("regex/compile")
        .bench_function("cdl", |b| {
            b.iter(|| cdl_regex::Regex::new(black_box(pattern)))
        })
        .bench_function("regex", |b| {
            b.iter(|| regex::Regex::new(black_box(pattern)))
        });
}

fn ordinary(criterion: &mut Criterion) {
    let line = log_line(0);
    let log: String = (0..scaled(500)).map(log_line).collect();
    for (case, pattern) in ORDINARY {
        let (ours, theirs) = (cdl_regex::Regex::new(pattern).unwrap(), Peer::new(pattern));
        compare(
            criterion,
            &format!("regex/is_match/{case}"),
            || ours.is_match(black_box(&line)),
            || theirs.0.is_match(black_box(&line)),
        );
        compare(
            criterion,
            &format!("regex/extract/{case}"),
            || ours.extract(black_box(&line)),
            || theirs.extract(black_box(&line)),
        );
        compare(
            criterion,
            &format!("regex/extract_all/{case}"),
            || ours.extract_all(black_box(&log)).collect(),
            || theirs.extract_all(black_box(&log)),
        );
    }
}

fn compare<T: Debug + PartialEq>(
    criterion: &mut Criterion,
    name: &str,
    ours: impl Fn() -> T,
    theirs: impl Fn() -> T,
) {
    assert_eq!(ours(), theirs(), "{name}");
    criterion
        .benchmark_group(name)
        .bench_function("cdl", |b| b.iter(&ours))
        .bench_function("regex", |b| b.iter(&theirs));
}

fn hard(criterion: &mut Criterion, case: &str, pattern: &str, text: &str) {
    let (ours, theirs) = (cdl_regex::Regex::new(pattern).unwrap(), Peer::new(pattern));
    // On all of the text, this check alone would take the peer seconds.
    let start = &text[..text.floor_char_boundary(2000)];
    assert_eq!(
        ours.extract_all(start).collect::<Vec<_>>(),
        theirs.extract_all(start),
        "{case}"
    );
    criterion
        .benchmark_group(format!("regex/hard/{case}"))
        .sample_size(10)
        .sampling_mode(SamplingMode::Flat)
        .throughput(Throughput::Bytes(text.len() as u64))
        .bench_function("cdl", |b| {
            b.iter(|| ours.extract_all(text).collect::<Vec<_>>())
        })
        .bench_function("regex", |b| b.iter(|| theirs.extract_all(text)));
}

//! Regular expressions and timestamps.

use std::convert::identity;
use std::fmt::Debug;
use std::hint::black_box;

use crate::race::{Side, Table};
use crate::regex_workload::{ORDINARY, Peer, log_line};

/// At most 1.1 times the peer's time.
const LEVEL: f64 = 1.0 / 1.1;

pub(crate) fn compare(table: &mut Table) {
    ordinary_patterns(table);
    quadratic_pattern(table);
    for (case, text) in [
        ("in UTC", "2026-03-14T15:09:26Z"),
        ("with an offset", "2026-03-14T15:09:26.535-08:00"),
    ] {
        let sides = vec![
            Side::new(
                "cdl",
                || black_box(text).parse::<cdl_time::Timestamp>().unwrap(),
                |parsed| parsed.to_string(),
            ),
            Side::new(
                "jiff",
                || black_box(text).parse::<jiff::Timestamp>().unwrap(),
                |parsed| parsed.to_string(),
            ),
        ];
        table.row(&format!("parse a timestamp {case}"), 1.0, sides);
    }
}

fn sides<'a, T: Debug + 'a>(
    ours: impl Fn() -> T + Copy + 'a,
    theirs: impl Fn() -> T + Copy + 'a,
) -> Vec<Side<'a>> {
    vec![
        Side::new("cdl", ours, identity),
        Side::new("regex", theirs, identity),
    ]
}

/// Each row runs all the patterns once. The criterion benchmarks time them one by one.
fn ordinary_patterns(table: &mut Table) {
    let (line, log): (_, String) = (log_line(0), (0..500).map(log_line).collect());
    let ours = ORDINARY.map(|(_, pattern)| cdl_regex::Regex::new(pattern).unwrap());
    let theirs = ORDINARY.map(|(_, pattern)| Peer::new(pattern));
    let (ours, theirs, count) = (ours.each_ref(), theirs.each_ref(), ORDINARY.len());
    table.row(
        &format!("`is_match`, {count} ordinary patterns on a line"),
        LEVEL,
        sides(
            || ours.map(|regex| regex.is_match(black_box(&line))),
            || theirs.map(|peer| peer.0.is_match(black_box(&line))),
        ),
    );
    table.row(
        &format!("`extract`, {count} ordinary patterns on a line"),
        LEVEL,
        sides(
            || ours.map(|regex| regex.extract(black_box(&line))),
            || theirs.map(|peer| peer.extract(black_box(&line))),
        ),
    );
    table.row(
        &format!("`extract_all`, {count} ordinary patterns on 500 lines"),
        LEVEL,
        sides(
            || ours.map(|regex| regex.extract_all(black_box(&log)).collect()),
            || theirs.map(|peer| peer.extract_all(black_box(&log))),
        ),
    );
}

fn quadratic_pattern(table: &mut Table) {
    let (pattern, text) = (".*[^A-Z]|[A-Z]", "A".repeat(100_000));
    let (ours, theirs) = (cdl_regex::Regex::new(pattern).unwrap(), Peer::new(pattern));
    table.row(
        r"`extract_all` of `.*[^A-Z]\|[A-Z]` on 100 KB of `A`",
        1000.0,
        sides(
            || ours.extract_all(black_box(&text)).collect(),
            || theirs.extract_all(black_box(&text)),
        ),
    );
}

//! The crate's integration tests, in one binary.

mod allowance;
mod arbitrary;
mod decimals;
mod docs;
mod evaluate;
mod grammar;
mod host_failures;
mod hyphens;
mod interrupts;
mod json;
mod lazy;
mod limits;
mod names;
mod properties;
mod removed_filters;
#[cfg(feature = "serde")]
mod serde;
mod templates;
mod trees;
mod types;
mod values;

/// The same cases on every run.
fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(4),
        failure_persistence: None,
        ..Default::default()
    }
}

fn json(text: &str) -> cdl_expr::Value {
    cdl_expr::Value::from_json(text).unwrap()
}

/// A value as JSON, or an error's code.
fn outcome(result: Result<cdl_expr::Value, cdl_expr::Error>) -> String {
    result.map_or_else(|error| error.code().into(), |value| value.to_json())
}

/// The lines of a case file, without blank ones and comments.
fn case_lines(file: &str) -> impl Iterator<Item = &str> {
    file.lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// The lines `input ⇒ expected` of a case file.
fn cases(file: &str) -> impl Iterator<Item = (&str, &str)> {
    case_lines(file).map(|line| line.split_once(" ⇒ ").expect(line))
}

//! Tests of the public interface.

mod convert;
mod duration;
mod timestamp;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

fn at(text: &str) -> cdl_time::Timestamp {
    text.parse()
        .unwrap_or_else(|error| panic!("{text}: {error}"))
}

//! The offer to omit what changes in every item.

use crate::sandbox::{Outcome, Sandbox};

const CAPTURE: &str = "capture Stock\n  key id\n  append Counted\n    when count\n";

/// `1.csv` to `4.csv`, which differ in every row's `at`.
fn sandbox(capture: &str) -> Sandbox {
    let sandbox = Sandbox::new(&[("c.cdl", capture)]);
    for at in 1..=4 {
        let rows: String = (0..30).map(|id| format!("{id},5,{at}\n")).collect();
        sandbox.write(&format!("{at}.csv"), format!("id,count,at\n{rows}"));
    }
    sandbox
}

fn offers(outcome: Outcome) -> usize {
    let said = outcome.exits(0).stderr;
    said.matches("warning[snapshot.stamped]").count()
}

#[test]
fn diff_offers_it_once() {
    let outcome = sandbox(CAPTURE)
        .run(&["diff", "c.cdl", "1.csv", "2.csv", "3.csv"])
        .says("`at` changed in nearly every item")
        .says("write `omit at` under `source`");
    assert_eq!(outcome.stdout, "");
    assert_eq!(offers(outcome), 1);
}

#[test]
fn run_offers_it_once_for_a_state_and_a_dry_run_does_not_count() {
    let sandbox = sandbox(CAPTURE);
    let run = |args: &[&str]| offers(sandbox.run(&[&["run", "c.cdl"], args].concat()));
    assert_eq!(run(&["1.csv"]), 0);
    assert_eq!(run(&["2.csv", "--dry-run"]), 1);
    assert_eq!(run(&["2.csv", "3.csv"]), 1);
    assert_eq!(run(&["4.csv"]), 0);
}

#[test]
fn what_is_read_or_omitted_is_not_offered() {
    for more in ["      at = $.at\n", "  source file\n    omit at\n"] {
        let sandbox = sandbox(&format!("{CAPTURE}{more}"));
        for command in ["diff", "run"] {
            let outcome = sandbox.run(&[command, "c.cdl", "1.csv", "2.csv"]);
            assert_eq!(offers(outcome), 0, "{command}: {more}");
        }
    }
}

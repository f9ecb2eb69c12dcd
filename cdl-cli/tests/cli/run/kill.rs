//! A kill at any moment loses no event and repeats none in a file.

use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant};

use super::{CAPTURE, cdl, orders, parse_lines, without_ids};
use crate::sandbox::Sandbox;

const SNAPSHOTS: usize = 6;
const KILLS: usize = 100;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new(&[("orders.cdl", CAPTURE)]);
    for n in 0..SNAPSHOTS {
        sandbox.write(&format!("{n}.json"), orders(900 + n % 3 * 100, n % 2 * 800));
    }
    sandbox
}

fn words(n: usize) -> String {
    format!(
        "run orders.cdl {n}.json --to out.jsonl --at 2026-01-0{}T00:00:00Z",
        n + 1
    )
}

/// Starts a run and kills it after `delay`. Says whether it was still running then.
fn kill_after(sandbox: &Sandbox, n: usize, delay: Duration) -> bool {
    let mut command = sandbox.command(&words(n).split(' ').collect::<Vec<_>>());
    let mut run = command.stderr(Stdio::piped()).spawn().unwrap();
    thread::sleep(delay);
    run.kill().unwrap();
    let output = run.wait_with_output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(
        !said.contains("error") && !said.contains("panicked"),
        "{said}"
    );
    !output.status.success()
}

#[test]
fn a_file_sink_holds_exactly_the_events_of_an_undisturbed_run() {
    let undisturbed = sandbox();
    let time = |n| {
        let start = Instant::now();
        cdl(&undisturbed, &words(n)).exits(0);
        start.elapsed()
    };
    let durations: Vec<Duration> = (0..SNAPSHOTS).map(time).collect();
    let expected = without_ids(&undisturbed.read("out.jsonl"));

    let (mut kills, mut seed) = (0, 1_u32);
    while kills < KILLS {
        let sandbox = sandbox();
        for (n, duration) in durations.iter().enumerate() {
            // Later kills meet the recovery from the earlier ones. A run that ends is the last.
            let mut was_killed = true;
            for _ in 0..4 {
                seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                let delay = duration.mul_f64(f64::from(seed) / f64::from(u32::MAX));
                was_killed = was_killed && kill_after(&sandbox, n, delay);
                kills += usize::from(was_killed);
            }
            if was_killed {
                cdl(&sandbox, &words(n)).exits(0);
            }
        }
        let delivered = sandbox.read("out.jsonl");
        assert!(without_ids(&delivered) == expected, "after {kills} kills");
        assert!(parse_lines(&cdl(&sandbox, "events orders.db").stdout) == parse_lines(&delivered));
        cdl(&sandbox, "status orders.db --verify").exits(0);
    }
}

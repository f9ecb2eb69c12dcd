//! One job of a given size, alone in a process.
//!
//! It is done once. If it were repeated, the allocator would keep a small job's pages and give a
//! large one's back to the system, and only the large one would pay for them each time.

use std::fs;
use std::time::Instant;

use cdl_benches::invoices::{CAPTURE, one_invoice};
use cdl_benches::long_capture;
use cdl_eval::{Context, MemoryState, Plan, Snapshot, Timestamp, parse_capture};

use crate::Result;

pub(crate) fn measure(what: &str, size: usize) -> Result {
    let plan = Plan::compile(&parse_capture(CAPTURE)?)?;
    let resident = megabytes("VmRSS:")?;
    let time = match what {
        "lines" => {
            let text = long_capture(size);
            let start = Instant::now();
            let _plan = Plan::compile(&parse_capture(&text)?)?;
            start.elapsed()
        }
        "children" => {
            let (mut state, context) = (MemoryState::new(), Context::at(Timestamp::UNIX_EPOCH));
            let [old, new] = [0, 1].map(|first| one_invoice(first..first + size));
            let start = Instant::now();
            let first = plan.observe(&state, Snapshot::new(&old).baseline(true), &context)?;
            state.apply(first.delta)?;
            let seen = plan.observe(&state, Snapshot::new(&new), &context)?;
            assert_eq!(seen.events.len(), 2, "one child came, and one went");
            start.elapsed()
        }
        _ => return Err("what grows is children or lines".into()),
    };
    println!("{} {}", time.as_secs_f64(), megabytes("VmHWM:")? - resident);
    Ok(())
}

fn megabytes(field: &str) -> Result<f64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let size = status.lines().find_map(|line| line.strip_prefix(field));
    let size = size.ok_or("the process's status has no such field")?;
    Ok(size.trim_end_matches("kB").trim().parse::<f64>()? * 1024.0 / 1e6)
}

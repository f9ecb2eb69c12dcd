//! Prints the events between two snapshots.

use std::time::SystemTime;

use cdl_eval::{Context, MemoryState, Plan, Snapshot, parse_capture};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let plan = Plan::compile(&parse_capture(include_str!("../orders/capture.cdl"))?)?;
    let context = Context::at(SystemTime::now().try_into()?);
    let mut state = MemoryState::new();

    let monday = Snapshot::new(include_str!("../orders/monday.json")).baseline(true);
    state.apply(plan.observe(&state, monday, &context)?.delta)?;

    let tuesday = Snapshot::new(include_str!("../orders/tuesday.json"));
    for event in plan.observe(&state, tuesday, &context)?.events {
        println!("{event}");
    }
    Ok(())
}

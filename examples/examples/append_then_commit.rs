//! Appends events to a log that can fail, and moves the state on only once they are safe.

use std::error::Error;
use std::time::SystemTime;

use cdl_eval::{Context, Event, MemoryState, Plan, Snapshot, parse_capture};

/// Stands in for an event store.
#[derive(Default)]
struct EventLog {
    events: Vec<Event>,
    is_down: bool,
}

impl EventLog {
    fn append(&mut self, events: Vec<Event>) -> Result<(), &'static str> {
        if self.is_down {
            return Err("the event log is down");
        }
        self.events.extend(events);
        Ok(())
    }
}

fn poll(
    plan: &Plan,
    state: &mut MemoryState,
    log: &mut EventLog,
    json: &str,
) -> Result<(), Box<dyn Error>> {
    let context = Context::at(SystemTime::now().try_into()?);
    let seen = plan.observe(state, Snapshot::new(json).baseline(true), &context)?;
    log.append(seen.events)?;
    Ok(state.apply(seen.delta)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let plan = Plan::compile(&parse_capture(include_str!("../orders/capture.cdl"))?)?;
    let (mut state, mut log) = (MemoryState::new(), EventLog::default());
    poll(
        &plan,
        &mut state,
        &mut log,
        include_str!("../orders/monday.json"),
    )?;

    // The failed poll leaves the state as it was, so the next one finds the same changes.
    for is_down in [true, false] {
        log.is_down = is_down;
        match poll(
            &plan,
            &mut state,
            &mut log,
            include_str!("../orders/tuesday.json"),
        ) {
            Ok(()) => println!("appended {} events", log.events.len()),
            Err(error) => println!("will try again: {error}"),
        }
    }
    Ok(())
}

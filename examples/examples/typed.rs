//! Your own structs go in, and your own enum comes out. It needs only `cdl-eval` and `serde`.

use std::time::SystemTime;

use cdl_eval::{Context, MemoryState, Plan, Snapshot, parse_capture};
use serde::{Deserialize, Serialize};

const CAPTURE: &str = "capture Orders
  key id
  append Shipped
    when status from * to shipped
      city = $.city
  append Cancelled
    when removed";

#[derive(Serialize)]
struct Order {
    id: u32,
    status: &'static str,
    city: &'static str,
}

#[derive(Deserialize)]
enum Change {
    Shipped { city: String },
    Cancelled,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let plan = Plan::compile(&parse_capture(CAPTURE)?)?;
    let now = Context::at(SystemTime::now().try_into()?);
    let order = |id, city| Order {
        id,
        status: "placed",
        city,
    };
    let mut orders = vec![order(1, "Oslo"), order(2, "Lima"), order(3, "Pune")];

    let mut state = MemoryState::new();
    let first = Snapshot::from_items(&orders).baseline(true);
    state.apply(plan.observe(&state, first, &now)?.delta)?;
    let saved = state.to_bytes();

    orders[0].status = "shipped";
    orders.pop();

    let mut state = MemoryState::from_bytes(&saved)?;
    let seen = plan.observe(&state, Snapshot::from_items(&orders), &now)?;
    for event in &seen.events {
        match event.decode()? {
            Change::Shipped { city } => println!("order {} is on its way to {city}", event.key()),
            Change::Cancelled => println!("order {} was cancelled", event.key()),
        }
    }
    state.apply(seen.delta)?;
    Ok(())
}

//! Keeps the state in a file and delivers to a sink of its own, which fails once and loses nothing.

use std::error::Error;
use std::time::SystemTime;

use cdl_runtime::{Context, Entry, Plan, Sink, SinkError, Snapshot, Store, parse_capture};

/// Stands in for a queue or another service.
struct Warehouse {
    is_down: bool,
}

impl Sink for Warehouse {
    fn address(&self) -> String {
        "warehouse".into()
    }

    fn send(&mut self, events: &[Entry<'_>]) -> Result<(), SinkError> {
        if self.is_down {
            return Err(SinkError::failed("it is closed for stocktaking"));
        }
        for event in events {
            println!(
                "{} {} {} {}",
                event.seq(),
                event.name(),
                event.key(),
                event.data_json()
            );
        }
        Ok(())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let plan = Plan::compile(&parse_capture(include_str!("../orders/capture.cdl"))?)?;
    let folder = tempfile::tempdir()?;
    let monday = include_str!("../orders/monday.json");
    let tuesday = include_str!("../orders/tuesday.json");

    // Each turn could be another process: all that it needs is in the file.
    for (export, is_down) in [(monday, false), (tuesday, true), (tuesday, false)] {
        let mut store = Store::open(folder.path().join("orders.db"))?;
        let mut delivery = store.delivery(Box::new(Warehouse { is_down }))?;
        let context = Context::at(SystemTime::now().try_into()?);
        let outcome = store.apply(&plan, Snapshot::new(export).baseline(true), &context)?;
        println!("{}", outcome.counts);
        if let Err(error) = delivery.finish() {
            println!("{error}");
        }
    }
    Ok(())
}

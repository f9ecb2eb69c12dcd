//! A host that has a `rusqlite` of its own, for `.ci/packages`.

use cdl_runtime::{Context, Plan, Snapshot, Store, parse_capture};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let own = rusqlite::Connection::open_in_memory()?;
    let version: String = own.query_row("SELECT sqlite_version()", [], |row| row.get(0))?;

    let plan = Plan::compile(&parse_capture("capture Orders\n  key id\n  append Placed")?)?;
    let context = Context::at("2026-01-05T10:00:00Z".parse()?);
    let taken = Store::open("orders.db")
        .and_then(|mut store| store.apply(&plan, Snapshot::new(r#"[{"id": 7}]"#), &context));
    match taken {
        Ok(outcome) => println!("SQLite {version}: {} event", outcome.events),
        Err(error) => println!("{error}"),
    }
    Ok(())
}

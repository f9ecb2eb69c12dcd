//! `source sql`.

#[cfg(unix)]
mod postgres;
mod sqlite;

use crate::sandbox::{Outcome, Sandbox};

const ONCE: &[&str] = &["run", "c.cdl", "--once"];

/// Writes `c.cdl`, which reports whole rows. `query` may end in further settings.
fn write_capture(sandbox: &Sandbox, url: &str, query: &str) {
    let query = query.replace('\n', "\n    ");
    let events = "append Row\n    row = $\n  append Gone\n    when removed";
    let source = format!("source sql\n    url {url}\n    query {query}");
    sandbox.write(
        "c.cdl",
        format!("capture Rows\n  {source}\n  key id\n  {events}\n"),
    );
}

/// The data of each event of a run that went well, as it was printed.
#[track_caller]
fn rows(outcome: Outcome) -> Vec<String> {
    let data = |line: &str| match line.split_once(r#""data":{"row":"#) {
        Some((_, row)) => row.strip_suffix("}}").unwrap().to_owned(),
        None => "gone".to_owned(),
    };
    outcome.exits(0).stdout.lines().map(data).collect()
}

//! Compares the library crates with their peers, and prints a Markdown table.
//!
//! An argument keeps only the cases whose names contain it. The exit status is 1 if a target is
//! missed.

mod expressions;
mod lists;
mod race;
mod templates;
mod text;

use std::process::ExitCode;

fn main() -> ExitCode {
    let mut table = race::Table::start(std::env::args().nth(1).unwrap_or_default());
    expressions::compare(&mut table);
    lists::compare(&mut table);
    templates::compare(&mut table);
    text::compare(&mut table);
    table.finish()
}

#[path = "../workloads/expr.rs"]
mod expr_workload;
#[path = "../workloads/regex.rs"]
mod regex_workload;

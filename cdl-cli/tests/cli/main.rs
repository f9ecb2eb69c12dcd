//! Tests that run the `cdl` binary, one module to a command.

mod authoring;
mod check;
#[cfg(unix)]
#[path = "../../../cdl-store/tests/store/postgres/cluster.rs"]
mod cluster;
#[cfg(unix)]
mod command_source;
mod credentials;
#[cfg(unix)]
mod database;
mod diff;
mod eval;
mod explain;
mod fmt;
mod formats;
mod general;
mod history;
mod kafka;
mod live;
mod lsp;
#[cfg(unix)]
mod manual;
mod parse;
mod recipes;
mod render;
mod run;
mod sandbox;
mod settings_page;
mod sql_source;
mod stamps;
mod test;

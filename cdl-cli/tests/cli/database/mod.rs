//! States in PostgreSQL.

mod commands;
mod workers;

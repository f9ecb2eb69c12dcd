//! Tests that run the `cdl` binary, one module to a command.

mod fmt;
mod general;
mod parse;
mod sandbox;

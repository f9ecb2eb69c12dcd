//! The `cdl` command: arguments and printing over the library crates.

mod capture_file;
mod commands;
mod config_file;
mod expression_input;
mod failure;
mod flag_hints;
mod logging;
mod lsp;
mod observing;
mod output;
mod progress;
mod report;
mod sampling;
mod signals;
mod sinks;
mod snapshot_file;
mod source_file;
mod state;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    match arguments().command.run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            report::failure(&failure);
            failure.exit_code()
        }
    }
}

/// A usage error quotes the argument at fault, which may be a URL with a password.
fn arguments() -> commands::Cli {
    commands::Cli::try_parse().unwrap_or_else(|error| {
        let hidden = std::env::args_os().map(|it| report::hide_in_argument(&it.to_string_lossy()));
        let again = commands::Cli::try_parse_from(hidden).err();
        again.unwrap_or(error).exit()
    })
}

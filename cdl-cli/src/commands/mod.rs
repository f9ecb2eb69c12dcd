//! The subcommands, one to a file.

mod completions;
mod fmt;
mod parse;

use crate::failure::Result;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Print a file's syntax tree as JSON
    Parse(parse::Args),
    /// Format capture files in place, keeping their comments
    Fmt(fmt::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
}

impl Command {
    pub(crate) fn run(self) -> Result {
        match self {
            Command::Parse(args) => parse::run(args),
            Command::Fmt(args) => fmt::run(args),
            Command::Completions(args) => completions::run(args),
        }
    }
}

//! The subcommands, one to a file.

mod check;
mod completions;
mod diff;
mod eval;
mod fmt;
mod lsp;
mod parse;
mod render;

use crate::failure::Result;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Print the events from each snapshot to the next, and keep nothing
    Diff(diff::Args),
    /// Parse and compile captures, and print every error and warning
    Check(check::Args),
    /// Print a file's syntax tree as JSON
    Parse(parse::Args),
    /// Format capture files in place, keeping their comments
    Fmt(fmt::Args),
    /// Run the language server on standard input and output
    Lsp(lsp::Args),
    /// Evaluate an expression, and print its value as JSON
    Eval(eval::Args),
    /// Render a template
    Render(render::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
}

impl Command {
    pub(crate) fn run(self) -> Result {
        match self {
            Command::Diff(args) => diff::run(args),
            Command::Check(args) => check::run(args),
            Command::Parse(args) => parse::run(args),
            Command::Fmt(args) => fmt::run(args),
            Command::Lsp(args) => lsp::run(args),
            Command::Eval(args) => eval::run(args),
            Command::Render(args) => render::run(args),
            Command::Completions(args) => completions::run(args),
        }
    }
}

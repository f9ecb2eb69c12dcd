//! The subcommands, one to a file.

mod accept;
mod check;
mod completions;
mod copy;
mod diff;
mod eval;
mod events;
mod explain;
mod fmt;
mod forget;
mod init;
mod lsp;
mod parse;
mod prune;
mod render;
mod run;
mod schema;
mod serve;
mod skip;
mod status;
mod test;

use crate::failure::Result;

/// Turn the changes in a feed into named events
#[derive(clap::Parser)]
#[command(name = "cdl", version)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Print the events from each snapshot to the next, and keep nothing
    Diff(diff::Args),
    /// Apply snapshots to a state, and deliver the events
    Run(run::Args),
    /// Run every capture that a cdl.toml lists, in one process
    Serve(serve::Args),
    /// Print stored events again
    Events(events::Args),
    /// Show how a state stands; fail if a snapshot stands refused or a sink is stuck
    Status(status::Args),
    /// Delete old events that every sink has
    Prune(prune::Args),
    /// Force the next poll once, for the standing refusal alone
    Accept(accept::Args),
    /// Move a stuck sink past one event
    Skip(skip::Args),
    /// Stop keeping events for a sink that is no longer used
    Forget(forget::Args),
    /// Copy a state between a file and a database, with its events and its sinks' positions
    Copy(copy::Args),
    /// Print a first capture for a snapshot
    Init(init::Args),
    /// Parse and compile captures, and print every error and warning
    Check(check::Args),
    /// Show what changed in one item, and why each append fires or not
    Explain(explain::Args),
    /// Compare the events from folders of snapshots with those that are expected
    Test(test::Args),
    /// Print a JSON Schema for each type of event
    Schema(schema::Args),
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
            Command::Run(args) => run::run(args),
            Command::Serve(args) => serve::run(args),
            Command::Events(args) => events::run(args),
            Command::Status(args) => status::run(args),
            Command::Prune(args) => prune::run(args),
            Command::Accept(args) => accept::run(args),
            Command::Skip(args) => skip::run(args),
            Command::Forget(args) => forget::run(args),
            Command::Copy(args) => copy::run(args),
            Command::Init(args) => init::run(args),
            Command::Check(args) => check::run(args),
            Command::Explain(args) => explain::run(args),
            Command::Test(args) => test::run(args),
            Command::Schema(args) => schema::run(args),
            Command::Parse(args) => parse::run(args),
            Command::Fmt(args) => fmt::run(args),
            Command::Lsp(args) => lsp::run(args),
            Command::Eval(args) => eval::run(args),
            Command::Render(args) => render::run(args),
            Command::Completions(args) => completions::run(args),
        }
    }
}

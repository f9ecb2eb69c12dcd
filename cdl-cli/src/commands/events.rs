//! `cdl events`

use std::thread;
use std::time::Duration;

use cdl_runtime::Entry;

use crate::failure::Result;
use crate::output::{Output, Printer};
use crate::report::Report;
use crate::state::StateArg;

/// How often `--follow` looks for more.
const GLANCE: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    state: StateArg,
    /// Start after the event with this number [default: at the oldest that is kept]
    #[arg(long, value_name = "SEQ")]
    after: Option<u64>,
    /// Only the events of the item with this key; may be repeated
    #[arg(long, value_name = "KEY", allow_hyphen_values = true)]
    key: Vec<String>,
    /// Only the events of this type; may be repeated
    #[arg(long = "type", value_name = "NAME")]
    types: Vec<String>,
    /// Go on printing events as they are committed
    #[arg(long)]
    follow: bool,
    /// How to print events [default: pretty on a terminal, else json]
    #[arg(long, value_name = "FORM")]
    output: Option<Output>,
}

pub(crate) fn run(args: Args) -> Result {
    // Each shard has numbers of its own.
    let states = match args.after {
        Some(_) => vec![args.state.one()?],
        None => args.state.all()?,
    };
    let mut positions = vec![args.after; states.len()];
    let mut printer = Printer::new(args.output);
    let admits =
        |chosen: &[String], text: &str| chosen.is_empty() || chosen.iter().any(|it| it == text);
    let is_wanted =
        |event: &Entry<'_>| admits(&args.key, event.key()) && admits(&args.types, event.name());
    loop {
        for (state, after) in states.iter().zip(&mut positions) {
            loop {
                let batch = state.report(state.log.read(after.unwrap_or(0)))?;
                let start = batch.last_seq() - batch.len() as u64;
                if let Some(first) = after.filter(|&it| it < start).map(|it| it + 1) {
                    Report::warning(&format!("events {first} to {start} have been pruned")).print();
                }
                printer.print(batch.entries().filter(is_wanted))?;
                *after = Some(batch.last_seq());
                // A busy shard must not keep the others from being followed.
                if batch.is_empty() || (args.follow && !batch.is_full()) {
                    break;
                }
            }
        }
        if !args.follow {
            return Ok(());
        }
        thread::sleep(GLANCE);
    }
}

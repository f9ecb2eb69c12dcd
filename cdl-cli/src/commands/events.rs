//! `cdl events`

use crate::failure::Result;
use crate::output::{Output, Printer};
use crate::report::Report;
use crate::state::StateArg;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    state: StateArg,
    /// Start after the event with this number [default: at the oldest that is kept]
    #[arg(long, value_name = "SEQ")]
    after: Option<u64>,
    /// How to print events [default: pretty on a terminal, else json]
    #[arg(long, value_name = "FORM")]
    output: Option<Output>,
}

pub(crate) fn run(
    Args {
        state,
        mut after,
        output,
    }: Args,
) -> Result {
    let log = state.open()?;
    let mut printer = Printer::new(output);
    loop {
        let batch = state.report(log.read(after.unwrap_or(0)))?;
        let start = batch.last_seq() - batch.len() as u64;
        if let Some(after) = after.filter(|&after| after < start) {
            Report::warning(&format!("events {} to {start} have been pruned", after + 1)).print();
        }
        if batch.is_empty() {
            return Ok(());
        }
        printer.print(batch.entries())?;
        after = Some(batch.last_seq());
    }
}

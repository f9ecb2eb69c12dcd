//! `cdl skip`

use crate::failure::Result;
use crate::state::StateArg;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    state: StateArg,
    /// The sink's name or address, as `cdl status` shows it
    #[arg(long, value_name = "SINK")]
    sink: String,
    /// The number of the event that it is stuck on
    seq: u64,
}

pub(crate) fn run(Args { state, sink, seq }: Args) -> Result {
    let state = state.one()?;
    state.report(state.log.skip(&sink, seq))
}

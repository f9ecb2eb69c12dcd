//! `cdl forget`

use crate::failure::Result;
use crate::state::StateArg;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    state: StateArg,
    /// The sink's name or address, as `cdl status` shows it
    #[arg(long, value_name = "SINK")]
    sink: String,
}

pub(crate) fn run(Args { state, sink }: Args) -> Result {
    (state.all()?.iter()).try_for_each(|state| state.report(state.log.forget(&sink)))
}

//! `cdl accept`

use std::io::{self, Write};

use crate::failure::Result;
use crate::report::escape;
use crate::state::StateArg;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    state: StateArg,
}

pub(crate) fn run(Args { state }: Args) -> Result {
    let state = state.one()?;
    let refusal = state.report(state.log.accept())?;
    let text = format!("the next poll is forced, for {} alone", refusal.code);
    // There is nowhere left to say that standard error is closed.
    let _ = writeln!(io::stderr(), "{}", escape(&text));
    Ok(())
}

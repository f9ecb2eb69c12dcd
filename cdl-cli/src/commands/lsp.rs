//! `cdl lsp`

use std::io;

use crate::failure::Result;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Some editors pass this; standard input and output are the only transport
    #[arg(long, hide = true)]
    stdio: bool,
}

pub(crate) fn run(_: Args) -> Result {
    crate::lsp::serve(io::stdin().lock(), io::stdout().lock())
}

//! `cdl eval`

use std::io::{self, Write};

use cdl_expr::Expression;

use crate::expression_input::{Options, report};
use crate::failure::Result;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The expression, such as 'lines | pluck("price") | sum'
    #[arg(allow_hyphen_values = true)]
    expression: String,
    #[command(flatten)]
    options: Options,
}

pub(crate) fn run(args: Args) -> Result {
    let failed = |error| report(&error, |_| "<expression>".into());
    let expression = Expression::parse(&args.expression).map_err(failed)?;
    let program = args
        .options
        .environment()
        .compile(&expression)
        .map_err(failed)?;
    let value = program
        .evaluate(&args.options.bindings()?)
        .map_err(failed)?;
    Ok(writeln!(io::stdout(), "{value}")?)
}

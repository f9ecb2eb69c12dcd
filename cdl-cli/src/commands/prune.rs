//! `cdl prune`

use std::io::{self, Write};
use std::time::SystemTime;

use cdl_expr::{Duration, Timestamp};
use cdl_runtime::counted;

use crate::failure::Result;
use crate::report::escape;
use crate::state::{self, Opened, StateArg};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    state: StateArg,
    /// A timestamp such as 2026-01-05T00:00:00Z, or an age such as 30d
    #[arg(long, value_name = "TIME", value_parser = time)]
    before: Timestamp,
}

fn time(text: &str) -> Result<Timestamp, &'static str> {
    let ago = || {
        let age = text
            .parse::<Duration>()
            .ok()
            .filter(|age| age.as_millis() >= 0)?;
        Timestamp::try_from(SystemTime::now())
            .ok()?
            .checked_sub(age)
    };
    let time = text.parse().ok().or_else(ago);
    time.ok_or("write a timestamp such as 2026-01-05T00:00:00Z, or an age such as 30d")
}

pub(crate) fn run(Args { state, before }: Args) -> Result {
    (state.all()?.iter()).try_for_each(|state| prune(state, before))
}

fn prune(state: &Opened, before: Timestamp) -> Result {
    let pruned = state.report(state.log.prune(before))?;
    let mut text = format!("pruned {}", counted(pruned.events, "event"));
    if let Some(shard) = state.location.shard() {
        text.insert_str(0, &format!("shard {shard}: "));
    }
    if pruned.bad_messages > 0 {
        text += &format!(" and {}", counted(pruned.bad_messages, "bad message"));
    }
    if let Some(sink) = &pruned.kept_for {
        let forget = state::command("forget", &state.location, &["--sink", sink]);
        text += &format!("; the next are kept for the sink `{sink}`");
        text += &format!("\nif it is no longer used: {forget}");
    }
    // There is nowhere left to say that standard error is closed.
    let _ = writeln!(io::stderr(), "{}", escape(&text));
    Ok(())
}

//! `cdl copy`

use std::io::{self, Write};
use std::path::PathBuf;

use cdl_runtime::counted;

use crate::failure::{Failure, Result};
use crate::report::escape;
use crate::state::{self, Opened, Which, report};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A state file, or a postgres:// URL; it is left as it is
    from: PathBuf,
    /// The same, where the state does not exist yet
    to: PathBuf,
    /// The capture, where FROM is a database
    #[arg(long, value_name = "NAME")]
    capture: Option<String>,
}

pub(crate) fn run(Args { from, to, capture }: Args) -> Result {
    let shard = None;
    let Ok([from]) = <[_; 1]>::try_from(Which { capture, shard }.of_one_capture(&from)?) else {
        let message = "a capture with shards cannot be copied; move its database with pg_dump";
        return Err(Failure::Invalid(message.into()));
    };
    let from = Opened::new(from)?;
    // No run may go on with the original while it is copied.
    let _held = from.report(from.location.store())?;
    let status = from.report(from.log.status())?;
    let Some(capture) = &status.capture else {
        let message = format!("{} has taken nothing yet", from.location);
        return Err(Failure::Invalid(message));
    };
    let to = state::named(&to, capture)?;
    let mut copy = report(&to, to.store())?;
    (copy.copy_from(&from.log)).map_err(|error| state::failed(None, &error))?;
    let (items, events) = (status.items, status.last_seq - status.pruned_seq);
    let (items, events) = (counted(items, "item"), counted(events, "event"));
    let text = format!("copied {items} and {events} to {to}; from now on, run only the copy");
    // There is nowhere left to say that standard error is closed.
    let _ = writeln!(io::stderr(), "{}", escape(&text));
    Ok(())
}

//! `cdl status`

mod table;

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use cdl_expr::{Duration, Timestamp};
use cdl_runtime::{
    Error, GoodSnapshot, LiveStatus, Location, Log, Refusal, SinkStatus, Status, counted,
};

use crate::config_file::ConfigFlag;
use crate::failure::{Failure, Result};
use crate::flag_hints;
use crate::observing;
use crate::report::escape;
use crate::state::{self, Opened, Which};

#[derive(clap::Args)]
#[command(mut_arg("capture", |flag| flag.requires("state")))]
pub(crate) struct Args {
    /// A state file that `cdl run` made, or a postgres:// URL [default: those of every capture in cdl.toml, as a table]
    #[arg(value_name = "STATE", conflicts_with = "config")]
    state: Option<PathBuf>,
    #[command(flatten)]
    which: Which,
    #[command(flatten)]
    config_flag: ConfigFlag,
    /// First read the whole state, to find damage
    #[arg(long)]
    verify: bool,
    /// Print the messages that could not be taken instead, as one JSON object on each line
    #[arg(long, requires = "state", conflicts_with_all = ["output", "max_age"])]
    bad_messages: bool,
    /// Fail unless the source has given something within this time, such as 2h
    #[arg(long, value_name = "AGE", value_parser = age)]
    max_age: Option<Duration>,
    /// How to print it
    #[arg(long, value_name = "FORM", default_value = "pretty")]
    output: Output,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Output {
    /// For people
    Pretty,
    /// One JSON object for each state, on a line of its own
    Json,
}

fn age(text: &str) -> Result<Duration, &'static str> {
    let age = text
        .parse::<Duration>()
        .ok()
        .filter(|age| age.as_millis() > 0);
    age.ok_or("write a duration above zero, such as 90m or 1d")
}

/// A state's status, and what the flags make of it.
#[derive(serde::Serialize)]
struct Verdict {
    is_healthy: bool,
    /// By `--max-age`.
    is_stale: bool,
    #[serde(flatten)]
    status: Status,
}

impl Args {
    fn judge(&self, log: &Log, now: Timestamp) -> Result<Verdict, Error> {
        if self.verify {
            log.verify()?;
        }
        let status = log.status()?;
        let is_stale = self
            .max_age
            .is_some_and(|age| status.is_older_than(age, now));
        Ok(Verdict {
            is_healthy: status.is_healthy() && !is_stale,
            is_stale,
            status,
        })
    }
}

pub(crate) fn run(args: Args) -> Result {
    let now = observing::now()?;
    let Some(state) = &args.state else {
        return table::of_config(&args, now);
    };
    let states = match args.bad_messages {
        true => args.which.of_one_capture(state)?,
        false => args.which.find(state)?,
    };
    let is_one = states.len() == 1 && (args.which.capture.is_some() || states[0].file().is_some());
    if !is_one && !args.bad_messages {
        return table::of_states(&states, &args, now);
    }
    let state = Opened::new(state::only(states)?)?;
    let verdict = state.report(args.judge(&state.log, now))?;
    if args.bad_messages {
        return print_bad_messages(&state);
    }
    if args.output == Output::Json {
        return print(&json_line(&verdict), verdict.is_healthy);
    }
    let stale = verdict
        .is_stale
        .then(|| ("stale", describe_staleness(&verdict.status)));
    let label = state.location.file().map_or("tables", |_| "file");
    let verified = args.verify.then(|| (label, "no damage found".to_owned()));
    let rows = rows(&state.location, &verdict.status)
        .into_iter()
        .chain(stale)
        .chain(verified);
    let line = |(label, value): (&str, String)| {
        format!(
            "{label:14}{}\n",
            escape(&value).replace('\n', &format!("\n{:14}", ""))
        )
    };
    print(&rows.map(line).collect::<String>(), verdict.is_healthy)
}

fn json_line(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("a status is plain data") + "\n"
}

/// The verdict outranks a reader that has seen enough.
fn print(text: &str, is_healthy: bool) -> Result {
    let printed = io::stdout().write_all(text.as_bytes());
    if is_healthy {
        Ok(printed?)
    } else {
        Err(Failure::Reported)
    }
}

fn describe_staleness(status: &Status) -> String {
    match status.last_taken() {
        Some(at) => format!("nothing has been taken since {at}"),
        None => "nothing has been taken yet".to_owned(),
    }
}

fn rows(state: &Location, status: &Status) -> Vec<(&'static str, String)> {
    let none = || "none".to_owned();
    let refusal = |refusal| describe_refusal(refusal, status.stands_refused);
    let mut rows = vec![
        ("capture", status.capture.clone().unwrap_or_else(none)),
        ("items", status.items.to_string()),
        ("events", describe_log(status)),
        (
            "last good",
            status.last_good.as_ref().map_or_else(none, describe_good),
        ),
        (
            "last refusal",
            status.last_refusal.as_ref().map_or_else(none, refusal),
        ),
    ];
    rows.extend(status.last_update.map(|at| ("last update", at.to_string())));
    let holding = status.last_good.iter().filter(|good| good.held > 0);
    rows.extend(holding.map(|good| ("held", describe_held(good))));
    rows.extend(
        status
            .live_run
            .iter()
            .map(|run| ("live run", describe_live_run(run))),
    );
    rows.extend(
        status
            .gaps
            .iter()
            .map(|gap| ("gap", format!("{}, {}", gap.at, gap.message))),
    );
    if let Some(last) = &status.last_bad_message {
        let (count, list) = (
            status.bad_messages,
            state::command("status", state, &["--bad-messages"]),
        );
        let text = format!(
            "{count}, the last at {}\n{}\nsee them with: {list}",
            last.at, last.cause
        );
        rows.push(("bad messages", text));
    }
    rows.extend(
        status
            .sinks
            .iter()
            .map(|sink| ("sink", describe_sink(state, sink))),
    );
    rows
}

fn describe_log(status: &Status) -> String {
    match status.pruned_seq {
        0 => status.last_seq.to_string(),
        pruned => format!("{}, the first {pruned} pruned", status.last_seq),
    }
}

fn describe_good(good: &GoodSnapshot) -> String {
    format!("{}, {}", good.at, counted(good.events, "event"))
}

fn describe_held(good: &GoodSnapshot) -> String {
    let mut lines = vec![format!(
        "{}, whose changes wait for a snapshot that mends them",
        counted(good.held, "invalid item")
    )];
    lines.extend_from_slice(&good.first_held);
    let unlisted = good.held.saturating_sub(good.first_held.len() as u64);
    if unlisted > 0 && unlisted < good.held {
        lines.push(format!("and {unlisted} more"));
    }
    lines.join("\n")
}

fn describe_refusal(
    Refusal {
        at, code, message, ..
    }: &Refusal,
    stands: bool,
) -> String {
    if stands {
        let flag = flag_hints::of_code(code).map(|flag| format!(" ({flag})"));
        format!(
            "{at}, {code}, and it stands\n{message}{}",
            flag.unwrap_or_default()
        )
    } else {
        format!("{at}, {code}, before the last good snapshot")
    }
}

fn describe_live_run(run: &LiveStatus) -> String {
    const RESTART: &str = "nothing is captured until `cdl run` is started again";
    let began = run.since;
    let trouble = run.trouble.as_ref().map(|trouble| {
        format!(
            "not capturing since {}, {}\n{}",
            trouble.since, trouble.code, trouble.message
        )
    });
    match (run.is_running, trouble) {
        (true, None) => format!("running since {began}"),
        (true, Some(trouble)) => format!("running, but {trouble}"),
        (false, None) => format!(
            "killed: the run that began at {began} is gone, and did not stop cleanly\n{RESTART}"
        ),
        (false, Some(trouble)) => format!("ended, and {trouble}\n{RESTART}"),
    }
}

fn describe_sink(state: &Location, sink: &SinkStatus) -> String {
    let mut text = match sink.backlog {
        0 => format!("{}: up to date", sink.address),
        backlog => format!("{}: {} waiting", sink.address, counted(backlog, "event")),
    };
    let next = (sink.position + 1).to_string();
    match &sink.failure {
        Some(failure) if failure.rejected => {
            let skip = state::command("skip", state, &["--sink", &sink.address, &next]);
            text += &format!(
                "\nstuck since {}: it rejected event {next}: {}",
                failure.since, failure.cause
            );
            text += &format!("\nskip that event with: {skip}");
        }
        Some(failure) => text += &format!("\nstuck since {}: {}", failure.since, failure.cause),
        None => {}
    }
    text
}

fn print_bad_messages(state: &Opened) -> Result {
    let mut out = BufWriter::new(io::stdout().lock());
    for message in state.log.bad_messages() {
        let message = state.report(message)?;
        let line = serde_json::json!({
            "at": message.at.to_string(),
            "position": message.position,
            "cause": message.cause,
            "body": String::from_utf8_lossy(&message.body),
        });
        writeln!(out, "{line}")?;
    }
    Ok(out.flush()?)
}

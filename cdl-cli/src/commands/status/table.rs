//! `cdl status` on many states: those of a `cdl.toml`, or of a database.

use cdl_runtime::config;
use cdl_runtime::{ErrorKind, Location, Timestamp};

use super::{Args, Output, Verdict, json_line, print};
use crate::config_file;
use crate::failure::{Failure, Result};
use crate::report::escape;

const HEADINGS: [&str; 6] = [
    "capture",
    "items",
    "events",
    "last taken",
    "waiting",
    "state",
];

#[derive(serde::Serialize)]
struct Row {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    shard: Option<u32>,
    /// What keeps it from running, or its state from being read.
    error: Option<String>,
    #[serde(flatten)]
    verdict: Option<Verdict>,
}

pub(super) fn of_config(args: &Args, now: Timestamp) -> Result {
    let config = args.config_flag.find()?.ok_or_else(|| {
        Failure::Usage("name a STATE, or run this where there is a cdl.toml".into())
    })?;
    let captures = config_file::report(config.captures())?;
    if captures.is_empty() {
        let file = config.path().display();
        return Err(Failure::Invalid(format!(
            "{file} lists no capture; name a STATE, or list them there, as in `captures = [\"*.cdl\"]`"
        )));
    }
    let rows = captures.iter().flat_map(|it| {
        let fault = it.plan.as_ref().err();
        (it.states.iter()).map(move |state| Row::of(&it.name, state, fault, args, now))
    });
    print_rows(&rows.collect::<Vec<_>>(), args)
}

pub(super) fn of_states(states: &[Location], args: &Args, now: Timestamp) -> Result {
    let row = |state: &Location| match state {
        Location::Postgres(place) => Row::of(place.capture(), state, None, args, now),
        _ => Row::of(&state.to_string(), state, None, args, now),
    };
    print_rows(&states.iter().map(row).collect::<Vec<_>>(), args)
}

fn print_rows(rows: &[Row], args: &Args) -> Result {
    let text = match args.output {
        Output::Json => rows.iter().map(json_line).collect(),
        Output::Pretty => align(rows),
    };
    print(&text, rows.iter().all(Row::is_healthy))
}

impl Row {
    fn of(
        name: &str,
        state: &Location,
        fault: Option<&config::Error>,
        args: &Args,
        now: Timestamp,
    ) -> Row {
        let verdict = state.log().and_then(|log| args.judge(&log, now));
        let error = match (fault, &verdict) {
            (Some(error), _) => Some(format!("cannot run: {}", error.message())),
            (_, Err(error)) if error.kind() == ErrorKind::Missing => Some("has never run".into()),
            (_, Err(error)) => Some(error.message().to_owned()),
            _ => None,
        };
        let verdict = verdict.ok().map(|it| Verdict {
            is_healthy: it.is_healthy && error.is_none(),
            ..it
        });
        Row {
            name: name.to_owned(),
            shard: state.shard(),
            error,
            verdict,
        }
    }

    fn is_healthy(&self) -> bool {
        self.verdict.as_ref().is_some_and(|it| it.is_healthy)
    }

    fn cells(&self) -> [String; 6] {
        let status = self.verdict.as_ref().map(|it| &it.status);
        let waiting = status.and_then(|it| it.sinks.iter().map(|sink| sink.backlog).max());
        let mut troubles: Vec<String> = self.error.iter().cloned().collect();
        troubles.extend(self.verdict.iter().flat_map(self::troubles));
        let shard = self.shard.map(|shard| format!("/{shard}"));
        [
            Some(self.name.clone() + &shard.unwrap_or_default()),
            status.map(|it| it.items.to_string()),
            status.map(|it| it.last_seq.to_string()),
            status
                .and_then(|it| it.last_taken())
                .map(|at| at.to_string()),
            waiting.map(|count| count.to_string()),
            Some(if troubles.is_empty() {
                "ok".into()
            } else {
                troubles.join("; ")
            }),
        ]
        .map(|cell| escape(&cell.unwrap_or_else(|| "-".into()).replace('\n', " ")))
    }
}

fn troubles(
    Verdict {
        status, is_stale, ..
    }: &Verdict,
) -> impl Iterator<Item = String> {
    let refusal = status.last_refusal.iter().filter(|_| status.stands_refused);
    let held = status.last_good.iter().filter(|good| good.held > 0);
    let stuck = status.sinks.iter().filter(|sink| sink.failure.is_some());
    let run = status.live_run.iter().filter(|run| !run.is_capturing());
    (refusal.map(|it| format!("refused: {}", it.code)))
        .chain(held.map(|good| format!("{} held", good.held)))
        .chain(stuck.map(|sink| format!("{} is stuck", sink.address)))
        .chain(run.map(|run| match &run.trouble {
            Some(trouble) => format!("not capturing: {}", trouble.code),
            None => "killed".to_owned(),
        }))
        .chain(is_stale.then(|| "stale".to_owned()))
}

fn align(rows: &[Row]) -> String {
    let lines: Vec<_> = [HEADINGS.map(str::to_owned)]
        .into_iter()
        .chain(rows.iter().map(Row::cells))
        .collect();
    let [a, b, c, d, e] = std::array::from_fn(|column| {
        lines
            .iter()
            .map(|cells| cells[column].chars().count())
            .max()
            .unwrap_or(0)
    });
    let line = |[name, items, events, taken, waiting, state]: &[String; 6]| {
        format!("{name:a$}  {items:>b$}  {events:>c$}  {taken:d$}  {waiting:>e$}  {state}\n")
    };
    lines.iter().map(line).collect()
}

//! What needs a person, and the way forward.
//!
//! An error's message may quote an item, a receiver's answer or a capture's text. So these are
//! worded from its code alone, and name the command that shows the rest.

use std::path::Path;

use super::Fault;
use super::meter::Readings;
use crate::{Error, Location, SinkStatus, Status};

/// Something that needs a person. It holds no event data and no secret.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Concern {
    /// The error's stable code.
    pub code: String,
    /// What is wrong.
    pub what: String,
    /// The way forward, each step with any command for it.
    pub steps: Vec<(&'static str, Option<String>)>,
}

type Step = (&'static str, Option<String>);

const READ_LOG: Step = ("The log has the cause.", None);
const RELOAD: Step = ("Mend it, and send SIGHUP to reload.", None);

fn concern(code: &str, what: impl Into<String>, steps: impl Into<Vec<Step>>) -> Concern {
    Concern {
        code: code.to_owned(),
        what: what.into(),
        steps: steps.into(),
    }
}

fn command(name: &str, subject: &[String], rest: &[&str]) -> Option<String> {
    let words = subject
        .iter()
        .map(String::as_str)
        .chain(rest.iter().copied());
    shlex::try_join(["cdl", name].into_iter().chain(words)).ok()
}

fn see_why(state: &[String]) -> Step {
    ("See why:", command("status", state, &[]))
}

pub(super) fn of_deployment(fault: &Fault) -> Concern {
    let what = "The configuration could not be reloaded, so everything runs as it was";
    concern(fault.code(), what, [READ_LOG, RELOAD])
}

pub(super) fn of_capture(it: &Readings, status: Option<&Result<Status, Error>>) -> Vec<Concern> {
    let mut concerns = Vec::new();
    concerns.extend(
        it.fault
            .iter()
            .map(|fault| concern(fault.code(), "It is not running", mend(fault, &it.file))),
    );
    concerns.extend(it.rejection.iter().map(|fault| {
        let what = "Its new version cannot run, so it goes on as it was";
        concern(fault.code(), what, mend(fault, &it.file))
    }));
    match (status, &it.state.as_ref().map(Location::arguments)) {
        (Some(Ok(status)), Some(state)) => {
            concerns.extend(of_capturing(status, state, it.is_running));
            let sinks = status.sinks.iter();
            let deployed = sinks.filter(|sink| it.sinks.contains_key(&sink.address));
            concerns.extend(deployed.filter_map(|sink| of_sink(sink, state)));
        }
        (Some(Err(error)), Some(state)) if it.fault.is_none() => {
            let what = "Its state cannot be read";
            concerns.push(concern(error.code(), what, [see_why(state)]));
        }
        _ => {}
    }
    concerns
}

fn mend(fault: &Fault, file: &Path) -> [Step; 2] {
    match fault.code().split('.').next().unwrap_or_default() {
        _ if fault.code() == Fault::PANIC => [READ_LOG, ("It is started again by itself.", None)],
        _ if fault.code() == "state.locked" => [
            ("Another run has its state.", None),
            ("It starts once that has stopped.", None),
        ],
        _ if fault.code() == "source.moved" => [
            ("Its state was made from a source at another address.", None),
            (
                "If the items are the same, take it out, force one run, and put it back.",
                None,
            ),
        ],
        _ if fault.code() == "state.storage" => [READ_LOG, ("It is tried again by itself.", None)],
        "syntax" | "capture" | "document" => {
            let file = [file.to_string_lossy().into_owned()];
            [("See why:", command("check", &file, &[])), RELOAD]
        }
        _ => [READ_LOG, RELOAD],
    }
}

fn of_capturing(status: &Status, state: &[String], is_running: bool) -> Vec<Concern> {
    let mut concerns = Vec::new();
    let run = status.live_run.as_ref().filter(|_| is_running);
    if let Some(trouble) = run.and_then(|run| run.trouble.as_ref()) {
        concerns.push(concern(
            &trouble.code,
            "It is not capturing",
            [see_why(state)],
        ));
    }
    if let Some(refusal) = status
        .last_refusal
        .as_ref()
        .filter(|_| status.stands_refused)
    {
        let code = &refusal.code;
        let next = match cdl_eval::ErrorKind::forceable(code) {
            Some(_) => ("If the snapshot is right:", command("accept", state, &[])),
            None => ("The next good poll ends this, and catches up.", None),
        };
        concerns.push(concern(code, refused(code), [see_why(state), next]));
    }
    if let Some(held @ 1..) = status.last_good.as_ref().map(|good| good.held) {
        let what = format!("Invalid items are held as they were: {held}");
        let mend = ("Mend them at the source.", None);
        concerns.push(concern(
            "snapshot.invalid_item",
            what,
            [see_why(state), mend],
        ));
    }
    concerns
}

fn refused(code: &str) -> String {
    let why = match code.strip_prefix("snapshot.") {
        None if code.starts_with("source.") => return "The source could not be read".to_owned(),
        None => return "The last poll failed".to_owned(),
        Some("unreadable" | "io") => "it cannot be read as a list of items",
        Some("invalid_item") => "an item is invalid",
        Some("partial") => "it seems to be only a part of the source",
        Some("errors") => "the source reports errors beside its items",
        Some("cut_row") => "its last row seems cut short",
        Some("total_row") => "its last row seems to be a sum",
        Some("mass_removal") => "too many of the known items would go",
        Some("vanished_field") => "a field is gone from the items",
        Some("respelt_column") => "a field is now spelt another way",
        Some(_) => "it is doubtful",
    };
    format!("The snapshot is refused: {why}")
}

fn of_sink(sink: &SinkStatus, state: &[String]) -> Option<Concern> {
    let (address, next) = (&sink.address, (sink.position + 1).to_string());
    Some(if sink.failure.as_ref()?.rejected {
        let skip = command("skip", state, &["--sink", address, &next]);
        let what = format!("The sink {address} rejects event {next}");
        concern(
            "sink.rejected",
            what,
            [see_why(state), ("To go on without that event:", skip)],
        )
    } else {
        let retried = ("It is tried again, and its events wait.", None);
        let what = format!("The sink {address} is failing");
        concern("sink.failed", what, [see_why(state), retried])
    })
}

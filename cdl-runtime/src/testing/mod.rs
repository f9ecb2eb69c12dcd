//! Tests of a capture: folders of snapshots, each with the events that they should give.
//!
//! ```
//! use cdl_runtime::testing::{Case, FIRST_TIME};
//! use cdl_runtime::{Context, Plan, parse_capture};
//!
//! # let folder = tempfile::tempdir()?;
//! # let placed = folder.path().join("placed");
//! # std::fs::create_dir(&placed)?;
//! std::fs::write(placed.join("1.json"), "[]")?;
//! std::fs::write(placed.join("2.json"), r#"[{"id": 7}]"#)?;
//! std::fs::write(placed.join("events.jsonl"), r#"{"type": "Placed", "key": "7"}"#)?;
//!
//! let plan = Plan::compile(&parse_capture("capture Orders\n  key id\n  append Placed")?)?;
//! for case in Case::all_in(folder.path())? {
//!     let events = case.run(&plan, &Context::at(FIRST_TIME.parse()?))?;
//!     assert_eq!(case.compare(&events)?, None);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;

use std::path::{Path, PathBuf};
use std::{fs, io};

use cdl_eval::{MemoryState, Value};
use cdl_expr::{json, write_json_string};
use similar::TextDiff;

pub use self::error::{Error, ErrorKind};
use crate::live::{self, NamedFile, Timing};
use crate::{Context, Entry, Plan, Timestamp};

/// The time of a first snapshot, unless another is given.
pub const FIRST_TIME: &str = "2026-01-01T00:00:00Z";
const STEP_MILLIS: i64 = 60_000;
const EXPECTED: &str = "events.jsonl";
/// An event's members, as a difference shows them. An expected event needs the first two.
const MEMBERS: [&str; 7] = ["type", "key", "data", "tags", "occurred", "seq", "capture"];

/// One folder: snapshots in the order of their names, and `events.jsonl`.
#[derive(Debug, Clone)]
pub struct Case {
    folder: PathBuf,
}

impl Case {
    /// The folders in `tests`, by name. It is an error if there is none.
    pub fn all_in(tests: &Path) -> Result<Vec<Case>, Error> {
        let folders = entries(tests)?.into_iter().filter(|path| path.is_dir());
        let cases: Vec<_> = folders.map(|folder| Case { folder }).collect();
        if cases.is_empty() {
            return Err(wrong(tests, "it has no folder of snapshots"));
        }
        Ok(cases)
    }

    /// Where it is.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The events as JSON lines. The first snapshot is the baseline, at the context's time, and
    /// each is a minute after the one before, unless its name starts with a date or a timestamp.
    pub fn run(&self, plan: &Plan, context: &Context) -> Result<String, Error> {
        let is_snapshot = |path: &PathBuf| {
            path.is_file()
                && !path.ends_with(EXPECTED)
                && path.extension().is_none_or(|it| it != "md")
        };
        let snapshots: Vec<_> = entries(&self.folder)?
            .into_iter()
            .filter(is_snapshot)
            .collect();
        if snapshots.len() < 2 {
            return Err(wrong(
                &self.folder,
                "it needs a baseline, and a snapshot to compare with that",
            ));
        }
        let (mut state, mut lines, mut seq) = (MemoryState::new(), Vec::new(), 0);
        let mut next_time = context.occurred();
        for path in snapshots {
            let time = time_in_name(&path).unwrap_or(next_time);
            next_time = Timestamp::from_millis(time.as_millis() + STEP_MILLIS).unwrap_or(time);
            let mut take = || -> Result<(), live::Error> {
                let mut read = NamedFile::new(&path, Timing::default()).open()?;
                let snapshot = read.snapshot().baseline(true).dated(true);
                let seen = plan.observe(&state, snapshot, &context.clone().with_time(time))?;
                for event in &seen.events {
                    seq += 1;
                    crate::Form::Json.write_line(&Entry::new(event, seq), &mut lines);
                }
                Ok(state.apply(seen.delta)?)
            };
            take().map_err(|error| Error::of_snapshot(path.clone(), error))?;
        }
        Ok(String::from_utf8(lines).expect("events are text"))
    }

    /// Makes these the expected events.
    pub fn update(&self, events: &str) -> Result<(), Error> {
        let path = self.folder.join(EXPECTED);
        fs::write(&path, events).map_err(|cause| Error::of_file(path, cause))
    }

    /// How `events` differ from the expected ones, if they do: `-` is expected, and `+` was given.
    /// A member that the expected event at that place leaves out is not compared.
    pub fn compare(&self, events: &str) -> Result<Option<String>, Error> {
        let path = self.folder.join(EXPECTED);
        let expected = match fs::read_to_string(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                return Err(Error::none_expected(path));
            }
            read => read.map_err(|cause| Error::of_file(path.clone(), cause))?,
        };
        let expected =
            parse(expected.trim_start_matches('\u{feff}')).map_err(|fault| wrong(&path, &fault))?;
        let given = parse(events).map_err(|fault| wrong(&self.folder, &fault))?;
        let model = |at: usize| expected.get(at).or(expected.last());
        let spell = |events: &[Value], hidden: &[&str]| -> String {
            let line = |(at, event): (usize, &Value)| {
                let is_shown = |name: &&str| {
                    !hidden.contains(name) && model(at).is_none_or(|it| it.get(name).is_some())
                };
                let values = MEMBERS
                    .into_iter()
                    .filter(is_shown)
                    .filter_map(|name| event.get(name));
                values.map(sorted_json).collect::<Vec<_>>().join(" ") + "\n"
            };
            events.iter().enumerate().map(line).collect()
        };
        // One event too many would renumber all the rest.
        let mut spellings = [&MEMBERS[5..], &[]]
            .into_iter()
            .map(|hidden| (spell(&expected, hidden), spell(&given, hidden)));
        Ok(spellings
            .find(|(expected, given)| expected != given)
            .map(|(expected, given)| {
                TextDiff::from_lines(&expected, &given)
                    .unified_diff()
                    .context_radius(2)
                    .to_string()
            }))
    }
}

fn parse(lines: &str) -> Result<Vec<Value>, String> {
    let event = |(line, number): (&str, usize)| {
        let parsed = json::parse(line, 1024)
            .map_err(|error| format!("line {number}: {}", error.message()))?;
        let event = parsed.root().to_value();
        let is_member = |name: &str| MEMBERS.contains(&name);
        let names_are_right = event
            .as_map()
            .is_some_and(|map| map.iter().all(|(name, _)| is_member(name)));
        if names_are_right && MEMBERS[..2].iter().all(|name| event.get(name).is_some()) {
            return Ok(event);
        }
        Err(format!(
            "line {number}: an event has `type` and `key`, and may have {}",
            MEMBERS[2..].join(", ")
        ))
    };
    lines
        .lines()
        .zip(1..)
        .filter(|(line, _)| !line.trim().is_empty())
        .map(event)
        .collect()
}

fn sorted_json(value: &Value) -> String {
    if let Some(list) = value.as_list() {
        return format!(
            "[{}]",
            list.iter().map(sorted_json).collect::<Vec<_>>().join(",")
        );
    }
    let Some(map) = value.as_map() else {
        return value.to_json();
    };
    let member = |(name, value): (&cdl_expr::Text, &Value)| {
        let mut text = String::new();
        write_json_string(name, &mut text);
        format!("{text}:{}", sorted_json(value))
    };
    let mut members: Vec<_> = map.iter().map(member).collect();
    members.sort();
    format!("{{{}}}", members.join(","))
}

/// `2026-03-01`, or `2026-03-01T09-30-00Z` with `-` or `:`, at the start of the name.
fn time_in_name(path: &Path) -> Option<Timestamp> {
    let name = path.file_name()?.to_str()?;
    let clock = name
        .get(10..20)
        .filter(|it| it.starts_with('T') && it.ends_with('Z'));
    format!(
        "{}{}",
        name.get(..10)?,
        clock.unwrap_or("T00:00:00Z").replace('-', ":")
    )
    .parse()
    .ok()
}

/// Those that are not hidden, with `2` before `10`.
fn entries(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let listed = fs::read_dir(folder).and_then(|it| it.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> =
        listed.map_err(|cause| Error::of_file(folder.to_owned(), cause))?;
    let name = |path: &PathBuf| {
        path.file_name()
            .unwrap_or_default()
            .as_encoded_bytes()
            .to_vec()
    };
    paths.retain(|path| !name(path).starts_with(b"."));
    paths.sort_by_cached_key(|path| {
        let name = name(path);
        let runs = name.chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
        let pad = |run: &[u8]| {
            if run[0].is_ascii_digit() {
                40_usize.saturating_sub(run.len())
            } else {
                0
            }
        };
        let padded: Vec<u8> = runs
            .flat_map(|run| [&[b'0'; 40][..pad(run)], run].concat())
            .collect();
        (padded, name)
    });
    Ok(paths)
}

fn wrong(path: &Path, fault: &str) -> Error {
    Error::of_file(path.to_owned(), io::Error::other(fault))
}

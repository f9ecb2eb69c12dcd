//! The Rust side of `benches/compare`.
//!
//! `snapshot-peers generate FOLDER ITEMS CHURN LAYOUT` writes `old.EXT` and `new.EXT`.
//! `snapshot-peers SIDE CAPTURE OLD NEW EVENTS` prints the seconds that the first snapshot and the
//! next poll took, and writes the poll's events.
//! `snapshot-peers read FORMAT PLACE` only reads the data with its library, and prints its size.
//! `snapshot-peers grow children|lines SIZE` prints the seconds and megabytes of one such job.

mod growth;
mod readers;
mod structs;

use std::error::Error;
use std::fs::{self, File};
use std::hint::black_box;
use std::io::{BufWriter, Read, Write};
use std::path::Path;
use std::time::Instant;

use cdl_benches::invoices::Feed;
use cdl_eval::outbox::{Entry, Form};
use cdl_eval::{Context, Format, MemoryState, Plan, Snapshot, Timestamp, parse_capture};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// Something that remembers snapshots and writes the events between them. The first is silent.
trait Side {
    fn poll(&mut self, snapshot: &Path, events: &mut dyn Write) -> Result;
}

fn main() -> Result {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["generate", folder, items, churn, layout] => {
            generate(Path::new(folder), items.parse()?, churn.parse()?, layout)
        }
        ["read", format, place] => {
            println!("{}", readers::read(format, place)?);
            Ok(())
        }
        ["grow", what, size] => growth::measure(what, size.parse()?),
        [side, capture, old, new, events] => {
            let plan = Plan::compile(&parse_capture(&fs::read_to_string(capture)?)?)?;
            // The first round warms the process, as it does DuckDB's.
            let mut seconds = [0.0; 2];
            for _ in 0..2 {
                let mut side: Box<dyn Side> = match side {
                    "cdl" => Box::new(Cdl {
                        plan: plan.clone(),
                        state: MemoryState::new(),
                    }),
                    "structs" => Box::<structs::Structs>::default(),
                    "xxh3" => Box::new(HashOnly),
                    _ => return Err("the sides are cdl, structs and xxh3".into()),
                };
                for (seconds, snapshot) in seconds.iter_mut().zip([old, new]) {
                    let mut out = BufWriter::with_capacity(1 << 16, File::create(events)?);
                    let start = Instant::now();
                    side.poll(Path::new(snapshot), &mut out)?;
                    out.flush()?;
                    *seconds = start.elapsed().as_secs_f64();
                }
            }
            println!("{} {}", seconds[0], seconds[1]);
            Ok(())
        }
        _ => Err("run benches/compare".into()),
    }
}

fn generate(folder: &Path, items: usize, churn: usize, layout: &str) -> Result {
    let (format, extension) = match layout {
        "csv" => (Format::Csv, "csv"),
        "ndjson" => (Format::Ndjson, "ndjson"),
        "shuffled" | "stamped" => (Format::Ndjson, "json"),
        _ => (Format::Json, "json"),
    };
    fs::create_dir_all(folder)?;
    for (seed, (name, text)) in (0..).zip(
        ["old", "new"].into_iter().zip(
            Feed {
                items,
                churn,
                format,
            }
            .snapshots(),
        ),
    ) {
        let text = match layout {
            "shuffled" => {
                let mut lines: Vec<&str> = text.lines().collect();
                lines.sort_by_cached_key(|line| {
                    twox_hash::XxHash3_128::oneshot_with_seed(seed, line.as_bytes())
                });
                format!("[{}]", lines.join(","))
            }
            "stamped" => {
                let stamp = |line: &str| {
                    let open = &line[..line.len() - 1];
                    format!(r#"{open},"fetchedAt":"2026-10-0{}T06:00:00Z"}}"#, seed + 1)
                };
                format!(
                    "[{}]",
                    text.lines().map(stamp).collect::<Vec<_>>().join(",")
                )
            }
            "pretty" => {
                let list: serde_json::Value = serde_json::from_str(&text)?;
                serde_json::to_string_pretty(
                    &serde_json::json!({ "count": items, "invoices": list }),
                )?
            }
            "csv" => widened(&text),
            _ => text,
        };
        fs::write(folder.join(name).with_extension(extension), text)?;
    }
    Ok(())
}

/// Adds thirty columns that the capture does not read.
fn widened(csv: &str) -> String {
    let widen = |(number, row): (usize, &str)| {
        let cell = |column: usize| {
            if number == 0 {
                format!(",extra{column}")
            } else {
                format!(",{}", &row[column % 8..12])
            }
        };
        format!("{row}{}\n", (0..30).map(cell).collect::<String>())
    };
    csv.lines().enumerate().map(widen).collect()
}

struct Cdl {
    plan: Plan,
    state: MemoryState,
}

impl Side for Cdl {
    fn poll(&mut self, path: &Path, out: &mut dyn Write) -> Result {
        let snapshot = Snapshot::from_reader(File::open(path)?)
            .format(Format::from_path(path).unwrap_or_default());
        let context = Context::at(Timestamp::UNIX_EPOCH)
            .with_threads(std::thread::available_parallelism()?.get());
        let seen = self
            .plan
            .observe(&self.state, snapshot.baseline(true), &context)?;
        let mut line = Vec::new();
        for (event, seq) in seen.events.iter().zip(1..) {
            line.clear();
            Form::Json.write_line(&Entry::new(event, seq), &mut line);
            out.write_all(&line)?;
        }
        Ok(self.state.apply(seen.delta)?)
    }
}

/// The floor: reading the file and hashing it.
struct HashOnly;

impl Side for HashOnly {
    fn poll(&mut self, path: &Path, _: &mut dyn Write) -> Result {
        let (mut file, mut buffer) = (File::open(path)?, vec![0; 1 << 17]);
        while let count @ 1.. = file.read(&mut buffer)? {
            black_box(twox_hash::XxHash3_128::oneshot(&buffer[..count]));
        }
        Ok(())
    }
}

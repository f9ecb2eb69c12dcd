//! Drafts, samples and schemas on three real feeds.

use std::fs;
use std::path::{Path, PathBuf};

use cdl_eval::*;

use crate::drafts::try_draft;
use crate::feed::context;
use crate::schemas::Validator;

const FEEDS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/data/feeds");
/// One has a renamed column, and the other is empty.
const BAD: [&str; 2] = ["sp500/09.csv", "ca-fires/07.json"];

fn good_snapshots(feed: &str, ending: &str) -> Vec<PathBuf> {
    let names = (1..=15).map(|number| format!("{feed}/{number:02}.{ending}"));
    let good = names.filter(|name| !BAD.contains(&name.as_str()));
    good.map(|name| Path::new(FEEDS).join(name)).collect()
}

fn open(path: &Path) -> Snapshot<'static> {
    Snapshot::from_reader(fs::File::open(path).unwrap()).format(Format::from_path(path).unwrap())
}

/// Every snapshot is taken with no warning, and whichever is the sample, every event validates.
fn check(capture: &Capture, snapshots: &[PathBuf]) {
    let plan = Plan::compile(capture).unwrap();
    let (mut state, mut events) = (MemoryState::new(), Vec::new());
    let mut schemas = vec![plan.event_schema()];
    for path in snapshots {
        let seen = plan.observe(&state, open(path), &context()).unwrap();
        events.extend(seen.events);
        state.apply(seen.delta).unwrap();
        let sample = plan.sample(open(path), &context());
        assert_eq!(sample.warnings(), [], "{path:?}\n{capture}");
        schemas.extend(Some(sample.event_schema()).filter(|schema| !schemas.contains(schema)));
    }
    assert!(!events.is_empty());
    schemas
        .iter()
        .for_each(|schema| Validator::new(schema).accepts_all(&events));
}

#[test]
#[ignore = "reads outside data"]
fn drafts_and_schemas_hold_for_every_snapshot_of_the_real_feeds() {
    for (feed, ending, key) in [
        ("sp500", "csv", "Symbol"),
        ("nhc-storms", "json", "id"),
        ("ca-fires", "json", "UniqueId"),
    ] {
        let snapshots = good_snapshots(feed, ending);
        let mut captures = Vec::new();
        for name in ["capture.cdl", "expressions.cdl"] {
            let text = fs::read_to_string(Path::new(FEEDS).join(feed).join(name)).unwrap();
            captures.push(parse_capture(&text).unwrap());
        }
        for path in &snapshots {
            let draft = try_draft(&format!("{feed}/01.{ending}"), fs::read(path).unwrap()).unwrap();
            assert_eq!(draft.capture().key().unwrap().to_string(), key);
            assert!(draft.doubts().is_empty(), "{draft}");
            if captures
                .iter()
                .all(|other| other.to_string() != draft.to_string())
            {
                captures.push(draft.capture().clone());
            }
        }
        captures
            .iter()
            .for_each(|capture| check(capture, &snapshots));
    }
}

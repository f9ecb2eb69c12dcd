//! Real feeds, one process for each snapshot.

use std::fs;
use std::path::Path;

use super::{parse_lines, without_ids};
use crate::sandbox::Sandbox;

const FEEDS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/data/feeds");

#[test]
#[ignore = "reads the real feeds, which are not part of the project"]
fn real_feeds_give_their_expected_events() {
    for (feed, extension, bad) in [
        ("sp500", "csv", Some(9)),
        ("nhc-storms", "json", None),
        ("ca-fires", "json", Some(7)),
    ] {
        let path = |name: String| Path::new(FEEDS).join(feed).join(name).display().to_string();
        for capture in ["capture", "expressions"] {
            let (sandbox, mut printed) = (Sandbox::new(&[]), String::new());
            for n in 1..=15 {
                let files = [
                    path(format!("{capture}.cdl")),
                    path(format!("{n:02}.{extension}")),
                ];
                let flags = [
                    "--state",
                    "feed.db",
                    "--baseline",
                    "--at",
                    "2026-01-01T00:00:00Z",
                ];
                let run = sandbox.run(&[&["run", &files[0], &files[1]], &flags[..]].concat());
                // That capture does not name the column that was renamed.
                let is_refused = bad == Some(n) && (feed, capture) != ("sp500", "expressions");
                printed += &run.exits(i32::from(is_refused)).stdout;
            }
            let expected = fs::read_to_string(path(format!("{capture}.events.jsonl"))).unwrap();
            assert_eq!(
                without_ids(&printed),
                parse_lines(&expected),
                "{feed}/{capture}"
            );
        }
    }
}

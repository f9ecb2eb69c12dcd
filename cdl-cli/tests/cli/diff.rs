use std::fs;
use std::process::Stdio;

use crate::sandbox::{Outcome, Sandbox};

const CAPTURE: &str = "\
capture Stock
  key sku
  append Counted
    tag stock
    when count
      count = $.count
      shelf.note = $.note
";
const AT: &str = "--at=2026-01-05T10:00:00Z";

fn sandbox() -> Sandbox {
    Sandbox::new(&[
        ("c.cdl", CAPTURE),
        ("1.json", r#"[{"sku": "A", "count": 1}]"#),
        (
            "2.json",
            r#"[{"sku": "A", "count": 2.50, "note": "a\n\u001b[2J"}]"#,
        ),
        ("3.CSV", "sku;count\nA;3\n"),
        ("cut.json", "[\n{\"sku\":"),
        ("keyless.json", "[{\"sku\": \"A\", \"count\": 7},\n{}]"),
    ])
}

#[test]
fn events_are_numbered_across_snapshots_and_a_refused_one_is_passed_over() {
    let outcome = sandbox()
        .run(&[
            "diff",
            "c.cdl",
            "1.json",
            "2.json",
            "cut.json",
            "absent.json",
            "3.CSV",
            AT,
        ])
        .exits(1);
    let outcome = outcome
        .says("1.json: 1 item, 1 added, 0 changed, 0 removed, 0 events\n")
        .says("error[snapshot.unreadable]: refused cut.json:2:8: the JSON is cut short")
        .says("cannot read absent.json");
    let start = r#""capture":"Stock","type":"Counted","key":"A","occurred":"2026-01-05T10:00:00Z","tags":["stock"]"#;
    assert_eq!(
        outcome.stdout.lines().collect::<Vec<_>>(),
        [
            format!(
                r#"{{"seq":1,{start},"data":{{"count":2.50,"shelf":{{"note":"a\n\u001b[2J"}}}}}}"#
            ),
            format!(r#"{{"seq":2,{start},"data":{{"count":"3","shelf":{{"note":null}}}}}}"#),
        ]
    );
}

#[test]
fn a_refused_baseline_ends_the_diff() {
    let outcome = sandbox()
        .run(&["diff", "c.cdl", "keyless.json", "1.json", "2.json"])
        .exits(1);
    let outcome = outcome.says("keyless.json:2:1: the key `sku` is missing");
    assert!(
        outcome.stdout.is_empty() && !outcome.stderr.contains("1.json"),
        "{outcome:?}"
    );
}

#[test]
fn pretty_output_reads_like_news_and_escapes_control_characters() {
    let outcome = sandbox()
        .run(&["diff", "c.cdl", "1.json", "2.json", AT, "--output=pretty"])
        .exits(0);
    assert_eq!(
        outcome.stdout,
        r"Stock at 2026-01-05T10:00:00Z
   1  Counted  A  #stock
        count       2.50
        shelf.note  a\n\u{1b}[2J
"
    );
}

#[test]
fn cloudevents_have_the_key_as_their_subject() {
    let outcome = sandbox()
        .run(&["diff", "c.cdl", "1.json", "2.json", "--output=cloudevents"])
        .exits(0);
    let event: serde_json::Value = serde_json::from_str(&outcome.stdout).unwrap();
    assert_eq!(
        (&event["subject"], &event["tags"]),
        (&"A".into(), &r#"["stock"]"#.into())
    );
}

#[test]
fn settings_are_overridden_and_held_items_are_reported() {
    let outcome = sandbox().run(&[
        "diff",
        "c.cdl",
        "1.json",
        "keyless.json",
        "--set",
        "on_invalid=hold",
    ]);
    outcome
        .exits(0)
        .says("held keyless.json:2:1")
        .says("1 event (1 held)");
    let outcome = sandbox().run_with_input(
        &["diff", "c.cdl", "3.CSV", "-", "--set", "format=csv"],
        "sku,count\nA,4\n",
    );
    outcome.exits(0).says("<stdin>: 1 item, 0 added, 1 changed");
}

#[test]
fn force_accepts_a_lost_column() {
    let sandbox = sandbox();
    sandbox.write("4.csv", "sku\nA\n");
    sandbox
        .run(&["diff", "c.cdl", "3.CSV", "4.csv"])
        .exits(1)
        .says("--force");
    sandbox
        .run(&["diff", "c.cdl", "3.CSV", "4.csv", "--force"])
        .exits(0)
        .says("1 event");
}

#[test]
fn context_and_environment_values_reach_events() {
    let sandbox = sandbox();
    sandbox.write(
        "c.cdl",
        format!("{CAPTURE}      by = `${{$context.who}} ${{$env.CDL_SITE}}`"),
    );
    let args = ["diff", "c.cdl", "1.json", "2.json", "--context", "who=a=b"];
    sandbox
        .run(&args)
        .exits(1)
        .says("`$env.CDL_SITE`, which has no value");
    let outcome = Outcome::of(sandbox.command(&args).env("CDL_SITE", "north")).exits(0);
    assert!(
        outcome.stdout.contains(r#""by":"a=b north""#),
        "{outcome:?}"
    );
}

#[test]
fn wrong_usage_has_status_2() {
    sandbox().run(&["diff", "c.cdl", "1.json"]).exits(2);
    for flag in [
        "--at=today",
        "--context=who",
        "--context=key=1",
        "--output=xml",
        "--capture=Other",
    ] {
        sandbox()
            .run(&["diff", "c.cdl", "1.json", "2.json", flag])
            .exits(2);
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let sandbox = sandbox();
    let outcome = Outcome::of(
        sandbox
            .command(&["diff", "c.cdl", "1.json", "2.json"])
            .stdout(Stdio::from(writer)),
    )
    .exits(0);
    assert!(!outcome.stderr.contains("error"), "{outcome:?}");
}

#[test]
#[ignore = "reads outside data"]
fn real_feeds_give_their_expected_events() {
    let feeds = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/data/feeds");
    for (feed, capture, refused) in [
        ("sp500", "capture", Some("09.csv")),
        ("sp500", "expressions", None),
        ("nhc-storms", "capture", None),
        ("nhc-storms", "expressions", None),
        ("ca-fires", "capture", Some("07.json")),
        ("ca-fires", "expressions", Some("07.json")),
    ] {
        let extension = if feed == "sp500" { "csv" } else { "json" };
        let mut command = Sandbox::new(&[]).command(&[
            "diff",
            &format!("{capture}.cdl"),
            "--at=2026-01-01T00:00:00Z",
        ]);
        command
            .current_dir(format!("{feeds}/{feed}"))
            .args((1..=15).map(|number| format!("{number:02}.{extension}")));
        let outcome = Outcome::of(&mut command).exits(i32::from(refused.is_some()));
        assert_eq!(
            outcome.stderr.matches("refused").count(),
            usize::from(refused.is_some())
        );
        let outcome = outcome.says(
            &refused
                .map(|name| format!("refused {name}"))
                .unwrap_or_default(),
        );
        let events = |text: &str| {
            text.lines()
                .map(|line| serde_json::from_str(line).unwrap())
                .collect::<Vec<serde_json::Value>>()
        };
        let expected =
            fs::read_to_string(format!("{feeds}/{feed}/{capture}.events.jsonl")).unwrap();
        assert_eq!(
            events(&outcome.stdout),
            events(&expected),
            "{feed}/{capture}"
        );
    }
}

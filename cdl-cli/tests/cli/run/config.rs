//! `cdl run` beside a `cdl.toml`.

use super::{brief, cdl, events, sandbox, started};
use crate::sandbox::Sandbox;

#[test]
fn a_sink_goes_by_its_name_and_a_misspelt_one_makes_no_file() {
    let sandbox = started();
    sandbox.write(
        "cdl.toml",
        "[sinks.ledger]\nto = 'first.jsonl'\nonly = ['Moved']",
    );
    cdl(&sandbox, "run orders.cdl 1.json --to leger")
        .exits(1)
        .says("did you mean `ledger`?");
    assert!(!sandbox.path("leger").exists());
    cdl(&sandbox, "run orders.cdl 1.json --to ledger --to ledger")
        .exits(2)
        .says("twice");
    events(&sandbox, "run orders.cdl 1.json --to ledger --to ./plain");
    assert_eq!(brief(&sandbox.read("first.jsonl")), ["1 Moved 1"]);
    assert!(cdl(&sandbox, "status orders.db").stdout.contains("ledger"));
    cdl(&sandbox, "forget orders.db --sink ledger").exits(0);
}

#[test]
fn a_wrong_file_is_reported_with_its_place_before_anything_is_stored() {
    let sandbox = sandbox();
    for (toml, words) in [
        (
            "[sinks.a]\n  tp = 'https://hunter2@example.com'",
            "cdl.toml:2:3: unknown key `tp`",
        ),
        (
            "[sinks.a]\nto = 'a.jsonl'\nonly = ['Mved']",
            "did you mean `Moved`?",
        ),
        (
            "[sinks.a]\nto = '$env.CDL_UNSET'",
            "`$env.CDL_UNSET` has no value",
        ),
    ] {
        sandbox.write("cdl.toml", toml);
        let outcome = cdl(&sandbox, "run orders.cdl 1.json --to a")
            .exits(1)
            .says(words);
        assert!(!outcome.stderr.contains("hunter2") && !sandbox.path("orders.db").exists());
    }
    cdl(&sandbox, "run orders.cdl 1.json --config none.toml")
        .exits(1)
        .says("none.toml: cannot read");
}

#[test]
fn a_listed_capture_runs_as_it_is_deployed_unless_flags_say_otherwise() {
    let capture = "capture C\n  key id\n  append Seen\n    tenant = $context.tenant";
    let toml = "captures = ['*.cdl']\nstate = 'state'\n[capture.C]\nbaseline = true\ncontext.tenant = 'north'";
    let sandbox = Sandbox::new(&[
        ("site/cdl.toml", toml),
        ("site/c.cdl", capture),
        ("unlisted.cdl", capture),
        ("1.json", r#"[{"id": 1}]"#),
        ("2.json", r#"[{"id": 1}, {"id": 2}]"#),
        ("3.json", r#"[{"id": 1}, {"id": 2}, {"id": 3}]"#),
    ]);
    let run = |words| {
        cdl(&sandbox, &format!("run {words} --config site/cdl.toml"))
            .exits(0)
            .stdout
    };
    assert_eq!(run("site/c.cdl 1.json"), "");
    assert!(run("site/c.cdl 2.json").contains("north"));
    assert!(run("site/c.cdl 3.json --context tenant=south").contains("south"));
    assert!(sandbox.path("site/state/C.db").exists() && !sandbox.path("site/c.db").exists());
    assert!(run("unlisted.cdl 1.json --context tenant=west").contains("west"));
    assert!(sandbox.path("unlisted.db").exists());
}

#[test]
fn status_says_what_to_do_where_no_capture_is_listed() {
    let sandbox = Sandbox::new(&[("cdl.toml", "sinks.chat.to = '-'")]);
    cdl(&sandbox, "status")
        .exits(1)
        .says("cdl.toml lists no capture; name a STATE");
}

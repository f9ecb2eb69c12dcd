//! `cdl init`, `cdl schema` and `cdl check --sample`

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const STOCK: &str = "sku;count\nA;1\nB;2\n";
const MISSPELT: &str = "capture Stock\n  key sku\n  append Counted\n    now = $.cuont\n";

#[test]
fn a_draft_from_standard_input_runs_unedited() {
    let sandbox = Sandbox::new(&[("old.txt", STOCK), ("new.txt", "sku;count\nA;1\nB;3\n")]);
    let draft = sandbox.run_with_input(&["init", "-"], STOCK).exits(0);
    assert_eq!(draft.stderr, "");
    sandbox.write("a.cdl", draft.stdout);
    sandbox.run(&["fmt", "--check", "a.cdl"]).exits(0);
    let checked = sandbox.run_with_input(&["check", "a.cdl", "--sample", "-"], STOCK);
    assert_eq!(checked.exits(0).stderr, "a.cdl: ok\n");
    let events = sandbox
        .run(&["diff", "a.cdl", "old.txt", "new.txt"])
        .exits(0);
    let event: Value = serde_json::from_str(&events.stdout).unwrap();
    assert_eq!(
        event["data"],
        json!({"count": "3", "previous": {"count": "2"}})
    );
}

#[test]
fn init_says_when_the_key_is_doubtful_or_missing() {
    let sandbox = Sandbox::new(&[("none.json", "[]"), ("flags.json", r#"[{"on": true}]"#)]);
    sandbox
        .run(&["init", "none.json"])
        .exits(0)
        .says("`id` is a guess");
    let refused = sandbox
        .run(&["init", "flags.json"])
        .exits(1)
        .says("found no key");
    assert_eq!(refused.stdout, "");
}

#[test]
fn check_points_at_a_path_that_the_sample_lacks() {
    let sandbox = Sandbox::new(&[
        ("a.cdl", MISSPELT),
        ("a.csv", STOCK),
        ("twice.csv", "sku,x\nA,1\nA,2\n"),
    ]);
    sandbox
        .run(&["check", "a.cdl", "--sample", "a.csv"])
        .exits(0)
        .says("a.cdl:4:13")
        .says("did you mean `count`?")
        .says("ok, with 1 warning");
    sandbox
        .run(&["check", "a.cdl", "--sample", "twice.csv"])
        .exits(1)
        .says("refused twice.csv");
    sandbox
        .run(&["check", "a.cdl", "a.cdl", "--sample", "-"])
        .exits(2);
    sandbox
        .run(&["check", "a.cdl", "--set", "format=csv"])
        .exits(2);
}

#[test]
fn schema_is_narrowed_only_by_a_sample_that_the_capture_takes() {
    let capture = MISSPELT.replace("cuont", "count");
    let sandbox = Sandbox::new(&[("a.cdl", &capture), ("a.csv", STOCK), ("cut.json", "[")]);
    let now = |args: &[&str]| {
        let mut schema: Value = serde_json::from_str(&sandbox.run(args).exits(0).stdout).unwrap();
        schema["$defs"]["Counted"]["properties"]["now"].take()
    };
    assert_eq!(now(&["schema", "a.cdl"]), json!({}));
    assert_eq!(
        now(&["schema", "a.cdl", "--sample", "a.csv"]),
        json!({"type": ["string", "null"]})
    );
    assert_eq!(
        sandbox
            .run(&["schema", "a.cdl", "--sample", "cut.json"])
            .exits(1)
            .stdout,
        ""
    );
}

use crate::sandbox::Sandbox;

#[test]
fn prints_the_value_as_json() {
    let sandbox = Sandbox::new(&[("data.json", "\u{feff}{\"price\": 19.90, \"wait\": \"90m\"}")]);
    let outcome = sandbox.run(&["eval", "[price, wait | duration]", "--data", "data.json"]);
    assert_eq!(outcome.exits(0).stdout, "[19.90,\"1h30m\"]\n");
    let outcome = sandbox.run_with_input(&["eval", "--data", "-", "-n * 2"], r#"{"n": 4}"#);
    assert_eq!(outcome.exits(0).stdout, "-8\n");
    assert_eq!(sandbox.run(&["eval", "--1"]).exits(0).stdout, "1\n");
}

#[test]
fn an_error_has_its_code_place_and_hint() {
    let sandbox = Sandbox::new(&[("data.json", r#"{"total": 1}"#)]);
    sandbox
        .run(&["eval", "a && b"])
        .exits(1)
        .says("syntax.expression")
        .says("<expression>:1:3")
        .says("write `and`");
    sandbox
        .run(&["eval", "1 + totl", "--data", "data.json"])
        .exits(1)
        .says("<expression>:1:5")
        .says("did you mean `total`?");
    sandbox
        .run(&["eval", ""])
        .exits(1)
        .says("syntax.expression");
    sandbox
        .run(&["eval", "'abc' | upper", "--budget", "5"])
        .exits(1)
        .says("flow.limit");
    sandbox.run(&["eval"]).exits(2);
}

#[test]
fn bad_data_is_refused() {
    let deep = format!("{{\"a\": {}", "[".repeat(100_000));
    let sandbox = Sandbox::new(&[
        ("cut.json", "{\n\"a\": "),
        ("list.json", "[1]"),
        ("deep.json", &deep),
    ]);
    for (file, message) in [
        ("cut.json", "cut.json:2:6"),
        ("list.json", "must be an object"),
        ("deep.json", "flow.limit"),
        ("none.json", "cannot read none.json"),
    ] {
        assert_eq!(
            sandbox
                .run(&["eval", "1", "--data", file])
                .exits(1)
                .says(message)
                .stdout,
            ""
        );
    }
}

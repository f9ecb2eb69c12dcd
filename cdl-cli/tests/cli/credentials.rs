//! A variable that a credential setting uses is for that setting alone.

use cdl_runtime::config::Config;

use crate::live::loopback::http::{Server, ok};
use crate::sandbox::{Outcome, Sandbox};

fn run(setting: &str, toml: &str, arguments: &[&str]) -> Outcome {
    let capture = format!(
        "capture Orders\n  source api\n    {setting}\n  key id\n  append Seen\n    value = $env.VALUE\n"
    );
    let server = Server::start(|_| ok("[]"));
    let with_server = |text: &str| text.replace("SERVER", server.url.trim_start_matches("http://"));
    let sandbox = Sandbox::new(&[
        ("c.cdl", &with_server(&capture)),
        ("cdl.toml", &with_server(toml)),
        ("a.json", "[]"),
        ("b.json", r#"[{"id": 1}]"#),
        ("body.json", r#"{"key": "$env.VALUE"}"#),
    ]);
    Outcome::of(sandbox.command(arguments).env("VALUE", "hunter2"))
}

fn assert_refused(outcome: Outcome) {
    let outcome = outcome.says("`$env.VALUE` is a credential");
    assert!(outcome.stdout.is_empty() && !outcome.stderr.contains("hunter2"));
}

const DIFF: &[&str] = &["diff", "c.cdl", "a.json", "b.json"];

#[test]
fn a_mapping_cannot_read_what_a_credential_setting_uses() {
    for setting in [
        "auth bearer $env.VALUE",
        "header X-Key $env.VALUE",
        "url https://ann:$env.VALUE@SERVER",
        "route /orders?key=$env.VALUE",
    ] {
        assert_refused(run(setting, "", DIFF));
    }
    assert_refused(run(
        "url http://SERVER\n    body @body.json",
        "",
        &["run", "c.cdl", "--once"],
    ));
    let plain = run("route /shops/$env.VALUE/orders", "", DIFF).exits(0);
    assert!(plain.stdout.contains(r#""value":"hunter2""#));
}

#[test]
fn nor_what_one_in_the_config_uses() {
    for toml in [
        "[sinks.chat]\nto = 'http://SERVER'\nauth = 'bearer $env.VALUE'",
        "[sinks.chat]\nto = 'http://SERVER/hooks/$env.VALUE'",
        "[capture.Orders]\nset = { auth = 'bearer $env.VALUE' }",
        "[capture.Orders]\napi = { Shop = 'http://ann:$env.VALUE@SERVER' }",
    ] {
        assert_refused(run(
            "api Shop",
            toml,
            &["run", "c.cdl", "b.json", "--dry-run"],
        ));
    }
}

#[test]
fn nor_what_another_capture_of_the_config_uses() {
    let reader = "capture Reader\n  source file\n    path b.json\n  key id\n  append Seen\n    value = $env.VALUE\n";
    for (setting, table) in [
        ("auth bearer $env.VALUE", ""),
        ("auth bearer $env.VALUE\n  append", ""),
        ("body @body.json", ""),
        ("poll 1m", "set = { auth = 'bearer $env.VALUE' }"),
    ] {
        let owner = format!("capture Owner\n  source api\n    api Shop\n    {setting}\n");
        let toml = format!("captures = ['*.cdl']\n[capture.Owner]\n{table}");
        let sandbox = Sandbox::new(&[
            ("reader.cdl", reader),
            ("owner.cdl", &owner),
            ("cdl.toml", &toml),
            ("b.json", r#"[{"id": 1}]"#),
            ("body.json", r#"{"key": "$env.VALUE"}"#),
        ]);
        let mut command = sandbox.command(&["run", "reader.cdl", "b.json", "--dry-run"]);
        assert_refused(Outcome::of(command.env("VALUE", "hunter2")));

        let config = Config::load(sandbox.path("cdl.toml"), |_| Some("hunter2".into()));
        let reader = config.unwrap().captures().unwrap().pop().unwrap();
        assert!(reader.name == "Reader" && reader.context.is_credential("VALUE"));
    }
}

//! What all commands share: statuses, diagnostics, colour and pipes.

use crate::sandbox::{Outcome, Sandbox};

fn errors_of(capture: &str) -> String {
    Sandbox::new(&[("a.cdl", capture)])
        .run(&["parse", "a.cdl"])
        .exits(1)
        .stderr
}

#[test]
fn wrong_usage_exits_with_2() {
    for args in [&[][..], &["nonsense"], &["parse"], &["completions", "cmd"]] {
        Sandbox::new(&[]).run(args).exits(2);
    }
}

#[test]
fn an_unreadable_file_is_named() {
    let sandbox = Sandbox::new(&[]);
    sandbox.write("wide.cdl", b"\xff\xfec\0");
    sandbox
        .run(&["parse", "none.cdl"])
        .exits(1)
        .says("error: cannot read none.cdl: ");
    sandbox
        .run(&["parse", "wide.cdl"])
        .exits(1)
        .says("save it as UTF-8");
}

#[test]
fn a_diagnostic_shows_its_code_place_source_and_hint() {
    let drawn = errors_of(
        "\u{feff}capture A\r\n  key a\r\n  key b\r\n  append É\r\n    when é or b and c\r\n  nested",
    );
    assert_eq!(drawn, include_str!("drawn_errors.txt"));
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let sandbox = Sandbox::new(&[("a.cdl", "capture A \u{1b}[2J\u{9b}2J\u{202e}\u{7}")]);
    for file in ["a.cdl", "\u{1b}[2J\u{9b}"] {
        let drawn = Outcome::of(sandbox.command(&["parse", file]).env("CLICOLOR_FORCE", "1"))
            .exits(1)
            .stderr;
        assert!(
            !drawn.contains("\u{1b}[2J") && !drawn.contains(['\u{9b}', '\u{202e}', '\u{7}']),
            "{drawn:?}"
        );
    }
}

#[test]
fn credentials_are_not_quoted() {
    for line in [
        "auth bearer hunter2",
        "auth hunter2",
        "secert hunter2",
        "secret = hunter2",
        "auth: bearer hunter2",
        "header X-Key hunter2",
        "url https://me:hunter2@example.com/a",
        "route /a?token=hunter2",
    ] {
        let drawn = errors_of(&format!("capture A\n  source api\n\t{line}"));
        assert!(
            drawn.contains("*******") && !drawn.contains("hunter2"),
            "{drawn}"
        );
    }
    assert!(errors_of("capture A\n  append E\n    secret = `open").contains("secret = `open"));
    assert!(errors_of("capture A\n\tauth bearer $env.TOKEN").contains("auth bearer $env.TOKEN"));
}

#[test]
fn an_unknown_setting_is_quoted_without_its_value() {
    for line in [
        "    token hunter2",
        "    password = hunter2",
        "    authorization Bearer hunter2",
        "    auht hunter2 x",
        "    key hunter2",
        "    api-key: hunter2",
        "    token=hunter2",
        "    secret=hunter2",
        "    auth:hunter2",
        "    uri https://example.com/hooks/hunter2",
        "    url me:hunter2@example.com # why",
        "  token hunter2",
    ] {
        let text = format!("capture A\n  source api\n{line}\n  key id\n");
        let said = Sandbox::new(&[("a.cdl", &text)])
            .run(&["check", "a.cdl"])
            .stderr;
        assert!(said.contains("***") && !said.contains("hunter2"), "{said}");
    }
    let around = "capture A\n  source api\n    format xlm\n  key id\n  append E\n    when a b\n";
    assert!(errors_of(around).contains("when a b"));
    let sandbox = Sandbox::new(&[("a.cdl", &around.replace("a b", "a"))]);
    sandbox.run(&["check", "a.cdl"]).says("format xlm");

    let sandbox = Sandbox::new(&[("a.cdl", "capture A\n  source api\n  key id")]);
    for set in [
        "tokn=hunter2",
        "auth bearer hunter2",
        "auth basic hunter2==",
        "secret:hunter2",
    ] {
        let said = sandbox.run(&["check", "a.cdl", "--set", set]).stderr;
        assert!(!said.is_empty() && !said.contains("hunter2"), "{said}");
    }
}

#[test]
fn an_error_far_along_a_line_is_placed_and_cut_short() {
    let drawn = errors_of(&format!("capture A\n  nested {} stray", "é".repeat(50_000)));
    assert!(
        drawn.contains("a.cdl:2:50011") && drawn.contains("é stray") && drawn.len() < 2_000,
        "{drawn}"
    );
}

#[test]
fn colour_follows_the_environment() {
    let sandbox = Sandbox::new(&[("a.cdl", "oops")]);
    let coloured = |variables: &[&str]| {
        let variables = variables.iter().map(|name| (name, "1"));
        Outcome::of(sandbox.command(&["parse", "a.cdl"]).envs(variables))
            .stderr
            .contains('\u{1b}')
    };
    assert!(
        !coloured(&[])
            && coloured(&["CLICOLOR_FORCE"])
            && !coloured(&["CLICOLOR_FORCE", "NO_COLOR"])
    );
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let sandbox = Sandbox::new(&[("a.cdl", "capture A")]);
    for args in [["parse", "a.cdl"], ["completions", "bash"]] {
        let (_, writer) = std::io::pipe().unwrap();
        assert_eq!(
            Outcome::of(sandbox.command(&args).stdout(writer))
                .exits(0)
                .stderr,
            ""
        );
    }
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(
            Sandbox::new(&[])
                .run(&["completions", shell])
                .exits(0)
                .stdout
                .contains("fmt")
        );
    }
}

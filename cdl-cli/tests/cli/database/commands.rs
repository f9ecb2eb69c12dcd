//! The commands on a state, where that is in a database.

use crate::cluster::{Cluster, PASSWORD};
use crate::sandbox::{Outcome, Sandbox};

fn sandbox() -> Sandbox {
    Sandbox::new(&[
        (
            "c.cdl",
            "capture Orders\n  key id\n  append Seen\n    n = $.n\n",
        ),
        ("1.json", r#"[{"id": 1, "n": 1}, {"id": 2, "n": 1}]"#),
        ("2.json", r#"[{"id": 1, "n": 2}, {"id": 2, "n": 1}]"#),
        ("3.json", r#"[{"id": 1, "n": 2}, {"id": 2, "n": 3}]"#),
    ])
}

/// `DB` stands for the URL.
fn run(sandbox: &Sandbox, url: &str, line: &str) -> Outcome {
    let words = line
        .split(' ')
        .map(|word| if word == "DB" { url } else { word });
    let outcome = sandbox.run(&words.collect::<Vec<_>>());
    let printed = format!("{}{}", outcome.stdout, outcome.stderr);
    assert!(!printed.contains(PASSWORD), "{printed}");
    outcome
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_state_moves_to_a_database_and_back_with_its_events_and_sinks() {
    let (cluster, sandbox) = (Cluster::start(), sandbox());
    let root = cluster.path("root.crt");
    let url = format!(
        "{}?sslmode=verify-full&sslrootcert={}",
        cluster.url(),
        root.display()
    );
    let run = |line| run(&sandbox, &url, line);
    run("run c.cdl 1.json --to out.jsonl").exits(0);
    run("status DB --capture Orders")
        .exits(1)
        .says("state.missing");
    run("copy c.db DB")
        .exits(0)
        .says("copied 2 items and 2 events");
    run("copy c.db DB").exits(1).says("state.not_empty");
    let trial = run("run c.cdl 2.json --state DB --dry-run").exits(0);
    assert_eq!(trial.stdout.lines().count(), 1);
    assert!(
        run("explain c.cdl 2.json --state DB --key 1")
            .exits(0)
            .stdout
            .contains("Seen")
    );
    run("run c.cdl 1.json 2.json --state DB --to out.jsonl").exits(0);
    assert_eq!(
        run("events DB --capture Orders").exits(0).stdout,
        sandbox.read("out.jsonl")
    );
    run("events DB").exits(2).says("--capture");
    run("events DB --capture Order")
        .exits(1)
        .says("its captures are Orders");
    assert!(run("status DB --verify").exits(0).stdout.contains("Orders"));

    run("copy DB back.db --capture Orders").exits(0);
    run("run c.cdl 3.json --state back.db --to out.jsonl").exits(0);
    assert_eq!(run("events back.db").stdout, sandbox.read("out.jsonl"));
    assert_eq!(sandbox.read("out.jsonl").lines().count(), 4);
    run("prune DB --capture Orders --before 0s")
        .exits(0)
        .says("pruned 3 events");
}

#[test]
fn a_url_that_does_not_work_is_no_file_and_shows_no_password() {
    let sandbox = sandbox();
    for (url, code) in [
        ("postgress://ann:hunter2@db/x", "state.url"),
        ("postgres://ann:hunter2/@db/x", "state.url"),
        (
            "postgres://ann:hunter2@/x?host=/no/such/folder",
            "state.storage",
        ),
        (
            "postgres:///x?host=/no/such/folder&password=hunter2",
            "state.storage",
        ),
    ] {
        for line in [
            "run c.cdl 1.json --state DB",
            "status DB",
            "events DB --capture A",
        ] {
            run(&sandbox, url, line).exits(1).says(code);
        }
    }
}

#[test]
fn a_mapping_cannot_read_the_url_of_the_state() {
    let sandbox = sandbox();
    sandbox.write("cdl.toml", "state = '$env.DATABASE'");
    sandbox.write(
        "c.cdl",
        "capture Orders\n  key id\n  append Seen\n    n = $env.DATABASE\n",
    );
    let mut command = sandbox.command(&["run", "c.cdl", "1.json", "--state", "c.db"]);
    let outcome = Outcome::of(command.env("DATABASE", "postgres://ann:hunter2@db/x"));
    outcome.exits(1).says("credential");
}

#[test]
fn a_url_in_the_wrong_place_shows_no_password() {
    let (sandbox, url) = (sandbox(), "postgres://ann:hunter2@db/x?password=hunter2");
    run(&sandbox, url, "run c.cdl 1.json DB")
        .exits(2)
        .says("--state");
    run(&sandbox, url, "explain c.cdl DB --key 1")
        .exits(2)
        .says("--state");
    run(&sandbox, url, "status c.db DB").exits(2).says("@db/x");
}

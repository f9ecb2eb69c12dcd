//! `cdl run CAPTURE` as a process: flags, signals, kills and what it leaves behind.

#[path = "../../../cdl-runtime/tests/runtime/live/loopback/mod.rs"]
pub(crate) mod loopback;
mod serve;

use std::fs::{self, File};
use std::net::SocketAddr;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use serde_json::Value;

use self::loopback::http::{Client, Reply, Server, ok, reply};
use self::loopback::nats::{Broker, PASSWORD};
use self::loopback::{wait_for, wait_until};
use crate::sandbox::{Outcome, Sandbox};

/// A sandbox with `c.cdl`, whose source has its kind and then a setting on each line.
pub(crate) fn capture(source: &str) -> Sandbox {
    let source = source.replace('\n', "\n    ");
    let text =
        format!("capture Orders\n  source {source}\n  key id\n  append Seen\n    step = $.step\n");
    Sandbox::new(&[("c.cdl", &text)])
}

fn events(lines: &str) -> Vec<Value> {
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn keys(lines: &str) -> Vec<String> {
    events(lines)
        .iter()
        .map(|event| event["key"].as_str().unwrap().to_owned())
        .collect()
}

/// A `cdl run c.cdl` in the background, logging to the file `log`.
pub(crate) struct Daemon<'a> {
    process: Child,
    sandbox: &'a Sandbox,
}

impl<'a> Daemon<'a> {
    pub(crate) fn start(sandbox: &'a Sandbox, flags: &[&str]) -> Self {
        Daemon::of(sandbox, &[&["run", "c.cdl"], flags].concat())
    }

    pub(crate) fn of(sandbox: &'a Sandbox, args: &[&str]) -> Self {
        let mut command = sandbox.command(args);
        command
            .stdout(Stdio::piped())
            .stderr(File::create(sandbox.path("log")).unwrap());
        Daemon {
            process: command.spawn().unwrap(),
            sandbox,
        }
    }

    /// Waits for a whole line of the log that holds `text`, and gives the rest of it.
    #[track_caller]
    pub(crate) fn logs(&self, text: &str) -> String {
        wait_for(text, || {
            Some(
                self.sandbox
                    .read("log")
                    .split_once(text)?
                    .1
                    .split_once('\n')?
                    .0
                    .to_owned(),
            )
        })
    }

    pub(crate) fn address(&self) -> SocketAddr {
        self.logs("listening on http://").parse().unwrap()
    }

    pub(crate) fn signal(&self, name: &str) {
        let sent = Command::new("sh")
            .arg("-c")
            .arg(format!("kill -{name} {}", self.process.id()))
            .status();
        assert!(sent.unwrap().success());
    }

    #[track_caller]
    pub(crate) fn exits(&mut self, status: i32) {
        let ended = wait_for("the exit", || self.process.try_wait().unwrap());
        assert_eq!(ended.code(), Some(status), "{}", self.sandbox.read("log"));
    }
}

/// Kills it, as a crash would.
impl Drop for Daemon<'_> {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

/// Checks the state file and its side files too.
#[track_caller]
pub(crate) fn assert_nowhere(secret: &str, sandbox: &Sandbox, printed: &str) {
    assert!(!printed.contains(secret), "{printed}");
    let paths = fs::read_dir(sandbox.path(""))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| !path.ends_with("c.cdl")) {
        assert!(
            !String::from_utf8_lossy(&fs::read(&path).unwrap()).contains(secret),
            "{path:?}"
        );
    }
}

#[test]
#[ignore = "reads the shared data"]
fn the_grammars_example_runs_unedited() {
    let example = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../shared/data/invoices/capture.cdl"
    );
    let invoices = |status| {
        ok(format!(
            r#"[{{"id": "A-1", "status": "{status}", "contactName": "Berg, Liv"}}]"#
        ))
    };
    let server = Server::scripted([invoices("sendt"), invoices("betalt")]);
    let (sandbox, api) = (
        Sandbox::new(&[]),
        format!("LegacyInvoicingApi={}", server.url),
    );
    let poll = || {
        sandbox
            .run(&["run", example, "--state", "c.db", "--api", &api, "--once"])
            .exits(0)
    };
    assert_eq!(poll().stdout, "");
    let types: Vec<Value> = events(&poll().stdout)
        .iter()
        .map(|event| event["type"].clone())
        .collect();
    assert_eq!(types, ["InvoiceStatusChanged", "InvoicePaidFromSent"]);
    assert_eq!(server.targets(), ["/invoices"; 2]);
}

#[test]
fn a_failed_poll_exits_1_and_shows_in_the_status() {
    let server = Server::scripted([reply(404, &[], ""), ok("<html>"), ok(r#"[{"id": 1}]"#)]);
    let sandbox = capture(&format!("api\nurl {}", server.url));
    let once = || sandbox.run(&["run", "c.cdl", "--once"]);
    once()
        .exits(1)
        .says("source.unavailable")
        .says("404 Not Found");
    once()
        .exits(1)
        .says("snapshot.unreadable")
        .says("line 1, column 1");
    sandbox.run(&["status", "c.db"]).exits(1);
    assert_eq!(
        keys(
            &once()
                .exits(0)
                .says("1 item, 1 added, 0 changed, 0 removed, 1 event")
                .stdout
        ),
        ["1"]
    );
    sandbox.run(&["status", "c.db"]).exits(0);
}

#[test]
fn a_wrong_setting_is_shown_in_place_and_makes_no_state() {
    let sandbox = capture("api\napi Shop\nroute /orders");
    sandbox
        .run(&["run", "c.cdl"])
        .exits(1)
        .says("c.cdl:3:5")
        .says("--api Shop=");
    sandbox
        .run(&["run", "c.cdl", "--set", "pol=5m"])
        .exits(1)
        .says("did you mean `poll`?");
    sandbox.run(&["run", "c.cdl", "a.json", "--once"]).exits(2);
    let wrong = sandbox
        .run(&["run", "c.cdl", "--api", "http://ann:hunter2@localhost"])
        .exits(2);
    assert_nowhere("hunter2", &sandbox, &wrong.stderr);
    assert!(!sandbox.path("c.db").exists());
}

#[test]
fn a_files_path_starts_at_the_capture_unless_it_is_overridden() {
    let sandbox = capture("file\npath a.json");
    sandbox.write("in/c.cdl", sandbox.read("c.cdl"));
    for (name, text) in [
        ("in/a.json", r#"[{"id": "beside"}]"#),
        ("a.json", r#"[{"id": "here"}]"#),
    ] {
        sandbox.write(name, text);
    }
    let once = |flags: &[&str]| sandbox.run(&[&["run", "in/c.cdl", "--once"], flags].concat());
    assert_eq!(keys(&once(&["--dry-run"]).exits(0).stdout), ["beside"]);
    assert_eq!(
        keys(&once(&["--dry-run", "--set", "path=a.json"]).exits(0).stdout),
        ["here"]
    );
    assert!(!sandbox.path("in/c.db").exists());
    once(&["--to", "in/a.json"])
        .exits(2)
        .says("which this run reads");
}

#[test]
fn standard_input_is_read_to_its_end() {
    let sandbox = capture("message\nbroker -");
    let flags = [
        "run",
        "c.cdl",
        "--log",
        "off",
        "--at",
        "2026-01-05T10:00:00Z",
    ];
    let clean = sandbox.run_with_input(&flags, "{\"id\": 1}\n").exits(0);
    assert_eq!(events(&clean.stdout)[0]["occurred"], "2026-01-05T10:00:00Z");
    assert_eq!(clean.stderr, "");
    let mixed = sandbox
        .run_with_input(&flags, "oops\n{\"id\": 2}\n")
        .exits(1)
        .says("1 bad message");
    assert_eq!(keys(&mixed.stdout), ["2"]);
}

#[test]
fn one_capture_feeds_another() {
    let sandbox = Sandbox::new(&[
        (
            "up.cdl",
            "capture Up\n  key id\n  append Named\n    when added\n      name = $.name\n  append Rated\n    when stars\n      stars = $.stars\n  append Other\n    name = 0",
        ),
        (
            "down.cdl",
            "capture Down\n  source events\n    broker -\n    from Named\n    from Rated\n  key $eventSourceId\n  append Praised\n    when stars if `stars > 3`\n      name = $.name",
        ),
        ("1.json", r#"[{"id": "a", "name": "Inn"}]"#),
        ("2.json", r#"[{"id": "a", "name": "Inn", "stars": 5}]"#),
        ("3.json", r#"[{"id": "a", "name": "Inn", "stars": 2}]"#),
    ]);
    let up = [
        "run",
        "up.cdl",
        "1.json",
        "2.json",
        "3.json",
        "--output",
        "cloudevents",
    ];
    let lines = sandbox.run(&up).exits(0).stdout;
    let down = || {
        sandbox
            .run_with_input(&["run", "down.cdl"], &lines)
            .exits(0)
            .stdout
    };
    let praised = events(&down());
    assert_eq!(
        (praised.len(), praised[0]["data"].to_string()),
        (1, r#"{"name":"Inn"}"#.to_owned())
    );
    assert_eq!(down(), "");
}

#[test]
fn a_baseline_that_could_never_end_is_wrong_usage() {
    for (source, way) in [
        ("webhook\nlisten 0", "snapshot"),
        ("message\nbroker -", "--once"),
    ] {
        let sandbox = capture(source);
        sandbox
            .run(&["run", "c.cdl", "--baseline"])
            .exits(2)
            .says(way);
        assert!(!sandbox.path("c.db").exists());
    }
}

#[cfg(unix)]
#[test]
fn the_status_tells_a_kill_from_a_stop() {
    let sandbox = capture("webhook\nlisten 0");
    for (signal, status) in [("KILL", 1), ("TERM", 0)] {
        let mut daemon = Daemon::start(&sandbox, &[]);
        daemon.address();
        sandbox.run(&["status", "c.db"]).exits(0);
        daemon.signal(signal);
        daemon.process.wait().unwrap();
        sandbox.run(&["status", "c.db"]).exits(status);
    }
}

#[test]
fn no_secret_reaches_the_log_an_error_or_the_state() {
    const SECRET: &str = "hunter2";
    let echo = |status| move |request: &loopback::http::Message| reply(status, &[], &request.head);
    let (api, sink) = (Server::start(|_| Reply::Hang), Server::start(echo(400)));
    let with_login = |server: &Server| server.url.replace("://", &format!("://ann:{SECRET}@"));
    let sandbox = capture(&format!(
        "api\nurl {}/$env.KEY/o?key={SECRET}\nheader X-Key {SECRET}\nretries 0",
        with_login(&api)
    ));
    let to = format!(
        "{}/{SECRET}{SECRET}{SECRET}?key={SECRET}",
        with_login(&sink)
    );
    let poll = |says: &str| {
        let mut command =
            sandbox.command(&["run", "c.cdl", "--once", "--log", "debug", "--to", &to]);
        let polled = Outcome::of(command.env("KEY", SECRET)).exits(1).says(says);
        assert_nowhere(
            SECRET,
            &sandbox,
            &(polled.stderr + &sandbox.run(&["status", "c.db"]).stdout),
        );
    };
    api.answer(echo(403));
    poll("403");
    api.answer(echo(200));
    poll("snapshot.unreadable");
    api.answer(|_| Reply::Cut(Vec::new()));
    poll("source.unavailable");
    api.answer(|_| reply(200, &["Link: <>; rel=next"], r#"[{"id": 1}]"#));
    poll("loop");
    api.answer(|_| reply(200, &["ETag: \"1\""], r#"[{"id": 1}]"#));
    poll("rejected event 1");
}

#[test]
fn snapshots_can_go_to_a_url_which_is_retried() {
    let sink = Server::scripted([reply(503, &[], ""), ok(""), ok("")]);
    let sandbox = capture("file");
    sandbox.write("a.json", r#"[{"id": 1}, {"id": 2}]"#);
    sandbox
        .run(&["run", "c.cdl", "a.json", "--to", &sink.url])
        .exits(0);
    let subjects: Vec<Value> = sink
        .requests()
        .iter()
        .map(|request| events(&request.body)[0]["subject"].clone())
        .collect();
    assert_eq!(subjects, ["1", "1", "2"]);
}

#[cfg(unix)]
#[test]
fn a_signal_stops_cleanly_and_a_second_one_at_once() {
    let sandbox = capture("webhook\nlisten 0");
    for (id, signal) in ["INT", "TERM"].into_iter().enumerate() {
        let mut daemon = Daemon::start(&sandbox, &["--to", "out.jsonl"]);
        let mut client = Client::connect(daemon.address()).unwrap();
        assert_eq!(client.send("POST /", &[], "bad").unwrap().status(), 400);
        assert_eq!(
            client
                .send("POST /", &[], &format!(r#"{{"id": {id}}}"#))
                .unwrap()
                .status(),
            200
        );
        sandbox.run(&["run", "c.cdl"]).exits(1).says("state.locked");
        daemon.signal(signal);
        daemon.exits(0);
        assert_eq!(keys(&sandbox.read("out.jsonl")).len(), id + 1);
    }
    let hanging = Server::start(|_| Reply::Hang);
    let mut daemon = Daemon::start(&sandbox, &["--to", &hanging.url]);
    wait_until("a delivery", || !hanging.requests().is_empty());
    daemon.signal("INT");
    daemon.logs("stopping");
    daemon.signal("INT");
    daemon.exits(130);
}

#[test]
fn a_closed_pipe_ends_the_run_with_the_way_to_the_rest() {
    let sandbox = capture("webhook\nlisten 0");
    let mut daemon = Daemon::start(&sandbox, &[]);
    let mut client = Client::connect(daemon.address()).unwrap();
    drop(daemon.process.stdout.take());
    // A process that another test is starting may hold the pipe open for a moment.
    let mut ids = 0..;
    wait_until("the run to end", || {
        client
            .send(
                "POST /",
                &[],
                &format!(r#"{{"id": {}}}"#, ids.next().unwrap()),
            )
            .is_err()
    });
    daemon.exits(0);
    assert_eq!(daemon.logs("cdl events c.db"), " --after 0");
}

#[test]
fn what_was_answered_200_survives_a_kill() {
    let sandbox = capture("webhook\nlisten 0");
    let answered = Mutex::new(Vec::new());
    for round in 1..=6 {
        let daemon = Daemon::start(&sandbox, &["--to", "out.jsonl"]);
        let enough = answered.lock().unwrap().len() + 7 * round;
        let clients =
            [0, 1, 2, 3].map(|sender| (sender, Client::connect(daemon.address()).unwrap()));
        std::thread::scope(|scope| {
            for (sender, mut client) in clients {
                let answered = &answered;
                scope.spawn(move || {
                    for key in (0..).map(|number| format!("{round}-{sender}-{number}")) {
                        let Ok(answer) =
                            client.send("POST /", &[], &format!(r#"{{"id": "{key}"}}"#))
                        else {
                            break;
                        };
                        assert_eq!(answer.status(), 200);
                        answered.lock().unwrap().push(key);
                    }
                });
            }
            wait_until("answers", || answered.lock().unwrap().len() >= enough);
            drop(daemon);
        });
    }
    let logged = sandbox.run(&["events", "c.db"]).exits(0).stdout;
    let stored = keys(&logged);
    assert!(
        answered
            .into_inner()
            .unwrap()
            .iter()
            .all(|key| stored.contains(key))
    );
    let _daemon = Daemon::start(&sandbox, &["--to", "out.jsonl"]);
    wait_until("the file to hold each event once", || {
        sandbox.read("out.jsonl") == logged
    });
}

#[cfg(target_os = "linux")]
#[test]
fn memory_stays_flat_while_a_sink_is_down() {
    let (sandbox, sink) = (
        capture("webhook\nlisten 0"),
        Server::start(|_| reply(503, &["Retry-After: 1"], "")),
    );
    let daemon = Daemon::start(&sandbox, &["--to", &sink.url]);
    let mut client = Client::connect(daemon.address()).unwrap();
    let padding = "x".repeat(200_000);
    let mut megabytes_after = |steps: std::ops::Range<u32>| {
        for step in steps {
            let body = format!(r#"{{"id": 1, "step": "{step}{padding}"}}"#);
            assert_eq!(client.send("POST /", &[], &body).unwrap().status(), 200);
        }
        let status = fs::read_to_string(format!("/proc/{}/status", daemon.process.id())).unwrap();
        let kilobytes = status
            .split_once("RssAnon:")
            .unwrap()
            .1
            .split_whitespace()
            .next()
            .unwrap();
        kilobytes.parse::<u64>().unwrap() >> 10
    };
    // The backlog grows by 50 MB.
    let (before, after) = (megabytes_after(0..30), megabytes_after(30..280));
    assert!(after < before + 25, "from {before} MB to {after} MB");
}

#[test]
#[ignore = "needs nats-server"]
fn kills_in_mid_stream_lose_and_repeat_nothing() {
    let broker = Broker::start();
    let sandbox = capture(&format!(
        "message\ntopic in.orders\nbroker {}",
        broker.url()
    ));
    sandbox.write("out.jsonl", "");
    let delivered = || sandbox.read("out.jsonl").lines().count();
    // Each message changes the one order, so a repeat, a gap or a swap would show.
    let mut mid_stream = 0;
    for round in 0..5 {
        let steps = round * 6000..(round + 1) * 6000;
        broker.publish(
            "in.orders",
            steps.map(|step| format!(r#"{{"id": 1, "step": {step}}}"#)),
        );
        let before = delivered();
        let daemon = Daemon::start(&sandbox, &["--to", "out.jsonl", "--log", "debug"]);
        wait_until("progress", || delivered() > before);
        drop(daemon);
        mid_stream += usize::from(delivered() < (round + 1) * 6000);
    }
    assert!(mid_stream > 0, "no kill landed in mid-stream");
    let last = sandbox
        .run(&[
            "run",
            "c.cdl",
            "--once",
            "--to",
            "out.jsonl",
            "--log",
            "debug",
        ])
        .exits(0);
    let events = events(&sandbox.read("out.jsonl"));
    assert!(
        events
            .iter()
            .map(|event| event["data"]["step"].as_u64().unwrap())
            .eq(0..30_000)
    );
    assert_nowhere(PASSWORD, &sandbox, &last.stderr);
}

#[test]
#[ignore = "needs nats-server"]
fn snapshots_can_go_to_nats() {
    let (broker, sandbox) = (Broker::start(), capture("file"));
    sandbox.write("a.json", r#"[{"id": 1}, {"id": 2}]"#);
    let run = sandbox
        .run(&[
            "run",
            "c.cdl",
            "a.json",
            "--to",
            &format!("{}/out.orders", broker.url()),
        ])
        .exits(0);
    assert_eq!(broker.count("OUT"), 2);
    assert_nowhere(PASSWORD, &sandbox, &run.stderr);
}

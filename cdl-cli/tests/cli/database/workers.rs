//! Several `cdl serve` on one database.

use std::thread;

use crate::cluster::Cluster;
use crate::live::Daemon;
use crate::live::loopback::http::Client;
use crate::live::loopback::wait_until;
use crate::sandbox::Sandbox;

const SERVE: &[&str] = &["serve", "--admin", "127.0.0.1:0"];
const WEBHOOK: &str = "capture Orders
  source webhook
  key id
  append Seen
    n = $.n
  append Late
    when `n == 0` for 1s
";

fn sandbox(url: &str) -> Sandbox {
    let config = format!(
        "captures = ['*.cdl']\nstate = '{url}'\nlisten = '127.0.0.1:0'\nsinks.all.to = 'out.jsonl'"
    );
    let polled = "capture Stock\n  source file\n    path stock.json\n  key id\n  append Counted\n";
    Sandbox::new(&[
        ("cdl.toml", &config),
        ("orders.cdl", WEBHOOK),
        ("stock.cdl", polled),
        ("stock.json", r#"[{"id": 1}]"#),
    ])
}

#[test]
#[ignore = "needs PostgreSQL and PgBouncer"]
fn any_worker_takes_a_webhook_and_one_fires_its_timers_and_delivers() {
    let cluster = Cluster::start();
    let url = cluster.start_pooler();
    let sandboxes = [(); 2].map(|()| sandbox(&url));
    let mut workers = [0, 1].map(|at| Daemon::of(&sandboxes[at], SERVE));
    let addresses = [0, 1].map(|at| workers[at].address());
    let send = |to: usize, id: usize, n: usize| {
        let body = format!(r#"{{"id": {id}, "n": {n}}}"#);
        let answer = Client::connect(addresses[to])
            .unwrap()
            .send("POST /", &[], &body);
        assert_eq!(answer.unwrap().status(), 200);
    };
    workers
        .iter()
        .for_each(|worker| drop(worker.logs("running")));
    let holders = || cluster.sql("select count(distinct holder) from cdl.leases");
    wait_until("a share for each", || holders() == "2");
    thread::scope(|scope| {
        for id in 0..4 {
            scope.spawn(move || (1..=25).for_each(|n| send((id + n) % 2, id, n)));
        }
    });
    send(0, 8, 0);
    send(1, 9, 0);
    let delivered = || -> usize {
        (sandboxes
            .iter()
            .map(|it| it.read("out.jsonl").lines().count()))
        .sum()
    };
    wait_until("every event", || delivered() == 105);
    let in_order =
        "select count(*) from (select data, row_number() over (partition by key order by seq)
        from cdl.events where type = 'Seen') e where (data->>'n')::int = row_number";
    assert_eq!(cluster.sql(in_order), "100");

    workers[0].signal("TERM");
    workers[0].exits(0);
    send(1, 7, 0);
    wait_until("the events of the last worker", || delivered() == 107);
    wait_until("both leases", || {
        cluster.sql("select count(holder) from cdl.leases") == "2"
    });
    let status = sandboxes[0].run(&["status"]).exits(0).stdout;
    assert_eq!(
        status.lines().filter(|it| it.ends_with("ok")).count(),
        2,
        "{status}"
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_quiet_capture_with_timers_is_well_again_once_the_database_is() {
    let cluster = Cluster::start();
    let sandbox = sandbox(&cluster.url());
    let worker = Daemon::of(&sandbox, SERVE);
    worker.logs("serve{capture=Orders}: running");
    let state = cluster.sql(
        "select s.id from cdl.states s join cdl.captures c on c.id = capture where name = 'Orders'",
    );
    let notice = format!("select notice from cdl.leases where state = {state}");
    let has_trouble = || cluster.sql(&notice).contains("state.storage");
    // The first look at the timers comes after they are started.
    cluster.sql("select pg_sleep(1); alter table cdl.captures rename to away");
    wait_until("the trouble", has_trouble);
    cluster.sql("alter table cdl.away rename to captures");
    wait_until("its end", || !has_trouble());
}

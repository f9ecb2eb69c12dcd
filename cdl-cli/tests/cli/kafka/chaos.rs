//! Workers on one database, through random faults, must leave exactly the true events.
//!
//! `CDL_FAULTS=200` runs it for longer, and `CDL_FIRST_SEED=7` with other faults.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::net::SocketAddr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use super::cluster::{Cluster as Kafka, events, record};
use crate::cluster::Cluster;
use crate::live::Daemon;
use crate::live::loopback::http::Client;
use crate::live::loopback::{PATIENCE, wait_until};
use crate::sandbox::Sandbox;

const POLLED: usize = 24;
const WEBHOOKS: usize = 5;
const PARTITIONS: usize = 8;
const SHARDS: usize = 4;
/// Three run, and a fourth for a while when one is new.
const SEATS: usize = 4;
const STEP: Duration = Duration::from_millis(250);
const EVENTS: &str = "
  key id
  append Seen
    n = $.n
  append Gone
    when removed
      n = $.n
";

/// By capture and key, each event as `TYPE N`, in order.
type History = BTreeMap<(String, String), Vec<String>>;

fn add(history: &mut History, capture: &str, key: impl ToString, event: String) {
    let of_key = history.entry((capture.to_owned(), key.to_string()));
    of_key.or_default().push(event);
}

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = (self.0.wrapping_mul(6_364_136_223_846_793_005)).wrapping_add(1);
        (self.0 >> 33) as usize % limit
    }
}

/// The files and the topic, and what must come of them.
struct Sources<'a> {
    home: &'a Sandbox,
    kafka: &'a Kafka,
    /// For each file, its version and how many events all versions so far give.
    files: [(usize, usize); POLLED],
    in_topic: BTreeMap<usize, usize>,
    messages: usize,
    truth: History,
}

impl Sources<'_> {
    /// Changes all five items, of which one goes and one is new.
    fn next_version(&mut self, file: usize) {
        let (name, (n, count)) = (format!("Polled{file}"), &mut self.files[file]);
        *n += 1;
        let mut items = Vec::new();
        for id in *n..*n + 5 {
            items.push(format!(r#"{{"id": {id}, "n": {n}}}"#));
            add(&mut self.truth, &name, id, format!("Seen {n}"));
        }
        if *n > 1 {
            add(&mut self.truth, &name, *n - 1, format!("Gone {}", *n - 1));
        }
        *count += 5 + usize::from(*n > 1);
        self.home.write("next", format!("[{}]", items.join(",")));
        fs::rename(
            self.home.path("next"),
            self.home.path(&format!("{name}.json")),
        )
        .unwrap();
    }

    /// A file changes only once its last version is taken, since a poll sees states and not writes.
    fn go_on(&mut self, database: &Cluster, random: &mut Random) {
        let logged = "select substr(name, 7), last_seq from cdl.states s
            join cdl.captures c on c.id = s.capture where name like 'Polled%'";
        for line in database.sql(logged).lines() {
            let (file, count) = line.split_once('|').unwrap();
            let file: usize = file.parse().unwrap();
            if count.parse() == Ok(self.files[file].1) {
                self.next_version(file);
            }
        }
        for _ in 0..20 {
            self.messages += 1;
            let (id, n) = (random.below(100), self.messages);
            let (key, item) = (id.to_string(), format!(r#"{{"id": {id}, "n": {n}}}"#));
            let message = record((id % PARTITIONS) as i32).key(key.as_bytes());
            match self.in_topic.remove(&id).filter(|_| random.below(5) == 0) {
                Some(last) => {
                    self.kafka.queue(message);
                    add(&mut self.truth, "Topic", id, format!("Gone {last}"));
                }
                None => {
                    self.kafka.queue(message.payload(item.as_bytes()));
                    self.in_topic.insert(id, n);
                    add(&mut self.truth, "Topic", id, format!("Seen {n}"));
                }
            }
        }
        self.kafka.flush();
    }
}

/// Sends each request to one worker after another until it is taken, as behind a load balancer.
fn send_webhooks(hook: usize, doors: &Mutex<Vec<SocketAddr>>, is_over: &AtomicBool) -> History {
    let (name, mut truth, mut random) =
        (format!("Hook{hook}"), History::new(), Random(hook as u64));
    for n in (1..).take_while(|_| !is_over.load(Ordering::Relaxed)) {
        let (request, item) = (
            format!("POST /{name}"),
            format!(r#"{{"id": {}, "n": {n}}}"#, n % 7),
        );
        wait_until("a worker to take a request", || {
            sleep(STEP / 2);
            let doors = doors.lock().unwrap().clone();
            let client = Client::connect(doors[random.below(doors.len())]);
            let answer = client.and_then(|mut client| client.send(&request, &[], &item));
            answer.is_ok_and(|answer| answer.status() == 200)
        });
        add(&mut truth, &name, n % 7, format!("Seen {n}"));
        if n <= 7 {
            add(&mut truth, &name, format!("timer {}", n % 7), "Aged".into());
        }
    }
    truth
}

struct Worker<'a> {
    daemon: Daemon<'a>,
    seat: usize,
    door: SocketAddr,
    frozen_until: Option<Instant>,
}

struct Fleet<'a> {
    seats: &'a [Sandbox; SEATS],
    config: String,
    workers: Vec<Worker<'a>>,
    doors: &'a Mutex<Vec<SocketAddr>>,
}

impl Fleet<'_> {
    fn start_one(&mut self) {
        let is_free = |seat: &usize| self.workers.iter().all(|it| it.seat != *seat);
        let seat = (0..SEATS).find(is_free).unwrap();
        let args = ["serve", "--admin", "0", "--config", &self.config];
        let daemon = Daemon::of(&self.seats[seat], &args);
        self.workers.push(Worker {
            door: daemon.address(),
            daemon,
            seat,
            frozen_until: None,
        });
        *self.doors.lock().unwrap() = self.workers.iter().map(|it| it.door).collect();
    }

    fn thaw(&mut self, by: Instant) {
        for worker in &mut self.workers {
            if worker.frozen_until.take_if(|until| *until <= by).is_some() {
                worker.daemon.signal("CONT");
            }
        }
    }

    fn suffer(&mut self, fault: usize, database: &Cluster, random: &mut Random) -> &'static str {
        let at = random.below(self.workers.len());
        match fault {
            0 => {
                self.workers.remove(at);
                while self.workers.len() < 3 {
                    self.start_one();
                }
                "a kill"
            }
            1 => {
                // About half of them outlast a lease.
                let time = Duration::from_millis(random.below(16_000) as u64);
                self.workers[at].daemon.signal("STOP");
                self.workers[at].frozen_until = Some(Instant::now() + time);
                "a freeze"
            }
            2 => {
                database.sql(&format!(
                    "select pg_terminate_backend(pid) from pg_stat_activity
                     where application_name like 'cdl%' and (state <> 'idle' or pid % 3 = {})",
                    random.below(3)
                ));
                "cut connections"
            }
            3 => {
                database.restart();
                "a crash of the server"
            }
            _ => {
                if self.workers.len() == SEATS {
                    let mut old = self.workers.remove(at);
                    old.daemon.signal("CONT");
                    old.daemon.signal("TERM");
                    old.daemon.exits(0);
                }
                self.start_one();
                "a new worker"
            }
        }
    }
}

impl Drop for Fleet<'_> {
    fn drop(&mut self) {
        for worker in self.workers.iter().filter(|_| thread::panicking()) {
            let log = self.seats[worker.seat].read("log");
            let lines: Vec<_> = log.lines().filter(|it| !it.contains(" items, ")).collect();
            eprintln!("{}\n", lines[lines.len().saturating_sub(40)..].join("\n"));
        }
    }
}

fn write_captures(home: &Sandbox, database: &Cluster, kafka: &Kafka) {
    let polled = (0..POLLED).map(|it| {
        let settings = format!("path Polled{it}.json\n    poll 1s\n    max_removed 100%");
        format!("capture Polled{it}\n  source file\n    {settings}{EVENTS}")
    });
    let timer = "  append Aged\n    when `n > 0` for 3s\n";
    let hooks = (0..WEBHOOKS)
        .map(|it| format!("capture Hook{it}\n  source webhook\n    path /Hook{it}{EVENTS}{timer}"));
    let broker = format!("topic orders\n    broker kafka://{}", kafka.hosts());
    let topic = format!("capture Topic\n  source message\n    {broker}{EVENTS}");
    home.write(
        "all.cdl",
        polled.chain(hooks).chain([topic]).collect::<String>(),
    );
    let config = format!(
        "captures = ['all.cdl']\nstate = '{}'\nlisten = '127.0.0.1:0'
         capture.Topic.shards = {SHARDS}\nsinks.all.to = 'out.jsonl'",
        database.url()
    );
    home.write("cdl.toml", config);
}

fn logged(database: &Cluster) -> History {
    let select = "select capture, case when type = 'Aged' then 'timer ' || key else key end,
        concat_ws(' ', type, data->>'n') from cdl.events order by capture, shard, seq";
    let mut history = History::new();
    for line in database.sql(select).lines() {
        let [capture, key, event] = line.split('|').collect::<Vec<_>>()[..] else {
            panic!("{line}");
        };
        add(&mut history, capture, key, event.to_owned());
    }
    history
}

fn from_env(name: &str, usual: usize) -> usize {
    std::env::var(name).map_or(usual, |text| text.parse().unwrap())
}

#[test]
#[ignore = "needs PostgreSQL"]
fn random_faults_leave_exactly_the_true_events() {
    let (database, kafka) = (Cluster::start(), Kafka::start(2, PARTITIONS as i32));
    let (home, seats) = (Sandbox::new(&[]), [(); SEATS].map(|()| Sandbox::new(&[])));
    let mut random = Random(from_env("CDL_FIRST_SEED", 0) as u64);
    write_captures(&home, &database, &kafka);
    let mut sources = Sources {
        home: &home,
        kafka: &kafka,
        files: Default::default(),
        in_topic: BTreeMap::new(),
        messages: 0,
        truth: History::new(),
    };
    (0..POLLED).for_each(|file| sources.next_version(file));
    let (doors, is_over) = (Mutex::default(), AtomicBool::new(false));
    let mut fleet = Fleet {
        seats: &seats,
        config: home.path("cdl.toml").display().to_string(),
        workers: Vec::new(),
        doors: &doors,
    };
    (0..3).for_each(|_| fleet.start_one());
    fleet.workers[0].daemon.logs("running");

    let mut met = BTreeMap::<_, usize>::new();
    thread::scope(|scope| {
        let (doors, is_over) = (&doors, &is_over);
        let send = |hook| scope.spawn(move || send_webhooks(hook, doors, is_over));
        let senders: Vec<_> = (0..WEBHOOKS).map(send).collect();
        let ends = Ends(is_over);
        for number in 0..from_env("CDL_FAULTS", 15) {
            for _ in 0..1 + random.below(8) {
                sources.go_on(&database, &mut random);
                fleet.thaw(Instant::now());
                sleep(STEP);
            }
            let fault = if number < 5 { number } else { random.below(5) };
            *met.entry(fleet.suffer(fault, &database, &mut random))
                .or_default() += 1;
        }
        fleet.thaw(Instant::now() + Duration::from_secs(60));
        drop(ends);
        senders
            .into_iter()
            .for_each(|it| sources.truth.extend(it.join().unwrap()));
    });

    let count: usize = sources.truth.values().map(Vec::len).sum();
    let is_settled = format!(
        "select sum(last_seq) >= {count} and bool_and(last_seq =
             (delivered::json->'sinks'->'all'->>'position')::bigint) from cdl.states"
    );
    // If they never settle, the comparison says what lacks.
    let began = Instant::now();
    while database.sql(&is_settled) != "t" && began.elapsed() < PATIENCE {
        sleep(STEP);
    }
    // What was doubled would come by now.
    sleep(Duration::from_secs(2));
    let logged = logged(&database);
    for (of_key, truth) in &sources.truth {
        assert_eq!(logged.get(of_key), Some(truth), "{of_key:?}");
    }
    assert_eq!(logged.len(), sources.truth.len());
    let whole = "select count(*) from (select from cdl.events group by capture, shard
        having min(seq) = 1 and max(seq) = count(*)) shards";
    assert_eq!(
        database.sql(whole),
        (POLLED + WEBHOOKS + SHARDS).to_string()
    );

    let delivered = events(&home.read("out.jsonl"));
    let ids: BTreeSet<_> = delivered
        .iter()
        .map(|it| it["id"].as_str().unwrap())
        .collect();
    assert!(
        database
            .sql("select id from cdl.events order by 1")
            .lines()
            .eq(ids)
    );
    let mut of_topic = delivered.iter().filter(|it| it["capture"] == "Topic");
    assert!(of_topic.all(|it| {
        let id: usize = it["key"].as_str().unwrap().parse().unwrap();
        it["shard"] == id % SHARDS
    }));
    println!(
        "{met:?}: {count} events, {} delivered twice",
        delivered.len() - count
    );
}

/// Lets the senders end, also when the test fails.
struct Ends<'a>(&'a AtomicBool);

impl Drop for Ends<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

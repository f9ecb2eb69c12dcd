"""A state in PostgreSQL: polls beside SQL on the same server, Kafka into it, and many captures."""

import itertools
import json
import subprocess
import time
from pathlib import Path

from .bench import BENCHES, CAPTURE, Bench, Data, source
from .markdown import at_least, mb, ms, row, table, verdict
from .servers import Postgres, cpu_seconds, kafka, postgres, program
from .sides import EPOCH, State
from .timing import Command, Run, Side, agree, execute, expect, take_turns

ORDERS = "capture Orders\n  key id\n  append Moved\n    status = $.status\n"


def costs(bench: Bench) -> None:
    with postgres() as server:
        polls(bench, server)
        from_kafka(bench, server)
    with postgres() as server:
        many_captures(bench, server)


def in_sql(data: Data, server: Postgres, as_text: bool) -> Side:
    schema = f"peer_{as_text}".lower()
    server.sql(f"create schema {schema}")

    def poll(snapshot: Path, is_baseline: bool = False) -> Run:
        flags = ["ON_ERROR_STOP=1", f"as_text={as_text}", f"is_baseline={is_baseline}"]
        steps = ["-c", f"set search_path = {schema}", "-f", str(BENCHES / "postgres_peer.sql")]
        command = [program("psql"), "-XAtq", *(f"--set={it}" for it in flags), *steps, server.url]
        return execute(command, data.events, snapshot.read_bytes())

    poll(data.old, is_baseline=True)
    snapshots = itertools.cycle([data.new, data.old])
    return lambda: poll(next(snapshots))


def polls(bench: Bench, server: Postgres) -> None:
    data = bench.generate(bench.items, 1, "ndjson")
    state = State(bench, data)
    state.command = [*state.command, "--state", server.url]
    first = state.run("--baseline", data.old)
    size = int(server.value("select pg_total_relation_size('cdl.items')"))
    peers = {
        "`COPY` as `jsonb`, and a join": in_sql(data, server, as_text=False),
        "`COPY` as text, a join on digests, and only new lines parsed": in_sql(data, server, True),
    }
    server.sql("vacuum analyze", "checkpoint")
    sides = {"cdl": state.next_poll} | peers
    agree(sides, data.events)
    runs = take_turns(sides, bench.rounds)
    ours = runs["cdl"].seconds
    table("A poll in PostgreSQL, 1% churn", "Its time", "`cdl run`", "Ratio", "Target")
    for name in peers:
        row(name, ms(runs[name].seconds), ms(ours), *at_least(runs[name].seconds / ours, 5))
    table("First snapshot", "Snapshot", "`cdl.items`")
    row(ms(first.seconds), mb(data.megabytes), mb(size / 1e6))


def from_kafka(bench: Bench, server: Postgres) -> None:
    """Every item comes new, and then changed. The mock keeps 5 MB of each of four partitions."""
    data = bench.generate(bench.items // 4, 100, "ndjson")
    steps = ((it, step) for step in ("placed", "shipped") for it in range(bench.items // 2))
    orders = [json.dumps({"id": f"A-{it}", "status": step}).encode() for it, step in steps]
    invoices = [*data.old.read_bytes().splitlines(), *data.new.read_bytes().splitlines()]
    table("Kafka into PostgreSQL", "Events", "Bytes an event", "Messages a second", "Target")
    read_topic(bench, server, "orders", ORDERS, orders)
    read_topic(bench, server, "invoices", CAPTURE.read_text(), invoices)


def read_topic(bench: Bench, server: Postgres, topic: str, text: str, values: list[bytes]) -> None:
    """The time is that of a whole run, which also prints the events."""
    keys, capture = [json.loads(it)["id"] for it in values], bench.folder / "read.cdl"
    with kafka() as broker:
        broker.produce(topic, zip(keys, values, strict=True))
        settings = source("message", f"topic {topic}", f"broker {broker.url}")
        capture.write_text(text + "".join(f"  {line}\n" for line in settings))
        command: Command = [bench.cdl_with_kafka, "run", capture, "--once", "--state", server.url]

        def read() -> Run:
            server.sql("set client_min_messages = warning", "drop schema cdl cascade", "checkpoint")
            run = execute([*command, "--at", EPOCH], bench.folder / "events.jsonl")
            expect("the items", int(server.value("select count(*) from cdl.items")), len(set(keys)))
            return run

        rate = len(values) / take_turns({topic: read}, bench.rounds)[topic].seconds
    events = int(server.value("select count(*) from cdl.events"))
    size = int(server.value("select pg_total_relation_size('cdl.events')"))
    case = f"{len(values):,} {topic} of {sum(map(len, values)) // len(values)} bytes"
    row(case, f"{events:,}", f"{size // events}", f"{rate:,.0f}", verdict("20,000", rate >= 20_000))


def many_captures(bench: Bench, server: Postgres) -> None:
    """One worker, whose captures each poll a small file that does not change."""
    count, window = bench.items // 200, 10
    data = bench.generate(100, 1)
    time.sleep(1)  # A file must have come to rest.
    table(f"One worker, {count:,} captures", "Its CPU", "The server's CPU", "Its memory")
    for case, poll in [("Between polls", "1h"), (f"Each polled every {window} s", f"{window}s")]:
        settings = source("file", f"path {data.old.name}", f"poll {poll}")
        text = bench.capture("many", *settings).read_text()
        captures = (text.replace("Invoices", f"Invoices{it}", 1) for it in range(count))
        (bench.folder / "many.cdl").write_text("".join(captures))
        config = bench.folder / "cdl.toml"
        config.write_text(f'captures = ["many.cdl"]\nstate = "{server.url}"\nsinks.all.to = "-"\n')
        command: Command = [bench.cdl, "serve", "--config", config, "--admin", "0"]
        with subprocess.Popen([*command, "--log", "error"], stdout=subprocess.DEVNULL) as worker:
            try:
                # The first polls come 25 ms apart.
                time.sleep(count * 0.025 + 5)
                polled, since = "select count(*) from cdl.states where last_seq > 0", time.time()
                while int(server.value(polled)) < count and time.time() < since + 60:
                    time.sleep(1)
                expect("the captures that have polled", int(server.value(polled)), count)
                before = cpu_seconds(worker.pid), server.cpu_seconds()
                time.sleep(window)
                after = cpu_seconds(worker.pid), server.cpu_seconds()
                pages = int(Path(f"/proc/{worker.pid}/statm").read_text().split()[1])
            finally:
                worker.terminate()
        shares = (f"{(after[it] - before[it]) / window:.0%} of a core" for it in (0, 1))
        row(case, *shares, mb(pages * 4096 / 1e6))

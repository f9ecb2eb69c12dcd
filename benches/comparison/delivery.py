"""A whole `cdl run` that delivers a backlog in batches. The receiver shares the cores."""

import itertools
from collections.abc import Callable

from .bench import Bench
from .markdown import row, table, verdict
from .servers import http, kafka, nats
from .sides import State
from .timing import Run, count_lines, expect, take_turns


def rates(bench: Bench) -> None:
    data = bench.generate(bench.items // 5, 1)
    state, numbers = State(bench, data), itertools.count()
    state.run(data.old)
    backlog = count_lines(data.events)
    config = bench.folder / "cdl.toml"
    table(f"Delivery of {backlog:,} events", "Events a second", "Ratio", "Target")

    def report(case: str, url: str, received: Callable[[], int], target: int) -> None:
        def deliver() -> Run:
            # A new sink starts at the oldest event, and a new subject has no repeats to drop.
            name, before = f"sink{next(numbers)}", received()
            config.write_text(f'[sinks.{name}]\nto = "{url.format(name)}"\nbatch = 1000\n')
            run = state.run(data.old, "--config", config, "--to", name)
            expect(f"the events that {case} got", received() - before, backlog)
            return run

        rate = backlog / take_turns({case: deliver}, bench.rounds)[case].seconds
        row(case, f"{rate:,.0f}", f"{rate / target:.1f}×", verdict(f"{target:,}", rate >= target))

    with http() as receiver:
        report("HTTP on loopback", receiver.url, lambda: receiver.events, 50_000)
    with nats(bench.folder) as broker:
        broker.request("$JS.API.STREAM.CREATE.OUT", '{"name": "OUT", "subjects": ["out.>"]}')

        def stored() -> int:
            return int(broker.request("$JS.API.STREAM.INFO.OUT")["state"]["messages"])

        report("NATS JetStream", f"nats://127.0.0.1:{broker.port}/out.{{}}", stored, 20_000)
    with kafka() as cluster:
        state.command = [bench.cdl_with_kafka, *state.command[1:]]
        report("Kafka's mock broker", f"{cluster.url}/out", lambda: cluster.count("out"), 20_000)

"""The ways to take two snapshots, each of which writes the events to `Data.events`."""

import itertools
import sys
from dataclasses import replace
from pathlib import Path

from .bench import BENCHES, Bench, Data
from .timing import Command, Run, Side, execute

EPOCH = "1970-01-01T00:00:00Z"


def self_timed(data: Data, *command: str | Path) -> Side:
    def side() -> Run:
        output = data.old.with_name("seconds")
        run = execute([*command, data.old, data.new, data.events], output)
        first, poll = map(float, output.read_text().split())
        return replace(run, seconds=poll, first=first)

    return side


def in_memory(bench: Bench, data: Data, name: str) -> Side:
    return self_timed(data, bench.peers, name, data.capture)


def duckdb(data: Data, database: str | Path) -> Side:
    return self_timed(data, sys.executable, BENCHES / "duckdb_peer.py", database)


def cdl_diff(bench: Bench, data: Data) -> Side:
    command: Command = [bench.cdl, "diff", data.capture, data.old, data.new, "--at", EPOCH]
    return lambda: execute(command, data.events)


class State:
    """The state file beside a capture, and whole `cdl run` processes on it."""

    def __init__(self, bench: Bench, data: Data) -> None:
        self.data = data
        self.command: Command = [bench.cdl, "run", data.capture]
        self.snapshots = itertools.cycle([data.new, data.old])

    def run(self, *arguments: str | Path, at: str = EPOCH, given: bytes = b"") -> Run:
        return execute([*self.command, *arguments, "--at", at], self.data.events, given)

    def clear(self) -> None:
        for stale in self.data.capture.parent.glob(f"{self.data.capture.stem}.db*"):
            stale.unlink()

    def prime(self) -> Run:
        self.clear()
        return self.run("--baseline", self.data.old)

    def second_poll(self) -> Run:
        self.prime()
        return self.run(self.data.new)

    def next_poll(self) -> Run:
        """Once it is primed, the snapshots alternate, so that each poll has the same churn."""
        return self.run(next(self.snapshots))

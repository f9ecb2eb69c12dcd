"""`cdl run` on a million items: its memory, and what updates and timers add."""

import itertools
import json
from dataclasses import replace

from .bench import Bench, Data, source
from .markdown import at_most, mb, ms, row, table, verdict
from .sides import State
from .timing import Run, Side, agree, count_lines, expect, take_turns

SAME = 1.2
TIMER = ["append Aged", "  when `id != null` for 30d", "    invoice = $.id"]


def costs(bench: Bench) -> None:
    items = bench.items * 5
    memory(bench, items)
    data = bench.generate(items, 1)
    table(f"`cdl run`, {items:,} items", "Cost", "Beside", "Its cost", "Ratio", "Target")
    plain = Updated(bench, data, "plain")
    after_an_update(bench, data, plain)
    timers(bench, data)
    one_update(bench, data, plain)


def memory(bench: Bench, items: int) -> None:
    table(f"Memory of `cdl run`, {items:,} items", "Events", "Peak", "Target")
    data = bench.generate(items, 100)
    state, target = State(bench, data), 100 + items * 100 / 1e6
    for case, snapshot in [("First snapshot, with events", data.old), ("100% churn", data.new)]:
        peak = state.run(snapshot).megabytes
        events = count_lines(data.events)
        expect(f"{case}: more events than items", events > items, True)
        row(case, f"{events:,}", mb(peak), verdict(f"at most {mb(target)}", peak <= target))


class Updated(State):
    """A primed state that also takes updates from a pipe."""

    def __init__(self, bench: Bench, data: Data, name: str) -> None:
        capture = bench.capture(name, *source("message", "broker -"))
        super().__init__(bench, replace(data, capture=capture))
        self.updates = itertools.count()
        with data.old.open(encoding="utf-8", errors="ignore") as snapshot:
            self.first_item, _ = json.JSONDecoder().raw_decode(snapshot.read(4096), 1)
        self.prime()

    def update(self, member: str) -> Run:
        item = self.first_item | {member: f"update {next(self.updates)}"}
        return self.run("--once", given=json.dumps(item).encode() + b"\n")

    def update_with_event(self) -> Run:
        run = self.update("status")
        expect("an update's events", count_lines(self.data.events), 1)
        return run

    def poll_after_update(self) -> Run:
        self.update("note")  # No event reads it, so the poll's events are as ever.
        return self.next_poll()


def after_an_update(bench: Bench, data: Data, plain: State) -> None:
    sides: dict[str, Side] = {
        "updated": Updated(bench, data, "updated").poll_after_update,
        "plain": plain.next_poll,
    }
    agree(sides, data.events)
    updated, other = take_turns(sides, bench.rounds).values()
    report("The poll after one update", updated, "any other poll", other)
    ratio = at_most(updated.megabytes / other.megabytes, SAME)
    row("Its memory", mb(updated.megabytes), "any other poll", mb(other.megabytes), *ratio)


def timers(bench: Bench, data: Data) -> None:
    timed = State(bench, replace(data, capture=bench.capture("timed", *TIMER)))
    plain = State(bench, data)
    timed.prime()
    plain.prime()
    sides = {"timed": timed.next_poll, "plain": plain.next_poll}
    agree(sides, data.events)
    many, none = take_turns(sides, bench.rounds).values()
    timed.run(data.old, at="1971-01-01T00:00:00Z")
    fired = count_lines(data.events)
    expect("in the end, nearly every item's timer fires", fired > bench.items * 5 * 0.99, True)
    report("A poll with a timer on each item, none due", many, "no timers", none)


def one_update(bench: Bench, data: Data, large: Updated) -> None:
    few = data.old.with_name("few.json")
    item = large.first_item
    few.write_text(json.dumps([item, *(item | {"id": f"FEW-{n}"} for n in range(999))]))
    large.run(data.old)
    sides = {
        "large": large.update_with_event,
        "small": Updated(bench, replace(data, old=few), "few").update_with_event,
    }
    agree(sides, data.events)
    # These take milliseconds, so they need more rounds.
    many, thousand = take_turns(sides, bench.rounds * 5).values()
    report("One update", many, "1,000 items", thousand)


def report(case: str, run: Run, beside: str, other: Run) -> None:
    ratio = at_most(run.seconds / other.seconds, SAME)
    row(case, ms(run.seconds), beside, ms(other.seconds), *ratio)

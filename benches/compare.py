"""Compares CDL with DuckDB and hand-written structs on snapshots, and prints Markdown tables.

The sides take turns, round by round, and each figure is the median of the rounds.
"""

import argparse
import hashlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import chart

HERE = Path(__file__).parent
CAPTURE = HERE / "invoices.cdl"
RELEASE = Path(os.environ.get("CARGO_TARGET_DIR", HERE.parent / "target")) / "release"
CDL, PEERS = RELEASE / "cdl", RELEASE / "snapshot-peers"


@dataclass(frozen=True)
class Data:
    old: Path
    new: Path
    capture: Path

    @property
    def events(self) -> Path:
        return self.old.with_name("events.jsonl")

    @property
    def megabytes(self) -> float:
        return self.new.stat().st_size / 1e6


@dataclass(frozen=True)
class Run:
    """The seconds for the first snapshot and for the next poll, and the peak memory."""

    first: float
    poll: float
    megabytes: float


Side = Callable[[Data], Run]


def execute(command: Sequence[str | Path], output: Path) -> tuple[float, float]:
    """Gives a whole process's seconds and peak megabytes."""
    with output.open("wb") as out, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=out, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status != 0:
            errors.seek(0)
            sys.exit(f"{command[0]} failed:\n{errors.read().decode()}")
    return seconds, usage.ru_maxrss * 1024 / 1e6


def self_timed(*command: str | Path) -> Side:
    def side(data: Data) -> Run:
        output = data.old.with_name("seconds")
        _, megabytes = execute([*command, data.old, data.new, data.events], output)
        first, poll = map(float, output.read_text().split())
        return Run(first, poll, megabytes)

    return side


def in_memory(name: str) -> Side:
    return lambda data: self_timed(PEERS, name, data.capture)(data)


def duckdb(database: str | Path) -> Side:
    return self_timed(sys.executable, HERE / "duckdb_peer.py", database)


def cdl_run(data: Data) -> Run:
    with tempfile.TemporaryDirectory(dir=data.old.parent) as folder:
        run: list[str | Path] = [CDL, "run", data.capture, "--state", Path(folder) / "state.db"]
        run += ["--at", "1970-01-01T00:00:00Z"]
        first, _ = execute([*run, "--baseline", data.old], data.events)
        return Run(first, *execute([*run, data.new], data.events))


def cdl_diff(data: Data) -> Run:
    return Run(0, *execute([CDL, "diff", data.capture, data.old, data.new], data.events))


def digest(events: Path) -> tuple[int, int]:
    """Counts and hashes events, whatever their order and their numbers' spelling."""
    count = total = 0
    with events.open(encoding="utf-8") as lines:
        for event in map(json.loads, lines):
            text = json.dumps([event["type"], event["key"], event["data"]], sort_keys=True)
            total += int.from_bytes(hashlib.blake2b(text.encode(), digest_size=16).digest())
            count += 1
    return count, total


def race(data: Data, sides: dict[str, Side], rounds: int) -> dict[str, Run]:
    """Checks that the sides give the same events, and then times them."""
    digests = {}
    for name, side in sides.items():
        side(data)
        if name != "xxh3":
            digests[name] = digest(data.events)
    if len(set(digests.values())) != 1 or min(digests.values())[0] == 0:
        sys.exit(f"the sides disagree, or found nothing: {digests}")
    runs: dict[str, list[Run]] = {name: [] for name in sides}
    for _ in range(rounds):
        for name, side in sides.items():
            os.sync()  # One side's unwritten pages must not slow the next.
            runs[name].append(side(data))
    return {
        name: Run(
            statistics.median(run.first for run in of_side),
            statistics.median(run.poll for run in of_side),
            statistics.median(run.megabytes for run in of_side),
        )
        for name, of_side in runs.items()
    }


def generate(folder: Path, items: int, churn: int, layout: str = "compact") -> Data:
    for stale in folder.glob("*"):
        stale.unlink()
    subprocess.run([PEERS, "generate", folder, str(items), str(churn), layout], check=True)
    setting = {"pretty": "items invoices", "stamped": "omit fetchedAt"}.get(layout)
    capture = folder / "capture.cdl"
    capture.write_text(CAPTURE.read_text() + (f"  source file\n    {setting}\n" if setting else ""))
    return Data(next(folder.glob("old.*")), next(folder.glob("new.*")), capture)


def table(*headings: str) -> None:
    print()
    row(*headings)
    row(*["---"] * len(headings))


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.0f} ms"


IN_MEMORY = {name: in_memory(name) for name in ("cdl", "structs", "xxh3")}


def against_peers(folder: Path, items: int, rounds: int) -> list[chart.Pair]:
    table("Case", "CDL", "DuckDB", "Ratio", "Target", "`serde` structs", "Read and hash")
    pairs, memory = [], []

    def report(case: str, target: float, seconds: dict[str, float]) -> None:
        ours, theirs = seconds["cdl"], seconds["duckdb"]
        others = [ms(seconds[name]) if name in seconds else "" for name in ("structs", "xxh3")]
        row(case, ms(ours), ms(theirs), f"{theirs / ours:.1f}×", f"{target}×", *others)
        pairs.append(chart.Pair(case, ours, theirs))

    for churn, layout, in_memory_target, durable_target in [
        (1, "compact", 25, 10),
        (1, "shuffled", 6, None),
        (100, "compact", 2, 1.5),
        (1, "stamped", None, 4),
    ]:
        data = generate(folder, items, churn, layout)
        case = f"{churn}% churn" + ("" if layout == "compact" else f", {layout}")
        if in_memory_target:
            runs = race(data, IN_MEMORY | {"duckdb": duckdb(":memory:")}, rounds)
            report(f"Next poll, {case}", in_memory_target, {n: r.poll for n, r in runs.items()})
        if (churn, layout) == (1, "compact"):
            report("First snapshot", 1, {name: run.first for name, run in runs.items()})
        if durable_target:
            runs = race(data, {"cdl": cdl_run, "duckdb": duckdb(folder / "peer.db")}, rounds)
            report(f"Durable run, {case}", durable_target, {n: run.poll for n, run in runs.items()})
            peaks = [runs["cdl"].megabytes, cdl_diff(data).megabytes, runs["duckdb"].megabytes]
            memory.append([case, *(f"{peak:.0f} MB" for peak in [data.megabytes, *peaks])])
    table("Peak memory", "Snapshot", "`cdl run`", "`cdl diff`", "DuckDB with Python")
    for cells in memory:
        row(*cells)
    return pairs


def layouts(folder: Path, items: int, rounds: int) -> None:
    table("Layout, 1% churn", "Snapshot", "First snapshot", "Next poll", "Read and hash")
    for layout, name in [
        ("ndjson", "NDJSON"),
        ("pretty", "Pretty JSON in an envelope"),
        ("csv", "CSV, 36 columns"),
    ]:
        data = generate(folder, items, 1, layout)
        sides = {side: in_memory(side) for side in ("cdl", "xxh3")}
        runs = race(data, sides, rounds)
        times = [runs["cdl"].first, runs["cdl"].poll, runs["xxh3"].poll]
        row(name, f"{data.megabytes:.0f} MB", *map(ms, times))


def growth(folder: Path, items: int, rounds: int) -> None:
    table("Items, 1% churn", "Next poll", "`cdl run`", "Its memory", "`cdl diff`", "Its memory")
    for size in (items // 10, items, items * 10):
        data = generate(folder, size, 1)
        runs = race(data, {"cdl": IN_MEMORY["cdl"], "run": cdl_run}, rounds)
        diff = race(data, {"diff": cdl_diff}, rounds)["diff"]
        whole = [(ms(run.poll), f"{run.megabytes:,.0f} MB") for run in (runs["run"], diff)]
        row(f"{size:,}", f"{runs['cdl'].poll * 1000:.1f} ms", *whole[0], *whole[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=200_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", choices=["peers", "layouts", "growth"])
    parser.add_argument("--chart", type=Path, help="write the chart here, as SVG")
    args = parser.parse_args()
    # Beside the build, since the system's temporary folder may not be on a disk.
    with tempfile.TemporaryDirectory(dir=RELEASE) as name:
        if args.only in (None, "peers"):
            pairs = against_peers(Path(name), args.items, args.rounds)
            if args.chart:
                args.chart.write_text(chart.draw(pairs, args.items), encoding="utf-8")
        if args.only in (None, "layouts"):
            layouts(Path(name), args.items, args.rounds)
        if args.only in (None, "growth"):
            growth(Path(name), args.items, args.rounds)


if __name__ == "__main__":
    main()

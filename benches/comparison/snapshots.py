"""Snapshots of JSON and CSV, beside DuckDB and hand-written structs."""

from . import chart
from .bench import Bench
from .markdown import at_least, mb, ms, row, table
from .sides import State, cdl_diff, duckdb, in_memory
from .timing import agree, take_turns

# The churn, the layout, and how many times as fast as DuckDB: in memory, and as a durable run.
CASES = [
    (1, "compact", 25, 10),
    (1, "shuffled", 6, None),
    (100, "compact", 2, 1.5),
    (1, "stamped", None, 4),
]


def against_peers(bench: Bench) -> None:
    table("Case", "CDL", "DuckDB", "Ratio", "Target", "`serde` structs", "Read and hash")
    pairs, memory = [], []

    def report(case: str, target: float, seconds: dict[str, float]) -> None:
        ours, theirs = seconds["cdl"], seconds["duckdb"]
        others = [ms(seconds[name]) if name in seconds else "" for name in ("structs", "xxh3")]
        row(case, ms(ours), ms(theirs), *at_least(theirs / ours, target), *others)
        pairs.append(chart.Pair(case, ours, theirs))

    for churn, layout, in_memory_target, durable_target in CASES:
        data = bench.generate(bench.items, churn, layout)
        case = f"{churn}% churn" + ("" if layout == "compact" else f", {layout}")
        if in_memory_target:
            sides = {name: in_memory(bench, data, name) for name in ("cdl", "structs")}
            sides["duckdb"] = duckdb(data, ":memory:")
            agree(sides, data.events)
            runs = take_turns(sides | {"xxh3": in_memory(bench, data, "xxh3")}, bench.rounds)
            report(f"Next poll, {case}", in_memory_target, {n: r.seconds for n, r in runs.items()})
            if (churn, layout) == (1, "compact"):
                report("First snapshot", 1, {name: run.first for name, run in runs.items()})
        if durable_target:
            sides = {
                "cdl": State(bench, data).second_poll,
                "duckdb": duckdb(data, bench.folder / "peer.db"),
            }
            agree(sides, data.events)
            runs = take_turns(sides, bench.rounds)
            report(f"Durable run, {case}", durable_target, {n: r.seconds for n, r in runs.items()})
            peaks = [
                run.megabytes for run in (runs["cdl"], cdl_diff(bench, data)(), runs["duckdb"])
            ]
            memory.append([case, mb(data.megabytes), *map(mb, peaks)])
    table("Peak memory", "Snapshot", "`cdl run`", "`cdl diff`", "DuckDB with Python")
    for cells in memory:
        row(*cells)
    if bench.chart:
        bench.chart.write_text(chart.draw(pairs, bench.items), encoding="utf-8")


def layouts(bench: Bench) -> None:
    table("Layout, 1% churn", "Snapshot", "First snapshot", "Next poll", "Read and hash")
    for layout, name in [
        ("ndjson", "NDJSON"),
        ("pretty", "Pretty JSON in an envelope"),
        ("csv", "CSV, 36 columns"),
    ]:
        data = bench.generate(bench.items, 1, layout)
        sides = {side: in_memory(bench, data, side) for side in ("cdl", "xxh3")}
        agree({"cdl": sides["cdl"]}, data.events)
        runs = take_turns(sides, bench.rounds)
        times = [runs["cdl"].first, runs["cdl"].seconds, runs["xxh3"].seconds]
        row(name, mb(data.megabytes), *map(ms, times))

"""A whole `cdl run` on each format, beside a process in which its library only reads the data."""

import itertools
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from .bench import BENCHES, Bench, Data, source
from .markdown import at_most, ms, row, table
from .servers import postgres
from .sides import State, cdl_diff
from .timing import Run, Side, agree, count_lines, execute, expect, take_turns

TARGET = 1.5
QUERY = "query select * from invoices"


def against_libraries(bench: Bench) -> None:
    rows = bench.items // 2
    csv = bench.generate(rows, 1, "csv")
    with csv.new.open() as lines:
        header = next(lines).strip().split(",")
    cells = (count_lines(csv.new) - 1) * len(header)
    table(f"{rows:,} rows, 1% churn", "`cdl run`", "Library", "Only reading", "Ratio", "Target")

    def report(name: str, library: str, poll: Side, reader: list[str | Path], size: int) -> None:
        def read() -> Run:
            return execute([bench.peers, "read", *reader], bench.folder / "size")

        agree({name: poll, "CSV": cdl_diff(bench, csv)}, csv.events)
        read()
        expect(f"what {library} read", int((bench.folder / "size").read_text()), size)
        ours, theirs = take_turns({"cdl": poll, "library": read}, bench.rounds).values()
        ratio = at_most(ours.seconds / theirs.seconds, TARGET)
        row(name, ms(ours.seconds), f"`{library}`", ms(theirs.seconds), *ratio)

    for name, library, extension, lines_of_capture, size in [
        ("XLSX", "calamine", "xlsx", [], cells),
        ("XML", "quick-xml", "xml", source("file", "items invoices.invoice"), cells),
        ("Parquet", "parquet", "parquet", [], cells),
        ("gzip", "flate2", "csv.gz", [], csv.new.stat().st_size),
    ]:
        data = converted(csv, extension, bench.capture(name, *lines_of_capture))
        state = State(bench, data)
        state.prime()
        report(name, library, state.next_poll, [name.lower(), data.new], size)

    link = bench.folder / "invoices.sqlite"
    data = converted(
        csv, "sqlite", bench.capture("sqlite", *source("sql", f"url sqlite:{link}", QUERY))
    )

    def point_at(name: str) -> None:
        link.unlink(missing_ok=True)
        link.symlink_to(f"{name}.sqlite")

    report("SQLite", "rusqlite", queries(bench, data, point_at), ["sqlite", link], cells)

    with postgres() as server:
        columns = ", ".join(f'"{it}" {"float8" if it == "amount" else "text"}' for it in header)
        for name, path in [("old", csv.old), ("new", csv.new)]:
            server.sql(
                f"create table {name}_rows ({columns})",
                f"\\copy {name}_rows from '{path}' csv header",
                f"vacuum analyze {name}_rows",
            )

        def show(name: str) -> None:
            server.sql(f"create or replace view invoices as select * from {name}_rows")

        capture = bench.capture("postgres", *source("sql", f"url {server.url}", QUERY))
        poll = queries(bench, replace(csv, capture=capture), show)
        report("PostgreSQL", "tokio-postgres", poll, ["postgres", server.url], cells)


def converted(csv: Data, extension: str, capture: Path) -> Data:
    """In another process, since this one's size is the floor of every figure for memory."""
    old, new = (path.with_suffix(f".{extension}") for path in (csv.old, csv.new))
    for given, made in [(csv.old, old), (csv.new, new)]:
        execute([sys.executable, BENCHES / "convert.py", given, made], csv.events)
    return Data(old, new, capture)


def queries(bench: Bench, data: Data, show: Callable[[str], None]) -> Side:
    """Polls of a database, in which `show` puts the old rows or the new."""
    state, names = State(bench, data), itertools.cycle(["new", "old"])
    show("old")
    state.run("--once", "--baseline")

    def poll() -> Run:
        show(next(names))
        return state.run("--once")

    return poll

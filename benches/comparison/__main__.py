"""Measures CDL against its peers and its targets, and prints the tables of docs/performance.md.

Each case first checks that the sides agree. Then they take turns, round by round, and each figure
is the median of the rounds.
"""

import argparse
import multiprocessing
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from . import database, delivery, formats, growth, large_state, snapshots
from .bench import Bench


def libraries(bench: Bench) -> None:
    print(flush=True)
    # Status 1 is a missed target, which the table shows.
    if subprocess.run([bench.binaries / "library-peers"], check=False).returncode not in (0, 1):
        sys.exit("library-peers failed")


SECTIONS = {
    "peers": snapshots.against_peers,
    "layouts": snapshots.layouts,
    "formats": formats.against_libraries,
    "growth": growth.ten_times,
    "state": large_state.costs,
    "database": database.costs,
    "delivery": delivery.rates,
    "libraries": libraries,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/compare", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--items", type=int, default=200_000, help="all sizes follow from this")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--chart", type=Path, help="write the chart of `peers` here, as SVG")
    parser.add_argument("binaries", type=Path, help="given by benches/compare")
    args = parser.parse_args()
    binaries = args.binaries.resolve()
    # Beside the build, since the system's temporary folder may not be on a disk.
    with tempfile.TemporaryDirectory(dir=binaries) as folder:
        bench = Bench(binaries, Path(folder), args.items, args.rounds, args.chart)
        for name in args.only:
            start = time.perf_counter()
            # A process's peak memory starts at its parent's, so no section may grow this one.
            section = multiprocessing.get_context("fork").Process(
                target=SECTIONS[name], args=(bench,)
            )
            section.start()
            section.join()
            if section.exitcode != 0:
                sys.exit(f"{name} failed")
            print(f"\n({name} took {time.perf_counter() - start:.0f} s)", file=sys.stderr)


main()

"""Timing processes in turns, and checking that they agree."""

import hashlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    """The peak. That of a whole process is never less than this one's own, about 24 MB."""
    first: float = 0
    """The seconds for the first snapshot, where a side takes that too."""


Side = Callable[[], Run]
Command = Sequence[str | Path]


def execute(command: Command, output: Path, given: bytes = b"") -> Run:
    with (
        output.open("wb") as out,
        tempfile.TemporaryFile() as errors,
        tempfile.TemporaryFile(buffering=0) as standard_input,
    ):
        standard_input.write(given)
        standard_input.seek(0)
        start = time.perf_counter()
        process = subprocess.Popen(command, stdin=standard_input, stdout=out, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status != 0:
            errors.seek(0)
            sys.exit(f"{' '.join(map(str, command))} failed:\n{errors.read().decode()}")
    return Run(seconds, usage.ru_maxrss * 1024 / 1e6)


def digest(events: Path) -> tuple[int, int]:
    """Counts and hashes events, whatever their order and their numbers' spelling."""
    count = total = 0
    with events.open(encoding="utf-8") as lines:
        for event in map(json.loads, lines):
            text = json.dumps([event["type"], event["key"], event["data"]], sort_keys=True)
            total += int.from_bytes(hashlib.blake2b(text.encode(), digest_size=16).digest())
            count += 1
    return count, total


def count_lines(path: Path) -> int:
    with path.open("rb") as lines:
        return sum(1 for _ in lines)


def expect(what: str, found: object, expected: object) -> None:
    if found != expected:
        sys.exit(f"{what}: found {found}, and not {expected}")


def agree(sides: Mapping[str, Side], events: Path) -> None:
    """Runs each side once. All must write the same events, and some."""
    digests = {}
    for name, side in sides.items():
        events.unlink(missing_ok=True)
        side()
        digests[name] = digest(events)
    if len(set(digests.values())) != 1 or min(digests.values())[0] == 0:
        sys.exit(f"the sides disagree, or found nothing: {digests}")


def take_turns(sides: Mapping[str, Side], rounds: int) -> dict[str, Run]:
    runs: dict[str, list[Run]] = {name: [] for name in sides}
    for _ in range(rounds):
        for name, side in sides.items():
            os.sync()  # One side's unwritten pages must not slow the next.
            runs[name].append(side())
    return {
        name: Run(
            statistics.median(run.seconds for run in of_side),
            statistics.median(run.megabytes for run in of_side),
            statistics.median(run.first for run in of_side),
        )
        for name, of_side in runs.items()
    }

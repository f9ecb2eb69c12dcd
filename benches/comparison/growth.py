"""What ten times the items, the children or the capture's lines costs."""

from functools import partial

from .bench import Bench
from .markdown import mb, ms, row, table, verdict
from .sides import State, cdl_diff, in_memory
from .timing import Run, agree, execute, take_turns

TARGET = 12


def ten_times(bench: Bench) -> None:
    table("Ten times the", "Size", "Time", "Ratio", "Peak memory", "Ratio", "Target")
    sizes = [bench.items // 2, bench.items * 5]
    small, large = (polls(bench, size) for size in sizes)
    for name in small:
        report(f"items, {name}", sizes, small[name], large[name])
    for name, what, size in [
        ("children of one item", "children", bench.items // 20),
        ("children of one item", "children", bench.items // 2),
        ("lines of a capture", "lines", bench.items // 20),
    ]:
        sizes = [size, size * 10]
        sides = {str(size): partial(grow, bench, what, size) for size in sizes}
        report(name, sizes, *take_turns(sides, bench.rounds).values())


def polls(bench: Bench, items: int) -> dict[str, Run]:
    data = bench.generate(items, 1)
    state = State(bench, data)
    state.prime()
    sides = {
        "next poll": in_memory(bench, data, "cdl"),
        "`cdl run`": state.next_poll,
        "`cdl diff`": cdl_diff(bench, data),
    }
    agree(sides, data.events)
    return take_turns(sides, bench.rounds)


def grow(bench: Bench, what: str, size: int) -> Run:
    output = bench.folder / "figures"
    execute([bench.peers, "grow", what, str(size)], output)
    return Run(*map(float, output.read_text().split()))


def report(case: str, sizes: list[int], small: Run, large: Run) -> None:
    time, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
    row(
        case,
        f"{sizes[0]:,} to {sizes[1]:,}",
        f"{ms(small.seconds)} to {ms(large.seconds)}",
        f"{time:.1f}×",
        f"{mb(small.megabytes)} to {mb(large.megabytes)}",
        f"{memory:.1f}×",
        verdict(f"at most {TARGET}×", max(time, memory) <= TARGET),
    )

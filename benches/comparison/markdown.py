"""Tables, printed a row at a time."""


def table(*headings: str) -> None:
    print()
    row(*headings)
    row(*["---"] * len(headings))


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.{1 if seconds < 0.01 else 0}f} ms"


def mb(megabytes: float) -> str:
    return f"{megabytes:,.0f} MB"


def verdict(target: str, holds: bool) -> str:
    return target if holds else f"{target} (missed)"


def at_least(ratio: float, target: float) -> tuple[str, str]:
    """The cells for a ratio and its target."""
    return f"{ratio:.1f}×", verdict(f"{target}×", ratio >= target)


def at_most(ratio: float, target: float) -> tuple[str, str]:
    return f"{ratio:.2f}×", verdict(f"at most {target}×", ratio <= target)

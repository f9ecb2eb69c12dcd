"""Draws CDL's and DuckDB's times as pairs of bars."""

from dataclasses import dataclass
from html import escape

WIDTH, LABELS, BARS, TOP, PITCH, THICKNESS = 760, 220, 410, 48, 46, 16
OURS, THEIRS = "#0b7a5b", "#a9b1ba"


@dataclass(frozen=True)
class Pair:
    case: str
    ours: float
    theirs: float


def draw(pairs: list[Pair], items: int) -> str:
    scale = BARS / max(max(pair.ours, pair.theirs) for pair in pairs)
    height = TOP + PITCH * len(pairs)
    parts = [
        (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
            ' font-family="sans-serif" font-size="13" fill="#1f2328">'
        ),
        f'<rect width="{WIDTH}" height="{height}" rx="6" fill="#fff"/>',
        f'<text x="16" y="26" font-weight="bold">{items:,} invoices; shorter is faster</text>',
    ]
    for number, pair in enumerate(pairs):
        top = TOP + PITCH * number
        parts.append(f'<text x="16" y="{top + 21}">{escape(pair.case)}</text>')
        for y, name, seconds, colour in [
            (top, "CDL", pair.ours, OURS),
            (top + THICKNESS + 2, "DuckDB", pair.theirs, THEIRS),
        ]:
            length = seconds * scale
            parts += [
                (
                    f'<rect x="{LABELS}" y="{y}" width="{length:.0f}" height="{THICKNESS}"'
                    f' fill="{colour}"/>'
                ),
                (
                    f'<text x="{LABELS + length + 6:.0f}" y="{y + 13}">'
                    f"{name} {seconds * 1000:,.0f} ms</text>"
                ),
            ]
    return "\n".join([*parts, "</svg>\n"])

"""The benchmarks' tables in docs/performance.md."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

HEADER = "| Case | Ours | Peer | Ratio |\n|---|---|---|---|"


class Row(NamedTuple):
    case: str
    ours: str
    peer: str = ""
    ratio: float | None = None

    def __str__(self) -> str:
        ratio = (
            "" if self.ratio is None else format(self.ratio, ".3g" if self.ratio < 100 else ",.0f")
        )
        return f"| {self.case} | {self.ours} | {self.peer} | {ratio} |"


def compare_times(case: str, ours: float, label: str, peer: float) -> Row:
    """Return a row of two times in seconds, and the speed-up `peer / ours`."""
    return Row(case, format_seconds(ours), f"{label} {format_seconds(peer)}", peer / ours)


def format_seconds(value: float) -> str:
    return f"{value:,.{2 if value < 2 else 1 if value < 20 else 0}f} s"


def write_table(page: Path, case: str, rows: Iterable[Row]) -> None:
    """Replace the table under the line `<!-- case -->`."""
    marker, table = f"<!-- {case} -->\n", "\n".join([HEADER, *map(str, rows)])
    pattern = re.escape(marker) + r"(\n(\|.*\n)+)?"
    text, count = re.subn(pattern, lambda _: f"{marker}\n{table}\n", page.read_text("utf-8"))
    if not count:
        raise ValueError(f"{page} has no line {marker}")
    page.write_text(text, encoding="utf-8")

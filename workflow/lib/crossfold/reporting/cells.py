"""Table cells for scores, gains and verdicts."""

import math
from typing import Any

import numpy as np
import pandas as pd

from crossfold.reporting.labels import format_bounds, format_number
from crossfold.reporting.table import Cell, IntervalBar

GAIN_FORMAT = "+.1%"
MIN_BAR_LIMIT = 0.01  # so that tiny gains look tiny


def build_score_cells(rows: pd.DataFrame, has_bars: bool = False) -> list[Cell]:
    """Return a cell for each `value`, `low` and `high`. The highest value is in bold."""
    values = rows[["value", "low", "high"]].to_numpy(float)
    best, limit = rows["value"].max(), np.nanmax(values, initial=0) or 1
    return [
        _build_interval_cell(
            interval,
            ".4f",
            np.append(interval, 0) / limit if has_bars else None,
            "best" * bool(interval[0] == best),
        )
        for interval in values
    ]


def build_gain_cells(rows: pd.DataFrame, column: str, has_bars: bool = True) -> list[Cell]:
    """Return a cell for each gain in `column`, with its `low` and `high`.

    The bars share the scale (A - B) / (A + B), on which double and half are equally far from 0.
    """
    gains = rows[[column, "low", "high"]].to_numpy(float)
    with np.errstate(divide="ignore"):
        squashed = 1 - 2 / (2 + gains.clip(-1))
    limit = np.nanmax(np.abs(squashed), initial=MIN_BAR_LIMIT)
    positions = 0.5 + np.pad(squashed, ((0, 0), (0, 1))) / (2 * limit)
    return [
        _build_interval_cell(interval, GAIN_FORMAT, bar if has_bars else None, "gain")
        for interval, bar in zip(gains, positions, strict=True)
    ]


def build_verdict_cell(verdict: str, detail: str = "", count: int | None = None) -> Cell:
    text = verdict if count is None else f"{count} {verdict}"
    return Cell(text, detail, f"verdict {verdict.replace(' ', '-')}")


def format_p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else format_number(p, ".3f")


def _build_interval_cell(interval: Any, form: str, bar: np.ndarray | None, style: str) -> Cell:
    """`bar` holds the fields of an `IntervalBar` as fractions."""
    value, low, high = interval.tolist()
    return Cell(
        format_number(value, form),
        format_bounds(low, high, form),
        style,
        value if math.isfinite(value) else None,
        None if bar is None or np.isnan(bar).any() else IntervalBar(*(100 * bar).tolist()),
    )

"""A forest plot for each claim: its gain under every robustness check, on every dataset."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from crossfold.evaluation.findings import Findings
from crossfold.reporting.labels import format_dataset_label, format_number
from crossfold.reporting.style import add_legend, compute_error_bars, create_figure, describe_figure

COLOURS, MARKERS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#000000", "#E69F00"], "os^Dv"
MAX_ERROR_BAR = 1.0  # a longer interval is clipped, and ends in an arrow
ROBUSTNESS_INTRODUCTION = (
    "Each claim is tried again under other reasonable choices, which are fixed before any result "
    'is seen. If one of them clearly reverses a verdict, the verdict is "depends". '
    "An inconclusive verdict cannot be reversed."
)


def plot_robustness(findings: Findings) -> Figure:
    table = findings.robustness
    statements = findings.claims.groupby("claim")["statement"].first()
    claims = list(table.groupby("claim", sort=False)) if len(table) else []
    rows = max((part["reading"].nunique() for _, part in claims), default=0)
    datasets = list(findings.facts)
    title = "Each claim's gain under every reading, with 95% intervals. It holds right of the line."
    height = 0.7 + rows * (0.08 + 0.04 * len(datasets))
    figure, axes = create_figure(title, len(claims), 2, height)
    handles: dict[str, Any] = {}
    for panel, (claim, part) in zip(axes, claims, strict=True):
        for dataset, handle in _draw_forest_plot(panel, part, datasets).items():
            handles[format_dataset_label(dataset, findings.outline)] = handle
        panel.set_title(textwrap.fill(statements[claim], 36))
    add_legend(figure, handles, 3)
    describe_figure(figure, (_describe_readings(statements[c], part) for c, part in claims))
    return figure


def _describe_readings(statement: str, rows: pd.DataFrame) -> str:
    low, high = (format_number(gain, "+.1%") for gain in rows["measured"].agg(["min", "max"]))
    reversals = f", of which {rows['reverses'].sum()} reverse a verdict" * any(rows["reverses"])
    return f"{statement}: gains from {low} to {high}{reversals}."


def _draw_forest_plot(panel: Axes, rows: pd.DataFrame, datasets: list[str]) -> dict[str, Any]:
    checks = pd.Index(rows["reading"].unique())
    offsets = np.linspace(-0.5, 0.5, len(datasets) + 2)[1:-1]
    handles, series = {}, []
    for index, dataset in enumerate(datasets):
        part = rows[(rows["dataset"] == dataset) & np.isfinite(rows["measured"])]
        if len(part):
            positions = checks.get_indexer(pd.Index(part["reading"])) + offsets[index]
            style: dict[str, Any] = {"color": COLOURS[index % len(COLOURS)], "markersize": 2.5}
            series.append((positions, part["high"].to_numpy(), style))
            bars = compute_error_bars(part["measured"], part["low"], part["high"])
            gains, marker = part["measured"].to_numpy(), MARKERS[index % len(MARKERS)]
            handles[dataset] = panel.errorbar(
                gains,
                positions,
                xerr=bars,
                marker=marker,
                elinewidth=0.8,
                linestyle="none",
                **style,
            )
    for row in range(0, len(checks), 2):
        panel.axhspan(row - 0.5, row + 0.5, color="#f2f2f2", zorder=0, linewidth=0)
    panel.axvline(rows["margin"].fillna(0).iloc[0], color="black", linewidth=0.6)
    panel.set_yticks(range(len(checks)), checks)
    panel.set_ylim(len(checks) - 0.5, -0.5)
    limit = rows["measured"][np.isfinite(rows["measured"])].clip(0).max() + MAX_ERROR_BAR
    panel.set_xlim(right=np.fmin(panel.get_xlim()[1], limit))
    edge = panel.get_xlim()[1]
    for positions, highs, style in series:
        if len(y := positions[highs > edge]):
            panel.plot([edge] * len(y), y, ">", clip_on=False, fillstyle="none", **style)
    panel.xaxis.set(major_locator=MaxNLocator(4), major_formatter=PercentFormatter(1))
    return handles

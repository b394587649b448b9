"""The results in each slice, as a table and as figures."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from crossfold.evaluation.findings import Findings
from crossfold.reporting.cells import build_score_cells
from crossfold.reporting.labels import (
    describe_leaders,
    format_count,
    format_dataset_label,
    format_primary_metric,
    select_primary_metric,
)
from crossfold.reporting.style import (
    add_legend,
    compute_error_bars,
    create_figure,
    describe_figure,
    get_model_style,
)
from crossfold.reporting.table import ReportTable

SLICES_INTRODUCTION = (
    "A mean can hide whom a model fails. Here the test is divided by how much training data there "
    "was on the user, and on the item: none, and then the rest in thirds."
)


def iter_slice_tables(findings: Findings, dataset: str) -> Iterator[ReportTable]:
    """Yield a table of models by slices for each protocol and group of `dataset`."""
    rows = select_primary_metric(findings.slices, findings)
    measure = format_primary_metric(findings.outline)
    for cell, cell_rows in rows[rows["dataset"] == dataset].groupby("cell", sort=False):
        models = cell_rows["model"].unique()
        columns: dict[str, Any] = {"Model": models}
        for name, part in cell_rows.groupby("slice", sort=False):
            heading = f"{name} (n = {part['queries'].iloc[0]:,})"
            columns[heading] = build_score_cells(part.set_index("model").reindex(models))
        caption = f"{cell}: {measure} in each slice of n queries, with 95% intervals."
        yield ReportTable(caption, cell_rows.drop(columns="cell"), pd.DataFrame(columns))


def describe_slice_reversals(findings: Findings) -> str:
    """Name the largest slice in which another model's interval lies above the best model's."""
    rows = select_primary_metric(findings.slices, findings)
    best = select_primary_metric(findings.comparison, findings).query("best")
    best_rows = rows.merge(best.drop_duplicates("cell")[["cell", "model"]])
    pairs = rows.merge(best_rows, on=["cell", "slice"], suffixes=("", "_best"))
    reversals = pairs[pairs["low"] > pairs["high_best"]].sort_values("value", ascending=False)
    reversals = reversals.drop_duplicates(["cell", "slice"]).sort_values("queries", kind="stable")
    if reversals.empty:
        return "In no slice of users or items does a model's interval lie above the leader's."
    largest, other_count = reversals.iloc[-1], len(reversals) - 1
    line = "{model} is clearly ahead of {model_best} for {slice} in {cell}".format_map(largest)
    suffix = f", and the leader trails in {format_count(other_count, 'more slice')}"
    return f"{line}{suffix * bool(other_count)}."


def plot_slices(findings: Findings, dataset: str) -> Figure:
    outline, measure = findings.outline, format_primary_metric(findings.outline)
    rows = select_primary_metric(findings.slices, findings).query("dataset == @dataset")
    parts = [
        (cell, by, part)
        for cell, cell_rows in rows.groupby("cell", sort=False)
        for by, part in cell_rows.groupby("by", sort=False)
    ]
    title = f"{format_dataset_label(dataset, outline)}: {measure} by slice, with 95% intervals"
    figure, axes = create_figure(title, len(parts), 2, 2.1)
    handles = {}
    for panel, (cell, by, part) in zip(axes, parts, strict=True):
        sizes, models = part.groupby("slice", sort=False)["queries"].first(), part["model"].unique()
        offsets = np.linspace(-0.45, 0.45, len(models) + 2)[1:-1]
        for model, offset in zip(models, offsets, strict=True):
            model_rows = part[part["model"] == model]
            x, y = (
                sizes.index.get_indexer(model_rows["slice"]) + offset,
                model_rows["value"].to_numpy(),
            )
            bars = compute_error_bars(y, model_rows["low"], model_rows["high"])
            style = get_model_style(model, outline)
            style.update(linestyle="none", elinewidth=0.8)
            handles[model] = panel.errorbar(x, y, bars, clip_on=False, **style)
        ticks = [f"{name.removeprefix(f'{by}s with ')}\nn = {n:,}" for name, n in sizes.items()]
        panel.set_xticks(range(len(sizes)), ticks, fontsize=7)
        panel.set_xticks(np.arange(len(sizes) - 1) + 0.5, minor=True)
        panel.tick_params(axis="x", which="both", length=0)
        panel.grid(axis="x", which="minor")
        panel.set(xlim=(-0.5, len(sizes) - 0.5), ylim=(0, None), ylabel=measure)
        panel.set_title(f"{cell}\nby the {by}'s training data")
    add_legend(figure, handles, 5)
    describe_figure(figure, describe_leaders(rows, ["cell", "slice"]))
    return figure

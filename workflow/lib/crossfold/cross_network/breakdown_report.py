"""The figures of results over time, and the table of results by item category."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from crossfold.cross_network.breakdown import ITEM_CATEGORIES
from crossfold.cross_network.experiments import USER_GROUPS
from crossfold.cross_network.plan import get_cutoff_figure_name
from crossfold.evaluation.findings import Findings
from crossfold.evaluation.runs import SectionOutline
from crossfold.reporting.labels import (
    MISSING_VALUE,
    describe_leaders,
    format_count,
    format_dataset_label,
    format_primary_metric,
)
from crossfold.reporting.style import (
    add_legend,
    compute_error_bars,
    create_figure,
    describe_figure,
    get_model_style,
)
from crossfold.reporting.table import ReportTable
from crossfold.reporting.tables import format_intervals

MAX_TICK_COUNT = 8


def iter_cutoff_figures(findings: Findings) -> Iterator[tuple[str, Figure]]:
    for names, rows in findings.paper["over_time"].groupby(["dataset", "experiment"], sort=False):
        yield get_cutoff_figure_name(*names), _plot_cutoff_results(rows, findings.outline)


def build_item_category_table(findings: Findings, dataset: str | None = None) -> ReportTable:
    """Return the table of one `dataset`, or by default of all."""
    rows, outline = findings.paper["by_item"], findings.outline
    rows = rows[rows["dataset"] == dataset] if dataset else rows
    cells = rows.assign(interval=format_intervals(rows, ("value", "low", "high"), ".3f"))
    lines, categories = [], ITEM_CATEGORIES.values()
    for (name, *keys), part in cells.groupby(["dataset", "experiment", "group"], sort=False):
        keys = [format_dataset_label(name, outline), *keys]
        totals = part.drop_duplicates("items").set_index("items")
        sizes = totals["pairs"].map("{:,}".format) + totals["share"].map(" ({:.1%})".format)
        lines.append(["(test pairs)", *keys, *sizes.reindex(categories)])
        candidates = part[part["items"] != ITEM_CATEGORIES[-1]].set_index("items")
        for model, intervals in candidates.groupby("model", sort=False)["interval"]:
            lines.append([model, *keys, *intervals.reindex(categories)])
    columns = ["Model", "Dataset", "Experiment", "Group", *map(str.capitalize, categories)]
    caption = (
        "Test pairs by their item's users at the cut-off, and the share of each kind that is in a "
        f"model's top {outline.metric.k}, with 95% intervals. No model can list an item that is no "
        "candidate, so the other pairs are the ceiling."
    )
    formatted = pd.DataFrame(lines, columns=columns, dtype=object).fillna(MISSING_VALUE)
    return ReportTable(caption, rows, formatted.drop(columns=["Dataset"] if dataset else []))


def _plot_cutoff_results(rows: pd.DataFrame, outline: SectionOutline) -> Figure:
    first, last, metric = rows.iloc[0], rows.iloc[-1], format_primary_metric(outline)
    title = (
        f"{format_dataset_label(first['dataset'], outline)}, {first['experiment']}: {metric} at "
        f"each cut-off, from {first['first_day']} to {last['last_day']}, with 95% intervals"
    )
    groups = [group for group in USER_GROUPS[::-1] if rows["users"][rows["group"] == group].any()]
    figure, axes = create_figure(title, max(len(groups), 1), height=2.6)
    models, handles = list(outline.labels), {}
    offsets = np.linspace(-0.2, 0.2, len(models) + 2)[1:-1]
    for panel, group in zip(axes, groups, strict=False):
        group_rows = rows[rows["group"] == group]
        for model, curve in group_rows.groupby("model", sort=False):
            if (y := curve["value"]).notna().any():
                x = curve["cutoff"].to_numpy() + offsets[models.index(model)]
                style = get_model_style(model, outline)
                errors = compute_error_bars(y, curve["low"], curve["high"])
                panel.errorbar(x, y, errors, ls="none", color=style["color"], alpha=0.25)
                (handles[model],) = panel.plot(x, y, **style)
        ticks = group_rows.groupby("cutoff").agg({"first_day": "first", "users": "max"})
        ticks = ticks[:: -(-len(ticks) // MAX_TICK_COUNT)]
        labels = [f"{day}\n{format_count(users, 'user')}" for day, users in ticks.values]
        panel.set_xticks(ticks.index, labels)
        panel.set(title=f"{group.capitalize()} users", ylabel=metric, ylim=(0, None))
        panel.grid(axis="y")
    add_legend(figure, handles)
    means = rows.groupby(["group", "model"], sort=False, as_index=False)["value"].mean()
    means["key"] = "On average for " + means["group"] + " users"
    describe_figure(figure, describe_leaders(means, ["key"]))
    return figure

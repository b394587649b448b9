"""Each model's CPU time and memory, as a table and plotted against its score."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from crossfold.evaluation.cost_tables import SECONDS_COLUMNS
from crossfold.evaluation.findings import Findings
from crossfold.reporting.labels import (
    format_dataset_label,
    format_number,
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

MIN_SECONDS = 0.001  # a log scale cannot show 0


def select_timed_models(findings: Findings) -> pd.DataFrame:
    """Return the costs of the models that were fitted, with their total `seconds` per split."""
    costs = findings.costs.dropna(subset=SECONDS_COLUMNS)
    return costs.assign(seconds=costs[SECONDS_COLUMNS].sum(axis=1).clip(lower=MIN_SECONDS))


def build_cost_table(findings: Findings) -> ReportTable:
    costs = findings.costs
    formatted = {
        "Model": costs["model"],
        "Dataset": [format_dataset_label(name, findings.outline) for name in costs["dataset"]],
        "Fit (s)": [format_number(seconds, ",.2f") for seconds in costs["fit_seconds"]],
        "Recommend (s)": [format_number(seconds, ",.2f") for seconds in costs["recommend_seconds"]],
        "Peak (MB)": [format_number(megabytes, ",.0f") for megabytes in costs["peak_mb"]],
    }
    caption = (
        "CPU seconds for one split, without tuning, and the peak memory of the whole process. "
        "Lists from another tool have no cost."
    )
    return ReportTable(caption, costs, pd.DataFrame(formatted), "cost")


def plot_costs(findings: Findings) -> Figure:
    outline, measure = findings.outline, format_primary_metric(findings.outline)
    rows = select_primary_metric(findings.comparison, findings)
    rows = rows.merge(select_timed_models(findings), on=["dataset", "model"])
    cells = list(rows.groupby("cell", sort=False))
    title = f"{measure} against the time to fit and recommend, with 95% intervals"
    title += ".\nThe grey line is the best score at each cost."
    figure, axes = create_figure(title, len(cells), 2 if len(cells) in (2, 4) else 3, 2.1)
    handles, sentences = {}, []
    for panel, (cell, part) in zip(axes, cells, strict=True):
        ordered = part.sort_values("seconds")
        frontier = ordered["value"].cummax()
        best, fastest = ordered.iloc[ordered["value"].argmax()], ordered.iloc[0]
        sentences.append(
            f"{cell}: the best, {best['model']}, takes {best['seconds']:.3g} s, and the fastest, "
            f"{fastest['model']}, takes {fastest['seconds']:.3g} s."
        )
        panel.step(ordered["seconds"], frontier, where="post", color="#cccccc", linewidth=0.8)
        for row in part.itertuples():
            bars = compute_error_bars(row.value, row.low, row.high)
            style = get_model_style(row.model, outline)
            handles[row.model] = panel.errorbar(row.seconds, row.value, bars, ls="none", **style)
        limits = part["seconds"].min() / 4, part["seconds"].max() * 4
        panel.set(title=cell, xscale="log", xlim=limits, ylabel=measure, xlabel="CPU seconds")
        locator = LogLocator(subs=(1, 3) if limits[1] < 200 * limits[0] else (1,), numticks=8)
        panel.xaxis.set(major_locator=locator, major_formatter="{x:g}", minor_formatter="")
    add_legend(figure, handles, 5)
    describe_figure(figure, sentences)
    return figure

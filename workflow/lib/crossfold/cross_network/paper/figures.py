"""The cross-network paper's Figures 1-4 and 6-9."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from crossfold.cross_network.experiments import EXPERIMENTS, USER_GROUPS
from crossfold.cross_network.plan import get_result_figure_number
from crossfold.evaluation.findings import Findings
from crossfold.evaluation.runs import SectionOutline
from crossfold.reporting.labels import describe_leaders, format_dataset_label, list_paper_models
from crossfold.reporting.style import (
    add_legend,
    compute_error_bars,
    create_figure,
    describe_figure,
    get_model_style,
)

NETWORK_COLOURS = {"source": "#0072B2", "target": "#E69F00"}
DESCRIBED_LENGTH = 10  # alternative text gives the scores at the length that claims use


def iter_paper_figures(findings: Findings) -> Iterator[tuple[str, Figure]]:
    for dataset in findings.paper["bias"]["dataset"].unique() if "bias" in findings.paper else ():
        tables = {name: rows[rows["dataset"] == dataset] for name, rows in findings.paper.items()}
        label, monthly = format_dataset_label(dataset, findings.outline), tables["monthly"]
        figures = {
            1: _plot_shares(tables["example"], f"Figure 1, {label}: a typical user in one month"),
            2: _plot_shares(tables["bias"], f"Figure 2, {label}: the networks' topical biases"),
            3: _plot_monthly_topics(monthly, "target", f"Figure 3, {label}"),
            4: _plot_monthly_topics(monthly, "source", f"Figure 4, {label}"),
        }
        for experiment, rows in tables["curves"].groupby("experiment"):
            granularity, training, test = EXPERIMENTS[experiment]
            number = get_result_figure_number(experiment)
            share = round(100 * training / (training + test))
            setup = f"Exp. {experiment} ({granularity}, {share}/{100 - share})"
            title = f"Figure {number}, {label}: {setup}, with 95% intervals"
            figures[number] = _plot_f1_curves(rows, findings.outline, title)
        yield from ((f"{dataset}-figure{number}", figure) for number, figure in figures.items())


def _plot_shares(shares: pd.DataFrame, title: str) -> Figure:
    figure, (panel,) = create_figure(title, height=2.2)
    handles = {}
    for (network, colour), offset in zip(NETWORK_COLOURS.items(), (-0.21, 0.21), strict=True):
        bars = panel.bar(shares["topic"] + offset, shares[network], 0.42, color=colour)
        handles[f"{network.capitalize()} network"] = bars
    panel.set(xlabel="Topic", ylabel="Share of activity", xlim=(-1, len(shares)))
    add_legend(figure, handles)
    by_topic = shares.set_index("topic")
    describe_figure(figure, (_describe_shares(by_topic[name], name) for name in NETWORK_COLOURS))
    return figure


def _describe_shares(shares: pd.Series, network: str) -> str:
    """`shares` is indexed by topic."""
    if not shares.any():
        return f"The {network} network has no topics."
    largest = f"{shares.idxmax()}, with {shares.max():.0%} of the activity"
    return f"The largest topic of the {network} network is {largest}."


def _plot_monthly_topics(monthly: pd.DataFrame, network: str, title: str) -> Figure:
    shares = monthly[monthly["network"] == network].pivot_table("share", "month", "topic")
    title = f"{title}: the {network} network's topics, month by month"
    figure, (panel,) = create_figure(title, height=2.2)
    cells = panel.pcolormesh(shares.columns, shares.index, shares, cmap="cividis", vmin=0)
    panel.set(xlabel="Topic", ylabel="Month", yticks=shares.index)
    panel.invert_yaxis()
    figure.colorbar(cells, label="Share of the month's activity")
    describe_figure(figure, [_describe_shares(shares.mean(), network)])
    return figure


def _plot_f1_curves(curves: pd.DataFrame, outline: SectionOutline, title: str) -> Figure:
    figure, axes = create_figure(title, len(USER_GROUPS), len(USER_GROUPS))
    models, lengths = list_paper_models(outline), sorted(set(curves["n"]))
    offsets = np.linspace(-0.25, 0.25, len(models) + 2)[1:-1]
    handles: dict[str, Any] = {}
    for panel, group in zip(axes, USER_GROUPS, strict=True):
        for model, offset in zip(models, offsets, strict=True):
            rows = curves[(curves["group"] == group) & (curves["model"] == model)]
            style = get_model_style(model, outline)
            if (rows["status"] != "ok").any():
                handles[f"{model}: diverged"] = Line2D([], [], linestyle="none", **style)
            elif len(rows):
                x, f1 = np.arange(len(rows)) + offset, rows["f1"].to_numpy()
                errors = compute_error_bars(f1, rows["low"], rows["high"])
                handles[model] = panel.errorbar(x, f1, errors, elinewidth=0.6, **style)
        panel.set(title=f"{group.capitalize()} users", xlabel="List length, N", ylabel="F1@N")
        panel.set_xticks(range(len(lengths)), map(str, lengths))
        panel.set_ylim(bottom=0)
        panel.grid(axis="y")
    add_legend(figure, dict(sorted(handles.items(), key=lambda pair: "diverged" in pair[0])))
    shown = curves[(curves["n"] == DESCRIBED_LENGTH) & curves["model"].isin(models)]
    shown = shown.assign(key=f"F1@{DESCRIBED_LENGTH} for " + shown["group"] + " users")
    describe_figure(figure, describe_leaders(shown, ["key"], "f1"))
    return figure

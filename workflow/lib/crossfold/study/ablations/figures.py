"""The figures of the ablations and of the sensitivity runs."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from crossfold.reporting.labels import describe_leaders, format_dataset_label
from crossfold.reporting.style import (
    add_legend,
    compute_error_bars,
    create_figure,
    describe_figure,
    get_model_style,
)
from crossfold.study.ablations.findings import AblationFindings

GROUP_STYLES: dict[str, Any] = {"existing": {}, "new": {"ls": "--", "markerfacecolor": "white"}}


def plot_ablations(findings: AblationFindings) -> Figure:
    cells = findings.ablations.groupby(["dataset", "group"], sort=False)
    title = "proposed with parts taken out: F1@10, with 95% intervals"
    figure, axes = create_figure(title, len(cells), 2, 1.8, sharey=True)
    style = get_model_style("proposed", findings.outline)
    for panel, ((dataset, group), rows) in zip(axes, cells, strict=True):
        f1, label = rows["f1"].to_numpy(), format_dataset_label(dataset, findings.outline)
        errors = compute_error_bars(f1, rows["f1_low"], rows["f1_high"])
        panel.axvline(f1[0], color="black", linewidth=0.6)
        panel.errorbar(f1, range(len(rows)), xerr=errors, linestyle="none", **style)
        panel.set_yticks(range(len(rows)), rows["variant"])
        panel.set(title=f"{label}, {group}", ylim=(len(rows) - 0.5, -0.5))
        panel.xaxis.set_major_locator(MaxNLocator(4))
    keys = ["dataset", "group"]
    describe_figure(figure, describe_leaders(findings.ablations, keys, "f1", "variant"))
    return figure


def plot_sensitivity(findings: AblationFindings) -> Figure:
    cells = findings.sensitivity.groupby(["dataset", "question"], sort=False)
    title = "proposed with one setting changed, with 95% intervals"
    figure, axes = create_figure(title, len(cells), 3, 2, sharey="row")
    outline, handles = findings.outline, {}
    for panel, ((dataset, setting), table) in zip(axes, cells, strict=True):
        for group, rows in table.groupby("group"):
            x, f1 = rows["variant"].tolist(), rows["f1"].to_numpy()
            errors = compute_error_bars(f1, rows["f1_low"], rows["f1_high"])
            style = get_model_style("proposed", outline) | GROUP_STYLES[group]
            bars = panel.errorbar(x, f1, errors, elinewidth=0.6, **style)
            handles[f"{group.capitalize()} users"] = bars
        panel.set(title=format_dataset_label(dataset, outline), xlabel=setting, ylabel="F1@10")
        panel.grid(axis="y")
    add_legend(figure, handles)
    keys = ["dataset", "group", "question"]
    describe_figure(figure, describe_leaders(findings.sensitivity, keys, "f1", "variant"))
    return figure

"""How a model's validation score moved with each searched setting."""

import json
import math
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from crossfold.evaluation.findings import Findings
from crossfold.evaluation.runs import ALL_USERS_GROUP
from crossfold.reporting.labels import format_number, format_primary_metric, join_key_parts
from crossfold.reporting.style import FALLBACK_MARKERS, add_legend, create_figure, describe_figure
from crossfold.reporting.table import ReportTable

MAX_TICK_COUNT = 6


def plot_tuning_curves(findings: Findings, model: str) -> Figure:
    """Plot a panel for each setting of `model`. With several searches, each is scaled to 1."""
    trials = findings.trials[findings.trials["model"] == model]
    means = trials.groupby(["dataset", "group", "settings"], sort=False)["score"].mean()
    searches = {
        ", ".join(part for part in key if part != ALL_USERS_GROUP): scores.droplevel([0, 1])
        for key, scores in means.groupby(["dataset", "group"], sort=False)
    }
    parsed = {text: json.loads(text) for text in trials["settings"]}
    values = _list_varied_values(list(parsed.values()))
    measure = format_primary_metric(findings.outline)
    title = f"{model}: {measure} on validation data. Each mark is a trial"
    title += ", and a line joins the best at each value" * (len(values) > 1)
    figure, axes = create_figure(title, len(values), 2 if len(values) == 4 else 3, 1.9, sharey=True)
    handles = {}
    for panel, (setting, order) in zip(axes, values.items(), strict=True):
        for index, (name, scores) in enumerate(searches.items()):
            if setting not in parsed[scores.index[0]]:  # it has no effect on this dataset
                continue
            positions = [order.index(parsed[text][setting]) for text in scores.index]
            scale = (scores.max() or 1) if len(searches) > 1 else 1
            points = pd.Series(scores.to_numpy() / scale, positions)
            style: dict[str, Any] = {"color": f"C{index}", "marker": FALLBACK_MARKERS[index % 4]}
            panel.plot(points, linestyle="none", alpha=0.4, **style)
            (handles[name],) = panel.plot(points.groupby(level=0).max(), **style)
        stride = math.ceil(len(order) / MAX_TICK_COUNT)
        panel.set_xticks(range(0, len(order), stride), map(str, order[::stride]))
        panel.set(xlabel=setting, xlim=(-0.3, len(order) - 0.7))
        panel.grid(axis="y")
        if panel.get_subplotspec().is_first_col():  # type: ignore[union-attr]
            panel.set_ylabel("Share of the best trial's" if len(searches) > 1 else measure)
    add_legend(figure, handles)
    describe_figure(
        figure,
        (
            f"{name}: from {scores.min():.3g} to {scores.max():.3g}, which is at "
            f"{_format_settings(str(scores.idxmax()))}."
            for name, scores in searches.items()
        ),
    )
    return figure


def build_chosen_settings_table(findings: Findings, model: str) -> ReportTable:
    trials = findings.trials
    rows = trials[trials["chosen"] & (trials["model"] == model)].drop(columns=["chosen", "f1"])
    formatted = {
        "Search": [join_key_parts(*key) for key in rows[["dataset", "split", "group"]].values],
        "Settings": list(map(_format_settings, rows["settings"])),
        f"Validation {format_primary_metric(findings.outline)}": rows["score"].map(format_number),
    }
    caption = f"The settings that tuning chose for {model}."
    return ReportTable(caption, rows, pd.DataFrame(formatted), f"settings-{model}")


def _format_settings(text: str) -> str:
    return ", ".join(f"{name} = {value}" for name, value in json.loads(text).items())


def _list_varied_values(trials: list[dict[str, Any]]) -> dict[str, list[Any]]:
    """Return the values of each setting that varied: numbers in order, and then the others."""
    values: dict[str, dict[tuple[int, Any], Any]] = {}
    for name, value in (pair for settings in trials for pair in settings.items()):
        sort_key = (0, value) if isinstance(value, int | float) else (1, str(value))
        values.setdefault(name, {})[sort_key] = value
    return {name: [v[key] for key in sorted(v)] for name, v in values.items() if len(v) > 1}

"""The leaderboard figure."""

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from crossfold.evaluation.findings import Findings
from crossfold.evaluation.leaderboard import OVERALL_LABEL, get_interval_columns
from crossfold.reporting.labels import (
    describe_leaders,
    format_dataset_label,
    format_primary_metric,
    join_key_parts,
)
from crossfold.reporting.style import (
    compute_error_bars,
    create_figure,
    describe_figure,
    get_model_style,
)


def plot_leaderboard(findings: Findings) -> Figure:
    leaderboard, outline = findings.leaderboard, findings.outline
    leaderboard = leaderboard[leaderboard["dataset"] != OVERALL_LABEL]
    cells = list(leaderboard.groupby(["dataset", "protocol", "group"], sort=False))
    height = 0.7 + 0.13 * len(outline.labels)
    title = f"{outline.title}: {format_primary_metric(outline)}, with 95% intervals"
    figure, axes = create_figure(title, len(cells), 2, height)
    for panel, ((dataset, *key_parts), rows) in zip(axes, cells, strict=True):
        score, low, high = (rows[column] for column in get_interval_columns(outline.metric.measure))
        high = high.fillna(score)  # too few users or items give no interval
        panel.barh(
            range(len(rows)),
            score,
            xerr=compute_error_bars(score, low, high),
            color=[get_model_style(model, outline)["color"] for model in rows["model"]],
            error_kw={"ecolor": "#aaaaaa", "elinewidth": 1.2},
            tick_label=list(rows["model"]),
        )
        for index, (value, end) in enumerate(zip(score, high, strict=True)):
            panel.annotate(f" {value:.3f}", (end, index), va="center", fontsize=7)
        panel.set_title(join_key_parts(format_dataset_label(dataset, outline), *key_parts))
        panel.xaxis.set_major_locator(MaxNLocator(4))
        panel.set_xlim(0, 1.2 * high.max() or 1)
        panel.invert_yaxis()
    keys = ["dataset", "protocol", "group"]
    describe_figure(figure, describe_leaders(leaderboard, keys, outline.metric.measure))
    return figure

"""The FoldCons paper's figures."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from crossfold.evaluation.findings import Findings
from crossfold.reporting.labels import describe_leaders, format_dataset_label, list_paper_models
from crossfold.reporting.style import (
    add_legend,
    compute_error_bars,
    create_figure,
    describe_figure,
    get_model_style,
)
from crossfold.tagging.paper.claims import PAPER_K
from crossfold.tagging.paper.glossary import VARIANT_LABELS
from crossfold.tagging.paper.tables import select_paper_curves


def iter_paper_figures(findings: Findings) -> Iterator[tuple[str, Figure]]:
    for dataset in findings.facts:
        yield f"{dataset}-foldcons", _plot_f1_curves(findings, dataset)
    yield "foldcons_variants", _plot_variant_gains(findings)


def _plot_f1_curves(findings: Findings, dataset: str) -> Figure:
    outline = findings.outline
    name = format_dataset_label(dataset, outline)
    figure, (panel,) = create_figure(f"{name}: before and after FoldCons, with 95% intervals")
    curves, handles = select_paper_curves(findings, dataset), {}
    for (label, model, rerank), rows in curves.groupby(["label", "model", "rerank"], sort=False):
        style = get_model_style(model, outline)
        if rerank == "none":
            panel.fill_between(rows["k"], rows["low"], rows["high"], fc=style["color"], alpha=0.15)
        else:
            style |= {"linestyle": "--", "markerfacecolor": "white"}
        (handles[label],) = panel.plot(rows["k"], rows["f1"], **style)
    panel.set(xlabel="Number of recommended tags, k", ylabel="F1@k", xticks=range(1, 11))
    panel.grid(axis="y")
    add_legend(figure, handles, 3)
    at_five = curves[curves["k"] == PAPER_K]
    describe_figure(figure, describe_leaders(at_five.assign(key="F1@5"), ["key"], "f1", "label"))
    return figure


def _plot_variant_gains(findings: Findings) -> Figure:
    outline, variants = findings.outline, findings.paper["variants"]
    models, positions = list_paper_models(outline), list(VARIANT_LABELS)
    datasets = list(variants.groupby("dataset", sort=False))
    title = "The gain in F1@5 from each variant of FoldCons, with 95% intervals"
    figure, axes = create_figure(title, len(datasets), 3, 2.1, sharey=True)
    offsets = np.linspace(-0.4, 0.4, len(models) + 2)[1:-1]
    handles = {}
    for panel, (dataset, dataset_rows) in zip(axes, datasets, strict=True):
        for model, offset in zip(models, offsets, strict=True):
            rows = dataset_rows[dataset_rows["model"] == model]
            handles[model] = panel.errorbar(
                rows["gain"].to_numpy(),
                [positions.index(rerank) + offset for rerank in rows["rerank"]],
                xerr=compute_error_bars(rows["gain"], rows["low"], rows["high"]),
                linestyle="none",
                **get_model_style(model, outline),
            )
        panel.axvline(0, color="black", linewidth=0.6)
        panel.set_yticks(range(len(positions)), VARIANT_LABELS.values())
        panel.set(title=format_dataset_label(dataset, outline), ylim=(len(positions) - 0.5, -0.5))
        panel.xaxis.set(major_locator=MaxNLocator(4), major_formatter=PercentFormatter(1))
    add_legend(figure, handles)
    shown = variants[variants["model"].isin(models)]
    shown = shown.assign(variant=shown["rerank"].map(VARIANT_LABELS))
    sentences = describe_leaders(shown, ["dataset", "model"], "gain", "variant", "+.1%")
    describe_figure(figure, sentences)
    return figure

"""The FoldCons paper's tables."""

import pandas as pd

from crossfold.evaluation.findings import Findings
from crossfold.reporting.labels import MISSING_VALUE, format_dataset_label, list_paper_models
from crossfold.reporting.table import ReportTable
from crossfold.reporting.tables import format_intervals
from crossfold.tagging.paper.glossary import VARIANT_LABELS

SIZE_COLUMNS = ["users", "items", "tags", "posts", "triples"]


def build_paper_tables(findings: Findings) -> dict[str, ReportTable]:
    return {
        "tagging_datasets": _build_dataset_table(findings),
        **{f"{name}-foldcons": _build_foldcons_table(findings, name) for name in findings.facts},
        "foldcons_variants": _build_variant_table(findings),
    }


def select_paper_curves(findings: Findings, dataset: str) -> pd.DataFrame:
    """Select the curves of `dataset`, each with a `label` of its model and any variant."""
    curves, outline = findings.paper["curves"], findings.outline
    rows = curves[(curves["dataset"] == dataset) & curves["model"].isin(list_paper_models(outline))]
    labels = rows["model"] + (" + " + rows["rerank"].map(VARIANT_LABELS).astype("str")).fillna("")
    return rows.assign(label=labels, data=outline.kinds[dataset])


def _build_dataset_table(findings: Findings) -> ReportTable:
    outline = findings.outline
    data = pd.DataFrame(
        {"dataset": name, "data": outline.kinds[name]} | {n: facts.counts[n] for n in SIZE_COLUMNS}
        for name, facts in findings.facts.items()
    )
    formatted = data[SIZE_COLUMNS].map("{:,}".format).rename(columns=str.capitalize)
    labels = [format_dataset_label(name, outline) for name in data["dataset"]]
    formatted.insert(0, "Dataset", labels)
    return ReportTable("The tag datasets.", data, formatted)


def _build_foldcons_table(findings: Findings, dataset: str) -> ReportTable:
    rows = select_paper_curves(findings, dataset)
    wide = rows.pivot_table("f1", "label", "k", sort=False).map("{:.3f}".format)
    wide = wide.rename(columns="F1@{}".format).rename_axis(index="Model", columns=None)
    formatted = wide.reset_index()
    name = format_dataset_label(dataset, findings.outline)
    caption = f"F1@1 to F1@10 on {name}, before and after FoldCons, which the paper marks ++."
    return ReportTable(caption, rows, formatted)


def _build_variant_table(findings: Findings) -> ReportTable:
    variants, outline = findings.paper["variants"], findings.outline
    datasets = variants["dataset"].map(lambda name: format_dataset_label(name, outline))
    keys = {
        "Model": variants["model"] + " on " + datasets,
        "variant": variants["rerank"].map(VARIANT_LABELS),
    }
    gains = format_intervals(variants, ("gain", "low", "high"), "+.1%")
    cells = pd.DataFrame(keys | {"gain": gains})
    wide = cells.groupby(list(keys), sort=False)["gain"].first().unstack(sort=False)
    wide = wide[[label for label in VARIANT_LABELS.values() if label in wide]].fillna(MISSING_VALUE)
    caption = "The gain in F1@5 from each variant of FoldCons, with 95% intervals (uncorrected)."
    data = variants.assign(data=variants["dataset"].map(outline.kinds))
    return ReportTable(caption, data, wide.rename_axis(columns=None).reset_index())

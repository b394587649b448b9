"""The cross-network paper's tables."""

import pandas as pd

from crossfold.cross_network.paper.claims import PUBLISHED_TABLE_2
from crossfold.evaluation.findings import Findings
from crossfold.reporting.labels import format_dataset_label, format_number, list_paper_models
from crossfold.reporting.table import ReportTable
from crossfold.reporting.tables import format_intervals

MEASURE_FORMATS = {
    "diversity": ".4f",
    "novelty": ".4f",
    "novelty_unmasked": ".4f",
    "self_information": ".2f",
}
MEASURE_LABELS = {"novelty_unmasked": "Unmasked novelty", "self_information": "Self-information"}


def build_paper_tables(findings: Findings) -> dict[str, ReportTable]:
    calendar = findings.paper["calendar"]
    tables = {f"{d}-table2": _build_table2(findings, d) for d in calendar["dataset"].unique()}
    return {"table1": _build_table1(calendar), **tables}


def _build_table1(calendar: pd.DataFrame) -> ReportTable:
    """List the experiments that ran. The paper's appear once, since all datasets share them."""
    is_paper = calendar["experiment"].str.isdigit()
    data = calendar.assign(dataset=calendar["dataset"].mask(is_paper, "")).drop_duplicates()
    data = data[[*calendar.columns[1:], *["dataset"] * (not is_paper.all())]]
    return ReportTable("Table 1. The experiments.", data, data.rename(columns=str.capitalize))


def _build_table2(findings: Findings, dataset: str) -> ReportTable:
    outline, rows = findings.outline, findings.paper["table2"]
    rows = rows[(rows["dataset"] == dataset) & rows["model"].isin(list_paper_models(outline))]
    cells = zip(rows["measure"], rows["model"], strict=True)
    published = [PUBLISHED_TABLE_2.get(measure, {}).get(model) for measure, model in cells]
    rows = rows.assign(published=pd.array(published, float), data=outline.kinds[dataset])
    models = rows["model"].unique()
    formatted = pd.DataFrame({"Model": models})
    for measure, spec in MEASURE_FORMATS.items():
        column = rows[rows["measure"] == measure].set_index("model").reindex(models)
        title = MEASURE_LABELS.get(measure, measure.capitalize())
        formatted[title] = format_intervals(column, ("value", "low", "high"), spec)
        if measure in PUBLISHED_TABLE_2:
            formatted[f"Published {measure}"] = list(map(format_number, column["published"]))
    first = findings.paper["calendar"].query("dataset == @dataset")["experiment"].iloc[0]
    pooled = "the experiments" if first.isdigit() else f"the experiment {first}"
    caption = (
        f"Table 2 on {format_dataset_label(dataset, outline)}: means over {pooled}, the groups "
        "that a model serves, and N = 5, 10, 20, 50. "
        "The published figures are from other data, and not comparable. Unmasked novelty mostly "
        "tells which model would list training items again. Its interval, like those of diversity "
        "and self-information, leaves out the listed items."
    )
    return ReportTable(caption, rows, formatted)

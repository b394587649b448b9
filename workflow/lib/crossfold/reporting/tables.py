"""The tables that every task has."""

from typing import Any

import pandas as pd

from crossfold.evaluation.claims import build_user_claim
from crossfold.evaluation.findings import Findings
from crossfold.evaluation.leaderboard import OVERALL_LABEL, get_interval_columns
from crossfold.evaluation.runs import ALL_USERS_GROUP
from crossfold.reporting.labels import (
    format_dataset_label,
    format_interval,
    format_metric_label,
    format_number,
    format_primary_metric,
)
from crossfold.reporting.table import ReportTable


def format_intervals(
    rows: pd.DataFrame, columns: tuple[str, str, str], form: str = ".4f"
) -> list[str]:
    """Format three `columns` as one: value [low, high]."""
    values = rows[list(columns)].to_numpy(float)
    return [format_interval(value, low, high, form) for value, low, high in values]


def select_user_claims(findings: Findings) -> pd.DataFrame:
    names = [build_user_claim(claim, findings.outline).name for claim in findings.outline.claims]
    return findings.claims[findings.claims["claim"].isin(names)]


def build_leaderboard_table(findings: Findings) -> ReportTable:
    rows, outline = findings.leaderboard, findings.outline

    def format_column(name: str, form: str = ".4f") -> list[str]:
        return format_intervals(rows, get_interval_columns(name), form)

    # A task may have no groups, or one protocol with no name.
    keys = [c for c in ("protocol", "group") if not rows[c].isin(["", ALL_USERS_GROUP]).all()]
    rows = rows.drop(columns={"protocol", "group"} - {*keys})
    measure = format_primary_metric(outline)
    labels = rows["dataset"].map(lambda name: format_dataset_label(name, outline))
    mean_labels = OVERALL_LABEL + " of " + rows["datasets"].astype("str") + " " + rows["data"]
    formatted = {
        "Dataset": labels.mask(rows["dataset"] == OVERALL_LABEL, mean_labels.str.strip()),
        **{key.capitalize(): rows[key] for key in [*keys, "model"]},
        measure: format_column(outline.metric.measure),
        **{format_metric_label(metric): format_column(str(metric)) for metric in outline.metrics},
        "Hits": [format_number(hits, ",") for hits in rows["hits"]],
        "× best other": format_column("vs_best_other", ".2f"),
        "× best of the paper's": format_column("vs_best_of_paper", ".2f"),
    }
    caption = f"{measure}, and each model's ratio to its best rivals, with 95% intervals"
    return ReportTable(f"Leaderboard: {caption}.", rows, pd.DataFrame(formatted))


def build_text_table(caption: str, rows: Any, columns: list[str]) -> ReportTable:
    data = pd.DataFrame(list(rows), columns=columns)
    return ReportTable(caption, data, data)

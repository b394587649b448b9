"""The tables of verdicts that `crossfold summarise` writes."""

from collections import defaultdict

import pandas as pd

from crossfold.evaluation.claims import PRIMARY
from crossfold.evaluation.findings import Findings
from crossfold.evaluation.runs import POOLED_LABEL, SectionOutline
from crossfold.reporting.claims import NOT_COMPARABLE, ClaimResult, list_claim_results
from crossfold.reporting.labels import (
    MISSING_VALUE,
    format_count,
    format_dataset_label,
    format_interval,
    format_number,
)
from crossfold.reporting.table import ReportTable

NOT_POOLED = "not pooled"


def build_primary_table(findings: list[Findings]) -> ReportTable:
    rows = [
        _format_primary_claim(result, each.outline)
        for each in findings
        for result in list_claim_results(each)
        if result.family == PRIMARY
    ]
    caption = (
        "Each gain is pooled over the datasets. Its 95% interval is not corrected for the number "
        "of claims, and its verdict is. A gain or loss within the margin is equivalent to none."
    )
    return _build_table(caption, rows)


def build_dataset_table(results: list[ClaimResult], outline: SectionOutline) -> ReportTable:
    """Return a row for each dataset, and a column for each of the few `results`."""
    cells: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for result in results:
        for _, row in result.dataset_rows.iterrows():
            text = f"{_format_effect(row, result)}: {row['verdict']}"
            cells[row["dataset"]][result.statement] = text
    rows = []
    for dataset in (name for name in outline.kinds if name in cells):
        label = format_dataset_label(dataset, outline)
        label += ", robustness only" * (dataset in outline.robustness_only)
        rows.append({"Dataset": label} | cells[dataset])
    caption = "The primary claims on each dataset."
    caption += " No pooled gain includes a robustness-only dataset." * bool(outline.robustness_only)
    return _build_table(caption, rows)


def build_other_claims_table(results: list[ClaimResult], outline: SectionOutline) -> ReportTable:
    rows = []
    for result in results:
        counts = _select_poolable(result.dataset_rows, outline)["verdict"].value_counts().items()
        verdicts = ", ".join(f"{count} {verdict}" for verdict, count in counts)
        rows.append(_format_claim(result, outline) | {"Datasets": verdicts})
    caption = (
        "Secondary claims and controls, pooled, with the verdicts of the datasets behind them. "
        "A range spans the datasets. tables/claims.csv has every row and note."
    )
    return _build_table(caption, rows)


def _select_poolable(rows: pd.DataFrame, outline: SectionOutline) -> pd.DataFrame:
    """Drop the rows of simulated and robustness-only datasets, unless no row would be left."""
    counted = rows[(rows["data"] != "simulated") & ~rows["dataset"].isin(outline.robustness_only)]
    return counted if len(counted) else rows


def _format_primary_claim(result: ClaimResult, outline: SectionOutline) -> dict[str, str]:
    cells = _format_claim(result, outline)
    cells["Margin"] = format_number(result.rows["within"].max(), ".1%")
    if len(rows := _select_poolable(result.deciding_rows, outline)) == 1:
        cells |= {"Rests on": _describe_basis(rows.iloc[0], outline), "Note": rows["note"].iloc[0]}
    return cells


def _describe_basis(row: pd.Series, outline: SectionOutline) -> str:
    if row["dataset"] != POOLED_LABEL:
        return format_dataset_label(row["dataset"], outline)
    basis = f"{row['datasets']} datasets of {format_count(row['sites'], 'site')}"
    return basis if row["data"] == "real" else f"{basis}, with stand-ins"


def _format_claim(result: ClaimResult, outline: SectionOutline) -> dict[str, str]:
    """A claim with several datasets and no pooled row is measured by its range over them."""
    rows, value_format = _select_poolable(result.deciding_rows, outline), result.value_format
    first, published = rows.iloc[0], result.rows["published"].max()
    cells = {"Claim": result.statement, "Published": format_number(published, value_format)}
    if len(rows) == 1:
        return cells | {"Measured": _format_effect(first, result), "Verdict": first["verdict"]}
    bounds = rows["measured"].agg(["min", "max"])
    measured = " to ".join(dict.fromkeys(format_number(bound, value_format) for bound in bounds))
    verdict = NOT_COMPARABLE if first["verdict"] == NOT_COMPARABLE else NOT_POOLED
    return cells | {"Measured": measured, "Verdict": verdict}


def _format_effect(row: pd.Series, result: ClaimResult) -> str:
    return format_interval(row["measured"], row["low"], row["high"], result.value_format)


def _build_table(caption: str, rows: list[dict[str, str]]) -> ReportTable:
    table = pd.DataFrame(rows).fillna(MISSING_VALUE)
    if "Published" in table and (table["Published"] == MISSING_VALUE).all():
        table = table.drop(columns="Published")
    return ReportTable(caption, table, table)

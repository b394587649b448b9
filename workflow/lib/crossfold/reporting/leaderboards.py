"""The page's leaderboards: a table for each dataset, protocol and group, with every metric."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from crossfold.evaluation.findings import Findings
from crossfold.evaluation.leaderboard import ResultKey
from crossfold.evaluation.pairs import add_reversed_pairs
from crossfold.reporting.cells import build_gain_cells, build_score_cells
from crossfold.reporting.comparison import SIGNIFICANCE_MARKS
from crossfold.reporting.html import Block
from crossfold.reporting.labels import (
    MISSING_VALUE,
    format_metric_name,
    format_number,
    format_primary_metric,
    join_words,
    select_primary_metric,
)
from crossfold.reporting.table import Cell, ReportTable

KEY_COLUMNS = list(ResultKey._fields)


class Leaderboard(NamedTuple):
    key: ResultKey
    title: str
    anchor: str
    # The study's metric for each model, best first, with its `gain`, `low` and `high` over the
    # leader. The leader's are over the second model, and `rival` names the other of each pair.
    ranking: pd.DataFrame

    def select_rows(self, table: pd.DataFrame) -> pd.DataFrame:
        return table[(table[KEY_COLUMNS] == list(self.key)).all(axis=1)]


def list_leaderboards(findings: Findings) -> list[Leaderboard]:
    rows = select_primary_metric(findings.comparison, findings)
    rows = rows.drop(columns=["low", "high"]).rename(columns={"best_other": "rival"})
    keys = [*KEY_COLUMNS, "metric", "model", "rival"]
    pairs = add_reversed_pairs(findings.pairs[findings.pairs["slice"] == ""])
    rows = rows.astype({"rival": "str"}).merge(pairs[[*keys, "gain", "low", "high"]], "left", keys)
    rows["order"] = rows.groupby(["dataset", "protocol"], sort=False).ngroup()
    boards = []
    for index, (_, part) in enumerate(rows.groupby(["order", "group"])):
        key, title = ResultKey(*part[KEY_COLUMNS].iloc[0]), part["cell"].iloc[0]
        title += " users" * title.endswith(f", {key.group}")
        ranking = part.drop(columns=["order", "cell"])
        ranking = ranking.sort_values("value", ascending=False, kind="stable")
        anchor = f"leaderboard-{findings.outline.task}-{index}"
        boards.append(Leaderboard(key, title, anchor, ranking))
    return boards


def iter_leaderboard_blocks(findings: Findings, board: Leaderboard) -> Iterator[Block]:
    yield _build_score_table(findings, board)
    if len(findings.published) and len(published := board.select_rows(findings.published)):
        yield _build_published_table(published, board)
    if absent := [m for m in findings.outline.labels if m not in set(board.ranking["model"])]:
        yield (
            f"No result here for {join_words(absent)}. A model has none if it does not serve these "
            "users, if the study limits it to other data, or for a reason in the warnings."
        )
    protocols = findings.protocols.set_index(["dataset", "protocol"])
    yield protocols.loc[(board.key.dataset, board.key.protocol), "tested"]


def _build_score_table(findings: Findings, board: Leaderboard) -> ReportTable:
    ranking, scores = board.ranking, board.select_rows(findings.scores)
    primary, *others = scores["metric"].unique()

    def build_column(metric: str) -> dict[str, list[Cell]]:
        rows = scores[scores["metric"] == metric].set_index("model").reindex(ranking["model"])
        return {format_metric_name(metric): build_score_cells(rows, metric == primary)}

    marks = ranking["significantly"].map(SIGNIFICANCE_MARKS)
    gains = zip(build_gain_cells(ranking, "gain", has_bars=False), marks, strict=True)
    against_leader = [replace(cell, text=cell.text + mark) for cell, mark in gains]
    against_leader[0] = Cell("leader", sort_value=0)
    columns = {"Model": list(ranking["model"]), **build_column(primary)}
    columns |= {"Gain over the leader": against_leader} if len(ranking) > 1 else {}
    for metric in others:
        columns |= build_column(metric)
    users = board.select_rows(findings.leaderboard)["users"].max()
    caption = (
        f"{board.title}: {users:,} users, ranked by {format_primary_metric(findings.outline)}, "
        "with 95% intervals. The best of each column is in bold."
    )
    name = "-".join(filter(None, ["leaderboard", *board.key]))
    return ReportTable(caption, scores, pd.DataFrame(columns), name, is_sortable=True)


def _build_published_table(rows: pd.DataFrame, board: Leaderboard) -> ReportTable:
    """Return a row for each model and source, and two columns for each metric."""
    lines = []
    for (model, source), part in rows.groupby(["model", "source"], sort=False):
        line = {"Model": model}
        for metric, published, measured in part[["metric", "published", "measured"]].values:
            label = format_metric_name(metric)
            line[f"Published {label}"] = format_number(published)
            line[f"Our {label}"] = format_number(measured)
        lines.append(line | {"Source": source})
    formatted = pd.DataFrame(lines).fillna(MISSING_VALUE)
    formatted["Source"] = formatted.pop("Source")
    caption = (
        f"Figures published for {board.key.dataset} under this protocol, beside ours. A dash means "
        "that this study did not run the model, or that the source lacks the metric."
    )
    return ReportTable(caption, rows, formatted, f"published-{board.key.dataset}")

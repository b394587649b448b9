"""The data of the page's comparison of two models, which templates/compare.js renders."""

import json
from collections.abc import Sequence

import numpy as np
import pandas as pd

from crossfold.evaluation.example_lists import LIST_LENGTH
from crossfold.evaluation.findings import Findings
from crossfold.evaluation.pairs import add_reversed_pairs
from crossfold.reporting.formats import FORMULA_PATTERN
from crossfold.reporting.glossary import GENERAL_TERMS, Term, select_terms
from crossfold.reporting.html import PairExplorer
from crossfold.reporting.labels import format_count, format_metric_name, format_primary_metric
from crossfold.reporting.latex import ESCAPES
from crossfold.reporting.leaderboards import KEY_COLUMNS, Leaderboard

ROUNDED_COLUMNS = ["value", "rival_value", "difference", "gain", "low", "high"]
USED_TERMS = ["Gain", "[0, 1]", "p", "Corrected p", "p over users only", "slice", "inf", "–"]
PAIR_TERMS = [
    Term("Wins / ties / losses", "The users whose own score is higher, equal or lower."),
    Term("Query", "What a model is asked: a user, or a user and an item."),
]


def build_pair_explorer(tasks: Sequence[tuple[Findings, list[Leaderboard]]]) -> PairExplorer | None:
    """Return None if no leaderboard has two models."""
    documents = {
        findings.outline.title: {board.title: _format_document(findings, board) for board in paired}
        for findings, boards in tasks
        if (paired := [board for board in boards if len(board.ranking) > 1])
    }
    escapes = {"formula": FORMULA_PATTERN, "latex": {chr(k): v for k, v in ESCAPES.items()}}
    metrics = [format_metric_name(m) for each, _ in tasks for m in each.pairs["metric"].unique()]
    texts = [*USED_TERMS, *metrics, "unknown users", "new items"]
    terms = [*select_terms(texts, GENERAL_TERMS), *PAIR_TERMS]
    return PairExplorer(documents, escapes, terms) if documents else None


def _format_document(findings: Findings, board: Leaderboard) -> str:
    pairs = add_reversed_pairs(board.select_rows(findings.pairs)).drop(columns=KEY_COLUMNS)
    labels = {metric: format_metric_name(metric) for metric in pairs["metric"].unique()}
    pairs = pairs.assign(metric=pairs["metric"].map(labels), outcome=_describe_outcomes(pairs))
    pairs["difference"] = pairs["value"] - pairs["rival_value"]
    pairs[ROUNDED_COLUMNS] = pairs[ROUNDED_COLUMNS].round(6)
    pairs = pairs.drop(columns=["is_significant", "note"])
    examples = board.select_rows(findings.example_lists)
    document = {
        "title": board.title,
        "models": list(board.ranking["model"]),
        "pairs": json.loads(pairs.to_json(orient="split", index=False, double_precision=15)),
        "slices_caption": f"{format_primary_metric(findings.outline)} in each slice. The slices "
        "are not corrected for their number, so take a difference as a reason to look.",
        "examples": [
            {"query": rows["query"].iloc[0], "truth": rows["truth"].iloc[0]}
            | {"lists": dict(rows[["model", "answers"]].values)}
            for _, rows in examples.groupby("example")
        ],
        "examples_caption": f"The first {LIST_LENGTH} of both lists, for random queries on which "
        "any model of the study has a hit there. ✓ marks a true answer.",
    }
    return json.dumps(document, separators=(",", ":"))


def _describe_outcomes(pairs: pd.DataFrame) -> pd.Series:
    """Return a sentence for each pair on the whole test."""
    overall = pairs[pairs["slice"] == ""]
    family = format_count(overall["p"].count() // 2, "test")
    leader = overall["model"].where(overall["value"] > overall["rival_value"], overall["rival"])
    sentences = np.select(
        [overall["is_significant"], overall["p"].isna(), overall["low"] * overall["high"] > 0],
        [
            leader + " is significantly better.",
            "There is no test (" + overall["note"] + ").",
            leader + f" is likely better, but not after correction for this dataset's {family}.",
        ],
        "Neither is significantly better.",
    )
    return pd.Series(sentences, overall.index)

"""Every pair of models compared, on the whole test and in each slice."""

from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from crossfold.evaluation.effects import adjust_p_values
from crossfold.evaluation.jackknife import CONFIDENCE_LEVEL, Estimate
from crossfold.evaluation.leaderboard import MetricEstimates, ResultKey
from crossfold.evaluation.task import Metric
from crossfold.evaluation.verdicts import compare_estimates

COLUMN_TYPES = {
    **dict.fromkeys([*ResultKey._fields, "slice", "metric", "model", "rival"], "str"),
    **dict.fromkeys(["value", "rival_value", "gain", "low", "high"], "f8"),
    **dict.fromkeys(["p", "p_holm", "p_users"], "f8"),
    **dict.fromkeys(["wins", "ties", "losses"], "i8"),
    "note": "str",
}


def iter_pair_rows(
    key: ResultKey, metric: Metric, estimates: dict[str, Estimate], slice_name: str = ""
) -> Iterator[dict[str, Any]]:
    """Yield a row for each unordered pair of `estimates`, with the better model first."""
    ranking = sorted(estimates.items(), key=lambda pair: -pair[1].value)
    for (model, first), (rival, second) in combinations(ranking, 2):
        row = key._asdict() | {"slice": slice_name, "metric": str(metric)}
        row |= {"model": model, "rival": rival, "value": first.value, "rival_value": second.value}
        comparison = compare_estimates(first, second)
        yield comparison | row | {"gain": comparison["measured"]} | count_wins(first, second)


def count_wins(first: Estimate, second: Estimate) -> dict[str, int]:
    """Count the users whose own score is higher under `first`, equal, and lower."""
    difference = np.round(
        first.user_scores - second.user_scores, 12
    )  # NaN for a user with no query
    masks = {"wins": difference > 0, "ties": difference == 0, "losses": difference < 0}
    return {name: int(mask.sum()) for name, mask in masks.items()}


def compute_pairs(estimates: MetricEstimates, slice_rows: Iterable[dict[str, Any]]) -> pd.DataFrame:
    """Return the pairs on the whole test, whose `slice` is empty, and then `slice_rows`.

    Holm's family is the whole-test rows of one dataset, protocol and group.
    """
    rows = [
        row
        for metric, by_key in estimates.items()
        for key, by_model in by_key.items()
        for row in iter_pair_rows(key, metric, by_model)
    ]
    table = pd.DataFrame([*rows, *slice_rows], columns=list(COLUMN_TYPES)).astype(COLUMN_TYPES)
    tested = table[(table["slice"] == "") & table["p"].notna()]
    for _, family in tested.groupby(list(ResultKey._fields)):
        table.loc[family.index, "p_holm"] = adjust_p_values(family["p"].to_numpy())
    return table.assign(is_significant=table["p_holm"] < 1 - CONFIDENCE_LEVEL)


def add_reversed_pairs(pairs: pd.DataFrame) -> pd.DataFrame:
    """Follow each row by one with its models swapped. The ratio and its bounds are reciprocal."""
    swaps = {"model": "rival", "value": "rival_value", "wins": "losses", "low": "high"}
    swapped = pairs.rename(columns=swaps | {second: first for first, second in swaps.items()})
    gains = ["gain", "low", "high"]
    swapped[gains] = 1 / (1 + swapped[gains]) - 1
    return pd.concat([pairs, swapped]).sort_index(kind="stable").reset_index(drop=True)

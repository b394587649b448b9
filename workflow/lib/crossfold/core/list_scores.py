"""The `rank` and `score` columns of recommendation lists. Either one is enough."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from crossfold.errors import InputError


def parse_rank_and_score(lists: pd.DataFrame, queries: pd.DataFrame, origin: str) -> pd.DataFrame:
    """Return `rank` and `score` as floats, with the index of `queries`, the rows' query keys.

    A missing `score` is 1 / (1 + rank), and a missing `rank` is 1. If both are given, `score`
    must not increase with `rank` within a query.
    """
    table = pd.DataFrame({"rank": 1.0}, queries.index)
    for column in lists.columns.intersection(["rank", "score"]):
        try:
            table[column] = lists[column].to_numpy(np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"{origin} must hold numbers only in `{column}`.") from error
    if len(invalid := table["rank"][~table["rank"].between(0, np.inf, "left")]):
        raise InputError(f"{origin} have `rank` {invalid.iloc[0]:g}: ranks start at 0 or 1.")
    if "score" not in lists:
        return table.assign(score=1 / (1 + table["rank"]))
    if "rank" in lists:
        _check_order(queries, table["rank"].to_numpy(), table["score"].to_numpy(), origin)
    return table


def check_score_column(lists: pd.DataFrame, keys: list[str], spec: Mapping[str, Any]) -> None:
    """Raise InputError if a file's `columns` map `score` to ranks, reversing its lists."""
    header = spec.get("columns", {}).get("score")
    if header is None or "rank" in lists:
        return
    by_query = lists.groupby(keys)["score"]
    offsets = set((by_query.rank() - lists["score"]).unique())
    is_sequence = offsets in ({0}, {1}) and by_query.size().max() > 1  # 1, 2, ... or 0, 1, ...
    if is_sequence or str(header).lower() in ("rank", "ranking", "position"):
        raise InputError(
            f"{spec['path']}: `columns: {{score: {header}}}` names a column of ranks, but a higher "
            f"`score` is better. Write `columns: {{rank: {header}}}`. If higher is better there, "
            "rename the file's column to `score`."
        )


def _check_order(queries: pd.DataFrame, rank: np.ndarray, score: np.ndarray, origin: str) -> None:
    query = queries.groupby(list(queries), sort=False).ngroup().to_numpy()
    order = np.lexsort((-score, rank, query))
    earlier, later = order[:-1], order[1:]
    is_inverted = (query[earlier] == query[later]) & (score[earlier] < score[later])
    if is_inverted.any():
        first, second = earlier[is_inverted][0], later[is_inverted][0]
        example = " and ".join(f"{key} {value!r}" for key, value in queries.iloc[first].items())
        raise InputError(
            f"{origin} have a `score` that contradicts `rank` in "
            f"{len(np.unique(query[later[is_inverted]])):,} of {query.max() + 1:,} lists: for "
            f"{example}, rank {rank[first]:g} has score {score[first]:g} and rank "
            f"{rank[second]:g} has score {score[second]:g}. A higher `score` must be better. "
            "Give only the column that has the right order."
        )

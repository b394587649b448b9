"""From held-out rows to the pairs that are scored."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from crossfold.core.ids import UNKNOWN
from crossfold.cross_network.history import History
from crossfold.data.normalisation import PAIR_COLUMNS
from crossfold.splitting.base import Holdout

REPEAT_COUNT_LABEL = "test pairs that repeat a training pair (left out)"


class HistorySplit(NamedTuple):
    """What models may know at a cut-off, and what they are tested on."""

    history: History
    test: pd.DataFrame  # group, user, item
    cutoff: int | None  # a tool may read the posts before it; if None, all that are exported
    counts: dict[str, int]
    warnings: list[str]
    notes: Sequence[str] = ()  # sentences for the methods paragraph


def select_pairs(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[PAIR_COLUMNS].drop_duplicates().sort_values(PAIR_COLUMNS, ignore_index=True)


def select_unseen_pairs(rows: pd.DataFrame, history: History) -> pd.DataFrame:
    """Return the distinct, sorted pairs of `rows` that are not in `history`."""
    pairs = select_pairs(rows)
    user, item = history.users.encode(pairs["user"]), history.catalogue.encode(pairs["item"])
    is_seen = (user != UNKNOWN) & (item != UNKNOWN)
    if is_seen.any():
        is_seen[is_seen] = history.build_catalogue_matrix()[user[is_seen], item[is_seen]] > 0
    return pairs[~is_seen].reset_index(drop=True)


def assign_groups(pairs: pd.DataFrame, history: History) -> pd.DataFrame:
    is_new = history.is_new[history.users.encode(pairs["user"])]
    groups = pd.Series(np.where(is_new, "new", "existing"), dtype="str")
    return pairs.reset_index(drop=True).assign(group=groups)[["group", *PAIR_COLUMNS]]


def count_repeats(rows: pd.DataFrame, holdouts: Iterable[Holdout]) -> tuple[int, int]:
    """Return how many held-out pairs are also known, and how many there are, over `holdouts`."""
    pair_index = rows.groupby(PAIR_COLUMNS, sort=False).ngroup().to_numpy()
    repeat_count = pair_count = 0
    for is_known, is_held_out, _ in holdouts:
        pairs = np.unique(pair_index[is_held_out])
        repeat_count += int(np.isin(pairs, pair_index[is_known]).sum())
        pair_count += len(pairs)
    return repeat_count, pair_count


def describe_repeats(experiment: str | int, repeat_count: int, pair_count: int) -> list[str]:
    """Return a warning with the counts, unless `repeat_count` is 0."""
    if not repeat_count:
        return []
    return [
        f"{repeat_count:,} of {pair_count:,} test pairs ({repeat_count / pair_count:.0%}) of the "
        f"experiment `{experiment}` repeat a training pair. They are left out of the test, as a "
        "user's own items are never recommended."
    ]

"""Divisions of the training data that imitate a protocol's test."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from crossfold.cross_network.ranker.holdout.timelines import Timelines
from crossfold.splitting.by_user import hold_out_items

FOLD_COUNT = 4  # at most
HELD_OUT_FRACTION = 0.15  # of a user's events
MAX_NEXT_QUERIES, MAX_SET_QUERIES = 30_000, 8000  # in a fold: with one answer, and with several
MIN_NEXT_QUERIES = 10_000  # with fewer users, each is asked at several positions


class Fold(NamedTuple):
    known: Timelines  # all that the signals are fitted on
    users: np.ndarray  # of the queries
    histories: Timelines  # a row for each query
    answers: sparse.csr_array  # [queries, items]


def iter_next_folds(data: Timelines, rng: np.random.Generator) -> Iterator[Fold]:
    """Hold out each user's last events, and ask for each from those before it. Then go back."""
    for _ in range(FOLD_COUNT):
        depth = MIN_NEXT_QUERIES // max(int(np.sum(data.lengths > 1)), 1)
        counts = np.minimum(np.round(HELD_OUT_FRACTION * data.lengths), depth).clip(1)
        is_held_out = data.lags < np.minimum(counts, data.lengths - 1)[data.rows]
        events = _sample(np.flatnonzero(is_held_out), MAX_NEXT_QUERIES, rng)
        known, users = data.select_events(~is_held_out), data.rows[events]
        answers = data.take_ranges(events, events + 1).build_matrix()
        yield Fold(known, users, data.take_ranges(data.starts[users], events), answers)
        data = known


def iter_random_folds(data: Timelines, rng: np.random.Generator) -> Iterator[Fold]:
    """Hold out a random share of each user's items."""
    rows = pd.DataFrame({"user": data.rows, "item": data.items})
    for _ in range(FOLD_COUNT):
        is_held_out = hold_out_items(rows, HELD_OUT_FRACTION, rng).is_held_out
        yield _build_set_fold(data, is_held_out, rng)


def iter_user_folds(
    data: Timelines, has_source: np.ndarray, rng: np.random.Generator
) -> Iterator[Fold]:
    """Hold out all events of a share of the users in the mask `has_source`."""
    users = rng.permutation(np.flatnonzero(has_source & (data.lengths > 0)))
    for part in np.array_split(users, FOLD_COUNT):
        yield _build_set_fold(data, np.isin(data.rows, part[:MAX_SET_QUERIES]), rng)


def _build_set_fold(data: Timelines, is_held_out: np.ndarray, rng: np.random.Generator) -> Fold:
    known, held_out = data.select_events(~is_held_out), data.select_events(is_held_out)
    users = _sample(np.flatnonzero(held_out.lengths), MAX_SET_QUERIES, rng)
    return Fold(known, users, known.take_rows(users), held_out.take_rows(users).build_matrix())


def _sample(values: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    return np.sort(rng.permutation(values)[:count])

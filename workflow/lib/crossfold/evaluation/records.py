"""The records that pass between the stages: read → split → fit → score."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from crossfold.evaluation.runs import ALL_USERS_GROUP

OK, DIVERGED = "ok", "diverged"
LISTED_LABEL = "listed"


class Data(NamedTuple):
    """A dataset as `Task.read` returns it, with `counts` and `warnings` for the report."""

    content: Any  # the task's own: anything that `storage` saves
    counts: Mapping[str, int] = {}
    warnings: Sequence[str] = ()  # sentences for `check`, the run and the report's first screen


class Known(NamedTuple):
    """The part of a split that a model may see: its `training` data, `queries` and `candidates`."""

    training: Any  # what `fit` gets
    queries: pd.DataFrame  # with `group`, if the split has several
    candidates: pd.Index  # the answers that a list can hold
    options: Mapping[str, Any] = {}  # keyword arguments of the task's `ModelAdapter`


class Cut(NamedTuple):
    """A split's data as `Task.cut` returns it: the `known` part and the held-out `test`."""

    known: Known
    test: pd.DataFrame  # the true answers: keys, answer and perhaps `group`
    tables: Mapping[str, pd.DataFrame] = {}  # the task's other `exports`
    words: Any = None  # a large field of `training`, which only models with `needs_words` load
    counts: Mapping[str, int] = {}
    facts: Mapping[str, Any] = {}  # more for split.json
    warnings: Sequence[str] = ()


class Fold(NamedTuple):
    """A validation split of the training data, on which tuning scores the trials of `group`."""

    training: Any
    queries: pd.DataFrame
    truth: pd.DataFrame
    group: str = ALL_USERS_GROUP
    options: Mapping[str, Any] = {}  # as in Known


class Trial(NamedTuple):
    group: str
    trial: int
    settings: dict[str, Any]
    score: float  # on validation data
    chosen: bool
    lengths: str = ""  # of the lists, over which `score` is the measure's mean


class FitResult(NamedTuple):
    """A model's lists for one group, with the status and cost of its fit."""

    lists: pd.DataFrame  # keys, rank, answer, score
    scale: Literal["linear", "log"] = "linear"
    status: str = OK
    notes: Sequence[str] = ()  # sentences for the report
    extra_lists: Mapping[str, pd.DataFrame] = {}  # lists of other kinds, for the task's `score`
    cost: Mapping[str, float] = {}  # a fit that groups share counts for the first
    # The number of listed rows under LISTED_LABEL, and of excluded rows under each cause.
    row_counts: Mapping[str, int] = {}
    max_k: int | None = None  # the length at which another tool truncated the lists


class RunScores(NamedTuple):
    # Each true answer with its keys, its `query` (an index), and its `rank`, or 0 if it is not
    # listed. A re-ranked top k has the column `<rerank>@<k>`.
    ranks: pd.DataFrame
    means: pd.DataFrame = pd.DataFrame()  # the run's rows in the task's table
    queries: pd.DataFrame = pd.DataFrame()  # each query's results, as under scores/
    status: str = OK
    notes: Sequence[str] = ()
    cost: Mapping[str, float] = {}
    row_counts: Mapping[str, int] = {}
    max_k: int | None = None  # as in FitResult: no metric is defined at a larger k
    exposures: np.ndarray | None = None  # from `count_exposures`, if a user's answers are items


def is_truncated(max_k: int | None, k: int) -> bool:
    """Return whether lists that were truncated at `max_k` are too short for a metric at `k`."""
    return max_k is not None and max_k < k


def select_group(table: pd.DataFrame, group: str) -> pd.DataFrame:
    if group == ALL_USERS_GROUP:
        return table
    return table[table["group"] == group].drop(columns="group")

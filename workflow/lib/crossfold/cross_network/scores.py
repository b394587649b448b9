"""Scoring one group's item lists: accuracy, and the paper's diversity and novelty."""

import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from crossfold.core.ids import UNKNOWN
from crossfold.cross_network.sampled_ranking import QUERY_ITEM, add_query_items
from crossfold.evaluation.list_matching import ListMatcher
from crossfold.evaluation.measures import compute_recall
from crossfold.evaluation.records import FitResult, Known, RunScores
from crossfold.evaluation.scores import move_columns_first, score_lists
from crossfold.evaluation.task import Task

COLUMNS = [
    *("k", "precision", "recall", "f1", "diversity", "novelty", "users", "hits", "status"),
    *("ndcg", "map", "coverage", "ceiling", "self_information"),
]
BLOCK_SIZE = 256  # lists


def score_items(task: Task, fit: FitResult, known: Known, test: pd.DataFrame) -> RunScores:
    history = known.training
    if known.options.get("sampled_negatives"):
        task, test = replace(task, keys=("user", QUERY_ITEM)), add_query_items(test)
    item_of_row = np.append(history.items.encode(fit.lists["item"]), UNKNOWN)
    information = -np.log2(history.item_shares.clip(1 / history.events["user"].nunique()))
    topics = history.item_topics
    has_topics = np.ptp(topics, axis=0).any()
    unmasked, train = fit.extra_lists.get("unmasked"), history.interactions()
    novelty = None if unmasked is None else build_novelty_function(unmasked, train, test)

    def add_paper_metrics(rows: np.ndarray, measured: pd.DataFrame) -> pd.DataFrame:
        items = item_of_row[rows]
        return measured.assign(
            diversity=compute_diversity(topics, items) if has_topics else np.nan,
            # No list holds a training item of its user, so the second term of Eq. 14 is 0.
            novelty=measured["recall"],
            self_information=pd.DataFrame(np.append(information, np.nan)[items]).mean(axis=1),
            novelty_unmasked=novelty(rows.shape[1]) if novelty else np.nan,
        )

    with warnings.catch_warnings(action="ignore" if test.empty else None):  # its means are NaN
        scores = score_lists(task, fit, known, test, add_paper_metrics)
    means = move_columns_first(scores.means.rename(columns={"queries": "users"}), COLUMNS)
    item_users = np.append(history.item_users, -1)[history.items.encode(scores.ranks["item"])]
    return scores._replace(
        ranks=scores.ranks.assign(item_users=item_users),
        means=means.assign(cutoff=pd.array([None] * len(means), "Int64")),  # the split may set it
    )


def build_novelty_function(
    lists: pd.DataFrame, train: pd.DataFrame, test: pd.DataFrame
) -> Callable[[int], np.ndarray]:
    """Return a function of k: Eq. 14 per test user, recall of `test` minus recall of `train`."""
    matchers = [ListMatcher(lists, pairs, ["user"], "item") for pairs in (test, train)]

    def compute_novelty(k: int) -> np.ndarray:
        test_recall, train_recall = (
            pd.Series(compute_recall(each.compute_top(each.find_top_rows(k))), each.queries["user"])
            for each in matchers
        )
        return (test_recall - train_recall.reindex(test_recall.index, fill_value=0)).to_numpy()

    return compute_novelty


def compute_diversity(topics: np.ndarray, lists: np.ndarray) -> np.ndarray:
    """Eqs. 12 and 13: the mean of 1 - Sim over the unordered pairs of each list.

    A row of `lists` holds row indices of `topics` (items × topics), padded with UNKNOWN.
    """
    # Distributions sum to 1, so Eq. 13 divides by 2. Sorted, a topic's j-th smallest share is
    # the minimum in its pairs with all the larger ones. An absent item's share is 0.
    padded, pair_counts = np.pad(topics, ((0, 1), (0, 0))), np.arange(lists.shape[1])[::-1]
    shared, counts = np.empty(len(lists)), (lists != UNKNOWN).sum(axis=1)
    for start in range(0, len(lists), BLOCK_SIZE):
        block = slice(start, start + BLOCK_SIZE)
        shares = np.sort(padded[lists[block]].mT)
        shared[block] = np.vecdot(shares.sum(axis=1, dtype=np.float64), pair_counts)
    return 1 - shared / np.where(counts > 1, counts * (counts - 1), np.nan)

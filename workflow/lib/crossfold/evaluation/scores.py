"""Computing the measures of one run's lists."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from crossfold.evaluation.exposure import count_exposures
from crossfold.evaluation.list_matching import ListMatcher
from crossfold.evaluation.measures import MEASURES
from crossfold.evaluation.records import OK, FitResult, Known, RunScores, is_truncated
from crossfold.evaluation.task import Task


class Scorer(ListMatcher):
    def __init__(self, task: Task, lists: pd.DataFrame, known: Known, test: pd.DataFrame) -> None:
        super().__init__(lists, test, task.keys, task.answer)
        self.codes = known.candidates.get_indexer(lists[task.answer])
        self.candidate_count = len(known.candidates)
        ceiling = self.compute_recall_ceiling(known.candidates)
        self.constant_columns = {"queries": len(self.queries), "ceiling": ceiling}
        rows = self.find_top_rows(task.depth)
        self.ranked_truth = self.truth.assign(rank=self.compute_ranks(rows))
        # With a second key, such as a post's item, the jackknife leaves out whole lists.
        self.exposures = count_exposures(lists[task.answer], rows) if len(task.keys) == 1 else None

    def compute_means(self, rows: np.ndarray) -> dict[str, float]:
        top = self.compute_top(rows)
        coverage = (np.unique(self.codes[rows[rows >= 0]]) >= 0).sum() / self.candidate_count
        means = {name: measure.compute_value(top) for name, measure in MEASURES.items()}
        return means | {"coverage": coverage}


def score_lists(
    task: Task,
    fit: FitResult,
    known: Known,
    test: pd.DataFrame,
    describe: Callable[[np.ndarray, pd.DataFrame], pd.DataFrame] = lambda rows, per_query: (
        per_query
    ),
) -> RunScores:
    """Compute every measure at each of `task.lengths`: NaN beyond `fit.max_k`, or if it diverged.

    `describe` may add columns to the per-query results, given the row indices of each top k.
    """
    scorer = Scorer(task, fit.lists, known, test)
    means, queries = [], []
    for k in task.lengths:
        rows = scorer.find_top_rows(k)
        top = scorer.compute_top(rows)
        values = {name: m.parts[0](top) for name, m in MEASURES.items() if len(m.parts) == 1}
        per_query = describe(rows, pd.DataFrame(values))
        mean = per_query.astype(float).mean().to_dict() | scorer.compute_means(rows)
        hits: Any = top.hits
        if is_undefined := is_truncated(fit.max_k, k):
            hits, per_query = hits * np.nan, per_query * np.nan
        row = dict.fromkeys(mean, np.nan) if is_undefined or fit.status != OK else mean
        means.append({"k": k, **row, "hits": hits.sum(), **scorer.constant_columns})
        queries.append(scorer.queries.assign(k=k, hits=hits).join(per_query))
    tables = pd.DataFrame(means), pd.concat(queries, ignore_index=True)
    scores = RunScores(scorer.ranked_truth, *(table.assign(status=fit.status) for table in tables))
    return scores._replace(exposures=scorer.exposures)


def move_columns_first(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    return table[list(dict.fromkeys([*columns, *table]))]

"""Matching ranked lists against the true answers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from crossfold.core.ids import compute_membership_mask, find_row_indices
from crossfold.evaluation.top_k_hits import Top


class ListMatcher:
    """Each distinct row of `keys` in `truth` is a query. One without a list has no hits."""

    def __init__(self, lists: pd.DataFrame, truth: pd.DataFrame, keys: Sequence[str], answer: str):
        truth = truth[[*keys, answer]].drop_duplicates(ignore_index=True)
        sizes = truth.groupby(list(keys)).size()
        self.queries, self.relevant_counts = sizes.index.to_frame(index=False), sizes.to_numpy()
        self.answers = truth[answer]
        self.truth = truth.assign(query=find_row_indices(truth, self.queries))
        # The appended entry maps the padding index -1 to "no true answer".
        self.truth_of_row = np.append(find_row_indices(lists, truth), -1)
        self.query_of_row = find_row_indices(lists, self.queries)
        self.rank = lists["rank"].to_numpy(np.int64)

    def find_top_rows(self, k: int) -> np.ndarray:
        """Return [queries, `k`]: the row indices of each query's top `k` in the lists, or -1."""
        rows = np.full((len(self.queries), k), -1)
        indices = np.flatnonzero((self.query_of_row >= 0) & (self.rank <= k))
        rows[self.query_of_row[indices], self.rank[indices] - 1] = indices
        return rows

    def compute_top(self, rows: np.ndarray) -> Top:
        return Top(self.truth_of_row[rows] >= 0, self.relevant_counts)

    def compute_ranks(self, rows: np.ndarray) -> np.ndarray:
        """Return each true answer's rank among `rows`, or 0."""
        truth_rows, ranks = self.truth_of_row[rows], np.zeros(len(self.truth), np.int16)
        ranks[truth_rows[truth_rows >= 0]] = np.nonzero(truth_rows >= 0)[1] + 1
        return ranks

    def compute_recall_ceiling(self, candidates: pd.Index) -> float:
        """Return the mean recall of a list of all `candidates`."""
        counts = np.bincount(self.truth["query"], compute_membership_mask(self.answers, candidates))
        return float((counts / self.relevant_counts).mean())

"""The input of every measure."""

from typing import NamedTuple

import numpy as np


class Top(NamedTuple):
    """The hits in each query's top k."""

    hit: np.ndarray  # queries × k
    relevant: np.ndarray  # how many true answers each query has

    @classmethod
    def from_ranks(cls, query: np.ndarray, rank: np.ndarray, k: int) -> Top:
        """Build it from each true answer's `query` index, and its `rank` or 0."""
        relevant, is_hit = np.bincount(query), (rank > 0) & (rank <= k)
        hit = np.zeros((len(relevant), k), bool)
        hit[query[is_hit], rank[is_hit] - 1] = True
        return cls(hit, relevant)

    @property
    def ranks(self) -> np.ndarray:
        return np.arange(1, self.hit.shape[1] + 1)

    @property
    def hits(self) -> np.ndarray:
        return self.hit.sum(axis=1)

"""The histories from which lists are made, and the weightings that pool their events."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from crossfold.core.sparse_products import multiply_sparse_dense
from crossfold.cross_network.ranker.holdout.timelines import Timelines

Array = np.ndarray
MAX_ORDERED_LENGTH, MAX_UNORDERED_LENGTH = 50, 200  # the latest events that a query keeps


@dataclass
class Queries:
    """Each has at least one event."""

    data: Timelines
    full_lengths: Array
    timed: bool
    weights: dict[str, Array]  # of the events; the first is the main weighting, and sums to 1

    @classmethod
    def from_timelines(cls, data: Timelines, counts: Array, ordered: bool, timed: bool) -> Self:
        """`counts` are the items' numbers of events in training."""
        full_lengths = data.lengths
        data = data.truncate_rows(MAX_ORDERED_LENGTH if ordered else MAX_UNORDERED_LENGTH)
        lags = data.lags

        def normalise(weights: Array) -> Array:
            return weights / np.bincount(data.rows, weights)[data.rows]

        if ordered:
            weights = {
                "recent": normalise((1.0 + lags) ** -1.1),
                "last": lags == 0,
                "all": normalise((1.0 + lags) ** -0.3),
            }
            if timed:
                ages = data.days[data.starts[1:] - 1][data.rows] - data.days
                weights["session"] = normalise(1 / (1 + ages))
        else:
            weights = {
                "all": normalise(np.ones(len(lags))),
                "rare": normalise((counts[data.items] + 1.0) ** -0.5),
            }
        return cls(
            data, full_lengths, timed, {name: w.astype(np.float32) for name, w in weights.items()}
        )

    def get_event_indices(self, lag: int) -> Array:
        """Return the index of each query's event `lag` before its last, or else of its first."""
        return np.maximum(self.data.starts[1:] - 1 - lag, self.data.starts[:-1])

    def get_items(self, lag: int) -> Array:
        return self.data.items[self.get_event_indices(lag)]

    def pool_events(self, values: Array) -> dict[str, Array]:
        """Return each weighting's sums of `values` [events, columns], as [queries, columns]."""
        return {name: multiply_sparse_dense(each, values) for name, each in self._by_event.items()}

    @cached_property
    def matrices(self) -> dict[str, sparse.csr_array]:
        """Each weighting as [queries, items]."""
        matrices = {name: self.data.build_matrix(values) for name, values in self.weights.items()}
        for matrix in matrices.values():
            matrix.eliminate_zeros()
        return matrices

    @property
    def main_matrix(self) -> sparse.csr_array:
        return next(iter(self.matrices.values()))

    @cached_property
    def _by_event(self) -> dict[str, sparse.csr_array]:
        matrices = {}
        for name, values in self.weights.items():
            events, starts = np.flatnonzero(values), np.r_[0, (values != 0).cumsum()]
            shape = len(self.data), len(values)
            matrices[name] = sparse.csr_array(
                (values[events], events, starts[self.data.starts]), shape
            )
        return matrices

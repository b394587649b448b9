"""Compact storage of a row per user and interval, where most intervals are inactive."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from crossfold.core.sparse_products import multiply_sparse_dense
from crossfold.cross_network.profiles import divide_or_zero


@dataclass(frozen=True)
class IntervalRows:
    """`rows[row_indices]` is [users, intervals, features]. A user's idle intervals share a row."""

    row_indices: np.ndarray
    starts: np.ndarray  # of each user's rows, and then the end
    rows: np.ndarray

    @classmethod
    def from_active_mask(cls, active: np.ndarray) -> Self:
        """Return rows without features for the mask `active` [users, intervals]."""
        starts = np.r_[0, np.cumsum(active.sum(axis=1) + ~active.all(axis=1))]
        ends = np.where(active, starts[:-1, None] + active.cumsum(axis=1), starts[1:, None])
        return cls(ends - 1, starts, np.empty((starts[-1], 0), np.float32))

    @cached_property
    def row_coordinates(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's user and one of its intervals."""
        cells = np.empty(len(self.rows), np.int64)
        cells[self.row_indices.ravel()] = np.arange(self.row_indices.size)
        return np.divmod(cells, self.row_indices.shape[1])

    def replace_rows(self, rows: np.ndarray) -> Self:
        return replace(self, rows=rows)

    def take_users(self, users: np.ndarray) -> IntervalRows:
        sizes = np.diff(self.starts)[users]
        starts = np.r_[0, np.cumsum(sizes)]
        offsets = self.starts[users] - starts[:-1]
        rows = self.rows[np.arange(starts[-1]) + np.repeat(offsets, sizes)]
        return IntervalRows(self.row_indices[users] - offsets[:, None], starts, rows)

    def sum_weights(self, times: np.ndarray) -> np.ndarray:
        """Return each row's sum of `times` [users, intervals] over its intervals."""
        return np.bincount(self.row_indices.ravel(), times.ravel(), len(self.rows))

    def combine_rows(self, times: np.ndarray) -> np.ndarray:
        """Return each user's sum of rows, weighted by `times` [users, intervals]."""
        cells = self.sum_weights(times), np.arange(len(self.rows)), self.starts
        weights = sparse.csr_array(cells, (len(times), len(self.rows)))
        return multiply_sparse_dense(weights, self.rows)

    def normalise_per_user(self, rows: np.ndarray) -> np.ndarray:
        """Scale each user's `rows` by one factor, so that their sum has norm 1."""
        sums = self.replace_rows(rows).combine_rows(np.ones(self.row_indices.shape))
        return divide_or_zero(rows, np.linalg.norm(sums, axis=1)[self.row_coordinates[0], None])

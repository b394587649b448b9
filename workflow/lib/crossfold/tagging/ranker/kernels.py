"""Sums and dot products of sparse rows, computed only for the cells that a query needs."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from crossfold.core.compiled import compile_kernel
from crossfold.core.matrices import get_row_indices
from crossfold.core.sparse_kernels import CsrArrays, compute_pair_dot_products, get_csr_arrays
from crossfold.tagging.folksonomy import rows_of

EPSILON = 1e-9


class QueryGroups(NamedTuple):
    """A group of codes per query q: `members[starts[q] : starts[q + 1]]`."""

    starts: np.ndarray
    query: np.ndarray  # of each member
    members: np.ndarray

    @classmethod
    def from_pairs(cls, query: np.ndarray, members: np.ndarray, query_count: int) -> QueryGroups:
        """Group `members` by the sorted `query`."""
        starts = np.searchsorted(query, np.arange(query_count + 1))
        return cls(starts, query, members.astype(np.int32))

    @classmethod
    def from_matrix(cls, matrix: sparse.csr_array) -> QueryGroups:
        """Group the stored columns of `matrix` by row."""
        return cls(matrix.indptr, get_row_indices(matrix), matrix.indices)

    def count_members(self) -> np.ndarray:
        return np.diff(self.starts)

    def map_members(self, codes: np.ndarray) -> QueryGroups:
        """Map each member through `codes`, as from posts to their items."""
        return self._replace(members=codes[self.members].astype(np.int32))

    def sum_values(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.query, values, len(self.starts) - 1).astype(np.float32)

    def sum_members(self, table: np.ndarray) -> np.ndarray:
        """Sum `table[member]` for each query."""
        return self.sum_values(table[self.members])

    def compute_mean(self, values: np.ndarray, smoothing: float = EPSILON) -> np.ndarray:
        return self.sum_values(values) / (self.count_members() + smoothing)

    def normalise_by_sum(self, values: np.ndarray, smoothing: float = EPSILON) -> np.ndarray:
        """Divide `values` by their query's sum plus `smoothing`."""
        return values / (self.sum_values(values) + smoothing)[self.query]

    def normalise_by_max(self, values: np.ndarray) -> np.ndarray:
        return values / (self.compute_max(values) + EPSILON)[self.query]

    def compute_max(self, values: np.ndarray) -> np.ndarray:
        """Compute each query's maximum of `values` and 0."""
        maxima = np.zeros(len(self.starts) - 1, values.dtype)
        np.maximum.at(maxima, self.query, values)
        return maxima

    def compute_dots(self, left: sparse.csr_array, right: sparse.csr_array) -> np.ndarray:
        """Compute <left[query], right[member]> for each member."""
        return compute_pair_dot_products(left, right, self.query, self.members)

    def compute_similarity(self, vectors: sparse.csr_array, codes: np.ndarray) -> np.ndarray:
        """Compute <vectors[codes[query]], vectors[member]> for each member."""
        return self.compute_dots(rows_of(vectors, codes), vectors)

    def to_matrix(self, values: np.ndarray, width: int) -> sparse.csr_array:
        parts = values.astype(np.float32), self.members, self.starts.astype(np.int32)
        return sparse.csr_array(parts, shape=(len(self.starts) - 1, width), copy=True)


def pool_rows(
    matrix: sparse.csr_array,
    rows: QueryGroups,
    weights: list[np.ndarray],
    columns: QueryGroups,
    use_max: bool = False,
) -> np.ndarray:
    """Compute Σ weight[r] * matrix[r, c] over a query's `rows` r, or the maximum term.

    The result has a row for each of `weights`, and a column for each member c of `columns`.
    """
    stacked = np.stack(weights, axis=1, dtype=np.float32)
    pooled = np.zeros((len(columns.members), len(weights)), np.float32)
    sums = np.zeros((matrix.shape[1], len(weights)), np.float32)
    groups = rows.starts, rows.members, columns.starts, columns.members
    unsigned = (np.asarray(codes, np.uint32) for codes in groups)
    _pool_rows(get_csr_arrays(matrix), *unsigned, stacked, use_max, sums, pooled)
    return pooled.T


@compile_kernel()
def _pool_rows(
    matrix: CsrArrays,
    row_starts: np.ndarray,
    rows: np.ndarray,
    column_starts: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    use_max: bool,
    sums: np.ndarray,
    pooled: np.ndarray,
) -> None:
    """Sum every column, which costs less than testing whether it is in `columns`."""
    (starts, indices, values), weight_count = matrix, weights.shape[1]
    for query in range(len(row_starts) - 1):
        for slot in range(column_starts[query], column_starts[query + 1]):
            for w in range(weight_count):
                sums[columns[slot], w] = 0
        for n in range(row_starts[query], row_starts[query + 1]):
            cells, weight = range(starts[rows[n]], starts[rows[n] + np.uint32(1)]), weights[n, 0]
            if weight_count == 1 and not use_max:  # the common case, at twice the speed
                for cell in cells:
                    sums[indices[cell], 0] += values[cell] * weight
                continue
            for cell in cells:
                for w in range(weight_count):
                    old, term = sums[indices[cell], w], values[cell] * weights[n, w]
                    sums[indices[cell], w] = max(old, term) if use_max else old + term
        for slot in range(column_starts[query], column_starts[query + 1]):
            for w in range(weight_count):
                pooled[slot, w] = sums[columns[slot], w]

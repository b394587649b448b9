"""Approximate sparse products, whose cost per row does not grow with the matrices."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from crossfold.core.compiled import compile_kernel
from crossfold.core.matrices import get_row_indices
from crossfold.core.prefetch import prefetch_sparse_row
from crossfold.core.sparse_kernels import CsrArrays, get_csr_arrays

Array = np.ndarray
ALLOCATION_PASSES = 3  # each hands the budget that short rows leave to the longer ones


class Postings(NamedTuple):
    """A non-negative matrix in float32, with each row's entries from largest to smallest."""

    arrays: CsrArrays
    maxima: Array  # of the rows
    width: int

    @classmethod
    def from_matrix(cls, matrix: sparse.csr_array) -> Self:
        indptr, indices, values = get_csr_arrays(matrix)
        order = _argsort_int32(-values.view(np.int32))
        order = order[_argsort_int32(get_row_indices(matrix)[order])]
        values = values[order]
        maxima = np.append(values, np.float32(0))[indptr[:-1]] * (indptr[1:] > indptr[:-1])
        return cls((indptr, indices[order], values), maxima, matrix.shape[1])

    def multiply(self, queries: CsrArrays, budget: int | None) -> CsrArrays:
        """Return the product of the non-negative `queries`, scaled to unit length, with the matrix.

        A query with more than `budget` terms reads about that many: the first entries of each row,
        in proportion to the square of that row's largest term. None is exact.
        """
        limit = np.inf if budget is None else float(budget)
        return _multiply_pruned(queries, self.arrays, self.maxima, self.width, limit)


def _argsort_int32(values: Array) -> Array:
    """Return the stable order of `values`, several times faster than `argsort` does."""
    return np.sort(values.astype(np.int64) << 32 | np.arange(len(values))) & 0xFFFFFFFF


@compile_kernel(error_model="numpy")
def _multiply_pruned(
    queries: CsrArrays, postings: CsrArrays, maxima: Array, width: int, budget: float
) -> CsrArrays:
    (query_indptr, inner, weights), (indptr, columns, values) = queries, postings
    capacity = (len(query_indptr) - 1) * int(min(width, 2 * budget)) + 1  # depths are rounded
    starts, end = np.zeros(len(query_indptr), np.uint32), np.uint64(0)
    indices, data = np.empty(capacity, np.uint32), np.empty(capacity, np.float32)
    sums = np.zeros(width, np.float32)
    for row in range(len(starts) - 1):
        query = slice(query_indptr[row], query_indptr[row + 1])
        rows, factors, depths = _allocate_depths(
            inner[query], weights[query], indptr, maxima, budget
        )
        for n in range(len(rows)):
            prefetch_sparse_row(postings, rows, n)
            first, factor = indptr[rows[n]], factors[n]
            for cell in range(first, first + depths[n]):
                column, term = columns[cell], factor * values[cell]
                indices[end] = column
                end += np.uint64((sums[column] == 0) & (term > 0))
                sums[column] += term
        starts[row + 1] = end
        for cell in range(starts[row], starts[row + 1]):
            data[cell], sums[indices[cell]] = sums[indices[cell]], 0
    return starts, indices[:end], data[:end]


@compile_kernel(error_model="numpy", fastmath={"reassoc"})
def _allocate_depths(
    rows: Array, weights: Array, indptr: Array, maxima: Array, budget: float
) -> tuple[Array, Array, Array]:
    """Return the `rows` to read, their `weights` at unit length, and how many entries to read."""
    lengths, impacts, squares, total = np.empty(len(rows)), np.empty(len(rows)), 0.0, 0.0
    for n, row in enumerate(rows):
        weight = np.float64(weights[n])
        lengths[n], impacts[n] = indptr[row + 1] - indptr[row], (weight * maxima[row]) ** 2
        squares, total = squares + weight * weight, total + lengths[n]
    rate = 0.0  # entries per unit of impact
    for _ in range(ALLOCATION_PASSES if total > budget else 0):
        spent, pending = 0.0, 0.0
        for n in range(len(rows)):
            is_complete = rate * impacts[n] >= lengths[n]
            spent += lengths[n] if is_complete else 0.0
            pending += 0.0 if is_complete else impacts[n]
        rate = (budget - spent) / pending if pending > 0 else rate
    kept, depths = np.empty(len(rows), np.uint32), np.empty(len(rows), np.uint32)
    factors, scale, count = np.empty(len(rows), np.float32), 1 / np.sqrt(squares or 1), np.uint64(0)
    for n in range(len(rows)):
        depth = min(lengths[n], rate * impacts[n] + 0.5) if total > budget else lengths[n]
        kept[count], factors[count], depths[count] = rows[n], weights[n] * scale, depth
        count += np.uint64((depth >= 1) & (weights[n] > 0))
    return kept[:count], factors[:count], depths[:count]

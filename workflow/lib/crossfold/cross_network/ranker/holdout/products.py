"""Dot products between queries and their candidates. None depends on the other queries."""

import numpy as np
from scipy import sparse

from crossfold.core.compiled import compile_kernel
from crossfold.core.sparse_kernels import compute_pair_dot_products

Array = np.ndarray
GRID_SCALE = 1024


def round_to_grid(vectors: Array) -> Array:
    """Round vectors of length up to about 3 so that their float32 products are exact.

    BLAS then gives the same result however it blocks the sums.
    """
    return (np.round(vectors * GRID_SCALE) / GRID_SCALE).astype(np.float32)


def multiply_candidates(queries: Array, table: Array, candidates: Array) -> Array:
    """Return [queries, candidates]: each query's products with its candidates' rows of `table`."""
    return multiply_entries(queries, np.arange(len(queries) + 1), table, candidates)


def multiply_sparse_candidates(
    queries: sparse.csr_array, table: sparse.csr_array, candidates: Array
) -> Array:
    rows = np.repeat(np.arange(len(candidates)), candidates.shape[1])
    products = compute_pair_dot_products(queries, table, rows, candidates.ravel())
    return products.reshape(candidates.shape)


def multiply_entries(vectors: Array, starts: Array, table: Array, candidates: Array) -> Array:
    """Return [vectors, candidates], where query n has `vectors[starts[n]:starts[n + 1]]`."""
    vectors = np.ascontiguousarray(vectors, np.float32)
    return _multiply_entries(
        vectors, starts.astype(np.int64), np.ascontiguousarray(table), candidates
    )


@compile_kernel(fastmath={"reassoc", "contract"})
def _multiply_entries(vectors: Array, starts: Array, table: Array, candidates: Array) -> Array:
    products = np.empty((len(vectors), candidates.shape[1]), np.float32)
    for row in range(len(candidates)):
        for slot in range(candidates.shape[1]):
            item = np.uint64(candidates[row, slot])
            for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                total = np.float32(0)
                for j in range(table.shape[1]):
                    total += vectors[entry, j] * table[item, j]
                products[entry, slot] = total
    return products

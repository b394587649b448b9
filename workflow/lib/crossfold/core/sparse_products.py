"""Products with sparse matrices. A row's sums do not depend on the other rows."""

import numpy as np
from scipy import sparse

from crossfold.core.compiled import compile_kernel
from crossfold.core.prefetch import prefetch_sparse_row
from crossfold.core.sparse_kernels import CsrArrays, get_csr_arrays

TILE_BYTES = 512  # of each dense row per tile, so that many rows fit in the CPU cache
SCATTER_COST = 8  # of a scattered addition, relative to a contiguous one


def compute_gram_matrix(left: sparse.csr_array, right: sparse.csr_array) -> np.ndarray:
    """Return `left @ right.T` as dense float64, by the cheaper of two algorithms."""
    column_counts = np.bincount(left.indices, minlength=left.shape[1])
    term_count = int(column_counts[right.indices].sum()) + 8 * right.nnz  # with the transposition
    if SCATTER_COST * term_count >= left.shape[0] * (right.nnz + 4 * sum(right.shape)):
        return multiply_by_transpose(left, right)
    return multiply_to_dense(left, right.T.tocsr())


def multiply_to_dense(left: sparse.csr_array, right: sparse.csr_array) -> np.ndarray:
    """Return `left @ right` as dense float64."""
    product = np.zeros((left.shape[0], right.shape[1]))
    add_product(get_csr_arrays(left, np.float64), get_csr_arrays(right, np.float64), product)
    return product


def multiply_by_transpose(
    left: np.ndarray | sparse.csr_array, right: sparse.csr_array
) -> np.ndarray:
    """Return `left @ right.T` as float64, densifying `left` one tile at a time."""
    product, arrays = np.empty((left.shape[0], right.shape[0])), get_csr_arrays(right, np.float64)
    for rows in list_tiles(left.shape[0], product.itemsize):
        tile = left[rows].T
        tile = tile if isinstance(tile, np.ndarray) else tile.toarray("C")
        product[rows] = _multiply_sparse_dense(arrays, np.ascontiguousarray(tile, np.float64)).T
    return product


def multiply_sparse_dense(left: sparse.csr_array, right: np.ndarray) -> np.ndarray:
    """Return `left @ right` in the dtype of `right`."""
    arrays = get_csr_arrays(left, right.dtype)
    # Copying tiles costs more than it saves if there is only one, or if few rows are read twice.
    if right.shape[1] * right.itemsize <= TILE_BYTES or left.nnz < 4 * len(right):
        return _multiply_sparse_dense(arrays, np.ascontiguousarray(right))
    product = np.empty((left.shape[0], right.shape[1]), right.dtype)
    for tile in list_tiles(right.shape[1], right.itemsize):
        product[:, tile] = _multiply_sparse_dense(arrays, np.ascontiguousarray(right[:, tile]))
    return product


def list_tiles(count: int, itemsize: int) -> list[slice]:
    step = TILE_BYTES // itemsize
    return [slice(start, start + step) for start in range(0, count, step)]


@compile_kernel()
def add_product(left: CsrArrays, right: CsrArrays, product: np.ndarray) -> None:
    """Add `left @ right` to the dense `product`."""
    (left_indptr, inner, weights), (indptr, columns, values) = left, right
    for row in range(len(product)):
        sums = product[row]
        for entry in range(left_indptr[row], left_indptr[row + 1]):
            prefetch_sparse_row(right, inner, entry)
            weight = weights[entry]
            for cell in range(indptr[inner[entry]], indptr[inner[entry] + 1]):
                sums[columns[cell]] += weight * values[cell]


@compile_kernel()
def _multiply_sparse_dense(left: CsrArrays, right: np.ndarray) -> np.ndarray:
    indptr, inner, weights = left
    product = np.zeros((len(indptr) - 1, right.shape[1]), right.dtype)
    for row in range(len(product)):
        tail = indptr[row + 1] - (indptr[row + 1] - indptr[row]) % 4
        for n in range(indptr[row], tail, 4):  # unrolled, to load and store the sums less often
            a, b, c, d = inner[n], inner[n + 1], inner[n + 2], inner[n + 3]
            w_a, w_b, w_c, w_d = weights[n], weights[n + 1], weights[n + 2], weights[n + 3]
            for j in range(right.shape[1]):
                pair = w_a * right[a, j] + w_b * right[b, j]
                product[row, j] += pair + (w_c * right[c, j] + w_d * right[d, j])
        for n in range(tail, indptr[row + 1]):
            a, w_a = inner[n], weights[n]
            for j in range(right.shape[1]):
                product[row, j] += w_a * right[a, j]
    return product

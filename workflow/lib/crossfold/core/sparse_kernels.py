"""CSR arrays for kernels, and dot products of selected pairs of sparse rows."""

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from crossfold.core.compiled import compile_kernel

CsrArrays = tuple[np.ndarray, np.ndarray, np.ndarray]


def compute_pair_dot_products(
    left: sparse.csr_array,
    right: sparse.csr_array,
    rows: np.ndarray,
    others: np.ndarray,
    dtype: DTypeLike = np.float32,
) -> np.ndarray:
    """Return `left[row] · right[other]` for each pair. It is fastest if `rows` is sorted."""
    pairs = np.asarray(rows, np.int64), np.asarray(others, np.int64)
    products = np.zeros(len(rows), dtype)
    matrices = get_csr_arrays(left, dtype), get_csr_arrays(right, dtype)
    _fill_pair_dot_products(*matrices, np.zeros(left.shape[1], dtype), *pairs, products)
    return products


def get_csr_arrays(matrix: sparse.csr_array, dtype: DTypeLike = np.float32) -> CsrArrays:
    """Return the indptr, indices and data of `matrix`, in the types that kernels take."""
    indptr, indices = np.asarray(matrix.indptr, np.int32), np.asarray(matrix.indices, np.int32)
    return indptr.view(np.uint32), indices.view(np.uint32), np.asarray(matrix.data, dtype)


@compile_kernel()
def _fill_pair_dot_products(
    left: CsrArrays,
    right: CsrArrays,
    dense: np.ndarray,
    rows: np.ndarray,
    others: np.ndarray,
    products: np.ndarray,
) -> None:
    (left_indptr, left_indices, left_values), (indptr, indices, values) = left, right
    for pair, row in enumerate(rows):
        if pair == 0 or row != rows[pair - 1]:
            for cell in range(left_indptr[row], left_indptr[row + 1]):
                dense[left_indices[cell]] = left_values[cell]
        total = products[pair]
        for cell in range(indptr[others[pair]], indptr[others[pair] + 1]):
            total += dense[indices[cell]] * values[cell]
        products[pair] = total
        if pair == len(rows) - 1 or row != rows[pair + 1]:
            for cell in range(left_indptr[row], left_indptr[row + 1]):
                dense[left_indices[cell]] = 0

"""Matrix scaling, norms and inversion."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import lru_cache

import numpy as np
from scipy import sparse
from threadpoolctl import ThreadpoolController

BLOCK_ROWS = 512  # rows of a large dense matrix


def limit_blas_threads() -> AbstractContextManager[object]:
    """Limit BLAS to one thread, since its rounding depends on the thread count."""
    return _get_threadpool_controller(len(sys.modules)).limit(limits=1, user_api="blas")


@lru_cache(maxsize=1)
def _get_threadpool_controller(module_count: int) -> ThreadpoolController:
    """Cache the library scan, which takes milliseconds, until an import changes `module_count`."""
    return ThreadpoolController()


def scale_matrix(
    matrix: sparse.csr_array, rows: np.ndarray | None = None, columns: np.ndarray | None = None
) -> sparse.csr_array:
    """Return `matrix` multiplied by the factors `rows` and `columns`."""
    values = matrix.data
    if rows is not None:
        values = values * np.repeat(rows, np.diff(matrix.indptr))
    if columns is not None:
        values = values * columns[matrix.indices]
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def get_row_indices(matrix: sparse.csr_array) -> np.ndarray:
    """Return the row index of each stored entry of `matrix`."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def compute_row_norms(matrix: sparse.csr_array) -> np.ndarray:
    squares = sparse.csr_array((matrix.data**2, matrix.indices, matrix.indptr), shape=matrix.shape)
    return np.sqrt(squares.sum(axis=1))


def normalise_dense_rows(rows: np.ndarray) -> np.ndarray:
    """Return rows of length 1, or 0."""
    return rows / np.sqrt(np.vecdot(rows, rows))[:, None].clip(1e-12)


def invert_positive_definite(matrix: np.ndarray) -> np.ndarray:
    """Invert `matrix` in place by Cholesky factorisation, reading only its lower triangle."""
    from scipy.linalg import lapack  # a slow import that inference does not need

    if matrix.size:
        factorise, invert = lapack.get_lapack_funcs(("potrf", "potri"), (matrix,))
        with limit_blas_threads():  # the import may have loaded another BLAS
            factor, error_code = factorise(matrix.T, overwrite_a=True)
            if error_code:
                raise np.linalg.LinAlgError("The matrix is not positive definite.")
            matrix = invert(factor, overwrite_c=True)[0].T
    for block in iter_row_blocks(matrix):  # LAPACK fills one triangle
        matrix[: block.start, block] = matrix[block, : block.start].T
        matrix[block, block] += np.tril(matrix[block, block], -1).T
    return matrix


def iter_row_blocks(matrix: np.ndarray | sparse.csr_array) -> Iterator[slice]:
    return (slice(first, first + BLOCK_ROWS) for first in range(0, matrix.shape[0], BLOCK_ROWS))

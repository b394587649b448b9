"""Top-k selection over the rows of a sparse product that is never materialised."""

import numpy as np
from scipy import sparse

from crossfold.core.compiled import compile_kernel
from crossfold.core.prefetch import prefetch_sparse_row
from crossfold.core.ranking import ScoredCells
from crossfold.core.sparse_kernels import CsrArrays, get_csr_arrays

Divisors = tuple[np.ndarray, np.ndarray, float]


def select_product_top_k(
    left: sparse.csr_array,
    right: sparse.csr_array,
    excluded: sparse.csr_array,
    k: int,
    divisors: Divisors | None = None,
) -> ScoredCells:
    """Return each row's `k` largest positive cells of `left @ right`, unsorted, as float32.

    Entries must be non-negative. `excluded` cells are omitted, and ties go to the lower column.
    With `divisors` (a, b, c), cell i, j is divided by a[i] b[j] + c.
    """
    divisors = divisors or (np.ones(left.shape[0]), np.ones(right.shape[1]), 0.0)
    matrices = get_csr_arrays(left, np.float64), get_csr_arrays(right, np.float64)
    k = int(min(k, right.shape[1]))
    keys, counts = _select_top_k_keys(*matrices, get_csr_arrays(excluded), divisors, k)
    scores = (keys >> 32).astype(np.int32).view(np.float32)
    return ScoredCells(np.repeat(np.arange(len(counts)), counts), ~keys.astype(np.int32), scores)


@compile_kernel(error_model="numpy")
def _select_top_k_keys(
    left: CsrArrays, right: CsrArrays, excluded: CsrArrays, divisors: Divisors, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return keys (a score's bits above its inverted column: larger is better) and row counts."""
    (left_indptr, inner, weights), (indptr, columns, values) = left, right
    by_row, by_column, offset = divisors
    sums, touched = np.zeros(len(by_column)), np.empty(len(by_column) + 1, np.uint32)
    keys, counts, start = np.empty(4 * k + 64, np.int64), np.zeros(len(by_row), np.int64), 0
    for row in range(len(by_row)):
        touched_count = np.uint64(0)
        for cell in range(excluded[0][row], excluded[0][row + 1]):
            sums[excluded[1][cell]] = 1  # nonzero, so it is never added to `touched`
        for entry in range(left_indptr[row], left_indptr[row + 1]):
            prefetch_sparse_row(right, inner, entry)
            weight = weights[entry]
            for cell in range(indptr[inner[entry]], indptr[inner[entry] + 1]):
                column, term = columns[cell], weight * values[cell]
                touched[touched_count] = column
                touched_count += np.uint64((sums[column] == 0) & (term > 0))
                sums[column] += term
        for cell in range(excluded[0][row], excluded[0][row + 1]):
            sums[excluded[1][cell]] = 0

        limit, end, threshold = start + 3 * k + 32, start, -1
        if limit >= len(keys):
            keys = np.concatenate((keys, keys))
        for column in touched[:touched_count]:
            score = np.float32(sums[column] / (by_row[row] * by_column[column] + offset))
            key = np.int64(score.view(np.int32)) << 32 | 0xFFFFFFFF - np.int64(column)
            sums[column], keys[end] = 0, key
            end += key > threshold  # type: ignore[assignment]
            if end == limit:
                threshold, end = _partition_keys(keys[start:end], k), start + k
        if end > start + k:
            _partition_keys(keys[start:end], k)
        counts[row] = min(end - start, k)
        start += counts[row]
    return keys[:start], counts


@compile_kernel()
def _partition_keys(keys: np.ndarray, k: int) -> int:
    """Move the `k` largest of the distinct `keys` to the front, and return the k-th largest."""
    low, high = 0, len(keys) - 1
    while low < high:
        middle, split = (low + high) // 2, low
        pivot, keys[middle] = keys[middle], keys[high]
        for index in range(low, high):  # always swapping leaves no branch to mispredict
            key = keys[index]
            keys[index], keys[split] = keys[split], key
            split += key > pivot
        keys[high], keys[split] = keys[split], pivot
        low, high = (split + 1, high) if split < k - 1 else (low, split - 1)
        if split == k - 1:
            break
    return keys[k - 1]

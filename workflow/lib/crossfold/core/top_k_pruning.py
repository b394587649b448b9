"""Exact top-k selection over a sparse product, with most cells pruned by approximate sums."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from crossfold.core.matrices import compute_row_norms, get_row_indices
from crossfold.core.ranking import ScoredCells, compute_kth_lower_bound, concatenate_cells
from crossfold.core.sparse_kernels import compute_pair_dot_products, get_csr_arrays
from crossfold.core.sparse_products import add_product
from crossfold.core.sparse_top_k import select_product_top_k

MAX_PRUNED_FRACTION = 0.15  # pruned entries add at most this fraction of the median k-th score
PROBE_ROW_COUNT = 16  # rows from which that median is estimated
PREPARATION_COST = 8  # of pruning one entry, relative to adding one term
BLOCK_CELLS = 200_000  # approximate sums that fit in the CPU cache
EPSILON, TINY = 2.0**-23, 2.0**-100  # bound float32's rounding error and underflow


@dataclass
class TopKPruner:
    """`select_product_top_k` for a fixed `right`, which is faster where rows have many terms.

    Float32 sums without the small entries of `right` select candidates, which are then summed
    exactly. Cauchy-Schwarz bounds the omitted terms, so the candidates include the top `k`.
    """

    right: sparse.csr_array
    k: int

    def select_top_k(self, left: sparse.csr_array, excluded: sparse.csr_array) -> ScoredCells:
        """Return at least each row's `k` largest cells of `left @ right`, without `excluded`."""
        if not self._should_prune(left):
            return select_product_top_k(left, self.right, excluded, self.k)
        if not hasattr(self, "_pruned_arrays"):
            self._prune_entries(left[:: 1 + left.shape[0] // PROBE_ROW_COUNT])
        row, column = self._find_candidate_cells(left, excluded)
        score = compute_pair_dot_products(left, self._columns, row, column, np.float64)
        score = score.astype(np.float32)
        unpruned = np.flatnonzero(np.bincount(row, minlength=left.shape[0]) == 0)
        rest = select_product_top_k(left[unpruned], self.right, excluded[unpruned], self.k)
        cells = ScoredCells(*(field[score > 0] for field in (row, column, score)))
        return concatenate_cells(cells, rest._replace(row=unpruned[rest.row]))

    def _should_prune(self, left: sparse.csr_array) -> bool:
        """Return whether all terms cost more than preparation, dense rows and the exact sums."""
        row_count, width = left.shape[0], self.right.shape[1]
        cost = np.diff(self.right.indptr)[left.indices].sum()
        if width <= self.k or cost <= max(PREPARATION_COST * self.right.nnz, row_count * width / 2):
            return False
        sizes = np.diff(self._columns.indptr).astype(float)  # long columns tend to be candidates
        return cost > 2 * row_count * self.k * (sizes @ sizes) / sizes.sum()

    def _prune_entries(self, probes: sparse.csr_array) -> None:
        bounds = compute_kth_lower_bound((probes @ self.right).toarray(), self.k)[:, 0]
        max_norm = MAX_PRUNED_FRACTION * np.median(bounds / (compute_row_norms(probes) + TINY))
        pruned, squares = self.right.copy(), self.right.data**2
        is_small = squares * np.diff(self._columns.indptr)[pruned.indices] < max_norm**2
        self._max_pruned_norm = np.sqrt(np.bincount(pruned.indices, is_small * squares).max())
        pruned.data[is_small] = 0
        pruned.eliminate_zeros()
        self._pruned_arrays = get_csr_arrays(pruned)

    def _find_candidate_cells(
        self, left: sparse.csr_array, excluded: sparse.csr_array
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the candidates' rows and columns. A row has none if pruning leaves too many."""
        (indptr, inner, weights), width = get_csr_arrays(left), self.right.shape[1]
        max_error = compute_row_norms(left) * self._max_pruned_norm + TINY
        rounding = 1 - 4 * EPSILON * (np.diff(left.indptr) + 4)
        excluded_cells = get_row_indices(excluded) * width + excluded.indices
        step, max_per_row, candidates = 1 + BLOCK_CELLS // width, 4 * self.k + 200, []
        for start in range(0, left.shape[0], step):
            stop, offset = min(start + step, left.shape[0]), start * width
            sums = np.zeros((stop - start, width), np.float32)
            add_product((indptr[start : stop + 1], inner, weights), self._pruned_arrays, sums)
            sums.put(excluded_cells[excluded.indptr[start] : excluded.indptr[stop]] - offset, 0)
            bounds = compute_kth_lower_bound(sums, self.k)[:, 0] * rounding[start:stop]
            bounds -= max_error[start:stop]
            mask = sums >= np.where(bounds > 0, bounds, np.inf).astype(np.float32)[:, None]
            if np.count_nonzero(mask) > step * max_per_row:
                mask[np.count_nonzero(mask, axis=1) > max_per_row] = False
            candidates.append(np.flatnonzero(mask) + offset)
        return np.divmod(np.concatenate(candidates), width)

    @cached_property
    def _columns(self) -> sparse.csr_array:
        return self.right.T.tocsr()

"""Top-k selection over the dot products of dense vectors, as in a factor model."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from crossfold.core import ranking
from crossfold.core.compiled import compile_kernel
from crossfold.core.matrices import get_row_indices

INITIAL_COLUMN_COUNT = 768  # columns from which the lower bounds are computed
BATCH_ROWS = 128  # at least; with fewer, BLAS spends its time on packing the columns
FLOAT32 = np.finfo(np.float32)


def select_top_k_dot_products(
    rows: np.ndarray, columns: np.ndarray, excluded_items: sparse.csr_array, k: int
) -> ranking.RankedCells:
    """Return the top `k` of `rows @ columns.T` without `excluded_items`, skipping most products.

    The columns of largest norm bound each row's k-th score from below. By Cauchy-Schwarz, only
    columns with a large enough norm can reach that bound. Their float32 products select the
    candidates, which are then multiplied in float64.
    """
    row_norms, norms = (np.sqrt(np.einsum("ij,ij->i", m, m, dtype=float)) for m in (rows, columns))
    order = np.argsort(-norms)
    columns, excluded_items = columns[order], excluded_items[:, order]
    rounded_columns = columns.astype(np.float32, copy=False)
    max_scores = row_norms * norms.max(initial=0)
    max_errors = (rows.shape[1] + 4) * (float(FLOAT32.eps) * max_scores + float(FLOAT32.tiny))

    def estimate_scores(batch: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
        """Return float32 scores, and a lower bound of each row's exact k-th score."""
        scores = rows[batch].astype(np.float32, copy=False) @ rounded_columns[:width].T
        excluded = excluded_items[batch]
        is_inside = excluded.indices < width
        scores[get_row_indices(excluded)[is_inside], excluded.indices[is_inside]] = -np.inf
        return scores, ranking.compute_kth_lower_bound(scores, k)[:, 0] - max_errors[batch]

    def rank_exactly(batch: np.ndarray, width: int) -> ranking.RankedCells:
        scores = rows[batch].astype(np.float64) @ columns[:width].astype(np.float64).T
        masked = ranking.mask_scores(scores, excluded_items[batch], width)
        return ranking.select_top_k(masked, k, order)

    def rank_batch(batch: np.ndarray) -> Iterator[tuple[np.ndarray, ranking.RankedCells]]:
        if (width := widths[batch].max()) <= 8 * k or not max_scores[batch].max() < FLOAT32.max / 2:
            yield batch, rank_exactly(batch, width)
            return
        scores, bounds = estimate_scores(batch, width)
        thresholds = (bounds - max_errors[batch]).clip(FLOAT32.min).astype(np.float32)
        row, column = np.divmod(np.flatnonzero(scores >= thresholds[:, None]), width)
        if (has_ties := np.bincount(row, minlength=len(batch)) > 4 * k + 32).any():
            yield batch[has_ties], rank_exactly(batch[has_ties], width)
            row, column = row[~has_ties[row]], column[~has_ties[row]]
        exact = multiply_row_pairs(rows[batch], columns, row, column)
        yield batch, ranking.rank_cells(ranking.ScoredCells(row, column, exact), k, order)

    widths, initial_width = np.full(len(rows), len(order)), max(INITIAL_COLUMN_COUNT, 16 * k)
    if 3 * initial_width < len(order):
        negated = -norms[order]
        for batch in _iter_batches(np.full(len(rows), initial_width)):
            bounds = estimate_scores(batch, initial_width)[1].clip(0)
            min_norms = bounds / (row_norms[batch] * (1 + 1e-6) + 1e-300)
            widths[batch] = np.searchsorted(negated, -min_norms, "right")
    batches = _iter_batches(widths)
    top_k = ranking.merge_rankings(part for batch in batches for part in rank_batch(batch))
    return top_k._replace(column=order[top_k.column])


def _iter_batches(widths: np.ndarray) -> Iterator[np.ndarray]:
    """Yield batches of rows with similar `widths`, whose scores fit in the CPU cache."""
    pending = np.argsort(-widths, kind="stable")
    while len(pending):
        width = max(widths[pending[0]], 1)
        batch, pending = np.split(pending, [max(BATCH_ROWS, ranking.CACHE_SIZE_CELLS // width)])
        yield batch


@compile_kernel(fastmath={"reassoc", "contract"})
def multiply_row_pairs(
    rows: np.ndarray, columns: np.ndarray, row: np.ndarray, column: np.ndarray
) -> np.ndarray:
    """Return each `rows[row] · columns[column]`, summed in float64 and rounded to float32."""
    products = np.empty(len(row), np.float32)
    for pair in range(len(row)):
        left, right, total = np.uint64(row[pair]), np.uint64(column[pair]), 0.0
        for f in range(rows.shape[1]):
            total += np.float64(rows[left, f]) * np.float64(columns[right, f])
        products[pair] = total
    return products

"""Top-k selection. Ties go to the lower `precedence`: by default, the id first as text."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from crossfold.core.matrices import get_row_indices

type ScoreMatrix = np.ndarray | sparse.sparray
MAX_BLOCK_CELLS = 4_000_000  # scores in memory at once
CACHE_SIZE_CELLS = 500_000  # scores that fit in the CPU cache
VECTOR_LANES = 32  # a vectorised loop over a multiple of this has no scalar remainder
COLUMN_GROUP_SIZE = 32  # columns per group in `compute_kth_lower_bound`


class ScoredCells(NamedTuple):
    row: np.ndarray
    column: np.ndarray
    score: np.ndarray


class RankedCells(NamedTuple):
    """Parallel arrays, sorted by row and then by rank. Ranks count from 1."""

    row: np.ndarray
    rank: np.ndarray
    column: np.ndarray
    score: np.ndarray


EMPTY_RANKING = RankedCells._make([*np.empty((3, 0), np.int64), np.empty(0)])


def rank_entries(
    row: np.ndarray, column: np.ndarray, score: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices and ranks of each row's `k` best entries, sorted by row and rank."""
    order = _argsort_cells(row, column, score)
    rows, indices = row[order], np.arange(len(order))
    rank = indices + 1 - np.maximum.accumulate(indices * (rows != np.roll(rows, 1)))
    return order[rank <= k], rank[rank <= k]


def select_top_k(scores: ScoreMatrix, k: int, precedence: np.ndarray | None = None) -> RankedCells:
    """Return each row's `k` best columns, omitting -inf, NaN and unstored sparse cells."""
    if isinstance(scores, np.ndarray):
        row, column = _find_candidate_cells(scores, k, precedence)
        return rank_cells(ScoredCells(row, column, scores[row, column]), k, precedence)
    entries = scores.tocoo()
    return rank_cells(ScoredCells(entries.row, entries.col, entries.data), k, precedence)


def rank_cells(cells: ScoredCells, k: int, precedence: np.ndarray | None = None) -> RankedCells:
    is_valid = cells.score > -np.inf
    row, column, score = (field[is_valid] for field in cells)
    score = score.astype(np.float64)
    kept, rank = rank_entries(row, column if precedence is None else precedence[column], score, k)
    return RankedCells(row[kept], rank, column[kept], score[kept])


def select_top_k_in_blocks(
    score: Callable[[slice], ScoreMatrix],
    row_count: int,
    width: int,
    k: int,
    precedence: np.ndarray | None = None,
) -> RankedCells:
    """Apply `select_top_k` to a matrix that `score` computes one block of rows at a time."""
    return rank_in_blocks(lambda rows: select_top_k(score(rows), k, precedence), row_count, width)


def rank_in_blocks(rank: Callable[[slice], RankedCells], row_count: int, width: int) -> RankedCells:
    """Concatenate `rank` of blocks of rows, where a row takes `width` cells of memory."""
    step = max(16, MAX_BLOCK_CELLS // max(width, 1))
    step -= step % VECTOR_LANES * (step > VECTOR_LANES)
    blocks = [EMPTY_RANKING]
    for start in range(0, row_count, step):
        block = rank(slice(start, min(start + step, row_count)))
        blocks.append(block._replace(row=block.row + start))
    return concatenate_cells(*blocks)


def concatenate_cells[Cells: (ScoredCells, RankedCells)](*parts: Cells) -> Cells:
    return type(parts[0])(*map(np.concatenate, zip(*parts, strict=True)))


def merge_rankings(parts: Iterable[tuple[np.ndarray, RankedCells]]) -> RankedCells:
    """Merge `parts`: pairs of disjoint row indices and the ranking of those rows."""
    renumbered = (part._replace(row=rows[part.row]) for rows, part in parts)
    merged = concatenate_cells(EMPTY_RANKING, *renumbered)
    order = np.argsort(merged.row, kind="stable")
    return RankedCells(*(field[order] for field in merged))


def mask_scores(
    scores: np.ndarray, excluded: sparse.csr_array, width: int | None = None
) -> np.ndarray:
    """Copy `scores`, those of the first `width` columns, with -inf in the `excluded` cells.

    The copy is float32, which drops the low bits that depend on BLAS's blocking.
    """
    width = excluded.shape[1] if width is None else width
    masked, is_inside = np.empty((excluded.shape[0], width), np.float32), excluded.indices < width
    masked[:] = scores
    masked[get_row_indices(excluded)[is_inside], excluded.indices[is_inside]] = -np.inf
    return masked


def select_shared_top_k(scores: np.ndarray, excluded: sparse.csr_array, k: int) -> RankedCells:
    """Return the top `k` of rows that share the same finite `scores`, without `excluded` cells."""
    if excluded.shape[0] == 0:
        return EMPTY_RANKING
    order, rows = np.argsort(-scores, kind="stable"), get_row_indices(excluded)
    depths = np.minimum(np.diff(excluded.indptr) + min(k, len(order)), len(order))
    starts, positions = np.cumsum(depths) - depths, np.argsort(order)[excluded.indices]
    is_allowed = np.ones(depths.sum(), bool)
    is_allowed[(starts[rows] + positions)[positions < depths[rows]]] = False
    row, cells = np.repeat(np.arange(len(depths)), depths)[is_allowed], np.flatnonzero(is_allowed)
    rank = np.arange(1, len(row) + 1) - np.searchsorted(cells, starts)[row]
    row, rank, cells = row[rank <= k], rank[rank <= k], cells[rank <= k]
    column = order[cells - starts[row]]
    return RankedCells(row, rank, column, scores[column].astype(np.float64))


def rank_with_fallback(
    cells: ScoredCells, fallback_scores: np.ndarray, excluded: sparse.csr_array, k: int
) -> RankedCells:
    """Return the top `k` of `cells`, filling short rows from the lower `fallback_scores`."""
    short = np.flatnonzero(np.bincount(cells.row, minlength=excluded.shape[0]) < k)
    if len(short):
        scored = sparse.csr_array((np.ones(len(cells.row)), cells[:2]), excluded.shape)
        rest = select_shared_top_k(fallback_scores, (excluded + scored)[short], k)
        cells = concatenate_cells(cells, ScoredCells(short[rest.row], rest.column, rest.score))
    return rank_cells(cells, k)


def _argsort_cells(row: np.ndarray, column: np.ndarray, score: np.ndarray) -> np.ndarray:
    """Return `lexsort((column, -score, row))`, several times faster if there are few ties."""
    is_ordered = (score[1:] < score[:-1]) | (score[1:] == score[:-1]) & (column[1:] >= column[:-1])
    if ((row[1:] > row[:-1]) | (row[1:] == row[:-1]) & is_ordered).all():
        return np.arange(len(row))
    distinct_scores, score_codes = np.unique(-score, return_inverse=True)
    key = row.astype(np.int64) * len(distinct_scores) + score_codes
    order = np.argsort(key)
    if (is_tie := np.diff(key[order]) == 0).any():
        positions = np.flatnonzero(np.r_[is_tie, False] | np.r_[False, is_tie])
        tied = np.sort(order[positions])
        order[positions] = tied[np.lexsort((column[tied], key[tied]))]
    return order


def _find_candidate_cells(
    scores: np.ndarray, k: int, precedence: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows and columns of a small superset of each row's `k` best `scores`."""
    row_count, width = scores.shape
    if width <= k:
        return np.divmod(np.arange(scores.size), max(width, 1))
    mask = scores >= compute_kth_lower_bound(scores, k)
    if np.count_nonzero(mask) > 2 * k * row_count:
        for row in np.flatnonzero(np.count_nonzero(mask, axis=1) > 2 * k):
            columns = np.flatnonzero(mask[row])
            columns = columns if precedence is None else columns[np.argsort(precedence[columns])]
            values = scores[row, columns]
            mask[row, columns[values == _find_kth_largest(values[None], k)[0]][k:]] = False
    return np.divmod(np.flatnonzero(mask), width)


def compute_kth_lower_bound(scores: np.ndarray, k: int) -> np.ndarray:
    """Bound each row's `k`-th score from below by the k-th largest maximum of column groups."""
    row_count, width = scores.shape
    size = int(np.clip(width // max(8 * k, 64), 1, COLUMN_GROUP_SIZE))
    groups = scores[:, : width - width % size].reshape(row_count, size, width // size)
    return _find_kth_largest(np.fmax.reduce(groups, 1), k)


def _find_kth_largest(scores: np.ndarray, k: int) -> np.ndarray:
    """Return a column, with the float32 minimum for rows of fewer than `k` valid `scores`."""
    negated = -scores  # partition puts NaN last
    negated.partition(k - 1, axis=1)
    return np.fmax(-negated[:, k - 1 : k], np.finfo(np.float32).min)

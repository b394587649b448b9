"""Time decay, user sampling and similarities, for the neighbourhood and kernel models."""

import numpy as np
from scipy import sparse

from crossfold.core.matrices import compute_row_norms, scale_matrix
from crossfold.core.ranking import ScoredCells
from crossfold.cross_network.history import History
from crossfold.cross_network.profiles import divide_or_zero
from crossfold.data.times import DAY_SECONDS


def compute_event_ages(history: History) -> np.ndarray:
    """Return the age of each event at the cut-off, in days."""
    return (history.edges[-1] - history.events["time"].to_numpy()) / DAY_SECONDS


def build_decayed_matrix(history: History, half_life: float) -> sparse.csr_array:
    """Return [users, candidates], with weights halving every `half_life` days and capped at 1."""
    return history.matrix(0.5 ** (compute_event_ages(history) / half_life)).minimum(1)


def select_most_active(matrix: sparse.csr_array, limit: int | None) -> np.ndarray:
    """Return the sorted indices of the `limit` non-empty rows with the largest sums."""
    activity = matrix.sum(axis=1)
    rows = np.argsort(-activity, kind="stable")[:limit]
    return np.sort(rows[activity[rows] > 0])


def describe_sampling(rows: np.ndarray, matrix: sparse.csr_array) -> str:
    """Return a caveat for the report if `rows` omits non-empty rows of `matrix`."""
    total = np.count_nonzero(matrix.sum(axis=1))
    caveat = f"It is not exact: it learns from the {len(rows):,} most active of {total:,} users."
    return caveat if len(rows) < total else ""


def build_matrix_from_cells(cells: ScoredCells, shape: tuple[int, int]) -> sparse.csr_array:
    """Return `cells`, which are sorted by row, as a matrix."""
    indptr = np.searchsorted(cells.row, np.arange(shape[0] + 1)).astype(cells.column.dtype)
    return sparse.csr_array((cells.score, cells.column, indptr), shape)


def normalise_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    return scale_matrix(matrix, rows=divide_or_zero(1, compute_row_norms(matrix)))


def apply_popularity_fallback(scores: np.ndarray, trending: np.ndarray) -> np.ndarray:
    """Replace non-positive `scores` by negative ones that follow the order of `trending`."""
    return np.where(scores > 0, scores, -1 / (1 + trending))

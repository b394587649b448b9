"""The kernels of `als`, which loop over the observed cells of a CSR matrix."""

import numpy as np
from numba import njit

from crossfold.core.compiled import compile_kernel
from crossfold.core.prefetch import PREFETCH_DISTANCE, prefetch_row

Array = np.ndarray
Cells = tuple[Array, Array, Array, Array]  # indptr, indices, weight - 1, weight * target
MIN_EXCESS_WEIGHT = 1e-6  # smaller ones are negligible beside 1
DIAGONAL_JITTER = 1e-6  # relative; keeps a matrix of float32 sums positive definite


@njit(inline="always")
def _prefetch_column(columns: Array, indices: Array, cell: int) -> None:
    """Prefetch a later cell's column. On large data, memory latency dominates the run time."""
    prefetch_row(columns, indices[min(cell + PREFETCH_DISTANCE, len(indices) - 1)])


@compile_kernel(fastmath=True, error_model="numpy")
def refine_rows(
    cells: Cells,
    columns: Array,
    spectrum: Array,
    penalties: Array,
    centres: Array,
    rows: Array,
    steps: int,
) -> None:
    """Run `steps` of preconditioned conjugate gradients on each of `rows`, in place."""
    indptr, indices, excess, weighted_targets = cells
    factors = rows.shape[1]
    residual, direction = np.empty(factors, np.float32), np.zeros(factors, np.float32)
    product, diagonal = np.empty(factors, np.float32), np.empty(factors, np.float32)
    for row in range(len(rows)):
        for f in range(factors):
            diagonal[f] = spectrum[f] + penalties[row]
            residual[f] = -diagonal[f] * rows[row, f]
        if len(centres):
            for f in range(factors):
                residual[f] += penalties[row] * centres[row, f]
        for cell in range(indptr[row], indptr[row + 1]):
            _prefetch_column(columns, indices, cell)
            column, score = np.uint32(indices[cell]), np.float32(0)
            for f in range(factors):
                score += columns[column, f] * rows[row, f]
            error = weighted_targets[cell] - excess[cell] * score
            for f in range(factors):
                residual[f] += error * columns[column, f]
        previous_norm = np.float32(1)
        for step in range(steps):
            norm = np.float32(0)
            for f in range(factors):
                norm += residual[f] * residual[f] / diagonal[f]
            if norm < 1e-20:
                break
            beta = norm / previous_norm if step else np.float32(0)
            for f in range(factors):
                direction[f] = residual[f] / diagonal[f] + beta * direction[f]
                product[f] = diagonal[f] * direction[f]
            for cell in range(indptr[row], indptr[row + 1]):
                column, score = np.uint32(indices[cell]), np.float32(0)
                for f in range(factors):
                    score += columns[column, f] * direction[f]
                score *= excess[cell]
                for f in range(factors):
                    product[f] += score * columns[column, f]
            curvature = np.float32(0)
            for f in range(factors):
                curvature += direction[f] * product[f]
            step_size, previous_norm = norm / curvature, norm
            for f in range(factors):
                rows[row, f] += step_size * direction[f]
                residual[f] -= step_size * product[f]


@compile_kernel(fastmath=True, error_model="numpy")
def solve_mixtures(
    cells: Cells,
    columns: Array,
    starts: Array,
    parts: Array,
    parts_gram: Array,
    penalties: Array,
    weights: Array,
) -> None:
    """Solve in place for the `weights` of rows that are weighted sums of their own_parts `parts`.

    `penalties` apply to the distance from the initial `weights`. `parts_gram` is parts·Y'·Y.
    """
    (indptr, indices, excess, weighted_targets), max_size = cells, (starts[1:] - starts[:-1]).max()
    left, right = np.empty((max_size, max_size)), np.empty(max_size)
    sums, scores = np.empty((max_size, max_size), np.float32), np.zeros(max_size, np.float32)
    for row in range(len(starts) - 1):
        own_parts, start = parts[starts[row] : starts[row + 1]], starts[row]
        size = len(own_parts)
        for a in range(size):
            right[a] = penalties[start + a] * weights[start + a]
            for b in range(a + 1):
                sums[a, b] = _compute_dot_product(parts_gram, start + a, own_parts, b)
        for cell in range(indptr[row], indptr[row + 1]):
            for a in range(size):
                scores[a] = _compute_dot_product(own_parts, a, columns, indices[cell])
                right[a] += weighted_targets[cell] * scores[a]
            if excess[cell] > MIN_EXCESS_WEIGHT:
                for a in range(size):
                    weighted = excess[cell] * scores[a]
                    for b in range(a + 1):
                        sums[a, b] += weighted * scores[b]
        for a in range(size):
            for b in range(a + 1):
                left[a, b] = sums[a, b]
            left[a, a] += penalties[start + a] + DIAGONAL_JITTER * sums[a, a]
        for a in range(size - 1, 0, -1):  # Gaussian elimination on the lower triangle
            for b in range(a):
                factor = left[a, b] / left[a, a]
                right[b] -= factor * right[a]
                for c in range(b + 1):
                    left[b, c] -= factor * left[a, c]
        for a in range(size):
            for b in range(a):
                right[a] -= left[a, b] * right[b]
            right[a] /= left[a, a]
            weights[start + a] = right[a]


@njit(inline="always", fastmath=True)
def _compute_dot_product(left: Array, row: int, right: Array, other: int) -> np.float32:
    total = np.float32(0)
    for f in range(left.shape[1]):
        total += left[np.uint32(row), f] * right[np.uint32(other), f]
    return total


@compile_kernel(fastmath=True)
def add_observed_terms(cells: Cells, rows: Array, columns: Array, product: Array) -> None:
    """Add to each row of `product` the sum of (weight - 1) (x·y) y over the row's `cells`."""
    indptr, indices, excess, _ = cells
    for row in range(len(rows)):
        for cell in range(indptr[row], indptr[row + 1]):
            _prefetch_column(columns, indices, cell)
            column, score = np.uint32(indices[cell]), np.float32(0)
            for f in range(rows.shape[1]):
                score += columns[column, f] * rows[row, f]
            score *= excess[cell]
            for f in range(rows.shape[1]):
                product[row, f] += score * columns[column, f]

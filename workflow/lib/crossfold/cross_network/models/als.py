"""Weighted least squares on a sparse matrix whose unobserved cells are zeros of weight 1."""

from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import Self

import numpy as np
from scipy import sparse

from crossfold.core.model import map_in_threads
from crossfold.core.ranking import VECTOR_LANES
from crossfold.core.sparse_products import multiply_sparse_dense
from crossfold.cross_network.models import als_kernels as kernels
from crossfold.cross_network.models.interval_rows import IntervalRows

CG_STEPS = 3
POWER_STEPS = 8
MIN_PREFERENCE = 1e-6  # or a row with only old interactions would round to zero
BATCH_COST, ROW_COST = 60_000, 12  # in observed cells


@dataclass
class ImplicitFeedback:
    """The loss: sum of weight * (target - x·y)² over observed cells, and (x·y)² over the rest."""

    targets: sparse.csr_array
    weights: np.ndarray  # in the order of `targets.data`

    def __post_init__(self) -> None:
        self.indptr = self.targets.indptr.astype(np.int64)
        excess = (self.weights - 1).astype(np.float32)
        weighted = (self.weights * self.targets.data).astype(np.float32)
        self.cells = self.indptr, self.targets.indices.astype(np.int32), excess, weighted
        self.weighted_targets = self._build_matrix(weighted)

    @classmethod
    def from_preferences(cls, preferences: sparse.csr_array, confidence: float) -> Self:
        """Treat each cell as a zero of weight 1, plus a one of weight `confidence` * preference."""
        evidence = confidence * np.maximum(preferences.data, MIN_PREFERENCE)
        targets = preferences.copy()
        targets.data = evidence / (1 + evidence)
        return cls(targets, 1 + evidence)

    def compute_critical_penalty(self, features: np.ndarray | None = None) -> float:
        """Return the penalty at which the optimum is zero, for free rows or rows `features` @ M.

        It is the largest singular value of the weighted targets, here by power iteration.
        """
        matrix, vector = self.weighted_targets, np.ones(self.targets.shape[1])
        features = None if features is None else features.astype(np.float64)
        for _ in range(POWER_STEPS):
            rows = matrix @ vector
            vector = (rows if features is None else features @ (rows @ features)) @ matrix
            eigenvalue = float(np.linalg.norm(vector))
            vector /= eigenvalue or 1
        return eigenvalue**0.5

    def compute_null_penalty(self, features: np.ndarray) -> float:
        """Return the critical penalty of uninformative features with the variance of `features`."""
        signs = np.random.default_rng(0).choice([-1, 1], (len(features), 1)).astype(np.float32)
        return self.compute_critical_penalty(signs * (features - features.mean(axis=0)))

    def estimate_noise_level(self) -> float:
        """Return the largest singular value of the weighted targets if placed at random."""
        sides = (max(size, 1) ** -0.5 for size in self.targets.shape)
        return float(np.linalg.norm(self.weighted_targets.data.astype(np.float64)) * sum(sides))

    def transpose_cells(self) -> Self:
        order = self._build_matrix(np.arange(self.targets.nnz)).T.tocsr()
        arrays = self.targets.data[order.data], order.indices, order.indptr
        return type(self)(sparse.csr_array(arrays, order.shape), self.weights[order.data])

    def solve_rows(
        self,
        rows: np.ndarray,
        columns: np.ndarray,
        penalty: float | np.ndarray,
        prior: np.ndarray | None = None,
        threads: int = 1,
        steps: int = CG_STEPS,
    ) -> np.ndarray:
        """Return improved `rows` for fixed `columns`, under `penalty` * |row - `prior`|².

        In the eigenbasis of columns'·columns all unobserved cells reduce to a diagonal, which
        makes a step of conjugate gradients cheap and is a good preconditioner too.
        """
        spectrum, basis = map(pad_factors, compute_eigendecomposition(columns.T @ columns))
        rotated, penalties = columns @ basis, np.full(len(rows), penalty, np.float32)
        solved = np.empty_like(rows)

        def solve_batch(batch: slice) -> None:
            current = rows[batch] @ basis
            centres = current[:0] if prior is None else prior[batch] @ basis
            cells = self.indptr[batch.start : batch.stop + 1], *self.cells[1:]
            kernels.refine_rows(cells, rotated, spectrum, penalties[batch], centres, current, steps)
            np.matmul(current, basis.T, out=solved[batch])

        costs = self.indptr + ROW_COST * np.arange(len(self.indptr))
        batch_count = 2 * (costs[-1] // (2 * BATCH_COST) + 1)
        bounds = np.searchsorted(costs, np.linspace(0, costs[-1], batch_count + 1))
        map_in_threads(solve_batch, starmap(slice, pairwise(bounds)), threads)
        return solved

    def solve_mixture_weights(
        self, parts: IntervalRows, columns: np.ndarray, penalties: np.ndarray, prior: np.ndarray
    ) -> np.ndarray:
        """Return the optimal weight of each row of `parts`, under `penalties` * (w - `prior`)²."""
        weights, rows, columns = prior.copy(), pad_factors(parts.rows), pad_factors(columns)
        gram = rows @ (columns.T @ columns)
        kernels.solve_mixtures(self.cells, columns, parts.starts, rows, gram, penalties, weights)
        return weights

    def _build_matrix(self, values: np.ndarray) -> sparse.csr_array:
        arrays = values, self.targets.indices, self.targets.indptr
        return sparse.csr_array(arrays, self.targets.shape)


def pad_factors(factors: np.ndarray) -> np.ndarray:
    """Pad the last axis of `factors` with zeros, to a multiple of VECTOR_LANES."""
    width = factors.shape[-1]
    padded = np.zeros((*factors.shape[:-1], width + -width % VECTOR_LANES), np.float32)
    padded[..., :width] = factors
    return padded


def compute_eigendecomposition(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    spectrum, basis = np.linalg.eigh(gram.astype(np.float64))
    return spectrum.clip(0).astype(np.float32), basis.astype(np.float32)


def initialise_factors(row_count: int, factors: int, rng: np.random.Generator) -> np.ndarray:
    return (rng.random((row_count, factors), np.float32) - 0.5) * 0.1


def fit_transfer(
    feedback: ImplicitFeedback,
    features: np.ndarray,
    initial: np.ndarray,
    columns: np.ndarray,
    penalty: float,
) -> np.ndarray:
    """Improve M, for rows `features` @ M under `penalty` * |M|², by conjugate gradients."""
    columns = pad_factors(columns)
    feature_gram, column_gram = features.T @ features, columns.T @ columns
    left_spectrum, left = compute_eigendecomposition(feature_gram)
    right_spectrum, right = compute_eigendecomposition(column_gram)
    diagonal = np.outer(left_spectrum, right_spectrum) + penalty

    def apply_operator(m: np.ndarray) -> np.ndarray:
        observed = np.zeros_like(rows := features @ m)
        kernels.add_observed_terms(feedback.cells, rows, columns, observed)
        return feature_gram @ m @ column_gram + features.T @ observed + penalty * m

    solution = pad_factors(initial)
    right_side = features.T @ multiply_sparse_dense(feedback.weighted_targets, columns)
    residual = right_side - apply_operator(solution)
    direction, previous_norm = np.zeros_like(solution), 1.0
    for _ in range(CG_STEPS):
        preconditioned = left @ (left.T @ residual @ right / diagonal) @ right.T
        if (norm := float(np.vdot(residual, preconditioned))) < 1e-20:
            break
        direction = preconditioned + norm / previous_norm * direction
        product = apply_operator(direction)
        step_size, previous_norm = norm / float(np.vdot(direction, product)), norm
        solution, residual = solution + step_size * direction, residual - step_size * product
    return solution[:, : initial.shape[1]].copy()


def factorise_feedback(
    feedback: ImplicitFeedback, factors: int, penalty: float, passes: int, seed: int, threads: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return row and column factors, by alternating least squares."""
    by_column = feedback.transpose_cells()
    rows = np.zeros((feedback.targets.shape[0], factors), np.float32)
    columns = initialise_factors(feedback.targets.shape[1], factors, np.random.default_rng(seed))
    for _ in range(passes):
        rows = feedback.solve_rows(rows, columns, penalty, threads=threads)
        columns = by_column.solve_rows(columns, rows, penalty, threads=threads)
    return rows, columns

"""EASE (Steck, 2019) with time decay."""

import math
from copy import copy
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from crossfold.core.matrices import invert_positive_definite, iter_row_blocks, scale_matrix
from crossfold.core.settings import Count, Positive
from crossfold.core.sparse_products import (
    compute_gram_matrix,
    list_tiles,
    multiply_by_transpose,
    multiply_sparse_dense,
)
from crossfold.cross_network.base import CrossNetworkModel
from crossfold.cross_network.history import History
from crossfold.cross_network.neighbours import (
    build_decayed_matrix,
    describe_sampling,
    select_most_active,
)
from crossfold.errors import DivergenceError

MAX_BYTES = 4 * 32_000**2  # of the one dense matrix: 4.1 GB
POWER_ITERATIONS = 10
MAX_FLOAT32_CONDITION = 5000  # up to this ratio of eigenvalues, float32 keeps about four digits


@dataclass(kw_only=True, eq=False)
class EASE(CrossNetworkModel):
    """Ridge regression of each item on all others, from a user's history X to their recent Y.

    The weights are B = (X'X + lambda I)^-1 (X'Y - diag(m)), where m sets B's diagonal to zero.
    With fewer users than items, the same scores come from the inverse of XX' + lambda I.

    Args:
        penalty: Lambda, as a multiple of the mean diagonal of XX'.
        ridge: Lambda itself, which overrides `penalty`.
        half_life: The half-life of Y, in days.
        memory: The half-life of X, as a multiple of `half_life`.
        anchors: The number of most active users to train on. None means all.
    """

    penalty: Positive = 3.0
    ridge: Positive | None = None
    half_life: Positive = 14.0
    memory: Positive = 10.0
    anchors: Count | None = None

    serves_new = False
    needs_topics = False
    needs_seed = False
    search = {
        "half_life": [3.5, 7.0, 14.0, 28.0, 56.0, 120.0, 365.0],
        "penalty": [0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0],
    }
    setting_needs = {"half_life": "time", "memory": "time"}
    __slots__ = ("diagonal",)  # as a slot it is not saved: it affects only a user's own items

    def learn(self, history: History) -> None:
        self.profiles = build_decayed_matrix(history, self.half_life * self.memory)
        self.weights = self.inverse = np.empty((0, 0))
        for dtype in np.dtype(np.float32), np.dtype(np.float64):
            self._select_users(math.isqrt(MAX_BYTES // dtype.itemsize))
            if estimate_largest_eigenvalue(self.inputs) < MAX_FLOAT32_CONDITION * self.total_ridge:
                break
        self.caveat = describe_sampling(self.rows, self.profiles)
        self.targets = build_decayed_matrix(history, self.half_life)[self.rows]
        solve = self._solve_by_items if len(self.columns) < len(self.rows) else self._solve_by_users
        try:
            solve(dtype)
        except MemoryError:
            size = min(len(self.columns), len(self.rows))
            raise MemoryError(
                f"EASE needs {size**2 * dtype.itemsize / 1e9:.2g} GB for a {size:,} × {size:,} "
                f"matrix. Give it more memory, or set `anchors: {size // 2}` to need a quarter."
            ) from None

    def _select_users(self, max_size: int) -> None:
        """Choose the training users, so that they or their items number at most `max_size`."""
        self.rows = select_most_active(self.profiles, self.anchors)
        if min(len(self.rows), len(np.unique(self.profiles[self.rows].indices))) > max_size:
            self.rows = select_most_active(self.profiles, max_size)
        self.inputs = self.profiles[self.rows]
        self.columns = np.unique(self.inputs.indices)
        mean_diagonal = np.square(self.inputs.data).sum() / max(len(self.rows), 1)
        self.total_ridge = self.ridge or self.penalty * mean_diagonal

    def score(self, users: np.ndarray) -> np.ndarray:
        if self.weights.size:
            sums = multiply_sparse_dense(self.profiles[users][:, self.columns], self.weights)
            if len(self.columns) == len(self.items):
                return sums
            scores = np.zeros((len(users), len(self.items)), sums.dtype)
            scores[:, self.columns] = sums
            return scores
        # For a training user, XX'(XX' + lambda I)^-1 is I - lambda (XX' + lambda I)^-1.
        weights, is_trained = np.empty((len(users), len(self.inverse))), np.isin(users, self.rows)
        indices = np.searchsorted(self.rows, users[is_trained])
        weights[is_trained] = -self.total_ridge * self.inverse[indices].astype(np.float64)
        weights[is_trained, indices] += 1
        if not is_trained.all():
            kernel = compute_gram_matrix(self.profiles[users[~is_trained]], self.inputs)
            for block in iter_row_blocks(self.inverse):
                weights[~is_trained, block] = kernel @ self.inverse[block].T
        scores = multiply_by_transpose(weights, self.targets.T.tocsr())
        if hasattr(self, "diagonal"):
            own = scale_matrix(self.profiles[users], columns=self.diagonal).tocoo()
            scores[own.coords] -= own.data
        return scores

    def update_users(self, history: History) -> None:
        super().update_users(history)
        self.profiles = build_decayed_matrix(history, self.half_life * self.memory)
        self.rows = self.rows[:0]  # no profile is a row of `inputs` any more

    def score_similar_items(self, items: np.ndarray) -> np.ndarray:
        """Return the rows of B."""
        model = copy(self)
        model.profiles, model.rows = sparse.eye_array(len(self.items), format="csr"), self.rows[:0]
        return model.score(items)

    def _solve_by_items(self, dtype: np.dtype) -> None:
        """Compute B, overwriting the inverse one block of rows at a time."""
        inputs, targets = self.inputs[:, self.columns], self.targets[:, self.columns].T.tocsr()
        by_item = inputs.T.tocsr()
        self.weights = inverse = invert_regularised_gram(by_item, self.total_ridge, dtype)
        if np.array_equal(self.inputs.data, self.targets.data):  # the textbook's shorter form
            inverse /= -inverse.diagonal().copy()
            np.fill_diagonal(inverse, 0)
            return
        multipliers = np.empty(len(inverse), inverse.dtype)
        for block in iter_row_blocks(inverse):
            cross_products = compute_gram_matrix(targets[block], by_item)
            multipliers[block] = np.vecdot(inverse[block], cross_products)
        multipliers /= inverse.diagonal()
        for block in list_tiles(len(inverse), inverse.itemsize):
            rows = inverse[block]
            product = multiply_sparse_dense(targets, multiply_sparse_dense(inputs, rows.T))
            rows[:] = product.T - rows * multipliers

    def _solve_by_users(self, dtype: np.dtype) -> None:
        """Find c such that B, off its diagonal, is X'(XX' + lambda I)^-1 (Y + X diag(c))."""
        self.inverse = invert_regularised_gram(self.inputs, self.total_ridge, dtype)
        inputs, targets = self.inputs.T.tocsr(), self.targets.T.tocsr()
        input_diag, target_diag = np.empty((2, len(self.items)))
        for block in iter_row_blocks(inputs):
            weights = multiply_sparse_dense(inputs[block], self.inverse)
            input_diag[block] = inputs[block].multiply(weights).sum(axis=1)
            target_diag[block] = targets[block].multiply(weights).sum(axis=1)
        self.diagonal = target_diag / (1 - input_diag)
        self.targets += scale_matrix(self.inputs, columns=self.diagonal)


def estimate_largest_eigenvalue(rows: sparse.csr_array) -> float:
    """Return the largest eigenvalue of `rows @ rows.T`, by power iteration."""
    vector, eigenvalue = np.ones(rows.shape[0]), 1.0
    for _ in range(POWER_ITERATIONS):
        vector = rows @ (vector / eigenvalue @ rows)
        eigenvalue = float(np.linalg.norm(vector)) or 1.0
    return eigenvalue


def invert_regularised_gram(rows: sparse.csr_array, ridge: float, dtype: np.dtype) -> np.ndarray:
    """Return the inverse of `rows @ rows.T` + `ridge` I."""
    matrix = np.zeros((rows.shape[0],) * 2, dtype)
    for block in iter_row_blocks(matrix):
        matrix[block, : block.stop] = compute_gram_matrix(rows[block], rows[: block.stop])
    matrix[np.diag_indices_from(matrix)] += ridge
    try:
        return invert_positive_definite(matrix)
    except np.linalg.LinAlgError:
        message = f"EASE's lambda of {ridge:g} is too small: increase `ridge` or `penalty`."
        raise DivergenceError(message) from None

"""SLIST (Choi et al., 2021): a linear item model of sequences, in closed form."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from crossfold.core.compiled import compile_kernel
from crossfold.core.matrices import invert_positive_definite, scale_matrix
from crossfold.core.prefetch import PREFETCH_DISTANCE, prefetch_row
from crossfold.core.settings import Count, Positive, Proportion
from crossfold.core.sparse_kernels import CsrArrays, get_csr_arrays
from crossfold.core.sparse_products import list_tiles, multiply_sparse_dense
from crossfold.cross_network.base import CrossNetworkModel
from crossfold.cross_network.history import History
from crossfold.cross_network.neighbours import apply_popularity_fallback, compute_event_ages
from crossfold.errors import DivergenceError

NEGLIGIBLE = 1e-15  # stands in for 0 in decayed sums, since subnormal numbers are slow


@dataclass(kw_only=True, eq=False)
class SLIST(CrossNetworkModel):
    """Ridge regression of a user's items on themselves, and of later items on earlier ones.

    B minimises alpha |X - X̄B|² + (1 - alpha) |T - S̄B|² + ridge |B|². X has a row per user. S and T
    have a row per cut of a sequence: the items before and after it. A bar scales rows to sum 1.

    Args:
        alpha: The weight of X, which ignores order.
        ridge: The L2 penalty.
        position_decay: In S and T, an item weighs exp(-its distance from the cut / this).
        inference_decay: For a list, an item weighs exp(-its distance from the last / this).
        half_life: The half-life of a user's rows, in days since their last one. None is no decay.
        max_items: The number of most popular items in B. The others follow by popularity.
    """

    alpha: Proportion = 0.4
    ridge: Positive = 10.0
    position_decay: Positive = 4.0
    inference_decay: Positive = 4.0
    half_life: Positive | None = None
    max_items: Count = 20_000

    serves_new = False
    needs_topics = False
    needs_seed = False
    can_score_seen = True
    search = {
        "ridge": [1.0, 3.0, 10.0, 30.0, 100.0, 300.0],
        "alpha": [0.0, 0.2, 0.4, 0.6, 0.8],
        "position_decay": [0.5, 1.0, 2.0, 4.0, 8.0, 16.0],
        "inference_decay": [0.5, 1.0, 2.0, 4.0, 8.0, 16.0],
        "half_life": [7.0, 28.0, 120.0, 365.0, 3650.0],
    }
    setting_needs = {"half_life": "time"}
    inference_settings = ("inference_decay",)

    def learn(self, history: History) -> None:
        self.columns = np.sort(np.argsort(-history.item_users, kind="stable")[: self.max_items])
        size = len(self.columns)
        caveat = f"It models only the {size:,} most popular of {len(self.items):,} items."
        self.caveat = caveat if size < len(self.items) else ""
        self._store_sequences(history)
        ages = np.full(len(self.users), np.inf)
        np.minimum.at(ages, history.events["user"].to_numpy(), compute_event_ages(history))
        weights = 0.5 ** (ages / self.half_life) if self.half_life else np.ones(len(ages))
        sets, sequences = self.seen[:, self.columns], get_csr_arrays(self._build_profiles())
        by_item, sizes = sets.T.tocsr(), sets.sum(axis=1).clip(1)
        decay = np.float32(math.exp(-1 / self.position_decay))
        sequence_weights = ((1 - self.alpha) * weights).astype(np.float32)

        def multiply_tile(tile: np.ndarray, is_gram: bool) -> np.ndarray:
            """Return the inputs' Gram matrix, or else targets' · inputs, times `tile`."""
            scaled = scale_matrix(sets, rows=self.alpha * weights / sizes ** (1 + is_gram))
            product = multiply_sparse_dense(by_item, multiply_sparse_dense(scaled, tile))
            _add_transitions(sequences, sequence_weights, decay, is_gram, tile, product)
            return np.where(np.abs(product) > NEGLIGIBLE**0.5, product, 0)

        gram, tiles = np.empty((size, size), np.float32), list_tiles(size, 4)
        for tile in tiles:
            identity = np.eye(size, len(gram[tile]), -tile.start, np.float32)
            gram[tile] = multiply_tile(identity + np.float32(NEGLIGIBLE), is_gram=True).T
        gram[np.diag_indices(size)] += self.ridge
        try:
            self.weights = invert_positive_definite(gram)
        except np.linalg.LinAlgError:
            raise DivergenceError(f"SLIST's `ridge` of {self.ridge:g} is too small.") from None
        for tile in tiles:
            self.weights[tile] = multiply_tile(self.weights[tile].T.copy(), is_gram=False).T

    def update_users(self, history: History) -> None:
        super().update_users(history)
        self._store_sequences(history)

    def score(self, users: np.ndarray) -> np.ndarray:
        sums = multiply_sparse_dense(self._build_profiles(users), self.weights)
        return apply_popularity_fallback(self._expand_columns(sums), self.trending)

    def score_similar_items(self, items: np.ndarray) -> np.ndarray:
        """Return the rows of B."""
        rows = sparse.eye_array(len(self.items), format="csr")[items][:, self.columns]
        return self._expand_columns(multiply_sparse_dense(rows, self.weights))

    def _store_sequences(self, history: History) -> None:
        """Keep each user's items in order, as indices into `columns`."""
        indices = np.full(len(history.catalogue), -1, np.int32)
        indices[history.candidate_codes[self.columns]] = np.arange(len(self.columns))
        user, item = history.events["user"].to_numpy(), indices[history.events["item"].to_numpy()]
        user, item = user[item >= 0], item[item >= 0]
        self.sequences = item[np.argsort(user, kind="stable")]
        self.starts = np.r_[0, np.bincount(user, minlength=len(self.users)).cumsum()]

    def _build_profiles(self, users: np.ndarray | slice = slice(None)) -> sparse.csr_array:
        """Return [users, columns], with a cell per event in order: a repeated item has several."""
        ends, lengths = self.starts[1:][users], np.diff(self.starts)[users]
        indptr = np.r_[0, lengths.cumsum()]
        distances = np.repeat(indptr[1:], lengths) - 1 - np.arange(indptr[-1])
        items = self.sequences[np.repeat(ends, lengths) - 1 - distances]
        weights = np.exp(-distances / self.inference_decay).clip(NEGLIGIBLE)
        return sparse.csr_array((weights, items, indptr), (len(lengths), len(self.columns)))

    def _expand_columns(self, sums: np.ndarray) -> np.ndarray:
        if len(self.columns) == len(self.items):
            return sums
        scores = np.zeros((len(sums), len(self.items)), sums.dtype)
        scores[:, self.columns] = sums
        return scores


@compile_kernel(fastmath=True, error_model="numpy")
def _add_transitions(
    sequences: CsrArrays,
    weights: np.ndarray,
    decay: np.float32,
    is_gram: bool,
    tile: np.ndarray,
    product: np.ndarray,
) -> None:
    """Add S̄' W S̄ `tile`, or else T' W S̄ `tile`, to `product`. Recurrences replace S and T."""
    starts, items, width = sequences[0].astype(np.int64), sequences[1], tile.shape[1]
    rows = np.empty(((starts[1:] - starts[:-1]).max(), width), np.float32)
    state = np.empty(width, np.float32)
    for user in range(len(weights)):
        start, cut_count = starts[user], starts[user + 1] - starts[user] - 1
        state[:], total = 0, np.float32(0)
        for cut in range(cut_count):
            ahead = items[min(start + cut + PREFETCH_DISTANCE, len(items) - 1)]
            prefetch_row(tile, ahead)
            prefetch_row(product, ahead)
            item, total = items[start + cut], decay * total + np.float32(1)
            scale = weights[user] / (total * total if is_gram else total)
            for j in range(width):
                state[j] = decay * state[j] + tile[item, j]
                rows[cut, j] = scale * state[j]
        state[:] = 0
        for step in range(cut_count):
            cut = cut_count - 1 - step if is_gram else step
            item = items[start + cut + (not is_gram)]
            for j in range(width):
                state[j] = decay * state[j] + rows[cut, j]
                product[item, j] += state[j]

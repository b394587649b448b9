"""Item-based neighbours with time decay."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse

from crossfold.core.matrices import scale_matrix
from crossfold.core.settings import Auto, Count, NonNegative, Positive, Proportion
from crossfold.core.sparse_top_k import select_product_top_k
from crossfold.cross_network.history import History
from crossfold.cross_network.models.neighbourhood_model import NeighbourhoodModel
from crossfold.cross_network.neighbours import build_decayed_matrix, build_matrix_from_cells
from crossfold.cross_network.profiles import divide_or_zero

K1, B = 1.2, 0.75  # BM25's usual constants
AUTO_NEIGHBOURS, MIN_MEAN_ITEM_USERS = 100, 5


@dataclass(kw_only=True, eq=False)
class ItemKNN(NeighbourhoodModel):
    """An item's score is the sum of its similarities to the user's items, with time decay.

    The similarity of the user's item i to a scored item j is Aiolli's asymmetric cosine,
    <i, j> / (|i|^normalise |j|^discount + shrink).

    Args:
        half_life: The half-life of the scored item's interactions, in days.
        memory: The half-life of the user's items, as a multiple of `half_life`.
        discount: The exponent of |j|. 0 ignores popularity, and 1 gives the plain cosine.
        normalise: The exponent of |i|.
        shrink: Reduces the similarities between rare items.
        neighbours: The number of similarities kept per scored item. None keeps all.
            "auto" keeps 100, or all if items have fewer than 5 users on average.
        weighting: "tfidf" and "bm25" give active users less weight than "none" does.
    """

    half_life: Positive = 14.0
    memory: Positive = 10.0
    discount: NonNegative = 0.0
    normalise: Proportion = 1.0
    shrink: NonNegative = 0.0
    neighbours: Count | Auto | None = "auto"
    weighting: Literal["none", "tfidf", "bm25"] = "tfidf"

    serves_new = False
    needs_topics = False
    needs_seed = False
    search = {
        "half_life": [3.5, 7.0, 14.0, 28.0, 56.0, 120.0, 365.0],
        "discount": [0.0, 0.25, 0.5, 1.0],
        "neighbours": [50, 100, 250, 500, 1000],
        "shrink": [0.0, 10.0, 30.0, 100.0],
    }
    setting_needs = {"half_life": "time", "memory": "time"}

    def learn(self, history: History) -> None:
        self.profiles = build_decayed_matrix(history, self.half_life * self.memory)
        weights = self._compute_pair_weights()
        inputs = weights * self.profiles
        votes = weights * build_decayed_matrix(history, self.half_life)
        input_norms = np.sqrt(inputs.power(2).sum(axis=0)) ** self.normalise
        output_norms = np.sqrt(weights.power(2).sum(axis=0)) ** self.discount
        self.inputs = self.votes = self.similarity = None
        neighbours = self.neighbours
        if neighbours == "auto":
            is_dense = self.seen.nnz >= MIN_MEAN_ITEM_USERS * len(self.items)
            neighbours = AUTO_NEIGHBOURS if is_dense else None
        if neighbours is None and not self.shrink:  # factorised, with no items × items matrix
            self.inputs = scale_matrix(inputs, columns=divide_or_zero(1, input_norms)).tocsc()
            self.votes = scale_matrix(votes, columns=divide_or_zero(1, output_norms))
            return
        diagonal = sparse.eye_array(len(self.items), format="csr")
        k = neighbours or len(self.items)
        divisors = output_norms, input_norms, float(self.shrink)
        cells = select_product_top_k(votes.T.tocsr(), inputs, diagonal, k, divisors)
        self.similarity = build_matrix_from_cells(cells, diagonal.shape).T.tocsr()

    def update_users(self, history: History) -> None:
        super().update_users(history)
        self.profiles = build_decayed_matrix(history, self.half_life * self.memory)

    def score_similar_items(self, items: np.ndarray) -> np.ndarray:
        """Return the scores of a user who has only that item."""
        if self.inputs is None:
            return self.get_neighbour_items()[items].toarray()
        return self.score_from_neighbours(self.inputs[:, items].T)

    def compute_neighbour_weights(self, users: np.ndarray) -> sparse.csr_array:
        profiles = self.profiles[users]
        return profiles if self.inputs is None else profiles @ self.inputs.T

    def get_neighbour_items(self) -> sparse.csr_array:
        return self.similarity if self.inputs is None else self.votes

    def get_block_width(self) -> int:
        return 200 if self.inputs is None else len(self.users)  # items and list, or user overlaps

    def _compute_pair_weights(self) -> sparse.csr_array:
        """Return the `weighting` of each seen pair, with items as documents and users as terms."""
        if self.weighting == "none":
            return self.seen
        users = self.seen.sum(axis=0)
        idf = np.log1p(np.count_nonzero(users) / (1 + self.seen.sum(axis=1)))
        if self.weighting == "tfidf":
            return scale_matrix(self.seen, rows=idf)
        lengths = 1 - B + B * users / users[users > 0].mean()
        return scale_matrix(self.seen, rows=idf, columns=(K1 + 1) / (K1 * lengths + 1))

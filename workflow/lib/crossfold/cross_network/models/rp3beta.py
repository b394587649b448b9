"""RP3beta (Paudel et al., 2016): a random walk of three steps, with a penalty on popularity."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from crossfold.core.matrices import scale_matrix
from crossfold.core.settings import Count, NonNegative
from crossfold.core.sparse_top_k import select_product_top_k
from crossfold.cross_network.history import History
from crossfold.cross_network.models.neighbourhood_model import NeighbourhoodModel
from crossfold.cross_network.neighbours import build_matrix_from_cells


@dataclass(kw_only=True, eq=False)
class RP3beta(NeighbourhoodModel):
    """The user's item i adds the sum over users v of (p(i → v) p(v → j))^alpha / |j|^beta to j.

    Args:
        alpha: The exponent of the transition probabilities.
        beta: The exponent of |j|, the scored item's number of users.
        neighbours: The number of items j kept for each i.
    """

    alpha: NonNegative = 0.5
    beta: NonNegative = 0.1
    neighbours: Count = 250

    serves_new = False
    needs_topics = False
    needs_seed = False
    search = {
        "alpha": [0.0, 0.15, 0.3, 0.5, 0.75, 1.0, 1.3],
        "beta": [0.0, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8],
        "neighbours": [50, 100, 250, 500, 1000],
    }

    def learn(self, history: History) -> None:
        user_degrees, item_degrees = (self.seen.sum(axis=axis).clip(1) for axis in (1, 0))
        to_users = scale_matrix(self.seen.T.tocsr(), rows=item_degrees**-self.alpha)
        to_items = scale_matrix(self.seen, user_degrees**-self.alpha, item_degrees**-self.beta)
        diagonal = sparse.eye_array(len(self.items), format="csr")
        cells = select_product_top_k(to_users, to_items, diagonal, self.neighbours)
        self.similarity = build_matrix_from_cells(cells, diagonal.shape)

    def score_similar_items(self, items: np.ndarray) -> np.ndarray:
        return self.similarity[items].toarray()

    def compute_neighbour_weights(self, users: np.ndarray) -> sparse.csr_array:
        return self.seen[users]

    def get_neighbour_items(self) -> sparse.csr_array:
        return self.similarity

    def get_block_width(self) -> int:
        return 200  # a user's items and list

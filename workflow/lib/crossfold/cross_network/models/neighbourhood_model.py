"""The base class of the neighbourhood models, whose neighbours are users or items."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from crossfold.core.ranking import RankedCells, rank_in_blocks, rank_with_fallback
from crossfold.core.sparse_products import compute_gram_matrix
from crossfold.core.top_k_pruning import TopKPruner
from crossfold.cross_network.base import CrossNetworkModel
from crossfold.cross_network.neighbours import apply_popularity_fallback


@dataclass(kw_only=True, eq=False)
class NeighbourhoodModel(CrossNetworkModel):
    """A model whose scores are `compute_neighbour_weights(users) @ get_neighbour_items()`."""

    def compute_neighbour_weights(self, users: np.ndarray) -> sparse.csr_array:
        """Return [users, neighbours]."""
        raise NotImplementedError

    def get_neighbour_items(self) -> sparse.csr_array:
        """Return [neighbours, items]."""
        raise NotImplementedError

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.score_from_neighbours(self.compute_neighbour_weights(users))

    def score_from_neighbours(self, weights: sparse.csr_array) -> np.ndarray:
        scores = compute_gram_matrix(weights, self.get_neighbour_items().T.tocsr())
        return apply_popularity_fallback(scores, self.trending)

    def _select_top_k(self, users: np.ndarray, excluded: sparse.csr_array, k: int) -> RankedCells:
        """Score only the neighbours' items, and fill short lists by popularity."""
        fallback = apply_popularity_fallback(np.zeros(1), self.trending).astype(np.float32)
        pruner = TopKPruner(self.get_neighbour_items(), k)

        def rank_block(block: slice) -> RankedCells:
            weights, mask = self.compute_neighbour_weights(users[block]), excluded[block]
            return rank_with_fallback(pruner.select_top_k(weights, mask), fallback, mask, k)

        return rank_in_blocks(rank_block, len(users), self.get_block_width())

    def get_block_width(self) -> int:
        """Return the approximate number of cells in memory per user of a block."""
        return len(self.users)

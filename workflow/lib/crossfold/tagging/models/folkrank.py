"""FolkRank (Hotho et al. 2006): personalised PageRank on the graph of users, items and tags."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Le
from scipy import sparse

from crossfold.core.matrices import get_row_indices
from crossfold.core.ranking import ScoreMatrix
from crossfold.core.settings import Count, Proportion
from crossfold.tagging.base import TagModel
from crossfold.tagging.folksonomy import (
    Folksonomy,
    Queries,
    encode_one_hot,
    normalise_row_sums,
    prune_below,
)
from crossfold.tagging.models.pagerank import PageRank

FLOAT32_PRECISION = 1e-7


@dataclass(kw_only=True, eq=False)
class FolkRank(TagModel):
    """Scores a tag by its PageRank with the query's user and item preferred, minus its plain one.

    PageRank is linear in the preference. So that difference is, up to a factor, the rank under
    the extra preference alone, minus the plain rank. Only tags that gain are listed.

    Args:
        damping: The probability of following an edge.
        user_weight: The user's share of the extra preference. None is |U| / (|U| + |I|).
        tolerance: Iteration stops when damping^steps is below it.
        exact_edges: On a graph with more edges, walks are local. None is always exact.
    """

    damping: Annotated[float, Ge(0), Le(0.99)] = 0.7
    user_weight: Proportion | None = 0.4
    tolerance: Proportion = 0.03
    exact_edges: Count | None = 500_000

    search = {
        "damping": [0.02, 0.05, 0.1, 0.3, 0.5, 0.7],
        "user_weight": [0.1, 0.2, 0.4, 0.5, 0.6, 0.8, 0.9],
    }
    paper_settings = {"user_weight": None}
    inference_settings = ("damping", "user_weight", "tolerance", "exact_edges")
    needs_seed = False
    __slots__ = ("_cached_pagerank",)  # so that no subclass saves it

    def learn(self, data: Folksonomy) -> None:
        user_tags, item_tags = data.user_tags(), data.item_tags()
        user_posts = data.build_user_posts() * data.post_tags.sum(axis=1)
        user_items = user_posts @ data.build_item_posts().T
        blocks = [
            [None, user_items, user_tags],
            [user_items.T, None, item_tags],
            [user_tags.T, item_tags.T, None],
        ]
        edges = sparse.block_array(blocks, format="csr")
        self.transitions = normalise_row_sums(edges).T.tocsr().astype(np.float32)

    def score(self, queries: Queries) -> ScoreMatrix:
        user_count, item_count = len(self.users), len(self.items)
        weight = self.user_weight
        if weight is None:
            weight = user_count / (user_count + item_count)
        by_user = weight * encode_one_hot(queries.user, user_count)
        by_item = (1 - weight) * encode_one_hot(queries.item, item_count + len(self.tags))
        preferences, walk = sparse.hstack([by_user, by_item], format="csr"), self._get_pagerank()
        totals = preferences.sum(axis=1)
        if self.transitions.nnz > (self.exact_edges or np.inf):
            ranks = walk.compute_local_ranks(preferences)
            ranks.data -= totals[get_row_indices(ranks)] * walk.baseline_ranks[ranks.indices]
            return prune_below(ranks, 0)
        gains = walk.compute_exact_ranks(preferences)
        gains -= np.outer(totals, walk.baseline_ranks)
        return np.where(gains > 0, gains, -np.inf)

    def _get_pagerank(self) -> PageRank:
        """Return the walk, cached until a fit or an inference setting changes it."""
        steps, residual = 0, 1.0
        while residual >= max(self.tolerance, FLOAT32_PRECISION):
            steps, residual = steps + 1, residual * self.damping
        walk: Any = getattr(self, "_cached_pagerank", None)
        is_fitted = walk and walk.transitions is self.transitions
        if not is_fitted or (walk.damping, walk.steps) != (self.damping, steps):
            walk = PageRank(self.transitions, len(self.tags), self.damping, steps)
            self._cached_pagerank = walk
        return walk

"""STRec: an item's tags, weighted by their authors' proximity to the user."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from crossfold.core.settings import Count, Proportion
from crossfold.tagging.base import TagModel
from crossfold.tagging.folksonomy import Folksonomy, Queries, count_pairs, rows_of
from crossfold.tagging.models.proximity import DiceNetwork

MAX_TAGGERS = 1000  # per item, unless `effort` is None


@dataclass(kw_only=True, eq=False)
class STRec(TagModel):
    """score(t | u, i) = alpha * tf(t, i) + (1 - alpha) * Σ prox(u, v), over v who gave i tag t.

    Args:
        alpha: The weight of the tag's frequency on the item.
        effort: The number of edges after which a query's search stops. With it, an item's
            taggers beyond 1,000 are sampled. None is exact.
    """

    alpha: Proportion = 0.05
    effort: Count | None = 30_000

    search = {"alpha": [0.0, *(n / d for d in (1000, 100, 10) for n in (1, 1.5, 2, 3, 4, 5, 6, 8))]}
    inference_settings = ("alpha",)
    needs_seed = False

    def learn(self, data: Folksonomy) -> None:
        self.item_posts = data.build_item_posts() if self.effort is None else _sample_posts(data)
        taggers = (self.item_posts @ data.build_user_posts().T).sorted_indices()
        self.network = DiceNetwork.from_user_items(data.build_user_items(), taggers)
        self.post_tags = data.post_tags
        self.author = data.user

    def score(self, queries: Queries) -> sparse.csr_array:
        posts = rows_of(self.item_posts, queries.item)
        proximity = self.compute_shared(self._compute_proximity, queries, "alpha")
        posts.data = posts.data * (self.alpha + (1 - self.alpha) * proximity)
        return posts @ self.post_tags

    def _compute_proximity(self, queries: Queries) -> np.ndarray:
        """Compute the proximity of each query's user to each tagger of its item."""
        posts = rows_of(self.item_posts, queries.item)
        taggers = self.author[posts.indices]
        return self.network.compute_proximity(queries.user, posts.indptr, taggers, self.effort)


def _sample_posts(data: Folksonomy) -> sparse.csr_array:
    """Return items × at most MAX_TAGGERS posts, with weights that sum to the item's post count.

    All items prefer the same users, so a sampled user's overlaps are counted almost completely.
    """
    priority = np.random.default_rng(0).permutation(len(data.users))
    order = np.lexsort((priority[data.user], data.item))
    item = data.item[order]
    posts = order[np.arange(len(item)) - np.searchsorted(item, item) < MAX_TAGGERS]
    weights = np.maximum(np.bincount(item) / MAX_TAGGERS, 1)[data.item[posts]]
    return count_pairs(data.item[posts], posts, (len(data.items), len(data)), weights)

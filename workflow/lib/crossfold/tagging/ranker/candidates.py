"""The ranker's candidate tags for a batch of queries, and the posts relevant to them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from crossfold.core.ranking import select_top_k
from crossfold.tagging.folksonomy import Queries, prune_below_kth
from crossfold.tagging.ranker.kernels import EPSILON, QueryGroups, pool_rows
from crossfold.tagging.ranker.statistics import TaggingStatistics

NamedFeatures = Iterator[tuple[str, np.ndarray]]
Features = dict[str, np.ndarray]
MAX_USER_POSTS, MAX_ITEM_POSTS = 400, 150  # per query


class CandidateSet:
    """`tags` holds each query's candidates, in descending order of a heuristic score, `prior`."""

    def __init__(self, stats: TaggingStatistics, queries: Queries, size: int) -> None:
        self.stats, self.queries, data = stats, queries, stats.data
        self.size = size = min(size, len(data.tags))
        user, item, time, _ = queries
        self.user_posts = stats.user_timeline.find_nearby_posts(user, time, MAX_USER_POSTS)
        self.item_posts = stats.item_timeline.find_nearby_posts(item, time, MAX_ITEM_POSTS)
        self.user_items = self.user_posts.posts.map_members(data.item)
        self.taggers = self.item_posts.posts.map_members(data.user)

        # Cosines of the query's item with each of the user's, and of its user with each tagger.
        self.item_similarity = self.user_items.compute_similarity(stats.item_vectors, item)
        self.user_similarity = self.taggers.compute_similarity(stats.user_vectors, user)
        self.step_weights = 1 / (1 + np.abs(self.user_posts.steps))

        own, others = self.user_posts.posts, self.item_posts.posts
        weights = self.step_weights, self.item_similarity**2 + 0.003
        self.user_tag_scores = self._aggregate_post_tags(own, *weights)
        self.item_tag_scores = self._aggregate_post_tags(others, self.user_similarity + 0.05)
        self.user_associated_tags = associate_tags(self.user_tag_scores, stats.post_associations)
        self.item_associated_tags = associate_tags(self.item_tag_scores, stats.item_associations)
        prior = prune_weak_entries(self._compute_prior_scores(), min_fraction=0.004)
        best = select_top_k(prune_below_kth(prior, size), size)
        self.tags = QueryGroups.from_pairs(best.row, best.column, len(user))
        self.prior, self.rank = best.score.astype(np.float32), best.rank

    def _aggregate_post_tags(self, posts: QueryGroups, *weights: np.ndarray) -> sparse.csr_array:
        data = self.stats.data
        weight = np.mean([posts.normalise_by_sum(weight) for weight in weights], axis=0)
        return posts.to_matrix(weight, len(data)) @ data.post_tags

    def _compute_prior_scores(self) -> sparse.csr_array:
        stats, query_count = self.stats, len(self.queries.user)
        query, index = np.indices((query_count, len(stats.popular_tags))).reshape(2, -1)
        popular = QueryGroups.from_pairs(query, stats.popular_tags[index], query_count)
        popularity = stats.tag_user_counts[popular.members] / len(stats.data.users)
        by_item = self.item_tag_scores + 0.3 * self.item_associated_tags
        return (
            self.user_tag_scores
            + 0.7 * self.item_tag_scores
            + 2 * self.user_tag_scores.multiply(by_item).sqrt()
            + 0.1 * self.item_associated_tags
            + 0.05 * self.user_associated_tags
            + 0.03 * popular.to_matrix(popularity, len(stats.data.tags))
        )

    def pad_values(self, values: np.ndarray) -> np.ndarray:
        """Arrange per-candidate `values` as queries × size, padded with zeros."""
        table = np.zeros((len(self.queries.user), self.size, *values.shape[1:]), np.float32)
        table[self.tags.query, self.rank - 1] = values
        return table

    # The methods below return one value per candidate.

    def get_tag_codes(self) -> np.ndarray:
        return self.tags.members

    def get_tag_ids(self) -> pd.Index:
        return self.stats.data.tags.decode(self.tags.members)

    def broadcast(self, query_values: np.ndarray) -> np.ndarray:
        return query_values[self.tags.query]

    def gather_scores(self, scores: sparse.csr_array) -> np.ndarray:
        """Gather the candidates' cells from queries × tags `scores`."""
        rows = np.arange(scores.shape[0])
        return self.sum_rows(scores, QueryGroups.from_pairs(rows, rows, len(rows)))

    def sum_rows(
        self, matrix: sparse.csr_array, rows: QueryGroups, weight: np.ndarray | None = None
    ) -> np.ndarray:
        weight = np.ones(len(rows.members)) if weight is None else weight
        return pool_rows(matrix, rows, [weight], self.tags)[0]

    def iter_weighted_means(
        self, posts: QueryGroups, smoothing: float = EPSILON, **weights: np.ndarray
    ) -> NamedFeatures:
        """Yield, for each of `weights`, the weighted fraction of `posts` that have the tag."""
        shares = [posts.normalise_by_sum(weight, smoothing) for weight in weights.values()]
        pooled = pool_rows(self.stats.data.post_tags, posts, shares, self.tags)
        return zip(weights, pooled, strict=True)

    def iter_weighted_maxima(self, posts: QueryGroups, **weights: np.ndarray) -> NamedFeatures:
        """Yield, for each of `weights`, its maximum over `posts` with the tag, and over all."""
        tags = self.stats.data.post_tags
        pooled = pool_rows(tags, posts, list(weights.values()), self.tags, use_max=True)
        for (name, weight), peak in zip(weights.items(), pooled, strict=True):
            yield f"{name}_peak", peak
            yield f"{name}_ceiling", self.broadcast(posts.compute_max(weight))


def associate_tags(scores: sparse.csr_array, associations: sparse.csr_array) -> sparse.csr_array:
    """Score the tags that co-occur with the strong entries of `scores`."""
    return prune_weak_entries(prune_weak_entries(scores) @ associations)


def prune_weak_entries(scores: sparse.csr_array, min_fraction: float = 0.1) -> sparse.csr_array:
    """Drop the entries below `min_fraction` of their row's maximum."""
    rows = QueryGroups.from_matrix(scores)
    kept = scores.copy()
    kept.data[rows.normalise_by_max(scores.data) < min_fraction] = 0
    kept.eliminate_zeros()
    kept.sort_indices()  # makes later sums independent of the other queries
    return kept

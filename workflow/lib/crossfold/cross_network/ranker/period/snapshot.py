"""The ranker's state at one cut-off, and the features of (user, item) pairs."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from crossfold.core.floats import compute_asinh
from crossfold.core.matrices import scale_matrix
from crossfold.core.sparse_kernels import get_csr_arrays
from crossfold.cross_network.history import History
from crossfold.cross_network.neighbours import compute_event_ages, select_most_active
from crossfold.cross_network.profiles import divide_or_zero
from crossfold.cross_network.ranker.period.base_recommenders import BaseRecommenders
from crossfold.cross_network.ranker.period.candidate_generation import (
    NEIGHBOUR_QUOTAS,
    NEW_USER_QUOTAS,
    CandidateGenerator,
)
from crossfold.cross_network.ranker.period.item_features import LOG_OFFSET, ItemFeatures
from crossfold.cross_network.ranker.period.kernels import (
    compute_dense_dot_products,
    match_texts,
    sum_weighted_votes,
)
from crossfold.cross_network.ranker.period.user_features import (
    SourceEncoder,
    TargetEncoder,
    UserFeatures,
    normalise_weights,
)
from crossfold.cross_network.ranker.strategy import Features

NEIGHBOUR_WEIGHTINGS = ("all", "votes 7", "votes 60", "late 30", "late", "launch")
POOL_SIZE = 3000  # neighbours and keywords favour popular items, so they search only so many
TERM_BUDGET = 1500  # per user, in each sparse product of a base recommender
MIN_KEYWORD_WEIGHT = 0.15  # the minimum TF-IDF weight of a word that retrieves an item


@dataclass
class RankerSnapshot:
    item_features: ItemFeatures
    target: TargetEncoder
    source: SourceEncoder
    base_recommenders: BaseRecommenders | None  # None in saved format 1
    pool_size: int | None = POOL_SIZE  # None, for all items, up to saved format 2
    new_user_multiplier: int = 2  # of the quotas, since they have fewer sources; 1 up to format 2
    new_user_quotas: dict[str, int] = field(default_factory=NEW_USER_QUOTAS.copy)  # from format 4
    term_budget: int | None = TERM_BUDGET  # None, for exact products, up to saved format 3
    item_vectors: np.ndarray | None = None  # [catalogue, size], from a sentence encoder

    @classmethod
    def from_history(
        cls, history: History, anchor_count: int, seed: int, dtype: type = np.float64
    ) -> Self:
        """With `dtype` float32 it is faster, but a user's last digits depend on their batch."""
        recent = history.build_catalogue_matrix(1 / (1 + compute_event_ages(history) / 60))
        activity = scale_matrix(recent, rows=1 + 2 * history.has_posts)
        anchors = select_most_active(activity, anchor_count)
        target = TargetEncoder.from_history(history, anchors)
        similarity, statistics = target.learn(seed, dtype), target.user_statistics
        popularity = statistics["mainstream"][anchors]
        source = SourceEncoder(history.edges, anchors, target.anchor_embeddings, popularity)
        source.learn(history.posts, dtype)
        base = BaseRecommenders.from_history(history, source.idf)
        snapshot = cls(ItemFeatures.from_history(history, statistics), target, source, base)
        snapshot._index_anchor_votes(len(history.users), similarity)
        snapshot._index_item_texts(history)
        return snapshot

    @cached_property
    def candidate_generator(self) -> CandidateGenerator:
        return CandidateGenerator(*(getattr(self, f.name) for f in fields(CandidateGenerator)))

    def compute_pair_features(
        self, batch: UserFeatures, rows: np.ndarray, items: np.ndarray
    ) -> Features:
        """Return the features of (`batch.users[rows]`, `items`), without the users' own votes.

        `rows` is sorted and not empty.
        """
        features = self.compute_item_features(batch.users[rows], items)
        features |= {f"user: {name}": part[rows] for name, part in batch.statistics.items()}
        features |= self._compute_neighbour_features(batch, rows, items)
        return features | self._compute_text_features(batch, rows, items)

    def compute_item_features(self, users: np.ndarray, items: np.ndarray) -> Features:
        """Return the features of `items`, each without the vote of that entry of `users`."""
        features = self.item_features.compute_features(users, items)
        features |= {f"item: {name}": part[items] for name, part in self.item_text_features.items()}
        return features | {"item: cohesion": self._compute_cohesion(users, items)}

    def _compute_neighbour_features(
        self, batch: UserFeatures, rows: np.ndarray, items: np.ndarray
    ) -> Features:
        """Return the votes of each kind of neighbours, relative to those of all anchors."""
        span = slice(rows[0], rows[-1] + 1)
        is_self = batch.users[span, None] == self.target.anchors
        uniform = normalise_weights(np.ones(is_self.shape, np.float32), is_self)
        weights = np.array([uniform, *(each[span] for each in batch.weights.values())], np.float32)
        votes = self.starts, self.voters, self._anchor_votes
        sums = sum_weighted_votes(weights, *votes, rows - rows[0], items)
        features: Features = {}
        scales = 2 / (sums[0] + LOG_OFFSET / is_self.shape[1])
        for kind, totals in zip(batch.weights, sums[1:], strict=True):
            names = (f"{kind}: {name}" for name in NEIGHBOUR_WEIGHTINGS)
            features.update(zip(names, compute_asinh(totals * scales), strict=True))
        return features

    def _compute_text_features(
        self, batch: UserFeatures, rows: np.ndarray, items: np.ndarray
    ) -> Features:
        base = self.base_recommenders if "history" in batch.words else None
        latest = base.latest_items[batch.users] if base else sparse.csr_array((len(batch.users), 1))
        matrices = (
            get_csr_arrays(latest),
            *map(get_csr_arrays, [self.target.item_words, self.item_words]),
        )
        *matches, ever, lately, several = match_texts(
            batch.stacked_words, *matrices, self.item_words.shape[1], rows, items
        )
        features = {}
        for kind, match in zip(batch.words, matches, strict=True):
            features[f"words of {kind}: match"] = np.sqrt(match)
            features[f"words of {kind}: lift"] = compute_asinh(
                match / self._expected_match[kind][items]
            )
        for kind, topics in batch.topics.items():
            tables = (np.ascontiguousarray(each, np.float32) for each in (topics, self.item_topics))
            features[f"topics of {kind}: match"] = compute_dense_dot_products(*tables, rows, items)
        if base:
            features["nearest item: ever"] = ever
            features["nearest item: lately"] = np.sqrt(lately)
            features["nearest item: several"] = np.sqrt(np.sqrt(several))
        return features

    @cached_property
    def _anchor_votes(self) -> np.ndarray:
        return np.ascontiguousarray(self.anchor_vote_values, np.float32)

    @cached_property
    def _expected_match(self) -> Features:
        means = self.mean_text_match.items()
        return {kind: (mean + mean.mean() / 2).astype(np.float32) for kind, mean in means}

    @cached_property
    def _total_voter_similarity(self) -> np.ndarray:
        votes = self.item_features
        return np.bincount(votes.items, self.voter_similarity, len(votes.totals))

    def _index_anchor_votes(self, user_count: int, similarity: np.ndarray) -> None:
        """Store the anchors' votes by item, and each voter's `similarity` to the item's others."""
        votes, anchors = self.item_features, self.target.anchors
        self.is_anchor_vote = mask = np.isin(votes.users, anchors)
        items, self.voters = votes.items[mask], np.searchsorted(anchors, votes.users[mask])
        self.starts = np.searchsorted(items, np.arange(len(votes.totals) + 1))
        columns = [votes.names.index(name) for name in NEIGHBOUR_WEIGHTINGS]
        self.anchor_vote_values = votes.values[mask][:, columns]
        names = sorted({name for name, _ in NEIGHBOUR_QUOTAS.values()})
        self.anchor_matrices = {n: votes.build_matrix(n, user_count)[anchors] for n in names}

        weights = normalise_weights(similarity, np.eye(len(anchors), dtype=bool)) * len(anchors)
        weights, ones = (weights + weights.T)[None] / 2, np.ones((len(items), 1))
        order = np.argsort(self.voters, kind="stable")
        pairs = self.voters[order], items[order]
        sums = sum_weighted_votes(weights, self.starts, self.voters, ones, *pairs)
        self.voter_similarity = np.zeros(len(votes.items))
        self.voter_similarity[np.flatnonzero(mask)[order]] = sums.ravel()

    def _compute_cohesion(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        """Return the log of the mean similarity between each item's voters other than `users`."""
        total, count = self._total_voter_similarity[items], np.diff(self.starts)[items]
        is_vote, votes = self.item_features.find_votes(users, items)
        total[is_vote] -= 2 * self.voter_similarity[votes]
        count[is_vote] -= self.is_anchor_vote[votes]
        return np.log(divide_or_zero(total.clip(0), count * (count - 1)) + 0.3)

    def _index_item_texts(self, history: History) -> None:
        target, posts, texts = self.target, self.source.training_features, self.target.item_words
        self.item_words = words = texts[history.candidate_codes]
        self.item_topics = np.sqrt(history.item_topics)
        keywords = words.multiply(words >= MIN_KEYWORD_WEIGHT).tocsr()
        self.keyword_codes = np.unique(keywords.indices)
        self.keywords = keywords[:, self.keyword_codes]
        centroids = {
            "posts": posts.long_vectors.mean(axis=0),
            "recent posts": posts.short_vectors.mean(axis=0),
            "history": target.long_profiles[target.anchors].mean(axis=0) @ texts,
            "recent history": target.recent_profiles[target.anchors].mean(axis=0) @ texts,
        }
        self.mean_text_match = {kind: words @ mean + 1e-5 for kind, mean in centroids.items()}
        recent_match = self.mean_text_match["recent posts"] + 1e-4
        votes = self.item_features.get_total("votes 14")
        similar_votes = (words @ (votes @ words) - votes).clip(0)
        self.item_text_features = {
            "buzz": np.log(recent_match),
            "rise": np.log(recent_match / (self.mean_text_match["posts"] + 1e-4)),
            "similar items": similar_votes / (words @ words.sum(axis=0) + 1),
        }

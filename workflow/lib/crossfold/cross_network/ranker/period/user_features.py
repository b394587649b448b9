"""User features from each network: similarities to the anchors, text vectors and statistics.

The anchors are the most active users. An anchor is never their own neighbour, so the features of
their posts are independent of their own interactions, as a new user's are.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from crossfold.core.matrices import invert_positive_definite, normalise_dense_rows, scale_matrix
from crossfold.core.sparse_kernels import CsrArrays, get_csr_arrays
from crossfold.core.sparse_products import compute_gram_matrix, multiply_to_dense
from crossfold.cross_network.history import History, Posts
from crossfold.cross_network.neighbours import compute_event_ages, normalise_rows
from crossfold.cross_network.profiles import divide_or_zero
from crossfold.cross_network.ranker.period.item_features import (
    LOG_OFFSET,
    compute_days_since_first,
    compute_user_statistics,
)
from crossfold.cross_network.ranker.period.kernels import compute_all_dot_products
from crossfold.cross_network.ranker.strategy import Features
from crossfold.cross_network.word_vectors import compute_idf, compute_tf_idf, sum_decayed_words
from crossfold.data.times import DAY_SECONDS

Array = np.ndarray
EMBEDDING_SIZE = 12  # principal components of the users' interactions
LONG_HALF_LIFE, SHORT_HALF_LIFE = 120, 14  # of posts, in days


@dataclass
class UserFeatures:
    """The features of a batch of users, by name."""

    users: Array  # codes
    weights: Features  # [users, anchors]
    words: dict[str, sparse.csr_array]  # TF-IDF vectors
    topics: Features  # [users, topics]
    statistics: Features

    def merge(self, other: UserFeatures) -> UserFeatures:
        names = "weights", "words", "topics", "statistics"
        return UserFeatures(self.users, *(getattr(self, n) | getattr(other, n) for n in names))

    @cached_property
    def stacked_words(self) -> CsrArrays:
        """The rows of all `words`, one kind after another."""
        matrices = list(self.words.values()) or [sparse.csr_array((0, 1))]
        return get_csr_arrays(sparse.vstack(matrices, format="csr"))


@dataclass
class TargetEncoder:
    """Encodes users' interactions. Profiles are [users, catalogue]."""

    anchors: Array
    long_profiles: sparse.csr_array
    recent_profiles: sparse.csr_array
    post_launch_profiles: sparse.csr_array
    item_words: sparse.csr_array
    item_topics: Array
    user_statistics: Features

    @classmethod
    def from_history(cls, history: History, anchors: Array) -> Self:
        assert history.words is not None
        age, build_matrix = compute_event_ages(history), history.build_catalogue_matrix
        idf, is_late = compute_idf(build_matrix()), compute_days_since_first(history, "item") >= 1
        return cls(
            anchors,
            normalise_rows(scale_matrix(build_matrix(np.exp2(-age / 150)), columns=idf)),
            normalise_rows(build_matrix(np.exp2(-age / 21))),
            normalise_rows(build_matrix(np.exp2(-age / 60) * is_late)),
            compute_tf_idf(history.words.items, compute_idf(history.words.items)),
            history.catalogue_topics,
            compute_user_statistics(history),
        )

    def learn(self, seed: int, dtype: type) -> Array:
        """Fit the kernel regression and the embedding, and return the anchors' similarities."""
        profiles = self.long_profiles[self.anchors]
        kernel: Array = compute_gram_matrix(profiles, profiles).astype(dtype)
        self.inverse = invert_regularised_kernel(kernel + 0.2)
        self.principal_axes = compute_principal_axes(kernel, seed)
        self.anchor_embeddings = kernel @ self.principal_axes
        return kernel

    def has_history(self, users: Array) -> Array:
        return self.user_statistics["activity"][users] > 0

    def compute_features(self, users: Array) -> UserFeatures:
        is_self, profiles = users[:, None] == self.anchors, self._get_profiles(users)
        long, recent, late = map(multiply_to_dense, profiles, self._anchors_by_item, strict=True)
        embeddings = long @ self.principal_axes
        weights = {
            "history ridge": compute_ridge_weights(long + 0.2, self.inverse, is_self),
            "history": normalise_weights(long, is_self),
            "recent history": normalise_weights(recent**2, is_self),
            "late history": normalise_weights(late**2, is_self),
            "taste": compute_embedding_weights(embeddings, self.anchor_embeddings, is_self),
        }
        all_items, recent_items = (profile.astype(np.float32) for profile in profiles[:2])
        words = {
            "history": normalise_rows(all_items @ self.item_words),
            "recent history": normalise_rows(recent_items @ self.item_words),
        }
        topics = {"history": normalise_dense_rows(all_items @ self.item_topics)}
        statistics = {name: values[users] for name, values in self.user_statistics.items()}
        return UserFeatures(users, weights, words, topics, statistics)

    def _get_profiles(self, users: Array) -> list[sparse.csr_array]:
        profiles = self.long_profiles, self.recent_profiles, self.post_launch_profiles
        return [profile[users] for profile in profiles]

    @cached_property
    def _anchors_by_item(self) -> list[sparse.csr_array]:
        return [profile.T.tocsr() for profile in self._get_profiles(self.anchors)]


@dataclass
class PostFeatures:
    """Users' posts: TF-IDF vectors at the long and the short half-life, and topics."""

    long_vectors: sparse.csr_array
    short_vectors: sparse.csr_array
    topics: Array
    counts: Array  # of posts, [users, 2]: at the long and the short half-life

    def take_users(self, users: Array) -> PostFeatures:
        return PostFeatures(**{name: values[users] for name, values in vars(self).items()})


@dataclass
class SourceEncoder:
    """Encodes users' posts. All source networks are pooled."""

    edges: Array
    anchors: Array
    anchor_embeddings: Array  # from their interactions
    anchor_popularity: Array

    _kernel = np.empty((0, 0))  # a cache of the anchors' similarities, which is not saved

    def learn(self, posts: Posts, dtype: type) -> None:
        counts = sum_decayed_words(posts.words, self.edges, LONG_HALF_LIFE)
        self.idf = compute_idf(counts)
        self.training_features = self.encode_posts(posts, counts)
        if posts.counts.shape[2] == 0:  # there is no source network
            self.means = self.centred_norms = self.inverse = np.empty(0)
            return
        vectors = self._anchor_words
        self._kernel = kernel = compute_all_dot_products(vectors, vectors).astype(np.float64, "C")
        self.means = kernel.mean(axis=0)
        self.centred_norms = self._compute_centred_norms(kernel, vectors)
        cosines = self._compute_centred_cosines(kernel, vectors)
        self.inverse = invert_regularised_kernel(cosines.astype(dtype) + 1)

    def encode_posts(self, posts: Posts, long: sparse.csr_array | None = None) -> PostFeatures:
        """`long` is the word counts of `posts` at the long half-life, if already computed."""
        if long is None:
            long = sum_decayed_words(posts.words, self.edges, LONG_HALF_LIFE)
        short = sum_decayed_words(posts.words, self.edges, SHORT_HALF_LIFE)
        long, short = compute_tf_idf(long, self.idf), compute_tf_idf(short, self.idf)
        topics = normalise_dense_rows(np.sqrt(posts.topics.sum(axis=(1, 2), dtype=np.float64)))
        ages = (self.edges[-1] - self.edges[1:, None]) / DAY_SECONDS
        decay = np.exp2(-ages / np.array([LONG_HALF_LIFE, SHORT_HALF_LIFE]))
        return PostFeatures(long, short, topics, posts.counts.sum(axis=2) @ decay)

    def compute_features(self, users: Array, posts: PostFeatures | None = None) -> UserFeatures:
        """`posts` defaults to the training posts of `users`."""
        if len(self.inverse) == 0:
            return UserFeatures(users, {}, {}, {}, {})
        posts = posts or self.training_features.take_users(users)
        is_self = users[:, None] == self.anchors
        similarity = self._compute_similarity(posts.long_vectors, is_self)
        cosines = self._compute_centred_cosines(similarity, posts.long_vectors)
        ridge = compute_ridge_weights(cosines + 1, self.inverse, is_self)
        embedded = ridge @ self.anchor_embeddings
        weights = {
            "text ridge": ridge,
            "text": normalise_weights(similarity**2, is_self),
            "taste from text": compute_embedding_weights(embedded, self.anchor_embeddings, is_self),
        }
        statistics = {
            "words": np.log1p(np.diff(posts.long_vectors.indptr)),
            "posts": np.log(posts.counts[:, 0] + LOG_OFFSET),
            "recent posts": np.log(posts.counts[:, 1] + LOG_OFFSET),
            "nearest text": (similarity * ~is_self).max(axis=1),
            "mainstream from text": ridge @ self.anchor_popularity,
        }
        words = {"posts": posts.long_vectors, "recent posts": posts.short_vectors}
        return UserFeatures(users, weights, words, {"posts": posts.topics}, statistics)

    @cached_property
    def _anchor_words(self) -> sparse.csr_array:
        return self.training_features.long_vectors[self.anchors]

    def _compute_similarity(self, vectors: sparse.csr_array, is_self: Array) -> Array:
        """Return the similarities of `vectors` to the anchors. An anchor's row may be cached."""
        similarity = np.empty(is_self.shape)
        rows, anchors = np.nonzero(is_self[:, : len(self._kernel)])
        if len(rows):
            similarity[rows] = self._kernel[anchors]
        if len(others := np.setdiff1d(np.arange(len(is_self)), rows)):
            similarity[others] = compute_all_dot_products(vectors[others], self._anchor_words)
        return similarity

    def _compute_centred_norms(self, similarity: Array, vectors: sparse.csr_array) -> Array:
        """Return each vector's distance from the anchors' mean."""
        squares = (np.diff(vectors.indptr) > 0) - 2 * similarity.mean(axis=1) + self.means.mean()
        return np.sqrt(squares.clip(1e-3))

    def _compute_centred_cosines(self, similarity: Array, vectors: sparse.csr_array) -> Array:
        """Return cosines about the anchors' mean, which removes the words that everyone uses."""
        row_means = similarity.mean(axis=1, keepdims=True)
        centred = (similarity - row_means - self.means + self.means.mean()) / self.centred_norms
        return centred / self._compute_centred_norms(similarity, vectors)[:, None]


def invert_regularised_kernel(kernel: Array) -> Array:
    return invert_positive_definite(kernel + np.eye(len(kernel), dtype=kernel.dtype))


def compute_ridge_weights(similarity: Array, inverse: Array, is_self: Array) -> Array:
    """Return kernel ridge weights on the anchors, with an exact leave-one-out of `is_self`."""
    weights = similarity.astype(inverse.dtype, copy=False) @ inverse
    rows, anchors = np.nonzero(is_self)
    corrections = weights[rows, anchors] / inverse[anchors, anchors]
    weights[rows] -= corrections[:, None] * inverse[anchors]
    return weights * ~is_self


def compute_principal_axes(kernel: Array, seed: int) -> Array:
    """Return the projection of similarities on principal components, by subspace iteration."""
    basis = np.random.default_rng(seed).standard_normal((len(kernel), 2 * EMBEDDING_SIZE))
    for _ in range(8):
        basis = np.linalg.qr(kernel @ basis.astype(kernel.dtype)).Q
    eigenvalues, eigenvectors = np.linalg.eigh(basis.T @ kernel @ basis)
    return (basis @ eigenvectors / np.sqrt(eigenvalues.clip(1e-6)))[:, -EMBEDDING_SIZE:]


def compute_embedding_weights(embeddings: Array, anchor_embeddings: Array, is_self: Array) -> Array:
    cosines = normalise_dense_rows(embeddings) @ normalise_dense_rows(anchor_embeddings).T
    return normalise_weights(np.square(np.square(cosines.clip(0))), is_self)


def normalise_weights(similarity: Array, is_self: Array) -> Array:
    """Return rows that sum to 1 outside `is_self`. A row of zeros becomes uniform."""
    weights = similarity + 1e-6
    weights[is_self] = 0
    return divide_or_zero(weights, weights.sum(axis=1, keepdims=True))

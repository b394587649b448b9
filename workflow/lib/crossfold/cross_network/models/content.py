"""Content-based recommendation from a user's recent posts and items."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le
from scipy import sparse

from crossfold.core.settings import Positive, Proportion
from crossfold.core.sparse_products import compute_gram_matrix
from crossfold.cross_network.base import CrossNetworkModel
from crossfold.cross_network.history import History, Posts
from crossfold.cross_network.neighbours import (
    apply_popularity_fallback,
    compute_event_ages,
    normalise_rows,
)
from crossfold.cross_network.word_vectors import compute_idf, compute_tf_idf, sum_decayed_words

Power = Annotated[float, Ge(0), Le(8)]  # a larger exponent may overflow a score


@dataclass(kw_only=True, eq=False)
class ContentMatch(CrossNetworkModel):
    """The TF-IDF cosine of an item's text with the user's posts, plus that with their items.

    Args:
        half_life: The half-life of the user's interactions, in days.
        text_half_life: The half-life of posts, in days.
        post_weight: The posts' share of the score.
        popularity: The exponent of the score's multiplier, 1 + the item's recent users.
    """

    half_life: Positive = 90.0
    text_half_life: Positive = 30.0
    post_weight: Proportion = 0.5
    popularity: Power = 1.0

    needs_text = True
    needs_words = True
    needs_topics = False
    needs_seed = False
    search = {
        "popularity": [0.0, 0.15, 0.3, 0.6, 1.0, 2.0, 4.0, 8.0],
        "post_weight": [0.05, 0.1, 0.2, 0.5, 0.8, 0.9, 0.95],
    }
    setting_needs = {
        "half_life": ("time", "existing"),
        "text_half_life": ("time", "source"),
        "post_weight": ("source", "existing"),
    }
    inference_settings = ("post_weight", "popularity")

    def learn(self, history: History) -> None:
        assert history.words is not None
        self.idf = compute_idf(history.words.items)
        self.catalogue_vectors = compute_tf_idf(history.words.items, self.idf)
        self.item_vectors = self.catalogue_vectors[history.candidate_codes]
        self._encode_users(history)

    def update_users(self, history: History) -> None:
        super().update_users(history)
        self.edges = history.edges
        self._encode_users(history)

    def _encode_users(self, history: History) -> None:
        weights = 0.5 ** (compute_event_ages(history) / self.half_life)
        self.interaction_profiles = normalise_rows(history.build_catalogue_matrix(weights))
        self.post_vectors = self._encode_posts(history.posts)

    def score(self, users: np.ndarray) -> np.ndarray:
        items = normalise_rows(self.interaction_profiles[users] @ self.catalogue_vectors)
        posts = self.post_vectors[users]
        return self._score_profiles(self.post_weight * posts + (1 - self.post_weight) * items)

    def score_posts(self, posts: Posts) -> np.ndarray:
        return self._score_profiles(self.post_weight * self._encode_posts(posts))

    def score_similar_items(self, items: np.ndarray) -> np.ndarray:
        """Return the cosines of the items' texts."""
        return compute_gram_matrix(self.item_vectors[items], self.item_vectors)

    def _encode_posts(self, posts: Posts) -> sparse.csr_array:
        counts = sum_decayed_words(posts.words, self.edges, self.text_half_life)
        return compute_tf_idf(counts, self.idf)

    def _score_profiles(self, profiles: sparse.csr_array) -> np.ndarray:
        scores = compute_gram_matrix(profiles, self.item_vectors)
        scores *= (1 + self.trending) ** self.popularity
        return apply_popularity_fallback(scores, self.trending)

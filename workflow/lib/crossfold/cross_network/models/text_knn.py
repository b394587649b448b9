"""Neighbours by what users write on the source networks."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from crossfold.core.ranking import select_top_k
from crossfold.core.settings import Count, Positive
from crossfold.core.sparse_products import compute_gram_matrix
from crossfold.cross_network.history import History, Posts, cache_on_history
from crossfold.cross_network.models.neighbourhood_model import NeighbourhoodModel
from crossfold.cross_network.neighbour_search import NeighbourSearch, is_search_exact
from crossfold.cross_network.neighbours import (
    build_decayed_matrix,
    describe_sampling,
    select_most_active,
)
from crossfold.cross_network.word_vectors import compute_idf, compute_tf_idf, sum_decayed_words


@dataclass(kw_only=True, eq=False)
class TextKNN(NeighbourhoodModel):
    """User neighbours by the TF-IDF cosine of posts, scoring their recent items.

    Args:
        neighbours: The number of neighbours per user.
        half_life: The half-life of a neighbour's interactions, in days.
        text_half_life: The half-life of posts, in days.
        anchors: The number of most active users who can be neighbours. None means all.
        effort: Among over 5,000 users, about how many postings the search for a user's neighbours
            may read. None is exact, at a cost that grows with the number of users.
    """

    neighbours: Count = 250
    half_life: Positive = 14.0
    text_half_life: Positive = 90.0
    anchors: Count | None = None
    effort: Count | None = 10_000

    needs_source = True
    needs_words = True
    needs_topics = False
    needs_seed = False
    search = {
        "half_life": [3.5, 7.0, 14.0, 28.0, 56.0, 120.0, 365.0],
        "neighbours": [10, 20, 50, 100, 250, 500, 1000, 2000],
    }
    setting_needs = {"half_life": "time", "text_half_life": "time"}
    inference_settings = ("neighbours",)
    __slots__ = ("_search",)  # a cache; as a slot, no subclass saves it

    def learn(self, history: History) -> None:
        self.idf, self.vectors = _encode_posts(history, self.text_half_life)
        votes = build_decayed_matrix(history, self.half_life)
        self.voters = select_most_active(votes, self.anchors)
        self.votes, self.caveat = votes[self.voters], describe_sampling(self.voters, votes)
        self._search: NeighbourSearch | None = None

    def update_users(self, history: History) -> None:
        """Read the users' later posts. A user's own items are no input of this model."""
        super().update_users(history)
        self.edges = history.edges
        counts = sum_decayed_words(history.posts.words, self.edges, self.text_half_life)
        self.vectors = compute_tf_idf(counts.sorted_indices(), self.idf)
        self._search = None

    def compute_neighbour_weights(self, users: np.ndarray) -> sparse.csr_array:
        rows = np.searchsorted(self.voters, users)
        own_rows = np.where(np.append(self.voters, -1)[rows] == users, rows, -1)
        return self._select_neighbours(self.vectors[users], own_rows)

    def get_block_width(self) -> int:
        return len(self.users) if self.effort is None else min(len(self.users), self.effort)

    def get_neighbour_items(self) -> sparse.csr_array:
        return self.votes

    def score_posts(self, posts: Posts) -> np.ndarray:
        counts = sum_decayed_words(posts.words, self.edges, self.text_half_life)
        weights = self._select_neighbours(compute_tf_idf(counts, self.idf), np.full(len(posts), -1))
        return self.score_from_neighbours(weights)

    def _select_neighbours(
        self, vectors: sparse.csr_array, own_rows: np.ndarray
    ) -> sparse.csr_array:
        """Return each row's `neighbours` largest positive similarities, except to `own_rows`."""
        self._search = getattr(self, "_search", None) or NeighbourSearch(self.vectors[self.voters])
        if not is_search_exact(len(self.voters), self.effort):
            return self._search.find_neighbours(vectors, own_rows, self.neighbours, self.effort)
        similarity = compute_gram_matrix(vectors, self._search.vectors).astype(np.float32)
        is_self = own_rows[:, None] == np.arange(len(self.voters))
        similarity[is_self | (similarity <= 0)] = -np.inf
        row, _, column, score = select_top_k(similarity, self.neighbours)
        return sparse.csr_array((score, (row, column)), similarity.shape)


@cache_on_history
def _encode_posts(history: History, half_life: float) -> tuple[np.ndarray, sparse.csr_array]:
    counts = sum_decayed_words(history.posts.words, history.edges, half_life).sorted_indices()
    idf = compute_idf(counts)
    return idf, compute_tf_idf(counts, idf)

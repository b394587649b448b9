"""Matches between users and items by a sentence encoder's vectors of the items' texts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from crossfold.core.matrices import normalise_dense_rows
from crossfold.cross_network.ranker.period.base_recommenders import QueryVectors

WORD_PRIOR_WEIGHT = 0.2  # of a zero vector in the mean of a word, against TF-IDF weights
QUERY_NAMES = {  # by recommender: the base recommender whose query it reads
    "post vectors": "posts",
    "item vectors": "together",
    "recent item vectors": "together lately",
}


@dataclass
class VectorMatcher:
    """A user's vector is the weighted mean of their items', or of their posts' words'.

    A word's vector is the mean of those of the items that have it, so no list needs the encoder.
    """

    vectors: np.ndarray  # [catalogue, size]
    item_words: sparse.csr_array  # [catalogue, words]
    candidate_codes: np.ndarray

    def compute_scores(self, queries: QueryVectors) -> dict[str, np.ndarray]:
        """Return cosines [users, candidates] by recommender, rounded from float64 to float32."""
        scores = {}
        for name, source in QUERY_NAMES.items():
            if source in queries:
                table = self._word_vectors if source == "posts" else self.vectors
                users = normalise_dense_rows(queries[source].astype(np.float32) @ table)
                scores[name] = (self._candidate_vectors @ users.T).astype(np.float32).T
        return scores

    @cached_property
    def _word_vectors(self) -> np.ndarray:
        sums, weights = self.item_words.T @ self.vectors, self.item_words.sum(axis=0)
        return (sums / (weights[:, None] + WORD_PRIOR_WEIGHT)).astype(np.float32)

    @cached_property
    def _candidate_vectors(self) -> np.ndarray:
        return self.vectors[self.candidate_codes].astype(np.float64)

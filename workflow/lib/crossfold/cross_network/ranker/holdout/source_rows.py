"""Users' source data, in the forms that the signals read. None depends on the target."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from crossfold.core.matrices import normalise_dense_rows
from crossfold.core.sparse_products import multiply_sparse_dense
from crossfold.cross_network.history import History, Posts
from crossfold.cross_network.ranker.holdout.embeddings import (
    fit_nearby_embedding,
)
from crossfold.cross_network.ranker.holdout.timelines import Timelines
from crossfold.cross_network.source_columns import SourceColumns

Array = np.ndarray
TEMPERATURE = 0.16
PERIOD_COUNT = 24  # at most: of a user's profile of activity over time


@dataclass
class SourceRows:
    matrix: sparse.csr_array  # binary: [users, `SourceColumns`]
    views: dict[str, Array]  # [users, size]: of length 1, or 0 for a user with no source data

    @property
    def lengths(self) -> Array:
        return np.diff(self.matrix.indptr)

    def take_rows(self, rows: Array) -> SourceRows:
        return SourceRows(self.matrix[rows], {name: v[rows] for name, v in self.views.items()})


@dataclass
class SourceEmbedding:
    columns: SourceColumns
    edges: Array
    vectors: Array  # [columns, size]

    @classmethod
    def fit(cls, history: History, rng: np.random.Generator) -> Self:
        columns = SourceColumns.from_history(history)
        data = Timelines.from_matrix(columns.encode_history(history), rng)
        return cls(
            columns, history.edges, fit_nearby_embedding(data, TEMPERATURE, None, rng).vectors
        )

    def select_keywords(self, words: sparse.csr_array | None) -> sparse.csr_array | None:
        """Convert `words` [items, words] to the columns of the source, if those have keywords."""
        if words is None or not len(keywords := self.columns.keywords):
            return None
        domains = sparse.csr_array((words.shape[0], len(self.vectors) - len(keywords)))
        return sparse.hstack([domains, words[:, keywords]], "csr", np.float32)

    def encode_history(self, history: History) -> SourceRows:
        return self._encode(self.columns.encode_history(history), history.posts)

    def encode_posts(self, posts: Posts) -> SourceRows:
        return self._encode(self.columns.encode_posts(posts, self.edges), posts)

    def _encode(self, matrix: sparse.csr_array, posts: Posts) -> SourceRows:
        """Posts that follow the fit's last interval count in its last period."""
        views = {"taste": multiply_sparse_dense(matrix, self.vectors)}
        if (count := len(self.edges) - 1) > 1:
            starts = np.arange(0, count, -(-count // PERIOD_COUNT))
            views["period"] = np.sqrt(
                np.add.reduceat(posts.counts.sum(axis=2), starts, axis=1), dtype=np.float32
            )
        return SourceRows(matrix, {name: normalise_dense_rows(v) for name, v in views.items()})

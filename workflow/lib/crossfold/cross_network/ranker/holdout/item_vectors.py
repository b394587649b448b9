"""Similarities between a query's items and its candidates, in several vector spaces."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from crossfold.core.matrices import normalise_dense_rows, scale_matrix
from crossfold.core.sparse_products import multiply_sparse_dense
from crossfold.cross_network.ranker.holdout.products import multiply_entries, round_to_grid
from crossfold.cross_network.ranker.holdout.queries import Queries
from crossfold.cross_network.ranker.holdout.timelines import Timelines
from crossfold.cross_network.ranker.strategy import Features

Array = np.ndarray
SHARPNESS = 8  # the inverse temperature of the soft maximum over a query's items
DENSITY_SAMPLE_SIZE, BLOCK_SIZE = 512, 4096
TRANSITION_WEIGHTS = {"next": {1: 1.0}, "later": {lag: 0.8**lag for lag in range(2, 10)}}


@dataclass
class VectorSpace:
    vectors: Array  # [items, size], of length 1 or 0
    densities: Array  # [items]: the mean of exp(SHARPNESS * similarity) to the items of all events

    @classmethod
    def from_vectors(cls, vectors: Array, data: Timelines) -> Self:
        vectors = round_to_grid(vectors)
        sample = data.items[:: len(data.items) // DENSITY_SAMPLE_SIZE + 1]
        densities = np.ones(len(vectors), np.float32)
        for start in range(0, len(vectors), BLOCK_SIZE):
            items = np.arange(start, min(start + BLOCK_SIZE, len(vectors)))
            odds = np.exp(SHARPNESS * (vectors[items] @ vectors[sample].T))
            densities[items] += np.sum(odds, axis=1, where=items[:, None] != sample)
        return cls(vectors, densities / (len(sample) + 1))

    def pool_vectors(self, matrix: sparse.csr_array) -> Array:
        """Return the direction of each row's weighted sum of vectors."""
        return normalise_dense_rows(multiply_sparse_dense(matrix, self.vectors))

    def compute_features(self, queries: Queries, candidates: Array) -> Features:
        items, starts = queries.data.items, queries.data.starts
        cosines = multiply_entries(self.vectors[items], starts, self.vectors, candidates)
        features = {
            "maximum": np.maximum.reduceat(cosines, starts[:-1]),
            "density": np.log(self.densities[candidates]),
        }
        means = queries.pool_events(cosines)
        mixtures = queries.pool_events(np.exp(SHARPNESS * cosines) / self.densities[items, None])
        for name, matrix in queries.matrices.items():
            if name.endswith("last"):
                features[name] = means[name]
                continue
            sums = multiply_sparse_dense(matrix, self.vectors)
            features[f"{name} length"] = length = np.sqrt(np.vecdot(sums, sums))[:, None]
            features[name] = means[name] / length.clip(1e-3)
            features[f"{name} mixture"] = np.log(mixtures[name])
        return features


@dataclass
class NeighbourMeans:
    """For each item, the mean vectors of its users, of the items before it and of those after it.

    They generalise the counts of pairs to similar items, and tell the direction of a transition.
    """

    tables: dict[str, Array]  # [items, size]

    @classmethod
    def from_space(cls, space: VectorSpace, data: Timelines, ordered: bool) -> Self:
        def compute_means(weights: sparse.sparray, vectors: Array) -> Array:
            shares = scale_matrix(weights.tocsr(), rows=1 / (weights.sum(axis=1) + 2))
            return round_to_grid(multiply_sparse_dense(shares, vectors))

        matrix = data.build_matrix()
        tables = {"users": compute_means(matrix.T, space.pool_vectors(matrix))}
        for name, weights in TRANSITION_WEIGHTS.items() if ordered else ():
            transitions = data.count_transitions(weights)
            tables[name] = compute_means(transitions, space.vectors)
            tables[f"inverse {name}"] = compute_means(transitions.T, space.vectors)
        return cls(tables)

    def compute_features(self, space: VectorSpace, queries: Queries, candidates: Array) -> Features:
        starts, features = np.arange(len(candidates) + 1), {}
        whole, main = (
            space.pool_vectors(m) for m in (queries.matrices["all"], queries.main_matrix)
        )
        for name, table in self.tables.items():
            family, query = ("similar users", whole) if name == "users" else ("order", main)
            features[f"{family}: {name}"] = multiply_entries(query, starts, table, candidates)
        users = self.tables["users"][candidates]
        features["similar users: agreement"] = np.sqrt(np.vecdot(users, users))
        if names := [name for name in self.tables if name != "users"]:
            last = np.hstack([self.tables[name][queries.get_items(0)] for name in names])
            last = last.reshape(-1, space.vectors.shape[1])
            products = multiply_entries(last, starts * len(names), space.vectors, candidates)
            for index, name in enumerate(names):
                features[f"order: {name} of last"] = products[index :: len(names)]
        return features

"""The candidates and features that come from a user's source domains and posts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from crossfold.core.matrices import scale_matrix
from crossfold.core.sparse_kernels import CsrArrays, get_csr_arrays
from crossfold.core.sparse_products import add_product
from crossfold.cross_network.neighbours import normalise_rows
from crossfold.cross_network.ranker.holdout.cooccurrence import RADIUS, Channel, Cooccurrence
from crossfold.cross_network.ranker.holdout.item_vectors import VectorSpace
from crossfold.cross_network.ranker.holdout.products import (
    multiply_candidates,
    multiply_sparse_candidates,
    round_to_grid,
)
from crossfold.cross_network.ranker.holdout.source_rows import SourceRows
from crossfold.cross_network.ranker.holdout.timelines import Timelines
from crossfold.cross_network.ranker.strategy import Features

Array = np.ndarray
RIDGES = np.geomspace(0.1, 300, 15)
MAPPED_WEIGHT = 8.0  # the inverse temperature of a mapped vector, which is shorter than 1
KEYWORD_WEIGHT = 8.0  # of the cosine between posts and an item's text
EVERY_OFFSET = np.ones(2 * RADIUS + 1)
CHANNELS = {
    "count": Channel(EVERY_OFFSET),
    "weighted": Channel(EVERY_OFFSET, length_power=0.5, strength=1),
}


@dataclass
class Regression:
    """Ridge regressions on one view: of users' mean item vectors, and of each item's column."""

    centre: Array
    mapping: Array  # [size of the view, size of the item vectors]
    item_weights: Array  # [items, size of the view]

    @classmethod
    def fit(cls, view: Array, targets: Array, items: sparse.csr_array) -> Self:
        """The penalty minimises the generalised cross-validation error on `targets`."""
        centre = view.mean(axis=0)
        inputs, targets = (view - centre).astype(float), targets - targets.mean(axis=0)
        spectrum, axes = np.linalg.eigh(inputs.T @ inputs)
        moments = axes.T @ (inputs.T @ targets)
        gains = 1 / (spectrum + RIDGES[:, None])
        errors = np.sum(targets**2) - gains * (2 - gains * spectrum) @ np.sum(moments**2, axis=1)
        freedom = (len(view) - 1 - gains @ spectrum).clip(1e-3)
        scaled = axes * gains[np.argmin(errors / freedom**2)]
        item_weights = (items.T @ inputs) @ (len(view) * scaled @ axes.T)
        return cls(centre, (scaled @ moments).astype(np.float32), item_weights.astype(np.float32))

    def map_view(self, view: Array) -> Array:
        """Each row is its own product, so that rounding is independent of the batch."""
        return ((view - self.centre)[:, None] @ self.mapping)[:, 0]


@dataclass
class SourceSignals:
    """What the users who have both source data and interactions show about the two."""

    counts: Array  # [items]: those users' events, each divided by the root of the user's number
    affinities: Array  # [items]: the product of an item's vector and the mean of those users'
    cooccurrence: Cooccurrence
    regressions: dict[str, Regression]
    item_keywords: sparse.csr_array | None  # [items, columns of the source]

    @classmethod
    def fit(
        cls,
        data: Timelines,
        source: SourceRows,
        space: VectorSpace,
        item_keywords: sparse.csr_array | None,
    ) -> Self | None:
        """Return None if there is no such user."""
        users = np.flatnonzero((data.lengths > 0) & (source.lengths > 0))
        if not len(users):
            return None
        data, source = data.take_rows(users), source.take_rows(users)
        by_column = source.matrix.T.tocsr()
        centres = np.maximum(data.starts[1:] - RADIUS - 1, data.starts[:-1])
        arrays = by_column.data, centres[by_column.indices], by_column.indptr
        keys = sparse.csr_array(arrays, (by_column.shape[0], len(data.items)))
        items = scale_matrix(data.build_matrix(), rows=data.lengths**-0.5)
        targets = space.pool_vectors(items)
        regressions = {n: Regression.fit(v, targets, items) for n, v in _list_views(source).items()}
        return cls(
            items.sum(axis=0),
            space.vectors @ targets.mean(axis=0),
            Cooccurrence.count(data, keys, CHANNELS),
            regressions,
            item_keywords,
        )

    def add_logits(self, source: SourceRows, space: VectorSpace, logits: Array) -> None:
        """Add to `logits` [users, items] how much likelier the source data makes each item."""
        mapped = self.regressions["all"].map_view(_list_views(source)["all"])
        mapped *= source.lengths[:, None] > 0
        logits += MAPPED_WEIGHT * (round_to_grid(mapped) @ space.vectors.T + self.affinities)
        if self.item_keywords is not None:
            posts = get_csr_arrays(KEYWORD_WEIGHT * normalise_rows(source.matrix))
            add_product(posts, self._keyword_items, logits)

    def compute_features(
        self, source: SourceRows, space: VectorSpace, candidates: Array
    ) -> Features:
        matrix, lengths, counts = source.matrix, source.lengths, self.counts[candidates] + 0.5
        features = {
            "user: source length": np.log1p(lengths)[:, None],
            "popularity: among source users": np.log(counts),
            "popularity: like their items": self.affinities[candidates],
        }
        for name, view in _list_views(source).items():
            regression = self.regressions[name]
            mapped = regression.map_view(view)
            lift = multiply_candidates(
                view - regression.centre, regression.item_weights, candidates
            )
            features[f"source: {name} mapped"] = multiply_candidates(
                mapped, space.vectors, candidates
            )
            features[f"source: {name} lift"] = lift / counts
        if self.item_keywords is not None:
            posts = normalise_rows(matrix)
            features["posts: match"] = multiply_sparse_candidates(
                posts, self.item_keywords, candidates
            )
        weights = np.repeat(1 / lengths.clip(1), lengths).astype(np.float32)[:, None]
        [sums] = self.cooccurrence.pool_values(matrix.indptr, matrix.indices, weights, candidates)
        names = (f"source: {name}" for name in self.cooccurrence.names)
        return features | dict(zip(names, sums, strict=True))

    @cached_property
    def _keyword_items(self) -> CsrArrays:
        assert self.item_keywords is not None
        return get_csr_arrays(self.item_keywords.T.tocsr())


def _list_views(source: SourceRows) -> dict[str, Array]:
    views = source.views if len(source.views) > 1 else {}
    return views | {"all": np.hstack(list(source.views.values()))}

"""The candidates and features that come from a user's own interactions."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from crossfold.core.matrices import get_row_indices
from crossfold.core.ranking import select_top_k
from crossfold.core.sparse_kernels import CsrArrays, get_csr_arrays
from crossfold.core.sparse_products import add_product
from crossfold.cross_network.neighbours import normalise_rows
from crossfold.cross_network.ranker.holdout import embeddings
from crossfold.cross_network.ranker.holdout.cooccurrence import RADIUS, Channel, Cooccurrence
from crossfold.cross_network.ranker.holdout.embedding_kernels import pool_contexts
from crossfold.cross_network.ranker.holdout.item_content import ItemContent
from crossfold.cross_network.ranker.holdout.item_statistics import ItemStatistics
from crossfold.cross_network.ranker.holdout.item_vectors import NeighbourMeans, VectorSpace
from crossfold.cross_network.ranker.holdout.products import (
    multiply_candidates,
    multiply_sparse_candidates,
    round_to_grid,
)
from crossfold.cross_network.ranker.holdout.queries import Queries
from crossfold.cross_network.ranker.holdout.timelines import Timelines
from crossfold.cross_network.ranker.strategy import Features

Array = np.ndarray
TEMPERATURE, BROAD_TEMPERATURE = 0.12, 0.16  # of the main embedding, and of the second
# On a candidate's logit: for a neighbour of strength 1, an own item, and two kinds of equal text.
NEIGHBOUR_BONUS, OWN_BONUS, ENCODER_BONUS, KEYWORD_BONUS = 4.0, 8.0, 3.0, 2.0
QUERY_WORD_COUNT = 8  # the keywords of a query that raise logits
ENCODER_SPACE = "text: encoder"

OFFSETS = np.arange(-RADIUS, RADIUS + 1)
IS_OTHER, DECAY = OFFSETS != 0, 0.7 ** (np.abs(OFFSETS) - 2.0)
CHANNELS = {
    "count": Channel(IS_OTHER),
    "weighted": Channel(IS_OTHER, length_power=0.5, strength=0.5),
    "walk": Channel(IS_OTHER, length_power=1),
}
ORDER_CHANNELS = {
    "next": Channel(OFFSETS == 1, strength=1),
    "later": Channel((OFFSETS > 1) * DECAY, strength=0.7),
    "previous": Channel(OFFSETS == -1, strength=0.4),
    "earlier": Channel((OFFSETS < -1) * DECAY, strength=0.3),
}
TIME_CHANNELS = {"same day": Channel(IS_OTHER, length_power=0.25, decays_in_time=True)}


@dataclass
class TargetSignals:
    ordered: bool
    timed: bool
    ranks_own_items: bool
    statistics: ItemStatistics
    cooccurrence: Cooccurrence
    spaces: dict[str, VectorSpace]  # the first generates candidates
    filters: Array  # of the first space; empty unless `ordered`
    means: NeighbourMeans
    words: sparse.csr_array | None
    keywords: sparse.csr_array | None

    @classmethod
    def fit(
        cls,
        data: Timelines,
        content: ItemContent,
        ordered: bool,
        timed: bool,
        ranks_own_items: bool,
        rng: np.random.Generator,
    ) -> Self:
        vectors, filters = {}, np.empty((0, 0), np.float32)
        if ordered:
            embedding = embeddings.fit_next_embedding(data, TEMPERATURE, content.keywords, rng)
            vectors["order: vectors"], filters = embedding
        temperature = BROAD_TEMPERATURE if ordered else TEMPERATURE
        embedding = embeddings.fit_nearby_embedding(data, temperature, content.keywords, rng)
        vectors["similar items: nearby"] = embedding.vectors
        if content.vectors is not None:
            vectors[ENCODER_SPACE] = content.vectors
        spaces = {name: VectorSpace.from_vectors(each, data) for name, each in vectors.items()}

        channels = CHANNELS | (ORDER_CHANNELS if ordered else {}) | (TIME_CHANNELS if timed else {})
        return cls(
            ordered,
            timed,
            ranks_own_items,
            ItemStatistics.from_timelines(data, ordered, timed),
            Cooccurrence.count(data, data.index_events(), channels),
            spaces,
            filters,
            NeighbourMeans.from_space(next(iter(spaces.values())), data, ordered),
            content.words,
            content.keywords,
        )

    @property
    def main_space(self) -> VectorSpace:
        return next(iter(self.spaces.values()))

    def compute_logits(self, histories: Timelines) -> Array:
        """Return [queries, items]: the first space's logits, with the bonuses."""
        queries, space = self._build_queries(histories), self.main_space
        matrix = queries.main_matrix
        vectors = self._filter_recent(histories) if self.ordered else space.pool_vectors(matrix)
        logits = round_to_grid(vectors) @ space.vectors.T
        logits *= np.float32(1 / TEMPERATURE)
        logits += embeddings.compute_bias(self.statistics.counts)
        bonus = get_csr_arrays(NEIGHBOUR_BONUS * matrix)
        add_product(bonus, get_csr_arrays(self.cooccurrence.strengths), logits)
        if self.ranks_own_items:
            np.add.at(logits, (get_row_indices(matrix), matrix.indices), OWN_BONUS * matrix.data)
        if self.keywords is not None:
            top = select_top_k(normalise_rows(matrix @ self.keywords), QUERY_WORD_COUNT)
            shape = len(logits), self.keywords.shape[1]
            words = sparse.csr_array((KEYWORD_BONUS * top.score, (top.row, top.column)), shape)
            add_product(get_csr_arrays(words), self._keyword_items, logits)
        if texts := self.spaces.get(ENCODER_SPACE):
            logits += ENCODER_BONUS * (round_to_grid(texts.pool_vectors(matrix)) @ texts.vectors.T)
        return logits

    def compute_features(self, histories: Timelines, candidates: Array) -> Features:
        queries = self._build_queries(histories)
        data, weights = queries.data, queries.weights
        features = self.statistics.compare_to_queries(queries, candidates)
        features |= self.means.compute_features(self.main_space, queries, candidates)
        for prefix, space in self.spaces.items():
            parts = space.compute_features(queries, candidates)
            features |= {f"{prefix}, {name}": values for name, values in parts.items()}
        if self.ordered:
            features |= self._compute_directions(data, candidates)
        stacked = np.column_stack(list(weights.values()))
        sums = self.cooccurrence.pool_values(data.starts, data.items, stacked, candidates)
        for weighting, by_channel in zip(weights, sums, strict=True):
            for channel, values in zip(self.cooccurrence.names, by_channel, strict=True):
                family = "order" if channel in ORDER_CHANNELS else "together"
                features[f"{family}: {channel} of {weighting} items"] = values
        if self.words is not None:
            for name, matrix in queries.matrices.items():
                texts = normalise_rows(matrix @ self.words)
                features[f"text: {name}"] = multiply_sparse_candidates(
                    texts, self.words, candidates
                )
        if self.ranks_own_items:
            is_same = (data.items[:, None] == candidates[data.rows]).astype(np.float32)
            features |= {
                f"own: {name}": each for name, each in queries.pool_events(is_same).items()
            }
        return features

    @cached_property
    def _keyword_items(self) -> CsrArrays:
        assert self.keywords is not None
        return get_csr_arrays(self.keywords.T.tocsr())

    def _build_queries(self, histories: Timelines) -> Queries:
        return Queries.from_timelines(histories, self.statistics.counts, self.ordered, self.timed)

    def _compute_directions(self, data: Timelines, candidates: Array) -> Features:
        features, vectors = {}, self.main_space.vectors
        for name, recent in ("last", data.truncate_rows(1)), ("all", data):
            forward = multiply_candidates(self._filter_recent(recent), vectors, candidates)
            backward = multiply_candidates(self._filter_recent(recent, -1), vectors, candidates)
            features[f"order: forward of {name}"] = forward
            features[f"order: direction of {name}"] = forward - backward
        return features

    def _filter_recent(self, data: Timelines, sign: int = 1) -> Array:
        """Return each row's predicted next vector or, with `sign` -1, its previous one."""
        filters = self.filters * np.repeat(
            np.array([1, sign], np.float32), self.filters.shape[1] // 2
        )
        contexts = embeddings.get_recent_contexts(data, np.arange(len(data)), data.starts[1:])
        return pool_contexts(self.main_space.vectors, filters, *contexts)[0]
